"""The options that reshape a table before it is understood: value maps, lookups and filters."""

import codecs
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from whyrec.options import Options, Text, Texts


def _known_encoding(encoding: str) -> str:
    try:
        return encoding and codecs.lookup(encoding).name
    except LookupError:
        raise ValueError(f"{encoding!r} is not an encoding. Use a name such as 'cp1250'.") from None


def _as_pairs(names: object) -> object:
    """A name, or a list of names, stands for columns that are called the same on both sides."""
    names = [names] if isinstance(names, str) else names
    return {str(name): name for name in names} if isinstance(names, list | tuple) else names


def _as_bound(given: object) -> object:
    if isinstance(given, str):
        with suppress(ValueError):
            given = datetime.fromisoformat(given) if ":" in given else date.fromisoformat(given)
    if isinstance(given, datetime) and given.tzinfo:
        return given.astimezone(UTC).replace(tzinfo=None)
    if isinstance(given, bool) or not isinstance(given, int | float | date):
        raise ValueError(f"{given!r} is not a bound. Write a number or a date, as in 5000 or 2026-03-21.")
    return given


Separator = Literal[",", ";", "\t", "|", "::", " "]
Encoding = Annotated[str, AfterValidator(_known_encoding)]
ValueMaps = dict[str, dict[Text, Text]]
ColumnPairs = Annotated[dict[str, str], BeforeValidator(_as_pairs), Field(min_length=1)]
Bound = Annotated[float | datetime | date, BeforeValidator(_as_bound)]


class Lookup(Options):
    """Columns to fetch from another file.

    It never adds or removes a row. Keys compare as ids do, an empty one matches nothing, and a note counts the rows
    with no match. A later lookup may use a key that this one brings. If a name is taken, the column is named after its
    file, as in `Region (accounts)`.
    """

    file: Texts = Field(min_length=1, description="The other file or files, relative to the data folder.")
    on: ColumnPairs = Field(description="The key columns: names, or this table's name -> the other file's.")
    bring: ColumnPairs | None = Field(
        None, description="The columns to fetch: names, or a new name -> the other file's. By default all."
    )
    repeated: Literal["error", "commonest", "list"] = Field(
        "error", description="What to do where rows of the other file share a key and disagree."
    )
    maps: ValueMaps = Field(default_factory=dict, description="Value maps for the other file's columns.")
    sheet: Texts | None = Field(None, description="The other file's sheets, if it is a workbook.")
    column_order: Texts = Field((), description="The other file's columns, if it has no header.")
    separator: Separator | None = Field(None, description="The character between the other file's columns.")
    encoding: Encoding | None = Field(None, description="The other file's encoding.")


class Filter(Options):
    """A test on one column that a row must pass.

    `""` is the empty cell. A range includes both ends, and leaves out empty or unreadable cells.
    """

    column: str = Field(description="The column, by its name in the file or lookup.")
    keep: Texts | None = Field(None, description="Keep only the rows with one of these values.")
    drop: Texts = Field((), description="Leave out the rows with one of these values.")
    min: Bound | None = Field(None, description="The least number or the earliest date to keep.")
    max: Bound | None = Field(None, description="The greatest number or the latest date to keep.")
    outside: bool = Field(False, description="Leave out the range from min to max, and keep the rest.")

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        bounds = [bound for bound in (self.min, self.max) if bound is not None]
        if not (self.keep or self.drop or bounds):
            raise ValueError(f"The filter on {self.column!r} tests nothing. Give it keep, drop, min or max.")
        if len({isinstance(bound, date) for bound in bounds}) > 1:
            raise ValueError(f"The filter on {self.column!r} mixes a number and a date. Use one kind.")
        if self.outside and not bounds:
            raise ValueError(f"The filter on {self.column!r} has no range to be outside. Give min or max.")
        return self
