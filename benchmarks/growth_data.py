"""Generate a shop's order lines at any size: `python -m benchmarks.growth_data EVENTS FOLDER`.

Users and items grow in step with the events. The data is for measuring cost, and says nothing about accuracy.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from whyrec.runtime.arrays import Floats, Ints

EVENTS_A_USER, EVENTS_AN_ITEM, ITEMS_A_GROUP = 50, 250, 250
BASKET = 4  # lines, on average
OF_TASTE, REPEATED = 0.5, 0.15  # shares of the lines
START, SPAN = 1_704_067_200, 730 * 86_400  # two years from 2024, in seconds
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def write(events: int, folder: Path, seed: int = 0) -> None:
    random = np.random.default_rng(seed)
    users, items = events // EVENTS_A_USER, events // EVENTS_AN_ITEM
    groups = max(items // ITEMS_A_GROUP, 2)
    group_of = np.sort(random.integers(groups, size=items))
    # Lognormal activity, with one line at least; and Zipf's law for the items, with a rounded head.
    activity = random.lognormal(0, 1.2, users)
    lines = 1 + random.multinomial(events - users, activity / activity.sum())
    appeal = 1 / (random.permutation(items) + 10.0)

    user = np.repeat(np.arange(users, dtype=np.int32), lines)
    first_line = (lines.cumsum() - lines).astype(np.int32)
    opens = random.random(events, np.float32) < 1 / BASKET
    opens[first_line] = True
    basket = opens.cumsum(dtype=np.int32) - 1
    item = _repeated(random, _chosen(random, user, group_of, appeal), first_line[user])
    time = _times(random, user[opens])[basket]

    folder.mkdir(parents=True)
    item_ids = random.permutation(items).astype(np.int32)  # so that an id says nothing about the group
    frame = pl.DataFrame({"user": user, "item": item_ids[item], "time": time, "basket": basket}).sort("time", "basket")
    frame.lazy().select(
        _id("user", "C", 7), _id("item", "P", 6), pl.from_epoch("time"), _id("basket", "B", 9)
    ).sink_parquet(folder / "events.parquet")
    _catalogue(random, item_ids, group_of).write_parquet(folder / "items.parquet")


def _chosen(random: np.random.Generator, user: Ints, group_of: Ints, appeal: Floats) -> Ints:
    """By appeal: from one of the user's three groups, or else from the whole catalogue."""
    edges = np.append(0, appeal.cumsum())
    tastes = group_of[edges.searchsorted(random.random((user[-1] + 1, 3)) * edges[-1]) - 1]
    low, high = (edges[group_of.searchsorted(np.arange(group_of[-1] + 1), side)] for side in ("left", "right"))
    chosen = []
    for part in np.array_split(user, len(user) // 1_000_000 + 1):
        group, draws = tastes[part, random.choice(3, len(part), p=[0.6, 0.3, 0.1])], random.random(len(part))
        within = low[group] + draws * (high - low)[group]
        points = np.where(random.random(len(part)) < OF_TASTE, within, draws * edges[-1])
        chosen.append((edges.searchsorted(points) - 1).clip(0, len(appeal) - 1).astype(np.int32))
    return np.concatenate(chosen)


def _repeated(random: np.random.Generator, item: Ints, first_line: Ints) -> Ints:
    """Some lines take the item of an earlier line of their user, and most often of one of the first."""
    again = np.flatnonzero(random.random(len(item), np.float32) < REPEATED)
    earlier = first_line[again] + ((again - first_line[again]) * random.random(len(again)) ** 3).astype(np.int32)
    item[again] = item[earlier]
    return item


def _times(random: np.random.Generator, user: Ints) -> Ints:
    """By basket. A third of the users are there from the start, and the others join on the way."""
    joined = random.uniform(-0.5, 1, user[-1] + 1).clip(0)[user]
    shares = np.sort(user + joined + (1 - joined) * random.random(len(user)) * 0.999) - user
    times: Ints = START + (shares * SPAN).astype(np.int64)
    return times


def _id(column: str, letter: str, digits: int) -> pl.Expr:
    return (letter + pl.col(column).cast(pl.String).str.zfill(digits)).alias(column)


def _catalogue(random: np.random.Generator, ids: Ints, group_of: Ints) -> pl.DataFrame:
    """A title has a brand, a common word and its group's word. Ten groups make a category."""

    def words(numbers: Ints) -> pl.Series:
        syllables = [pl.Series(SYLLABLES).gather(numbers // len(SYLLABLES) ** at % len(SYLLABLES)) for at in range(3)]
        return syllables[0] + syllables[1] + syllables[2]

    brand, common = random.integers(len(ids) // 20 + 1, size=len(ids)), random.zipf(1.3, len(ids)) % 2000
    title = words(100_000 + brand).str.to_titlecase() + " " + words(common) + " " + words(10_000 + group_of)
    table = pl.DataFrame({"item": ids, "title": title, "category": words(50_000 + group_of // 10)})
    return table.with_columns(_id("item", "P", 6)).sort("item")


if __name__ == "__main__":
    write(int(sys.argv[1]), Path(sys.argv[2]))
