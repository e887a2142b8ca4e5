"""A table as its file or frame gave it, before any column is understood."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from whyrec.data.reading import LINES_KEPT


@dataclass(frozen=True)
class LookedUp:
    """The keys on the two sides of a lookup."""

    column: str
    origin: str  # the other file
    asked: pl.Series
    offered: pl.Series


@dataclass(frozen=True)
class RawTable:
    origin: str  # a file's name, or "frame"
    frame: pl.DataFrame  # text is trimmed, and an empty cell is null
    left_out: dict[str, int] = field(default_factory=dict)
    separator: str | None = None
    notes: tuple[str, ...] = ()
    lines: pl.Series | None = None  # by row, its line in the file, from 1; None if rows are simply counted
    left_out_lines: dict[str, list[int]] = field(default_factory=dict)  # reason -> its first lines
    looked_up: tuple[LookedUp, ...] = ()
    # Of several files, each one's name -> the lines before it: `lines` run on from one file to the next.
    files: dict[str, int] = field(default_factory=dict)
    labels: frozenset[str] = frozenset()  # columns from folders' names that only say where a row was filed
    has_header: bool = True  # if not, and `column_order` gave no names, they are made up

    def place(self, line: int) -> tuple[str, int]:
        """The file that one of `lines` is in, and its line there."""
        files = reversed(self.files.items())
        return next(((name, line - before) for name, before in files if before < line), (self.origin, line))

    def line_numbers(self) -> pl.Series:
        return pl.int_range(1, len(self.frame) + 1, dtype=pl.UInt32, eager=True) if self.lines is None else self.lines

    def without(self, reasons: Mapping[str, pl.Series]) -> Self:
        """Leave out the rows that each reason marks, and account for them. A row counts under its first reason."""
        lines, counts, first_lines = self.line_numbers(), dict(self.left_out), dict(self.left_out_lines)
        kept = pl.repeat(True, len(lines), eager=True)
        for reason, marked in reasons.items():
            if (rows := marked.fill_null(False) & kept).any():
                counts[reason] = counts.get(reason, 0) + int(rows.sum())
                first_lines[reason] = [*first_lines.get(reason, []), *lines.filter(rows).head(LINES_KEPT)][:LINES_KEPT]
                kept &= ~rows
        if kept.all():
            return self
        frame = self.frame.filter(kept)
        return replace(self, frame=frame, lines=lines.filter(kept), left_out=counts, left_out_lines=first_lines)


def distinct_names(names: Iterable[str]) -> list[str]:
    """Column names with blanks filled in and repeats numbered."""
    distinct: dict[str, None] = {}
    for position, given in enumerate(names, start=1):
        name = " ".join(given.split()) or f"Unnamed: {position}"
        while name in distinct or re.fullmatch(r"\*|\^.*\$", name):  # Polars would take these for patterns
            name = f"{name} ({position})"
        distinct[name] = None
    return list(distinct)
