"""Several files as one table, in which a row that two of them hold counts once."""

from collections import Counter
from dataclasses import replace
from itertools import accumulate, pairwise

import polars as pl

from whyrec.data.config import TableConfig
from whyrec.data.formats.meanings import comparable_cells, in_fuller_forms, in_one_type
from whyrec.data.raw import RawTable
from whyrec.data.reading import LINES_KEPT
from whyrec.data.schema import name_key
from whyrec.errors import DataError

_OVERLAP = "also in another file"
_TIME = r"^(?:([\d-]+ )|0)?(\d\d?:\d\d)(?::\d\d(?:\.\d+)?)?( ?[AP]M)?$"  # as `comparable_cells` leaves it
_SECONDS = r":\d\d:[0.]*[1-9]"


def combine(parts: list[RawTable], config: TableConfig, table: str) -> RawTable:
    """A row counts as often as the file that has it most, so true repeats within a file stay."""
    if len(parts) == 1:
        return parts[0]
    parts = sorted(parts, key=lambda part: -part.frame.width)  # so that a shared row keeps the most cells
    origin = f"{parts[0].origin} and {len(parts) - 1:,} more"
    frames, notes = aligned(parts, config, table)
    labels = frozenset(name for part in parts for name in part.labels)
    compared = [name for name in frames[0].columns if all(name in frame.columns for frame in frames)]
    compared = [name for name in compared if name not in labels]
    # A column without a name numbers the rows of its own file.
    compared = [name for name in compared if not name.startswith("Unnamed: ")] or compared
    cells = [comparable_cells([frame[name] for frame in frames], config) for name in compared]
    is_new = _first_copies(cells, [frame.width for frame in frames])

    starts = [0, *accumulate(map(_last_line, parts[:-1]))]
    lines = pl.concat(part.line_numbers() + start for part, start in zip(parts, starts, strict=True))
    left_out: Counter[str] = Counter()
    left_out_lines: dict[str, list[int]] = {}
    for part, start in zip(parts, starts, strict=True):
        left_out.update(part.left_out)
        for reason, some in part.left_out_lines.items():
            left_out_lines[reason] = [*left_out_lines.get(reason, []), *(start + line for line in some)][:LINES_KEPT]
    if shared := int((~is_new).sum()):
        left_out[_OVERLAP] = shared
        left_out_lines[_OVERLAP] = lines.filter(~is_new).head(LINES_KEPT).to_list()
    separators = {part.separator for part in parts}
    return RawTable(
        origin,
        pl.concat(frames, how="diagonal").filter(is_new),
        dict(left_out),
        ";" if ";" in separators else parts[0].separator,
        tuple(dict.fromkeys([*(note for part in parts for note in part.notes), *notes])),
        lines=lines.filter(is_new),
        left_out_lines=left_out_lines,
        files={
            name: start + before
            for part, start in zip(parts, starts, strict=True)
            for name, before in (part.files or {part.origin: 0}).items()
        },
        labels=labels,
    )


def _last_line(part: RawTable) -> int:
    return max([0, *part.line_numbers().tail(1), *(some[-1] for some in part.left_out_lines.values())])


def _first_copies(cells: list[list[pl.Series]], widths: list[int]) -> pl.Series:
    """Which rows no earlier file holds. `cells` has each column, file by file."""
    names = [str(at) for at in range(len(cells))]
    rows = pl.concat(
        pl.DataFrame(dict(zip(names, columns, strict=True))).with_columns(file=file, width=widths[file])
        for file, columns in enumerate(zip(*cells, strict=True))
    )
    is_first = pl.struct(*names, pl.int_range(pl.len()).over(*names, "file").alias("repeat")).is_first_distinct()
    lost = {name: files for name, columns in zip(names, cells, strict=True) if (files := _without_seconds(columns))}
    if not lost:
        alike = _may_repeat(rows.select(names))
        repeats = alike.filter(~rows[alike].select(is_first).to_series())
        return pl.repeat(True, len(rows), eager=True).scatter(repeats, False)
    # Files with seconds are compared to the second. They then stand as one file, which the rest meet to the minute.
    is_exact = ~pl.col("file").is_in(set().union(*lost.values()))
    exact, rounded = rows.with_row_index().filter(is_exact), rows.with_row_index().filter(~is_exact)
    kept = (
        pl.concat([exact.filter(is_first).with_columns(file=-1), rounded])
        .with_columns(pl.col(*lost).cast(pl.String).str.replace(_TIME, "$1$2$3"))
        .sort("width", descending=True, maintain_order=True)
        .filter(is_first)
    )
    return pl.repeat(False, len(rows), eager=True).scatter(kept["index"], True)


def _may_repeat(rows: pl.DataFrame) -> pl.Series:
    """The places of rows that share their hash. Comparing all rows would take several times their memory."""
    hashes = rows.hash_rows()
    ordered = hashes.sort()
    return hashes.is_in(ordered[1:].filter(ordered[1:] == ordered[:-1]).implode()).arg_true()


def _without_seconds(columns: list[pl.Series]) -> list[int]:
    """The files that have a column's times only to the minute, as a spreadsheet saves them, if others have seconds."""
    if not any(values.drop_nulls().head(20).cast(pl.String).str.contains(_TIME).any() for values in columns):
        return []
    exact = [values.cast(pl.String).str.contains(_SECONDS).any() for values in columns]
    return [file for file, values in enumerate(columns) if values.count() and not exact[file]] if any(exact) else []


def aligned(parts: list[RawTable], config: TableConfig, table: str) -> tuple[list[pl.DataFrame], list[str]]:
    """The frames, with one name and one type for each column. An export may gain columns, but not swap them."""
    spellings: dict[str, str] = {}
    frames = []
    for part in parts:
        keys = Counter(map(name_key, part.frame.columns))
        names = [
            spellings.setdefault(name_key(name), name) if keys[name_key(name)] == 1 else name
            for name in part.frame.columns
        ]
        frames.append(part.frame.rename(dict(zip(part.frame.columns, names, strict=True))))
    named = [
        (part.origin, {name for name in frame.columns if not name.startswith("Unnamed: ")} - part.labels)
        for part, frame in zip(parts, frames, strict=True)
    ]
    notes = []
    for (narrow, few), (wide, many) in pairwise(sorted(named, key=lambda pair: len(pair[1]))):
        if few - many or not few:
            raise DataError(
                f"{narrow} has {_listed(few - many) or 'no named columns'} where {wide} has {_listed(many - few)}. "
                "Give the files of one table the same column names, or leave one out of `file`."
            )
        if many - few:
            notes.append(f"{narrow} lacks {_listed(many - few)}, which {wide} has. Its rows go without.")
    renamed = [replace(part, frame=frame) for part, frame in zip(parts, frames, strict=True)]
    for name in dict.fromkeys(name for frame in frames for name in frame.columns):
        having = [part for part in renamed if name in part.frame.columns]
        typed = in_one_type(name, having, config, table)
        columns, on_ids = in_fuller_forms(typed, [part.origin for part in having], config)
        notes += on_ids
        alike = iter(columns)
        frames = [frame.with_columns(next(alike)) if name in frame.columns else frame for frame in frames]
    return frames, notes


def _listed(names: set[str]) -> str:
    return ", ".join(repr(name[:40]) for name in sorted(names)[:5])
