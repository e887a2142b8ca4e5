"""Several files as one table, in which a row that two of them hold counts once."""

from collections import Counter
from itertools import accumulate

import numpy as np
import polars as pl

from whyrec.data.config import TableConfig
from whyrec.data.formats.alignment import aligned, comparable, roles_of
from whyrec.data.raw import RawTable
from whyrec.data.reading import LINES_KEPT
from whyrec.data.schema import ID_ROLES, name_key

_TIME = r"^(?:([\d-]+ )|0)?(\d\d?:\d\d)(?::\d\d(?:\.\d+)?)?( ?[AP]M)?$"  # as `comparable` leaves it
_SECONDS = r":\d\d:[0.]*[1-9]"
_FILE, _ROW, _EXACT = " file", " row", " exact"  # no file's column starts with a space
_LASTING = frozenset((*ID_ROLES, "kind", "quantity", "rating"))  # a status or a time of export may change


def stacked(parts: list[RawTable], config: TableConfig, table: str, align: bool = False) -> RawTable:
    """Every row of every part. Their lines run on from one to the next."""
    frames, notes = [part.frame for part in parts], list[str]()
    if align or any(frame.schema != frames[0].schema for frame in frames):
        frames, notes = aligned(parts, config, table)
    ends = [max([0, *it.line_numbers().tail(1), *map(max, it.left_out_lines.values())]) for it in parts]
    starts = list(zip(parts, accumulate(ends, initial=0), strict=False))
    left_out_lines: dict[str, list[int]] = {}
    for part, start in starts:
        for reason, some in part.left_out_lines.items():
            left_out_lines[reason] = [*left_out_lines.get(reason, []), *(start + line for line in some)][:LINES_KEPT]
    return RawTable(
        f"{parts[0].origin} and {len(parts) - 1:,} more",
        pl.concat(frames, how="diagonal", rechunk=False),
        dict(sum((Counter(part.left_out) for part in parts), Counter[str]())),
        ";" if any(part.separator == ";" for part in parts) else parts[0].separator,
        tuple(dict.fromkeys([*(note for part in parts for note in part.notes), *notes])),
        lines=pl.concat(part.line_numbers() + start for part, start in starts),
        left_out_lines=left_out_lines,
        files={name: start + before for it, start in starts for name, before in (it.files or {it.origin: 0}).items()},
        labels=frozenset(name for part in parts for name in part.labels),
        has_header=parts[0].has_header,
    )


def combine(parts: list[RawTable], config: TableConfig, table: str) -> RawTable:
    """A row counts as often as the file that has it most, so true repeats within a file stay."""
    if len(parts) == 1:
        return parts[0]
    whole, lengths = stacked(parts, config, table, align=True), [len(part.frame) for part in parts]
    # The files' columns nest, so all have those of the narrowest. One without a name numbers the rows of its file.
    own = min((it.frame.select(pl.exclude("^Unnamed: .*$", *it.labels)).columns for it in parts), key=len)
    names = [name for name in whole.frame.columns if name_key(name) in map(name_key, own)]
    rows = pl.DataFrame([comparable(whole.frame[name], config) for name in names]).with_row_index(_ROW)
    files = pl.Series(np.repeat(np.arange(len(parts), dtype=np.int32), lengths))
    rows = rows.with_columns(_merit(rows, files, parts).gather(files).alias(_FILE))
    copies = _changed_copies(rows, {name: roles_of(name, config) for name in names})
    copies = _copies(rows, names) if copies is None else copies
    return whole.without({"also in another file": rows[_ROW].is_in(copies.implode())})


def _merit(rows: pl.DataFrame, files: pl.Series, parts: list[RawTable]) -> pl.Series:
    """Each file's rank. Of a shared row, the copy with the most cells stays, or else the one from the newest export."""
    dates = [values for values in rows if _looks_like(values, r"^\d{4}-\d\d-\d\d")]

    def merit(file: int) -> tuple[int, list[str]]:
        own = slice(files.search_sorted(file), files.search_sorted(file + 1))
        return parts[file].frame.width, sorted((str(values[own].max() or "") for values in dates), reverse=True)

    return pl.Series(sorted(range(len(parts)), key=merit)).arg_sort().cast(pl.Int32)


def _changed_copies(rows: pl.DataFrame, roles: dict[str, frozenset[str]]) -> pl.Series | None:
    """Rows that were exported again, whatever became of their status and the like.

    That must explain most rows of the days that the files share, since two stores' receipts may agree by chance.
    """

    def shared_rows(name: str) -> int:
        return int(rows.select((pl.col(_FILE).min() != pl.col(_FILE).max()).over(name).sum()).item())

    times, orders = ([name for name in roles if roles[name] & wanted] for wanted in ({"time"}, {"basket", "deal"}))
    if not (when := max(times or orders, key=shared_rows, default=None)):
        return None
    names = [name for name in roles if roles[name] & _LASTING or name == when]
    is_specific = any("item" in roles[name] for name in names) or not rows.select(*names, _FILE).is_duplicated().any()
    if len(names) in (1, len(roles)) or not is_specific:
        return None
    copies = _copies(rows, names)
    return copies if 4 * len(copies) >= shared_rows(when) > 0 else None


def _copies(rows: pl.DataFrame, names: list[str]) -> pl.Series:
    """The rows that a better file has too."""
    # A spreadsheet saves times to the minute. The files with seconds stand as one, which the rest meet to the minute.
    times = [name for name in names if _looks_like(rows[name], _TIME) and _looks_like(rows[name], _SECONDS)]
    to_minute = [pl.col(name).cast(pl.String).str.replace(_TIME, "$1$2$3") for name in times]
    clocks = [pl.col(name).cast(pl.String).str.contains(_SECONDS) for name in times]
    is_exact = pl.all_horizontal(True, *((it.any() | (it.count() == 0)).over(_FILE) for it in clocks))
    is_first = pl.struct(*names, pl.int_range(pl.len()).over(*names, _FILE).alias(_ROW)).is_first_distinct()
    # Hashes come first, since comparing all rows would take several times their memory.
    may_repeat = rows.select(names).with_columns(to_minute).hash_rows().is_duplicated()
    alike = rows.with_columns(is_exact.alias(_EXACT)).filter(may_repeat)
    alike = alike.sort(_EXACT, _FILE, descending=True, maintain_order=True)
    kept = alike.filter(is_first | ~pl.col(_EXACT))
    if not alike[_EXACT].all():
        kept = kept.with_columns(*to_minute, pl.when(_EXACT).then(-1).otherwise(_FILE).alias(_FILE)).filter(is_first)
    return alike[_ROW].filter(~alike[_ROW].is_in(kept[_ROW].implode()))


def _looks_like(values: pl.Series, pattern: str) -> bool:
    return values.drop_nulls().gather_every(len(values) // 10_000 + 1).cast(pl.String).str.contains(pattern).any()
