"""How long work reports where it is."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from html import escape
from time import monotonic
from typing import ParamSpec, TypeVar

Progress = Callable[[str, int, int], None]
"""Called with what is being done, the steps finished and the steps in all."""

P = ParamSpec("P")
T = TypeVar("T")
REDRAWN_AFTER = 0.25  # seconds


def silent(task: str, done: int, total: int) -> None:
    """Report nothing."""


def shows_progress(work: Callable[P, T]) -> Callable[P, T]:
    """In a notebook, `work` gets a bar as its `progress`, unless the caller gives one."""

    @wraps(work)
    def shown(*arguments: P.args, **keywords: P.kwargs) -> T:
        if "progress" in keywords or not _in_notebook():
            return work(*arguments, **keywords)
        with _notebook_bar() as keywords["progress"]:
            return work(*arguments, **keywords)

    return shown


def _in_notebook() -> bool:
    """A kernel has loaded IPython already, so nobody else pays for it."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@contextmanager
def _notebook_bar() -> Iterator[Progress]:
    """Plain HTML, which needs no widget extension. It is gone when the work ends."""
    handle = sys.modules["IPython"].display.display({"text/plain": ""}, raw=True, display_id=True)
    drawn = "", 0.0

    def draw(task: str, done: int, total: int) -> None:
        nonlocal drawn
        if task != drawn[0] or monotonic() - drawn[1] > REDRAWN_AFTER:
            drawn, share = (task, monotonic()), f' value="{done}" max="{total}"' * (total > 1)
            handle.update({"text/html": f"<progress{share}></progress> {escape(task)}", "text/plain": task}, raw=True)

    try:
        yield draw
    finally:
        handle.update({"text/plain": ""}, raw=True)
