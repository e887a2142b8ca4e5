"""Bytes of a CSV or TSV file to a table of text."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import charset_normalizer
import clevercsv
import polars as pl

from whyrec.data.cells import trimmed
from whyrec.data.config import TableConfig
from whyrec.data.layout import EDGE_ROWS, find_header, table_below
from whyrec.data.limits import LONGEST_CELL, check_shape, long_cell
from whyrec.data.raw import RawTable
from whyrec.errors import DataError

# Left to choose among all code pages, charset-normalizer misreads short Western files.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_SAMPLE_CHARACTERS = 16_000
_SEPARATOR_HINT = re.compile(r'"?sep=."?\n')  # a first line for Excel, not part of the table
_COLONS = "\x1f"  # stands in for `::`, since parsers take one character
_PLAIN_CHARACTERS = {"\r\n": "\n", "\r": "\n", "\xa0": " ", "\0": "", "\ufeff": ""}


@dataclass(frozen=True)
class _Text:
    text: str
    separator: str
    origin: str

    @property
    def has_quoting(self) -> bool:
        return self.separator != _COLONS

    def records(self, text: str) -> Iterator[tuple[list[str], int]]:
        """Each record's cells, and the number of lines read so far."""
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
        quoting = csv.QUOTE_MINIMAL if self.has_quoting else csv.QUOTE_NONE
        reader = csv.reader(io.StringIO(text), delimiter=self.separator, skipinitialspace=True, quoting=quoting)
        try:
            for record in reader:
                yield record, reader.line_num
        except csv.Error:
            raise long_cell(self.origin) from None


def decode(data: bytes, origin: str, encoding: str | None) -> str:
    match = charset_normalizer.from_bytes(data, cp_isolation=[encoding] if encoding else _ENCODINGS).best()
    if match is None:
        raise DataError(
            f"{origin} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. Save it as CSV UTF-8, "
            'or name its encoding in its section of whyrec.toml, as in encoding = "cp1251".'
        )
    text = unicodedata.normalize("NFC", str(match))
    for written, plain in _PLAIN_CHARACTERS.items():
        if written[0] in text:  # far quicker than a replacement that finds nothing
            text = text.replace(written, plain)
    return text


def read_delimited(text: str, origin: str, config: TableConfig) -> RawTable:
    if hint := _SEPARATOR_HINT.match(text):
        text = text[hint.end() - 1 :]
    separator = config.separator or _separator(text, spaces_too=bool(config.column_order))
    file = _Text(text.replace("::", _COLONS), _COLONS, origin) if separator == "::" else _Text(text, separator, origin)

    top = list(islice(file.records(file.text[: 2 * LONGEST_CELL]), EDGE_ROWS))
    check_shape(1, max((len(record) for record, _ in top), default=0), origin)
    header, rows_above = find_header([[cell.strip() for cell in record] for record, _ in top], config, origin)
    lines_above = top[rows_above - 1][1] if rows_above else 0
    if len(header) > 100:
        check_shape(text.count("\n"), len(header), origin)
    grid = _grid(file, lines_above, len(header))
    lines = _first_lines(grid, lines_above + 1, may_break='"' in text)
    grid = grid.select(trimmed(pl.col(name)).alias(name) for name in grid.columns)
    return replace(table_below(header, grid, lines, config, origin), separator=separator)


def _separator(text: str, spaces_too: bool) -> str:
    head = text[: 4 * _SAMPLE_CHARACTERS]
    sample = head[: head.find("\n", _SAMPLE_CHARACTERS) + 1 or None].replace("::", "¦")
    dialect = clevercsv.Detector().detect(sample, delimiters=[*",;\t|¦", *" " * spaces_too])
    return str((dialect and dialect.delimiter) or ",").replace("¦", "::")


def _grid(file: _Text, lines_above: int, width: int) -> pl.DataFrame:
    """The cells below the header, with a row for every empty line but those at the end."""
    start, end = 0, len(file.text)
    for _ in range(lines_above):
        start = file.text.find("\n", start) + 1 or end
    while end > start and file.text[end - 1] == "\n":
        end -= 1
    schema = {f"column_{position}": pl.String for position in range(width)}
    if start == end:
        return pl.DataFrame(schema=schema)
    if _is_regular(file, start):
        try:
            grid = _parsed(file.text.encode(), file, schema, lines_above)
            return grid[: len(grid) - max(len(file.text) - end - 1, 0)]
        except (pl.exceptions.ComputeError, pl.exceptions.SchemaError):
            pass  # some rows are too long, and only the slow way can tell whether the excess is empty
    return _parsed(_by_the_book(file, start, end, lines_above, width), file, schema, 0)


def _parsed(data: bytes, file: _Text, schema: dict[str, type[pl.String]], skip: int) -> pl.DataFrame:
    return pl.read_csv(
        data,
        has_header=False,
        separator=file.separator,
        quote_char='"' if file.has_quoting else None,
        skip_lines=skip,
        schema=schema,
        missing_columns="insert",
        truncate_ragged_lines=False,
    )


def _is_regular(file: _Text, start: int) -> bool:
    """Polars needs every quotation mark to open a cell, close it or be doubled, and one space between cells."""
    text, separator = file.text, file.separator
    if separator == " " and (text.startswith(" ") or "  " in text or "\n " in text):
        return False
    if not file.has_quoting or text.find('"', start) < 0:
        return True
    cell = rf'(?:"(?:[^"]|"")*"|[^"{separator}\n]*)'
    return bool(pl.Series([text[start:]]).str.contains(rf"\A{cell}(?:[{separator}\n]{cell})*\z")[0])


def _by_the_book(file: _Text, start: int, end: int, lines_above: int, width: int) -> bytes:
    """The same cells, written regularly: typed files have `12" pipe`, `a, "b"` and spare separators."""
    written = io.StringIO()
    writer = csv.writer(written, delimiter=file.separator, lineterminator="\n")
    last: list[str] = []
    line = lines_above + 1
    # The empty last line comes back as an empty record unless an open quote swallows it.
    for last, lines_read in file.records(file.text[start:end] + "\n\n"):
        if any(map(str.strip, last[width:])):
            raise DataError(
                f"{file.origin} has {width} column names, but line {line:,} has more cells: "
                f"{file.separator.join(last)[:120].replace(_COLONS, '::')!r}. Quote the cells that contain "
                f"{file.separator.replace(_COLONS, '::')!r}, or name every column."
            )
        if file.has_quoting:
            writer.writerow(last[:width])
        else:
            written.write(file.separator.join(last[:width]) + "\n")
        opened, line = line, lines_above + lines_read + 1
    if last:
        raise DataError(
            f'{file.origin} has a quotation mark (") on line {opened:,} that never closes. '
            "Mend it, or export the file again."
        )
    return written.getvalue()[:-1].encode()


def _first_lines(grid: pl.DataFrame, first: int, may_break: bool) -> pl.Series:
    lines = pl.int_range(first, first + len(grid), dtype=pl.UInt32, eager=True)
    if not may_break:
        return lines
    breaks = grid.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))).to_series()
    return lines + breaks.cum_sum() - breaks
