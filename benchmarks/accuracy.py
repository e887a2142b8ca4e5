"""How well a default `whyrec fit` and `whyrec batch` predict what users went on to take."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import common

HEADER = ("task", "NDCG@10", "recall@10", "hit rate@10", "distinct items", "users scored")


def measure(shared: Path, task: str) -> list[str]:
    folder = common.prepare(shared, task)
    with TemporaryDirectory() as scratch:
        model, lists = Path(scratch, "model.whyrec"), Path(scratch, "lists.csv")
        common.fit(task, folder, model)
        common.log(f"Listing {task}")
        common.run_whyrec("batch", model, "-o", lists)
        measures = common.score(shared, folder, lists)
    shares = [f"{measures[name]:.4f}" for name in ("ndcg", "recall", "hit_rate")]
    return [task, *shares, *(f"{measures[name]:,}" for name in ("distinct_items", "users"))]


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--task", action="append", choices=common.TASKS, help="repeatable; default: all")
    given = parser.parse_args()
    common.print_table(HEADER, [measure(given.shared, task) for task in given.task or common.TASKS])


if __name__ == "__main__":
    main()
