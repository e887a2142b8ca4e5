"""The attributes of users, items or deals, as features: one for each value that a field takes."""

import math
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from whyrec.corpus.trade_fields import trade_role
from whyrec.errors import QueryError, suggestion
from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse, gather, row_numbers, row_of, with_values

WORD = r"\w\w+"
_FILLERS = """about after all also an and any are as at be before but by can each every for from has have how
in into is it its no not of on one or our out over so than that the their them they this to up was what when
where which who will with you your"""
FILLER_WORDS = frozenset(_FILLERS.split())
TRADES = ("industry", "sector")
_PLACES = ("country", "county", "region", "city", "state", "province", "territory", *TRADES)


def words_of(text: str) -> set[str]:
    return set(re.findall(WORD, text.lower())) - FILLER_WORDS


@dataclass(frozen=True)
class Attributes:
    """A category or list has a feature for each value, a text for each word, and a number for each bin."""

    kinds: dict[str, str]  # field -> category, list, number or text
    starts: list[int]  # each field's first feature, then the number of features
    values: list[str]  # by feature
    matrix: Sparse  # rows × features: how many times the row has the feature
    numbers: dict[str, Floats]  # a number field's exact values, NaN where missing
    edges: dict[str, list[float]]  # where each of its bins but the first begins
    unspoken: Sequence[int] = ()  # features of sensitive rows alone, which advice must not offer
    aliases: dict[str, str] = field(default_factory=dict)  # another spelling -> a value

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
        for spelling, value in self.aliases.items():
            for name in self.fields:
                if features := found.get((name, value.casefold())):
                    found.setdefault((name, spelling.casefold()), features)
        return found

    @cached_property
    def value_counts(self) -> dict[str, Ints]:
        """By field, how many values each row has."""
        rows, fields = row_numbers(self.matrix.indptr), self.field_numbers[self.matrix.indices]
        size = self.matrix.shape[0]
        return {name: np.bincount(rows[fields == at], minlength=size) for at, name in enumerate(self.fields)}

    @cached_property
    def unit_rows(self) -> Sparse:
        """Rows × features, of length 1 or 0, for cosines. Rare values count for more, and a title for nothing."""
        matrix, rows = self.matrix, row_numbers(self.matrix.indptr)
        rarity = np.log1p(matrix.shape[0] / np.diff(self.holders.indptr).clip(1))
        rarity[self.span("title") if "title" in self.kinds else []] = 0
        values = rarity[matrix.indices]
        return with_values(matrix, values / np.sqrt(np.bincount(rows, values**2)).clip(1e-9)[rows])

    @cached_property
    def described(self) -> Mask:
        """By row, whether it has any value but a title."""
        described: Mask = self.unit_rows.sum(axis=1) > 0
        return described

    def field_of(self, feature: int) -> str:
        return self.fields[bisect_right(self.starts, feature) - 1]

    def span(self, field: str) -> range:
        place = self.fields.index(field)
        return range(self.starts[place], self.starts[place + 1])

    def find_field(self, name: str) -> str | None:
        """The field of that name, whatever its case and spacing."""
        if name in self.kinds:
            return name
        return next((field for field in self.kinds if plain(field) == plain(name)), None)

    def field(self, name: str, owners: str) -> str:
        if found := self.find_field(name):
            return found
        raise QueryError(f"The {owners} have no field {name!r}. {suggestion(name, self.fields)}")

    def find(self, field: str, value: str) -> list[int]:
        """The features that a stated value stands for; none if it was never seen."""
        kind = self.kinds[field]
        if kind == "number":
            return [self.span(field)[bisect_right(self.edges[field], as_number(field, value))]]
        spellings = sorted(words_of(value)) if kind == "text" else [value.strip()]
        return [found for word in spellings for found in self._by_spelling.get((field, word.casefold()), [])]

    def unseen(self, field: str, value: str) -> str:
        """A note on a value that no row has."""
        offered = [self.values[feature] for feature in sorted(set(self.span(field)).difference(self.unspoken))]
        advice = "" if field in self.numbers else suggestion(value, offered)
        return f"No {field} is {value!r}. {advice}".strip()

    def of_row(self, row: int, field: str | None = None) -> Ints:
        features = row_of(self.matrix, row)[0]
        if field is None:
            return features
        span = self.span(field)
        within: Ints = features[(features >= span.start) & (features < span.stop)]
        return within

    def of_rows(self, rows: Ints) -> tuple[Ints, Ints]:
        """For each feature of each of these rows: the row's place among them, and the feature."""
        entries, starts = gather(self.matrix.indptr, rows)
        return row_numbers(starts), self.matrix.indices[entries]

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
        words = words_of(value) if self.kinds[field] == "text" else ()
        return hits >= max(len(words), 1)

    def rows_near(self, field: str, value: str) -> Mask:
        """Like `rows_with`, but a number need only fall in the same bin."""
        if field not in self.numbers:
            return self.rows_with(field, value)
        mask = np.zeros(self.matrix.shape[0], bool)
        mask[row_of(self.holders, self.find(field, value)[0])[0]] = True
        return mask

    def ref(self, feature: int) -> str:
        return f"{self.field_of(feature)}={self.values[feature]}"

    def phrase(self, feature: int) -> str:
        """A feature as a sentence names it: `country Germany`, `employees 50 to 200`, `“lantern”`."""
        field, value = self.field_of(feature), self.values[feature]
        return f"“{value}”" if self.kinds[field] == "text" else f"{spoken(field)} {value}"

    def name(self, feature: int) -> str:
        """A member of a list, such as a genre, reads well alone; a category's value may not."""
        is_list = self.kinds[self.field_of(feature)] == "list"
        return self.values[feature] if is_list and not self.values[feature].isdigit() else self.phrase(feature)

    def is_place(self, feature: int) -> bool:
        """Whether one is said to be "in" it."""
        field = self.field_of(feature)
        return (
            plain(field) in _PLACES and self.kinds[field] in ("category", "list") and not self.values[feature].isdigit()
        )

    def clause(self, feature: int) -> tuple[str, str]:
        """What follows a noun, as an opening that other values can share, and the rest."""
        field, value = self.field_of(feature), self.values[feature]
        kind, name = self.kinds[field], spoken(field)
        plural = name.endswith("s") and not name.endswith(("ss", "us", "series"))
        if kind == "text":
            return "mentioning", f"“{value}”"
        if self.is_place(feature):
            return "in", f"the {value} {name}" if name in TRADES else value
        if kind == "number" and plural:
            return "with", f"{value} {name}"
        verbs = ("includes", "include") if kind == "list" else ("is", "are")
        return f"whose {name} {verbs[plural]}", value

    def qualifier(self, feature: int) -> str:
        """`in Germany`, `with 50 to 200 employees`, `whose age is 65+`, `mentioning “bridge”`."""
        return " ".join(self.clause(feature))


def text_fields(kinds: Mapping[str, str]) -> list[str]:
    """In the order in which a text model reads them: the title first."""
    return sorted((name for name, kind in kinds.items() if kind == "text"), key=lambda name: (name != "title", name))


def spoken(field: str) -> str:
    return field.replace("_", " ").lower()


def figure(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 10_000 else f"{number:g}"


def as_number(field: str, value: str) -> float:
    try:
        number = float(value)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise QueryError(f"{field} is a number, and {value!r} is not. Write it like 1200 or 0.5.")
    return number


@lru_cache(1024)
def plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())


def price_field(kinds: Mapping[str, str]) -> str:
    """The items' number field `price` or, failing that, their only one with the word in its name; else empty."""
    named = [
        name for name, kind in kinds.items() if kind == "number" and "price" in plain(name) and not trade_role(name)
    ]
    named = [name for name in named if plain(name) == "price"] or named
    return named[0] if len(named) == 1 else ""
