"""Find a column by the name that a config gives it, or by the usual names of its role."""

from collections.abc import Collection, Sequence

from whyrec.data.config import TableConfig
from whyrec.data.raw import RawTable
from whyrec.data.schema import name_key
from whyrec.data.vocabulary import name_score
from whyrec.errors import DataError, suggestion


def find_column(name: str, raw: RawTable, key: str) -> str:
    """The column that the setting `key` calls `name`, whatever the case and spacing."""
    columns = raw.frame.columns
    for column in sorted(columns, key=lambda column: column != name):
        if name_key(column) == name_key(name):
            return column
    raise DataError(f"{key} names the column {name!r}, which {raw.origin} lacks. {suggestion(name, columns)}")


def stated_columns(table: str, raw: RawTable, section: TableConfig) -> dict[str, tuple[str, ...]]:
    """By role, the file's own names."""
    return {
        role: tuple(find_column(name, raw, f"{table}.columns.{role}") for name in names)
        for role, names in section.columns.items()
    }


def usual_column(table: str, role: str, names: Collection[str], fitted: Sequence[str] = ()) -> str | None:
    """For the files of a batch: the column of whyrec's own name, of a name in `fitted`, or of the most usual one."""
    by_key = {name_key(name): name for name in sorted(names, reverse=True)}
    usual = [name for name in by_key.values() if name_score(table, role, name) > 3.6]
    own = [by_key[key] for key in map(name_key, (role, *fitted)) if key in by_key]
    return own[0] if own else max(usual, key=lambda name: name_score(table, role, name), default=None)
