"""Routes about the customers as accounts. They name customers, so they are closed to a key that is bound to one."""

from typing import Any, Literal

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from pydantic import Field

from whyrec.batch.calls.queries import DAYS, AccountsRequest
from whyrec.options import Options, Text
from whyrec.service.access import Calling, needs
from whyrec.service.desk import VERSION_HEADER, AtDesk
from whyrec.service.tables import AS_FILES, TableRequest, table_reply

router = APIRouter(prefix="/v1", tags=["Calls"])
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
_AS_JSON: dict[int | str, dict[str, Any]] = {200: {"content": {"application/json": {}}}}


class AccountsBody(AccountsRequest, TableRequest):
    """Which customers to list, and over what period."""


class BriefRequest(Options):
    user: Text = Field(description="The customer.")
    days: int = Field(DAYS, ge=1, le=3650, description="The period of a lapse.")
    format: Literal["html", "json"] = Field("html", description="The page to print, or all that it shows.")


@router.post("/accounts", summary="Who is slipping away", response_model=dict[str, Any], responses=AS_FILES)
@needs("read")
async def accounts(asked: AccountsBody, desk: AtDesk, caller: Calling) -> Response:
    def work() -> Response:
        view = desk.view(caller)
        return table_reply(view, view.model.accounts(**asked.for_library()), "accounts", asked.format)

    return await desk.costly.run(work)


@router.post("/brief", summary="One account's page, to print", response_class=HTMLResponse, responses=_AS_JSON)
@needs("read")
async def brief(asked: BriefRequest, desk: AtDesk, caller: Calling) -> Response:
    def work() -> Response:
        view = desk.view(caller)
        made = view.model.briefs(view.model.accounts(users=[asked.user], days=asked.days))
        if asked.format == "json":
            return view.reply(made.to_dict(*made.pages))
        return HTMLResponse(made.to_html(), headers={VERSION_HEADER: view.version, "Content-Security-Policy": _POLICY})

    return await desk.costly.run(work)
