"""A table as its file or frame gave it, before any column is understood."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl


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

    def place(self, line: int) -> tuple[str, int]:
        """The file that one of `lines` is in, and its line there."""
        files = reversed(self.files.items())
        return next(((name, line - before) for name, before in files if before < line), (self.origin, line))

    def line_numbers(self) -> pl.Series:
        return pl.int_range(1, len(self.frame) + 1, dtype=pl.UInt32, eager=True) if self.lines is None else self.lines


def distinct_names(names: Iterable[str]) -> list[str]:
    """Column names with blanks filled in and repeats numbered."""
    distinct: dict[str, None] = {}
    for position, given in enumerate(names, start=1):
        name = " ".join(given.split()) or f"Unnamed: {position}"
        while name in distinct:
            name = f"{name} ({position})"
        distinct[name] = None
    return list(distinct)
