"""What was read, how it was understood, and what was left out."""

from dataclasses import dataclass, field

LINES_KEPT = 20  # for each reason to leave rows out


@dataclass(frozen=True)
class TableReading:
    table: str
    origin: str  # a file's name, or "frame"
    rows_read: int
    rows_kept: int
    columns: dict[str, str]  # whyrec's name -> the file's
    attributes: dict[str, str]  # column -> kind
    left_out: dict[str, int]  # reason -> rows; these and rows_kept add up to rows_read
    # Only `inspect` gives these: reason -> its first lines, as `week-2.csv:14` if there are several files.
    lines: dict[str, list[int | str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Reading:
    tables: list[TableReading] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    suspect_items: list[str] = field(default_factory=list)  # kept, but they look like fees or postage
    id_types: dict[str, str] = field(default_factory=dict)  # "user" or "item" -> its Polars type, unless text

    def names_of(self, role: str) -> list[str]:
        """What the files called this column."""
        return [table.columns[role] for table in self.tables if role in table.columns]
