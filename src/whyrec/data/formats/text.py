"""Bytes to text."""

import io
import re
import unicodedata
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import BinaryIO

import chardet

from whyrec.errors import DataError

# Unicode, and the code pages in which Windows saves tables. A few accents cannot tell all that exist apart.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
_ENCODINGS += [*(f"cp{page}" for page in range(1250, 1257)), "cp874", "cp932", "gb18030", "cp949", "big5"]
_WORDS = re.compile(rb"[\x80-\xff]|[A-Za-z]{3}")
_PIECE = 2**22  # characters
_PLAIN_CHARACTERS = {"\xa0": " ", "\0": "", "\x1a": "", "\ufeff": ""}


def decode(file: BinaryIO, origin: str, encoding: str | None) -> tuple[Iterator[str], list[str]]:
    """The text in pieces of whole lines, and a note if a code page was guessed."""
    sample, notes = _sample(file), []
    name = encoding or chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    if not encoding and not name.lower().startswith("utf") and not sample.isascii():
        word = sample.partition(b"\n")[0].decode(name, "ignore")[:40]
        notes.append(f"{origin} was read as {name}, which gives {word!r}. If that is wrong, set `encoding`.")
    file.seek(0)
    return _pieces(io.TextIOWrapper(file, name), origin), notes


def _sample(file: BinaryIO) -> bytes:
    """Distinct words from where the file first goes beyond ASCII. Figures and repeats would drown them out."""
    blocks = iter(partial(file.read, 2**20), b"")
    first = next(blocks, b"")
    block = next((block for block in chain([first], blocks) if not block.isascii()), first[:1000])
    if b"\0" in block:  # UTF-16 and UTF-32 cannot be cut at a byte
        return block
    cells = dict.fromkeys(re.split(rb"[,;\t\r\n]", block + file.readline(2**20)))
    return b"\n".join(sorted((cell for cell in cells if _WORDS.search(cell)), key=bytes.isascii))


def _pieces(stream: io.TextIOWrapper, origin: str) -> Iterator[str]:
    try:
        while piece := stream.read(_PIECE):
            piece += stream.readline()
            for written, plain in _PLAIN_CHARACTERS.items():
                if written in piece:  # far quicker than a replacement that finds nothing
                    piece = piece.replace(written, plain)
            yield unicodedata.normalize("NFC", piece)
    except UnicodeError:
        raise DataError(
            f"{origin} is not text in {stream.encoding}. Save it as CSV UTF-8, "
            'or name its encoding in its section of whyrec.toml, as in encoding = "cp1251".'
        ) from None
