"""Share out work that holds the GIL among copies of this process."""

import multiprocessing
import os
import signal
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from threading import Thread
from typing import Any, TypeVar

from whyrec.errors import WhyrecError
from whyrec.parallel import one_blas_thread, spans

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

CHUNK = 32  # jobs that a worker takes at a time
FEWEST = 4 * CHUNK  # for a worker to be worth starting
_work: Callable[[int], Any]  # in a worker, what to do for the job at a place


def in_order(work: Callable[[Job], Outcome], jobs: Sequence[Job], workers: int) -> Iterator[Outcome]:
    """Like `map`, and only a few chunks ahead of its reader. A fork inherits `work`, so only outcomes are pickled."""
    workers = min(workers, len(jobs) // FEWEST)
    # Elsewhere the system's own libraries do not survive a fork. A daemon may have no children.
    if workers < 2 or sys.platform != "linux" or multiprocessing.current_process().daemon:
        yield from map(work, jobs)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (lambda at: work(jobs[at]),))
    waiting = deque(spans(len(jobs), CHUNK))
    try:
        with one_blas_thread, warnings.catch_warnings():  # the workers inherit the limit
            warnings.filterwarnings("ignore", "This process .* is multi-threaded")  # they use no other thread's locks
            begun: deque[Future[tuple[list[Outcome], WhyrecError | None]]] = deque(
                pool.submit(_chunk, *waiting.popleft()) for _ in range(3 * workers)
            )
        while begun:
            outcomes, error = begun.popleft().result()
            if waiting:
                begun.append(pool.submit(_chunk, *waiting.popleft()))
            yield from outcomes
            if error:
                raise error
    except BrokenProcessPool:
        raise WhyrecError("A worker process was stopped, perhaps for want of memory. Try fewer workers.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(work: Callable[[int], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers it
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _chunk(first: int, last: int) -> tuple[list[Any], WhyrecError | None]:
    """What came before a mistake still counts, as it would in one process."""
    outcomes = []
    try:
        for at in range(first, last):
            outcomes.append(_work(at))
    except WhyrecError as error:
        return outcomes, error
    return outcomes, None
