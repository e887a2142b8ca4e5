"""Routes that take feedback. A write that is acknowledged is durable, and counts in the next answer of any worker."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Header, Response
from pydantic import BaseModel, Field, SkipValidation

from whyrec.corpus.signals import ANSWERS, kind_name
from whyrec.errors import QueryError, WhyrecError
from whyrec.feedback import RECORDS, AnyRecord, Dismissal, Feedback, Hiding, Interaction, OfferForm, Profile
from whyrec.live.checking import spelled
from whyrec.model.model import Model
from whyrec.options import Options, parse
from whyrec.service.access import Caller, Calling, needs
from whyrec.service.asking import stated
from whyrec.service.desk import AtDesk, Desk, as_json
from whyrec.service.parties import is_erased_partner, own_partner, own_user
from whyrec.service.problems import Error, RefusalError, problem, status_of
from whyrec.service.store_errors import MissingError
from whyrec.service.store_log import Entry, Receipt

router = APIRouter(prefix="/v1", tags=["Feedback"])
_CLOCKS_DIFFER = timedelta(days=1)
_OF_A_SHOP = frozenset(("price", "stock"))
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


class ItemBody(OfferForm):
    """A product or a partner. Fields that it does not name stay as they were."""

    price: float | None = Field(None, ge=0, le=1e12, description="Of one unit; null clears it.")
    stock: float | None = Field(None, ge=-1e12, le=1e12, description="Units on hand. At 0 it leaves every list.")


class Results(BaseModel):
    written: int = Field(description="How many rows are in the log, now or from an earlier try.")
    refused: int
    results: list[Written | Error] = Field(description="One for each row, in order.")


# Each row is validated by itself, so that a bad one costs no other.
Events = Annotated[SkipValidation[EventBody | list[EventBody]], Body()]
Items = Annotated[SkipValidation[ItemBody | list[ItemBody]], Body()]
Check = Callable[[Model, Any], None]  # refuses what a bound key may not write


@dataclass(frozen=True)
class Writer:
    desk: Desk
    caller: Caller
    key: str | None

    def append(self, model: Model, record: Feedback, connection: int | None = None) -> Receipt:
        """It writes to the store, so call it from a lane."""
        return self.desk.store.append(_checked(model, record), self.key, connection=connection)

    def is_retry(self) -> bool:
        return self.key is not None and self.desk.store.has_used(self.key)

    async def write(self, body: Feedback, check: Check | None = None) -> Written:
        def work() -> Written:
            record, notes = self._record(self.desk.view(self.caller).model, body, check)
            receipt = self.desk.store.append(record, self.key)
            return Written(number=receipt.number, replayed=receipt.replayed, notes=notes)

        return await self.desk.storing.run(work)

    async def write_any(self, kind: type[AnyRecord], given: object, check: Check | None = None) -> Response:
        """One record, or an array of them."""
        if isinstance(given, list):
            return await self.desk.storing.run(lambda: as_json(self._write_all(kind, given, check)))
        return as_json(await self.write(self._parsed(kind, given), check))

    def _write_all(self, kind: type[AnyRecord], rows: list[object], check: Check | None) -> dict[str, object]:
        model, entries = self.desk.view(self.caller).model, dict[int, Entry]()
        outcomes, notes = dict[int, Receipt | WhyrecError](), dict[int, list[str]]()
        for at, row in enumerate(rows):
            try:
                record, notes[at] = self._record(model, self._parsed(kind, row), check)
                entries[at] = Entry(record, self.key and f"{self.key} row {at}")
            except (QueryError, RefusalError) as error:
                outcomes[at] = error
        outcomes.update(zip(entries, self.desk.store.append_all(list(entries.values())), strict=True))
        results = [
            {"number": own.number, "replayed": own.replayed, "notes": notes[at]}
            if isinstance(own := outcomes[at], Receipt)
            else problem(status_of(own), str(own))
            for at in range(len(rows))
        ]
        refused = sum("error" in result for result in results)
        return {"written": len(rows) - refused, "refused": refused, "results": results}

    def _parsed(self, kind: type[AnyRecord], given: object) -> Feedback:
        if not isinstance(given, dict | kind):
            raise RefusalError(422, "A record should be a JSON object, such as {}.")
        body = parse(kind, given, QueryError)
        self.caller.must_be(getattr(body, "user", None))
        return body

    def _record(self, model: Model, body: Feedback, check: Check | None) -> tuple[Feedback, list[str]]:
        """As the model spells it, and why it does not count yet."""
        if check and self.caller.user is not None:
            check(model, body)
        fields = stated(body)
        strict = fields.pop("strict", False)
        if isinstance(body, ItemBody):
            fields["attributes"] = body.attributes | {name: fields.pop(name) for name in _OF_A_SHOP & fields.keys()}
        record = _checked(model, RECORDS[body.type](**fields), strict)
        item = getattr(record, "item", None)
        if item and isinstance(body, _Strictness) and model.engine.corpus.items.find(item) is None:
            return record, [f"The model knows no item {item!r} yet. The record is kept, and counts once it does."]
        return record, []


def _checked(model: Model, record: Feedback, strict: bool = False) -> Feedback:
    if record.time > datetime.now(UTC) + _CLOCKS_DIFFER:  # the next fit would take all other events for old
        raise RefusalError(422, "The time lies in the future. Give when it happened, or leave `time` out.")
    record = model.check_feedback(record, strict=strict)
    item, hides = getattr(record, "item", None), isinstance(record, Hiding) and record.hidden
    if item and not hides and is_erased_partner(model, item):
        raise RefusalError(422, f"The partner {item!r} was erased, so nothing more is recorded of it. Use a new id.")
    return record


async def _writer(desk: AtDesk, caller: Calling, idempotency_key: Annotated[str | None, _ONCE] = None) -> Writer:
    # One company must not use up, or learn of, another's keys.
    return Writer(desk, caller, idempotency_key and json.dumps([caller.user, idempotency_key]))


Writing = Annotated[Writer, Depends(_writer)]


@router.post("/events", summary="Record what a user did, or an array of such events", response_model=Written | Results)
@needs("write", bound=True)
async def add_event(events: Events, writer: Writing) -> Response:
    """An array is written in one transaction. A row that is refused has an error as its result, and stops no other."""
    return await writer.write_any(EventBody, events, _check_one_sided)


@router.post("/items", summary="Add or change a product or a partner, or an array", response_model=Written | Results)
@needs("write")
async def add_item(items: Items, writer: Writing) -> Response:
    """It can be recommended at once. `price` and `stock` need no such column in the data."""
    return await writer.write_any(ItemBody, items)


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


@router.post("/forms", summary="Fill in a partner's own offer form")
@needs("write", bound=True)
async def add_form(form: OfferForm, writer: Writing) -> Written:
    def check(model: Model, _: OfferForm) -> None:
        if form.item != own_partner(model, writer.caller):
            raise RefusalError(403, "A bound key may fill in its own company's form alone. Use another key.")
        items = model.engine.corpus.items
        names = zip(items.ids, items.titles, strict=True)
        bearers = {id_ for id_, title in names if (form.title or "").casefold() in (id_.casefold(), title.casefold())}
        place = items.find(form.item)
        if form.title and bearers - {form.item} and (place is None or items.titles[place] != form.title):
            raise RefusalError(409, f"Another partner goes by {form.title!r}. Choose another title.")

    return await writer.write(form, check)
