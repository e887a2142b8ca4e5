"""The rows of a pipeline that are neither won nor lost. They are no evidence, but they are the requests to come."""

from collections.abc import Mapping

import polars as pl

from whyrec.data.attribute_values import plain_values
from whyrec.data.config import TableConfig
from whyrec.data.schema import name_key
from whyrec.data.table import Table
from whyrec.data.values.cells import to_ids, to_text
from whyrec.data.values.flags import to_flags
from whyrec.data.values.numbers import parse_numbers, shown_decimal

ROLES = ("deal", "user", "item", "won")  # `won` holds the stage
_ENDED = r"(?i)cancel|abandon|withdr|disqualif|dropped|duplicate|expired|\bdead\b|\bclosed\b"


def open_rows(frame: pl.DataFrame) -> pl.DataFrame:
    """Of a deals table whose cells are still text. A deal that nobody pursues yet is among them."""
    won = to_flags(frame["won"])
    is_open = won.is_null() & ~frame["won"].str.contains(_ENDED).fill_null(False)
    for column in frame:
        if name_key(column.name) in ("isclosed", "closed"):
            is_open = (~to_flags(column) & ~won.fill_null(False)).fill_null(is_open)
    if "deal" in frame.columns:
        is_open &= ~frame["deal"].is_in(frame["deal"].filter(won).drop_nulls().implode()).fill_null(False)
    return frame.filter(is_open)


def as_requests(deals: Table, section: TableConfig) -> pl.DataFrame:
    """The open rows as text, with only the fields that settled deals kept."""
    rows = deals.open_rows
    if rows.is_empty():
        return pl.DataFrame()
    columns = [to_text(rows[role]) for role in ROLES if role in rows.columns]
    for name in (name for name in rows.columns if name in deals.attributes):
        values = plain_values(rows[name], section)
        if deals.attributes[name] == "number":
            values = parse_numbers(values, section.decimal or shown_decimal([values]) or deals.decimals.get(name, "."))
        columns.append(to_ids(values).alias(name))
    return pl.DataFrame(columns)


def for_model(requests: pl.DataFrame, fields: Mapping[str, str]) -> dict[str, list[str]]:
    """By column, the cells, in an order that follows from their contents."""
    kept = requests.select(name for name in requests.columns if name in ROLES or name in fields)
    return kept.fill_null("").sort(pl.all()).to_dict(as_series=False) if kept.width else {}
