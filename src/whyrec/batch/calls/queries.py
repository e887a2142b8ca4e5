"""What a table of accounts asks, and what a call list asks beyond the query that each of its lists shares."""

from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from whyrec.corpus.attributes import plain
from whyrec.experiment import HoldbackQuery
from whyrec.feedback import Call
from whyrec.options import Options, Text, Texts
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
State = Literal["new", "growing", "steady", "slipping", "lapsed"]
Purpose = Literal["win back", "overdue", "cross-sell", "due"]
PURPOSES: tuple[Purpose, ...] = get_args(Purpose)
DAYS = 90


def _as_many(given: object) -> object:
    """One name or several, also with commas between them."""
    named = [given] if isinstance(given, str) else given
    if not isinstance(named, list | tuple | set):
        return named
    return [part.strip().lower() for one in named for part in str(one).split(",")]


def _as_purposes(given: object) -> object:
    """`win-back` needs no quotes in a shell."""
    if not isinstance(named := _as_many(given), list):
        return named
    known = {plain(purpose): purpose for purpose in PURPOSES}
    return PURPOSES if "all" in named else [known.get(plain(name), name) for name in named]


class ColumnsQuery(Options):
    carry: Texts = Field((), description="Customers' columns to copy to each row.")
    by: Text | None = Field(None, description="The column, such as the owner, that parts the rows.")
    customer_where: dict[str, Condition] = Field({}, description="Conditions on the customers' columns.")
    customer_rules: tuple[Annotated[Only | Exclude, Field(discriminator="rule")], ...] = Field(
        (), description="Rules that keep or drop customers."
    )

    @property
    def carried(self) -> list[str]:
        return [self.by, *self.carry] if self.by else list(self.carry)


class CustomersQuery(ColumnsQuery):
    users: Texts | None = Field(None, description="The customers to consider; all by default.")
    active_since: Day | None = Field(None, description="Keep the customers with an event on this day or later.")
    top: int | None = Field(None, ge=1, description="Keep this many accounts: those that are worth most.")
    top_each: int | None = Field(None, ge=1, description="The same, for each value of `by`.")


class CustomersFile(Options):
    customers: Path | None = Field(
        None,
        description="A table with a row for each customer, to take columns from. They are copied as text, even those "
        "that the fit leaves out, such as a phone.",
    )


class AccountsRequest(CustomersQuery):
    """It names no file, so the service can take it from anyone."""

    days: int = Field(DAYS, ge=1, le=3650, description="The period: of a lapse, and of the spend that shows a trend.")
    state: Annotated[tuple[State, ...], BeforeValidator(_as_many)] = Field((), description="Keep only these states.")


class AccountsQuery(AccountsRequest, CustomersFile):
    """What `Model.accounts` takes. It needs twice `days` of orders."""

    assignments: Path | None = Field(None, description="An experiment's table. Its control group is left out.")


class OpenDealsQuery(Query, ColumnsQuery, CustomersFile):
    """What `Model.open_deals` takes. `by` may be a field of the deals; `previous` only marks the rows."""

    previous: Paths = Field(
        (),
        description="Earlier outputs: files, or folders of them. Only `user` and `item` are needed. One with no "
        "`data_until` rests its pitches and no account.",
    )

    @model_validator(mode="after")
    def _is_for_many(self) -> Self:
        if self.user is not None or self.similar_to is not None:
            raise ValueError("These lists are for many askers. Leave `user` and `similar_to` out.")
        return self

    def shared(self) -> Query:
        """The part that every list is asked with."""
        stated = {name: getattr(self, name) for name in self.model_fields_set & Query.model_fields.keys()}
        return Query(**{"voice": "they", **stated})  # a seller reads it


class CallsRequest(Query, CustomersQuery):
    """It names no file, so the service can take it from anyone."""

    purpose: Annotated[tuple[Purpose, ...], BeforeValidator(_as_purposes)] = Field(
        (),
        description="What the calls are for; by default all but what is due, and would come anyway. A product is "
        "`overdue` after three orders and 1.5 of their mean gaps, if the customer has ordered other "
        "things since; and `due` after three quarters of its gap.",
    )
    rest: bool = Field(True, description="Leave out the accounts that `previous` called, and its pitches not taken up.")
    rest_days: int = Field(14, ge=0, description="How long after an earlier list its accounts rest.")
    among: int | None = Field(
        None,
        ge=1,
        description="To save time, consider only this many accounts, or so many of each owner's with `top_each`: "
        "those that usually order most. `top` then needs no prices.",
    )


class CallQuery(OpenDealsQuery, CallsRequest, HoldbackQuery):
    """What `Model.call_list` takes."""

    calls: tuple[Call, ...] = Field(
        (), description="Calls from lists of earlier data. Who was reached rests, and what they declined is left out."
    )
    stock: Path | None = Field(
        None,
        description="A table of the items' stock today. It may have their costs too. A cell is a count, yes or no, or "
        'words such as "out of stock". A product with no figure counts as in stock. A substitute is the '
        "most alike in words and categories, at up to three times or a third of the price.",
    )
    cost: Text | None = Field(
        None,
        description="The items' column of costs or margins, if its name is unusual. A margin may be an amount, a "
        "share or a percentage. A product with an empty or zero cost is ranked at the median margin.",
    )
