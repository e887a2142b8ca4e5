"""Tell the shape of a table of events."""

import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from whyrec.data.formats.nested import explode_objects, holds_objects
from whyrec.data.infer.evidence import score
from whyrec.data.infer.profile import MOST, NEARLY_ALL, SAMPLE_ROWS, Column
from whyrec.data.infer.roles import LEAST, Roles
from whyrec.data.kinds import members
from whyrec.data.raw import RawTable
from whyrec.data.shapes import CELL, ITEM, are_counted, listed_items, numbered
from whyrec.data.values.flags import to_flags
from whyrec.data.vocabulary import UNKNOWN, meanings, name_score

Settings = dict[str, Any]
_OF_A_LINE = ("item", "title", "quantity", "price", "amount", "rating")
_OF_LISTS = frozenset((UNKNOWN, "cart", "order", "items", "product"))


def continued(roles: Roles) -> Settings:
    """An order's number, customer and date, or a report's heading of a group, may stand only above its lines."""
    frame, first = roles.raw.frame, next(iter(roles.profile.values()), None)
    lacking = {"user", "item"} - {
        role for role, own in roles.taken.items() if name_score("events", role, own.name) > 4.5
    }
    if first and len(lacking) == 1 and first.name.startswith("Unnamed: ") and not first.numbers and first.whole.count():
        others = frame.filter(first.whole.is_not_null()).drop(first.name)
        if first.whole.has_nulls() and sum(values.count() for values in others) < 2 * len(others):
            return {"fill_down": (first.name,), "columns": {lacking.pop(): (first.name,)}}
    head = [roles.taken[role].whole for role in ("basket", "time", "user") if role in roles.taken]
    if "item" not in roles.taken or len(head) < 2 or head[0].null_count() < 0.05 * len(frame):
        return {}
    continues = head[0].is_null() & roles.taken["item"].whole.is_not_null()
    is_blank = any(not values.filter(continues).count() for values in head[1:])
    is_anonymous = "user" not in roles.taken or not roles.taken["user"].whole.filter(continues).count()
    return {"fill_down": (head[0].name,)} if continues.any() and is_blank and is_anonymous else {}


def packed(roles: Roles) -> Settings:
    """The first shape that the table bears out, if a row holds several items."""
    return next(_shapes(roles), {})


def _shapes(roles: Roles) -> Iterator[Settings]:
    columns, item = list(roles.profile.values()), roles.taken.get("item")
    nested = {column.name: _names_items(column) for column in columns if holds_objects(column.sample)}
    best = max(nested, key=nested.__getitem__, default="")
    if nested.get(best, 0) >= (LEAST if not item or item.name in nested else roles.scores["item"]):
        yield {"shape": "lists", "unpack": (best,)}
    groups = numbered(list(roles.profile))
    stems = sorted(groups, key=lambda stem: -name_score("events", "item", stem))
    if stems and name_score("events", "item", stems[0]) > 4.5 and _continues(item, groups[stems[0]], roles):
        beside = [stem for stem in stems[1:] if any(name_score("events", role, stem) for role in _OF_A_LINE)]
        yield {"shape": "numbered", "unpack": (stems[0], *beside), "columns": {"item": (stems[0],)}}
    if (
        len(columns) == 1
        and isinstance(columns[0].whole.dtype, pl.List)
        and _are_baskets(columns[0].whole.head(SAMPLE_ROWS))
    ):
        yield {"shape": "lists", "unpack": (columns[0].name,), "columns": {"item": (columns[0].name,)}}
    # Where nothing else could be the item, a column of lists is, whatever its name.
    unnamed = [c for c in roles.free() if not (item or c.numbers or c.has_dates) and c.meanings & _OF_LISTS]
    listed = unnamed[0] if len(unnamed) == 1 < len(columns) else item
    if listed and listed.name not in nested and _are_lists(listed):
        lengths = listed_items(listed.sample).list.len()
        beside = [
            c.name
            for c in columns
            if c is not listed and _is_of_line(c) and members(c.sample).list.len().equals(lengths)
        ]
        yield {"shape": "lists", "unpack": (listed.name, *beside), "columns": {"item": (listed.name,)}}
    if not item or (roles.scores["item"] < 8 and _holds_counts(item) and len(item.counts) < 10):
        yield from _grid(roles, columns)


def _continues(item: Column | None, group: dict[int, str], roles: Roles) -> bool:
    """Beside `SKU`, `SKU 2` is the next product only if it has the same codes."""
    if not item or re.search(r"\d|\(s\)", item.name):
        return True
    return group.get(1) == item.name and roles.profile[group[2]].found_in(item) >= 0.3


def _names_items(column: Column) -> float:
    """An order also has lists of taxes and refunds; its lines are named so, and say most."""
    lines = explode_objects(RawTable("", column.sample.drop_nulls().head(200).to_frame()), column.name).frame
    inner = (Column(values, values) for values in lines)
    best = max((score("events", "item", own, {}) for own in inner), default=0.0)
    return best + bool(best and column.meanings & {"line", "items"})


def _is_of_line(column: Column) -> bool:
    return any(name_score("events", role, column.name) for role in _OF_A_LINE)


def _are_baskets(lists: pl.Series) -> bool:
    """A line of bare numbers may as well start with its user, and the first line may be a header."""
    cells = lists.explode().drop_nulls()
    words = cells.filter(cells.str.contains(r"\p{L}"))
    recurs = lists[0].is_in(words.filter(words.is_duplicated()).implode())
    return len(words) >= MOST * len(cells) and lists.list.len().n_unique() > 1 and 2 * recurs.sum() >= len(recurs)


def _are_lists(column: Column) -> bool:
    if isinstance(column.whole.dtype, pl.List):
        return True
    if column.share(lambda cell: re.search(r"[;|,\n×]|^\[| [+/] ", cell)) < 0.02:
        return False
    lists = listed_items(column.cells.drop_nulls().unique())
    is_plural = ("items" in column.meanings or column.name.endswith("(s)")) and column.cells.str.contains(
        "[;|,\n]"
    ).any()
    # In `Rope, red` and `Flag, blue`, no part comes both first and later.
    leading, later = set(lists.list.first()), set(lists.list.slice(1).explode().drop_nulls())
    recur = len(leading & later) >= max(2, len(leading | later) / 4)
    return is_plural or recur or are_counted(lists.explode())


def _holds_counts(column: Column) -> bool:
    marks = to_flags(column.cells.replace({"-": "0"}))
    return marks.count() == column.cells.count() or bool(column.numbers and min(column.numbers) >= 0)


def _grid(roles: Roles, columns: list[Column]) -> Iterator[Settings]:
    """A row for each customer or basket, a column for each item, and many cells empty."""
    key = roles.taken.get("user") or roles.taken.get("basket") or next(iter(columns), None)
    named = [
        c for c in columns if c is not key and (c.has_dates or c.meanings <= {"total", "other"} or not _holds_counts(c))
    ]
    cells = [column for column in columns if column is not key and column not in named]
    if key is None or len(cells) < max(3, MOST * (len(columns) - 3)) or not (key.is_unique or "basket" in roles.taken):
        return
    are_periods = sum(bool(re.fullmatch(r"[QW]?[\d\W]*(?:19|20)\d\d[\d\W]*|[QW]\d+", c.name)) for c in cells) > 1
    filled = pl.concat(column.cells for column in cells).drop_nulls()
    filled = filled.filter(to_flags(filled.replace("-", "0")).fill_null(True))
    if are_periods or not roles.raw.has_header or not 0 < len(filled) < NEARLY_ALL * len(cells) * len(key.cells):
        return
    numbers = filled.cast(pl.Float64, strict=False).drop_nulls()
    # Counts thin out from 1; ratings crowd at the top of their scale.
    is_rated = "rating" in meanings(roles.raw.origin) or (
        len(numbers) > 0 and (numbers <= 5).all() and 2 * (numbers >= 4).sum() > 3 * (numbers <= 2).sum()
    )
    own = {role: (c.name,) for role, c in roles.taken.items() if role in ("basket", "time") and c not in cells}
    yield {
        "shape": "grid",
        "columns": {**own, "user": (key.name,), "item": (ITEM,), "rating" if is_rated else "quantity": (CELL,)},
        "ignore": tuple(column.name for column in named if (column.name,) not in own.values()),
    }
