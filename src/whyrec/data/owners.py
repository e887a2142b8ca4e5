"""Move the columns of a flat sales file that describe a user or an item to the table of their owner."""

import polars as pl

from whyrec.data.schema import name_key
from whyrec.data.table import Table, commonest

_NEARLY_ALL = 0.9


def move_to_owners(tables: dict[str, Table]) -> None:
    """Attributes move only to a table that was not given: whoever wrote one has said what belongs in it."""
    events = tables["events"]
    absent = [key for key in ("item", "user") if f"{key}s" not in tables]
    if "title" in events.frame.columns:
        _move(events, "title", "item", tables)
    for column in list(events.attributes):
        steadiness = {key: _steadiness(events.frame, key, column) for key in absent}
        key = max(absent, key=steadiness.__getitem__, default=None)
        if key and steadiness[key][0] >= _NEARLY_ALL:
            _move(events, column, key, tables)


def _steadiness(events: pl.DataFrame, key: str, column: str) -> tuple[float, int]:
    """Of the owners seen on several occasions, the share and the number who keep one value."""
    given = events[column].drop_nulls()
    if given.n_unique() < 2:
        return 0.0, 0
    # Owners who only ever have the prevailing value, such as a discount of 0, prove nothing.
    is_unusual = pl.col(column).ne(pl.lit(given.mode().sort().head(1)).first()).any()
    # Lines of one order agree on the order's own fields, which says nothing about the buyer.
    occasions = ("basket", "time", "item") if key == "user" else ("user",)
    occasion = next(name for name in occasions if name in events.columns)
    owners = (
        events.lazy()
        .filter(pl.col(column).is_not_null())
        .group_by(key)
        .agg(seen=pl.col(occasion).n_unique(), values=pl.col(column).n_unique(), unusual=is_unusual)
        .filter(pl.col("seen") > 1, "unusual")
        .collect()
    )
    steady = int((owners["values"] == 1).sum())
    return steady / max(len(owners), 1), steady


def _move(events: Table, column: str, key: str, tables: dict[str, Table]) -> None:
    values = commonest(events.frame, key, column)
    events.frame = events.frame.drop(column)
    given = events.columns.pop(column, column)
    kind = events.attributes.pop(column, None)

    empty = Table(f"{key}s", events.origin, values.select(key).clear(), {key: events.columns[key]})
    owner = tables.setdefault(empty.name, empty)
    if kind and key == "user" and _names_the_user(column, events.columns[key]):
        values, column, kind = values.rename({column: "title"}), "title", None
    if column in owner.frame.columns:
        return
    owner.frame = owner.frame.join(values, on=key, how="full", coalesce=True)
    if kind:
        owner.attributes[column] = kind
    else:
        owner.columns[column] = given


def _names_the_user(column: str, id_column: str) -> bool:
    noun = name_key(id_column).removesuffix("id")
    return name_key(column) in (noun, f"{noun}name")
