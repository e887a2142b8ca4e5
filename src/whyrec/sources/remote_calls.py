"""Calls that end by a deadline, and a rest for a remote that wastes time."""

import logging
from collections.abc import Callable
from threading import Thread
from time import monotonic

from whyrec.sources.remote_messages import Offers, RemoteError

SHORTEST_REST = 30.0  # seconds
REST_IN_TIMEOUTS = 20  # so a batch spends at most a twentieth of its time on a silent remote
MOST_STUCK = 4  # a thread cannot be stopped, so those that hang must not pile up

_log = logging.getLogger("whyrec.remotes")


class Caller:
    """What all requests to one remote share."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self._rests_until = float("-inf")
        self._stuck: list[Thread] = []

    def is_resting(self) -> bool:
        return monotonic() < self._rests_until or sum(map(Thread.is_alive, self._stuck)) >= MOST_STUCK

    def rest(self, worker: Thread) -> None:
        self._rests_until = monotonic() + max(SHORTEST_REST, REST_IN_TIMEOUTS * self.timeout)
        self._stuck = [thread for thread in (*self._stuck, worker) if thread.is_alive()]


class Call:
    """Starts at once, so that several remotes and the local sources all work at the same time."""

    def __init__(self, caller: Caller, work: Callable[[], Offers]) -> None:
        self._caller, self._began = caller, monotonic()
        self._finished: tuple[Offers | str, float] | None = None  # offers or a fault, and the seconds taken
        self._verdict: Offers | str | None = None
        # A daemon, unlike a pool's worker, does not keep the process from exiting.
        self._worker = Thread(target=self._run, args=(work,), name="whyrec-remote", daemon=True)
        if caller.is_resting():
            self._verdict = "was not asked, because it was too slow a moment ago"
        else:
            self._worker.start()

    def offers(self) -> Offers:
        """The same outcome every time, even if an answer comes in after the deadline."""
        if self._verdict is None:
            self._verdict = self._wait()
        if isinstance(self._verdict, str):
            raise RemoteError(self._verdict)
        return self._verdict

    def _run(self, work: Callable[[], Offers]) -> None:
        outcome: Offers | str
        try:
            outcome = work()
        except RemoteError as error:
            outcome = str(error)
        except BaseException as error:  # its message may hold secrets, so it stays out of the note
            _log.info("A remote source failed", exc_info=True)
            outcome = f"raised {type(error).__name__}"
        self._finished = outcome, monotonic() - self._began

    def _wait(self) -> Offers | str:
        timeout = self._caller.timeout
        self._worker.join(max(0.0, self._began + timeout - monotonic()))
        outcome, seconds = self._finished or ("", timeout)
        if seconds >= timeout:
            outcome = f"did not answer within {timeout:g} s"
        # A quick failure costs little, and may concern this asker alone.
        if isinstance(outcome, str) and seconds >= timeout / 2:
            self._caller.rest(self._worker)
        return outcome
