"""The relevance model beside its baselines and ablations, and what it adds to the default blend."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import whyrec
from benchmarks import common
from benchmarks.accuracy import with_interval
from whyrec.validation.bootstrap import paired, resampled_means
from whyrec.validation.ranking_metrics import ranking_metrics

K = 10
TIMED = 100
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


def trial(folder: Path, truth: dict[str, list[str]], options: dict[str, Any]) -> Trial:
    started, on_the_clock = time.process_time(), time.perf_counter()
    model = whyrec.fit(folder / "data", **options)
    fit_seconds = time.process_time() - started
    common.log(f"  {time.perf_counter() - on_the_clock:.0f} s on the clock; weights {model.weights['history']}")

    lists = [result.items for _, result in model.batch(list(truth), k=K, explain="score")]
    answers = [set(items) for items in truth.values()]
    hits = np.array([not right.isdisjoint(listed) for listed, right in zip(lists, answers, strict=True)], float)
    times = []
    for user in np.random.default_rng(0).permutation(list(truth))[:TIMED].tolist():
        started = time.process_time()
        model.recommend(user=user, k=K)
        times.append(time.process_time() - started)
    return Trial(hits, ranking_metrics(lists, answers, K, 1)["ndcg"], fit_seconds, float(np.median(times)))


def measure(shared: Path, task: str, part: str) -> list[list[str]]:
    folder = common.prepare(shared, task)
    truth = common.yardstick(shared).text_csv(folder / "truth.csv").group_by("user").agg("item").sort("user")
    trials = []
    for name, options in PARTS[part].items():
        common.log(f"Fitting {name} on {task}")
        trials.append(trial(folder, dict(truth.iter_rows()), {"holdout": HOLDOUTS[task], **options}))
        common.log(f"  hit ratio {trials[-1].hits.mean():.4f}, NDCG {trials[-1].ndcg.mean():.4f}")
    first, means = trials[0], resampled_means(np.array([own.ndcg for own in trials]))
    return [
        [
            f"`{task}`",
            name,
            f"{own.hits.mean():.4f}",
            f"{own.ndcg.mean():.4f}",
            "" if own is first else with_interval(paired(resampled, means[0]), "+"),
            f"{own.fit_seconds:.0f} s",
            f"{own.fit_seconds / first.fit_seconds:.1f}",
            f"{own.request_seconds * 1000:.1f} ms",
            f"{own.request_seconds / first.request_seconds:.1f}",
        ]
        for name, own, resampled in zip(PARTS[part], trials, means, strict=True)
    ]


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--task", action="append", choices=list(HOLDOUTS), help="repeatable; default: all")
    parser.add_argument("--part", action="append", choices=list(PARTS), help="repeatable; default: all")
    given = parser.parse_args()
    for part in given.part or PARTS:
        common.print_table(
            HEADER, [row for task in given.task or HOLDOUTS for row in measure(given.shared, task, part)]
        )


if __name__ == "__main__":
    main()
