"""Move the columns of the deals that name or describe a partner, or name an asker, to their tables."""

from whyrec.data.config import DealsConfig, setting
from whyrec.data.leaks import differs_within_deals, is_named_as_late, with_deal_ids
from whyrec.data.owners import NEARLY_ALL, move_column, steadiness
from whyrec.data.schema import name_key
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
        elif f"{key}_title" in deals.columns:
            move_column(deals, f"{key}_title", key, tables, name="title")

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
