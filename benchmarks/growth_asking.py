"""Load a model, time explained requests, and print the figures as JSON. `benchmarks.growth` runs this as a process.

The memory figures are those of a second process, which answers the same requests while this one holds the model.
"""

import json
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import psutil  # type: ignore[import-untyped]

from whyrec import Model, load

REQUESTS = 500


def _ask(model: Model) -> list[float]:
    """The seconds that each took. The users are drawn at random, and none asks twice."""
    ids, seconds = model.engine.corpus.users.ids, []
    for user in np.random.default_rng(0).choice(len(ids), REQUESTS, replace=False):
        started = time.perf_counter()
        [pick.reason for pick in model.recommend(user=ids[user])]  # reasons are worded when read
        seconds.append(time.perf_counter() - started)
    return seconds


def _memory_after_asking(path: str) -> dict[str, float]:
    _ask(model := load(path))
    memory = psutil.Process().memory_full_info()
    del model
    return {"uss": memory.uss, "pss": memory.pss}


def figures(path: str) -> dict[str, float]:
    started = time.perf_counter()
    model = load(path)
    loading, (first, *others), corpus = time.perf_counter() - started, _ask(model), model.engine.corpus
    with ProcessPoolExecutor(1, get_context("spawn")) as second:
        memory = second.submit(_memory_after_asking, path).result()
    sizes = {"users": len(corpus.users), "items": len(corpus.items), "pairs": len(corpus.histories.item)}
    median, p95 = np.percentile(others, [50, 95])
    return {"load": loading, "first": first, "median": median, "p95": p95, **sizes, **memory}


if __name__ == "__main__":
    print(json.dumps(figures(sys.argv[1])))
