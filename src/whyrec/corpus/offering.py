"""Which partners meet a condition: by their forms or, where a form is silent on the field, by their deals."""

import numpy as np

from whyrec.corpus.attributes import plain
from whyrec.corpus.conditions import meeting, within
from whyrec.corpus.corpus import Corpus
from whyrec.errors import QueryError, suggestion
from whyrec.rules import Condition, Range
from whyrec.runtime.arrays import Mask

OF_THE_RECORD = ("wins", "deals", "win_rate")


def offering(corpus: Corpus, name: str, condition: Condition, visible: int, notes: list[str]) -> Mask:
    """`visible` rows of the deals count."""
    forms, deals = corpus.items.attributes, corpus.deals
    on_forms, in_deals = forms.find_field(name), deals.attributes.find_field(name)
    if not in_deals and (on_forms or not len(deals)):
        return meeting(forms, forms.field(name, "items"), condition, notes)
    record = deals.record(visible, 0)
    if not in_deals:
        won, pursued = record.total.won, record.total.pursued
        figures = dict(zip(map(plain, OF_THE_RECORD), (won, pursued, won / pursued.clip(1)), strict=True))
        if plain(name) not in figures:
            fields = list(dict.fromkeys([*forms.fields, *deals.attributes.fields, *OF_THE_RECORD]))
            raise QueryError(f"The items have no field {name!r}. {suggestion(name, fields)}")
        if not isinstance(condition, Range):
            raise QueryError(f"{name} takes a range, such as at least 3. Give one in place of the values.")
        return within(figures[plain(name)], condition)
    of_deals, of_forms = list[str](), list[str]()
    met = record.tally(np.flatnonzero(deals.meeting(in_deals, condition, of_deals)[:visible])).pursued > 0
    if isinstance(condition, Range) and condition.at_least is None and condition.above is None:
        met |= record.total.pursued == 0  # no deal is too small for a newcomer
    if on_forms:
        met = np.where(forms.value_counts[on_forms] > 0, meeting(forms, on_forms, condition, of_forms), met)
    notes += of_forms if on_forms and of_deals else [] if on_forms else of_deals
    return met
