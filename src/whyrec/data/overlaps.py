"""Several files as one table, in which a row that two of them hold counts once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import polars as pl

from whyrec.data.config import TableConfig
from whyrec.data.meanings import comparable_cells, in_fuller_forms, in_one_type
from whyrec.data.raw import RawTable
from whyrec.data.reading import LINES_KEPT
from whyrec.data.schema import name_key
from whyrec.errors import DataError

_OVERLAP = "also in another file"


def combine(parts: list[RawTable], config: TableConfig, table: str) -> RawTable:
    """A row counts as often as the file that has it most, so true repeats within a file stay."""
    if len(parts) == 1:
        return parts[0]
    parts = sorted(parts, key=lambda part: -part.frame.width)  # so that a shared row keeps the most cells
    origin = f"{parts[0].origin} and {len(parts) - 1:,} more"
    frames, notes = _aligned(parts, config, table)
    compared = [name for name in frames[0].columns if all(name in frame.columns for frame in frames)]
    # A column without a name numbers the rows of its own file.
    compared = [name for name in compared if not name.startswith("Unnamed: ")] or compared
    cells = [comparable_cells([frame[name] for frame in frames], config) for name in compared]
    rows = pl.concat(map(_numbered_repeats, zip(*cells, strict=True)))
    is_new = rows.select(pl.struct(pl.all()).is_first_distinct()).to_series()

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
        files={part.origin: start for part, start in zip(parts, starts, strict=True)},
    )


def _last_line(part: RawTable) -> int:
    return max([0, *part.line_numbers().tail(1), *(some[-1] for some in part.left_out_lines.values())])


def _numbered_repeats(columns: Sequence[pl.Series]) -> pl.DataFrame:
    cells = pl.DataFrame([values.alias(str(at)) for at, values in enumerate(columns)])
    return cells.with_columns(repeat=pl.int_range(pl.len()).over(cells.columns))


def _aligned(parts: list[RawTable], config: TableConfig, table: str) -> tuple[list[pl.DataFrame], list[str]]:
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
        (part.origin, {name for name in frame.columns if not name.startswith("Unnamed: ")})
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
