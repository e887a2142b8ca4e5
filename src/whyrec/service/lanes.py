"""Threads for each kind of work, so that no other kind waits for it, and turns at the one interpreter they share."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from anyio import CapacityLimiter, to_thread

from whyrec.service.problems import RefusalError

J = TypeVar("J")
T = TypeVar("T")
Work = Callable[[list[J]], Sequence[T | Exception]]
_GROUP = 16  # jobs; the first waits for the last
_SHARE = 0.1  # of the interpreter, that long work keeps while quick work is waiting
_LONGEST_WAIT = 0.1  # seconds
_HANDOVER = 1e-4  # seconds in which a waiting thread takes the interpreter over


def _too_many(noun: str) -> RefusalError:
    return RefusalError(429, f"Too many {noun} are waiting. Try again shortly.", {"Retry-After": "1"})


class Lane:
    """Beyond `most` at once, it turns work away."""

    def __init__(self, noun: str, threads: int, most: int) -> None:
        self._noun, self._threads, self._most, self._held = noun, CapacityLimiter(threads), most, 0

    async def run(self, work: Callable[[], T], begun: bool = False) -> T:
        """The rest of what has `begun` is never turned away."""
        if self._held >= self._most and not begun:
            raise _too_many(self._noun)
        self._held += 1
        try:
            return await to_thread.run_sync(work, limiter=self._threads)
        finally:
            self._held -= 1


class GroupLane(Generic[J, T]):
    """One thread, whose `work` takes the jobs that came while it was busy, and gives an outcome for each.

    So a lone job waits for nothing, and under load they share one look at the store and one change of threads.
    """

    def __init__(self, noun: str, most: int) -> None:
        self._noun, self._most, self._thread = noun, most, CapacityLimiter(1)
        self._waiting: list[tuple[J, asyncio.Future[T]]] = []
        self._draining: asyncio.Task[None] | None = None
        self.idle = threading.Event()
        self.idle.set()

    async def run(self, work: Work[J, T], job: J) -> T:
        """Every caller gives the same `work`."""
        if len(self._waiting) >= self._most:
            raise _too_many(self._noun)
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append((job, outcome))
        if self._draining is None:
            self.idle.clear()
            self._draining = asyncio.create_task(self._drain(work))
        return await outcome

    async def _drain(self, work: Work[J, T]) -> None:
        try:
            while self._waiting:
                await asyncio.sleep(0)  # for requests that have arrived and are not yet here
                group = self._waiting[:_GROUP]
                try:
                    outcomes = await to_thread.run_sync(work, [job for job, _ in group], limiter=self._thread)
                except Exception as error:
                    outcomes = [error] * len(group)
                del self._waiting[: len(group)]
                for (_, future), own in zip(group, outcomes, strict=True):
                    if not future.cancelled():
                        future.set_exception(own) if isinstance(own, Exception) else future.set_result(own)
        finally:
            self._draining = None
            self.idle.set()


class GivingWay:
    """Long work calls this between its steps. Python has no priorities: a thread that never waits slows all others."""

    def __init__(self, idle: threading.Event) -> None:
        self._idle, self._since = idle, time.thread_time()

    def __call__(self, *_: object) -> None:
        if (worked := time.thread_time() - self._since) > 3 * _HANDOVER:
            time.sleep(_HANDOVER)
            self._idle.wait(min(worked / _SHARE, _LONGEST_WAIT))
            self._since = time.thread_time()
