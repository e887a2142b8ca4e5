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

from whyrec.data.config import TableConfig
from whyrec.data.formats.layout import EDGE_ROWS, find_header, recognised, table_below
from whyrec.data.formats.limits import LONGEST_CELL, check_shape, long_cell
from whyrec.data.formats.second_table import TITLE_ROWS, second_table_error
from whyrec.data.raw import RawTable
from whyrec.data.values.cells import trimmed
from whyrec.errors import DataError

# Left to choose among all code pages, charset-normalizer misreads short Western files.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_SAMPLE_CHARACTERS = 16_000
_PIECE = 2**24  # characters that are parsed at a time
_SEPARATOR_HINT = re.compile(r'"?sep=."?\n')  # a first line for Excel, not part of the table
_COLONS = "\x1f"  # stands in for `::`, since parsers take one character
_SPACES = [space for space in map(chr, range(0x3001)) if space.isspace()]
_PLAIN_CHARACTERS = {"\r\n": "\n", "\r": "\n", "\xa0": " ", "\0": "", "\x1a": "", "\ufeff": ""}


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
        quote = '"' if self.has_quoting else None
        reader = csv.reader(io.StringIO(text), delimiter=self.separator, skipinitialspace=True, quotechar=quote)
        try:
            for record in reader:
                yield record, reader.line_num
        except csv.Error:
            raise long_cell(self.origin) from None


def decode(data: bytes, origin: str, encoding: str | None) -> tuple[str, list[str]]:
    """The text, and a note if it was taken for Windows-1252, which other code pages can pass for."""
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
    if encoding or match.encoding != "cp1252" or not (letter := re.search(r"[^\0-\x7f]", text)):
        return text, []
    around = text[max(letter.start() - 12, 0) : letter.end() + 12]
    word = next(word for word in re.split(r'[\s,;|"]', around, flags=re.ASCII) if not word.isascii())
    return text, [f"{origin} was read as Windows-1252, which gives {word!r}. If that is wrong, set `encoding`."]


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
    return replace(table_below(header, _trimmed(grid, file), lines, config, origin), separator=separator)


def _separator(text: str, spaces_too: bool) -> str:
    head = text[: 4 * _SAMPLE_CHARACTERS]
    sample = head[: head.find("\n", _SAMPLE_CHARACTERS) + 1 or None].replace("::", "¦")
    sample = re.sub(r"(\w{20})\w+", r"\1", sample)  # the detector's time is quadratic in the length of a word
    rare = "¦" * ("¦" in sample.lstrip().partition("\n")[0]) + " " * spaces_too
    dialect = clevercsv.Detector().detect(sample, delimiters=[*",;\t|", *rare])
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
            grid = pl.concat([_parsed(piece.encode(), file, schema) for piece in _pieces(file, start)])
            return grid[: len(grid) - max(len(file.text) - end - 1, 0)]
        except (pl.exceptions.ComputeError, pl.exceptions.SchemaError):
            pass  # some rows are too long, and only the slow way can tell whether the excess is empty
    return _parsed(b"\n" + _by_the_book(file, start, end, lines_above, width), file, schema)


def _pieces(file: _Text, start: int) -> Iterator[str]:
    """Whole rows of a regular file, each piece after a line break. All at once would hold the file twice."""
    text, quotes = file.text, 0
    while start < len(text):
        counted, end = start, start + _PIECE
        while end := text.find("\n", end) + 1:
            quotes, counted = quotes + text.count('"', counted, end), end
            if quotes % 2 == 0 or not file.has_quoting:
                break
        yield "\n" + text[start : end or None]
        start = end or len(text)


def _parsed(data: bytes, file: _Text, schema: dict[str, type[pl.String]]) -> pl.DataFrame:
    return pl.read_csv(
        data,
        has_header=False,
        separator=file.separator,
        quote_char='"' if file.has_quoting else None,
        skip_lines=1,  # the line break before the rows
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
    line, source = lines_above + 1, (file.text[start:end] + "\n").split("\n")
    # The empty last line comes back as an empty record unless an open quote swallows it.
    for cells, lines_read in file.records(file.text[start:end] + "\n\n"):
        spanned = source[line - lines_above - 1 : lines_read]
        # A cell may hold line breaks, but not because some later quotation mark happened to close it.
        if len(spanned) > 1 and not _is_closed("\n".join(spanned), file.separator):
            raise DataError(
                f'{file.origin} has a quotation mark (") on line {line:,} that never closes. '
                "Mend it, or export the file again."
            )
        if any(map(str.strip, cells[width:])):
            above = source[: line - lines_above - 1][-TITLE_ROWS - 1 :]
            if not all(text.strip(file.separator) for text in above) and recognised(cells, TableConfig()) > 1:
                raise second_table_error(file.origin, line)
            raise DataError(
                f"{file.origin} has {width} column names, but line {line:,} has more cells: "
                f"{file.separator.join(cells)[:120].replace(_COLONS, '::')!r}. Quote the cells that contain "
                f"{file.separator.replace(_COLONS, '::')!r}, name every column, or remove any second table."
            )
        if file.has_quoting:
            writer.writerow(cells[:width])
        else:
            written.write(file.separator.join(cells[:width]) + "\n")
        line = lines_above + lines_read + 1
    return written.getvalue()[:-1].encode()


def _is_closed(record: str, separator: str) -> bool:
    cell = rf'(?: *"(?:[^"]|"")*+" *|(?! *")[^{separator}\n]*+)'
    return bool(re.fullmatch(rf"{cell}(?:[{separator}]{cell})*", record))


def _trimmed(grid: pl.DataFrame, file: _Text) -> pl.DataFrame:
    """Few columns need it, and to look is quicker than to copy."""
    outside_cells = "" if '"' in file.text else f"\n{file.separator}"
    loose = pl.all().str.len_bytes().min() == 0
    for space in [space for space in _SPACES if space not in outside_cells and space in file.text]:
        loose |= pl.all().str.starts_with(space).any() | pl.all().str.ends_with(space).any()
    is_loose = grid.select(loose)
    return grid.with_columns(trimmed(pl.col(flag.name)).alias(flag.name) for flag in is_loose if flag.item())


def _first_lines(grid: pl.DataFrame, first: int, may_break: bool) -> pl.Series:
    lines = pl.int_range(first, first + len(grid), dtype=pl.UInt32, eager=True)
    if not may_break:
        return lines
    breaks = grid.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))).to_series()
    return lines + breaks.cum_sum() - breaks
