"""The sheets of a workbook, as tables."""

import logging
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import fastexcel
import polars as pl

from whyrec.data.config import TableConfig, setting
from whyrec.data.formats.frames import tidy
from whyrec.data.formats.layout import EDGE_ROWS, find_header, recognised, table_below
from whyrec.data.formats.limits import Budget
from whyrec.data.formats.overlaps import combine
from whyrec.data.formats.sheet_sizes import check_workbook
from whyrec.data.raw import RawTable
from whyrec.data.schema import name_key
from whyrec.errors import DataError, suggestion

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DAY_ZERO = r"^(?:1899-12-3[01]|1904-01-01) "  # on which a sheet puts a time of day, in its two date systems
_LAST_DAY = 1e7  # larger numbers are no days

logging.getLogger("fastexcel").addHandler(logging.NullHandler())  # or it prints a warning for each empty column


class Workbook:
    def __init__(self, data: bytes, name: str, budget: Budget) -> None:
        self.name = name
        with self._reading():
            check_workbook(data, name, budget)
            self._reader = fastexcel.read_excel(data)
        if not self.sheet_names:
            raise DataError(f"{name} is a workbook with no sheets. Export it again.")

    @property
    def sheet_names(self) -> list[str]:
        return self._reader.sheet_names

    @property
    def visible_sheets(self) -> list[str]:
        with self._reading():
            return [name for name in self.sheet_names if self._reader.load_sheet(name, n_rows=0).visible == "visible"]

    def sheet_named(self, wanted: str) -> str | None:
        names = sorted(self.sheet_names, key=lambda name: name != wanted)
        return next((name for name in names if name_key(name) == name_key(wanted)), None)

    def read(self, config: TableConfig, table: str | None) -> RawTable:
        """The stated sheets, or the one named after the table, or the only one that looks like a table."""
        names = self.sheet_names
        for stated in config.sheet or ():
            if not self.sheet_named(stated):
                raise DataError(f"{self.name} has no sheet {stated!r}. {suggestion(stated, names)}")
        wanted = config.sheet or (names if len(names) == 1 else [table or ""])
        with self._reading():
            if sheets := list(filter(None, map(self.sheet_named, wanted))):
                return combine([self._table(sheet, config) for sheet in sheets], config, table or "events")
            tops = {name: _top(self._grid(name, EDGE_ROWS)) for name in self.visible_sheets}
            filled = [name for name, top in tops.items() if any(map(any, top))]
            tables = [name for name in filled if sum(sum(map(bool, row)) > 1 for row in tops[name]) > 1]
            tables = [name for name in tables if name_key(name) != "summary"] or tables  # as a call list has
            headed = [name for name in tables if any(recognised(row, config) >= 2 for row in tops[name])]
            first, *rivals = headed or tables or filled or names[:1]
            if rivals:
                advice = f"Set {setting('sheet', first, table)}" if table else "Save one as a file of its own"
                raise DataError(f"{self.name} has tables on several sheets: {', '.join([first, *rivals])}. {advice}.")
            raw, others = self._table(first, config), ", ".join(name for name in tables if name != first)
        note = f"Of {self.name}, the sheet {first} was read, and not {others}."
        return replace(raw, notes=(note,) * bool(others) + raw.notes)

    def _table(self, sheet: str, config: TableConfig) -> RawTable:
        origin = self.name if len(self.sheet_names) == 1 else f"{self.name}, sheet {sheet}"
        grid = self._grid(sheet)
        header, above = find_header(_top(grid), config, origin)
        lines = pl.int_range(above + 1, len(grid) + 1, dtype=pl.UInt32, eager=True)
        raw = table_below(header and header + [""] * (grid.width - len(header)), grid[above:], lines, config, origin)
        rows = raw.line_numbers() - 1

        @cache
        def numbers() -> pl.DataFrame:
            """Only a cell that is a number can be read as a day."""
            days = self._reader.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="datetime")
            return pl.DataFrame(days)[rows].select(pl.all().is_not_null())

        def typed(text: pl.Series) -> pl.Series:
            """As text, the point of a number would be in doubt."""
            is_number = text.str.contains(r"^-?\d+\.\d+$").fill_null(False)
            if is_number.any():
                is_number = next(own for cells, own in zip(grid, numbers(), strict=True) if cells[rows].equals(text))
                exact = text.cast(pl.Float64, strict=False)
                if (is_number | (exact.abs() > _LAST_DAY)).sum() == exact.count() == text.count():
                    return exact
            doubtful = is_number & text.str.contains(r"^-?[1-9]\d{0,2}\.\d{3}$")
            if doubtful.any() and (commas := text.str.contains(r"\d,\d")).any():
                raise DataError(
                    f"The column {text.name!r} of {origin} has numbers such as {text.filter(doubtful)[0]} beside text "
                    f"such as {text.filter(commas)[0][:40]!r}. Convert the text to numbers in the sheet."
                )
            # A sheet has no type for a time of day, or for a day alone.
            if text.str.contains(_DAY_ZERO).all():
                return text.str.replace(_DAY_ZERO, "")
            return text.str.strip_suffix(" 00:00:00") if text.str.ends_with(" 00:00:00").all() else text

        return replace(raw, frame=raw.frame.with_columns(map(typed, raw.frame.select(pl.col(pl.String)))))

    def _grid(self, sheet: str, rows: int | None = None) -> pl.DataFrame:
        """All as text, since a guessed type would turn 007 into 7 and NA into nothing."""
        loaded = self._reader.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=rows, dtypes="string")
        return tidy(pl.DataFrame(loaded) if loaded.width else pl.DataFrame(), self.name)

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
