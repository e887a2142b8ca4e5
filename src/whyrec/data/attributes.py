"""The attributes of users, items or deals, as features: one for each value that a field takes."""

import math
import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyrec.arrays import Floats, Ints, Mask, Sparse, row_of
from whyrec.errors import QueryError, suggestion

WORD = r"\w\w+"


@dataclass(frozen=True)
class Attributes:
    """A category or list has a feature for each value, a text for each word, and a number for each bin."""

    kinds: dict[str, str]  # field -> category, list, number or text
    starts: list[int]  # each field's first feature, then the number of features
    values: list[str]  # by feature
    matrix: Sparse  # rows × features: how many times the row has the feature
    numbers: dict[str, Floats]  # a number field's exact values, NaN where missing
    edges: dict[str, list[float]]  # where each of its bins but the first begins

    @cached_property
    def fields(self) -> list[str]:
        return list(self.kinds)

    @cached_property
    def field_numbers(self) -> Ints:
        """By feature, the place of its field."""
        return np.repeat(np.arange(len(self.kinds)), np.diff(self.starts))

    @cached_property
    def holders(self) -> Sparse:
        """Features × rows."""
        return self.matrix.T.tocsr()

    @cached_property
    def _by_spelling(self) -> dict[tuple[str, str], list[int]]:
        found: dict[tuple[str, str], list[int]] = {}
        for feature, value in enumerate(self.values):
            found.setdefault((self.field_of(feature), value.casefold()), []).append(feature)
        return found

    def field_of(self, feature: int) -> str:
        return self.fields[bisect_right(self.starts, feature) - 1]

    def span(self, field: str) -> range:
        place = self.fields.index(field)
        return range(self.starts[place], self.starts[place + 1])

    def find_field(self, name: str) -> str | None:
        """The field of that name, whatever its case and spacing."""
        if name in self.kinds:
            return name
        return next((field for field in self.kinds if _plain(field) == _plain(name)), None)

    def field(self, name: str, owners: str) -> str:
        if found := self.find_field(name):
            return found
        raise QueryError(f"The {owners} have no field {name!r}. {suggestion(name, self.fields)}")

    def find(self, field: str, value: str) -> list[int]:
        """The features that a stated value stands for; none if it was never seen."""
        kind = self.kinds[field]
        if kind == "number":
            return [self.span(field)[bisect_right(self.edges[field], as_number(field, value))]]
        spellings = re.findall(WORD, value.lower()) if kind == "text" else [value.strip()]
        return [found for word in spellings for found in self._by_spelling.get((field, word.casefold()), [])]

    def unseen(self, field: str, value: str) -> str:
        """A note on a value that no row has."""
        span = self.span(field)
        advice = "" if field in self.numbers else suggestion(value, self.values[span.start : span.stop])
        return f"No {field} is {value!r}. {advice}".strip()

    def of_row(self, row: int, field: str | None = None) -> Ints:
        features = row_of(self.matrix, row)[0]
        if field is None:
            return features
        span = self.span(field)
        within: Ints = features[(features >= span.start) & (features < span.stop)]
        return within

    def exact(self, row: int, field: str) -> list[str]:
        """A row's values of a field; a number as it is, not as its bin."""
        if field in self.numbers:
            number = float(self.numbers[field][row])
            return [] if math.isnan(number) else [repr(number).removesuffix(".0")]
        return [self.values[feature] for feature in self.of_row(row, field)]

    def rows_with(self, field: str, value: str) -> Mask:
        """The rows that have a value; of a text, those that have all its words."""
        if field in self.numbers:
            equal: Mask = self.numbers[field] == as_number(field, value)
            return equal
        hits = np.zeros(self.matrix.shape[0], np.int32)
        for feature in set(self.find(field, value)):
            hits[row_of(self.holders, feature)[0]] += 1
        words = set(re.findall(WORD, value.lower())) if self.kinds[field] == "text" else ()
        return hits >= max(len(words), 1)

    def ref(self, feature: int) -> str:
        return f"{self.field_of(feature)}={self.values[feature]}"

    def phrase(self, feature: int) -> str:
        """A feature as a sentence names it: `country Germany`, `employees 50 to 200`, `“lantern”`."""
        field, value = self.field_of(feature), self.values[feature]
        return f"“{value}”" if self.kinds[field] == "text" else f"{spoken(field)} {value}"


def spoken(field: str) -> str:
    return field.replace("_", " ").lower()


def as_number(field: str, value: str) -> float:
    try:
        number = float(value)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise QueryError(f"{field} is a number, and {value!r} is not. Write it like 1200 or 0.5.")
    return number


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())
