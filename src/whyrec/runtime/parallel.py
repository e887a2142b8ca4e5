"""Work on every core, with results that do not depend on how many there are."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from itertools import pairwise
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar

from threadpoolctl import ThreadpoolController, threadpool_limits

if TYPE_CHECKING:
    from whyrec.runtime.arrays import Ints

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


class _OneBlasThread:
    """`single_threaded_blas` for NumPy in a request: it costs microseconds, and threads may overlap in it."""

    def __init__(self) -> None:
        self._lock, self._inside = Lock(), 0
        self._libraries: list[Any] | None = None
        self._before: list[tuple[Any, int]] = []

    def __enter__(self) -> None:
        with self._lock:
            if self._libraries is None:
                self._libraries = ThreadpoolController().select(user_api="blas").lib_controllers
            if not self._inside:
                self._before = [(blas, count) for blas in self._libraries if (count := blas.num_threads or 1) > 1]
                for blas, _ in self._before:
                    _set_threads(blas, 1)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                for blas, count in self._before:
                    _set_threads(blas, count)


def _set_threads(blas: Any, count: int) -> None:
    """From any thread. Newer threadpoolctl reserves OpenBLAS for the first one that set it, and ignores the others."""
    release = getattr(blas, "clear_controlling_thread", lambda force: None)
    release(force=True)
    blas.set_num_threads(count)
    release(force=False)


one_blas_thread = _OneBlasThread()


def run_all(work: Callable[[Job], Outcome], jobs: Iterable[Job]) -> list[Outcome]:
    """`work` should spend its time in code that releases the GIL. Outcomes keep the order of `jobs`."""
    pool = ThreadPoolExecutor(cores())
    try:
        return list(pool.map(work, jobs))
    finally:
        pool.shutdown(cancel_futures=True)


def spans(total: int, size: int) -> list[tuple[int, int]]:
    return [(start, min(start + size, total)) for start in range(0, total, size)]


def even_spans(totals: "Ints", count: int) -> list[tuple[int, int]]:
    """At most `count` spans of rows with about equal work. `totals` is the work before each row, then all of it."""
    cuts = totals.searchsorted([totals[-1] * part / count for part in range(1, count)]).tolist()
    return list(pairwise(sorted({0, *cuts, len(totals) - 1})))
