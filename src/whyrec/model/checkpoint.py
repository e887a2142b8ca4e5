"""The finished chunks of a batch, in a private file beside its output, so that an interrupted run can go on.

Each line is a seal and a chunk as JSON. The seal covers the chunk, its place and all that decided it, so a line that is
stale, torn or out of turn does not count, and nor does any after it.
"""

import hashlib
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from whyrec.atomic import drafts_in, drafts_of
from whyrec.errors import DataError, QueryError

Chunk = list[Any]
Tell = Callable[[str], None]


class Checkpoint:
    """A run may have several steps. Each is read to its end before the next begins."""

    def __init__(self, file: BinaryIO, path: Path, tell: Tell) -> None:
        self._file, self._path, self._tell = file, path, tell

    def step(self, key: str, total: int, make: Callable[[int], Iterable[Chunk]]) -> Iterator[Chunk]:
        """The chunks that an earlier run made under this key, then those of `make(how many there were)`."""
        file, start = self._file, self._file.tell()
        chunks = done = 0
        while (line := file.readline()) and line == _line(key, chunks, text := _text(line)):
            chunks, done = chunks + 1, done + len(json.loads(text))
        if done:
            self._tell(f"Resuming an interrupted run, which made {done:,} of the {total:,} lists.")
        elif line.endswith(b"\n"):
            self._tell("Starting afresh: the interrupted run had another model, other feedback or other options.")
        file.seek(start)
        for place in range(chunks):
            if (line := file.readline()) != _line(key, place, text := _text(line)):  # where there are no locks
                raise DataError(f"Another run is writing {self._path}. Repeat the command when it has ended.")
            yield json.loads(text)
        if done < total:
            file.truncate(file.tell())
        for place, chunk in enumerate(make(chunks) if done < total else (), chunks):
            text = json.dumps(chunk, separators=(",", ":")).encode()
            try:
                file.write(_line(key, place, text))
                file.flush()
            except OSError as error:
                raise _unwritable(self._path, error) from None
            yield json.loads(text)  # just as a later run would have it


def _line(key: str, place: int, text: bytes) -> bytes:
    return b"%s %s\n" % (hashlib.sha256(f"{key} {place} ".encode() + text).hexdigest().encode(), text)


def _text(line: bytes) -> bytes:
    return line.partition(b" ")[2][:-1]


@contextmanager
def resuming(output: Path, tell: Tell, is_folder: bool = False) -> Iterator[Checkpoint]:
    """Write `output` in this block. Runs to one output take turns, and the file goes once there is no use for it."""
    target, is_new = output.resolve(), is_folder and not output.exists()
    path = target / ".lists.resume" if is_folder else target.with_name(f".{target.name}.resume")
    try:
        if is_folder:
            target.mkdir(parents=True, exist_ok=True)
        file, is_alone = _opened(path, lambda: tell(f"Another run is writing {output}. Waiting for it to end."))
    except OSError as error:
        raise _unwritable(output, error) from None
    is_needed = False
    try:
        if is_alone:  # so any draft is one that a killed run left
            with suppress(OSError):
                for draft in drafts_in(target) if is_folder else drafts_of(target):
                    draft.unlink()
        yield Checkpoint(file, output, tell)
    except QueryError:  # the same command would only fail again
        raise
    except BaseException:
        is_needed = os.fstat(file.fileno()).st_size > 0
        raise
    finally:
        if sys.platform == "win32":  # elsewhere, the lock must outlast the name
            file.close()
        with suppress(OSError):
            if not is_needed:
                path.unlink()
            if is_new:
                target.rmdir()  # only if it is empty
        with suppress(OSError):
            file.close()


def _opened(path: Path, on_waiting: Callable[[], None]) -> tuple[BinaryIO, bool]:
    """The file, and whether it could be locked. Without a lock, the seals still keep two runs' lines apart."""
    if sys.platform == "win32":
        return os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_BINARY, 0o600), "r+b"), False
    import fcntl

    while True:
        file = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600), "r+b")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            on_waiting()
            fcntl.flock(file, fcntl.LOCK_EX)
        except OSError:  # some network file systems have no locks
            return file, False
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                return file, True
        file.close()  # the run before has removed it


def _unwritable(path: Path, error: OSError) -> DataError:
    return DataError(f"Cannot write {path}: {error.strerror}. Choose another place, or make room.")
