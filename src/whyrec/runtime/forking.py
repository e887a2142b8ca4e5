"""Share out work that holds the GIL among copies of this process."""

import multiprocessing
import os
import signal
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from threading import Thread
from typing import Any, TypeVar

from whyrec.errors import WhyrecError
from whyrec.runtime.parallel import one_blas_thread

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

_work: Callable[[int], Any]  # in a worker, what to do for the job at a place


def in_order(work: Callable[[Job], Outcome], jobs: Sequence[Job], workers: int) -> Iterator[Outcome]:
    """Like `map`, and only a few jobs ahead of its reader. A fork inherits `work`, so only outcomes are pickled."""
    workers = min(workers, len(jobs))
    # Elsewhere the system's own libraries do not survive a fork. A daemon may have no children.
    if workers < 2 or sys.platform != "linux" or multiprocessing.current_process().daemon:
        yield from map(work, jobs)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (lambda at: work(jobs[at]),))
    waiting = iter(range(len(jobs)))
    try:
        with one_blas_thread, warnings.catch_warnings():  # the workers inherit the limit
            warnings.filterwarnings("ignore", "This process .* is multi-threaded")  # they use no other thread's locks
            begun = deque(pool.submit(_do, at) for at in islice(waiting, 3 * workers))
        while begun:
            outcome = begun.popleft().result()
            begun.extend(pool.submit(_do, at) for at in islice(waiting, 1))
            yield outcome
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


def _do(at: int) -> Any:
    # OpenMP keeps a team of threads for each caller. The thread that forked has lost its team, and would wait for it.
    with ThreadPoolExecutor(1) as fresh:
        return fresh.submit(_work, at).result()
