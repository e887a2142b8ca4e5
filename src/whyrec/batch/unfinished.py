"""An unfinished batch's files. They hold people's lists, so a marker beside the model leads erasure to them."""

import glob
import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from whyrec.runtime.atomic import discard, drafts_in, drafts_of


def checkpoint_of(output: Path) -> Path:
    return output / ".lists.resume" if output.is_dir() else output.with_name(f".{output.name}.resume")


def marker_of(model: Path, output: Path) -> Path:
    """It is to hold the output's absolute path."""
    model, digest = model.resolve(), hashlib.sha256(os.fsencode(output)).hexdigest()
    return model.with_name(f".{model.name}.{digest[:8]}.batch")


def unfinished(model: Path) -> dict[Path, Path]:
    """By marker, the output of each batch of this model that is running or was interrupted."""
    model, outputs = model.resolve(), {}
    for marker in sorted(model.parent.glob(f".{glob.escape(model.name)}.{'?' * 8}.batch")):
        with suppress(OSError):
            if (output := Path(os.fsdecode(marker.read_bytes()))).name:
                outputs[marker] = output
    return outputs


def discard_interrupted(model: Path) -> None:
    """Those that are running, or out of this process's reach, stay `unfinished`."""

    def leave_alone() -> None:
        raise BlockingIOError

    for marker, output in unfinished(model).items():
        with suppress(OSError):
            path = checkpoint_of(output)
            with locked(path, leave_alone)[0] as file:
                discard_drafts(output)
                if sys.platform == "win32":  # elsewhere, the lock must outlast the name
                    file.close()
                path.unlink()
                marker.unlink()


def discard_drafts(output: Path) -> None:
    for draft in drafts_in(output) if output.is_dir() else drafts_of(output):
        discard(draft)


def locked(path: Path, on_waiting: Callable[[], None]) -> tuple[BinaryIO, bool]:
    """The file, and whether it could be locked. Without a lock, the seals still keep two runs' lines apart."""
    if sys.platform == "win32":
        return os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_BINARY, 0o600), "r+b"), False
    import fcntl

    while True:
        file = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600), "r+b")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            with ExitStack() as on_failure:
                on_failure.callback(file.close)
                on_waiting()
                fcntl.flock(file, fcntl.LOCK_EX)
                on_failure.pop_all()
        except OSError:  # some network file systems have no locks
            return file, False
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                return file, True
        file.close()  # the run before has removed it
