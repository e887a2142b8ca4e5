"""Find the table in a grid of text: titles stand above it, totals below, and empty rows anywhere."""

import re
from collections import Counter
from itertools import chain

import polars as pl

from whyrec.data.config import TableConfig
from whyrec.data.formats.limits import check_cells
from whyrec.data.formats.second_table import find_second_table, gap_above, is_annex, second_table_error
from whyrec.data.formats.totals import TOTAL, find_totals
from whyrec.data.raw import RawTable, distinct_names
from whyrec.data.reading import LINES_KEPT
from whyrec.data.schema import USUAL_NAMES, name_key
from whyrec.data.values.numbers import is_number
from whyrec.errors import DataError

EDGE_ROWS = 50  # how far titles and footers may reach into a file
_REMARK = re.compile(
    r"(?:generated|exported|printed|downloaded)(?: by| on| at| from|:)|page \d+ of \d+$|end of report$|```$"
    r"|\(?\d[\d,]* (?:rows?|records?)(?: affected| selected)?[.)]?$|(?:source|notes?|filters?):",
    re.IGNORECASE,
)
_RULE = re.compile(r"[-=+: ]{4,}")  # as database consoles draw under the header
_LOCKED = "(Do Not Modify) "  # how Dynamics heads its hidden columns


def recognised(row: list[str], config: TableConfig) -> int:
    """How many of these cells are usual or configured names of columns."""
    keys = {name_key(cell) for cell in row}
    return len(keys & USUAL_NAMES | keys & {name_key(name) for name in chain(*config.columns.values())})


def find_header(top: list[list[str]], config: TableConfig, origin: str) -> tuple[list[str], int]:
    """The column names, and how many of the grid's `top` rows come before its data."""
    places = [place for place, row in enumerate(top) if any(row)]
    if not places:
        raise DataError(f"{origin} is empty. Export it again, with a row of column names at the top.")
    rows = [top[place] for place in places]
    if config.column_order:
        _check_order(rows, len(config.column_order), origin)
        names = list(config.column_order)
        is_header = recognised(rows[0], config) >= 2 or list(map(name_key, rows[0])) == list(map(name_key, names))
        return names, places[0] + is_header
    position = _header_position(rows, config)
    return rows[position], places[position] + 1


def _check_order(rows: list[list[str]], stated: int, origin: str) -> None:
    found = max(max(place for place, cell in enumerate(row, 1) if cell) for row in rows)
    if found > stated or max(map(len, rows)) < stated:
        raise DataError(
            f"column_order names {stated} columns, but {origin} has {found}, as in {rows[0][:8]!r:.120}. "
            "Name every column, or set `separator` if the cells are parted wrongly."
        )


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


def table_below(header: list[str], grid: pl.DataFrame, lines: pl.Series, config: TableConfig, origin: str) -> RawTable:
    """`grid` holds the trimmed cells under the header, and `lines` the line on which each of its rows starts."""
    frame = grid.rename(dict(zip(grid.columns, distinct_names(header), strict=True)))
    check_cells(frame, origin)
    blank = frame.select(pl.all_horizontal(pl.all().is_null())).to_series()
    repeats, annex = _repeats_header(frame, header), len(frame)
    if blank.any():
        repeats, annex = _sections(frame, repeats, lines, config, origin)
    end = _footer_start(frame[:annex])
    reasons = {"empty row": blank, "repeated header": repeats}
    if frame.width > 1 and len(frame) and _RULE.fullmatch("".join(filter(None, frame.row(0)))):
        reasons["empty row"] = blank = blank.scatter(0, True)
    dropped = {reason: lines.filter(rows) for reason, rows in reasons.items()}
    dropped["footer"] = lines[end:annex].filter(~blank[end:annex])
    dropped["another table"] = lines[annex:].filter(~(blank | repeats)[annex:])
    frame, lines = frame[:end], lines[:end]
    if (unwanted := (blank | reasons["repeated header"])[:end]).any():
        frame, lines = frame.filter(~unwanted), lines.filter(~unwanted)
    totals, doubtful = find_totals(frame)
    kept = [
        f"Line {lines[row]:,} of {origin} looks like a total, but does not add up, and was kept. "
        "If it is one, delete it or leave it out with `filters`."
        for row in doubtful
    ]
    if totals:
        dropped["total"] = lines.gather(totals)
        is_data = pl.repeat(True, len(frame), eager=True).scatter(totals, False)
        frame, lines = frame.filter(is_data), lines.filter(is_data)
    twice = [
        f"{origin} has several columns named {given!r}. The name means the first; a later one is {name!r}."
        for place, (given, name) in enumerate(zip(header, frame.columns, strict=True))
        if given and given in header[:place]
    ]
    frame, notes = _unlocked(frame, config, origin)
    return RawTable(
        origin,
        frame,
        {reason: len(rows) for reason, rows in dropped.items() if len(rows)},
        notes=(*twice[:3], *kept, *notes),
        lines=lines,
        left_out_lines={reason: rows.head(LINES_KEPT).to_list() for reason, rows in dropped.items() if len(rows)},
    )


def _sections(
    frame: pl.DataFrame, repeats: pl.Series, lines: pl.Series, config: TableConfig, origin: str
) -> tuple[pl.Series, int]:
    """The repeats of the header with their titles, and the row at which the table gives way to another."""
    filled = frame.select(pl.sum_horizontal(pl.all().is_not_null().cast(pl.UInt32))).to_series()
    titles = [title for row in repeats.arg_true() if (gap := gap_above(filled, row)) for title in range(gap + 1, row)]
    names = USUAL_NAMES | {name_key(name) for name in chain(frame.columns, *config.columns.values())}
    end = _footer_start(frame)
    row = find_second_table(frame[:end], filled[:end], repeats[:end], names)
    if row is not None and not is_annex(frame, row):
        raise second_table_error(origin, lines[row])
    return repeats.clone().scatter(titles, True), (row and gap_above(filled, row)) or len(frame)


def _repeats_header(frame: pl.DataFrame, header: list[str]) -> pl.Series:
    """As paged reports do, and files that were pasted together. A lone column may well hold its own name."""
    named = [(values, name) for values, name in zip(frame, header, strict=True) if name]
    same = pl.repeat(len(named) > 1, len(frame), eager=True)
    for values, name in named:
        if same.any():
            same &= values.eq_missing(name)
    return same


def _footer_start(frame: pl.DataFrame) -> int:
    """A footer starts at a row of totals or a report's remark, or at a blank row with only lone words below it."""
    start = len(frame)
    if frame.width == 1:
        return start
    for position in reversed(range(max(len(frame) - EDGE_ROWS, 1), len(frame))):
        cells = [cell for cell in frame.row(position) if cell is not None]
        if not cells or _is_total(cells, frame.width) or (len(cells) <= 2 and _REMARK.match(cells[0])):
            start = position
        elif len(cells) > 1 or not re.search(r"[^\W\d]{4}", cells[0]):
            break
    return start


def _is_total(cells: list[str], width: int) -> bool:
    return len(cells) < width and bool(TOTAL.fullmatch(cells[0])) and all(map(is_number, cells[1:]))


def _unlocked(frame: pl.DataFrame, config: TableConfig, origin: str) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """Dynamics starts a sheet with the record's id and two columns of its own. Settings may still name them."""
    settings = [*config.columns.values(), config.ignore, config.only or (), config.attributes, config.maps]
    settings += [[rule.column for rule in config.filters], *(lookup.on for lookup in config.lookups)]
    named = {name_key(name) for name in chain(*settings)}
    locked = [name for name in frame.columns if name.startswith(_LOCKED) and name_key(name) not in named]
    own = [name for name in locked if name.removeprefix(_LOCKED) in ("Row Checksum", "Modified On")]
    first = frame.columns[0]
    id_ = f"{first.removeprefix(_LOCKED)} ID"
    if first not in locked or first in own or id_ in frame.columns:
        return frame.drop(own), ()
    return frame.drop(own).rename({first: id_}), (f"The column {first!r} of {origin} is read as {id_!r}.",)
