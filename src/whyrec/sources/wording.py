"""Phrases that several sources share."""

from functools import cached_property, lru_cache
from itertools import compress
from typing import cast

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.runtime.arrays import Floats, Ints, Mask
from whyrec.runtime.kernels import kernel
from whyrec.sources.base import SMALLEST_CROWD, Facts, Link, Said
from whyrec.sources.block import RequestBlock

CLEARLY = 1.2  # times the usual; a smaller difference is not worth quoting


class Entries:
    """The entries of one history, as reasons quote them."""

    def __init__(self, corpus: Corpus, block: RequestBlock) -> None:
        self._corpus, self._past, self._planned, self._you = corpus, block.histories, block.planned, block.voice.You
        self.said: dict[object, Said] = {}  # several sources often make one point

    @staticmethod
    def of(corpus: Corpus, block: RequestBlock) -> "Entries":
        return cast(Entries, block.begun.get(Entries) or block.begun.setdefault(Entries, Entries(corpus, block)))

    @cached_property
    def verbs(self) -> list[str]:
        """By entry."""
        past, names = self._past, self._corpus.verbs
        verbs = list(map(names.__getitem__, _verbs(past.rating, past.kind, past.strength, past.held).tolist()))
        for item in self._planned:
            verbs[past.item.searchsorted(item)] = "would have"
        return verbs

    def did(self, entry: int, title: str) -> tuple[str, Facts]:
        """`You bought RED MUG 3 times`, and its figures."""
        past, you, verb = self._past, self._you, self.verbs[entry]
        if verb == "would have":
            return f"Step {self._planned[past.item.item(entry)]} is {title}", {}
        if verb == "rated" and (rating := past.rating.item(entry)) == rating:
            return f"{you} rated {title} {rating:g} of {self._corpus.signals.scale[1]:g}", {"rating": rating}
        if (times := past.times.item(entry)) == 1 or title == "this" or not past.taken.item(entry):
            return f"{you} {verb} {title}", {}
        return f"{you} {verb} {title} {'twice' if times == 2 else f'{times:,} times'}", {"times": times}

    def all_done(self, entries: list[int], titles: list[str]) -> str:
        """`bought A and B, and looked at C`."""
        verbs, clauses = list(map(self.verbs.__getitem__, entries)), []
        alike = verbs.count(verbs[0]) == len(verbs)
        for verb in verbs[:1] if alike else dict.fromkeys(verbs):
            clauses.append(f"{verb} {listed(titles if alike else [*compress(titles, map(verb.__eq__, verbs))])}")
            if verb == "rated":
                low, *_, high = sorted(2 * [r for entry in entries if (r := self._past.rating.item(entry)) == r])
                clauses[-1] += f" at {low:g}" if low == high else f" from {low:g} to {high:g}"
        return ", and ".join(clauses)


@kernel()
def _verbs(rating: Floats, kind: Ints, strength: Floats, held: Mask) -> Ints:
    """Places in `Corpus.verbs`."""
    verbs = np.empty(len(kind), np.int64)
    for at in range(len(kind)):
        verbs[at] = -1 if rating[at] == rating[at] else 3 * kind[at] + (2 if strength[at] < 0 else 1 - held[at])
    return verbs


def what_you_did(corpus: Corpus, block: RequestBlock, entry: int, title: str) -> str:
    """`You bought RED MUG 3 times`, for one entry of the asker's history."""
    return Entries.of(corpus, block).did(entry, title)[0]


def shared_takers(corpus: Corpus, own: int, item: int, it: str) -> Link | None:
    """How many of those who took a history item, here called `it`, took this item too; if that is more than usual."""
    corpus, words = corpus.quoted, corpus.words
    both, takers = corpus.crowds.both(own, item), corpus.taker_counts.item(own)
    if both < SMALLEST_CROWD:
        return None
    clause = f"{some_of(both, takers)} {words.users} who {words.took} {it} also {words.took} {corpus.this}"
    ratio = both / takers / (corpus.taker_counts.item(item) / corpus.active_users)
    return persuasive(clause, {"both": both, "of": takers}, both / takers, ratio)


def some_of(some: int, whole: int) -> str:
    return f"all {whole:,}" if some == whole else f"{some:,} of the {whole:,}"


def persuasive(clause: str, facts: Facts, share: float, ratio: float) -> Link | None:
    """A clause that quotes a share, which is `ratio` times the usual. A small one persuades only beside the usual."""
    if share >= 1 / 4 and ratio >= 1:
        return clause, facts
    if ratio >= CLEARLY:
        return f"{clause}, {times_usual(ratio)} the usual rate", facts | {"ratio": round(ratio, 2)}
    return None


def same_crowd(corpus: Corpus) -> Link:
    """For a link that no count of enough people shows."""
    return f"{corpus.this} tends to suit the same {corpus.words.users}", {}


def capital(phrase: str) -> str:
    """`str.capitalize` would lower the titles in the phrase."""
    return phrase[:1].upper() + phrase[1:]


@lru_cache(64)
def period(days: float) -> str:
    """`week`, `30 days`, `6 months`: what follows "in the last"."""
    if days >= 730:
        return f"{days / 365:.0f} years"
    return {1: "day", 7: "week", 365: "year"}.get(round(days), f"{days:.0f} days")


def length(days: float) -> str:
    """`3 days`, `5 weeks`, `4 months`."""
    for unit, size, least in (("years", 365.25, 730), ("months", 30.44, 91), ("weeks", 7, 14)):
        if days >= least:
            return f"{days / size:.0f} {unit}"
    return "1 day" if round(days) <= 1 else f"{days:.0f} days"


def ago(days: float) -> str:
    return {0: "today", 1: "yesterday"}.get(round(days)) or f"{length(days)} ago"


def round_period(days: float) -> float:
    """The nearest length of time that people speak in."""
    usual = (1, 3, 7, 14, 21, 30, 45, 60, 90, 180, 365, 730, 1095, 1825, 3650)
    return float(min(usual, key=lambda length: max(length / days, days / length)))


def times_usual(ratio: float) -> str:
    return f"{ratio:,.0f} times" if ratio >= 10 else f"{ratio:.1f} times"


def percent(share: float) -> str:
    """A small share keeps two digits."""
    return f"{share:.0%}" if share >= 0.0995 else f"{float(f'{100 * share:.2g}'):g}%"


def listed(phrases: list[str]) -> str:
    return phrases[0] if len(phrases) == 1 else f"{', '.join(phrases[:-1])} and {phrases[-1]}"


def abridged(names: list[str], most: int, rest: str = "more") -> list[str]:
    """The first names and a count of the rest. One name over the limit is shorter than its count."""
    return names if len(names) <= most + 1 else [*names[:most], f"{len(names) - most:,} {rest}"]
