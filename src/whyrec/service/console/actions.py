"""Signing in and out."""

from fastapi import APIRouter, Request, Response

from whyrec.service import sessions
from whyrec.service.access import Calling, needs
from whyrec.service.desk import AtDesk
from whyrec.service.problems import RefusalError

router = APIRouter(prefix="/v1/console", include_in_schema=False)


@router.post("/session")
@needs("read", bound=True)
async def sign_in(request: Request, desk: AtDesk, caller: Calling) -> Response:
    """The key comes in the usual header, which another site's page cannot send. The gate has checked it."""
    if not request.headers.get("authorization", "").partition(" ")[0]:  # or a session could renew itself for ever
        raise RefusalError(422, "Signing in takes a key. Send it as the header Authorization: Bearer KEY.")
    return await desk.storing.run(lambda: sessions.switch(request, desk.store.keys, caller.key))


@router.get("/session")
@needs("read", bound=True)
async def session(request: Request, caller: Calling) -> dict[str, str]:
    """For a page that has outlived the session that it was opened in. Another site's page cannot read this."""
    return {"token": sessions.token_of(request), "user": caller.user or ""}


@router.delete("/session")
@needs("read", bound=True)
async def sign_out(request: Request, desk: AtDesk) -> Response:
    return await desk.storing.run(lambda: sessions.switch(request, desk.store.keys, None))
