"""Bring the forms of one id together, where exports wrote it differently."""

from collections.abc import Mapping, Sequence

import polars as pl

from whyrec.corpus.id_forms import SALESFORCE, salesforce_twin
from whyrec.data.table import Table
from whyrec.data.values.cells import distinct_ids, examples

_SIDES = (("user", "contact"), ("item",), ("deal",))
_TYPOGRAPHY = {"\u2018": "'", "’": "'", "“": '"', "”": '"', "\u200b": "", "\u200e": "", "\u200f": "", "\ufeff": ""}


def join_ids(tables: Mapping[str, Table]) -> None:
    """Rewrite ids in the form that the data has elsewhere, with a note."""
    for roles in _SIDES:
        columns = [(table, role) for table in tables.values() for role in roles if role in table.columns]
        forms = fuller_forms([table.distinct(role) for table, role in columns], mixed_too=True)
        for (table, role), changes in zip(columns, forms, strict=True):
            if changes:
                table.frame = table.frame.with_columns(pl.col(role).replace(changes))
                table.respelled.setdefault(roles[0], {}).update(changes)
                table.notes.append(joining_note(table.columns[role], table.origin, changes))


def respelled(tables: Mapping[str, Table]) -> dict[str, dict[str, str]]:
    """What `join_ids` rewrote, of users and of items."""
    return {
        noun: {old: new for table in tables.values() for old, new in table.respelled.get(noun, {}).items()}
        for noun in ("user", "item")
    }


def fuller_forms(columns: Sequence[pl.Series], mixed_too: bool = False) -> list[dict[str, str]]:
    """For each of the columns that should join: its ids that appear in a fuller form -> that form.

    `mixed_too` also pads in a column that kept some zeros, as a sheet's does if some of its cells are text.
    """
    distinct = [distinct_ids(column) for column in columns]
    if not distinct:
        return []
    known = pl.concat(distinct).unique()
    shared = _long_salesforce_ids(known) | _typed_plainly(known) | _in_lower_case(known)
    padded = _padded(distinct)
    changes = []
    for ids in distinct:
        forms = shared | padded if padded and (mixed_too or not ids.str.contains(r"^0\d").any()) else shared
        changes.append({id_: forms[id_] for id_ in ids.filter(ids.is_in(list(forms)))} if forms else {})
    return changes


def joining_note(column: str, origin: str, changes: Mapping[str, str]) -> str:
    first = min(changes)
    return (
        f"In the column {column!r} of {origin}, ids such as {examples(pl.Series([first]))} were read as "
        f"{changes[first]!r}, the form that they have elsewhere in the data ({len(changes):,} in all)."
    )


def _long_salesforce_ids(known: pl.Series) -> dict[str, str]:
    length = known.str.len_bytes()
    long = known.filter(length == 18)
    long = long.filter(long.str.contains(SALESFORCE) & long.str.head(15).is_in(known.filter(length == 15).implode()))
    return {short: id_ for id_ in long if (short := salesforce_twin(id_))}


def _typed_plainly(known: pl.Series) -> dict[str, str]:
    """Curly quotes and invisible marks come with pasting."""
    marked = known.filter(known.str.contains_any(list(_TYPOGRAPHY)))
    plain = marked.str.replace_many(_TYPOGRAPHY)
    is_known = plain.is_in(known.implode())
    return dict(zip(marked.filter(is_known), plain.filter(is_known), strict=True))


def _in_lower_case(known: pl.Series) -> dict[str, str]:
    """Case means nothing in an e-mail address."""
    addresses = known.filter(known.str.contains("@", literal=True))
    lower = addresses.str.to_lowercase()
    varies = lower.is_duplicated() & (lower != addresses) & lower.str.contains(r"^\S+@\S+\.\w+$")
    return dict(zip(addresses.filter(varies), lower.filter(varies), strict=True))


def _padded(distinct: Sequence[pl.Series]) -> dict[str, str]:
    """`7` -> `007`, unless the zeros matter: a column has one number in two forms, or a number has two paddings."""
    with_zeros = [ids.filter(ids.str.contains(r"^\d+$")) for ids in distinct if ids.str.contains(r"^0\d+$").any()]
    if not with_zeros:
        return {}
    numbers = pl.concat(with_zeros).unique()
    padded = numbers.filter(numbers.str.contains(r"^0\d"))
    if any(_unpadded(ids).is_duplicated().any() for ids in (*with_zeros, padded)):
        return {}
    return dict(zip(_unpadded(padded), padded, strict=True))


def _unpadded(numbers: pl.Series) -> pl.Series:
    return numbers.str.replace(r"^0+(\d)", "$1")
