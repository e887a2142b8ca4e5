"""What the console needs beyond the API: signing in and out, and a list as a file."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from fastapi import APIRouter, Request, Response

from whyrec.batch.export import write_lists
from whyrec.query import Query
from whyrec.service import sessions
from whyrec.service.access import Calling, needs
from whyrec.service.desk import AtDesk
from whyrec.service.parties import asker, must_see, quoted_items
from whyrec.service.problems import RefusalError

router = APIRouter(prefix="/v1/console", include_in_schema=False)
_TYPES = {"csv": "text/csv", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}


@router.post("/session")
@needs("read", bound=True)
async def sign_in(request: Request, desk: AtDesk, caller: Calling) -> Response:
    """The key comes in the usual header, which another site's page cannot send. The gate has checked it."""
    if not request.headers.get("authorization", "").partition(" ")[0]:  # or a session could renew itself for ever
        raise RefusalError(422, "Signing in takes a key. Send it as the header Authorization: Bearer KEY.")
    return await desk.storing.run(lambda: sessions.switch(request, desk.store.keys, caller.key))


@router.delete("/session")
@needs("read", bound=True)
async def sign_out(request: Request, desk: AtDesk) -> Response:
    return await desk.storing.run(lambda: sessions.switch(request, desk.store.keys, None))


@router.post("/list.{ending}")
@needs("read", bound=True)
async def export(ending: Literal["csv", "xlsx"], asked: Query, desk: AtDesk, caller: Calling) -> Response:
    if asked.user is not None:
        caller.must_be(asked.user)
    query = desk.limits.cut(asked)

    def work() -> Response:
        model = desk.view(caller).model
        user = "" if query.user is None else asker(model, caller, query.user)
        must_see(model, caller, quoted_items(query))
        result = model.recommend(**{name: getattr(query, name) for name in query.model_fields_set})
        with TemporaryDirectory() as folder:
            write_lists(path := Path(folder, f"list.{ending}"), [(user, result)])
            headers = {"Content-Disposition": f'attachment; filename="{path.name}"'}
            return Response(path.read_bytes(), headers=headers, media_type=_TYPES[ending])

    return await desk.costly.run(work)
