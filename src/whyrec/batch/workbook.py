"""Write rows to an xlsx workbook as they come, within Excel's limits."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from pathlib import Path

from rich.cells import cell_len
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from whyrec.batch.cover import Cover, write_cover
from whyrec.drawing import printable
from whyrec.errors import DataError
from whyrec.runtime.atomic import scratch_for

SHEET_ROWS = 1_048_576
_SHEET_COLUMNS = 16_384
_CELL_LENGTH = 32_767
_NAME_LENGTH = 31
_WIDEST = 70
_LINE, _TALLEST = 15, 409  # points
_MEASURED_ROWS = 1000
_DATES: dict[type, str] = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm"}


def write_workbook(
    path: Path,
    names: Sequence[str],
    rows: Iterable[Sequence[object]],
    sheet_by: str | None,
    formats: Mapping[str, str],
    cover: Cover | None = None,
) -> None:
    """One sheet, or one for each value of the column `sheet_by`. A full sheet goes on in another."""
    if len(names) > _SHEET_COLUMNS:
        raise DataError(f"A sheet holds {_SHEET_COLUMNS:,} columns, not {len(names):,}. Write a .csv file instead.")
    parting = None if sheet_by is None else names.index(sheet_by)
    sheets: dict[object, _Sheet] = {}
    begun: list[_Sheet] = []
    # A streamed sheet holds a file open, and there may be more owners than a process may have files.
    options = {"tmpdir": str(scratch_for(path)), "use_zip64": True, "constant_memory": parting is None and not cover}
    try:
        with Workbook(path, options) as book:
            if cover:
                write_cover(book, cover)
            for row in rows:
                key = "whyrec" if parting is None else row[parting]
                if key not in sheets or sheets[key].rows == SHEET_ROWS:
                    sheets[key] = _Sheet(book, f"No {sheet_by}" if key in (None, "") else str(key), names, formats)
                    begun.append(sheets[key])
                sheets[key].add(row)
            for sheet in begun or [_Sheet(book, "whyrec", names, formats)]:
                sheet.finish()
    except FileCreateError as error:
        raise error.args[0] from None


class _Sheet:
    def __init__(self, book: Workbook, title: str, names: Sequence[str], formats: Mapping[str, str]) -> None:
        self.rows, self._widths = 0, [0] * len(names)
        self._sheet = book.add_worksheet(_free_name(title, [sheet.name for sheet in book.worksheets()]))
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_landscape()
        self._sheet.set_margins(0.3, 0.3, 0.4, 0.4)
        self._sheet.fit_to_pages(1, 0)
        self._sheet.repeat_rows(0)
        self._formats = [formats.get(name, "General") for name in names]
        codes = dict.fromkeys([*self._formats, *_DATES.values()])
        self._styles = {code: book.add_format({"num_format": code, "valign": "top"}) for code in codes}
        # Formatted as text, a cell keeps its leading zeros and stays no formula even when someone edits it.
        self._text = book.add_format(
            {"num_format": "@", "bold": True, "bg_color": "#E7ECF2", "bottom": 1, "align": "left", "indent": 1}
        )
        self.add(names)
        self._text = book.add_format(
            {"num_format": "@", "text_wrap": True, "valign": "top", "align": "left", "indent": 1}
        )

    def add(self, row: Sequence[object]) -> None:
        # A long reason wraps, and LibreOffice does not make its row taller unasked.
        if (longest := max((len(cell) for cell in row if isinstance(cell, str)), default=0)) > _WIDEST - 8:
            self._sheet.set_row(self.rows, min(_LINE * (longest // (_WIDEST - 8) + 1), _TALLEST))
        for column, cell in enumerate(row):
            if cell is None or cell == "":
                continue
            if isinstance(cell, int | float | date):
                self._sheet.write(self.rows, column, cell, self._styles[_DATES.get(type(cell), self._formats[column])])
            elif (text := _cut(str(cell), _CELL_LENGTH)).startswith("<r>"):  # XlsxWriter would take it for markup
                self._sheet.write_rich_string(self.rows, column, text[0], text[1], text[2:], self._text)
            else:
                self._sheet.write_string(self.rows, column, text, self._text)
            if self.rows < _MEASURED_ROWS:
                self._widen(column, _shown(cell, self._formats[column]))
        self.rows += 1

    def finish(self) -> None:
        self._sheet.autofilter(0, 0, self.rows - 1, len(self._widths) - 1)

    def _widen(self, column: int, shown: str) -> None:
        if (width := min(cell_len(shown[:_WIDEST]) + 4, _WIDEST)) > self._widths[column]:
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
