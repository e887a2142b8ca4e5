"""Which items a rule is about."""

import numpy as np

from whyrec.corpus.attributes import spoken
from whyrec.corpus.corpus import Corpus
from whyrec.corpus.offering import offering
from whyrec.rules import Condition, Range, Selection
from whyrec.runtime.arrays import Mask


def select(corpus: Corpus, selection: Selection, notes: list[str], visible: int | None = None) -> Mask:
    """`visible` rows of the deals count; by default all."""
    items, visible = corpus.items, len(corpus.deals) if visible is None else visible
    chosen = np.full(len(items), selection.items is None)
    chosen[[items.place(id_) for id_ in selection.items or ()]] = True
    for name, condition in selection.where.items():
        chosen &= offering(corpus, name, condition, visible, notes)
    return chosen


def describe(selection: Selection) -> str:
    """`items given by name`, `items with category sales and price below 20`."""
    conditions = [f"{spoken(field)} {_wanted(condition)}" for field, condition in selection.where.items()]
    subject = "items" if selection.items is None else "items given by name"
    return f"{subject} with {' and '.join(conditions)}" if conditions else subject


def _wanted(condition: Condition) -> str:
    if isinstance(condition, Range):
        bounds = condition.model_dump(exclude_none=True)
        return " and ".join(f"{spoken(bound)} {limit:,.10g}" for bound, limit in bounds.items()) or "given"
    return " or ".join(condition)
