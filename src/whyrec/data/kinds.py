"""Infer an attribute's kind, and give its values the form of that kind."""

import re

import polars as pl

from whyrec.data.cells import is_missing, to_text
from whyrec.data.numbers import parse_number
from whyrec.data.schema import AttributeKind

_CODE_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|code|no|zip|zipcode|postcode|sku|key|ean|upc|isbn|sic|naics))$|[a-z](?:Id|ID|Code|No)$"
)
_TEXT_NAME = re.compile(r"(?i)description|summary|comment|notes?$|about|bio$|text$|overview|abstract")
_PROSE_WORDS = 8  # on average, in a cell or in a member of a list
_SAMPLE = 2000


def names_a_code(column: str) -> bool:
    return bool(_CODE_NAME.search(column))


def infer_kind(values: pl.Series) -> AttributeKind:
    if isinstance(values.dtype, pl.List):
        return "list"
    is_code = names_a_code(values.name)
    if values.dtype.is_numeric():
        return "category" if is_code else "number"
    distinct = to_text(values).drop_nulls().unique().sort()
    if not is_code and _are_numbers(distinct):
        return "number"
    members = int(distinct.str.count_matches("[;|]").sum()) + len(distinct)
    words = distinct.str.count_matches(r"[^\s;|]+").sum() / max(members, 1)
    if words >= _PROSE_WORDS or (words >= 2 and _TEXT_NAME.search(values.name)):
        return "text"
    # One stray semicolon among many categories does not make them lists.
    return "list" if (members - len(distinct)) * 50 > len(distinct) else "category"


def to_lists(values: pl.Series) -> pl.Series:
    """Distinct members in sorted order; null where there are none."""
    if not isinstance(values.dtype, pl.List):
        text = to_text(values)
        # Commas part members only in a column that was declared a list and has no other separator.
        marks = "[;|]" if text.str.contains("[;|]").any() else ","
        values = text.str.replace_all(marks, ";").str.split(";")
    member = pl.element().str.strip_chars()
    lists = values.list.eval(member.filter(member != "")).list.unique().list.sort()
    return pl.select(pl.when(lists.list.len() > 0).then(lists)).to_series()


def _are_numbers(distinct: pl.Series) -> bool:
    given = distinct.filter(~is_missing(distinct))
    if given.is_empty() or given.str.contains(r"^0\d+$").any():  # a leading zero marks a code
        return False
    written = given.filter(given.cast(pl.Float64, strict=False).is_null())
    sample = written.gather_every(len(written) // _SAMPLE + 1)
    words = sum(parse_number(cell, ".") is None and parse_number(cell, ",") is None for cell in sample)
    return words / max(len(sample), 1) * len(written) <= 0.02 * len(given)
