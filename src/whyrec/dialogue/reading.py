"""A sentence that is being read: its clauses and negations, and the slots found so far."""

import re
from collections.abc import Collection, Sequence

from whyrec.dialogue.english import SHAPING, ordinary_words
from whyrec.dialogue.intents import NOT
from whyrec.dialogue.lexicon import Fit, Term
from whyrec.dialogue.meaning import Doubt, Role, Slot
from whyrec.dialogue.spotting import NUMBER, RANK, THING, Piece
from whyrec.dialogue.tokens import phrase_of
from whyrec.dialogue.vocabulary import Vocabulary

_NEGATION = re.compile(
    rf"\b({NOT}|(any\w+|every\w+|all) but|(other|rather) than|instead of|apart from|aside from|(leave|take|rule|cut"
    r"|kick"
    r"|filter|keep) out|(switch|change|swap|replace)( \w+)? from|swap|replace)\b(?! (more|less) than| sure| wait"
    r"| sorry)"
)
_NEGATED_AFTER = re.compile(
    r"(is |are |was |were )?(out|off|no longer|not (an option|needed|required)|(doesnt|dont|does not) matter"
    r"|(isnt|wasnt|werent|not) (available|important|relevant|an option)|unavailable|irrelevant|a competitor"
    r"|dropped out)\b"
)
_THEM_OUT = re.compile(
    r"((and|or) @ )?[^@]*\b((skip|drop|remove|exclude|avoid|hide|ignore|not|without|rid of|lose) (them|it|that one)"
    r"|(leave|take|rule|keep|cross) (them|it) (out|off))\b"
)
FOR_USER = re.compile(
    r"\b(for|offer|sell|pitch|to|customer|account|client|user|company|as|am|im|are|is|help|of|show|recommend)$"
)
LARGEST_RANK = 200


class Reader:
    def __init__(self, pieces: Sequence[Piece], vocabulary: Vocabulary, listed: Collection[str]) -> None:
        self.pieces, self.vocabulary, self.listed = pieces, vocabulary, listed
        self.shape = " ".join(piece.word for piece in pieces)
        self.slots: list[Slot] = []
        self.doubts: list[Doubt] = []
        self.used: set[Piece] = set()

    def unread(self, text: str) -> tuple[str, ...]:
        """Words that look like a name or a term, and were none."""
        left = []
        for at, piece in enumerate(self.pieces):
            raw = text[piece.start : piece.end]
            named = at > 0 and not piece.pause and raw.istitle()
            if piece.word == THING:
                odd = not piece.of("source", "field") and (
                    named or any(term.fit > Fit.FAINT for term in piece.of("value", "item", "user"))
                )
            elif piece.word == NUMBER:
                odd = piece.number > LARGEST_RANK
            else:
                placed = re.search(r"\b(in|not|for|offer|about)( an?)?$", self.before(at))
                odd = piece.word not in (*SHAPING, RANK) and bool(named or placed or piece.word not in ordinary_words())
            if odd and piece not in self.used:
                left.append(raw)
        return tuple(dict.fromkeys(left))

    def choose(self, piece: Piece, terms: Sequence[Term], role: Role) -> None:
        best = max(term.fit for term in terms)
        ranked = sorted((term for term in terms if term.fit == best), key=lambda term: -term.count)
        ranked = [term for term in ranked if (term.field, term.value) not in self.vocabulary.echoes] or ranked
        # Whole values of one field that answer to the same words differ in punctuation alone.
        alike = best == Fit.WHOLE and ranked[0].kind == "value"
        distinct = list({(t.field, "" if alike else t.value): t for t in reversed(ranked)}.values())
        distinct.sort(key=ranked.index if len(ranked) < 100 else lambda term: -term.count)
        distinct = [term for term in distinct if term.kind == "item" and term.value in self.listed] or distinct
        if distinct[0].kind == "item" and (alone := _within_the_others(distinct)):
            distinct = [alone]
        self.used.add(piece)
        if len(distinct) > 1:
            self.doubts.append(Doubt(piece.start, piece.end, tuple(distinct)))
        else:
            self.slots.append(Slot(role, distinct[0].value, distinct[0].field))

    def negated(self, at: int) -> bool:
        """A negation reaches to the end of its clause, or of the list of things that follows it."""
        before = self.before(at, whole=True)
        if _NEGATED_AFTER.match(self.after(at)):
            return True
        rest = " ".join(piece.word for piece in self.pieces[at + 1 :])
        if self.pieces[at].of("item") and _THEM_OUT.match(rest):
            return True
        *_, last = None, *_NEGATION.finditer(before)
        if last is None:
            previous = at - 1 - (at > 1 and self.pieces[at - 1].word in ("and", "or"))
            listing = at and self.pieces[at].of("item") and self.pieces[previous].of("item")
            return bool(listing and not self.pieces[at].of("value")) and self.negated(previous)
        if re.search(r"\b(dont|not|stop|longer) (exclud|ignor|drop|remov|skip|hid|forget)\w*$", before[: last.end()]):
            return False
        between = before[last.end() :]
        if re.search(
            r"\b(but|just|only|instead|make|try|mean|meant|add|find|actually)\b|\band (i|we|use|show)", between
        ):
            return False
        if (first := re.search(r"[@#9]", between)) is None:
            return True
        return bool(re.fullmatch(r"( ([@#9]|and|or|the|one|from))*( or in)?", between[first.end() :]))

    def field_beside(self, at: int) -> str | None:
        near = [at - 1, at + 1] + [at - 2] * bool(re.search(r"@ (is|of|to|under|over|below|above)$", self.before(at)))
        beside = (self.pieces[place] for place in near if 0 <= place < len(self.pieces))
        return next((term.value for piece in beside for term in piece.of("field")), None)

    def before(self, at: int, whole: bool = False) -> str:
        """The words of the clause up to here; all of them if `whole`, or else the last five."""
        start = at
        while start and not self.pieces[start].pause:
            start -= 1
        return " ".join(piece.word for piece in self.pieces[start if whole else max(start, at - 5) : at])

    def after(self, at: int) -> str:
        end = next((end for end in range(at + 1, len(self.pieces)) if self.pieces[end].pause), len(self.pieces))
        return " ".join(piece.word for piece in self.pieces[at + 1 : end])

    def onward(self, at: int) -> str:
        return f"{self.pieces[at].word} {self.after(at)}"

    def clause(self, at: int) -> str:
        return f"{self.before(at, whole=True)} {self.onward(at)}"


def _within_the_others(items: Sequence[Term]) -> Term | None:
    """A firm, rather than the joint ventures that bear its name."""
    names = {term: f" {' '.join(phrase_of(term.value))} " for term in items}
    shortest = min(items, key=lambda term: len(names[term]))
    several_words = len(names[shortest].split()) > 1
    return shortest if several_words and all(names[shortest] in name for name in names.values()) else None
