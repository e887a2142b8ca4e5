"""Reorders against each customer's most frequent items, on what they bought again after the training data ends."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import whyrec
from benchmarks import common
from benchmarks.data_sets import grocery_sales, retail_sales
from whyrec.evaluation.baselines import most_frequent
from whyrec.validation.bootstrap import paired, resampled_means
from whyrec.validation.ranking_metrics import ranking_metrics

SALES = {"retail": retail_sales, "grocery": grocery_sales}
K = 10


def bought_again(sets: Path, task: str, folder: Path) -> dict[str, list[str]]:
    training = pl.read_csv(folder / "data/events.csv", columns=["user", "item", "time"], infer_schema=False)
    end = training.select(pl.col("time").max().str.to_datetime()).item()
    later = SALES[task](sets).filter(pl.col("time") > end).select("user", "item").unique()
    again = later.join(training, on=["user", "item"], how="semi")
    return dict(again.group_by("user").agg("item").sort("user").iter_rows())


def measure(task: str, model: whyrec.Model, answers: dict[str, list[str]]) -> Iterator[list[str]]:
    ids = model.items
    ways = {
        "their most frequent items": (most_frequent(model.engine), None),
        "`reorder` alone": (model.engine, "reorder"),
        "blend": (model.engine, None),
    }
    ndcg = []
    for engine, source in ways.values():
        queries = (whyrec.Query(user=user, offer="reorders", k=K, rank_by=source) for user in answers)
        lists = [[ids[at] for at in engine.rank(query).listed] for query in queries]
        ndcg.append(ranking_metrics(lists, list(map(set, answers.values())), K, len(ids))["ndcg"])
    means = resampled_means(np.array(ndcg))
    for place, name in enumerate(ways):
        lead = paired(means[place], means[0])
        span = f"{lead.value:+.3f} ({lead.low:+.3f}, {lead.high:+.3f})" if place else ""
        yield [task, f"{len(answers):,}", name, f"{ndcg[place].mean():.3f}", span]


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--task", action="append", choices=SALES, help="repeatable; default: both")
    parser.add_argument("--models", type=Path, metavar="FOLDER", help="keep the fitted models here, and reuse them")
    options = parser.parse_args()
    rows: list[list[str]] = []
    with TemporaryDirectory() as scratch:
        for task in options.task or SALES:
            folder, path = common.prepare(options.sets, task), (options.models or Path(scratch)) / f"{task}.whyrec"
            if not path.is_file():
                common.fit(task, folder, path)
            rows += measure(task, whyrec.load(path), bought_again(options.sets, task, folder))
    common.print_table(["task", "customers", "lists", f"NDCG@{K}", "lead over most frequent (95%)"], rows)


if __name__ == "__main__":
    main()
