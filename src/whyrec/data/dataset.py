"""The tables, validated and under whyrec's own column names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from whyrec.corpus.own_model import OwnModel
from whyrec.data.reading import Reading
from whyrec.data.schema import AttributeKind

__all__ = ["AttributeKind", "Dataset", "Marks"]


@dataclass(frozen=True)
class Marks:
    """What is marked sensitive."""

    items: list[str] = field(default_factory=list)
    attributes: list[str] = field(default_factory=list)  # in whichever tables have them


@dataclass(frozen=True)
class Dataset:
    """Every table is present, empty if it was not given. Optional columns appear only if given.

    Ids, `kind`, `basket`, `review`, `title`, `tag`, `feature` and `sentiment` are strings;
    `time` is a naive UTC datetime;
    `rating`, `quantity`, `price` and `strength` are finite floats; `won`, `private` and `sensitive` are booleans.
    Required columns and `time` hold no nulls. A negative `quantity` is a return.
    `users` and `items` have one row an id, and need not list every id that other tables use.
    """

    events: pl.DataFrame
    users: pl.DataFrame
    items: pl.DataFrame
    deals: pl.DataFrame
    links: pl.DataFrame
    tags: pl.DataFrame
    opinions: pl.DataFrame
    # table -> column -> kind. A list is List(String), a number Float64, the others String.
    attributes: Mapping[str, Mapping[str, AttributeKind]]
    reading: Reading
    marks: Marks
    aliases: Mapping[str, str] = field(default_factory=dict)  # spelling -> the name that the tables have instead
    open_deals: pl.DataFrame = field(default_factory=pl.DataFrame)  # as text; no source learns from them
    receipts: pl.DataFrame = field(default_factory=pl.DataFrame)  # basket, item and time of sales to no known user
    # "user" or "item" -> an id as some table wrote it -> the fuller form that all the tables have instead
    respelled: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # Events that the export lacks. They are apart from its own, since they have no say in how it is read.
    feedback: pl.DataFrame = field(default_factory=pl.DataFrame)
    # "time" (in seconds) or "rating" -> the events' least and greatest, each with its line
    extremes: Mapping[str, Sequence[tuple[float, str]]] = field(default_factory=dict)
    own_model: OwnModel | None = None

    def spellings(self, noun: str) -> dict[str, str]:
        """The other ways to name a user or an item. Requests and stored feedback may use them."""
        respelled = self.respelled.get(noun, {})
        return {**respelled, **{spelling: respelled.get(name, name) for spelling, name in self.aliases.items()}}
