"""whyrec beside the implicit library, in turn in one run. A ratio over 1 means that whyrec is the faster."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

import whyrec
from benchmarks import common
from benchmarks.data_sets import texts
from benchmarks.implicit_als import FACTORS, SWEEPS
from benchmarks.scoring import by_user
from benchmarks.speed_peer import NEIGHBOURS, Peer
from whyrec.data.indexing import index
from whyrec.model.fit import prepare

HEADER = ("work", "whyrec", "implicit", "ratio", "goal")
SIZES = {"taste": {"factors": FACTORS, "sweeps": SWEEPS}, "similar_items": {"neighbours": NEIGHBOURS}}
WARM_UP = 20  # users, who are not among those timed
Row = tuple[str, str, str, str, str]


@dataclass
class Bench:
    """The models that rows share, each made when it is first wanted."""

    sets: Path
    models: Path
    users: int
    runs: int

    def model_file(self, task: str, source: str = "default") -> Path:
        path = self.models / f"{task}-{source}.whyrec"
        if not path.exists():
            common.log(f"Fitting {task} with {source}")
            fixed = {source: SIZES[source]} if source in SIZES else {}
            whyrec.fit(common.prepare(self.sets, task) / "data", sources=[source], settings=fixed).save(path)
        return path

    def sample(self, users: Sequence[str]) -> list[str]:
        return [users[at] for at in np.random.default_rng(0).permutation(len(users))[: WARM_UP + self.users]]

    @cached_property
    def taste(self) -> whyrec.Model:
        return whyrec.load(self.model_file("grocery", "taste"))

    @cached_property
    def peer(self) -> Peer:
        return Peer(self.taste)


def per_request(ways: Sequence[Callable[[str], object]], users: Sequence[str]) -> list[float]:
    """Each way's mean processor time on one thread. They take turns, ten users at a time, and no user comes twice."""
    totals = np.zeros(len(ways))
    with threadpool_limits(1):
        for first in range(0, len(users), 10):
            for at, way in enumerate(ways):
                started = time.process_time()
                for user in users[first : first + 10]:
                    way(user)
                totals[at] += (time.process_time() - started) * (first >= WARM_UP)
    return list(totals / (len(users) - WARM_UP))


def wall_times(ways: Sequence[Callable[[], object]], runs: int) -> list[float]:
    times: list[list[float]] = [[] for _ in ways]
    for _ in range(runs):
        for own, way in zip(times, ways, strict=True):
            started = time.perf_counter()
            way()
            own.append(time.perf_counter() - started)
    return [median(own) for own in times]


def row(work: str, ours: float, theirs: float | None = None, goal: str = "") -> Row:
    def shown(seconds: float) -> str:
        return f"{seconds * 1000:.2f} ms" if seconds < 0.1 else f"{seconds:.2f} s"

    return work, shown(ours), shown(theirs) if theirs else "", f"{theirs / ours:.2f}" if theirs else "", goal


def whole_fit(bench: Bench) -> Iterator[Row]:
    """Whole processes. It comes first, because on Linux a child's peak memory starts from its parent's."""
    folder, ours, theirs = common.prepare(bench.sets, "grocery"), [], []
    for _ in range(bench.runs):
        ours.append(common.fit("grocery", folder, bench.models / "grocery-default.whyrec"))
        theirs.append(common.run("-m", "benchmarks.implicit_als", folder / "data" / "events.csv"))
    seconds = (median(cost.seconds for cost in costs) for costs in (ours, theirs))
    yield row("`grocery`, the whole default `whyrec fit`, beside one ALS fit", *seconds, goal="60 s")
    peaks = [median(cost.peak_bytes for cost in costs) / 1e9 for costs in (ours, theirs)]
    yield "its peak memory", f"{peaks[0]:.2f} GB", f"{peaks[1]:.2f} GB", f"{peaks[1] / peaks[0]:.2f}", "2 GB"


def fits(bench: Bench) -> Iterator[Row]:
    folder, peer = common.prepare(bench.sets, "grocery"), bench.peer
    dataset, config = prepare(folder / "data", None, {})
    training = index(dataset, config.signals, config.words, config.same_ids).training()
    truth = texts(folder / "truth.csv")
    for name, work, their_fit in (
        ("taste", f"ALS fit, {FACTORS} factors, {SWEEPS} sweeps", peer.fit_als),
        ("similar_items", f"item kNN fit, {NEIGHBOURS} neighbours", peer.fit_neighbours),
    ):
        model = whyrec.load(bench.model_file("grocery", name))
        source = model.engine.sources[name]
        ways = [partial(source.learn, training, source.settings), their_fit]
        yield row(f"`grocery`, {work}", *wall_times(ways, bench.runs), goal="2")
        picks = [(user, pick.item, pick.rank) for user, result in model.batch(explain="score") for pick in result]
        lists = pl.DataFrame(picks, ["user", "item", "rank"], orient="row"), peer.lists(their_fit())
        ours, theirs = (by_user(truth, own)["ndcg"].mean() for own in lists)
        yield "its NDCG@10", f"{ours:.4f}", f"{theirs:.4f}", "", ""


def explained(model: whyrec.Model, user: str) -> list[str]:
    """Reasons are worded when read."""
    return [entry.text for pick in model.recommend(user=user) for entry in pick.reasons]


def requests(bench: Bench) -> Iterator[Row]:
    blend, taste, peer = whyrec.load(bench.model_file("grocery")), bench.taste, bench.peer
    ways = [partial(explained, taste), partial(explained, blend), peer.explained]
    alone, blended, theirs = per_request(ways, bench.sample(list(peer.rows)))
    yield row("`grocery`, ALS alone, one explained top 10", alone, theirs, "5")
    yield row("`grocery`, the default blend, one explained top 10", blended, theirs, "4")

    retail = whyrec.load(bench.model_file("retail"))
    peer = Peer(retail)
    ways = [partial(explained, retail), peer.explained]
    yield row(
        "`retail`, the default blend, one explained top 10", *per_request(ways, bench.sample(list(peer.rows))), goal="2"
    )


def batches(bench: Bench) -> Iterator[Row]:
    taste, peer = bench.taste, bench.peer
    ways = [lambda: list(taste.batch(list(peer.rows), explain="score")), partial(peer.everyone, peer.als)]
    with threadpool_limits(1, "blas"):
        ours, theirs = wall_times(ways, 5 * bench.runs)  # short runs vary more
    yield row("`grocery`, ALS alone, top 10 for all users, no reasons", ours, theirs, "1.2")


def processes(bench: Bench) -> Iterator[Row]:
    grocery, retail = bench.model_file("grocery"), bench.model_file("retail")
    with TemporaryDirectory() as scratch:
        # An installed package has its bytecode, so each command first runs once to write it.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(bench.models / "bytecode")
        commands: dict[tuple[str, str], tuple[str | Path, ...]] = {
            ("`whyrec --help`", "0.3 s"): ("--help",),
            ("`grocery`, `whyrec recommend`", "1.5 s"): ("recommend", grocery, "--user", whyrec.load(grocery).users[0]),
            ("`retail`, `whyrec batch` for all users", ""): ("batch", retail, "-o", Path(scratch, "lists.csv")),
        }
        for (work, goal), arguments in commands.items():
            common.run_whyrec(*arguments)
            yield row(work, median(common.run_whyrec(*arguments).seconds for _ in range(bench.runs)), goal=goal)


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "whole": whole_fit,
    "fits": fits,
    "requests": requests,
    "batches": batches,
    "processes": processes,
}


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="repeatable; default: all")
    parser.add_argument("--users", type=int, default=300, help="how many single requests to time; default: 300")
    parser.add_argument("--runs", type=int, default=3, help="report the median of this many wall times; default: 3")
    parser.add_argument("--models", type=Path, help="a folder in which to keep fitted models for the next run")
    given = parser.parse_args()
    if min(given.runs, given.users) < 1:
        parser.error("--runs and --users must be at least 1.")
    with TemporaryDirectory() as scratch:
        bench = Bench(given.sets, given.models or Path(scratch), given.users, given.runs)
        bench.models.mkdir(parents=True, exist_ok=True)
        common.print_table(HEADER, [row for part in given.part or PARTS for row in PARTS[part](bench)])


if __name__ == "__main__":
    main()
