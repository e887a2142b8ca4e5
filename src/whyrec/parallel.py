"""Work on every core, with results that do not depend on how many there are."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import TypeVar

from threadpoolctl import threadpool_limits

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return usable or 1


def single_threaded_blas() -> AbstractContextManager[object]:
    """BLAS adds in an order that varies with its thread count, and its threads would multiply with ours."""
    import scipy.linalg  # noqa: F401  (a limit reaches only the libraries that are already loaded)

    limits: AbstractContextManager[object] = threadpool_limits(1, user_api="blas")
    return limits


def run_all(work: Callable[[Job], Outcome], jobs: Iterable[Job]) -> list[Outcome]:
    """`work` should spend its time in code that releases the GIL. Outcomes keep the order of `jobs`."""
    pool = ThreadPoolExecutor(cores())
    try:
        return list(pool.map(work, jobs))
    finally:
        pool.shutdown(cancel_futures=True)


def spans(total: int, size: int) -> list[tuple[int, int]]:
    return [(start, min(start + size, total)) for start in range(0, total, size)]
