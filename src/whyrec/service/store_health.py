"""Whether the store takes writes. Reading cannot tell, since a full disk still reads."""

import secrets
import threading
import time

from whyrec.service.store_database import Database
from whyrec.service.store_tables import packs

PATIENCE = 2  # seconds; a store that is busy for longer is not taken to be broken
_TRUSTED = 2  # seconds for which a trial that went well stands
_BYTES = 64 * 1024  # more than a record's pages, or the trial could fit where no record does


class WriteTrial:
    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, threading.Lock()
        self._failures, self._until = 0, 0.0

    def run(self) -> None:
        """Raises `StoreDownError` if a write fails. It leaves no row behind."""
        if not self._lock.acquire(timeout=PATIENCE):
            return
        try:
            failures = self._database.failures
            if failures != self._failures or time.monotonic() > self._until:
                self._write()
                self._failures, self._until = failures, time.monotonic() + _TRUSTED
        finally:
            self._lock.release()

    def _write(self) -> None:
        row = {"span": -1, "body": secrets.token_bytes(_BYTES)}
        with self._database.transaction() as writing:
            writing.execute(packs.insert(), row)
            writing.execute(packs.delete().filter_by(span=-1))
