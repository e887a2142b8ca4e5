"""Phrases that several sources share."""

from functools import lru_cache

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.histories import Histories
from whyrec.sources.block import RequestBlock


class Entries(dict[int, tuple[int, str, str, str, bool]]):
    """By entry of one history, as they get quoted: the item, its id, its title, what was done, and if a dislike."""

    def __init__(self, corpus: Corpus, past: Histories) -> None:
        self._corpus, self._past = corpus, past

    def __missing__(self, entry: int) -> tuple[int, str, str, str, bool]:
        items, item = self._corpus.items, self._past.item.item(entry)
        title, disliked = items.title(item), self._past.strength.item(entry) < 0
        self[entry] = item, items.ids[item], title, _did(self._corpus, self._past, entry, title), disliked
        return self[entry]


def what_you_did(corpus: Corpus, asker: RequestBlock, entry: int, title: str) -> str:
    """`You bought RED MUG 3 times`, for one entry of the asker's history."""
    return _did(corpus, asker.histories, entry, title)


def _did(corpus: Corpus, past: Histories, entry: int, title: str) -> str:
    rating = past.rating.item(entry)
    if rating == rating:
        return f"You rated {title} {rating:g} of {corpus.signals.scale[1]:g}"
    verb = corpus.signals.widest.verbs[past.kind.item(entry)]
    if past.strength.item(entry) < 0:
        return f"You {verb or 'disliked'} {title}"
    if not past.held.item(entry):
        return f"You {verb or 'looked at'} {title}"
    times = past.times.item(entry)
    often = "" if times == 1 or title == "this" else " twice" if times == 2 else f" {times:,} times"
    return f"You {verb or corpus.words.took} {title}{often}"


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
