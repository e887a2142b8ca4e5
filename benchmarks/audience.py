"""Audiences and chances of purchase on `retail`, against what customers bought in the 30 days after the split."""

from datetime import timedelta

import numpy as np
import polars as pl

import whyrec
from benchmarks.common import log, parser, prepare, print_table
from benchmarks.data_sets import retail_sales
from whyrec.corpus.histories import DAY
from whyrec.packages.prospects import prospects_for
from whyrec.runtime.arrays import Floats, Mask

DAYS = 30
K = 50
BANDS = {"head": (0, 0.1), "middle": (0.1, 0.5), "tail": (0.5, 1), "all": (0, 1)}  # of products, by buyers


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--back", type=int, default=0, help="move the split this many days into the training data")
    given = arguments.parse_args()
    data = prepare(given.sets, "retail") / "data"
    events = pl.read_csv(
        data / "events.csv",
        schema_overrides={"user": pl.String, "item": pl.String, "basket": pl.String},
        try_parse_dates=True,
    )
    cutoff = events.select(pl.col("time").max()).item() - timedelta(days=given.back)
    later = retail_sales(given.sets).filter(pl.col("time") > cutoff, pl.col("time") <= cutoff + timedelta(days=DAYS))
    events = events.filter(pl.col("time") <= cutoff)
    log("Fitting retail")
    model = whyrec.fit(data, events=events, chance_days=DAYS)
    report(model, events, later)


def report(model: whyrec.Model, events: pl.DataFrame, later: pl.DataFrame) -> None:
    corpus = model.engine.corpus
    items = np.flatnonzero(corpus.taker_counts)
    items = items[np.argsort(-corpus.taker_counts[items], kind="stable")]
    log("Scoring every product")
    chances = np.array([np.exp(prospects_for(model.engine, item).forecast.log_chance) for item in items.tolist()])
    had, bought = (_pairs(model, frame)[items] for frame in (events, later))
    known = had.any(axis=0)
    anyone = np.broadcast_to(known, had.shape)

    recent = events.filter(pl.col("time") > pl.col("time").max() - pl.duration(days=90))
    rankers = {"whyrec": chances} | {
        name: _counts(model, frame)
        for name, frame in (
            ("most lines", events),
            ("most orders", events.unique("basket")),
            ("most lines in 90 days", recent),
        )
    }
    rows = []
    for offer, open_to in (("new", known & ~had), ("both", anyone)):
        hits = {name: _precision(scores, open_to, bought) for name, scores in rankers.items()}
        for band, shares in BANDS.items():
            own, *rivals = (hit[slice(*(int(share * len(items)) for share in shares))].mean() for hit in hits.values())
            rows.append([offer, band, *(f"{one:.4f}" for one in (own, *rivals)), f"{own / max(rivals) - 1:+.0%}"])
    print_table(["offer", "products", *rankers, "over the best"], rows)

    tail = (np.arange(len(items)) >= len(items) // 2)[:, None]
    listed = np.where(known & ~had, chances, 0)
    groups = {
        "new": known & ~had,
        "new, tail products": known & ~had & tail,
        "new, each customer's top ten": known & (listed >= np.sort(listed, axis=0)[-10]),
        "reorders": had,
        "both": anyone,
    }
    rows = []
    for name, group in groups.items():
        top = group & (chances >= np.quantile(chances[group], 0.9))
        rows.append([name, *_tally(chances, bought, top), *_tally(chances, bought, group)])
    print()
    print_table(["pairs", "top tenth: predicted", "actual", "error", "all: predicted", "actual", "error"], rows)
    past = corpus.histories
    before = np.count_nonzero(past.last > corpus.now - DAYS * DAY)
    print(
        f"\nPairs bought: {before:,} in the {DAYS} days before the split, {later.n_unique(['user', 'item']):,} after.\n"
    )


def _pairs(model: whyrec.Model, lines: pl.DataFrame) -> Mask:
    """Items × users."""
    users, items = model.engine.corpus.users, model.engine.corpus.items
    marked = np.zeros((len(items), len(users)), bool)
    for user, item in lines.select("user", "item").unique().iter_rows():
        if (row := items.find(item)) is not None and (column := users.find(user)) is not None:
            marked[row, column] = True
    return marked


def _counts(model: whyrec.Model, lines: pl.DataFrame) -> Floats:
    counts = dict(lines.group_by("user").len().iter_rows())
    return np.array([counts.get(user, 0) for user in model.engine.corpus.users.ids], float)


def _precision(scores: Floats, open_to: Mask, bought: Mask) -> Floats:
    chosen = np.argpartition(np.where(open_to, -scores, np.inf), K, axis=1)[:, :K]
    shares: Floats = np.take_along_axis(bought, chosen, axis=1).mean(axis=1)
    return shares


def _tally(chances: Floats, bought: Mask, group: Mask) -> list[str]:
    predicted, actual = chances[group].sum(), bought[group].sum()
    return [f"{predicted:,.0f}", f"{actual:,}", f"{predicted / actual - 1:+.0%}"]


if __name__ == "__main__":
    main()
