"""The context of use: the situation in which events happened."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from whyrec.corpus.attributes import Attributes, plain
from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse, row_numbers, sparse, with_values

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


def setting_of(contexts: Attributes, feature: int) -> str:
    """What follows a verb: `on Saturdays`, `in winter`, `with channel web`."""
    field, value = plain(contexts.field_of(feature)), contexts.values[feature]
    if field == "weekday" and value.title() in WEEKDAYS:
        return f"on {value.title()}s"
    if field in ("season", "month") and value.isalpha():
        return f"in {value}"
    return contexts.qualifier(feature) if contexts.is_place(feature) else f"with {contexts.phrase(feature)}"
