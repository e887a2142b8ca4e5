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

from whyrec.batch.unfinished import checkpoint_of, discard_drafts, locked, marker_of
from whyrec.errors import DataError, QueryError
from whyrec.runtime.atomic import OWNER_ONLY_FOLDER

Tell = Callable[[str], None]


class Checkpoint:
    """A run may have several steps. Each is read to its end before the next begins."""

    def __init__(self, file: BinaryIO, path: Path, tell: Tell) -> None:
        self._file, self._path, self._tell = file, path, tell

    def step(self, key: str, total: int, make: Callable[[int], Iterable[Iterable[Any]]]) -> Iterator[list[Any]]:
        """The chunks that an earlier run made under this key, then those of `make(how many there were)`."""
        file, start = self._file, self._file.tell()
        chunks = done = 0
        while (line := file.readline()) and line == _line(key, chunks, text := _text(line)):
            chunks, done = chunks + 1, done + len(json.loads(text))
        if done:
            self._tell(f"Resuming an interrupted run, which made {done:,} of the {total:,} lists.")
        elif line.endswith(b"\n"):
            self._tell("Starting afresh: the interrupted run had another model, or other feedback, users or options.")
        file.seek(start)
        for place in range(chunks):
            if (line := file.readline()) != _line(key, place, text := _text(line)):  # where there are no locks
                raise DataError(f"Another run is writing {self._path}. Repeat the command when it has ended.")
            yield json.loads(text)
        if done < total:
            file.truncate(file.tell())
        for place, chunk in enumerate(make(chunks) if done < total else (), chunks):
            text = json.dumps(list(chunk), separators=(",", ":")).encode()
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
def resuming(model: Path, output: Path, tell: Tell, is_folder: bool = False) -> Iterator[Checkpoint]:
    """Write `output` in this block. Runs to one output take turns, and the file goes once there is no use for it."""
    target, is_new = output.resolve(), is_folder and not output.exists()
    try:
        if is_folder:
            target.mkdir(OWNER_ONLY_FOLDER, parents=True, exist_ok=True)
        path, marker = checkpoint_of(target), marker_of(model, target)
        file, is_alone = locked(path, lambda: tell(f"Another run is writing {output}. Waiting for it to end."))
    except OSError as error:
        raise _unwritable(output, error) from None
    is_needed = False
    try:
        if is_alone:  # so any draft is one that a killed run left
            with suppress(OSError):
                discard_drafts(target)
        try:
            marker.write_bytes(os.fsencode(target))
        except OSError:
            tell(f"Cannot write beside {model}, so `whyrec forget` will not find {path} if this run is interrupted.")
        yield Checkpoint(file, output, tell)
    except QueryError:  # the same command would only fail again
        raise
    except BaseException:
        if is_needed := os.fstat(file.fileno()).st_size > 0:
            tell(f"The lists so far are kept in {path}. Repeat the command to go on, or delete that file.")
        raise
    finally:
        if sys.platform == "win32":  # elsewhere, the lock must outlast the name
            file.close()
        with suppress(OSError):
            if not is_needed:
                marker.unlink()
        with suppress(OSError):
            if not is_needed:
                path.unlink()
            if is_new:
                target.rmdir()  # only if it is empty
        with suppress(OSError):
            file.close()


def _unwritable(path: Path, error: OSError) -> DataError:
    return DataError(f"Cannot write {path}: {error.strerror}. Choose another place, or make room.")
