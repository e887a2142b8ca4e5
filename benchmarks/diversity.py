"""What the diversity dial costs in hits and in time, beside the re-rankers RPR, RCC and 5D."""

import time
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import whyrec
from benchmarks import common
from benchmarks.data_sets import texts
from whyrec.evaluation.questions import Question
from whyrec.evaluation.results import Point
from whyrec.evaluation.tradeoff import score_tradeoff
from whyrec.runtime.parallel import single_threaded_blas
from whyrec.runtime.progress import silent

TASKS = ("retail", "movies")
SETTINGS = tuple(step / 20 for step in range(1, 21))
DEPTHS = (1.25, 1.5, 2, 3, 4, 6, 9, 12, 20, 30, 50, 100, 300)
TIMES = (1.5, 2, 3)  # the distinct items, against the blend's
CLOSER = (0.25, 0.5, 0.75)  # of the way from the blend's distance between lists to 1
HEADER = ("task", "method", *(f"{n:g}× items" for n in TIMES), *(f"{share:.0%} less overlap" for share in CLOSER))


def questions_of(folder: Path, model: whyrec.Model) -> list[Question]:
    truth = texts(folder / "truth.csv").group_by("user").agg("item").sort("user")
    return [
        Question(whyrec.Query(user=user), items, [True] * len(items), [None] * len(items))
        for user, items in truth.iter_rows()
        if model.engine.corpus.users.find(user) is not None
    ]


def cost(points: Sequence[Point], measure: str, wanted: float, with_setting: bool) -> str:
    """The change in hit ratio where the curve first reaches this much diversity, between its two nearest points."""
    for before, after in pairwise(points):
        ends = getattr(before, measure), getattr(after, measure)
        if ends[1] >= wanted:
            change = np.interp(wanted, ends, (before.hit_ratio, after.hit_ratio)) / points[0].hit_ratio - 1
            setting = np.interp(wanted, ends, (before.setting, after.setting))
            return f"{change:+.1%}" + f" at {setting:.2f}" * with_setting
    return "never"


def slowdown(model: whyrec.Model, questions: Sequence[Question], explain: str, dial: str = "exposure") -> float:
    """Requests with and without the dial take turns, and each counts at its least processor time."""
    seconds = np.zeros((4, len(questions), 2))
    for turn, at, on in np.ndindex(seconds.shape):
        on = (on + turn) % 2
        started = time.process_time()
        model.recommend(questions[at].query, diversity=0.5 * on, dial=dial, explain=explain)
        seconds[turn, at, on] = time.process_time() - started
    without, with_dial = seconds.min(axis=0).sum(axis=0)
    return float(with_dial / without - 1)


def measure(sets: Path, task: str, models: Path | None) -> tuple[list[list[str]], str]:
    folder = common.prepare(sets, task)
    with TemporaryDirectory() as scratch:
        path = Path(models or scratch, f"{task}.whyrec")
        if not path.is_file():
            common.fit(task, folder, path)
        model = whyrec.load(path)
    questions = questions_of(folder, model)
    with single_threaded_blas():
        tradeoff = score_tradeoff(model.engine, questions, silent, SETTINGS, DEPTHS, cells=10**8)
        slower = [slowdown(model, questions[:100], explain) for explain in ("short", "score")]
    assert tradeoff
    start, rows = tradeoff.start, []
    targets = [("distinct_items", times * start.distinct_items) for times in TIMES]
    targets += [("list_distance", 1 - (1 - share) * (1 - start.list_distance)) for share in CLOSER]
    for curve in tradeoff.curves:
        dial = curve.kind == "dial"
        costs = [cost([start, *curve.points], *target, dial) for target in targets]
        rows.append([task, f"dial ({curve.name})" if dial else curve.name, *costs])
    return rows, (
        f"{task}: {tradeoff.askers:,} users. With the dial off, hit ratio {start.hit_ratio:.3f}, "
        f"{start.distinct_items:,} distinct items, distance {start.list_distance:.3f}. "
        f"The dial adds {slower[0]:.1%} to a request, and {slower[1]:.1%} to one for scores alone."
    )


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--task", action="append", choices=common.TASKS, help="repeatable; default: retail, movies")
    parser.add_argument("--models", type=Path, help="a folder in which to keep and reuse TASK.whyrec")
    given = parser.parse_args()
    results = [measure(given.sets, task, given.models) for task in given.task or TASKS]
    print(*(summary for _, summary in results), "", sep="\n")
    common.print_table(HEADER, [row for rows, _ in results for row in rows])


if __name__ == "__main__":
    main()
