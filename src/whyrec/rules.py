"""Business rules, as typed data. The same forms serve the config and a request."""

from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from whyrec.options import Options, Text, Texts


class Range(Options):
    at_least: float | None = None
    at_most: float | None = None
    above: float | None = None
    below: float | None = None


Condition = Annotated[
    Annotated[Range, Tag("range")] | Annotated[Texts, Tag("values")],
    Discriminator(lambda given: "range" if isinstance(given, dict | Range) else "values"),
]
"""An attribute has any of some values, or is a number within a range."""


class Selection(Options):
    """The items that are named, if any are, and that meet every condition."""

    items: Texts | None = None
    where: dict[str, Condition] = Field({})

    @model_validator(mode="after")
    def _selects_something(self) -> Self:
        if self.items is None and not self.where:
            raise ValueError("Say which items the rule is about, with `items` or `where`.")
        return self


class Exclude(Selection):
    """Never list these items."""

    rule: Literal["exclude"] = "exclude"


class Only(Selection):
    """List these items and no others."""

    rule: Literal["only"] = "only"


class Boost(Selection):
    """Add to these items' scores; a negative amount buries them."""

    rule: Literal["boost"] = "boost"
    by: float = Field(ge=-1e6, le=1e6)


class Pin(Options):
    """Put these items first, in this order, unless a filter removes them."""

    rule: Literal["pin"] = "pin"
    items: Texts


class Promote(Selection):
    """Put each of these items first on the lists of the customers that it suits best; one to a list."""

    rule: Literal["promote"] = "promote"
    share: float = Field(0.2, gt=0, le=1, description="The share of customers that each item is for.")


class Share(Options):
    """List only items that have a value of this field in common with whoever asks."""

    rule: Literal["share"] = "share"
    field: Text
    user_field: Text | None = Field(None, description="The asker's field, if it has another name.")


class Cap(Options):
    """List at most this many items with any one value of a field."""

    rule: Literal["cap"] = "cap"
    field: Text
    most: int = Field(ge=1)


Rule = Annotated[Exclude | Only | Boost | Pin | Promote | Share | Cap, Field(discriminator="rule")]
