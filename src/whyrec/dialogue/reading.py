"""Read a sentence's pieces as slots: what is wanted, what is not, and whom it is about."""

import re
from collections.abc import Collection, Sequence

from whyrec.dialogue.english import SHAPING, ordinary_words
from whyrec.dialogue.intents import NOT
from whyrec.dialogue.lexicon import Fit, Term
from whyrec.dialogue.meaning import FOCUS, LAST, Doubt, Role, Slot
from whyrec.dialogue.spotting import NUMBER, RANK, THING, Piece
from whyrec.dialogue.tokens import phrase_of
from whyrec.dialogue.vocabulary import Vocabulary

_NEGATION = re.compile(
    rf"\b({NOT}|(any\w+|every\w+|all) but|(other|rather) than|instead of|apart from|aside from|(leave|take|rule|cut|kick"
    r"|filter|keep) out|(switch|change|swap|replace)( \w+)? from|swap|replace)\b(?! (more|less) than| sure| wait| sorry)"
)
_NEGATED_AFTER = re.compile(
    r"(is |are |was |were )?(out|off|no longer|not (an option|needed|required)|(doesnt|dont|does not) matter"
    r"|(isnt|wasnt|werent|not) (available|important|relevant|an option)|unavailable|irrelevant|a competitor|dropped out)\b"
)
_HAVING = re.compile(r"\b(have|has|had|own|owns|uses?|using|bought|buys?|installed|got|took|liked|loved|hadnt)\b")
_FOR_USER = re.compile(
    r"\b(for|offer|sell|pitch|to|customer|account|client|user|company|as|am|im|are|is|help|of|show|recommend)$"
)
_LIKE = re.compile(r"(?<!\bi )(?<!\bid )(?<!would )(?<!we )\b(like|similar to|alternatives? (to|for)|resembl\w+)$")
_RESTORING = re.compile(
    r"\b(back|restore|allow|include|unhide|reinstate|(dont|stop) (exclud|hid)\w+|after all|is (fine|ok|okay))\b"
)
_ADDING = re.compile(r"\b(also|add|too|as well|plus|additionally|throw in)\b|^(and|or) @$")
_AT_MOST = re.compile(r"\b(under|below|(less|cheaper|(no|not) more) than|up to|at most|max\w*|within|budget( \w+)?)$")
_AT_LEAST = re.compile(r"\b(over|above|more than|at least|min\w*|from)$")
_COUNTING = re.compile(r"\b(top|best|show|give|list|just|only|first|me|name|see)$")
_LARGEST_RANK = 200


def _within_the_others(items: Sequence[Term]) -> Term | None:
    """A firm, rather than the joint ventures that bear its name."""
    names = {term: f" {' '.join(phrase_of(term.value))} " for term in items}
    shortest = min(items, key=lambda term: len(names[term]))
    several_words = len(names[shortest].split()) > 1
    return shortest if several_words and all(names[shortest] in name for name in names.values()) else None


class Reader:
    """One pass over one sentence."""

    def __init__(self, pieces: Sequence[Piece], vocabulary: Vocabulary, listed: Collection[str]) -> None:
        self.pieces, self.vocabulary, self.listed = pieces, vocabulary, listed
        self.shape = " ".join(piece.word for piece in pieces)
        self.slots: list[Slot] = []
        self.doubts: list[Doubt] = []
        self.used: set[Piece] = set()

    def subjects(self) -> None:
        """The items that a question is about, by name or by place."""
        named = any(term.fit > Fit.FAINT for piece in self.pieces for term in piece.of("item"))
        for at, piece in enumerate(self.pieces):
            before, items = self._before(at), piece.of("item")
            if piece.of("user") and re.search(r"\b(for|to)$", before) and (self.slots or not items):
                self._choose(piece, piece.of("user"), "user")
            elif piece.word == NUMBER and re.search(r"\b(top|first)$", before):
                if piece.number == 2 and not named:
                    self.slots += [Slot("rank", "1"), Slot("rank", "2")]
            elif piece.word == RANK or (
                piece.word == NUMBER
                and piece.number <= _LARGEST_RANK
                and not (items and re.search(r"\b(item|product|id)$", before))
            ):
                # In "why is Arden first?" the place is no second subject.
                if (
                    not (self.slots and re.search(r"[@#9]( (is|come|ranked|only|in|at|number|placed))*$", before))
                    and self._after(at)[:1] != NUMBER
                ):
                    self.slots.append(Slot("rank", f"{piece.number:g}"))
            elif items and (max(term.fit for term in items) > Fit.FAINT or not (named or piece.of("value", "source"))):
                self._choose(piece, items, "item")
            elif re.match(r"(top|best) (one|pick|result|choice|match)|winner|leader", self._from(at)):
                self.slots += [] if re.search(r"@ (is )?(the|your)$", before) else [Slot("rank", "1")]
            elif piece.word in ("last", "bottom") and not re.search(r"@( \w+)?$", before):
                self.slots.append(Slot("rank", LAST))
            elif piece.word == "runner":
                self.slots.append(Slot("rank", "2"))

    def changes(self) -> None:
        """What a request or a what-if states."""
        for at, piece in enumerate(self.pieces):
            if piece in self.used:
                continue
            if piece.word == NUMBER:
                self._number(at)
            elif piece.word == RANK or (piece.word == "last" and self._after(at).startswith("one")):
                place = f"{piece.number:g}" if piece.word == RANK else LAST
                if self._negated(at) and self._after(at)[:1] != NUMBER:
                    self.slots.append(Slot("exclude", place, "rank"))
            elif piece.word == THING:
                self._thing(at)
            elif piece.word in ("budget", "amount") and NUMBER not in self.shape and self.vocabulary.money:
                if self._negated(at) or self._before(at).endswith("any"):
                    self.slots.append(Slot("clear", field=self.vocabulary.money))
        if not self.slots and re.search(
            r"\b(not|drop|remove|exclude|hide|skip) (it|them|(that|this) one)$", self.shape
        ):
            self.slots.append(Slot("exclude", FOCUS, "rank"))

    def unread(self, text: str) -> tuple[str, ...]:
        """Words that look like a name or a term, and were none."""
        left = []
        for at, piece in enumerate(self.pieces):
            raw = text[piece.start : piece.end]
            named = at > 0 and not piece.pause and raw.istitle()
            if piece.word == THING:
                odd = not piece.of("source", "field") and (named or any(term.fit > Fit.FAINT for term in piece.terms))
            elif piece.word == NUMBER:
                odd = piece.number > _LARGEST_RANK
            else:
                placed = re.search(r"\b(in|not|for|offer|about)( an?)?$", self._before(at))
                odd = piece.word not in (*SHAPING, RANK) and bool(named or placed or piece.word not in ordinary_words())
            if odd and piece not in self.used:
                left.append(raw)
        return tuple(dict.fromkeys(left))

    def _thing(self, at: int) -> None:
        piece, before, negated = self.pieces[at], self._before(at), self._negated(at)
        best = max(term.fit for term in piece.terms)
        values, items, users = ([t for t in piece.of(kind) if t.fit == best] for kind in ("value", "item", "user"))
        named = self._field_beside(at)
        values = [term for term in piece.of("value") if term.field == named] or values
        values = [term for term in values if self._in_place(term, at, named)]
        if best == Fit.FAINT and any(one.of("value") for one in self.pieces[max(at - 1, 0) : at + 2] if one != piece):
            return  # as "services" in "cloud services"
        clause, products = self._clause(at), not self.vocabulary.for_requests
        had = (
            products
            and _HAVING.search(self._before(at, whole=True))
            and not re.search(r"\b(do you|what (do|have)|any)", before)
        )
        if fields := [term for term in piece.of("field") if not any(v.fit == Fit.WHOLE for v in values)]:
            alone = not any(
                other.of("value") or other.word == NUMBER
                for other in self.pieces[max(at - 1, 0) : at + 3]
                if other is not piece
            )
            if alone and (negated or re.search(r"\b(any|clear|whatever)( the)?$", before)):
                self.slots.append(Slot("clear", field=fields[0].value))
        elif piece.of("source") and not (values and best == Fit.WHOLE == values[0].fit):
            return
        elif (
            items and products and not (values and best == Fit.WHOLE) and (_LIKE.search(before) and not negated or had)
        ):
            self._choose(piece, items, ("lack" if negated or "hadnt" in before else "have") if had else "like")
        elif values and not (best == Fit.FAINT and items and negated):
            self._choose(piece, values, "avoid" if negated else "add" if _ADDING.search(self.shape) else "want")
        elif users and not negated and (not items or _FOR_USER.search(before)) and not _RESTORING.search(clause):
            if best > Fit.FAINT or _FOR_USER.search(before):
                self._choose(piece, users, "user")
        elif items and negated and not (piece.of("word") and len(set(items)) > 1 and best < Fit.WHOLE):
            self._choose(piece, items, "exclude")
        elif items and _RESTORING.search(clause):
            self._choose(piece, items, "restore")
        elif words := sorted(piece.of("word"), key=lambda term: term.field != "title"):
            if (
                negated
                or self._after(at).startswith(("app", "product", "item", "tool"))
                or re.search(r"\b(for|me|some|only|just|any|an?|with|about)$|^$", before)
            ):
                self._choose(piece, words[:1], "avoid" if negated else "want")
        elif items and best > Fit.FAINT:
            self._choose(piece, items, "item")

    def _in_place(self, term: Term, at: int, named: str | None) -> bool:
        """A month or a season counts only as in "in May"."""
        situation = self.vocabulary.targets[term.field] == "context" and term.field != named
        return not situation or bool(re.search(r"\b(in|on|for|during|this|were|was|it)( the| an?)?$", self._before(at)))

    def _number(self, at: int) -> None:
        piece, before, after, vocabulary = self.pieces[at], self._before(at), self._after(at), self.vocabulary
        named, number = self._field_beside(at), piece.number
        small = piece.scale == 1 and number.is_integer() and 1 <= number <= _LARGEST_RANK
        listing = re.match(r"(@ )?(more|partners|apps|products|items|results|options|picks|names|\w+(ions|ors))", after)
        if piece.of("user") and _FOR_USER.search(before) and not listing and piece.scale == 1:
            self._choose(piece, piece.of("user"), "user")
        elif small and self._negated(at) and re.search(r"\b(number|no|drop|remove)$", before):
            self.slots.append(Slot("exclude", f"{number:g}", "rank"))
        elif small and named not in vocabulary.numbers and (listing or _COUNTING.search(before)):
            self.slots.append(Slot("k", f"{'+' * after.startswith('more')}{number:g}"))
        elif piece.of("item") and not small and (self._negated(at) or _LIKE.search(before) or _HAVING.search(before)):
            self._thing(at)
        elif piece.of("value") and piece.of("value")[0].field == named:
            self._thing(at)
        elif named in vocabulary.numbers:
            self._amount(at, named or "")
        elif re.match(r"(people|person|years?|months?|weeks?|days?|percent|\w+ (ago|old))\b", after):
            if after.startswith("pe") and "employees" in vocabulary.numbers and not after.startswith("percent"):
                self._amount(at, "employees")
        elif vocabulary.money and self._is_money(at, small):
            self._amount(at, vocabulary.money)

    def _is_money(self, at: int, small: bool) -> bool:
        piece, before, after = self.pieces[at], self._before(at), self._after(at)
        if piece.scale == 1 and 1990 <= piece.number <= 2100 and re.search(r"\b(in|since|by|until|q\d)$", before):
            return False
        priced = re.search(r"\b(about|around|roughly|costs?|costing|worth|budget|for)( is| of)?$", before)
        ranged = re.match(r"((and|to) )?9", after) and any(one.number > 10 for one in self.pieces[at : at + 3])
        marked = priced or ranged or re.match(r"dollars|euros?|pounds|bucks|or (less|more|under|over)", after)
        return not small or bool(marked or _AT_MOST.search(before) or _AT_LEAST.search(before))

    def _amount(self, at: int, field: str) -> None:
        piece, before = self.pieces[at], self._before(at)
        bounded, low = self.vocabulary.targets[field] == "where", piece.number
        bounds: list[tuple[Role, float]]
        if re.match(r"((and|to) )?9", self._after(at)):
            other = next(one for one in self.pieces[at + 1 :] if one.word == NUMBER)
            self.used.add(other)
            low = piece.figure * other.scale if piece.scale == 1 and piece.figure < other.figure else low
            bounds = [("at_least", low), ("at_most", other.number)] if bounded else [("want", (low + other.number) / 2)]
        elif not bounded:
            bounds = [] if re.search(r"\b(not|instead of|rather than)$", before) else [("want", low)]
        elif _AT_MOST.search(before) or re.match("or (less|under)", self._after(at)):
            bounds = [("at_most", low)]
        elif _AT_LEAST.search(before) or re.match("or (more|over)", self._after(at)):
            bounds = [("at_most" if self._negated(at) else "at_least", low)]
        else:
            bounds = [("at_least", low * 0.75), ("at_most", low * 1.25)]
        self.used.add(piece)
        self.slots += [Slot(role, f"{number:.15g}", field) for role, number in bounds]

    def _choose(self, piece: Piece, terms: Sequence[Term], role: Role) -> None:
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

    def _negated(self, at: int) -> bool:
        """A negation reaches to the end of its clause, or of the list of things that follows it."""
        before = self._before(at, whole=True)
        if _NEGATED_AFTER.match(self._after(at)):
            return True
        *_, last = None, *_NEGATION.finditer(before)
        if last is None:
            previous = at - 1 - (at > 1 and self.pieces[at - 1].word in ("and", "or"))
            listing = at and self.pieces[at].of("item") and self.pieces[previous].of("item")
            return bool(listing and not self.pieces[at].of("value")) and self._negated(previous)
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

    def _field_beside(self, at: int) -> str | None:
        near = [at - 1, at + 1] + [at - 2] * bool(re.search(r"@ (is|of|to|under|over|below|above)$", self._before(at)))
        beside = (self.pieces[place] for place in near if 0 <= place < len(self.pieces))
        return next((term.value for piece in beside for term in piece.of("field")), None)

    def _before(self, at: int, whole: bool = False) -> str:
        """The words of the clause up to here; all of them if `whole`, or else the last five."""
        start = at
        while start and not self.pieces[start].pause:
            start -= 1
        return " ".join(piece.word for piece in self.pieces[start if whole else max(start, at - 5) : at])

    def _after(self, at: int) -> str:
        end = next((end for end in range(at + 1, len(self.pieces)) if self.pieces[end].pause), len(self.pieces))
        return " ".join(piece.word for piece in self.pieces[at + 1 : end])

    def _from(self, at: int) -> str:
        return f"{self.pieces[at].word} {self._after(at)}"

    def _clause(self, at: int) -> str:
        return f"{self._before(at, whole=True)} {self._from(at)}"
