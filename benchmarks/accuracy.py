"""How well a default `whyrec fit` and `whyrec batch` predict what came next, beside the best published figures."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import common, peers
from benchmarks.data_sets import texts
from benchmarks.scoring import NAMES, by_user, with_interval
from benchmarks.tasks import TASKS
from whyrec.validation.bootstrap import estimate, paired, resampled_means

HEADER = ("task", "askers", "metric", "whyrec", "best published or peer", "lead", "fit", "peak memory")


def run(name: str, folder: Path, kept: Path) -> tuple[common.Cost, Path]:
    """What the fit cost, and the file of lists."""
    task, model, lists = TASKS[name], kept / f"{name}.whyrec", kept / f"{name}.csv"
    cost = common.fit(name, folder, model)
    common.log(f"Listing {name}")
    requests = ("--requests", folder / "requests.csv") if (folder / "requests.csv").is_file() else ()
    common.run_whyrec("batch", model, "-o", lists, "-k", task.k, "--explain", "score", *task.batch_flags, *requests)
    return cost, lists


def measure(sets: Path, name: str, kept: Path, with_peers: bool) -> Iterator[list[str]]:
    task, folder = TASKS[name], common.prepare(sets, name)
    cost, lists = run(name, folder, kept)
    truth = texts(folder / "truth.csv")
    rivals = peers.best_lists(folder) if with_peers and name in common.TASKS else {}
    scores = [by_user(truth, own, task.k) for own in (texts(lists), *rivals.values())]
    for metric in task.metrics:
        ours, *theirs = resampled_means(np.array([own[metric] for own in scores]))
        anchor = lead = ""
        if theirs:
            best, whose = max(zip(theirs, rivals, strict=True), key=lambda pair: pair[0][0])
            anchor, lead = f"{best[0]:.4f}, {whose}", with_interval(paired(ours, best), "+")
        elif metric in task.published:
            figure, whose = task.published[metric]
            anchor, lead = f"{figure:.4f}, {whose}", with_interval(estimate(ours - figure), "+")
        costs = f"{cost.seconds:.0f} s", f"{cost.peak_bytes / 1e9:.1f} GB"
        askers = f"{len(scores[0][metric]):,}"
        row = [f"`{name}`", askers, f"{NAMES[metric]}@{task.k}", with_interval(estimate(ours)), anchor, lead, *costs]
        common.log("  ".join(row))
        yield row


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--task", action="append", choices=TASKS, help="repeatable; default: all")
    parser.add_argument("--peers", action="store_true", help="also tune peers on the splits that no paper has used")
    parser.add_argument("--keep", type=Path, help="a folder to leave each TASK.whyrec and its lists in")
    given = parser.parse_args()
    names = given.task or list(TASKS)
    for name in names:  # a missing file should not wait for the fits
        common.prepare(given.sets, name)
    with TemporaryDirectory() as scratch:
        kept = (given.keep or Path(scratch)).resolve()
        kept.mkdir(parents=True, exist_ok=True)
        common.print_table(HEADER, [row for name in names for row in measure(given.sets, name, kept, given.peers)])


if __name__ == "__main__":
    main()
