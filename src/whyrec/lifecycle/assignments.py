"""Who was put in which group and when, from whyrec's own table or anyone's."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import polars as pl

from whyrec.batch.assignments import KEYS, SHARE, as_written, in_one_case, planned_share
from whyrec.batch.calls.previous import tables_in
from whyrec.data.columns import usual_column
from whyrec.data.config import DateOrder, TableConfig
from whyrec.data.formats.files import as_text_table, read_file
from whyrec.data.formats.frames import read_frame
from whyrec.data.schema import name_key
from whyrec.data.values.cells import by_distinct, examples, to_ids
from whyrec.data.values.dates import parse_dates
from whyrec.errors import DataError, suggestion
from whyrec.experiment import CONTROL

SPLITS = ("purpose", "owner")
_MOST_GROUPS = 20


@dataclass(frozen=True)
class Assignments:
    """`rows` has `user`, `group` and `time`, and may have `item`, `known` and the `SPLITS`.

    An `item` is one pitch or a list of them. `known` is false for a newcomer, whom no export need hold.
    """

    rows: pl.DataFrame
    experiment: str | None = None
    planned: Mapping[str, float] = field(default_factory=dict)  # by group; some or all may be unknown


def read_assignments(given: object, experiment: str | None = None, date_order: DateOrder | None = None) -> Assignments:
    """From a file, a folder of files or a frame. `experiment` chooses among several."""
    is_path = isinstance(given, str | PathLike)
    raw = read_file(Path(str(given)), TableConfig()) if is_path else read_frame(given, "assignments", TableConfig())
    table, origin = as_written(as_text_table(raw)), raw.origin if is_path else "The table of assignments"
    table = _with_own_names(table, origin)
    if "experiment" in table.columns:
        experiment = chosen(names := sorted(table["experiment"].drop_nulls().unique()), experiment, origin)
        table = table.filter(experiment=experiment) if len(names) > 1 else table
    if table.is_empty():
        raise DataError(f"{origin} has column names but no rows. Make a list with --experiment first.")
    for key in KEYS:
        if count := table[key].null_count():
            raise DataError(f"{origin} has no {key} in {count:,} of its rows. Fill them in: every account must count.")
    ids = [to_ids(table[key]) for key in ("user", "item") if key in table.columns]
    table = table.with_columns(*ids, in_one_case(table["group"]), time=_times(table["time"], origin, date_order))
    planned = _planned(table)
    _check_groups(sorted({*table["group"].unique(), *[CONTROL] * bool(planned)}), origin)
    return Assignments(table.drop("experiment", SHARE, strict=False), experiment, planned)


def chosen(names: list[str], wanted: str | None, origin: str) -> str | None:
    if wanted is None and len(names) > 1:
        raise DataError(f"{origin} holds several experiments: {', '.join(names[:10])}. Name one with --experiment.")
    if wanted is not None and names and wanted not in names:
        raise DataError(f"{origin} holds no experiment {wanted!r}. {suggestion(wanted, names)}")
    return wanted or next(iter(names), None)


def _with_own_names(table: pl.DataFrame, origin: str) -> pl.DataFrame:
    by_key = {name_key(name): name for name in reversed(table.columns)}
    found = {own: by_key.get(name_key(own)) for own in (*KEYS, "item", *SPLITS, "experiment", SHARE)}
    for role in ("user", "time", "item"):
        found[role] = found[role] or usual_column("events", role, set(table.columns) - set(found.values()))
    if table.width >= len(KEYS) and in_one_case(table.to_series(1)).eq(CONTROL).any():  # other names, in that order
        found |= {
            key: name
            for key, name in zip(KEYS, table.columns, strict=False)
            if not found[key] and name not in found.values()
        }
    if lacking := [key for key in KEYS if not found[key]]:
        raise DataError(
            f"{origin} has no column {lacking[0]!r} among {', '.join(table.columns[:12])}. Assignments need "
            f"`user`, `group` and `time`, and come before the export: whyrec effect ASSIGNMENTS DATA."
        )
    return table.select(pl.col(name).alias(own) for own, name in found.items() if name)


def _times(cells: pl.Series, origin: str, order: DateOrder | None) -> pl.Series:
    try:
        times = by_distinct(cells, lambda own: parse_dates(own, order))
    except DataError:
        raise DataError(
            f"{origin} has times such as {examples(cells)}, which can be read in more than one way. "
            "Write them like 2026-03-31, or give --date-order."
        ) from None
    if times.has_nulls():
        raise DataError(f"{origin} has {examples(cells.filter(times.is_null()))} as a time. Write it like 2026-03-31.")
    return times


def _planned(table: pl.DataFrame) -> dict[str, float]:
    if SHARE not in table.columns:
        return {}
    shares = table.select("group", SHARE).unique(maintain_order=True)
    shares = shares.select("group", planned_share())
    return dict(shares.filter(pl.col(SHARE).is_between(0, 1, "none")).unique("group", keep="first").iter_rows())


def _check_groups(groups: list[str], origin: str) -> None:
    listed = ", ".join(repr(group[:30]) for group in groups[:6])
    if CONTROL not in groups:
        raise DataError(f"{origin} has no group named {CONTROL!r}, only {listed}. Give the baseline that name.")
    if len(groups) > _MOST_GROUPS:
        raise DataError(f"{origin} has {len(groups):,} groups, such as {listed}. Check its column 'group'.")


def read_listed(path: Path) -> pl.Series:
    """The users of a call list, on whichever sheets or in whichever files, or of any table."""
    tables = [table for _, table in tables_in(path)]
    found = [table[name] for table in tables if (name := usual_column("users", "user", table.columns))]
    if not found and len(tables) == 1 and tables[0].width == 1:  # bare ids, of which the first became the header
        found = [tables[0].to_series(), pl.Series(tables[0].columns)]
    if not found:
        raise DataError(f"{path.name} has no column of user ids. Name it 'user'.")
    return to_ids(as_written(pl.concat(found).to_frame("user")).to_series()).drop_nulls()
