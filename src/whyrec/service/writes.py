"""Routes that take feedback. A write that is acknowledged is durable, and counts in the next answer of any worker."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Depends, Header
from pydantic import BaseModel, Field

from whyrec.corpus.signals import ANSWERS, kind_name
from whyrec.feedback import RECORDS, Dismissal, Feedback, Hiding, Interaction, OfferForm, Profile
from whyrec.live.checking import spelled
from whyrec.model.model import Model
from whyrec.options import Options
from whyrec.service.access import Caller, Calling, needs
from whyrec.service.asking import stated
from whyrec.service.desk import AtDesk, Desk
from whyrec.service.parties import is_erased_partner, own_partner, own_user
from whyrec.service.problems import RefusalError
from whyrec.service.store import Receipt
from whyrec.service.store_errors import MissingError

router = APIRouter(prefix="/v1", tags=["Feedback"])
_CLOCKS_DIFFER = timedelta(days=1)
_ONCE = Header(min_length=1, max_length=255, description="A write that repeats this key and its body is made once.")


class Written(BaseModel):
    number: int = Field(description="The record's place in the log.")
    replayed: bool = Field(description="Whether it repeats an earlier write, so that nothing was written.")
    notes: list[str] = Field([], description="Why the record does not count yet, if it does not.")


class _Strictness(Options):
    strict: bool = Field(False, description="Refuse an item that the model does not know, rather than keep the record.")


class EventBody(Interaction, _Strictness):
    """A row of the events table."""


class DismissalBody(Dismissal, _Strictness):
    """The user does not want to be shown this item again."""


class HidingBody(Hiding, _Strictness):
    """Nobody is to be shown this item."""


@dataclass(frozen=True)
class Writer:
    desk: Desk
    caller: Caller
    key: str | None

    def append(self, model: Model, record: Feedback, connection: int | None = None) -> Receipt:
        """It writes to the store, so call it from a lane."""
        if record.time > datetime.now(UTC) + _CLOCKS_DIFFER:  # the next fit would take all other events for old
            raise RefusalError(422, "The time lies in the future. Give when it happened, or leave `time` out.")
        record = model.check_feedback(record)
        item, hides = getattr(record, "item", None), isinstance(record, Hiding) and record.hidden
        if item and not hides and is_erased_partner(model, item):
            raise RefusalError(
                422, f"The partner {item!r} was erased, so nothing more is recorded of it. Use a new id."
            )
        return self.desk.store.append(record, self.key, connection=connection)

    def is_retry(self) -> bool:
        return self.key is not None and self.desk.store.has_used(self.key)

    async def write(self, body: Feedback, check: Callable[[Model], None] | None = None) -> Written:
        """`check` says whether a bound key may write this."""

        def work() -> Written:
            model, fields = self.desk.view(self.caller).model, stated(body)
            strict, record = fields.pop("strict", False), RECORDS[body.type](**fields)
            if check and self.caller.user is not None:
                check(model)
            item = getattr(model.check_feedback(record, strict=strict), "item", None)
            receipt, notes = self.append(model, record), list[str]()
            if item and isinstance(body, _Strictness) and model.engine.corpus.items.find(item) is None:
                notes.append(f"The model knows no item {item!r} yet. The record is kept, and counts once it does.")
            return Written(number=receipt.number, replayed=receipt.replayed, notes=notes)

        return await self.desk.storing.run(work)


async def _writer(desk: AtDesk, caller: Calling, idempotency_key: Annotated[str | None, _ONCE] = None) -> Writer:
    # One company must not use up, or learn of, another's keys.
    return Writer(desk, caller, idempotency_key and json.dumps([caller.user, idempotency_key]))


Writing = Annotated[Writer, Depends(_writer)]


@router.post("/events", summary="Record what a user did")
@needs("write", bound=True)
async def add_event(event: EventBody, writer: Writing) -> Written:
    writer.caller.must_be(event.user)
    return await writer.write(event, lambda model: _check_one_sided(model, event))


@router.delete("/events/{number}", summary="Undo an event, by the number that recording it gave")
@needs("write", bound=True)
async def undo_event(number: int, desk: AtDesk, caller: Calling) -> Written:
    def work() -> Written:
        model, event = desk.view(caller).model, desk.store.event(number)
        if event is None or own_user(model, caller) not in (None, spelled(model.engine.corpus.users, event.user)):
            raise MissingError("No event has that number. Give the `number` that recording it returned.")
        if caller.user is not None:
            _check_one_sided(model, event)
        receipt = desk.store.retract(number, event)
        return Written(number=receipt.number, replayed=receipt.replayed)

    return await desk.storing.run(work)


def _check_one_sided(model: Model, event: Interaction) -> None:
    if model.engine.corpus.two_sided and (event.rating is not None or kind_name(event.kind or "") in ANSWERS):
        raise RefusalError(403, "Requests, answers and ratings take two companies. Use /v1/connections.")


@router.post("/dismissals", summary="Stop showing an item to one user, or show it again")
@needs("write", bound=True)
async def dismiss(dismissal: DismissalBody, writer: Writing) -> Written:
    writer.caller.must_be(dismissal.user)
    return await writer.write(dismissal)


@router.post("/hidden", summary="Hide an item from everyone, or show it again")
@needs("write")
async def hide(hiding: HidingBody, writer: Writing) -> Written:
    return await writer.write(hiding)


@router.post("/users", summary="Add a user, or change their attributes")
@needs("write", bound=True)
async def add_user(profile: Profile, writer: Writing) -> Written:
    writer.caller.must_be(profile.user)
    return await writer.write(profile)


@router.post("/forms", summary="Add a partner, or change its offer form")
@needs("write", bound=True)
async def add_form(form: OfferForm, writer: Writing) -> Written:
    def check(model: Model) -> None:
        if form.item != own_partner(model, writer.caller):
            raise RefusalError(403, "A bound key may fill in its own company's form alone. Use another key.")
        items = model.engine.corpus.items
        names = zip(items.ids, items.titles, strict=True)
        bearers = {id_ for id_, title in names if (form.title or "").casefold() in (id_.casefold(), title.casefold())}
        place = items.find(form.item)
        if form.title and bearers - {form.item} and (place is None or items.titles[place] != form.title):
            raise RefusalError(409, f"Another partner goes by {form.title!r}. Choose another title.")

    return await writer.write(form, check)
