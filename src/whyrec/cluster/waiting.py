"""Dask waits for ever on a cluster that has gone. A call made aside can be given up."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

Outcome = TypeVar("Outcome")


def aside(call: Callable[[], Outcome]) -> Future[Outcome]:
    """Not in an executor, whose threads would hold up the program's end."""
    future: Future[Outcome] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future
