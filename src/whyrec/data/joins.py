"""How well the ids of one table, or the keys of a lookup, are found in another."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from whyrec.data.raw import RawTable
from whyrec.data.table import Table

_EXAMPLES = 20


@dataclass(frozen=True)
class Join:
    table: str
    column: str
    target: str  # where its ids were sought
    ids: int
    unmatched_ids: int
    unmatched_rows: int
    examples: list[str]  # the unmatched ids with most rows


def find_joins(tables: Mapping[str, Table], raws: Mapping[str, RawTable]) -> list[Join]:
    """Ids are sought in the table that lists them or, without one, in the events and deals."""
    joins = [
        _join(name, lookup.column, lookup.origin, lookup.asked, lookup.offered)
        for name, raw in raws.items()
        for lookup in raw.looked_up
    ]
    for table in tables.values():
        for role, key in (("user", "user"), ("contact", "user"), ("item", "item")):
            evidence = [name for name in ("events", "deals") if name in tables and key in tables[name].columns]
            targets = [f"{key}s"] if f"{key}s" in tables and table.name != f"{key}s" else evidence
            if role in table.columns and targets and table.name not in targets:
                known = pl.concat([tables[name].frame[key].unique() for name in targets])
                joins.append(_join(table.name, table.columns[role], " or ".join(targets), table.frame[role], known))
    return joins


def _join(table: str, column: str, target: str, asked: pl.Series, known: pl.Series) -> Join:
    counts = asked.drop_nulls().alias("id").value_counts()
    lost = counts.filter(~pl.col("id").is_in(known.drop_nulls().unique().implode()))
    examples = lost.sort("count", "id", descending=[True, False])["id"].head(_EXAMPLES).to_list()
    return Join(table, column, target, len(counts), len(lost), int(lost["count"].sum()), examples)
