"""Phrases that several sources share."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from whyrec.corpus.corpus import Corpus
from whyrec.sources.base import SMALLEST_CROWD, Facts, Link
from whyrec.sources.block import RequestBlock


class Quoted(NamedTuple):
    """An entry of a history, as reasons quote it."""

    item: int
    id: str
    title: str
    verb: str
    did: str  # `You bought RED MUG 3 times`
    facts: Facts


class Entries(dict[int, Quoted]):
    """By entry of one history, worded when first quoted."""

    def __init__(self, corpus: Corpus, block: RequestBlock) -> None:
        self._corpus, self._block = corpus, block

    def __missing__(self, entry: int) -> Quoted:
        items, item = self._corpus.items, self._block.histories.item.item(entry)
        self[entry] = Quoted(
            item, items.ids[item], title := self._corpus.described(item), *_did(self._corpus, self._block, entry, title)
        )
        return self[entry]

    def all_done(self, entries: Sequence[int]) -> str:
        """`bought A and B, and looked at C`."""
        by_verb: dict[str, list[Quoted]] = {}
        for own in map(self.__getitem__, entries):
            by_verb.setdefault(own.verb, []).append(own)
        clauses = []
        for verb, done in by_verb.items():
            clauses.append(f"{verb} {listed([own.title for own in done])}")
            if verb == "rated":
                low, high = (extreme(float(own.facts["rating"]) for own in done) for extreme in (min, max))
                clauses[-1] += f" at {low:g}" if low == high else f" from {low:g} to {high:g}"
        return ", and ".join(clauses)


def what_you_did(corpus: Corpus, asker: RequestBlock, entry: int, title: str) -> str:
    """`You bought RED MUG 3 times`, for one entry of the asker's history."""
    return _did(corpus, asker, entry, title)[1]


def _did(corpus: Corpus, block: RequestBlock, entry: int, title: str) -> tuple[str, str, Facts]:
    past, you = block.histories, block.voice.You
    if block.planned and (step := block.planned.get(past.item.item(entry))):
        return "would have", f"Step {step} is {title}", {}
    rating = past.rating.item(entry)
    if rating == rating:
        return "rated", f"{you} rated {title} {rating:g} of {corpus.signals.scale[1]:g}", {"rating": rating}
    verb = corpus.signals.widest.verbs[past.kind.item(entry)]
    if (disliked := past.strength.item(entry) < 0) or not past.held.item(entry):
        verb = verb or ("disliked" if disliked else "looked at")
        return verb, f"{you} {verb} {title}", {}
    verb, times = verb or corpus.words.took, past.times.item(entry)
    if times == 1 or title == "this":
        return verb, f"{you} {verb} {title}", {}
    return verb, f"{you} {verb} {title} {'twice' if times == 2 else f'{times:,} times'}", {"times": times}


def shared_takers(corpus: Corpus, own: int, item: int, it: str) -> Link | None:
    """How many of those who took a history item, here called `it`, took this item too; if that is more than usual."""
    corpus, words = corpus.quoted, corpus.words
    both, takers = corpus.count_both(own, item), corpus.taker_counts.item(own)
    if both < SMALLEST_CROWD:
        return None
    clause = f"{both:,} of the {takers:,} {words.users} who {words.took} {it} also {words.took} this"
    ratio = both / takers / (corpus.taker_counts.item(item) / corpus.active_users)
    if both >= takers / 4 and ratio >= 1:
        return clause, {"both": both, "of": takers}
    if ratio >= 1.2:  # a small share persuades only beside the usual one
        return f"{clause}, {times_usual(ratio)} the usual rate", {"both": both, "of": takers, "ratio": round(ratio, 2)}
    return None


def capital(phrase: str) -> str:
    """`str.capitalize` would lower the titles in the phrase."""
    return phrase[:1].upper() + phrase[1:]


@lru_cache(64)
def period(days: float) -> str:
    """`week`, `30 days`, `6 months`: what follows "in the last"."""
    if days >= 730:
        return f"{days / 365:.0f} years"
    return {1: "day", 7: "week", 365: "year"}.get(round(days), f"{days:.0f} days")


def round_period(days: float) -> float:
    """The nearest length of time that people speak in."""
    usual = (1, 3, 7, 14, 21, 30, 45, 60, 90, 180, 365, 730, 1095, 1825, 3650)
    return float(min(usual, key=lambda length: max(length / days, days / length)))


def times_usual(ratio: float) -> str:
    return f"{ratio:,.0f} times" if ratio >= 10 else f"{ratio:.1f} times"


def listed(phrases: list[str]) -> str:
    return phrases[0] if len(phrases) == 1 else f"{', '.join(phrases[:-1])} and {phrases[-1]}"


def abridged(names: list[str], most: int, rest: str = "more") -> list[str]:
    """The first names and a count of the rest. One name over the limit is shorter than its count."""
    return names if len(names) <= most + 1 else [*names[:most], f"{len(names) - most:,} {rest}"]
