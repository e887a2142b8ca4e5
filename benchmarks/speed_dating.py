"""Reciprocal beside one-sided ranking, on the mutual matches of speed-dating events that were held out.

A third of the events is held out at a time. Their people are new, so a random half of their dates is
revealed, with both decisions. Each person's other dates are then ranked, with neither decision known.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import whyrec
from benchmarks import common
from whyrec.runtime.arrays import Floats, scramble

FOLDS, RESAMPLES = 3, 5000
# From the sign-up form. Age, gender, race, religion, income and origin are left out as sensitive.
CODES = {"field_cd": "study", "career_c": "career", "goal": "goal", "date": "dating", "go_out": "going_out"}
INTERESTS = """sports tvsports exercise dining museums art hiking gaming clubbing reading tv theater movies
concerts music shopping yoga"""
CHANCE, ONE_SIDED = "chance", "one-sided"
RANKINGS: dict[str, dict[str, Any]] = {
    ONE_SIDED: {"settings": {"reciprocal": {"one_sided": True}}},
    "reciprocal": {},
    **{f"reciprocal, `prior = {n}`": {"settings": {"reciprocal": {"prior": n}}} for n in (0, 3, 30)},
    "`behaviour` alone": {"sources": ["behaviour"]},
}
HEADER = ("ranking", "first pick is a match", "AUC", "AUC less one-sided")


def read(sets: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each date from each side, and each person's form."""
    rows = pl.read_csv(sets / "speed-dating" / "speed_dating.csv.gz", infer_schema=False, encoding="utf8-lossy")
    numbers = pl.col("iid", "pid", "wave", "dec", "dec_o", "match").cast(pl.Float64).cast(pl.Int64)
    dates = rows.select(numbers).drop_nulls()
    forms = rows.unique("iid", keep="first", maintain_order=True).select(
        pl.col("iid").alias("user"),
        *(pl.format("code {}", code).alias(name) for code, name in CODES.items()),
        pl.col(INTERESTS.split()).cast(pl.Float64).name.prefix("likes_"),
    )
    return dates.with_columns(user=pl.col("iid").cast(pl.String), item=pl.col("pid").cast(pl.String)), forms


def fit(known: pl.DataFrame, forms: pl.DataFrame, options: dict[str, Any]) -> whyrec.Model:
    """A yes is a request to connect, which the other's decision accepts or declines."""
    kind = pl.when(pl.col("dec_o") == 1).then(pl.lit("accepted")).otherwise(pl.lit("declined"))
    events = known.filter(pl.col("dec") == 1).select("user", "item", kind=kind)
    config = {"sources": ["reciprocal"], "blend": "equal", "same_ids": True, **options}
    return whyrec.fit(events=events, users=forms, items=forms.rename({"user": "item"}), config=config)


def measures(scores: Floats, matched: Floats) -> tuple[float, float]:
    """Whether the first pick is a match, and AUC. Ties count as the mean over their orders."""
    gaps = scores[matched == 1, None] - scores[matched == 0]
    return float(matched[scores == scores.max()].mean()), float((np.sign(gaps).mean() + 1) / 2)


def trials(dates: pl.DataFrame, forms: pl.DataFrame, draw: int) -> Iterator[tuple[str, int, float, float]]:
    """For each ranking and each person with both a match and a miss to rank: the event and the measures."""
    pair = np.sort(dates.select("iid", "pid").to_numpy(), axis=1)
    unrevealed = pl.Series(scramble(draw, pair[:, 0], pair[:, 1]) < 0.5)
    for fold in range(FOLDS):
        hidden = unrevealed & (dates["wave"] % FOLDS == fold)
        models = {name: fit(dates.filter(~hidden), forms, options) for name, options in RANKINGS.items()}
        for (user, wave), own in dates.filter(hidden).group_by("user", "wave", maintain_order=True):
            matched, met = own["match"].to_numpy(), own["item"].to_list()
            if matched.all() or not matched.any():
                continue
            yield CHANCE, wave, *measures(np.zeros(len(met)), matched)
            for name, model in models.items():
                picks = model.recommend(user=user, only=met, k=len(met), explain="score")
                listed = {pick.item: pick.score for pick in picks}
                yield name, wave, *measures(np.array([listed.get(item, 0.0) for item in met]), matched)


def with_interval(values: Floats, events: Floats, style: str) -> str:
    """People of one event rank each other, so whole events are resampled."""
    places = np.unique(events, return_inverse=True)[1]
    sums, counts = np.bincount(places, values), np.bincount(places)
    drawn = np.random.default_rng(0).integers(len(sums), size=(RESAMPLES, len(sums)))
    low, high = np.quantile(sums[drawn].sum(axis=1) / counts[drawn].sum(axis=1), [0.025, 0.975])
    return f"{values.mean():{style}} ({low:{style}} to {high:{style}})"


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--draws", type=int, default=2, help="draws of the revealed half; default: 2")
    given = parser.parse_args()
    if given.draws < 1:
        parser.error("--draws must be at least 1.")
    dates, forms = read(given.sets)
    results = [trial for draw in range(given.draws) for trial in trials(dates, forms, draw)]
    tables = {name: np.array([row[1:] for row in results if row[0] == name]) for name in (CHANCE, *RANKINGS)}
    rows = []
    for name, table in tables.items():
        events, first, auc = table.T
        gain = "" if name == ONE_SIDED else with_interval(auc - tables[ONE_SIDED][:, 2], events, "+.3f")
        rows.append((name, with_interval(first, events, ".1%"), with_interval(auc, events, ".3f"), gain))
    print(f"{len(tables[CHANCE]):,} lists; 95% intervals.\n")
    common.print_table(HEADER, rows)


if __name__ == "__main__":
    main()
