"""Replace a file only with a complete one."""

import glob
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

OWNER_ONLY = 0o600
OWNER_ONLY_FOLDER = 0o700


@contextmanager
def replacing(path: Path, *, private: bool = True) -> Iterator[Path]:
    """Yields a draft to write. The old file stays whole until the draft is finished and on disk.

    The draft and the new file are for their owner alone. One that is not `private` keeps the old file's permissions.
    """
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.part")
    draft.touch(OWNER_ONLY if private or target.exists() else 0o666, exist_ok=False)
    try:
        mode = (target if target.exists() and not private else draft).stat().st_mode
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.chmod(mode)
        _clear_scratch(draft)  # while the draft still leads to it
        draft.replace(target)
    finally:
        discard(draft)


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    """Waits until no other process or thread is in such a block for this folder."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    opened = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(opened, fcntl.LOCK_EX)
        yield
    finally:
        os.close(opened)


def scratch_for(draft: Path) -> Path:
    """A folder for a writer's own files. It goes with the draft, so a killed run leaves nothing anywhere else."""
    (folder := scratch_of(draft)).mkdir(OWNER_ONLY_FOLDER)
    return folder


def scratch_of(draft: Path) -> Path:
    return draft.with_suffix(".scratch")


def _clear_scratch(draft: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(scratch_of(draft))


def discard(draft: Path) -> None:
    _clear_scratch(draft)
    draft.unlink(missing_ok=True)


def drafts_in(folder: Path) -> list[Path]:
    return list(folder.glob(f".*.{'[0-9a-f]' * 8}.part"))


def drafts_of(path: Path) -> list[Path]:
    target = path.resolve()
    return list(target.parent.glob(f".{glob.escape(target.name)}.{'?' * 8}.part"))
