"""Find the table in a grid of text: titles stand above it, totals below, and empty rows anywhere."""

import re
from collections import Counter
from dataclasses import replace
from itertools import chain

import polars as pl

from whyrec.data.config import TableConfig
from whyrec.data.formats.limits import check_cells
from whyrec.data.formats.second_table import find_annex, gap_above
from whyrec.data.formats.totals import TOTAL, without_totals
from whyrec.data.raw import RawTable, distinct_names
from whyrec.data.schema import name_key
from whyrec.data.values.cells import to_text
from whyrec.data.values.numbers import is_number
from whyrec.data.vocabulary import usual_roles
from whyrec.errors import DataError

EDGE_ROWS = 50  # how far titles and footers may reach into a file
_REMARK = re.compile(
    r"(?:generated|exported|printed|downloaded)(?: by| on| at| from|:)|page \d+ of \d+$|end of report$|```$"
    r"|\(?\d[\d,]* (?:rows?|records?)(?: affected| selected)?[.)]?$|(?:source|notes?|filters?):",
    re.IGNORECASE,
)
_RULE = re.compile(r"[-=+: ]{4,}")  # as database consoles draw under the header
_DIGITS = re.compile(r"\d[\d.,]*")
_LOCKED = "(Do Not Modify) "  # how Dynamics heads its hidden columns
_ADDED = re.compile(r"__index_level_\d+__|__null_dask_index__|\(Do Not Modify\) (?:Row Checksum|Modified On)")
_TYPE = re.compile(r"(?i)(?<=\w):(?:(?:token|float)(?:_seq)?|string|int|long|double|bool(?:ean)?|datetime)$")


def recognised(row: list[str], config: TableConfig) -> int:
    """How many of these cells are usual or configured names of columns."""
    stated = {name_key(name) for name in chain(*config.columns.values())}
    return sum(name_key(cell) in stated or bool(usual_roles(_TYPE.sub("", cell))) for cell in set(row) if cell)


def find_header(top: list[list[str]], config: TableConfig, origin: str) -> tuple[list[str], int]:
    """The column names, if there are any, and how many of the grid's `top` rows come before its data."""
    places = [place for place, row in enumerate(top) if any(row)]
    if not places:
        raise DataError(f"{origin} is empty. Export it again, with a row of column names at the top.")
    rows = [top[place] for place in places]
    if names := list(config.column_order):
        found = max(max(place for place, cell in enumerate(row, 1) if cell) for row in rows[:EDGE_ROWS])
        if found > len(names) > 1 or max(map(len, rows)) < len(names):
            raise DataError(
                f"column_order names {len(names)} columns, but {origin} has {found}, as in {rows[0][:8]!r:.120}. "
                "Name every column, or set `separator` if the cells are parted wrongly."
            )
        is_header = recognised(rows[0], config) >= 2 or list(map(name_key, rows[0])) == list(map(name_key, names))
        return names, places[0] + is_header
    at = _header_position(rows[:EDGE_ROWS], config)
    if not _is_data(rows[at], rows[at + 1 :], config):
        return rows[at], places[at] + 1
    # Short rows may be data too, so only a gap or a comment shows a title.
    return [], max((n + 1 for n in range(places[at]) if re.match("$|# |```", "".join(top[n]))), default=0)


def _header_position(rows: list[list[str]], config: TableConfig) -> int:
    """The first row as full as the table's usual row, unless another is plainly a row of names."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = max(Counter(filled).items(), key=lambda pair: (pair[0] > 1, pair[1], pair[0]))[0]
    # An index column, as pandas writes it, has no name.
    full = next(at for at, row in enumerate(rows) if filled[at] + (not row[0] and filled[at] > 1) >= usual)
    known = [recognised(row, config) for row in rows]
    if known[0] and filled[0] == 1 and filled.count(1) * 2 > len(rows):
        return 0
    candidates = known if not known[full] else known[: full + 1]
    return candidates.index(max(candidates)) if max(candidates) >= 2 else full


def _is_data(row: list[str], below: list[list[str]], config: TableConfig) -> bool:
    """Whether the likeliest header is just another row: its cells are like those below, or many rows are longer."""
    later = {cell for cells in below if cells != row for cell in cells if cell}
    if len(row) < 2 or not row[0] or recognised(row, config) > 1 or recognised(list(set(row) - later), config):
        return False
    alike = 0
    for place, cell in enumerate(row):
        forms = [_DIGITS.sub("0", cells[place]) for cells in below[:EDGE_ROWS] if any(cells[place : place + 1])]
        if cell in later or (_DIGITS.search(cell) and _DIGITS.sub("0", cell) in forms):
            alike += 1
        elif cell and not _DIGITS.search(cell) and sum("0" in form for form in forms) > 0.9 * len(forms):
            return False
    longer = sum(any(cells[len(row) :]) for cells in below)
    return alike * 2 >= sum(map(bool, row)) or longer > max(len(below) // 10, 2)


def table_below(header: list[str], grid: pl.DataFrame, lines: pl.Series, config: TableConfig, origin: str) -> RawTable:
    """`grid` holds the trimmed cells under the header, and `lines` the line on which each of its rows starts."""
    names = distinct_names(header or [f"Column {place + 1}" for place in range(grid.width)])
    frame = grid.rename(dict(zip(grid.columns, names, strict=True)))
    check_cells(frame, origin)
    blank = frame.select(pl.all_horizontal(pl.all().is_null())).to_series()
    length = len(frame) - ((~blank).reverse().arg_max() or 0)
    twice = [
        f"{origin} has several columns named {given!r}. The name means the first; a later one is {names[place]!r}."
        for place, given in enumerate(header)
        if given and given in header[:place]
    ]
    raw = RawTable(origin, frame[:length], notes=tuple(twice[:3]), lines=lines[:length], has_header=bool(header))
    return plainly_named(without_totals(_body(raw, header, blank[:length], config)), config)


def _body(raw: RawTable, header: list[str], blank: pl.Series, config: TableConfig) -> RawTable:
    frame, annex = raw.frame, len(raw.frame)
    # Paged reports repeat the header, and so do files that were pasted together. A lone column may hold its own name.
    named = [(values, name) for values, name in zip(frame, header, strict=False) if name]
    repeats = pl.repeat(len(named) > 1, len(frame), eager=True)
    for values, name in named:
        if repeats.any():
            repeats &= values.eq_missing(name)
    if blank.any():
        filled = frame.select(pl.sum_horizontal(pl.all().is_not_null().cast(pl.UInt32))).to_series()
        annex = find_annex(raw, filled[: _footer_start(frame)], repeats, lambda cell: recognised([cell], config))
        titles = [at for row in repeats.arg_true() if (gap := gap_above(filled, row)) for at in range(gap + 1, row)]
        repeats = repeats.scatter(titles, True)
    if frame.width > 1 and len(frame) and _RULE.fullmatch("".join(filter(None, frame.row(0)))):
        blank = blank.scatter(0, True)
    row = pl.int_range(len(frame), dtype=pl.UInt32, eager=True)
    reasons = {"empty row": blank, "repeated header": repeats, "another table": row >= annex}
    return raw.without(reasons | {"footer": row >= _footer_start(frame[:annex])})


def _footer_start(frame: pl.DataFrame) -> int:
    """A footer starts at a row of totals or a report's remark, or at a blank row with only lone words below it."""
    start = len(frame)
    for position in reversed(range(max(len(frame) - EDGE_ROWS, 1), len(frame) if frame.width > 1 else 0)):
        cells = [cell for cell in frame.row(position) if cell is not None]
        is_total = 0 < len(cells) < frame.width and TOTAL.fullmatch(cells[0]) and all(map(is_number, cells[1:]))
        if not cells or is_total or (len(cells) <= 2 and _REMARK.match(cells[0])):
            start = position
        elif len(cells) > 1 or not re.search(r"[^\W\d]{4}", cells[0]):
            break
    return start


def plainly_named(raw: RawTable, config: TableConfig) -> RawTable:
    """Without what programs add, unless a setting names it: types in a header, row numbers and checksums."""
    settings = [*config.columns.values(), config.ignore, config.only or (), config.attributes, config.maps]
    settings += [[rule.column for rule in config.filters], *(lookup.on for lookup in config.lookups)]
    stated = {name_key(name) for name in chain(*settings)}
    free = [name for name in raw.frame.columns if name_key(name) not in stated]
    added = [raw.frame[name] for name in free if _ADDED.fullmatch(name)]
    frame = raw.frame.drop(it.name for it in added if it.name.startswith(_LOCKED) or it.dtype.is_integer())
    for name in filter(frame.columns.__contains__, free):
        is_record = name.startswith(_LOCKED) and name == frame.columns[0]
        plain = f"{name.removeprefix(_LOCKED)} ID" if is_record else _TYPE.sub("", name)
        if plain != name and plain not in frame.columns:
            values = to_text(frame[name]).str.split(" ") if name.endswith("_seq") else frame[name]
            frame = frame.with_columns(values).rename({name: plain})
    return replace(raw, frame=frame)
