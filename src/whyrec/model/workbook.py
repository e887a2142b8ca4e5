"""Write rows to an xlsx workbook as they come, within Excel's limits."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.cells import cell_len
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from whyrec.drawing import printable
from whyrec.errors import DataError

SHEET_ROWS = 1_048_576
_SHEET_COLUMNS = 16_384
_CELL_LENGTH = 32_767
_NAME_LENGTH = 31
_WIDEST = 90
_HELD_CELLS = 750_000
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
    # A workbook held in memory is the quicker to write, as it stores each text once.
    first = list(islice(rest := iter(rows), _HELD_CELLS // len(names)))
    streamed = len(first) == _HELD_CELLS // len(names)
    with TemporaryDirectory() as folder:
        try:
            with Workbook(path, {"constant_memory": streamed, "tmpdir": folder, "use_zip64": True}) as book:
                for row in chain(first, rest):
                    key = "whyrec" if parting is None else row[parting]
                    if key not in sheets or sheets[key].rows == SHEET_ROWS:
                        sheets[key] = _Sheet(book, f"No {sheet_by}" if key in (None, "") else str(key), names, formats)
                    sheets[key].add(row)
                for sheet in sheets.values():
                    sheet.finish()
                if not sheets:
                    _Sheet(book, "whyrec", names, formats)
        except FileCreateError as error:
            raise error.args[0] from None


class _Sheet:
    def __init__(self, book: Workbook, title: str, names: Sequence[str], formats: Mapping[str, str]) -> None:
        self.rows = 0
        self._sheet = book.add_worksheet(_free_name(title, [sheet.name for sheet in book.worksheets()]))
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_landscape()
        self._sheet.fit_to_pages(1, 0)
        self._sheet.repeat_rows(0)
        # Formatted as text, a cell keeps its leading zeros and stays no formula even when someone edits it.
        self._text = book.add_format({"num_format": "@", "bold": True, "bg_color": "#E7ECF2", "bottom": 1})
        self._day = book.add_format({"num_format": "yyyy-mm-dd", **_TOP})
        self._moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm", **_TOP})
        self._formats = [formats.get(name, "General") for name in names]
        self._numbers = [book.add_format({"num_format": shown, **_TOP}) for shown in self._formats]
        self._widths = [0] * len(names)
        self.add(names)
        self._text = book.add_format({"num_format": "@", "text_wrap": True, **_TOP})

    def add(self, row: Sequence[object]) -> None:
        for column, cell in enumerate(row):
            if cell is None or cell == "":
                continue
            self._write(column, cell)
            if self.rows < _MEASURED_ROWS:
                self._widen(column, _shown(cell, self._formats[column]))
        self.rows += 1

    def finish(self) -> None:
        self._sheet.autofilter(0, 0, self.rows - 1, len(self._widths) - 1)

    def _write(self, column: int, cell: object) -> None:
        if isinstance(cell, date):
            self._sheet.write_datetime(
                self.rows, column, cell, self._moment if isinstance(cell, datetime) else self._day
            )
        elif isinstance(cell, bool):
            self._sheet.write_boolean(self.rows, column, cell, self._numbers[column])
        elif isinstance(cell, (int, float)):
            self._sheet.write_number(self.rows, column, cell, self._numbers[column])
        else:
            text = str(cell)
            # XlsxWriter takes a string between <r> and </r> for XML of its own.
            is_markup = text.startswith("<r>") and text.endswith("</r>")
            self._sheet.write_string(self.rows, column, _cut(text + " " * is_markup, _CELL_LENGTH), self._text)

    def _widen(self, column: int, shown: str) -> None:
        if (width := min(cell_len(shown[:_WIDEST]) + 3, _WIDEST)) > self._widths[column]:
            self._widths[column] = width
            self._sheet.set_column(column, column, width)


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
