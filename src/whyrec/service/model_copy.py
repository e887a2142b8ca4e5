"""Load a model from a nameless copy of its file, which the workers of one service share.

A copy, because writing over a mapped file, as `cp` does, would crash the process. Nameless, so that a killed service
leaves no personal data behind. Workers reach one another's open files through /proc, so only on Linux.
"""

import filecmp
import os
import shutil
import weakref
from contextlib import ExitStack, suppress
from hashlib import file_digest
from io import BufferedReader
from pathlib import Path
from tempfile import TemporaryDirectory

from whyrec.atomic import alone_in
from whyrec.errors import ModelFileError
from whyrec.model.model import Model, load

OFFERS = "WHYREC_MODEL_OFFERS"  # `serve` names a folder here, in which its workers link to the copies that they hold


def load_copy(path: Path) -> tuple[Model, str]:
    """The model, and a version that names the file's content."""
    with TemporaryDirectory(prefix="whyrec-model-", ignore_cleanup_errors=True) as folder, ExitStack() as holding:
        copy = Path(folder, "model")
        try:
            version = file_digest(_held(path, copy, holding), "sha256").hexdigest()[:12]
            model = load(copy)
        except OSError as error:
            raise ModelFileError(
                f"Cannot read {path} into a temporary file: {error.strerror}. Give a file that `whyrec fit` wrote."
            ) from None
        except ModelFileError as error:
            raise ModelFileError(str(error).replace(str(copy), str(path))) from None
        weakref.finalize(model, holding.pop_all().close)
    return model, version


def _held(path: Path, copy: Path, holding: ExitStack) -> BufferedReader:
    """Put the file's content at `copy`, and open it. It is on offer to other workers until `holding` closes."""
    if OFFERS not in os.environ or not (offers := Path(os.environ[OFFERS])).is_dir():
        return holding.enter_context(shutil.copyfile(path, copy).open("rb"))
    with alone_in(offers):  # or workers that start together would each make a copy
        if file := _borrowed(path, offers):
            copy.symlink_to(_address(holding.enter_context(file)))
        else:
            file = holding.enter_context(shutil.copyfile(path, copy).open("rb"))
        offer = offers / f"{_identity(file)}.{copy.parent.name}.offer"
        offer.symlink_to(_address(file))
        holding.callback(offer.unlink, missing_ok=True)
    return file


def _borrowed(path: Path, offers: Path) -> BufferedReader | None:
    filecmp.clear_cache()  # it would trust a file whose size and time are unchanged
    for offer in filter(os.path.isfile, offers.glob("*.offer")):
        with suppress(OSError), ExitStack() as trying:  # its worker may let go of it at any moment
            file = trying.enter_context(offer.open("rb"))
            # A killed worker's offer stays, and may come to lead to some other process's file.
            if offer.name.startswith(f"{_identity(file)}.") and filecmp.cmp(_address(file), path, shallow=False):
                trying.pop_all()
                return file
    return None


def _address(file: BufferedReader) -> str:
    return f"/proc/{os.getpid()}/fd/{file.fileno()}"


def _identity(file: BufferedReader) -> str:
    found = os.fstat(file.fileno())
    return f"{found.st_dev}-{found.st_ino}"
