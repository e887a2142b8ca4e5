"""Decide which of a file's columns is which of whyrec's."""

from collections.abc import Mapping, Sequence

from whyrec.data.clocks import is_clock
from whyrec.data.config import TableConfig, setting
from whyrec.data.raw import RawTable
from whyrec.data.schema import TABLES, name_key
from whyrec.data.values.cells import names_outcomes, to_text
from whyrec.errors import DataError, nearest, suggestion

_NO_HEADER = ' If the file has no header, name its columns there, as in column_order = ["user", "item", "rating"].'
_LONGEST_TITLE = 60  # average characters; a longer "description" is prose


def find_column(name: str, raw: RawTable, key: str) -> str:
    """The column that the setting `key` calls `name`, whatever the case and spacing."""
    columns = raw.frame.columns
    for column in sorted(columns, key=lambda column: column != name):
        if name_key(column) == name_key(name):
            return column
    raise DataError(f"{key} names the column {name!r}, which {raw.origin} lacks. {suggestion(name, columns)}")


def role_column(names: Sequence[str]) -> str:
    """The name of the column that is made of these; one column keeps its own."""
    return " + ".join(names)


def match_columns(
    table: str, raw: RawTable, config: TableConfig, offered: Sequence[str], elsewhere: Mapping[str, str]
) -> dict[str, str]:
    """whyrec's name -> the file's: as configured, or else the likeliest of the `offered` columns.

    `elsewhere` has the names under which the events or deals keep their users, items and outcomes.
    """
    schema = TABLES[table]
    matched = {
        role: find_column(role_column(names), raw, f"{table}.columns.{role}") for role, names in config.columns.items()
    }
    free = {name_key(name): name for name in reversed(offered) if name not in (*matched.values(), *raw.labels)}
    for role, usual in schema.roles.items():
        if role in matched:
            continue
        if table == "items" and "won" in elsewhere and role in ("item", "title"):
            # On a partner's form, a product is something offered.
            usual = [key for key in usual if not key.startswith("product")]
            usual = [*TABLES["deals"].roles["item"], *usual] if role == "item" else usual
        if role in elsewhere:
            usual = [role, name_key(elsewhere[role]), *usual]
        if role == "title":
            usual = [role, *names_beside(matched.get("item") or matched.get("user", "")), *usual]
        if role == "basket" and any(name_key(name).startswith("lineitem") for name in offered):
            usual = [*usual, "name"]  # as web shops head their order numbers
        candidates = [key for key in usual if key in free and _fits(table, role, raw, free[key])]
        if role == "won":  # a CRM may have both a Stage and a Status
            candidates.sort(key=lambda key: key != "won" and not names_outcomes(raw.frame[free[key]]))
        if candidates:
            matched[role] = free.pop(candidates[0])
    for role in schema.required:
        if role not in matched:
            raise DataError(_missing(table, role, raw, list(free.values())))
    return {role: matched[role] for role in schema.roles if role in matched}


def names_beside(id_column: str) -> list[str]:
    """Beside `Vendor ID`, the column `Vendor name` or `Vendor` holds the title."""
    noun = name_key(id_column).removesuffix("id").removesuffix("code")
    return [f"{noun}name", noun]


def _fits(table: str, role: str, raw: RawTable, column: str) -> bool:
    values = raw.frame[column]
    if role in TABLES[table].required:
        return True
    if values.null_count() == len(values):
        return False
    if role == "time":
        return not is_clock(values, raw)
    if name_key(column).endswith("description"):
        return to_text(values).str.len_chars().sum() <= _LONGEST_TITLE * values.count()
    return True


def _missing(table: str, role: str, raw: RawTable, unused: list[str]) -> str:
    columns = raw.frame.columns
    listed = ", ".join(repr(name[:40]) for name in columns[:20]) + ", ..." * (len(columns) > 20)
    guess = next(iter(nearest(role, unused, limit=1)), "its name")
    return (
        f"The {table} table ({raw.origin}) has no column for {role!r}; its columns are {listed}. "
        f"Rename the right one to {role!r}, or set {setting(f'columns.{role}', guess, table)}."
        + f" If it holds no {table}, set file = [] there."
        * (table not in ("events", "deals") and raw.origin != "frame")
        + _NO_HEADER * (not raw.has_header)
    )
