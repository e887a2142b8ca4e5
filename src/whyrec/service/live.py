"""The model that answers now: the latest good file, with the store's log applied."""

import gc
import logging
import threading
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from whyrec.corpus.corpus import Corpus
from whyrec.errors import ModelFileError
from whyrec.feedback import Feedback
from whyrec.model.model import Model, load, warm_up
from whyrec.service.model_copy import load_copy
from whyrec.service.store import Receipt, Store
from whyrec.service.store_errors import StoreDownError
from whyrec.service.store_models import erased_in, folded_upto, rewriting, with_log
from whyrec.service.telemetry import log, log_fault
from whyrec.service.versions import erase_from_versions
from whyrec.storage.archive import discard_leftovers

WATCH_SECONDS = 0.5
RETRY_SECONDS = 60  # a file that was refused may have lacked only room on a disk
Stamp = tuple[int, int, int] | None


@dataclass(frozen=True)
class Current:
    model: Model
    version: str  # names the model file's content
    head: int  # the last record of the log that counts in it
    fitted: Model  # as the file has it


class Live:
    """One for each worker. Safe to share between threads."""

    def __init__(self, path: str | PathLike[str], store: str | Path | None = None) -> None:
        """`store` is a database's URL or file; by default it is SQLite beside the model."""
        self.path = Path(path)
        self.refusal: str | None = None  # why the file that now lies at `path` is not the one in use
        self._applying, self._loading, self._closed = threading.Lock(), threading.Lock(), threading.Event()
        self._watcher: threading.Thread | None = None
        self._loaded: list[weakref.ref[Corpus]] = []
        self._ticks: int | None = None  # since the last load, while it may have left a model to free
        self._seen, self._retry = _stamp(self.path), 0.0
        fitted, version = self._tried()  # first, so that a slip in the path leaves no store behind
        self.store = Store.of(path, store)
        try:
            fitted, version = self._purged(fitted, version)
        except ModelFileError as error:  # there is no other model to serve, and the log hides them from every answer
            log("model_not_erased", logging.ERROR, reason=str(error))
        self._current = self._from_start(fitted, version)

    @property
    def fitted(self) -> Model:
        """The model in use, as its file has it. This needs no store."""
        return self._current.fitted

    def current(self) -> Current:
        """It holds every write that was acknowledged before the call, by any worker.

        With the store down it raises `StoreDownError`, because another worker may just have hidden or erased something.
        """
        head, current = self.store.head(), self._current
        if head == current.head:
            return current
        with self._applying:
            if head != self._current.head:
                self._current = self._caught_up(self._current)
            return self._current

    def write(self, record: Feedback, key: str | None = None, *, connection: int | None = None) -> Receipt:
        """Check a record against the model, then `Store.append` it."""
        return self.store.append(self.current().model.check_feedback(record), key, connection=connection)

    def reload(self) -> Current:
        """Swap in the file that now lies at `path`. If it is bad, raise `ModelFileError` and keep the old model."""
        with self._loading:
            stamp, self._ticks = _stamp(self.path), 0
            self._retry = time.monotonic() + RETRY_SECONDS
            try:
                fitted, version = self._purged(*self._tried(), self._current.fitted.report.carried.erasures())
            except ModelFileError as error:
                self._seen, self.refusal = stamp, str(error)
                log("model_refused", logging.ERROR, reason=self.refusal)
                raise
            if version != self._current.version:
                ready = self._from_start(fitted, version)  # the old model answers meanwhile
                with self._applying:
                    self._current = self._caught_up(ready)
                log("model_swapped", version=version)
            self._seen, self.refusal = stamp, None
        return self.current()

    def swap_now(self) -> None:
        """Do not wait for the watcher: a page that says that the model has changed must not show the old one."""
        if _stamp(self.path) != self._seen:
            with suppress(ModelFileError):
                self.reload()

    def start(self) -> None:
        """Until `close`, swap in each new file, and keep the record of served lists."""
        self.store.lists.start()
        if self._watcher is None:
            self._watcher = threading.Thread(target=self._watch, name="whyrec-watcher", daemon=True)
            self._watcher.start()

    def close(self) -> None:
        self._closed.set()
        if self._watcher is not None:
            self._watcher.join()
        self.store.close()

    def _watch(self) -> None:
        before = self._seen
        while not self._closed.wait(WATCH_SECONDS):
            self._free_old_models()
            stamp = _stamp(self.path)
            try:
                with suppress(ModelFileError, StoreDownError):
                    self.store.packs.mend(folded_upto(self.fitted, self.store))
                    is_due = stamp != self._seen or (self.refusal and time.monotonic() > self._retry)
                    if is_due and stamp == before:  # a file that still changes is being copied
                        self.store.head()  # no use loading while the log cannot be read
                        self.reload()
            except Exception as error:
                self._seen, self.refusal = stamp, f"The log cannot be applied to {self.path}. Fit again."
                log_fault(error, "watcher")
            before = stamp

    def _free_old_models(self) -> None:
        """They hold cycles, which Python seldom looks for among old objects. A request may keep one for a while."""
        with self._loading:
            if self._ticks is None:
                return
            self._ticks += 1
            if self._ticks.bit_count() == 1:  # ever more seldom, since requests wait meanwhile
                gc.collect()
                self._loaded = [corpus for corpus in self._loaded if corpus() is not None]
                self._ticks = self._ticks if len(self._loaded) > 1 else None

    def _tried(self) -> tuple[Model, str]:
        """A model that has answered once, and its version."""
        model, version = load_copy(self.path)
        self._loaded.append(weakref.ref(model.engine.corpus))
        try:
            warm_up(model)
        except Exception as error:
            raise ModelFileError(f"{self.path} loads but cannot answer ({type(error).__name__}). Fit again.") from error
        return model, version

    def _purged(self, model: Model, version: str, earlier: Sequence[Feedback] = ()) -> tuple[Model, str]:
        """A file that was fitted elsewhere may hold people who were erased here. It is rewritten without them."""
        if not erased_in(model, self.store, earlier):
            return model, version
        try:
            with rewriting(self.path):
                stamp, held = _stamp(self.path), load(self.path, mapped=False)
                if gone := erased_in(held, self.store, earlier):  # unless another worker came first
                    purged = held.without_users(gone)
                    discard_leftovers(self.path)
                    erase_from_versions(self.path, self.store, gone)
                    if _stamp(self.path) == stamp:  # or a newer file would be lost
                        purged.save(self.path)
                        log("model_erased", people=len(gone))
        except (ModelFileError, OSError) as error:
            raise ModelFileError(f"{self.path} holds erased people, and cannot be rewritten. {error}") from None
        return self._tried()

    def _from_start(self, fitted: Model, version: str) -> Current:
        if (folded := folded_upto(fitted, self.store)) > self.store.head():
            self.store.skip_to(folded)
        head = self.store.head()
        return Current(with_log(fitted, self.store, head), version, head, fitted)

    def _caught_up(self, current: Current) -> Current:
        head = self.store.head()
        if head < current.head:  # the database was restored
            return self._from_start(current.fitted, current.version)
        records = list(self.store.records(current.head, head))
        return replace(current, model=current.model.with_feedback(records) if records else current.model, head=head)


def _stamp(path: Path) -> Stamp:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns
