"""What each column of a table is like. Every figure is worked out at most once, and only if it is asked for."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from whyrec.data.raw import RawTable
from whyrec.data.sensitive import holds_personal_details, is_sensitive
from whyrec.data.values.cells import to_ids, without_gaps
from whyrec.data.values.date_spellings import parse_date
from whyrec.data.values.numbers import parse_number
from whyrec.data.vocabulary import UNKNOWN, meanings

SAMPLE_ROWS = 20_000
MOST = 0.8
NEARLY_ALL = 0.9
_TRIED = 200  # distinct values that a test in Python looks at
_TIME_NUMBERS = ((19_000_000, 21_000_000), (1e8, 1e19), (20_000, 80_000))  # YYYYMMDD, Unix time, spreadsheet days


@dataclass(frozen=True, eq=False)
class Column:
    whole: pl.Series
    sample: pl.Series  # the same rows of every column

    @property
    def name(self) -> str:
        return self.whole.name

    @property
    def meanings(self) -> frozenset[str]:
        return meanings(self.name)

    @property
    def is_unknown(self) -> bool:
        """Whether its name says nothing, or only that it is the id of something."""
        return self.meanings - {"id"} <= {UNKNOWN} and self.meanings != {"id"}

    @cached_property
    def cells(self) -> pl.Series:
        return without_gaps(to_ids(self.sample))

    @cached_property
    def counts(self) -> dict[str, int]:
        """The commonest values first."""
        counts = self.cells.drop_nulls().alias("cell").value_counts()
        return dict(counts.sort("count", "cell", descending=[True, False]).iter_rows())

    @cached_property
    def numbers(self) -> list[float]:
        """The distinct numbers, if most cells hold one."""
        read = {cell: parse_number(cell, ".") or parse_number(cell, ",") for cell in self._tried}
        found = [number for number in read.values() if number is not None]
        return found if self.share(lambda cell: read[cell] is not None) >= MOST else []

    @cached_property
    def has_dates(self) -> bool:
        """Under a name that says so, numbers and short forms such as 1.2.10 count too."""
        is_named = bool(self.meanings & {"date", "time", "timestamp", "created"})
        if self.numbers and not re.search(r"\d[./]\d+[./]\d", self._tried[0]):
            return is_named and any(low <= min(self.numbers) <= high for low, high in _TIME_NUMBERS)
        if not (is_named or self.share(lambda cell: re.search(r"\d{4}|/|[A-Za-z]{3}", cell))):
            return False
        return self.share(lambda cell: bool(parse_date(cell, "day-first") or parse_date(cell, "month-first"))) >= MOST

    @property
    def days(self) -> "Column":
        """Its dates without their times of day."""
        days = self.cells.str.replace(r"[ T]\d\d?:.*", "")
        return Column(days, days)

    @cached_property
    def is_unique(self) -> bool:
        """A sample that has one row in a hundred shows only one repeat in a hundred."""
        repeats = self.cells.count() - len(self.counts)
        return 10 * repeats * len(self.whole) <= self.cells.count() * len(self.sample)

    @cached_property
    def keys(self) -> pl.Series:
        """The whole column's distinct ids, in a form that the other forms of an id share."""
        return _joinable(to_ids(self.whole.unique())).unique()

    @cached_property
    def _tried(self) -> list[str]:
        values = list(self.counts)
        return values[:: len(values) // _TRIED + 1]

    def share(self, test: Callable[[str], object]) -> float:
        """Of the filled cells, about how many pass."""
        passed = sum(self.counts[cell] for cell in self._tried if test(cell))
        return passed / max(sum(self.counts[cell] for cell in self._tried), 1)

    def found_in(self, other: "Column") -> float:
        """The share of the filled cells that the other column has too."""
        cells = _joinable(self.cells.drop_nulls())
        return int(cells.is_in(other.keys.implode()).sum()) / max(len(cells), 1)

    def determines(self, other: "Column") -> bool:
        pairs = pl.DataFrame({"own": self.cells, "other": other.cells}).drop_nulls().unique()
        return pairs["own"].n_unique() >= NEARLY_ALL * len(pairs)

    def goes_with(self, other: "Column") -> bool:
        """Whether the two name the same things, give or take some spellings."""
        is_alike = 0.5 <= len(self.counts) / max(len(other.counts), 1) <= 2
        return is_alike and (self.determines(other) or other.determines(self))

    def shown(self, of_people: bool = False) -> list[str]:
        """A few values, but none of a personal detail, since reports and configs get passed around."""
        if is_sensitive(self.name) or holds_personal_details(self.cells, of_people):
            return []
        first = self.cells.drop_nulls().unique(maintain_order=True).head(3)
        return [value[:30] + "..." * (len(value) > 30) for value in first]


def profile(raw: RawTable) -> dict[str, Column]:
    """Rows are sampled by their contents, so their order plays no part."""
    sample = raw.frame
    if len(sample) > SAMPLE_ROWS:
        chosen = sample.filter(sample.hash_rows() < 2**64 // len(sample) * SAMPLE_ROWS)
        sample = chosen if len(chosen) > SAMPLE_ROWS // 4 else sample.unique()
    return {values.name: Column(values, sample[values.name]) for values in raw.frame}


def _joinable(ids: pl.Series) -> pl.Series:
    return ids.str.to_lowercase().str.replace(r"^0+(\d+)$|^([a-z\d]{15})[a-z0-5]{3}$", "$1$2").drop_nulls()
