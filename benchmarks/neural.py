"""The relevance model beside its baselines and ablations, and what it adds to the default blend."""

import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import whyrec
from benchmarks import common
from benchmarks.accuracy import with_interval
from benchmarks.data_sets import texts
from whyrec.validation.bootstrap import paired, resampled_means
from whyrec.validation.ranking_metrics import ranking_metrics

K = 10
TIMED = 50
HOLDOUTS = {"retail": "time", "movies": "tail"}
HEADER = ("task", "model", "hit ratio", "NDCG", "NDCG less the first's", "fit", "÷ first", "request", "÷ first")


def alone(name: str, **settings: object) -> dict[str, Any]:
    """A source alone needs no weight, so it is trained once."""
    return {"sources": [name], "blend": "equal", "settings": {name: settings}}


PARTS: dict[str, dict[str, dict[str, Any]]] = {
    "models": {
        "`relevance`": alone("relevance"),
        "without the history": alone("relevance", history=0),
        "without names": alone("relevance", names=False),
        **{f"`{name}`": alone(name) for name in ("logistic", "wide_and_deep", "din")},
    },
    "blend": {"`default`": {}, "`default,relevance`": {"sources": ["default", "relevance"]}},
}


@dataclass(frozen=True)
class Trial:
    hits: np.ndarray  # by user
    ndcg: np.ndarray
    fit_seconds: float
    request_seconds: float


def trial(sets: Path, task: str, name: str, options: dict[str, Any]) -> Trial:
    folder = common.prepare(sets, task)
    answers = texts(folder / "truth.csv").group_by("user").agg("item").sort("user")
    users, right = answers["user"].to_list(), [set(items) for items in answers["item"]]
    started = time.process_time()
    model = whyrec.fit(folder / "data", holdout=HOLDOUTS[task], **options)
    fit_seconds = time.process_time() - started

    lists = [result.items for _, result in model.batch(users, k=K, explain="score")]
    hits = np.array([not own.isdisjoint(listed) for listed, own in zip(lists, right, strict=True)], float)
    ndcg, times = ranking_metrics(lists, right, K, 1)["ndcg"], []
    for user in np.random.default_rng(0).permutation(users)[:TIMED].tolist():
        started = time.process_time()
        model.recommend(user=user, k=K)
        times.append(time.process_time() - started)
    found = Trial(hits, ndcg, fit_seconds, float(np.median(times)))
    weights = {source: weight for source, weight in model.weights["history"].items() if weight}
    common.log(f"{task}, {name}: {', '.join(figures(found))}; weights {weights}")
    return found


def figures(own: Trial) -> tuple[str, str, str, str]:
    times = f"{own.fit_seconds:.0f} s", f"{own.request_seconds * 1000:.1f} ms"
    return f"{own.hits.mean():.4f}", f"{own.ndcg.mean():.4f}", *times


def rows(task: str, trials: dict[str, Trial]) -> Iterator[list[str]]:
    first, means = next(iter(trials.values())), resampled_means(np.array([own.ndcg for own in trials.values()]))
    for (name, own), resampled in zip(trials.items(), means, strict=True):
        hits, ndcg, fit, request = figures(own)
        lead = "" if own is first else with_interval(paired(resampled, means[0]), "+")
        ratios = f"{own.fit_seconds / first.fit_seconds:.1f}", f"{own.request_seconds / first.request_seconds:.1f}"
        yield [f"`{task}`", name, hits, ndcg, lead, fit, ratios[0], request, ratios[1]]


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--task", action="append", choices=list(HOLDOUTS), help="repeatable; default: all")
    parser.add_argument("--part", action="append", choices=list(PARTS), help="repeatable; default: all")
    parser.add_argument("--jobs", type=int, default=1, help="fits to run at once; default: 1")
    given = parser.parse_args()
    if given.jobs < 1:
        parser.error("--jobs must be at least 1.")
    tasks = given.task or list(HOLDOUTS)
    for task in tasks:
        common.prepare(given.sets, task)
    # A process for each fit, so that none is charged for another's work.
    with ProcessPoolExecutor(given.jobs, max_tasks_per_child=1) as pool:
        for part in given.part or PARTS:
            begun = {
                task: {name: pool.submit(trial, given.sets, task, name, own) for name, own in PARTS[part].items()}
                for task in tasks
            }
            done = {task: {name: one.result() for name, one in own.items()} for task, own in begun.items()}
            common.print_table(HEADER, [row for task, trials in done.items() for row in rows(task, trials)])


if __name__ == "__main__":
    main()
