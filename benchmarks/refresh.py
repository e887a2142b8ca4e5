"""A refresh with some more days of events, against a fit of the same data: its time, and its NDCG on what came next."""

import shutil
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks import common
from benchmarks.data_sets import texts
from benchmarks.scoring import by_user, with_interval
from whyrec.runtime.arrays import Floats
from whyrec.validation.bootstrap import paired, resampled_means

HEADER = ("model", "seconds", "processor seconds", "÷ the fit's", "NDCG@10", "less the fit's")


def ndcg(model: Path, truth: pl.DataFrame) -> Floats:
    common.run_whyrec("batch", model, "-o", lists := model.with_suffix(".csv"), "--explain", "score")
    return by_user(truth, texts(lists))["ndcg"]


def measure(task: Path, scratch: Path, days: int) -> None:
    data, old, truth = (
        shutil.copytree(task / "data", scratch / "data"),
        scratch / "old.whyrec",
        texts(task / "truth.csv"),
    )
    events = texts(data / "events.csv")
    times = events["time"].str.to_datetime()
    events.filter(times <= times.max() - timedelta(days)).write_csv(data / "events.csv")
    common.log("Fitting the earlier data")
    common.run_whyrec("fit", data, "-o", old)  # which also leaves every kernel compiled
    events.write_csv(data / "events.csv")
    costs, scores = {}, {}
    for name, options in {"fit": None, "refresh": (), "refresh --force": ("--force",)}.items():
        common.log(f"Running {name}")
        model = scratch / f"{len(costs)}.whyrec"
        command = ("fit", data, "-o", model) if options is None else ("refresh", shutil.copyfile(old, model), *options)
        costs[name], scores[name] = common.run_whyrec(*command), ndcg(model, truth)
        common.log(costs[name].output)
    means, rows = resampled_means(np.array([*scores.values(), ndcg(old, truth)])), []
    for (name, cost), own in zip(costs.items(), means, strict=False):
        share = cost.processor_seconds / costs["fit"].processor_seconds
        spent = f"{cost.seconds:.0f}", f"{cost.processor_seconds:.1f}", f"{share:.2f}"
        rows.append([f"`{name}`", *spent, f"{own[0]:.4f}", with_interval(paired(own, means[0]), "+")])
    rows.append(["the old model", "", "", "", f"{means[-1][0]:.4f}", with_interval(paired(means[-1], means[0]), "+")])
    common.print_table(HEADER, rows)


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--task", choices=("grocery", "retail"), default="grocery")
    parser.add_argument("--days", type=int, default=7, help="how much older the old model's data is")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        measure(common.prepare(given.sets, given.task), Path(scratch), given.days)


if __name__ == "__main__":
    main()
