"""Who does the heavy steps: this machine's cores, unless a cluster is in use."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from whyrec.runtime.parallel import Outcome, run_all

Value = TypeVar("Value")


class Backend:
    """This machine's cores. Work that keeps to these two methods runs unchanged on a cluster."""

    is_local = True

    def keep(self, value: Value) -> Value:
        """A stand-in for an argument of many jobs, so that it travels once. Use it only as a job's argument."""
        return value

    def starmap(self, work: Callable[..., Outcome], jobs: Iterable[tuple[Any, ...]]) -> Iterator[Outcome]:
        """`work(*job)` for each job, in order. A job may run twice, so it must leave its arguments as they are."""
        return iter(run_all(lambda job: work(*job), jobs))


_current: ContextVar[Backend | None] = ContextVar("backend", default=None)


def backend() -> Backend:
    return _current.get() or Backend()


@contextmanager
def working_with(chosen: Backend) -> Iterator[None]:
    token = _current.set(chosen)
    try:
        yield
    finally:
        _current.reset(token)
