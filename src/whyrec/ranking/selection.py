"""Which items a rule is about."""

import numpy as np

from whyrec.arrays import Mask
from whyrec.data.attributes import Attributes, spoken
from whyrec.data.roster import Roster
from whyrec.errors import QueryError
from whyrec.rules import Condition, Range, Selection

_BOUNDS = {"at_least": np.greater_equal, "at_most": np.less_equal, "above": np.greater, "below": np.less}


def select(items: Roster, selection: Selection, notes: list[str]) -> Mask:
    chosen = np.full(len(items), selection.items is None)
    chosen[[items.place(id_) for id_ in selection.items or ()]] = True
    for name, condition in selection.where.items():
        chosen &= _meeting(items.attributes, items.attributes.field(name, "items"), condition, notes)
    return chosen


def _meeting(attributes: Attributes, field: str, condition: Condition, notes: list[str]) -> Mask:
    numbers = attributes.numbers.get(field)
    if isinstance(condition, Range):
        if numbers is None:
            raise QueryError(f"{field} is not a number, so it has no range. Give the values wanted instead.")
        within: Mask = ~np.isnan(numbers)
        for bound, limit in condition.model_dump(exclude_none=True).items():
            within &= _BOUNDS[bound](numbers, limit)
        return within
    meeting = np.zeros(attributes.matrix.shape[0], bool)
    for value in condition:
        if not (having := attributes.rows_with(field, value)).any():
            notes.append(attributes.unseen(field, value))
        meeting |= having
    return meeting


def describe(selection: Selection) -> str:
    """`the items named`, `items with category sales and price below 20`."""
    conditions = [f"{spoken(field)} {_wanted(condition)}" for field, condition in selection.where.items()]
    subject = "items" if selection.items is None else "the items named"
    return f"{subject} with {' and '.join(conditions)}" if conditions else subject


def _wanted(condition: Condition) -> str:
    if isinstance(condition, Range):
        bounds = condition.model_dump(exclude_none=True)
        return " and ".join(f"{spoken(bound)} {limit:,.10g}" for bound, limit in bounds.items()) or "given"
    return " or ".join(condition)
