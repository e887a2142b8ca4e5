"""How long work reports where it is."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with what is being done, the steps finished and the steps in all."""


def silent(task: str, done: int, total: int) -> None:
    """Report nothing."""
