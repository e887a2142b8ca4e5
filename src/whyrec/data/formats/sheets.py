"""The sheets of a workbook, as tables."""

import io
import logging
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce

import fastexcel
import polars as pl

from whyrec.data.config import TableConfig, setting
from whyrec.data.formats.frames import tidy
from whyrec.data.formats.layout import EDGE_ROWS, find_header, recognised, table_below
from whyrec.data.formats.limits import MOST_SHEET_CELLS, check_shape, check_unpacked
from whyrec.data.raw import RawTable
from whyrec.data.schema import name_key
from whyrec.errors import DataError, suggestion

_ZIP_START = b"PK\x03\x04"
WORKBOOK_STARTS = (_ZIP_START, b"\xd0\xcf\x11\xe0")
_FAR_COLUMN = re.compile(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>')
_LAST_ROW = re.compile(rb'.*<c r="[A-Z]+(\d{1,9})"[^>/]*>', re.DOTALL)
_MIDNIGHT = " 00:00:00"

logging.getLogger("fastexcel").addHandler(logging.NullHandler())  # or it prints a warning for each empty column


class Workbook:
    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        with self._reading():
            if data.startswith(_ZIP_START):
                _check_size(data, name)
            self._reader = fastexcel.read_excel(data)

    @property
    def sheet_names(self) -> list[str]:
        return self._reader.sheet_names

    def sheet_named(self, wanted: str) -> str | None:
        names = sorted(self._reader.sheet_names, key=lambda name: name != wanted)
        return next((name for name in names if name_key(name) == name_key(wanted)), None)

    def read(self, config: TableConfig, table: str | None) -> RawTable:
        with self._reading():
            sheet, notes = self._choose(config, table)
            origin = self.name if len(self._reader.sheet_names) == 1 else f"{self.name}, sheet {sheet}"
            grid = self._grid(sheet)[0]
            check_shape(*grid.shape, origin)
            header, above = find_header(_top(grid), config, origin)
            lines = pl.int_range(above + 1, len(grid) + 1, dtype=pl.UInt32, eager=True)
            header += [""] * (grid.width - len(header))
            raw = table_below(header, grid[above:], lines, config, origin)
            exact = self._fractions(sheet, grid, raw)
            self._refuse_mixed_marks(sheet, grid, origin, header)
        columns = [exact.get(values.name, _without_midnight(values)) for values in raw.frame]
        return replace(raw, frame=pl.DataFrame(columns), notes=(*notes, *raw.notes))

    def _choose(self, config: TableConfig, table: str | None) -> tuple[str, list[str]]:
        """The stated sheet, or the one named after the table, or the only one that looks like a table."""
        names = self._reader.sheet_names
        if config.sheet is not None:
            if stated := self.sheet_named(config.sheet):
                return stated, []
            raise DataError(f"{self.name} has no sheet {config.sheet!r}. {suggestion(config.sheet, names)}")
        if plain := names[0] if len(names) == 1 else table and self.sheet_named(table):
            return plain, []
        grids = {name: self._grid(name, EDGE_ROWS) for name in names}
        tops = {name: _top(grid) for name, (grid, is_visible) in grids.items() if is_visible}
        filled = [name for name, top in tops.items() if any(map(any, top))]
        tables = [name for name in filled if sum(sum(map(bool, row)) > 1 for row in tops[name]) > 1]
        headed = [name for name in tables if any(recognised(row, config) >= 2 for row in tops[name])]
        first, *rivals = headed or tables or filled or names[:1]
        if rivals:
            advice = f"Set {setting('sheet', first, table)}" if table else "Save the right one as a file of its own"
            raise DataError(f"{self.name} has tables on several sheets: {', '.join([first, *rivals])}. {advice}.")
        others = [name for name in tables if name != first]
        return first, [f"Of {self.name}, the sheet {first} was read, and not {', '.join(others)}."] * bool(others)

    def _grid(self, sheet: str, rows: int | None = None) -> tuple[pl.DataFrame, bool]:
        """All as text, since a guessed type would turn 007 into 7 and NA into nothing."""
        loaded = self._reader.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=rows, dtypes="string")
        grid = pl.DataFrame(loaded) if loaded.width else pl.DataFrame()
        return tidy(grid, self.name), loaded.visible == "visible"

    def _fractions(self, sheet: str, grid: pl.DataFrame, raw: RawTable) -> dict[str, pl.Series]:
        """The columns that the sheet holds as numbers with fractions. As text, their point would be in doubt."""
        doubtful = [
            values
            for values in raw.frame
            if values.str.contains(".", literal=True).any()
            and values.cast(pl.Float64, strict=False).count() == values.count()
        ]
        if not doubtful:
            return {}
        rows = raw.line_numbers() - 1
        first = rows[0]
        loaded = self._reader.load_sheet(
            sheet, header_row=None, skip_rows=first, n_rows=rows[-1] - first + 1, schema_sample_rows=None
        )
        pairs = [(text[rows], typed) for text, typed in zip(grid, pl.DataFrame(loaded), strict=True)]
        return {
            values.name: typed[rows - first].alias(values.name)
            for values in doubtful
            for text, typed in pairs
            if typed.dtype.is_float() and text.equals(values)
        }

    def _refuse_mixed_marks(self, sheet: str, grid: pl.DataFrame, origin: str, header: list[str]) -> None:
        """Beside the typed text `2,5`, the number 1.234 would pass for 1234."""
        for place, text in enumerate(grid):
            commas, points = text.str.contains(r"\d,\d"), text.str.contains(r"^-?[1-9]\d{0,2}\.\d{3}$")
            if commas.any() and points.any():
                # Only a cell that is a number can be read as a day.
                days = self._reader.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="datetime")
                if len(numbers := text.filter(points & pl.DataFrame(days).to_series(place).is_not_null())):
                    raise DataError(
                        f"The column {header[place]!r} of {origin} has numbers such as {numbers[0]} beside text "
                        f"such as {text.filter(commas)[0][:40]!r}. Convert the text to numbers in the sheet."
                    )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
            raise DataError(
                f"{self.name} is a damaged workbook, one with a password, or a zip archive. "
                "Unpack it, or save the table in it as CSV or plain xlsx."
            ) from error


def _top(grid: pl.DataFrame) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in grid.head(EDGE_ROWS).rows()]


def _without_midnight(values: pl.Series) -> pl.Series:
    """A sheet has no type for a day alone."""
    return values.str.strip_suffix(_MIDNIGHT) if values.str.ends_with(_MIDNIGHT).all() else values


def _check_size(data: bytes, origin: str) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far out could fill the memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()), len(data), origin)
        for name in archive.namelist():
            xml = archive.read(name) if name.startswith("xl/worksheets/") else b""
            if (far := set(_FAR_COLUMN.findall(xml))) and (last := _LAST_ROW.match(xml)):
                width = max(reduce(lambda number, letter: number * 26 + letter - 64, letters, 0) for letters in far)
                check_shape(int(last[1]), width, origin, MOST_SHEET_CELLS)
