"""How well a default `whyrec fit` and `whyrec batch` predict what users went on to take, beside tuned peers."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks import common, peers
from whyrec.validation.bootstrap import Estimate, estimate, paired, resampled_means
from whyrec.validation.ranking_metrics import ranking_metrics

PEERS = ("popular", "implicit kNN", "implicit ALS", "EASE")
HEADER = ("task", "users", *PEERS, "whyrec", "lead over the best peer")


def ndcg_by_user(truth: pl.DataFrame, lists: pl.DataFrame) -> np.ndarray:
    listed = dict(lists.sort(pl.col("rank").cast(int)).group_by("user").agg("item").iter_rows())
    users, answers = truth.group_by("user").agg("item").sort("user").to_dict(as_series=False).values()
    return ranking_metrics([listed.get(user, []) for user in users], list(map(set, answers)), peers.K, 1)["ndcg"]


def with_interval(figure: Estimate, sign: str = "") -> str:
    return f"{figure.value:{sign}.4f} ({figure.low:{sign}.4f} to {figure.high:{sign}.4f})"


def measure(shared: Path, task: str) -> list[str]:
    folder, read = common.prepare(shared, task), common.yardstick(shared).text_csv
    with TemporaryDirectory() as scratch:
        model, path = Path(scratch, "model.whyrec"), Path(scratch, "lists.csv")
        common.fit(task, folder, model)
        common.log(f"Listing {task}")
        common.run_whyrec("batch", model, "-o", path, "--explain", "score")
        lists, official = read(path), common.score(shared, folder, path)
    truth, theirs = read(folder / "truth.csv"), peers.best_lists(shared, folder)
    ours, *others = resampled_means(np.array([ndcg_by_user(truth, own) for own in (lists, *map(theirs.get, PEERS))]))
    if abs(ours[0] - official["ndcg"]) > 1e-4:
        raise SystemExit(f"On {task}, whyrec's NDCG is {ours[0]:.4f} and the yardstick's {official['ndcg']}.")
    lead = paired(ours, max(others, key=lambda means: means[0]))
    figures = [f"{means[0]:.4f}" for means in others]
    return [task, f"{official['users']:,}", *figures, with_interval(estimate(ours)), with_interval(lead, "+")]


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--task", action="append", choices=common.TASKS, help="repeatable; default: all")
    given = parser.parse_args()
    common.print_table(HEADER, [measure(given.shared, task) for task in given.task or common.TASKS])


if __name__ == "__main__":
    main()
