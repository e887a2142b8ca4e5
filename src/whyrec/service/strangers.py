"""A rate limit for requests with no valid key, which never locks out a valid one at the same address."""

import threading
import time
from collections.abc import Callable

from whyrec.service.keys import Key, Keys
from whyrec.service.limits import Allowances

_FRESH_SECONDS = 1


class Strangers:
    def __init__(self, keys: Keys, rate: float) -> None:
        self._keys, self._rate, self._lock = keys, rate, threading.Lock()
        self._allowances = Allowances("An address with no valid key")
        self._known: tuple[float, Callable[[str], bool]] | None = None

    def find(self, address: str, secret: str, lookup: Callable[[str], Key | None]) -> Key | None:
        """Once an address has used up its allowance, its wrong secrets no longer reach the database."""
        if self._allowances.left(address, self._rate) < 1 and not self._recognises(secret):
            self.count(address)
        return lookup(secret)

    def count(self, address: str) -> None:
        """One more request with no valid key. Beyond the allowance it raises."""
        with self._lock:
            self._allowances.spend(address, self._rate)

    def _recognises(self, secret: str) -> bool:
        known = self._known
        if known is None or time.monotonic() > known[0]:
            known = self._known = time.monotonic() + _FRESH_SECONDS, self._keys.recogniser()
        return known[1](secret)
