"""Wall time and peak memory of `whyrec fit`, beside one ALS fit by the implicit library."""

from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import common

HEADER = ("work", "wall time", "peak memory")


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--task", choices=common.TASKS, default="grocery", help="default: grocery")
    parser.add_argument("--runs", type=int, default=1, help="report the median of this many; default: 1")
    given = parser.parse_args()
    if given.runs < 1:
        parser.error("--runs must be at least 1.")
    try:
        peer = f"implicit {version('implicit')} ALS"
    except PackageNotFoundError:
        parser.error("implicit is not installed. Run: .venv/bin/pip install -c constraints.txt implicit")

    folder = common.prepare(given.shared, given.task)
    ours, theirs = [], []
    with TemporaryDirectory() as scratch:
        for _ in range(given.runs):  # in turn, so that a busy spell slows both
            ours.append(common.fit(given.task, folder, Path(scratch, "model.whyrec")))
            theirs.append(common.run("-m", "benchmarks.implicit_als", folder / "data" / "events.csv"))

    our_time, their_time = (median(cost.seconds for cost in costs) for costs in (ours, theirs))
    our_peak, their_peak = (median(cost.peak_bytes for cost in costs) / 1e9 for costs in (ours, theirs))
    call_time = median(float(cost.output) for cost in theirs)
    rows = [
        (f"`whyrec fit` on {given.task}, whole process", f"{our_time:.2f} s", f"{our_peak:.2f} GB"),
        (f"{peer}, whole process", f"{their_time:.2f} s", f"{their_peak:.2f} GB"),
        (f"{peer}, fit call alone", f"{call_time:.2f} s", ""),
        ("whyrec ÷ implicit's process", f"{our_time / their_time:.1f}", f"{our_peak / their_peak:.1f}"),
        ("whyrec ÷ implicit's fit call", f"{our_time / call_time:.1f}", ""),
    ]
    common.print_table(HEADER, rows)


if __name__ == "__main__":
    main()
