"""A finished call list, and the ways to write it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from whyrec.batch.calls.summary import Summary
from whyrec.batch.export import SUFFIXES, Covering, format_of, write_table, write_tables
from whyrec.batch.holdback import Holdback
from whyrec.data.formats.files import table_files
from whyrec.data.schema import name_key
from whyrec.drawing import printable
from whyrec.errors import DataError, QueryError
from whyrec.runtime.atomic import OWNER_ONLY_FOLDER
from whyrec.tabular import Cells, Tabular

PERCENT, MONEY, SCORE = "0.0%", "#,##0.00", "0.00"
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_NAME_BYTES = 120


@dataclass(frozen=True, repr=False)
class CallList(Tabular):
    """A table of calls, or of partners for open deals. A column that the data cannot fill is left out.

    - `user`, `name` and the carried columns: the customer.
    - `account_value`, `account_margin`: the sums of the expected values and margins in their list.
    - `rank`, `purpose`, `item`, `title`, `reason`, `score`: what to offer, and why.
    - `replaces`: the product out of stock that it stands in for. `offer`: `reorder` or `first order`.
    - `status`, with `previous`: `new`, `taken up` or `pitched before`.
    - `quantity`: for a product that they have ordered, the weighted median of their last six orders and its usual
      quantity. For another, its usual one times the size of their lines. It never exceeds the stock.
    - `price`: the same of what they paid, moved as the product's price has moved; or else today's price.
    - `margin`: on the whole quantity. `chance`: of a purchase in the model's period, with or without a call.
    - `expected_value`, `expected_margin`: the chance times the order's value, and times its margin.
    - `data_until`: the last day of the data, which `previous` reads.

    For open deals, a row has the `deal`, its customer, `stage`, fields and `pursued_by`; then `rank`, `item`, `title`,
    `win_chance`, `reason` and `score`.
    """

    columns: Mapping[str, type]
    rows: Sequence[Sequence[object]]
    lists: int  # the customers or deals that have rows
    by: str | None = None
    notes: tuple[str, ...] = ()
    list_notes: Counter[str] = field(default_factory=Counter)  # the notes of single lists, and how many had each
    formats: Mapping[str, str] = field(default_factory=dict)  # by column, how a workbook shows its numbers
    summary: Summary | None = None  # of a workbook's first sheet
    carried: Sequence[str] = ()  # the customers' own columns, but for their names
    holdback: Holdback | None = None  # of an experiment; the rows lack its control group

    def by_user(self) -> dict[str, list[dict[str, Any]]]:
        """Each customer's rows, by column."""
        grouped: dict[str, list[dict[str, Any]]] = {}
        for row in self.rows:
            grouped.setdefault(str(row[0]), []).append(dict(zip(self.columns, row, strict=True)))
        return grouped

    @property
    def _cover(self) -> Covering | None:
        return partial(self.summary.of, list(self.columns), self.by, self.notes) if self.summary else None

    def _cells(self) -> Cells:
        return Cells(self.columns, self.rows)

    def to_dict(self) -> dict[str, Any]:
        """`by`, `columns`, `notes`, the number of `accounts`, and the `rows` by column."""
        rows = [dict(zip(self.columns, map(plain_cell, row), strict=True)) for row in self.rows]
        about = {"by": self.by, "columns": list(self.columns), "accounts": self.lists}
        return about | {"rows": rows, "notes": list(self.notes)}

    def write(self, path: str | PathLike[str]) -> None:
        """One file. A workbook has a summary, then a sheet for each value of `by`."""
        if self.holdback:
            format_of(path)
            self.holdback.keep(Path(path))
        write_table(path, self.columns, self.rows, self.by, self.formats, self._cover)

    def write_each(self, folder: str | PathLike[str], format: str = "xlsx") -> list[Path]:
        """A file for each value of `by`. Returns the tables that were in the folder already, and are not of these."""
        if self.by is None:
            raise QueryError("A file for each owner needs the column that names the owner. Give it as --by.")
        if f".{format}" not in SUFFIXES:
            raise DataError(f"There is no format {format!r}. Give one of {', '.join(s[1:] for s in SUFFIXES)}.")
        parts: dict[object, list[Sequence[object]]] = {}
        at, root = list(self.columns).index(self.by), Path(folder)
        for row in self.rows:
            parts.setdefault(row[at], []).append(row)
        make_folder(root)
        if self.holdback:
            self.holdback.keep(root)
        names: set[str] = set()
        tables: dict[str | PathLike[str], list[Sequence[object]]] = {}
        for owner, rows in parts.items():
            name = free_file_name(f"No {self.by}" if owner is None else str(owner), format, names)
            tables[root / name] = rows
        write_tables(tables, self.columns, self.by, self.formats, self._cover)
        return [file for file in table_files(root) if file.name.casefold() not in names]

    def __repr__(self) -> str:
        return f"<whyrec.CallList: {self.lists:,} lists, {len(self.rows):,} rows>"


def plain_cell(cell: object) -> Any:
    return cell.isoformat() if isinstance(cell, date) else cell


def heading(name: str, own: Sequence[str], whose: str = "customer") -> str:
    """A column of the data gives way to one of the list's own, which a later run must be able to find."""
    return f"{whose} {name}" if name_key(name) in map(name_key, own) else name


def by_owner(owner: str | None) -> tuple[bool, str, str]:
    """A sorting key: by name, and those with no owner last."""
    return owner is None, (owner or "").casefold(), owner or ""


def make_folder(root: Path) -> None:
    try:
        root.mkdir(OWNER_ONLY_FOLDER, parents=True, exist_ok=True)
    except OSError as error:
        raise DataError(f"Cannot make the folder {root}: {error.strerror}. Choose another name.") from None


def free_file_name(owner: str, format: str, taken: set[str]) -> str:
    """Takes one that is safe on any system, and never hidden, nor read as a lock file or an option."""
    stem = " ".join(re.sub(r'[<>:"/\\|?*]', " ", printable(owner)).split()).lstrip(" ._~$-")
    stem = stem.encode()[:_NAME_BYTES].decode(errors="ignore").rstrip(" .") or "Unnamed"
    stem = _DEVICE.sub(r"\1_\2", stem, count=1) if _DEVICE.match(stem) else stem
    name, number = f"{stem}.{format}", 1
    while name.casefold() in taken:
        number += 1
        name = f"{stem} ({number}).{format}"
    taken.add(name.casefold())
    return name
