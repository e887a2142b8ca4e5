"""Infer an attribute's kind, and give its values the form of that kind."""

import json
import re

import polars as pl

from whyrec.data.config import setting
from whyrec.data.schema import AttributeKind
from whyrec.data.values.cells import examples, is_missing, to_text
from whyrec.data.values.numbers import parse_number

_CODE_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|code|no|zip|zipcode|postcode|sku|key|ean|upc|isbn|sic|naics))$|[a-z](?:Id|ID|Code|No)$"
)
_TEXT_NAME = re.compile(r"(?i)description|summary|comment|notes?$|about|bio$|text$|overview|abstract")
_PROSE_WORDS = 8  # on average, in a cell or in a member of a list
_SAMPLE = 2000
_COUNT_FIRST = r"^\d+ ?[×x] "
_BRACKETED = r"(?s)^\[.*\]$|^\{[^:]*\}$"  # as JSON, Python and PostgreSQL write lists


def names_a_code(column: str) -> bool:
    return bool(_CODE_NAME.search(column))


def infer_kind(values: pl.Series) -> AttributeKind:
    if isinstance(values.dtype, pl.List):
        return "list"
    is_code = names_a_code(values.name)
    if values.dtype.is_numeric():
        return "category" if is_code else "number"
    distinct = to_text(values).drop_nulls().unique().sort()
    if not is_code and _are_numbers(distinct, values):
        return "number"
    if _are_bracketed(distinct):
        return "list"
    parts = int(distinct.str.count_matches("[;|]").sum()) + len(distinct)
    words = distinct.str.count_matches(r"[^\s;|]+").sum() / max(parts, 1)
    if words >= _PROSE_WORDS or (words >= 2 and _TEXT_NAME.search(values.name)):
        return "text"
    # One stray semicolon among many categories does not make them lists.
    return "list" if (parts - len(distinct)) * 50 > len(distinct) or _members_recur(members(distinct)) else "category"


def nearly_numbers_note(values: pl.Series, table: str) -> str | None:
    """For a column that was taken as categories because of a few words among its numbers."""
    if names_a_code(values.name):
        return None
    distinct = values.drop_nulls().unique().sort()
    words = _words_among_numbers(distinct.gather_every(len(distinct) // _SAMPLE + 1))
    if words is None or not 0 < len(words) * 5 <= min(len(distinct), _SAMPLE // 2):
        return None
    key = f'attributes."{values.name}"'
    return (
        f"The column {values.name!r} of {table} is read as categories, since among its numbers it has "
        f"{examples(words)}. To count those as empty, set {setting(key, 'number', table)}."
    )


def to_lists(values: pl.Series) -> pl.Series:
    """Distinct members in sorted order; null where there are none."""
    lists = members(values).list.unique().list.sort()
    return pl.select(pl.when(lists.list.len() > 0).then(lists)).to_series()


def members(values: pl.Series) -> pl.Series:
    """Each cell as a list, in its own order."""
    if not isinstance(values.dtype, pl.List):
        text = to_text(values)
        distinct = text.drop_nulls().unique()
        if _are_bracketed(distinct):
            text = text.replace(distinct, [";".join(_unbracketed(cell)) + ";" for cell in distinct])
        if distinct.str.contains(_COUNT_FIRST).all():  # the counts show where members start, so names keep commas
            text = text.str.replace_all(r",\s*(\d+ ?[×x] )", ";$1") + ";"
        # Commas part members only in a column that has no other separator.
        marks = "[;|\n]" if text.str.contains("[;|]").any() else "[,\n]"
        values = text.str.replace_all(marks, ";").str.split(";")
    member = pl.element().str.strip_chars()
    return values.list.eval(member.filter(member != ""))


def _are_bracketed(distinct: pl.Series) -> bool:
    return not distinct.is_empty() and distinct.str.contains(_BRACKETED).all()


def _unbracketed(cell: str) -> list[str]:
    try:
        return [str(member) for member in json.loads(cell) if member is not None]
    except (ValueError, RecursionError):
        quoted = re.findall(r"""\s*(?:"([^"]*)"|'([^']*)'|([^,]+))""", cell[1:-1])
        return ["".join(member) for member in quoted]


def _members_recur(lists: pl.Series) -> bool:
    """`Cloud, Security` is a list if Security also leads a cell. In `Portland, OR` the state never does."""
    last = lists.filter(lists.list.len() > 1).list.last()
    leading = int(last.is_in(lists.list.first().implode()).sum())
    return leading >= 2 and leading * 2 >= len(last) and len(last) * 10 >= len(lists)


def _are_numbers(distinct: pl.Series, values: pl.Series) -> bool:
    """All but 2% of the distinct values, or all but one slip of the hand."""
    sample = distinct.gather_every(len(distinct) // _SAMPLE + 1)
    words = _words_among_numbers(sample)
    if words is None or distinct.str.contains(r"^0\d+$").any():  # a leading zero marks a code
        return False
    numbers = int((~is_missing(sample)).sum()) - len(words)
    if len(words) == 1 and numbers >= 3 and values.count() >= 10 and (to_text(values) == words[0]).sum() == 1:
        return True
    return len(words) <= 0.02 * (numbers + len(words))


def _words_among_numbers(distinct: pl.Series) -> pl.Series | None:
    """None if there are no numbers."""
    given = distinct.filter(~is_missing(distinct))
    written = given.filter(given.cast(pl.Float64, strict=False).is_null())
    words = [cell for cell in written if parse_number(cell, ".") is None and parse_number(cell, ",") is None]
    return pl.Series(words, dtype=pl.String) if len(words) < len(given) else None
