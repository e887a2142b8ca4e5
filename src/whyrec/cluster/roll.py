"""Which workers a cluster has, and whether they can do whyrec's work."""

import re
from collections.abc import Callable
from time import monotonic, sleep
from typing import Any

from whyrec.cluster.parcels import check_versions, versions
from whyrec.cluster.waiting import aside
from whyrec.errors import ClusterError

FIRST_WAIT = 5  # seconds for a first worker
LATER_WAIT = 20  # for one to take the place of the last
SILENCE = 60  # for the scheduler, which may be busy taking in a large model
PAUSE = 60  # for a worker that is short of memory to go on
BEAT = 0.5


class Roll:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._threads: dict[str, int] = {}
        self._called = 0.0
        self._paused_since: float | None = None

    def begin(self) -> None:
        def on_scheduler() -> object:
            try:
                return self._client.run_on_scheduler(versions)
            except Exception as error:
                return error

        _check("The scheduler", self._ask(on_scheduler))
        if not self._call(FIRST_WAIT):
            raise ClusterError(
                f"The cluster at {self._address} has no workers. Start some with `dask worker {self._address}`."
            )

    def threads(self, afresh: bool = False) -> dict[str, int]:
        """By worker, the jobs that it runs at once."""
        if (afresh or monotonic() > self._called + BEAT) and not self._call(LATER_WAIT):
            raise ClusterError(
                f"The cluster at {self._address} lost all its workers, and none came back in {LATER_WAIT} seconds. "
                "Start them again, and repeat the command."
            )
        return self._threads

    def lost(self) -> ClusterError:
        return ClusterError(
            f"The scheduler at {self._address} has stopped answering, or dropped the work. "
            "Check that it runs, and repeat the command."
        )

    def _call(self, patience: float) -> bool:
        deadline = monotonic() + patience
        while not (threads := self._staff()) and monotonic() < deadline:
            sleep(BEAT / 5)
        if new := [worker for worker in threads if worker not in self._threads]:
            self._check_workers(new)
        self._threads, self._called = threads, monotonic()
        return bool(threads)

    def _staff(self) -> dict[str, int]:
        """Without the workers that Dask has paused, unless all are. It would wait for those for ever."""
        client = self._client
        workers = self._ask(lambda: client.sync(client.scheduler.identity, n_workers=-1))["workers"]
        everyone = {worker: about["nthreads"] for worker, about in workers.items()}
        paused = [worker for worker, about in workers.items() if about["status"] == "paused"]
        able = {worker: threads for worker, threads in everyone.items() if worker not in paused}
        is_held_up = paused and (not able or any(map(self._ask(client.processing).get, paused)))
        self._paused_since = (self._paused_since or monotonic()) if is_held_up else None
        if self._paused_since and monotonic() > self._paused_since + PAUSE:
            raise ClusterError(
                f"A worker has been paused for want of memory for {PAUSE} seconds. "
                "Give each more with `dask worker --memory-limit`, or start fewer on a machine."
            )
        return able or everyone

    def _check_workers(self, workers: list[str]) -> None:
        """One that does not answer may be busy or just lost. Each job checks the versions again."""
        asking = aside(lambda: self._client.run(versions, workers=workers, on_error="return"))
        try:
            answers = asking.result(FIRST_WAIT)
        except Exception:
            return
        for worker, answer in answers.items():
            _check(f"The worker at {worker}", answer)

    def _ask(self, call: Callable[[], Any]) -> Any:
        if self._client.status != "running":
            raise self.lost()
        try:
            return aside(call).result(SILENCE)
        except Exception:
            raise self.lost() from None


def _check(who: str, answer: object) -> None:
    # Dask passes some faults on as a plain Exception that quotes them.
    if isinstance(answer, Exception) and re.search("ModuleNotFoundError|ImportError", repr(answer)):
        raise ClusterError(
            f"{who} lacks whyrec, or has an older one. "
            "Install the same whyrec there as on this machine, with the extra `cluster`, and restart it."
        )
    if isinstance(answer, dict):
        check_versions(who, answer, versions())
