"""Routes that take feedback. A write that is acknowledged is durable, and counts in the next answer of any worker."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Depends, Header
from pydantic import BaseModel, Field

from whyrec.corpus.signals import ANSWERS
from whyrec.feedback import Dismissal, Feedback, Hiding, Interaction, OfferForm, Profile
from whyrec.model.model import Model
from whyrec.service.access import Caller, Calling, needs
from whyrec.service.desk import AtDesk, Desk
from whyrec.service.parties import is_erased_partner, own_partner
from whyrec.service.problems import RefusalError
from whyrec.service.store import Receipt

router = APIRouter(prefix="/v1", tags=["Feedback"])
_CLOCKS_DIFFER = timedelta(days=1)
_ONCE = Header(min_length=1, max_length=255, description="A write that repeats this key and its body is made once.")


class Written(BaseModel):
    number: int = Field(description="The record's place in the log.")
    replayed: bool = Field(description="Whether its key had been used before, so that nothing was written.")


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

    async def write(self, record: Feedback, check: Callable[[Model], None] | None = None) -> Written:
        """`check` says whether a bound key may write this."""

        def work() -> Receipt:
            model = self.desk.view(self.caller).model
            if check and self.caller.user is not None:
                check(model)
            return self.append(model, record)

        receipt = await self.desk.storing.run(work)
        return Written(number=receipt.number, replayed=receipt.replayed)


async def _writer(desk: AtDesk, caller: Calling, idempotency_key: Annotated[str | None, _ONCE] = None) -> Writer:
    # One company must not use up, or learn of, another's keys.
    return Writer(desk, caller, idempotency_key and json.dumps([caller.user, idempotency_key]))


Writing = Annotated[Writer, Depends(_writer)]


@router.post("/events", summary="Record what a user did")
@needs("write", bound=True)
async def add_event(event: Interaction, writer: Writing) -> Written:
    def check(model: Model) -> None:
        if model.engine.corpus.two_sided:
            spelled = model.check_feedback(event)
            if event.rating is not None or getattr(spelled, "kind", None) in ANSWERS:
                raise RefusalError(403, "Requests, answers and ratings take two companies. Use /v1/connections.")

    writer.caller.must_be(event.user)
    return await writer.write(event, check)


@router.post("/dismissals", summary="Stop showing an item to one user")
@needs("write", bound=True)
async def dismiss(dismissal: Dismissal, writer: Writing) -> Written:
    writer.caller.must_be(dismissal.user)
    return await writer.write(dismissal)


@router.post("/hidden", summary="Hide an item from everyone, or show it again")
@needs("write")
async def hide(hiding: Hiding, writer: Writing) -> Written:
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
