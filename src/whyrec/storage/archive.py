"""The container of a model file: a tree of plain values and arrays, in one safetensors file. No pickle."""

import json
import mmap
import os
import zlib
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from whyrec.errors import ModelFileError
from whyrec.runtime.arrays import Floats
from whyrec.runtime.atomic import alone_in, discard, drafts_in, drafts_of, replacing, scratch_for, scratch_of
from whyrec.storage import v1

FORMAT = 2
_MANIFEST = "manifest"
_TYPES = {"BOOL": "?", "F16": "<f2", "F32": "<f4", "F64": "<f8"} | {
    f"{letter}{8 * size}": f"<{letter.lower()}{size}" for letter in "IU" for size in (1, 2, 4, 8)
}


def write_archive(path: Path, manifest: Any, arrays: dict[str, Floats]) -> None:
    text = json.dumps(manifest, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    arrays[_MANIFEST] = np.frombuffer(text.encode(), np.uint8)
    check_target(path)
    try:
        with ExitStack() as in_use, replacing(path) as draft:
            in_use.enter_context(alone_in(scratch := scratch_for(draft)))
            written = scratch / "model"  # safetensors makes a draft of its own beside this
            save_file(arrays, written, {"whyrec": f"{FORMAT} {_checksum(arrays)}"})
            written.replace(draft)
    except (OSError, SafetensorError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise ModelFileError(f"Cannot write {path}: {cause}. Choose another place, or make room.") from None


def check_target(path: Path) -> None:
    """A slip of the hand must not replace someone's data with a model."""
    if not path.resolve().parent.is_dir():
        raise ModelFileError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
    if not path.exists() or (path.is_file() and (path.suffix == ".whyrec" or not path.stat().st_size)):
        return
    if not _is_archive(path):
        raise ModelFileError(f"{path} exists and is not a whyrec model. Choose another name, such as model.whyrec.")


def discard_leftovers(path: Path) -> None:
    """What killed saves left in its folder under any name, since a model is often saved beside it and then moved."""
    folder, own = path.resolve().parent, drafts_of(path)
    for draft in (*drafts_in(folder), *folder.glob(".tmp??????")):  # the second are those of 0.1.0
        with suppress(FileNotFoundError), ExitStack() as waiting:
            scratch = scratch_of(draft)
            if draft in own or any(map(_is_archive, (draft, *scratch.glob("*")))):
                if scratch.is_dir():
                    waiting.enter_context(alone_in(scratch))  # a save that still runs ends first
                discard(draft)


def _is_archive(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return b'{"__metadata__":{"whyrec"' in file.read(64)


def read_archive(path: Path, mapped: bool = True) -> tuple[Any, dict[str, Floats]]:
    """If the arrays are `mapped`, not copied, processes that load one file share its memory."""
    try:
        with path.open("rb") as file:
            whole = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if mapped else file.read())
        with safe_open(path, "numpy") as checked:
            version, checksum = checked.metadata()["whyrec"].split()
        header, body = _header(whole)
        del header["__metadata__"]
        if int(version) > FORMAT:
            raise ModelFileError(
                f"{path} has format {version}, and this whyrec reads up to {FORMAT}. Upgrade whyrec, or fit again."
            )
        # Each from a buffer of its own: SciPy copies an array that is a small view of a larger one.
        arrays = {
            name: np.frombuffer(body[slice(*entry["data_offsets"])], _TYPES[entry["dtype"]]).reshape(entry["shape"])
            for name, entry in header.items()
        }
        if _checksum(arrays) != checksum:
            raise ValueError("checksum")
        manifest = json.loads(arrays.pop(_MANIFEST).tobytes())
        return v1.upgraded(manifest) if int(version) == 1 else manifest, arrays
    except OSError as error:
        raise ModelFileError(f"Cannot read {path}: {error.strerror}. Give a file that `whyrec fit` wrote.") from None
    except (ValueError, KeyError, TypeError, SafetensorError):
        raise ModelFileError(f"{path} is damaged, or is not a whyrec model. Restore it, or fit again.") from None


def _header(whole: memoryview) -> tuple[Any, memoryview]:
    # The safetensors package would copy every array; its layout is a length, a JSON header and the data.
    end = 8 + int.from_bytes(whole[:8].tobytes(), "little")
    return json.loads(whole[8:end].tobytes()), whole[end:]


def _checksum(arrays: dict[str, Floats]) -> str:
    crc = 0
    for name, array in sorted(arrays.items()):
        crc = zlib.crc32(
            array.reshape(-1).view(np.uint8).data, zlib.crc32(f"{name}{array.dtype}{array.shape}".encode(), crc)
        )
    return f"{crc:08x}"
