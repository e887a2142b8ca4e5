"""The text of a CSV or TSV file to a table."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from math import inf
from typing import NamedTuple

import clevercsv
import numpy as np
import polars as pl

from whyrec.data.config import TableConfig
from whyrec.data.formats.layout import find_header, recognised, table_below
from whyrec.data.formats.limits import LONGEST_CELL, Budget, check_shape, long_cell
from whyrec.data.formats.quotes import is_regular, requoted
from whyrec.data.formats.second_table import TITLE_ROWS, second_table_error
from whyrec.data.raw import RawTable
from whyrec.data.values.cells import trimmed
from whyrec.errors import DataError
from whyrec.runtime.parallel import run_all

_SAMPLE_CHARACTERS = 8_000
_COLONS = "\x1f"  # stands in for `::`, since parsers take one character
_SPACES = [space for space in map(chr, range(0x3001)) if space.isspace()]


class Piece(NamedTuple):
    data: bytes  # whole rows in UTF-8, after a line break: so no text can pass for a compressed file
    line: int  # the first row's
    breaks: int


def read_delimited(texts: Iterator[str], origin: str, config: TableConfig, budget: Budget) -> RawTable:
    first = re.sub(r'\A"?sep=."?\n', "\n", next(texts, ""))  # a line for Excel, not part of the table
    separator = config.separator or _separator(first, spaces_too=bool(config.column_order))
    file = _File(separator.replace("::", _COLONS), origin, budget)
    pieces = file.pieces(chain([first], texts))
    data, _, breaks = next(pieces)
    top = list(islice(file.records(Piece(data[: 4 * LONGEST_CELL], 1, breaks)), 1000))
    check_shape(1, max((len(cells) for _, cells in top), default=0), origin)
    header, above = find_header([cells for _, cells in top], config, origin)
    line = top[above][0] if above < len(top) else breaks + 2
    body = chain([Piece(b"\n" + b"".join(data.split(b"\n", line)[line:]), line, breaks)], pieces)
    widths = {len(cells) for _, cells in top[above:] if any(cells)}
    if (not header and len(widths) > 1) or (len(config.column_order) == 1 and widths - {1}):
        return file.as_lists(body, header)
    grid, lines = file.grid(body, len(header) or max(widths))
    return replace(table_below(header, grid, lines, config, origin), separator=separator)


def _separator(text: str, spaces_too: bool) -> str:
    head = text[: 4 * _SAMPLE_CHARACTERS]
    sample = head[: head.find("\n", _SAMPLE_CHARACTERS) + 1 or None].replace("::", "¦")
    sample = re.sub(r"(\w{20})\w+", r"\1", sample)  # the detector's time is quadratic in the length of a word
    first, _, rest = sample.strip().partition("\n")
    if " " in first and " " in rest and all(re.fullmatch(r"[a-zA-Z_]*\d[\w.]*", word) for word in rest.split()):
        return " "
    dialect = clevercsv.Detector().detect(sample, delimiters=[*",;\t|", *"¦" * ("¦" in first), *" " * spaces_too])
    return str((dialect and dialect.delimiter) or ",").replace("¦", "::")


@dataclass(frozen=True)
class _File:
    separator: str
    origin: str
    budget: Budget

    @property
    def quote(self) -> str | None:
        return None if self.separator == _COLONS else '"'

    def pieces(self, texts: Iterator[str]) -> Iterator[Piece]:
        """Written regularly, as Polars needs them."""
        line = 1
        if self.separator == " ":
            texts = (re.sub(r"(?m)^ +| +$|(?<= ) +", "", text) for text in texts)
        for text in texts:
            if not self.quote:
                text = text.replace("::", _COLONS)
            elif not is_regular(text, self.separator):  # the piece may end within a cell
                text = requoted(text + "".join(texts), self.separator, self.origin, line)
            data = b"\n" + text.encode()
            breaks = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))) - 1
            yield Piece(data, line, breaks)
            line += breaks

    def records(self, piece: Piece) -> Iterator[tuple[int, list[str]]]:
        """Each row's line and cells."""
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
        text = io.StringIO(piece.data[1:].decode(errors="ignore"))
        reader = csv.reader(text, delimiter=self.separator, quotechar=self.quote)
        line = piece.line
        try:
            for cells in reader:
                yield line, [cell.strip() for cell in cells]
                line = piece.line + reader.line_num
        except csv.Error:
            raise long_cell(self.origin) from None

    def as_lists(self, pieces: Iterable[Piece], header: list[str]) -> RawTable:
        """Lines that differ in length, such as a basket a line, as one column."""
        rows = {}
        for line, cells in chain.from_iterable(map(self.records, pieces)):
            self.budget.spend(len(cells) + 4, "cells", self.origin)  # a list costs about as much as four cells
            if any(cells) and cells != ["```"]:
                rows[line] = list(filter(None, cells))
        frame = pl.Series(header[0] if header else "Cells", list(rows.values()), pl.List(pl.String)).to_frame()
        return RawTable(self.origin, frame, lines=pl.Series(list(rows), dtype=pl.UInt32), has_header=bool(header))

    def grid(self, pieces: Iterable[Piece], width: int) -> tuple[pl.DataFrame, pl.Series]:
        """The trimmed cells, with a row for every empty line, and the line on which each row starts."""

        def checked(piece: Piece) -> Piece:
            check_shape(piece.breaks, width, self.origin, 4 * len(piece.data))
            self.budget.spend(piece.breaks * width, "cells", self.origin)
            return piece

        grids, lines = zip(*run_all(lambda piece: self._parsed(piece, width), map(checked, pieces)), strict=True)
        return pl.concat(grids), pl.concat(lines)

    def _parsed(self, piece: Piece, width: int) -> tuple[pl.DataFrame, pl.Series]:
        data, line, _ = piece
        parse = partial(
            pl.read_csv,
            data,
            skip_lines=1,
            has_header=False,
            separator=self.separator,
            quote_char=self.quote,
            schema={f"column_{place}": pl.String for place in range(width)},
            missing_columns="insert",
        )
        try:
            grid = parse(truncate_ragged_lines=False)
        except (pl.exceptions.ComputeError, pl.exceptions.SchemaError):
            self._refuse_long_rows(piece, width)
            grid = parse(truncate_ragged_lines=True, extra_columns="ignore")
        lines = pl.int_range(line, line + len(grid), dtype=pl.UInt32, eager=True)
        if has_quotes := b'"' in data:
            breaks = grid.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))).to_series()
            lines += breaks.cum_sum() - breaks
        # Few columns need trimming, and to look is quicker than to copy.
        loose, outside = pl.all().str.len_bytes().min() == 0, "" if has_quotes else f"\n{self.separator}"
        for space in [space for space in _SPACES if space not in outside and space.encode()[-1] in data]:
            loose |= pl.all().str.starts_with(space).any() | pl.all().str.ends_with(space).any()
        return grid.with_columns(
            trimmed(pl.col(it.name)).alias(it.name) for it in grid.select(loose) if it.item()
        ), lines

    def _refuse_long_rows(self, piece: Piece, width: int) -> None:
        """Spare separators do no harm, but no cell is ever cut off."""
        gap = -inf
        for line, cells in self.records(piece):
            gap = gap if any(cells) else line
            if any(cells[width:]):
                if line - gap <= TITLE_ROWS + 1 and recognised(cells, TableConfig()) > 1:
                    raise second_table_error(self.origin, line)
                separator = self.separator.replace(_COLONS, "::")
                raise DataError(
                    f"{self.origin} has {width} column names, but line {line:,} has more cells: "
                    f"{separator.join(cells)[:120]!r}. Quote the cells that contain {separator!r}, "
                    "name every column, or remove any second table."
                )
