"""What can happen after a fit.

`Model.check_feedback(record)` refuses a record that could never count. `Model.with_feedback(records)` makes
records count at once, and `fit(data, feedback=records, folded=LogPlace(...))` learns from them.
"""

import hmac
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, date, datetime
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Field, model_validator

from whyrec.errors import QueryError, suggestion
from whyrec.options import Options, Text, parse
from whyrec.query import Stated


def _in_utc(time: datetime) -> datetime:
    if not 1900 <= time.year <= 2200:
        raise ValueError("Give a time from the years 1900 to 2200.")
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def _trimmed(id_: str) -> str:
    if not id_.strip() or "\0" in id_:
        raise ValueError("It cannot be blank or hold a null character. Give its text.")
    return id_.strip()


Id = Annotated[Text, AfterValidator(_trimmed)]
Time = Annotated[datetime, AfterValidator(_in_utc)]


class Record(Options):
    time: Time = Field(default_factory=lambda: datetime.now(UTC), description="When it happened; by default now.")

    def changed(self, **fields: object) -> Self:
        """Most records need no change, and a copy is slow."""
        same = all(getattr(self, name) == value for name, value in fields.items())
        return self if same else self.model_copy(update=fields)


class EventRecord(Record):
    """The fields of an event, and of its retraction."""

    user: Id = Field(description="A known or a new user.")
    item: Id = Field(description="A known or a new item.")
    kind: Id | None = Field(None, description="Such as view or purchase; by default the item was taken.")
    rating: float | None = Field(None, description="On the data's scale.")
    quantity: float | None = Field(None, ge=-1e9, le=1e9, description="A negative quantity is a return.")
    price: float | None = Field(None, ge=0, le=1e12, description="Of one unit.")


class Interaction(EventRecord):
    """A row of the events table."""

    type: Literal["event"] = "event"


class Retraction(EventRecord):
    """Undoes one earlier `Interaction` that has the same fields, its `time` among them."""

    type: Literal["retraction"] = "retraction"

    @classmethod
    def of(cls, event: Interaction) -> Self:
        """The record that undoes this event."""
        return cls(**event.model_dump(exclude={"type"}))


class Dismissal(Record):
    """The user does not want to be shown this item again."""

    type: Literal["dismissal"] = "dismissal"
    user: Id = Field(description="Who dismisses it.")
    item: Id = Field(description="What leaves their lists.")
    dismissed: bool = Field(True, description="False undoes a dismissal.")


class Hiding(Record):
    """Nobody is to be shown this item."""

    type: Literal["hiding"] = "hiding"
    item: Id = Field(description="What leaves every list.")
    hidden: bool = Field(True, description="False shows the item again.")


class Profile(Record):
    """A new or a known user's attributes. Fields that it does not name stay as they were."""

    type: Literal["profile"] = "profile"
    user: Id = Field(description="A known or a new user.")
    attributes: dict[str, Stated] = Field({}, description="By field, its values; none clears the field.")
    private: bool | None = Field(None, description="Whether others may not be told what this user does.")

    def private_since(self, before: float) -> float:
        """Since when the user is private, in seconds since 1970; 0 if they are not. `before` is the same until now.

        Only a later profile lifts it. An export does not date its `private`, so that is infinite and none does.
        """
        time = max(self.time.timestamp(), 1.0)
        if self.private:
            return max(time, before)
        return 0.0 if self.private is False and time > before else before


class OfferForm(Record):
    """A new or a known product, or a partner's form. Fields that it does not name stay as they were."""

    type: Literal["form"] = "form"
    item: Id = Field(description="The product or the partner.")
    title: Id | None = Field(None, description="The name to show.")
    attributes: dict[str, Stated] = Field({}, description="By field, its values; none clears the field.")


class Connection(Record):
    """One step between a company that asks and the partner that it asks."""

    type: Literal["connection"] = "connection"
    user: Id = Field(description="The company that asked.")
    item: Id = Field(description="The partner.")
    step: Literal["requested", "accepted", "declined", "rated"] = Field(description="What happened.")
    rating: float | None = Field(None, description="Of the outcome; on the model's scale, or else 1 to 5.")
    rater: Literal["company", "partner"] = Field("company", description="Which side gave the rating.")

    @model_validator(mode="after")
    def _rating_has_its_step(self) -> Self:
        if (self.step == "rated") != (self.rating is not None):
            raise ValueError("A `rating` goes with the step rated, and with no other. Give both or neither.")
        return self


class Call(Record):
    """How a call to a customer went. It bears on later call lists alone, and the latest for a user and item stands."""

    type: Literal["call"] = "call"
    user: Id = Field(description="The customer.")
    item: Id | None = Field(None, description="What was pitched; without it, the outcome is of the whole call.")
    outcome: Literal["ordered", "interested", "declined", "no answer"] | None = Field(
        description="Null takes the earlier one back. An order itself is an event, or comes with the next export."
    )
    note: str | None = Field(None, description="The caller's own words.")
    data_until: date | None = Field(None, description="That column of the call list; by default the data's last day.")


class Erasure(Record):
    """A person is to be forgotten, whatever comes before or after. `hashed` makes one that does not hold their id."""

    type: Literal["erasure"] = "erasure"
    user: Id | None = Field(None, description="The person's id, unless `salt` and `digest` stand for it.")
    salt: str | None = Field(None, description="Use one salt for all: each costs a pass over the users.")
    digest: str | None = Field(None, description="What `digest_of` gives for the id and the salt.")

    @model_validator(mode="after")
    def _names_one_person(self) -> Self:
        if (self.user is None) == (self.digest is None) or (self.salt is None) != (self.digest is None):
            raise ValueError("Give either `user`, or both `salt` and `digest`.")
        return self

    @classmethod
    def hashed(cls, user: str, salt: str) -> Self:
        """`user` is the id as the model spells it, which `Model.check_feedback` returns."""
        return cls(salt=salt, digest=digest_of(user, salt))


def digest_of(user: str, salt: str) -> str:
    return hmac.digest(salt.encode(), user.encode(), "sha256").hex()


Dealing = Interaction | Retraction | Connection
AnyRecord = Interaction | Retraction | Dismissal | Hiding | Profile | OfferForm | Connection | Call | Erasure
Feedback = Annotated[AnyRecord, Field(discriminator="type")]
RECORDS: dict[str, type[AnyRecord]] = {kind.model_fields["type"].default: kind for kind in get_args(AnyRecord)}


def as_feedback(given: Feedback | Mapping[str, object]) -> Feedback:
    """A record, from itself or from what its `model_dump` gave."""
    if isinstance(given, AnyRecord):
        return given
    name = given.get("type") if isinstance(given, Mapping) else None
    if not isinstance(name, str) or name not in RECORDS:
        advice = suggestion(str(name), list(RECORDS))
        raise QueryError(f"Feedback is a list of records, each with a `type`, and {given!r:.60} is not one. {advice}")
    return parse(RECORDS[name], given, QueryError)


def as_event(record: Feedback, on_both_sides: Callable[[str], bool]) -> Interaction | Retraction | None:
    """A partner's rating is an event only where the company can be recommended too."""
    if not isinstance(record, Connection):
        return record if isinstance(record, Interaction | Retraction) else None
    user, item = record.user, record.item
    if record.step != "rated":
        return Interaction(user=user, item=item, kind=record.step, time=record.time)
    if record.rater == "partner":
        if not on_both_sides(user):
            return None
        user, item = item, user
    return Interaction(user=user, item=item, rating=record.rating, time=record.time)


def standing_calls(calls: Iterable[Call]) -> list[Call]:
    """The last word on each user and item, latest first, unless it was taken back."""
    last: dict[tuple[str, str | None], Call] = {}
    for call in calls:
        last.pop((call.user, call.item), None)
        last[call.user, call.item] = call
    return [call for call in reversed(last.values()) if call.outcome]


def as_records(given: Iterable[Feedback | Mapping[str, object]]) -> list[Feedback]:
    if isinstance(given, Record | Mapping | str) or not isinstance(given, Iterable):
        raise QueryError(f"Feedback is a list of records, and {given!r:.60} is not. Put it in a list.")
    return list(map(as_feedback, given))


class LogPlace(Options):
    """How far into a store's numbered log a fit has read. Only later records are for `Model.with_feedback`."""

    store: str = Field(description="The store's id.")
    number: int = Field(ge=0, description="The number of the last record that was folded in.")
