"""Which rows meet a condition on an attribute."""

import numpy as np

from whyrec.corpus.attributes import Attributes
from whyrec.errors import QueryError
from whyrec.rules import Condition, Range
from whyrec.runtime.arrays import Floats, Mask

BOUNDS = {"at_least": np.greater_equal, "at_most": np.less_equal, "above": np.greater, "below": np.less}


def within(numbers: Floats, bounds: Range) -> Mask:
    met: Mask = ~np.isnan(numbers)
    for bound, limit in bounds.model_dump(exclude_none=True).items():
        met &= BOUNDS[bound](numbers, limit)
    return met


def meeting(attributes: Attributes, field: str, condition: Condition, notes: list[str]) -> Mask:
    """Each value that no row has adds a note."""
    numbers = attributes.numbers.get(field)
    if isinstance(condition, Range):
        if numbers is None:
            raise QueryError(f"{field} is not a number, so it has no range. Give the values wanted instead.")
        return within(numbers, condition)
    met = np.zeros(attributes.matrix.shape[0], bool)
    for value in condition:
        if not (having := attributes.rows_with(field, value)).any():
            notes.append(attributes.unseen(field, value))
        met |= having
    return met
