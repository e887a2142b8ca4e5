"""Move the columns of a flat sales file that describe a user or an item to the table of their owner."""

import polars as pl

from whyrec.data.table import Table, commonest
from whyrec.data.values.cells import to_text

NEARLY_ALL = 0.9


def move_to_owners(tables: dict[str, Table]) -> None:
    """Attributes move only to a table that was not given: whoever wrote one has said what belongs in it."""
    events = tables["events"]
    absent = [key for key in ("item", "user") if f"{key}s" not in tables]
    for role, owner in (("title", "item"), ("user_title", "user")):
        if role in events.columns:
            move_column(events, role, owner, tables, name="title")
    for column in list(events.attributes):
        steady = {key: steadiness(events.frame, key, column, _occasion(events, key)) for key in absent}
        key = max(absent, key=steady.__getitem__, default=None)
        if key and steady[key][0] >= NEARLY_ALL:
            move_column(events, column, key, tables)


def _occasion(events: Table, key: str) -> str:
    """Lines of one order agree on the order's own fields, which says nothing about the buyer."""
    occasions = ("basket", "time", "item") if key == "user" else ("user",)
    return next(name for name in occasions if name in events.frame.columns)


def steadiness(rows: pl.DataFrame, key: str, column: str, occasion: str) -> tuple[float, int]:
    """Of the owners seen on several occasions, the share and the number who keep one value."""
    given = rows[column].drop_nulls()
    if given.n_unique() < 2:
        return 0.0, 0
    # Owners who only ever have the prevailing value, such as a discount of 0, prove nothing.
    is_unusual = pl.col(column).ne(pl.lit(given.mode().sort().head(1)).first())
    # Whether values differ shows in the range of their hashes, which needs no set of values for each owner.
    value, seen = pl.col("value"), pl.col("seen")
    owners = (
        rows.lazy()
        .filter(pl.col(column).is_not_null())
        .select(owner=key, seen=pl.col(occasion).hash(), value=pl.col(column).hash(), unusual=is_unusual)
        .group_by("owner")
        .agg(pl.col("unusual").any(), again=seen.min() < seen.max(), steady=value.min() == value.max())
        .filter("again", "unusual")
        .collect(engine="streaming")
    )
    steady = int(owners["steady"].sum())
    return steady / max(len(owners), 1), steady


def move_column(source: Table, column: str, key: str, tables: dict[str, Table], name: str = "") -> None:
    """Give each owner its commonest value, under `name`. A column that the owners' table has is kept."""
    values = commonest(source.frame, key, column)
    source.frame = source.frame.drop(column)
    given = source.columns.pop(column, column)
    kind = source.attributes.pop(column, None)

    empty = Table(f"{key}s", source.origin, values.select(key).clear(), {key: source.columns[key]})
    owner = tables.setdefault(empty.name, empty)
    name = name or column
    if name in owner.frame.columns:
        return
    values = values.rename({column: name})
    if name == "title":
        values, kind = values.with_columns(to_text(values[name])), None
    owner.frame = owner.frame.join(values, on=key, how="full", coalesce=True)
    if kind:
        owner.attributes[name] = kind
    else:
        owner.columns[name] = given
