"""The context of use: the situation in which events happened, and the one that a request states."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from whyrec.corpus.attributes import Attributes, plain, spoken
from whyrec.errors import QueryError, suggestion
from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse, row_numbers, sparse, with_values

if TYPE_CHECKING:
    from whyrec.corpus.corpus import Corpus

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = "January February March April May June July August September October November December"
MONTHS = tuple(_MONTHS.split())
SEASONS = tuple(("winter", "spring", "summer", "autumn")[month % 12 // 3] for month in range(1, 13))  # by month


@dataclass(frozen=True)
class Takings:
    """Each time that someone took an item, and in which context. It points to the events, and copies none."""

    events: Mapping[str, Floats]  # user, item, time and context, which is a row of `features`
    rows: Ints  # in order of user and item
    features: Sparse  # each combination of values that occurs × the features of `Corpus.contexts`

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, column: str) -> Floats:
        values: Floats = self.events[column][self.rows]
        return values

    def part(self, which: slice | Mask) -> "Takings":
        return replace(self, rows=self.rows[which])


def no_contexts() -> Attributes:
    return Attributes({}, [0], [], sparse(np.zeros(0), np.zeros(0), np.zeros(0), (0, 0)), {}, {})


def votes(contexts: Attributes, features: Sparse) -> Sparse:
    """In each row a field's values share one vote. So do month and season, as one implies the other."""
    names = ["season" if plain(name) == "month" else plain(name) for name in contexts.fields]
    ballots = np.array([names.index(name) for name in names], int)[contexts.field_numbers[features.indices]]
    keys = row_numbers(features.indptr).astype(np.int64) * len(names) + ballots
    return with_values(features, 1 / np.bincount(keys)[keys])


def resolve_context(corpus: "Corpus", stated: Mapping[str, Sequence[str]], notes: list[str]) -> "Sparse | None":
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


def _refuse(corpus: "Corpus", name: str) -> NoReturn:
    contexts, fault = corpus.contexts, f"Past events have no context {name!r}."
    if corpus.users.attributes.find_field(name):
        raise QueryError(f"{fault} It describes users, so state it as an attribute.")
    if corpus.items.attributes.find_field(name):
        raise QueryError(f"{fault} It describes items, so filter on it with `where`.")
    if not contexts.fields:
        raise QueryError(f"{fault} Fit on events that have times, or a column such as channel.")
    raise QueryError(f"{fault} {suggestion(name, contexts.fields)}")


def setting_of(contexts: Attributes, feature: int) -> str:
    """What follows a verb: `on Saturdays`, `in winter`, `with channel web`."""
    field, value = plain(contexts.field_of(feature)), contexts.values[feature]
    if field == "weekday" and value.title() in WEEKDAYS:
        return f"on {value.title()}s"
    if field in ("season", "month") and value.isalpha():
        return f"in {value}"
    return contexts.qualifier(feature)
