"""Routes for call lists and how the calls went. They name customers and margins, so they are closed to bound keys."""

from dataclasses import replace
from datetime import date
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import Field

from whyrec.batch.calls.queries import CallsRequest
from whyrec.batch.calls.roster import day_of
from whyrec.batch.calls.table import CallList, heading
from whyrec.feedback import Call, standing_calls
from whyrec.model.model import Model
from whyrec.service.access import Calling, needs
from whyrec.service.catalogue import Json
from whyrec.service.desk import AtDesk, Desk
from whyrec.service.holding_back import CallExperiments
from whyrec.service.lookups import Name, Page
from whyrec.service.parties import asker
from whyrec.service.tables import AS_FILES, TableRequest, table_reply
from whyrec.service.writes import Writing, Written

router = APIRouter(prefix="/v1", tags=["Calls"])


class CallsBody(CallsRequest, TableRequest):
    """A query for every customer's list, and which customers to list."""


class OutcomesPage(Page):
    user: Name | None = Field(None, description="Keep this customer's.")


@router.post("/calls", summary="Whom to call, about what", response_model=dict[str, Any], responses=AS_FILES)
@needs("read")
async def call_list(asked: CallsBody, desk: AtDesk, caller: Calling) -> Response:
    """The rows of a call list, each with the `outcome` that was recorded for it since the data last moved on.

    While an experiment from the console runs, its control group is left out.
    """
    asked = desk.limits.cut(asked)

    def work() -> Response:
        view, made = desk.view(caller), _standing(desk)
        fields = asked.for_library() | {"calls": made, "progress": desk.giving_way()}
        table = CallExperiments(desk.live.path).call_list(view.model, **fields)
        return table_reply(view, _with_outcomes(table, made, _today(view.model)), "calls", asked.format)

    return await desk.costly.run(work)


@router.post("/calls/outcomes", summary="Record how a call went, or take that back")
@needs("write")
async def add_outcome(call: Call, writer: Writing) -> Written:
    """Once the data has moved on, an account that was reached rests, and what it declined is not pitched again."""

    def completed() -> Call:
        model = writer.desk.view(writer.caller).model
        fields = {"user": asker(model, writer.caller, call.user), "data_until": call.data_until or _today(model)}
        return model.check_feedback(call.changed(**fields), strict=True)  # type: ignore[return-value]

    return await writer.write(await writer.desk.storing.run(completed))


@router.get("/calls/outcomes", summary="The outcomes of calls, latest first")
@needs("read")
async def outcomes(page: Annotated[OutcomesPage, Query()], desk: AtDesk, caller: Calling) -> Response:
    end = page.offset + desk.limits.cut(page).k

    def body(model: Model) -> Json:
        user = page.user and asker(model, caller, page.user)
        found = [call for call in _standing(desk) if not user or call.user == user]
        return {
            "outcomes": [call.model_dump(exclude={"type"}) for call in found[page.offset : end]],
            "total": len(found),
        }

    return await desk.answer(caller, body, desk.fetching)


def _standing(desk: Desk) -> list[Call]:
    return standing_calls(own for own in desk.store.records(0, desk.store.head(), "call") if isinstance(own, Call))


def _today(model: Model) -> date:
    return day_of(model.engine.corpus.now)


def _with_outcomes(table: CallList, made: list[Call], today: date) -> CallList:
    said = {(call.user, call.item): call.outcome for call in made if call.data_until == today}
    item = list(table.columns).index("item")
    rows = [[*row, said.get((str(row[0]), str(row[item]))) or said.get((str(row[0]), None))] for row in table.rows]
    columns = {heading(name, ["outcome"]): kind for name, kind in table.columns.items()}
    return replace(table, columns=columns | {"outcome": str}, rows=rows, by=table.by and heading(table.by, ["outcome"]))
