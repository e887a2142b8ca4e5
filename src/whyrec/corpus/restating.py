"""Change some rows of fitted attributes, or take some out."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from whyrec.corpus.attributes import Attributes, as_number, plain, price_field, words_of
from whyrec.corpus.trade_fields import trade_role
from whyrec.errors import QueryError
from whyrec.runtime.arrays import Mask, row_numbers, sparse

Values = Mapping[str, Sequence[str]]  # by field


def shop_fields(kinds: Mapping[str, str]) -> dict[str, str]:
    """Any product may be given a `price` and a `stock`. By each, the data's own field for it, or else that name."""
    stock = next((name for name in kinds if trade_role(name) == "stock"), "stock")
    usual = {"price": price_field(kinds) or "price", "stock": stock}
    return usual | {plain(name): name for name in kinds if plain(name) in usual}


def form_fields(forms: Mapping[str, str], deals: Mapping[str, str]) -> dict[str, str]:
    """A partner may offer what deals call for. With their kinds, the deals' fields that the forms lack.

    A deal has one country, where a partner covers several. A number is left out, as its bins take a fit.
    """
    lacking = (name for name, kind in deals.items() if kind != "number" and plain(name) not in map(plain, forms))
    return {name: "text" if deals[name] == "text" else "list" for name in lacking if name != "title"}


def with_fields(known: Attributes, kinds: Mapping[str, str]) -> Attributes:
    """Those that it lacks start empty. A number has no bins until a fit, and so makes no two rows alike."""
    if not (new := {name: kinds[name] for name in sorted(kinds.keys() - known.kinds.keys())}):
        return known
    (rows, width), old = known.matrix.shape, known.matrix
    numbers = [name for name, kind in new.items() if kind == "number"]
    return replace(
        known,
        kinds=known.kinds | new,
        starts=[*known.starts[:-1], *accumulate((name in numbers for name in new), initial=width)],
        values=known.values + [""] * len(numbers),
        matrix=sparse(old.data, row_numbers(old.indptr), old.indices, (rows, width + len(numbers))),
        numbers=known.numbers | {name: np.full(rows, np.nan) for name in numbers},
        edges=known.edges | {name: [] for name in numbers},
    )


def checked_values(known: Attributes, stated: Values, owners: str) -> dict[str, tuple[str, ...]]:
    """With fields and values spelled as the data spells them. A value that no row has yet is welcome."""
    checked = {}
    for name, given in stated.items():
        field = known.field(name, owners)
        kind = known.kinds[field]
        members = [member for value in given for member in (re.split("[;|]", value) if kind == "list" else [value])]
        values = [member.strip() for member in members if member.strip()]
        if kind in ("category", "list"):
            values = [known.values[found[0]] if (found := known.find(field, own)) else own for own in values]
        values = list({value.casefold(): value for value in values}.values())
        if len(values) > 1 and kind in ("category", "number"):
            raise QueryError(f"The {owners} have one {field} each, and {len(values)} are given. Give one.")
        if values and kind == "number":
            as_number(field, values[0])
        checked[field] = tuple(values)
    return checked


def restated(known: Attributes, rows: Mapping[int, Values]) -> Attributes:
    """The fields that these rows state replace their own. A new value becomes a feature; numbers keep their bins."""
    numbers = {field: column.copy() for field, column in known.numbers.items()}
    labels = {field: [known.values[at] for at in known.span(field)] for field in known.fields}
    novel: dict[tuple[str, str], int] = {}
    cleared = np.zeros((known.matrix.shape[0], len(labels)), bool)
    added = set()  # of row, field, and the value's place in its field
    for row, stated in rows.items():
        for field, values in stated.items():
            at = known.fields.index(field)
            cleared[row, at] = True
            if field in numbers:
                numbers[field][row] = number = as_number(field, values[0]) if values else np.nan
                added |= {(row, at, bisect_right(known.edges[field], number))} if values and labels[field][0] else set()
                continue
            for value in sorted(words_of(" ".join(values))) if known.kinds[field] == "text" else values:
                found, key = known.find(field, value), (field, value.casefold())
                if not found and key not in novel:
                    novel[key] = len(labels[field])
                    labels[field].append(value)
                added.add((row, at, found[0] - known.starts[at] if found else novel[key]))
    starts = np.cumsum([0, *map(len, labels.values())])
    moved = np.arange(len(known.values)) + (starts - known.starts)[known.field_numbers]
    old_rows, old_features = row_numbers(known.matrix.indptr), known.matrix.indices
    kept = ~cleared[old_rows, known.field_numbers[old_features]]
    new_rows, new_fields, new_places = np.array(sorted(added), int).reshape(-1, 3).T
    matrix = sparse(
        np.append(known.matrix.data[kept], np.ones(len(added))),
        np.append(old_rows[kept], new_rows),
        np.append(moved[old_features[kept]], starts[new_fields] + new_places),
        (len(cleared), int(starts[-1])),
    )
    every_label = [label for own in labels.values() for label in own]
    unspoken = moved[list(known.unspoken)].tolist()
    return replace(known, starts=starts.tolist(), values=every_label, matrix=matrix, numbers=numbers, unspoken=unspoken)


def without_rows(known: Attributes, kept: Mask) -> Attributes:
    """A value that no other row has loses its name. Its feature keeps its place, as what was learned refers to it."""
    named = (known.holders @ kept > 0) | (known.holders @ ~kept == 0)
    named |= np.array([kind == "number" for kind in known.kinds.values()], bool)[known.field_numbers]
    values = [value if keep else "" for value, keep in zip(known.values, named.tolist(), strict=True)]
    remaining = set(values)
    return replace(
        known,
        values=values,
        matrix=known.matrix[np.flatnonzero(kept)],
        numbers={field: column[kept] for field, column in known.numbers.items()},
        unspoken=sorted({*known.unspoken, *np.flatnonzero(~named).tolist()}),
        aliases={spelling: value for spelling, value in known.aliases.items() if value in remaining},
    )
