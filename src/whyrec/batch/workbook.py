"""Write rows to an xlsx workbook as they come, within Excel's limits."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from datetime import date, datetime, timedelta
from functools import lru_cache
from html import escape
from pathlib import Path
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import IO

from rich.cells import cell_len
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_col_to_name
from xlsxwriter.worksheet import Worksheet

from whyrec.drawing import printable
from whyrec.errors import DataError
from whyrec.runtime.atomic import scratch_for

SHEET_ROWS = 1_048_576
_SHEET_COLUMNS = 16_384
_CELL_LENGTH = 32_767
_NAME_LENGTH = 31
_WIDEST = 90
_HELD_BYTES = 2**20  # of a sheet's rows; more go to a file
_EPOCH = datetime(1899, 12, 30)
# What XML cannot hold is written like _x0001_, so text that looks like that needs its underscore coded.
_CODED = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_MEASURED_ROWS = 1000
_TOP = {"valign": "top"}  # a long reason wraps, and makes its row tall


def write_workbook(
    path: Path, names: Sequence[str], rows: Iterable[Sequence[object]], sheet_by: str | None, formats: Mapping[str, str]
) -> None:
    """One sheet, or one for each value of the column `sheet_by`. A full sheet goes on in another."""
    if len(names) > _SHEET_COLUMNS:
        raise DataError(f"A sheet holds {_SHEET_COLUMNS:,} columns, not {len(names):,}. Write a .csv file instead.")
    parting = None if sheet_by is None else names.index(sheet_by)
    sheets: dict[object, _Sheet] = {}
    begun: list[_Sheet] = []
    folder = str(scratch_for(path))
    with ExitStack() as spools:
        try:
            with Workbook(path, {"tmpdir": folder, "use_zip64": True}) as book:

                def begin(title: str) -> _Sheet:
                    spool = spools.enter_context(SpooledTemporaryFile(_HELD_BYTES, "w+", encoding="utf-8", dir=folder))
                    return _Sheet(book, title, names, formats, spool)

                for row in rows:
                    key = "whyrec" if parting is None else row[parting]
                    if key not in sheets or sheets[key].rows == SHEET_ROWS:
                        sheets[key] = begin(f"No {sheet_by}" if key in (None, "") else str(key))
                        begun.append(sheets[key])
                    sheets[key].add(row)
                for sheet in begun or [begin("whyrec")]:
                    sheet.finish()
        except FileCreateError as error:
            raise error.args[0] from None


class _Spooled(Worksheet):  # type: ignore[misc]
    """XlsxWriter writes all but the rows, as its calls for each cell take several times as long."""

    spool: IO[str]

    def _write_rows(self) -> None:
        self.spool.seek(0)
        copyfileobj(self.spool, self.fh)


class _Sheet:
    def __init__(
        self, book: Workbook, title: str, names: Sequence[str], formats: Mapping[str, str], spool: IO[str]
    ) -> None:
        self.rows = 0
        self._sheet = book.add_worksheet(_free_name(title, [sheet.name for sheet in book.worksheets()]), _Spooled)
        self._sheet.spool = spool
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_landscape()
        self._sheet.fit_to_pages(1, 0)
        self._sheet.repeat_rows(0)

        def style(shown: str, **more: object) -> int:
            return int(book.add_format({"num_format": shown, **more})._get_xf_index())

        # Formatted as text, a cell keeps its leading zeros and stays no formula even when someone edits it.
        self._text = style("@", bold=True, bg_color="#E7ECF2", bottom=1)
        self._day, self._moment = style("yyyy-mm-dd", **_TOP), style("yyyy-mm-dd hh:mm", **_TOP)
        self._formats = [formats.get(name, "General") for name in names]
        self._numbers = [style(shown, **_TOP) for shown in self._formats]
        self._letters = [xl_col_to_name(column) for column in range(len(names))]
        self._widths = [0] * len(names)
        self.add(names)
        self._text = style("@", text_wrap=True, **_TOP)

    def add(self, row: Sequence[object]) -> None:
        self.rows += 1
        number, cells = str(self.rows), []
        for column, cell in enumerate(row):
            if cell is None or cell == "":
                continue
            cells.append(f'<c r="{self._letters[column]}{number}" {self._content(column, cell)}</c>')
            if self.rows <= _MEASURED_ROWS:
                self._widen(column, _shown(cell, self._formats[column]))
        self._sheet.spool.write(f'<row r="{number}">{"".join(cells)}</row>')

    def finish(self) -> None:
        last = self.rows - 1, len(self._widths) - 1
        self._sheet.autofilter(0, 0, *last)
        for corner in ((0, 0), last):  # never written, but the sheet takes its extent from them
            self._sheet.write_number(*corner, 0)

    def _content(self, column: int, cell: object) -> str:
        if isinstance(cell, bool):
            return f's="{self._numbers[column]}" t="b"><v>{cell:d}</v>'
        if isinstance(cell, (int, float)):
            return f's="{self._numbers[column]}"><v>{cell:.16G}</v>'
        if isinstance(cell, datetime):
            return f's="{self._moment}"><v>{(cell - _EPOCH) / timedelta(1):.16G}</v>'
        if isinstance(cell, date):
            return f's="{self._day}"><v>{cell.toordinal() - _EPOCH.toordinal()}</v>'
        return f's="{self._text}" t="inlineStr"><is><t xml:space="preserve">{_as_xml(str(cell))}</t></is>'

    def _widen(self, column: int, shown: str) -> None:
        if (width := min(cell_len(shown[:_WIDEST]) + 3, _WIDEST)) > self._widths[column]:
            self._widths[column] = width
            self._sheet.set_column(column, column, width)


@lru_cache(maxsize=4096)
def _as_xml(text: str) -> str:
    return escape(_CODED.sub(lambda found: f"_x{ord(found[0]):04X}_", _cut(text, _CELL_LENGTH)), quote=False)


def _shown(cell: object, number_format: str) -> str:
    """Text about as wide as the cell will be."""
    if not isinstance(cell, float):
        return str(cell)
    return f"{cell:.6f}" if number_format == "General" else max(f"{cell:,.2f}", number_format, key=len)


def _free_name(title: str, taken: list[str]) -> str:
    """Excel forbids some marks in a sheet's name, ignores its case, and keeps "History" for itself."""
    stem = re.sub(r"[\[\]:*?/\\]", " ", printable(title)).strip(" '") or "Sheet"
    used = {"history", *map(str.lower, taken)}
    name, number = _cut(stem, _NAME_LENGTH), 1
    while name.lower() in used:
        number += 1
        name = f"{_cut(stem, _NAME_LENGTH - len(f' ({number})'))} ({number})"
    return name


def _cut(text: str, most: int) -> str:
    """Excel counts in UTF-16, where an emoji is two."""
    if len(text) * 2 <= most or len(units := text.encode("utf-16-le")) <= most * 2:
        return text
    return units[: (most - 1) * 2].decode("utf-16-le", "ignore") + "…"
