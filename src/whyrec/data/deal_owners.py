"""Move the columns of the deals that name or describe a partner, or name an asker, to their tables."""

from whyrec.data.columns import names_beside
from whyrec.data.config import DealsConfig, setting
from whyrec.data.leaks import differs_within_deals, is_named_as_late, with_deal_ids
from whyrec.data.owners import NEARLY_ALL, move_column, steadiness
from whyrec.data.schema import TABLES, name_key
from whyrec.data.table import Table
from whyrec.errors import DataError


def move_from_deals(tables: dict[str, Table], section: DealsConfig) -> None:
    deals = tables["deals"]
    kept = {name_key(column) for column in section.keep_columns}
    for key in ("item", "user"):
        if key not in deals.columns:
            if f"{key}_title" in deals.columns:
                raise DataError(
                    f"The deals table ({deals.origin}) has a title for each {key} but no {key}. "
                    f"Set {setting(f'columns.{key}', 'its column', 'deals')}."
                )
        elif column := _title_column(deals, key, kept):
            move_column(deals, column, key, tables, name="title")

    frame = with_deal_ids(deals.frame)
    described = [
        column
        for column in deals.attributes
        if name_key(column) not in kept
        and not is_named_as_late(column)
        and differs_within_deals(frame, column)
        and steadiness(frame, "item", column, "deal")[0] >= NEARLY_ALL
    ]
    present = {name_key(name): name for name in tables["items"].frame.columns} if "items" in tables else {}
    for column in described:
        name = present.get(name_key(column), "title" if name_key(column) in ("title", "name") else column)
        move_column(deals, column, "item", tables, name=name)
    if described:
        deals.notes.append(
            f"Moved from deals to items, where that table lacked them, as they describe the partner: "
            f"{', '.join(described)}. To leave them in deals, set "
            f"{setting('keep_columns', [*section.keep_columns, *described], 'deals')}."
        )


def _title_column(deals: Table, key: str, kept: set[str]) -> str | None:
    if f"{key}_title" in deals.columns:
        return f"{key}_title"
    beside = names_beside(deals.columns[key])
    usual = [name for name in TABLES["deals"].roles[key] if not name.endswith(("id", "code", "key"))]
    for column, kind in deals.attributes.items():
        if kind != "category" or name_key(column) in kept:
            continue
        if name_key(column) in beside:
            return column
        # `Vendor` may be a third party; it names the partner only if the two go one to one.
        if name_key(column) in usual:
            pairs = deals.frame.select(key, column).drop_nulls().unique()
            if len(pairs) and min(side.n_unique() for side in pairs) >= NEARLY_ALL * len(pairs):
                return column
    return None
