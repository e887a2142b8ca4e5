"""A sentence that is being read: its clauses and negations, and the slots found so far."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import takewhile

from whyrec.language.english import CUES, SHAPING, ordinary_words
from whyrec.language.lexicon import Fit, Term
from whyrec.language.meaning import Doubt, Force, Role, Slot
from whyrec.language.spotting import NUMBER, RANK, THING, Piece
from whyrec.language.stances import stances_of
from whyrec.language.tokens import phrase_of
from whyrec.language.vocabulary import Vocabulary

FOR_USER = re.compile(
    r"\b(for|offer|sell|pitch|to|customer|account|client|user|company|as|am|im|are|is|help|of|show|recommend)$"
)
LARGEST_RANK = 200
_PLAIN = SHAPING | CUES | {NUMBER, RANK}
_REACH = 30  # words of a clause
_OF_EVERY_SPELLING = ("exclude", "restore", "among")  # "not Ash" is about `Ash Inc` and `Ash, Inc.`
_LINKING = re.compile(  # between a field's name and its number, as in "revenue should be no higher than 5m"
    r"@( (is|are|was|be|of|to|should|must|can|cant|cannot|no|not|at|least|most|up|under|over|below|above|\w+ than"
    r"|exceed\w*|max\w*|min\w*|about|around|roughly|between|from|usd|eur|gbp|9 (and|but)))+$"
)
_CONDITIONAL = re.compile(
    r"\b(only|not|never|except|excluding|exclude|without|avoid|(any|every)\w+ but|(must|to) (be|have|hold))"
    r"( (in|from|an?|the|based|any\w*|with))*$"
)


class Reader:
    def __init__(
        self, pieces: Sequence[Piece], vocabulary: Vocabulary, listed: Collection[str] = (), in_prose: bool = False
    ) -> None:
        self.pieces, self.vocabulary, self.listed, self.in_prose = pieces, vocabulary, listed, in_prose
        self.stances = stances_of(pieces, in_prose, vocabulary.for_requests)
        self._place = {piece: at for at, piece in enumerate(pieces)}
        self.shape = " ".join(piece.word for piece in pieces)
        self.slots: list[Slot] = []
        self.places: list[int] = []  # by slot, the piece that it was read from; -1 if none
        self.doubts: list[Doubt] = []
        self.used: set[Piece] = set()
        self.matched: set[Piece] = set()  # with the data's texts, which is no condition
        self.unplaced: set[Piece] = set()  # amounts and limits that no field takes

    @cached_property
    def by_field(self) -> dict[str, list[int]]:
        """The places of the values that have their field's name beside them, as in "Kent County"."""
        named: dict[str, list[int]] = {}
        for at, piece in enumerate(self.pieces):
            if piece.of("value") and (field := self.field_beside(at)) in [term.field for term in piece.terms]:
                named.setdefault(field or "", []).append(at)
        return named

    def add(self, piece: Piece | None, slot: Slot) -> None:
        self.slots.append(slot)
        self.places.append(self._place[piece] if piece else -1)
        self.used.update(filter(None, [piece]))

    def unmet(self, text: str) -> tuple[str, ...]:
        """What a condition is about, and the data lacks: "only in Atlantis", "at least 10 years"."""
        left = []
        for at, piece in enumerate(self.pieces):
            raw = text[piece.start : piece.end]
            is_odd = (at and not piece.pause and raw[:1].isupper()) or piece.word not in ordinary_words()
            is_plain = piece.word not in _PLAIN and not piece.of("source", "field")
            # A small word before a known thing only describes it: "only top-notch cloud firms".
            is_last = piece.is_capital or THING not in self.after(at)
            is_unknown = is_odd and is_plain and is_last and piece not in self.used
            is_due = is_unknown and (_CONDITIONAL.search(self.before(at)) or re.match(r"(@ )?only$", self.after(at)))
            if is_due or piece in self.unplaced:
                left.append(raw)
        return tuple(dict.fromkeys(left))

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
                odd = piece.number > LARGEST_RANK or piece in self.unplaced
            else:
                placed = re.search(r"\b(in|not|for|offer|about)( an?)?$", self.before(at))
                odd = piece.word not in _PLAIN and bool(named or placed or piece.word not in ordinary_words())
            if odd and piece not in self.used and piece not in self.matched:
                left.append(raw)
        return tuple(dict.fromkeys(left))

    def choose(self, piece: Piece, terms: Sequence[Term], role: Role, force: Force = "") -> None:
        best = max(term.fit for term in terms)
        ranked = sorted((term for term in terms if term.fit == best), key=lambda term: -term.count)
        ranked = [term for term in ranked if (term.field, term.value) not in self.vocabulary.echoes] or ranked
        # Whole values of one field that answer to the same words differ in punctuation alone.
        alike = best == Fit.WHOLE and ranked[0].kind == "value"
        distinct = list({(t.field, "" if alike else t.value): t for t in reversed(ranked)}.values())
        distinct.sort(key=ranked.index if len(ranked) < 100 else lambda term: -term.count)
        distinct = [term for term in distinct if term.kind == "item" and term.value in self.listed] or distinct
        if role in _OF_EVERY_SPELLING and best == Fit.WHOLE and self.vocabulary.for_requests:
            for term in distinct:
                self.add(piece, Slot(role, term.value))
            return
        if distinct[0].kind == "item" and (alone := _within_the_others(distinct)):
            distinct = [alone]
        if len(distinct) == 1 or (self.in_prose and distinct[0].kind == "value"):
            self.add(piece, Slot(role, distinct[0].value, distinct[0].field, force))
        elif not self.in_prose:
            self.used.add(piece)
            self.doubts.append(Doubt(piece.start, piece.end, tuple(distinct)))

    def negated(self, at: int) -> bool:
        return self.stances[at].is_against

    def is_listed_with(self, at: int, later: int) -> bool:
        return 0 < later - at < 9 and all(piece.word in (THING, "and", "or") for piece in self.pieces[at:later])

    def field_beside(self, at: int) -> str | None:
        """The field that is named next to a thing, or next to its list of numbers: "routes 20 and 29"."""
        first, last = self._numbers_around(at)
        before = self.before(first, whole=True)
        link = (_LINKING if self.pieces[at].word == NUMBER else re.compile(r"@ (is|of|to)$")).search(before)
        if link and NUMBER in link[0] and (self.pieces[at].is_money or self.pieces[at].scale > 1):
            link = None  # "staff over 200 and under $1m"
        near = [first - 1, last + 1, *([first - len(link[0].split())] if link else ())]
        beside = (
            self.pieces[place]
            for place in near
            if 0 <= place < len(self.pieces) and not self.pieces[max(place, first)].pause
        )
        return next((term.value for piece in beside for term in piece.of("field")), None)

    def _numbers_around(self, at: int) -> tuple[int, int]:
        if self.pieces[at].word != NUMBER:
            return at, at
        earlier = re.search(r"(9 (and |or |to )?)*$", f"{self.before(at)} ")
        later = re.match(r"( (and |or |to )?9)*", f" {self.after(at)}")
        return at - len(earlier[0].split() if earlier else ()), at + len(later[0].split() if later else ())

    def before(self, at: int, whole: bool = False) -> str:
        """The words of the clause up to here; all of them if `whole`, or else the last five."""
        start = at
        while start > max(at - _REACH, 0) and not self.pieces[start].pause:
            start -= 1
        return " ".join(piece.word for piece in self.pieces[start if whole else max(start, at - 5) : at])

    def after(self, at: int) -> str:
        return " ".join(piece.word for piece in takewhile(lambda one: not one.pause, self.pieces[at + 1 : at + _REACH]))

    def around(self, at: int) -> tuple[Sequence[Piece], Sequence[Piece]]:
        """The few pieces of the clause before and after this one."""
        before, after = self.before(at, whole=True), self.after(at)
        return self.pieces[at - min(len(before.split()), 7) : at], self.pieces[at + 1 :][: min(len(after.split()), 4)]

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
