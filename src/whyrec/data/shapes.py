"""Bring any shape of table to one row for each line of an order."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from whyrec.data.columns import find_column
from whyrec.data.config import TableConfig
from whyrec.data.formats.nested import explode_objects, holds_objects
from whyrec.data.kinds import members
from whyrec.data.raw import RawTable
from whyrec.data.schema import name_key
from whyrec.data.values.cells import to_text
from whyrec.data.values.flags import to_flags
from whyrec.errors import DataError

# The columns that unpacking adds.
ROW, ITEM, COUNT, CELL = "Row number", "Column name", "Count in list", "Cell value"
# `2× Cup`, `2 x Cup`, `Cup x 2` and `Cup (2)`; a bare `4x4 kit` is a name.
_COUNT_FIRST = r"(?P<before>\d+)(?: ?×| ?[xX*] ) ?(?P<first>.+)"
COUNTED = rf"^{_COUNT_FIRST}$|^(?P<last>.+?) (?:[x×] ?(?P<after>\d+)|\((?:[x×]|Qty:?)? ?(?P<within>\d\d?)[x×]?\))$"
_OF_ONE_LINE = ("item", "title", "quantity", "price", "amount", "rating", "review", "sensitive", "taken")


def unpacked(raw: RawTable, section: TableConfig, table: str) -> RawTable:
    for name in section.fill_down or ():
        raw = _filled_down(raw, find_column(name, raw, f"{table}.fill_down"))
    if section.shape in (None, "rows"):
        return raw
    if section.shape != "grid" and not section.unpack:
        raise DataError(f'With shape = "{section.shape}", name the columns in `unpack` under [{table}].')
    raw = replace(raw, frame=raw.frame.with_columns(raw.line_numbers().alias(ROW)), lines=raw.line_numbers())
    if section.shape == "lists":
        return _from_lists(raw, [find_column(name, raw, f"{table}.unpack") for name in section.unpack])
    return _from_numbered(raw, section.unpack, table) if section.shape == "numbered" else _from_grid(raw, section)


def _filled_down(raw: RawTable, anchor: str) -> RawTable:
    """A row without the anchor takes from above the columns that no such row fills."""
    continues = raw.frame[anchor].is_null()
    inherited = [values.name for values in raw.frame if not values.filter(continues).count()]
    above = pl.when(~continues).then(pl.int_range(pl.len())).forward_fill()
    return replace(raw, frame=raw.frame.with_columns(pl.col(name).gather(above) for name in inherited))


def with_order_fields(raw: RawTable, columns: Mapping[str, Sequence[str]]) -> RawTable:
    """Web shops write an order's buyer, status and other fields on its first line only."""
    anchors = [name for role in ("user", "status") for name in columns.get(role, ()) if raw.frame[name].has_nulls()]
    if not anchors or not columns.get("basket"):
        return raw
    frame, basket, is_later = raw.frame, columns["basket"], pl.lit(False)
    in_order = pl.all_horizontal(pl.col(name).is_not_null() for name in basket)
    for name in anchors:
        if name in columns["user"]:
            is_later |= pl.col(name).is_null() & (pl.col(name).drop_nulls().n_unique().over(basket) == 1)
        # A status that most orders lack is that of a line.
        elif 2 * frame.filter(pl.col(name).count().over(basket) == 1).height > frame.height:
            is_later |= pl.col(name).is_null() & (pl.col(name).count().over(basket) > 0)
    later = frame.select(is_later & in_order).to_series()
    if not later.any():
        return raw
    of_lines = {name for role in _OF_ONE_LINE for name in columns.get(role, ())}
    names = [
        v.name for v in frame if v.name not in of_lines and not v.dtype.is_nested() and not v.filter(later).count()
    ]
    names = list(dict.fromkeys([*names, *anchors[:1]]))
    completed = (pl.when(later).then(pl.col(n).fill_null(pl.col(n).min().over(basket))).otherwise(n) for n in names)
    note = f"{int(later.sum()):,} later lines of orders took the user and other fields of their order."
    return replace(raw, frame=frame.with_columns(completed), notes=(*raw.notes, note))


def _from_lists(raw: RawTable, names: list[str]) -> RawTable:
    if holds_objects(raw.frame[names[0]]):
        return explode_objects(raw, names[0])
    lists = [listed_items(raw.frame[names[0]]), *(members(raw.frame[name]) for name in names[1:])]
    if any((other.list.len() != lists[0].list.len()).any() for other in lists[1:]):
        raise DataError(
            f"In {raw.origin}, the lists under {' and '.join(map(repr, names))} differ in length. Mend them."
        )
    frame = raw.frame.with_columns(lists).explode(names)
    if are_counted(frame[names[0]]):
        parts = frame[names[0]].str.extract_groups(COUNTED).struct.unnest()
        name, count = (
            pl.coalesce("first", "last", frame[names[0]]),
            pl.coalesce("before", "after", "within", pl.lit("1")),
        )
        frame = frame.with_columns(parts.select(name.alias(names[0]), count.alias(COUNT)))
    return replace(raw, frame=frame, lines=frame[ROW])


def listed_items(values: pl.Series) -> pl.Series:
    """An order's products may also be written `Cup + Pot`, `Cup / Pot`, `2 Cup, 1 Pot` or `Cup:2`."""
    if values.dtype == pl.String and not values.str.contains("[;|,\n]").any():
        values = values.str.replace_all(" [+/] ", ";")
    every = (lists := members(values)).explode().drop_nulls()
    for counted in (r"^(?P<count>\d+) (?P<name>[^xX×*].*|[xX]\S.*)", r"^(?P<name>.+): ?(?P<count>\d+)$"):
        counts = every.str.extract_groups(counted).struct["count"]
        if not counts.has_nulls() and 5 * (counts == "1").sum() > len(counts):  # sizes are seldom 1
            return lists.list.eval(pl.element().str.replace(counted, "${count}× ${name}"))
    return lists


def are_counted(items: pl.Series) -> bool:
    """Products may well end in a figure, so it takes many counts, or the sign ×."""
    return items.str.contains(COUNTED).sum() > 0.5 * items.count() or items.str.contains(r"^\d+ ?× ?\D").any()


def numbered(names: Sequence[str]) -> dict[str, dict[int, str]]:
    """`Product 1` and `Product 2` as Product -> number -> column."""
    groups: dict[str, dict[int, str]] = {}
    for name in names:
        if match := re.fullmatch(r"(\D*?)[\W_]*(\d\d?)(?:(?:[ºªe]|er|st|nd|rd|th) )?[\W_]*(\D*)", name):
            groups.setdefault(f"{match[1]} {match[3]}".strip(), {})[int(match[2])] = name
    for stem in groups.keys() & set(names):  # the first has no number, or all have one name
        groups[stem] = dict(enumerate([stem, *groups[stem].values()], 1))
    return {stem: group for stem, group in groups.items() if stem and len(group) > 1}


def _from_numbered(raw: RawTable, stems: Sequence[str], table: str) -> RawTable:
    found = {name_key(stem): group for stem, group in numbered(raw.frame.columns).items()}
    if missing := [stem for stem in stems if name_key(stem) not in found]:
        raise DataError(f"{table}.unpack names {missing[0]!r}, but {raw.origin} has no '{missing[0]} 1', and so on.")
    groups = {stem: found[name_key(stem)] for stem in stems}
    shared = raw.frame.drop(name for group in groups.values() for name in group.values())
    parts = [
        shared.with_columns(to_text(raw.frame[group[at]]).alias(stem) for stem, group in groups.items() if at in group)
        for at in sorted(groups[stems[0]])
    ]
    frame = pl.concat(parts, how="diagonal").drop_nulls(stems[0]).sort(ROW, maintain_order=True)
    return replace(raw, frame=frame, lines=frame[ROW])


def _from_grid(raw: RawTable, section: TableConfig) -> RawTable:
    """Every column that no setting names is an item."""
    named = {*section.ignore, *section.attributes, *(name for names in section.columns.values() for name in names)}
    items = [name for name in raw.frame.columns if name != ROW and name_key(name) not in map(name_key, named)]
    if {ITEM, CELL} & set(raw.frame.columns):
        raise DataError(f"To be read as a grid, {raw.origin} must have no column named {ITEM!r} or {CELL!r}.")
    frame = raw.frame.with_columns(to_text(raw.frame[name]) for name in items)
    frame = frame.unpivot(items, index=frame.drop(items).columns, variable_name=ITEM, value_name=CELL).drop_nulls(CELL)
    marks = to_flags(frame[CELL].replace({"-": "0", "-1": None})).cast(pl.Int8).cast(pl.String)
    frame = frame.with_columns(marks.fill_null(frame[CELL]).alias(CELL)).filter(pl.col(CELL) != "0").sort(ROW, ITEM)
    return replace(raw, frame=frame, lines=frame[ROW])
