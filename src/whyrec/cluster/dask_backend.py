"""`Backend`'s two methods, on Dask."""

import pickle
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, wait
from dataclasses import dataclass
from itertools import count, islice, takewhile
from typing import Any, NamedTuple, cast
from uuid import uuid4

from distributed import KilledWorker

from whyrec.cluster.packing import pack
from whyrec.cluster.parcels import kept, perform, versions
from whyrec.cluster.roll import BEAT, Roll
from whyrec.cluster.waiting import aside
from whyrec.errors import ClusterError
from whyrec.runtime.backend import Backend, Value
from whyrec.runtime.parallel import Outcome

AHEAD = 4  # jobs for each thread that may be begun before their outcomes are read


@dataclass(frozen=True)
class _Kept:
    """The cluster forgets the value when the last reference to this goes."""

    future: Any
    worker: str  # the one that got it first


class _Begun(NamedTuple):
    future: Any
    worker: str


class DaskBackend(Backend):
    is_local = False

    def __init__(self, client: Any, roll: Roll) -> None:
        self._client, self._roll = client, roll
        self._turns = count()
        self.dismissed = False

    def keep(self, value: Value) -> Value:
        parcel, workers = pack(value), list(self._threads())
        worker = workers[next(self._turns) % len(workers)]
        return cast(Value, _Kept(self._submit("kept", worker, kept, parcel), worker))

    def starmap(self, work: Callable[..., Outcome], jobs: Iterable[tuple[Any, ...]]) -> Iterator[Outcome]:
        waiting, begun = iter(jobs), deque[_Begun]()
        try:
            while True:
                room = AHEAD * sum(self._threads().values()) - len(begun)
                for job in islice(waiting, max(room, 0)):
                    begun.append(self._begin(work, job, self._idlest(begun, job)))
                if not begun:
                    return
                ready = max(1, len(list(takewhile(lambda one: one.future.done(), begun))))
                for packed in self._fetch([one.future for one in islice(begun, ready)]):
                    begun.popleft().future.release()
                    outcome, mistake = pickle.loads(packed)
                    if mistake:
                        raise mistake
                    yield outcome
        finally:
            for one in begun:
                one.future.release()

    def _threads(self) -> dict[str, int]:
        if self.dismissed:
            raise ClusterError("The cluster was left before its work was read. Read it inside the `with` block.")
        return self._roll.threads()

    def _idlest(self, begun: Iterable[_Begun], job: tuple[Any, ...]) -> str:
        """Left to itself, Dask would pile the jobs on the one worker that has their kept values."""
        threads, busy = self._threads(), Counter(one.worker for one in begun if not one.future.done())
        home = next((argument.worker for argument in job if isinstance(argument, _Kept)), None)
        return min(threads, key=lambda worker: (busy[worker] // threads[worker], worker != home, busy[worker]))

    def _begin(self, work: Callable[..., object], job: tuple[Any, ...], worker: str) -> _Begun:
        shared = {at: argument.future for at, argument in enumerate(job) if isinstance(argument, _Kept)}
        own = pack((work, [None if at in shared else argument for at, argument in enumerate(job)], list(shared)))
        name = getattr(work, "__name__", "job").strip("_")
        return _Begun(self._submit(name, worker, perform, versions(), own, *shared.values()), worker)

    def _submit(self, name: str, worker: str, *call: object) -> Any:
        key = f"whyrec_{name}-{uuid4().hex}"
        try:
            return self._client.submit(*call, key=key, workers=[worker], allow_other_workers=True)
        except Exception:
            if self._client.status == "running":
                raise
            raise self._roll.lost() from None

    def _fetch(self, futures: list[Any]) -> list[bytes]:
        fetching = aside(lambda: self._client.gather(futures))
        while not wait([fetching], BEAT).done:
            self._threads()
        error = fetching.exception()
        if error is None:
            return cast(list[bytes], fetching.result())
        is_the_jobs = any(future.status == "error" for future in futures)
        if self._client.status != "running" or (isinstance(error, CancelledError | OSError) and not is_the_jobs):
            raise self._roll.lost() from None
        self._roll.threads(afresh=True)  # a worker that has just joined may lack whyrec
        if isinstance(error, KilledWorker | MemoryError):
            raise ClusterError(
                "Workers failed on one job, perhaps for want of memory. "
                "See their logs, and give each more with `dask worker --memory-limit`."
            ) from None
        raise error
