"""SQLite or PostgreSQL behind one face: durable transactions, quick reads, and one error when it is down."""

import os
import re
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Executable, Row, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from whyrec.errors import ConfigError
from whyrec.runtime.atomic import OWNER_ONLY
from whyrec.service.store_errors import StoreDownError
from whyrec.service.store_tables import state

STEP = 500  # rows that a long job changes in one transaction
PATIENCE = 10  # seconds to wait for a lock or a statement
_BRIEFLY = 0.1  # seconds; SQLite's longest sleep between two tries for a lock
# SQLite reports a quota or a limit on a file's size as a failed write. The last is PostgreSQL's disk_full.
_NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_FSYNC", "SQLITE_IOERR_SHMSIZE", "53100")
_POSTGRES = {
    "connect_timeout": "3",
    "tcp_user_timeout": "5000",
    "keepalives_idle": "5",
    "keepalives_interval": "1",
    "application_name": "whyrec",
}


class Database:
    def __init__(self, place: str | Path, create: bool = True) -> None:
        """`place` is a URL, or the path of a SQLite file."""
        url = _url(place)
        self.file = Path(url.database or "") if url.drivername == "sqlite" else None
        self._inode = _claim(self.file, create) if self.file else None
        options: dict[str, Any] = {"hide_parameters": True, "pool_timeout": PATIENCE, "pool_size": 4}
        try:
            self._reader = create_engine(url, isolation_level="AUTOCOMMIT", max_overflow=4, **options)
            level = "AUTOCOMMIT" if self.file else "READ COMMITTED"  # `transaction` begins SQLite's by hand
            self._writer = create_engine(url, isolation_level=level, max_overflow=0, pool_pre_ping=True, **options)
        except ImportError:
            raise ConfigError("A PostgreSQL store needs its driver. Run: pip install 'whyrec[postgres]'") from None
        for engine in (self._reader, self._writer):
            event.listen(engine, "connect", _set_up_sqlite if self.file else _set_up_postgres)
        self._turn = threading.Lock()  # fairer than SQLite's own waiting, which sleeps and tries again
        self.failures = 0  # how often the database has given an error

    def read(
        self, statement: Executable, values: Mapping[str, object] | None = None
    ) -> Sequence[Row[*tuple[Any, ...]]]:
        with self.reading() as connection:
            try:
                return connection.execute(statement, values).all()
            except DBAPIError as error:
                if not error.connection_invalidated:
                    raise
        with self.reading() as connection:  # the server has restarted since that connection was made
            return connection.execute(statement, values).all()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._guarded(), self._reader.connect() as connection:
            yield connection

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """On disk when it ends."""
        with self._guarded(), self._own_turn() if self.file else nullcontext(), self._writer.begin() as connection:
            if self.file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that no other write overlaps."""
        with self.transaction() as connection:
            if not self.file:
                connection.execute(state.select().with_for_update())
            yield connection

    def in_steps(self, step: Callable[[Connection], int]) -> int:
        """Repeat a short transaction until it changes fewer than `STEP` rows, and let other writes in between."""
        total = 0
        while True:
            with self.writing() as writing:
                total += (changed := step(writing))
            if changed < STEP:
                return total
            time.sleep(_BRIEFLY)

    def empty_log(self) -> None:
        """SQLite's write-ahead log keeps old pages. Emptying it holds writes up, so no try waits long for a reader."""
        deadline = time.monotonic() + PATIENCE
        while self.file and not self._log_is_emptied():
            if time.monotonic() > deadline:
                raise StoreDownError("Another program holds the store's log open. Close it, and erase again.")
            time.sleep(_BRIEFLY)

    def _log_is_emptied(self) -> bool:
        with self.reading() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {_BRIEFLY * 1000:.0f}")
            try:
                with self._own_turn():
                    return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {PATIENCE * 1000}")

    def close(self) -> None:
        self._reader.dispose()
        self._writer.dispose()

    @contextmanager
    def _own_turn(self) -> Iterator[None]:
        if not self._turn.acquire(timeout=PATIENCE):
            raise StoreDownError("The store is busy. Try again shortly.")
        try:
            yield
        finally:
            self._turn.release()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        # SQLite would go on writing to a file that has been deleted, and lose all of it.
        if self.file and _inode(self.file) != self._inode:
            raise StoreDownError("The store's file was removed or replaced. Put it back, or restart the service.")
        try:
            yield
        except (SQLAlchemyError, sqlite3.Error) as error:
            self.failures += 1
            raise _as_ours(getattr(error, "orig", None) or error) from None


def _as_ours(error: BaseException) -> StoreDownError:
    code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None) or ""
    cause = str(error).strip().partition("\n")[0][:300].rstrip(".") + f" ({code})" * bool(code)
    if code in _NO_ROOM:
        down = StoreDownError("The store cannot be written: its disk is full or failing. Make room, and try again.")
        cause += "; the disk may be full"
    else:
        down = StoreDownError("The store's database is not available. Try again shortly.")
    down.add_note(cause)
    return down


def _url(place: str | Path) -> URL:
    if isinstance(place, Path):
        return URL.create("sqlite", database=str(place.absolute()))
    with suppress(ArgumentError, ValueError):
        url = make_url(re.sub(r"^postgres:", "postgresql:", place.strip()))
        if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
            return _url(Path(url.database))
        # After a bare @ in a password, the rest of it would pass for the host, and be shown in errors.
        if url.get_backend_name() == "postgresql" and "@" not in f"{url.host}{url.database}":
            return url.set(drivername="postgresql+psycopg", query={**_POSTGRES, **url.query})
    raise ConfigError(
        "The store's URL is not one that whyrec can use. Write it like postgresql://user:password@host/database "
        "or sqlite:///store.sqlite, with %40 for an @ in the password."
    )


def _claim(file: Path, create: bool) -> int | None:
    """SQLite gives the other files that it makes the permissions of this one."""
    if not create and not file.exists():
        raise ConfigError(f"There is no store at {file}. Check the path; `whyrec keys add` or `serve` makes one.")
    try:
        with suppress(FileExistsError):  # closing a file that is in use would drop this process's locks on it
            os.close(os.open(file, os.O_CREAT | os.O_EXCL, OWNER_ONLY))
    except OSError as error:
        raise ConfigError(f"Cannot make the store {file}: {error.strerror}. Name another with --store.") from None
    for ending in ("", "-wal", "-shm"):  # a restored backup may be open to all
        with suppress(OSError):
            if (own := Path(f"{file.resolve()}{ending}")).is_file():
                own.chmod(own.stat().st_mode & OWNER_ONLY)
    return _inode(file)


def _inode(file: Path) -> int | None:
    try:
        return file.stat().st_ino
    except OSError:
        return None


def _set_up_sqlite(connection: sqlite3.Connection, _: object) -> None:
    deadline = time.monotonic() + PATIENCE
    connection.execute(f"PRAGMA busy_timeout = {PATIENCE * 1000}")
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")  # the one statement that does not wait for its lock
            break
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
    for pragma in ("synchronous = FULL", "secure_delete = ON", "journal_size_limit = 16777216"):
        connection.execute(f"PRAGMA {pragma}")


def _set_up_postgres(connection: Any, _: object) -> None:
    # The second keeps a frozen instance from holding up the others' writes.
    for setting in ("statement_timeout", "idle_in_transaction_session_timeout"):
        connection.execute(f"SET {setting} = {PATIENCE * 1000}")
    if connection.execute("SHOW synchronous_commit").fetchone()[0] == "off":
        connection.execute("SET synchronous_commit = on")
    connection.commit()
