"""How much of a pick's evidence its named reasons carry, over every user's top ten."""

from pathlib import Path

import numpy as np

import whyrec
from benchmarks import common

TASKS = ("retail", "grocery", "movies", "instruments")
HEADER = ("task", "users", "evidence named", "remainder is the longest bar", "reasons a pick", "refs a pick")


def figures(pick: whyrec.Pick) -> tuple[float, ...]:
    named = [entry for entry in pick.reasons if entry.kind != "remainder"]
    remainder = sum(entry.value for entry in pick.reasons if entry.kind == "remainder")
    evidence = sum(line.value for line in pick.why.lines if line.kind == "source" and line.value > 0)
    return (
        sum(entry.value for entry in named if entry.value > 0) / evidence,
        abs(remainder) > max((abs(entry.value) for entry in named), default=0),
        len(named),
        sum(len(entry.refs) for entry in named),
    )


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--task", action="append", choices=common.TASKS, help=f"repeatable; default: {TASKS}")
    parser.add_argument("--models", type=Path, help="a folder of TASK.whyrec files to use, instead of fitting")
    given, rows = parser.parse_args(), []
    for task in given.task or TASKS:
        model = common.fitted(task, common.prepare(given.sets, task) / "data", given.models)
        picks = [figures(pick) for _, result in model.batch() for pick in result if pick.score > 0]
        share, longest, reasons, refs = np.mean(picks, axis=0)
        rows.append([task, f"{len(model.users):,}", f"{share:.1%}", f"{longest:.1%}", f"{reasons:.1f}", f"{refs:.1f}"])
    common.print_table(HEADER, rows)


if __name__ == "__main__":
    main()
