"""The time of each question, in units of one recommendation for the same user, and how often it finds an answer."""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import numpy as np

import whyrec
from benchmarks import common

HEADER = ("question", "median time", "÷ one recommendation: median", "mean", "95th percentile", "found")
WARM_UP = 5
T = TypeVar("T")


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--task", choices=common.TASKS, default="retail", help="default: retail")
    parser.add_argument("--users", type=int, default=200, help="how many to draw; default: 200")
    parser.add_argument("--model", type=Path, help="a model of the task, to save fitting one")
    given = parser.parse_args()
    if given.users < 1:
        parser.error("--users must be at least 1.")
    with TemporaryDirectory() as scratch:
        path = given.model or Path(scratch, "model.whyrec")
        if not given.model:
            common.fit(given.task, common.prepare(given.shared, given.task), path)
        common.print_table(HEADER, measure(whyrec.load(path), given.users))


def measure(model: whyrec.Model, users: int) -> list[tuple[str, ...]]:
    dice = np.random.default_rng(0)
    seconds: dict[str, list[float]] = defaultdict(list)
    remedied, sizes, proven = [], [], []

    def timed(name: str, ask: Callable[[], T]) -> T:
        started = time.process_time()
        answer = ask()
        seconds[name].append(time.process_time() - started)
        return answer

    for user in dice.permutation(model.users)[: users + WARM_UP].tolist():
        ranked = model.recommend(user=user, k=50, explain="score").items
        if len(ranked) < 50:
            continue
        listed, missing = ranked[dice.integers(10)], ranked[dice.integers(10, 50)]
        timed("recommend", partial(model.recommend, user=user))
        remedied.append(bool(timed("why-not", partial(model.why_not, missing, user=user)).remedies))
        timed("compare", partial(model.compare, listed, missing, user=user))
        timed("what-if", partial(model.what_if, {"history": missing}, user=user))
        found = timed("counterfactual", partial(model.counterfactual, listed, user=user))
        sizes.append(found.size or 0)
        proven.append(found.proven)

    size, sure = np.array(sizes[WARM_UP:]), np.array(proven[WARM_UP:])
    outcomes = {
        "why-not": f"a remedy for {np.mean(remedied[WARM_UP:]):.0%}",
        "counterfactual": f"a set for {np.mean(size > 0):.1%}, of median size {np.median(size[size > 0]):g}; "
        f"{sure[size > 0].mean():.0%} of them proven smallest",
    }
    rows: list[tuple[str, ...]] = []
    for name, times in seconds.items():
        ratios = np.divide(times, seconds["recommend"])[WARM_UP:]
        figures = (f"{ratio:.1f}" for ratio in (np.median(ratios), ratios.mean(), np.percentile(ratios, 95)))
        rows.append((f"`{name}`", f"{np.median(times[WARM_UP:]) * 1000:.1f} ms", *figures, outcomes.get(name, "")))
    return rows


if __name__ == "__main__":
    main()
