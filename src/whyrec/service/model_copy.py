"""Load a model from a nameless copy of its file, which the workers of one service share.

A copy, because writing over a mapped file, as `cp` does, would crash the process. Nameless, so that a killed service
leaves no personal data behind. That needs Linux's /proc: elsewhere each worker's own copy has a name while it loads.
"""

import filecmp
import os
import secrets
import shutil
import sys
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from whyrec.errors import ModelFileError
from whyrec.model.model import Model, load
from whyrec.runtime.atomic import alone_in

OFFERS = "WHYREC_MODEL_OFFERS"  # `serve` names a folder here, in which its workers link to the copies that they hold


def load_copy(path: Path) -> tuple[Model, str]:
    """The model, and a version that names the file's content."""
    with ExitStack() as holding:
        try:
            with _copied(path, holding) as copy, copy.open("rb") as file:
                model, version = (
                    load(copy, mapped=sys.platform != "win32"),
                    file_digest(file, "sha256").hexdigest()[:12],
                )
        except OSError as error:
            raise ModelFileError(
                f"Cannot read {path} into a temporary file: {error.strerror}. Give a file that `whyrec fit` wrote."
            ) from None
        except ModelFileError as error:
            raise ModelFileError(str(error).replace(str(copy), str(path))) from None
        weakref.finalize(model, holding.pop_all().close)
    return model, version


@contextmanager
def _copied(path: Path, holding: ExitStack) -> Iterator[Path]:
    """Where the copy can be opened. It is on offer to other workers until `holding` closes."""
    if sys.platform != "linux":
        with TemporaryDirectory(prefix="whyrec-model-", ignore_cleanup_errors=True) as folder:
            yield shutil.copyfile(path, Path(folder, "model"))
    elif OFFERS in os.environ and (offers := Path(os.environ[OFFERS])).is_dir():
        with alone_in(offers):  # or workers that start together would each make a copy
            file = _borrowed(path, offers, holding) or _made(path, holding)
            offer = offers / f"{_identity(file)}.{secrets.token_hex(4)}.offer"
            offer.symlink_to(f"/proc/{os.getpid()}/fd/{file.fileno()}")
            holding.callback(offer.unlink, missing_ok=True)
        yield _address(file)
    else:
        yield _address(_made(path, holding))


def _made(path: Path, holding: ExitStack) -> IO[bytes]:
    file = holding.enter_context(TemporaryFile(prefix="whyrec-model-"))  # noqa: SIM115
    shutil.copyfile(path, _address(file))
    return file


def _borrowed(path: Path, offers: Path, holding: ExitStack) -> IO[bytes] | None:
    filecmp.clear_cache()  # it would trust a file whose size and time are unchanged
    for offer in filter(os.path.isfile, offers.glob("*.offer")):
        with suppress(OSError), ExitStack() as trying:  # its worker may let go of it at any moment
            file = trying.enter_context(offer.open("rb"))
            # A killed worker's offer stays, and may come to lead to some other process's file.
            if offer.name.startswith(f"{_identity(file)}.") and filecmp.cmp(_address(file), path, shallow=False):
                holding.push(trying.pop_all())
                return file
    return None


def _address(file: IO[bytes]) -> Path:
    return Path(f"/proc/self/fd/{file.fileno()}")


def _identity(file: IO[bytes]) -> str:
    found = os.fstat(file.fileno())
    return f"{found.st_dev}-{found.st_ino}"
