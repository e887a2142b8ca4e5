"""What a call list asks, beyond the query that each of its lists shares."""

from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from whyrec.options import Text, Texts
from whyrec.query import Query
from whyrec.rules import Condition, Exclude, Only

Paths = Annotated[tuple[Path, ...], BeforeValidator(lambda one: [one] if isinstance(one, str | Path) else one)]


def _as_day(given: object) -> object:
    try:
        moment = datetime.fromisoformat(given.strip()) if isinstance(given, str) else given
    except ValueError:
        raise ValueError(f"{given!r:.40} is not clearly a date. Write it like 2026-03-31.") from None
    return moment.date() if isinstance(moment, datetime) else moment


Day = Annotated[date, BeforeValidator(_as_day)]


class OpenDealsQuery(Query):
    customers: Path | None = Field(None, description="A table with a row for each customer, to take columns from.")
    carry: Texts = Field((), description="Customers' columns to copy to each row.")
    by: Text | None = Field(None, description="The column, such as the owner, that parts the rows.")
    customer_where: dict[str, Condition] = Field({}, description="Conditions on the customers' columns.")
    customer_rules: tuple[Annotated[Only | Exclude, Field(discriminator="rule")], ...] = Field(
        (), description="Rules that keep or drop customers."
    )
    previous: Paths = Field((), description="Earlier outputs: files, or folders of them.")

    @model_validator(mode="after")
    def _is_for_many(self) -> Self:
        if self.user is not None or self.similar_to is not None:
            raise ValueError("These lists are for many askers. Leave `user` and `similar_to` out.")
        return self

    def shared(self) -> Query:
        """The part that every list is asked with."""
        stated = {name: getattr(self, name) for name in self.model_fields_set & Query.model_fields.keys()}
        return Query(**{"voice": "they", **stated})  # a seller reads it

    @property
    def carried(self) -> list[str]:
        return [self.by, *self.carry] if self.by else list(self.carry)


class CallQuery(OpenDealsQuery):
    users: Texts | None = Field(None, description="The customers to consider; all by default.")
    active_since: Day | None = Field(None, description="Keep the customers with an event on this day or later.")
    top: int | None = Field(None, ge=1, description="Keep this many accounts: those whose lists are worth most.")
    top_each: int | None = Field(None, ge=1, description="The same, for each value of `by`.")
    rest: bool = Field(True, description="Leave out what `previous` pitched and was not taken up.")
