"""Which accounts get the places of a call list that is cut to the top."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from whyrec.batch.calls.pitches import Pitch, Plan
from whyrec.batch.calls.purposes import CROSS_SELL, WIN_BACK
from whyrec.batch.calls.queries import PURPOSES
from whyrec.batch.calls.roster import Roster
from whyrec.corpus.corpus import Corpus

WIN_BACK_EVERY = 3  # places among the top accounts


def total(rows: Sequence[Pitch], column: str) -> float | None:
    amounts = [amount for row in rows if (amount := getattr(row, column)) is not None]
    return round(sum(amounts), 2) if amounts else None


def top(roster: Roster, plan: Plan, lists: Mapping[int, list[Pitch]], worth: str) -> list[int]:
    """A quiet account is unlikely to order unasked, so its list is worth little. It has places of its own, and gets
    them by what it used to spend."""
    quiet = {place for place, rows in lists.items() if any(row.purpose == PURPOSES[WIN_BACK] for row in rows)}
    spend = plan.purposes.standing.expected if plan.purposes else np.zeros(0)
    worths = {place: spend[place] if place in quiet else total(rows, worth) or 0 for place, rows in lists.items()}
    return roster.top(_in_turn(roster, worths, quiet))


def largest(roster: Roster, plan: Plan, corpus: Corpus, places: list[int], most: int, notes: list[str]) -> list[int]:
    """In order, the accounts to make lists for. Their orders alone decide, so this costs next to nothing."""
    sizes, quiet = np.diff(corpus.histories.starts).astype(float), set[int]()
    if purposes := plan.purposes:
        sizes, users = purposes.standing.expected, purposes.book.habits.user
        if WIN_BACK in plan.wanted:
            quiet = set(users[purposes.codes == WIN_BACK].tolist())
        if CROSS_SELL not in plan.wanted:
            served = set(users[np.isin(purposes.codes, plan.wanted)].tolist())
            places = [place for place in places if place in served]
    kept, counts = [], Counter[str | None]()
    for place in _in_turn(roster, {place: sizes[place] for place in places}, quiet):
        counts[owner := roster.owners[place] if roster.by_each else None] += 1
        if counts[owner] <= most:
            kept.append(place)
    if len(kept) < len(places):
        notes.append(f"The list is chosen from {len(kept):,} of {len(places):,} accounts: those that order most.")
    return kept


def _in_turn(roster: Roster, worths: Mapping[int, float], quiet: set[int]) -> list[int]:
    turns: dict[int, tuple[float, int]] = {}
    for places, step in ((worths.keys() - quiet, 1), (worths.keys() & quiet, WIN_BACK_EVERY - 1)):
        counts = Counter[str | None]()
        for rank, place in enumerate(sorted(places, key=lambda place: (-worths[place], place)), 1):
            counts[roster.owners[place]] += 1
            turns[place] = ((counts[roster.owners[place]] if roster.by_each else rank) * step + step / 10, rank)
    return sorted(turns, key=turns.__getitem__)
