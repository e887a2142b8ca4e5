"""Remember what is asked for again and again, within a bound on memory."""

from collections.abc import Callable, Hashable
from sys import getsizeof
from typing import TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

BUDGET = 32 * 2**20  # bytes
_OVERHEAD = 400  # roughly what a key, a slot and a few small objects take


class Memo(dict[K, V]):
    """`memo[key]` is `work(key)`. When full it starts afresh, which needs no lock and no bookkeeping on a hit."""

    def __init__(self, work: Callable[[K], V]) -> None:
        self._work, self._held = work, 0

    def __missing__(self, key: K) -> V:
        value = self._work(key)
        size = _OVERHEAD + (sum(map(getsizeof, value)) if isinstance(value, tuple) else getsizeof(value))
        if self._held + size > BUDGET:
            self.clear()
            self._held = 0
        self._held += size
        self[key] = value
        return value
