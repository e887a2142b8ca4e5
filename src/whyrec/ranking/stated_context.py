"""The context that a request states, in the terms of past events."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NoReturn

import numpy as np

from whyrec.corpus.attributes import Attributes, plain, spoken
from whyrec.corpus.context import MONTHS, SEASONS, WEEKDAYS, votes
from whyrec.corpus.corpus import Corpus
from whyrec.errors import QueryError, suggestion
from whyrec.runtime.arrays import Sparse, sparse


def resolve_context(corpus: Corpus, stated: Mapping[str, Sequence[str]], notes: list[str]) -> "Sparse | None":
    """One row of votes. A value that past events lack is left out, with a note."""
    contexts = corpus.contexts
    features: set[int] = set()
    for name, value in _stated_values(contexts, stated):
        field = contexts.find_field(name) or _refuse(corpus, name)
        found = contexts.find(field, value) or contexts.find(field, _full_name(field, value))
        if not found:
            seen = [contexts.values[feature] for feature in contexts.span(field)]
            lack = f"Too few past events, or none, have {spoken(field)} {value!r}, so it changes nothing."
            notes.append(f"{lack} {suggestion(value, seen)}")
        features.update(found)
    if not features:
        return None
    count = len(features)
    row = sparse(np.ones(count), np.zeros(count), np.array(sorted(features)), (1, len(contexts.values)))
    return votes(contexts, row)


def _stated_values(contexts: Attributes, stated: Mapping[str, Sequence[str]]) -> list[tuple[str, str]]:
    """A `date` stands for its season, month and weekday, where those come from the events' times and are not stated."""
    pairs, own = [], {plain(name) for name, values in stated.items() if values}
    for name, value in ((name, value) for name, values in stated.items() for value in values):
        if plain(name) != "date" or contexts.find_field(name) or not contexts.find_field("weekday"):
            pairs.append((name, value))
            continue
        try:
            day = datetime.fromisoformat(value)
        except ValueError:
            raise QueryError(f"The context's date cannot be {value!r}. Write it like 2026-03-31.") from None
        parts = {"season": SEASONS[day.month - 1], "month": MONTHS[day.month - 1], "weekday": WEEKDAYS[day.weekday()]}
        pairs += [(part, named) for part, named in parts.items() if contexts.find_field(part) and part not in own]
    return pairs


def _full_name(field: str, value: str) -> str:
    """`sat`, `12` and `fall` as the calendar's fields have them."""
    usual = {
        "weekday": {day[:3].lower(): day for day in WEEKDAYS},
        "month": {key: month for at, month in enumerate(MONTHS, 1) for key in (month[:3].lower(), str(at))},
        "season": {"fall": "autumn"},
    }
    return usual.get(plain(field), {}).get(value.strip().lower().lstrip("0"), value)


def _refuse(corpus: Corpus, name: str) -> NoReturn:
    contexts, fault = corpus.contexts, f"Past events have no context {name!r}."
    if corpus.users.attributes.find_field(name):
        raise QueryError(f"{fault} It describes users, so state it as an attribute.")
    if corpus.items.attributes.find_field(name):
        raise QueryError(f"{fault} It describes items, so filter on it with `where`.")
    if not contexts.fields:
        raise QueryError(f"{fault} Fit on events that have times, or a column such as channel.")
    raise QueryError(f"{fault} {suggestion(name, contexts.fields)}")
