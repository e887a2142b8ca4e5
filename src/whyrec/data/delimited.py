"""Bytes of a CSV or TSV file to a table of text, less the titles above it and the totals below."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import get_args

import charset_normalizer
import clevercsv
import polars as pl

from whyrec.data.cells import trimmed
from whyrec.data.config import TableConfig
from whyrec.data.numbers import parse_number
from whyrec.data.raw import RawTable, distinct_names
from whyrec.data.reshaping_config import Separator
from whyrec.data.schema import USUAL_NAMES, name_key
from whyrec.errors import DataError

# Left to choose among all code pages, charset-normalizer misreads short Western files.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_SAMPLE_CHARACTERS = 16_000
_EDGE_ROWS = 50  # how far titles and footers may reach into a file
_SEPARATOR_HINT = re.compile(r'"?sep=."?\n')  # a first line for Excel, not part of the table
_TOTAL = re.compile(r"(?:(?:grand |sub ?)?totals?|sum|summe|gesamt)(?: ?\(.*\))?:?", re.IGNORECASE)


def read_delimited(data: bytes, origin: str, config: TableConfig) -> RawTable:
    text = _decode(data, origin, config.encoding)
    separator = config.separator or _separator(text)
    header, body = _split_header(text, separator, config, origin)
    frame = _cells(body, separator, len(header), origin)
    frame.columns = distinct_names(header)

    blank = frame.select(pl.all_horizontal(pl.all().is_null())).to_series()
    end = _footer_start(frame)
    footer_rows = int((~blank[end:]).sum())
    kept = frame[:end].filter(~blank[:end])
    left_out = {"empty row": int(blank.sum()), "footer": footer_rows}
    return RawTable(origin, kept, {reason: rows for reason, rows in left_out.items() if rows}, separator)


def _decode(data: bytes, origin: str, encoding: str | None) -> str:
    match = charset_normalizer.from_bytes(data, cp_isolation=[encoding] if encoding else _ENCODINGS).best()
    if match is None:
        raise DataError(
            f"{origin} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. Save it as CSV UTF-8, "
            'or name its encoding in its section of whyrec.toml, as in encoding = "cp1251".'
        )
    text = unicodedata.normalize("NFC", str(match)).lstrip("\ufeff")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\xa0", " ").replace("\0", "")
    hint = _SEPARATOR_HINT.match(text)
    return text[hint.end() :] if hint else text


def _separator(text: str) -> str:
    sample = text[: text.find("\n", _SAMPLE_CHARACTERS) + 1 or None]
    dialect = clevercsv.Detector().detect(sample, delimiters=get_args(Separator))
    return str((dialect and dialect.delimiter) or ",")


def _records(lines: io.StringIO, separator: str, origin: str) -> Iterator[list[str]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        yield from reader
    except csv.Error:
        raise _unclosed_quote(origin) from None


def _unclosed_quote(origin: str) -> DataError:
    return DataError(f'{origin} has a quotation mark (") that never closes. Mend it, or export the file again.')


def _split_header(text: str, separator: str, config: TableConfig, origin: str) -> tuple[list[str], str]:
    lines = io.StringIO(text[:1_000_000])
    top = [
        ([cell.strip() for cell in record], lines.tell())
        for record in islice(_records(lines, separator, origin), _EDGE_ROWS)
        if "".join(record).strip()
    ]
    if not top:
        raise DataError(f"{origin} is empty. Export it again, with a row of column names at the top.")
    header, end = top[_header_position([row for row, _ in top], config)]
    return header, text[end:].rstrip("\n")


def _header_position(rows: list[list[str]], config: TableConfig) -> int:
    """The first row as full as the table's usual row, unless another is plainly a row of names."""
    known = USUAL_NAMES | {name_key(name) for name in chain(*config.columns.values())}
    filled = [sum(map(bool, row)) for row in rows]
    usual = max(Counter(filled).items(), key=lambda pair: (pair[0] > 1, pair[1], pair[0]))[0]
    # An index column, as pandas writes it, has no name.
    full = next(at for at, row in enumerate(rows) if filled[at] + (not row[0] and filled[at] > 1) >= usual)
    recognised = [len({name_key(cell) for cell in row} & known) for row in rows]
    if recognised[0] and filled[0] == 1 and filled.count(1) * 2 > len(rows):
        return 0
    candidates = recognised if not recognised[full] else recognised[: full + 1]
    return candidates.index(max(candidates)) if max(candidates) >= 2 else full


def _cells(body: str, separator: str, width: int, origin: str) -> pl.DataFrame:
    # One column more than the header has, to catch rows that are too long.
    schema = {f"column_{position}": pl.String for position in range(width + 1)}
    if not _is_regular(body, separator):
        body = _requoted(body, separator, origin)
    header = separator.join(schema)
    frame = pl.read_csv(
        f"{header}\n{body}\n".encode() if body else header.encode(),
        separator=separator,
        infer_schema=False,
        truncate_ragged_lines=True,
    ).select(trimmed(pl.col(name)).alias(name) for name in schema)
    too_long = frame.filter(pl.last().is_not_null())
    if not too_long.is_empty():
        row = separator.join(cell or "" for cell in too_long.row(0))
        raise DataError(
            f"{origin} has {width} column names, but {len(too_long):,} of its rows have more cells, such as "
            f"{row[:120]!r}. Quote the cells that contain {separator!r}, or name every column."
        )
    return frame.drop(frame.columns[-1])


def _is_regular(body: str, separator: str) -> bool:
    """Polars needs every quotation mark to open a cell, close it or be doubled."""
    cell = rf'(?:"(?:[^"]|"")*"|[^"{separator}\n]*)'
    return '"' not in body or bool(pl.Series([body]).str.contains(rf"\A{cell}(?:[{separator}\n]{cell})*\z")[0])


def _requoted(body: str, separator: str, origin: str) -> str:
    """The same cells, quoted by the book: typed files have `12" pipe` and `a, "b"`."""
    # The empty last line comes back as an empty record unless an open quote swallows it.
    *records, last = _records(io.StringIO(body + "\n\n"), separator, origin)
    if last:
        raise _unclosed_quote(origin)
    written = io.StringIO()
    csv.writer(written, delimiter=separator, lineterminator="\n").writerows(records)
    return written.getvalue().rstrip("\n")


def _footer_start(frame: pl.DataFrame) -> int:
    """A footer starts at a row of totals, or at a blank row with only lone remarks below it."""
    start = len(frame)
    if frame.width == 1:
        return start
    for position in reversed(range(max(len(frame) - _EDGE_ROWS, 1), len(frame))):
        cells = [cell for cell in frame.row(position) if cell is not None]
        if not cells or _is_total(cells, frame.width):
            start = position
        elif len(cells) > 1 or not re.search(r"[^\W\d]{4}", cells[0]):
            break
    return start


def _is_total(cells: list[str], width: int) -> bool:
    return (
        len(cells) < width
        and bool(_TOTAL.fullmatch(cells[0]))
        and all(parse_number(cell, ".") is not None or parse_number(cell, ",") is not None for cell in cells[1:])
    )
