"""What a workbook will take once it is loaded. A sheet becomes a full rectangle, however few cells are filled."""

import io
import re
import struct
import zipfile
from functools import reduce

from whyrec.data.formats.limits import Budget, check_shape

_FILLED = rb"""\br=["']%s["'][^>/]*>"""  # a cell of xlsx; an empty one ends in />
_SHARED_TEXT = re.compile(rb'\bt="s"[^>/]*><(?:\w+:)?v>(\d{1,9})<')
_XLS_EXTENT = re.compile(rb"\0\x02\x0e\0..\0\0(..[\0\x01]\0.\0.[\0\x01])\0\0", re.DOTALL)
_XLSB_EXTENT = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)
_ODS_TAG = re.compile(rb'<table:(table|table-row|\S*table-cell)[ >/](?:(?=[^>]*-repeated="(\d{1,12})")|)([^>]*)')


def check_workbook(data: bytes, origin: str, budget: Budget) -> None:
    if not data.startswith(b"PK"):  # xls is not packed, and states each sheet's extent
        for rows, columns in struct.iter_unpack("<IxxH", b"".join(_XLS_EXTENT.findall(data))):
            check_shape(rows, columns, origin, len(data))
            budget.spend(rows * columns, "cells", origin)
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        budget.spend(sum(member.file_size for member in archive.infolist()), "bytes", origin)
        shared = b"".join(archive.read(name) for name in archive.namelist() if name.endswith("sharedStrings.xml"))
        lengths = dict(enumerate(map(len, re.split(rb"</(?:\w+:)?si>", shared))))
        for name in archive.namelist():
            if name == "content.xml" or "worksheets/" in name:
                sheet = archive.read(name)
                rows, columns = _extent(name, sheet)
                check_shape(rows, columns, origin, len(sheet) // 4)
                budget.spend(rows * columns, "cells", origin)
                # A text is stored once, and copied into each of its cells.
                budget.spend(sum(lengths.get(int(at[1]), 0) for at in _SHARED_TEXT.finditer(sheet)), "bytes", origin)


def _extent(name: str, sheet: bytes) -> tuple[int, int]:
    """The rows and columns up to the last filled ones."""
    if name.endswith(".bin") and (stated := _XLSB_EXTENT.search(sheet)):
        _, rows, _, columns = struct.unpack("<4I", stated[1])
        return rows + 1, columns + 1
    if name != "content.xml":
        letters = set(re.findall(_FILLED % rb"([A-Z]{1,3})\d+", sheet))
        width = max((reduce(lambda number, letter: number * 26 + letter - 64, it, 0) for it in letters), default=0)
        return max((int(row[1]) for row in re.finditer(_FILLED % rb"[A-Z]+(\d{1,12})", sheet)), default=0), width
    row = column = rows = columns = 0
    for tag, repeats, rest in _ODS_TAG.findall(sheet):
        if tag.endswith(b"cell"):
            column += int(repeats or 1)
            rows, columns = (max(rows, row), max(columns, column)) if b"value-type" in rest else (rows, columns)
        else:
            row, column = (row + int(repeats or 1) if tag == b"table-row" else 0), 0
    return rows, columns
