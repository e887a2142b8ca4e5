"""Routes about the customers as accounts. They name customers, so they are closed to a key that is bound to one."""

from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from pydantic import Field

from whyrec.batch.calls.queries import DAYS, AccountsRequest
from whyrec.options import Options, Text
from whyrec.service.access import Calling, needs
from whyrec.service.desk import VERSION_HEADER, AtDesk

router = APIRouter(prefix="/v1", tags=["Questions"])
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"


class BriefRequest(Options):
    user: Text = Field(description="The customer.")
    days: int = Field(DAYS, ge=1, le=3650, description="The period of a lapse.")


@router.post("/accounts", summary="Who is slipping away, and what is at stake", response_model=dict[str, Any])
@needs("read")
async def accounts(asked: AccountsRequest, desk: AtDesk, caller: Calling) -> Response:
    return await desk.answer(caller, lambda model: model.accounts(**asked.stated()).to_dict(), desk.costly)


@router.post("/brief", summary="One account's page, to print", response_class=HTMLResponse)
@needs("read")
async def brief(asked: BriefRequest, desk: AtDesk, caller: Calling) -> Response:
    def work() -> Response:
        view = desk.view(caller)
        page = view.model.briefs(view.model.accounts(users=[asked.user], days=asked.days)).to_html()
        return HTMLResponse(page, headers={VERSION_HEADER: view.version, "Content-Security-Policy": _POLICY})

    return await desk.costly.run(work)
