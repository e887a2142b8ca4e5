"""What travels to a worker, and what runs there. The scheduler imports this too, so it loads no numerical library."""

import pickle
import platform
from collections.abc import Callable, Mapping
from functools import cache
from importlib.metadata import version
from threading import Lock
from typing import Any

from whyrec.errors import ClusterError, WhyrecError
from whyrec.runtime.release import release

# These decide what a pickle means, or the last digit of a score.
_MUST_MATCH = ("distributed", "numba", "numpy", "polars", "scipy")


class Parcel:
    """A value as bytes, which Dask neither inspects nor hashes. A worker unpacks it once for all its jobs."""

    def __init__(self, outline: bytes, arrays: list[bytes]) -> None:
        self._outline, self._arrays = outline, arrays
        self._lock, self._unpacked = Lock(), list[Any]()

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Parcel, (self._outline, self._arrays)

    def unpacked(self) -> Any:
        """Its arrays are read-only views of the bytes."""
        with self._lock:
            if not self._unpacked:
                self._unpacked.append(pickle.loads(self._outline, buffers=self._arrays))
            return self._unpacked[0]


@cache
def versions() -> dict[str, str]:
    """Cached, so that a worker that was not restarted after an upgrade shows as out of date."""
    python = ".".join(platform.python_version_tuple()[:2])
    return {"whyrec": release(), "Python": python} | {name: version(name) for name in _MUST_MATCH}


def check_versions(who: str, theirs: Mapping[str, str], ours: Mapping[str, str]) -> None:
    for name, wanted in ours.items():
        if theirs.get(name) != wanted:
            raise ClusterError(
                f"{who} has {name} {theirs.get(name)}, and this machine has {wanted}. "
                "Install the same versions on every machine, and restart the cluster."
            )


def kept(parcel: Parcel) -> Parcel:
    """As a task's outcome a parcel is made again if its worker is lost. Scattered data would be gone."""
    return parcel


def perform(expected: Mapping[str, str], job: Parcel, *shared: Parcel) -> bytes:
    """The pickled outcome and mistake, one of them None. Raised, a mistake would put users' ids in Dask's logs."""
    try:
        check_versions("A worker", versions(), expected)
        return pickle.dumps((_call(*_unpacked(job, shared)), None), pickle.HIGHEST_PROTOCOL)
    except WhyrecError as error:
        return pickle.dumps((None, error))


def _unpacked(job: Parcel, shared: tuple[Parcel, ...]) -> tuple[Callable[..., object], list[object]]:
    try:
        work, arguments, places = job.unpacked()
        given = dict(zip(places, (parcel.unpacked() for parcel in shared), strict=True))
    except (ImportError, AttributeError) as error:
        raise ClusterError(
            f"A worker lacks code that this work needs: {error}. "
            "Install whyrec, and the package of any source that you added, on every worker as on this machine."
        ) from None
    return work, [given.get(at, argument) for at, argument in enumerate(arguments)]


def _call(work: Callable[..., object], arguments: list[object]) -> object:
    import scipy.linalg  # noqa: F401  (a limit reaches only the libraries that are already loaded)

    from whyrec.runtime.parallel import one_blas_thread

    with one_blas_thread:
        return work(*arguments)
