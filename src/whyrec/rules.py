"""Business rules, as typed data. The same forms serve the config and a request."""

from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from whyrec.options import Options, Text, Texts


class Range(Options):
    """The bounds of a number in a `where`, as in `{"price": {"at_most": 50}}`. On the command line they are `>=`, `<=`,
    `>` and `<`.
    """

    at_least: float | None = Field(None, description="The least value that passes.")
    at_most: float | None = Field(None, description="The greatest value that passes.")
    above: float | None = Field(None, description="A value must be greater than this.")
    below: float | None = Field(None, description="A value must be less than this.")


Condition = Annotated[
    Annotated[Range, Tag("range")] | Annotated[Texts, Tag("values")],
    Discriminator(lambda given: "range" if isinstance(given, dict | Range) else "values"),
]
"""An attribute has any of some values, or is a number within a range."""


class Selection(Options):
    """The items that are named, if any are, and that meet every condition."""

    items: Texts | None = Field(None, description="The items that it is about, by id or title.")
    where: dict[str, Condition] = Field(
        {}, description="By field of the items, some values or a range. Every field must match."
    )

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
    by: float = Field(ge=-1e6, le=1e6, description="What to add to the score.")


class Pin(Options):
    """Put these items first, in this order, unless a filter removes them."""

    rule: Literal["pin"] = "pin"
    items: Texts = Field(description="The items, by id or title.")


class Promote(Selection):
    """Put each of these items first on the lists of the customers that it suits best; one to a list."""

    rule: Literal["promote"] = "promote"
    share: float = Field(0.2, gt=0, le=1, description="The share of customers that each item is for.")


class Share(Options):
    """List only items that have a value of this field in common with whoever asks.

    The asker's value comes from the needs, else its attributes, else its own form. A partner's comes from its form or,
    where that is silent, from its deals.
    """

    rule: Literal["share"] = "share"
    field: Text = Field(description="A field of the items.")
    user_field: Text | None = Field(None, description="The asker's field, if it has another name.")


class Cap(Options):
    """List at most this many items with any one value of a field."""

    rule: Literal["cap"] = "cap"
    field: Text = Field(description="A field of the items.")
    most: int = Field(ge=1, description="The most items for each of its values.")


Rule = Annotated[Exclude | Only | Boost | Pin | Promote | Share | Cap, Field(discriminator="rule")]
