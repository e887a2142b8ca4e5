"""A partner's precedents in words: the past deals that are most like a request, and how it did in them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property
from textwrap import shorten

import numpy as np

from whyrec.corpus.attributes import WORD, figure, spoken, words_of
from whyrec.corpus.corpus import Corpus
from whyrec.runtime.arrays import Floats, Ints, largest
from whyrec.sources.base import SMALLEST_CROWD, Facts, Said
from whyrec.sources.block import RequestBlock
from whyrec.sources.deal_likeness import Aspect, PastDeals
from whyrec.sources.needs_base import names_work
from whyrec.sources.wording import listed

DEPTHS, MOST_SIMILAR = (5, 10, 20), 300
# A deal is called similar by its cosine in what it is about: surely above the second figure, never below the first.
ALIKE, NEAR_THE_BEST = {"same": (0.12, 0.25), "meaning": (0.45, 0.55)}, 0.7
CITED, LONGEST_TITLE = 2, 70
_MONTHS = "January February March April May June July August September October November December"


@dataclass(frozen=True)
class Precedents:
    """For one request. Rows are counted from the first of `past`."""

    corpus: Corpus
    block: RequestBlock
    past: PastDeals
    aspects: Mapping[Aspect, Floats]
    weights: Mapping[Aspect, float]

    @cached_property
    def likeness(self) -> Floats:
        """By deal, whoever bought it and whenever; minus infinity if it is about something else."""
        kinds, own = self.corpus.deals.attributes.kinds, self._of_the_work
        direct = [aspect for aspect in own if aspect[0] in ALIKE]
        subjects = [(how, name) for how, name in direct if not name or kinds[name] == "text" or names_work(name)]
        alike = np.zeros(len(self.past), bool)
        for aspect in subjects or direct:
            alike |= own[aspect] >= np.clip(NEAR_THE_BEST * own[aspect].max(), *ALIKE[aspect[0]])
        likeness = np.where(alike, self._closeness, -np.inf)
        nearest = len(likeness) - 1 - largest(likeness[::-1], MOST_SIMILAR)
        likeness[np.delete(np.arange(len(likeness)), nearest)] = -np.inf
        return likeness

    @cached_property
    def _of_the_work(self) -> dict[Aspect, Floats]:
        return {(how, name): cosines for (how, name), cosines in self.aspects.items() if name or how == "meaning"}

    @cached_property
    def _closeness(self) -> Floats:
        closeness = sum(self.weights[aspect] * cosines for aspect, cosines in self._of_the_work.items())
        return np.where(np.isin(self.past.user, self.block.erased), -np.inf, np.round(closeness, 4))

    @cached_property
    def nearest(self) -> Ints:
        """The most similar deals, in order. Of equals the later comes first."""
        nearest: Ints = len(self.past) - 1 - largest(self.likeness[::-1], DEPTHS[-1])
        return nearest[self.likeness[nearest] > -np.inf]

    @cached_property
    def _ranks(self) -> Ints:
        ranks = np.full(len(self.past), DEPTHS[-1])
        ranks[self.nearest] = np.arange(len(self.nearest))
        return ranks

    def headline(self, rows: Ints) -> Said:
        """For one partner's rows. It speaks for the partner only if it has a deal to point to."""
        words, past = self.corpus.words, self.past
        wins, pursued = np.unique(past.deal_of[rows[past.won[rows]]]), np.unique(past.deal_of[rows])
        for verb, fact, deals in (("Won", "won", wins), ("Competed for", "deals", pursued)):
            if not len(deals := deals[self.likeness[deals] > -np.inf]):
                continue
            depths = [min(depth, len(self.nearest)) for depth in DEPTHS]
            count, depth = max(((self._among(deals, depth), depth) for depth in depths), key=_telling)
            count *= depth <= DEPTHS[1] or count > 1  # one of many says less than that it has won such deals
            facts: Facts = {fact: count, "nearest": depth} if count else {fact: len(deals)}
            text = f"{len(deals):,} similar {words.deal if len(deals) == 1 else words.deals}"
            if count:
                text = self._share(count, depth)
            elif np.count_nonzero(self.likeness > -np.inf) == MOST_SIMILAR:  # it may have more beyond those
                text = f"at least {text}"
            # "Won 2 of the last 20" would be heard as a win rate.
            is_share = verb == "Won" and 0 < count < depth < self._equals
            text = f"{text} went to {self.corpus.this}" if is_share else f"{verb} {text}"
            cited = deals[::-1][largest(self.likeness[deals[::-1]], min(count or CITED, CITED))]
            return Said(None, text + self._cited(cited, count or len(deals)), facts, 1)
        if (user := int(self.block.users[0])) >= 0 and len(theirs := wins[past.user[wins] == user]):
            text = f"{self.block.voice.You} chose {self.corpus.this} for {words.count_deals(len(theirs))}"
            text += self._cited(theirs[::-1][:CITED], len(theirs))
            return Said(None, text, {"won": len(theirs)}, 1, topic="before")
        if len(wins := wins[self._closeness[wins] > -np.inf]):
            closest = self.described(wins[::-1][self._closeness[wins[::-1]].argmax()])
            return Said(None, f"Has won other work, such as {closest}", {}, 1, topic="closest")
        return Said(None, f"Competed for {words.deals} that are somewhat like this one", side=0)

    def one(self, rows: Ints, term: int) -> Said:
        """One of a partner's rows."""
        row = rows[term]
        return Said(None, f"{'Won' if self.past.won[row] else 'Competed for'} {self.described(self.past.deal_of[row])}")

    def counted(self, partner: int, depth: int) -> list[tuple[int, str]]:
        """The deals that a headline counts among, each with the partner's outcome."""
        past = self.past
        own = past.partner == partner
        pursued, won = past.deal_of[own], past.deal_of[own & past.won]
        deals = self.nearest[:depth] if depth else np.unique(pursued[self.likeness[pursued] > -np.inf])
        outcomes = np.where(np.isin(deals, won), "won", np.where(np.isin(deals, pursued), "not won", "not pursued"))
        return list(zip(deals.tolist(), outcomes.tolist(), strict=True))

    def subject(self, deal: int) -> str:
        """In its own words, or else by its values."""
        row = int(self.past.firsts[deal])
        return f"“{title}”" if self.corpus.deals.texts and (title := self._title(row)) else self._values(row)

    @cached_property
    def described(self) -> Callable[[int], str]:
        return cache(self._described)

    def _described(self, deal: int) -> str:
        deals = self.corpus.deals
        if not deals.span_days:
            return self.subject(deal)
        day = datetime.fromtimestamp(deals.time[self.past.firsts[deal]], UTC)
        return f"{self.subject(deal)} ({_MONTHS.split()[day.month - 1]} {day.year})"

    def _share(self, count: int, depth: int) -> str:
        """Where more deals than these are as alike as can be, only their dates set these apart."""
        words = self.corpus.words
        if depth < self._equals:
            return f"{count if count < depth else 'all'} of the last {depth} {words.deals} like this one"
        some = f"{count} of the" if count < depth else "all" if depth > 2 else "the"
        return f"{some} {depth} most similar {words.deals}" if depth > 1 else f"the most similar {words.deal}"

    @cached_property
    def _equals(self) -> int:
        return int(np.count_nonzero(self._closeness == self.likeness.max()))

    def _among(self, deals: Ints, depth: int) -> int:
        return int(np.count_nonzero(self._ranks[deals] < depth))

    def _cited(self, deals: Ints, count: int) -> str:
        cited = list(dict.fromkeys(map(self.described, deals.tolist())))
        return f"{':' if count == len(cited) else ', such as'} {' and '.join(cited)}"

    def _title(self, row: int) -> str:
        """Without the words that would name its buyer to someone else."""
        deals = self.corpus.deals
        title, buyer = deals.texts[row], int(deals.user[row])
        if buyer >= 0 and buyer != self.block.users[0]:
            names = self.corpus.users.title(buyer), self.corpus.users.ids[buyer]
            title = re.sub("|".join(rf"(?<!\w){re.escape(name)}(?!\w)" for name in names), "…", title, flags=re.I)
            telling = {word for word in words_of(" ".join(names)) & words_of(title) if self._is_telling(word)}
            title = re.sub(WORD, lambda word: "…" if word[0].lower() in telling else word[0], title)
        return shorten(re.sub(r"…(\W*…)+", "…", title), LONGEST_TITLE, placeholder=" …").strip(" .")

    def _is_telling(self, word: str) -> bool:
        deals, known = self.corpus.deals, self.corpus.deals.attributes
        features = [at for name, kind in known.kinds.items() if kind == "text" for at in known.find(name, word)]
        return len(np.unique(deals.user[deals.record(len(deals), 0).rows_with_any(features)])) < SMALLEST_CROWD

    @cached_property
    def _told(self) -> list[tuple[str, range, list[int], bool]]:
        """The fields that describe a deal: each one's features, those wanted, and whether it names the work."""
        known, wanted = self.corpus.deals.attributes, self.block.needs[0].deal
        fields = [name for name in known.fields if name in wanted or names_work(name)]
        return [(name, known.span(name), wanted.get(name, []), names_work(name)) for name in fields]

    def _values(self, row: int) -> str:
        """`HMA and Culv in Kent, size 650,000`. It keeps mostly to what the request has too."""
        known, features = self.corpus.deals.attributes, self.corpus.deals.attributes.of_row(row).tolist()
        work: dict[str, None] = {}
        places, others = list[str](), list[str]()
        for name, span, wanted, is_work in self._told:
            held = [at for at in features if at in span]
            shared = [at for at in held if at in wanted]
            if not (held := (shared or held)[:3]):
                continue
            if name in known.numbers:
                others.append(f"{spoken(name)} {figure(known.numbers[name].item(row))}")
            elif is_work:
                work |= dict.fromkeys(known.values[at] for at in held)
            elif known.is_place(held[0]) and (shared or not places):
                places.append(f"in {listed([known.clause(at)[1] for at in held])}")
            elif shared and not others:
                others.append(f"{spoken(name)} {listed([known.values[at] for at in held])}")
        start = " ".join([" + ".join(work) or f"a {self.corpus.words.deal}", *places])
        return f"{start} with {', '.join(others)}" if others else start


def _telling(tally: tuple[int, int]) -> float:
    return float(tally[0] / max(tally[1], 1) ** 0.75)
