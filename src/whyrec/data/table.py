"""A table on its way into a Dataset, with an account of every row that it loses."""

from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from whyrec.data.config import DecimalMark
from whyrec.data.reading import LINES_KEPT, TableReading
from whyrec.data.schema import AttributeKind
from whyrec.data.values.cells import distinct_ids


@dataclass
class Table:
    name: str
    origin: str
    frame: pl.DataFrame
    columns: dict[str, str]  # whyrec's name -> the file's
    attributes: dict[str, AttributeKind] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    lines: pl.Series | None = None  # by row, its line in the file, for as long as the rows are the file's
    left_out_lines: dict[str, list[int]] = field(default_factory=dict)
    open_rows: pl.DataFrame = field(default_factory=pl.DataFrame)  # of deals; their cells are still text
    receipts: pl.DataFrame = field(default_factory=pl.DataFrame)  # see `Dataset`
    decimals: dict[str, DecimalMark] = field(default_factory=dict)  # the mark that a column of numbers was read with
    extremes: dict[str, list[tuple[float, str]]] = field(default_factory=dict)  # see `Dataset`
    respelled: dict[str, dict[str, str]] = field(default_factory=dict)  # see `Dataset`
    _hashed: dict[str, tuple[pl.Series, pl.Series]] = field(default_factory=dict)

    def distinct(self, name: str) -> pl.Series:
        """A column's filled values, once each. To see that it has not changed is ten times quicker than to hash it."""
        values = self.frame[name]
        if name not in self._hashed or not self._hashed[name][0].equals(values, check_dtypes=True):
            self._hashed[name] = values, distinct_ids(values)
        return self._hashed[name][1]

    def take_frame(self) -> pl.DataFrame:
        """Hand the rows over and keep no hold on them, so that they can be freed column by column."""
        frame, self.frame, self._hashed = self.frame.clone(), self.frame.clear(), {}
        return frame

    def leave_out(self, rows: pl.Expr | pl.Series, reason: str) -> None:
        mask = (rows if isinstance(rows, pl.Series) else self.frame.select(rows).to_series()).fill_null(False)
        if count := int(mask.sum()):
            self.left_out[reason] += count
            self.frame = self.frame.filter(~mask)
            self.note_lines(mask, reason)
            self.lines = None if self.lines is None else self.lines.filter(~mask)

    def note_lines(self, rows: pl.Series, reason: str) -> None:
        if self.lines is not None:
            lines = [*self.left_out_lines.get(reason, ()), *self.lines.filter(rows).head(LINES_KEPT)]
            self.left_out_lines[reason] = sorted(lines)[:LINES_KEPT]

    def reading(self) -> TableReading:
        return TableReading(
            table=self.name,
            origin=self.origin,
            rows_read=len(self.frame) + self.left_out.total(),
            rows_kept=len(self.frame),
            columns=dict(self.columns),
            attributes=dict(self.attributes),
            left_out=dict(self.left_out),
        )


def commonest(frame: pl.DataFrame, key: str, column: str) -> pl.DataFrame:
    """Each key's commonest value. Ties go to the least, so row order plays no part."""
    counts = frame.select(key, value=pl.col(column)).drop_nulls().group_by(key, "value").len()
    ranked = counts.sort("len", "value", descending=[True, False])
    return ranked.unique(key, keep="first").select(key, pl.col("value").alias(column))
