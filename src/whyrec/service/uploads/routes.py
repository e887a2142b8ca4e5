"""The calls behind the Data page. A file comes in pieces, so the limit on a body, and a proxy's, still hold."""

from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Depends, Query, Request

from whyrec.options import Options
from whyrec.service.access import needs
from whyrec.service.desk import AtDesk
from whyrec.service.uploads import jobs
from whyrec.service.uploads.folder import Job, Uploads
from whyrec.service.uploads.settings import Corrections

router = APIRouter(prefix="/v1/console/upload", include_in_schema=False)
Size = Annotated[int, Query(ge=0)]


class Reading(Options):
    corrections: Corrections | None = None


class Fitting(Options):
    force: bool = False


class Removal(Options):
    name: str


async def _uploads(request: Request) -> Uploads:
    uploads: Uploads = request.app.state.uploads
    return uploads


Held = Annotated[Uploads, Depends(_uploads)]


@router.put("/piece")
@needs("admin", raw=True)
async def add_piece(name: str, offset: Size, size: Size, request: Request, uploads: Held, desk: AtDesk) -> None:
    await to_thread.run_sync(uploads.add_piece, name, offset, size, await request.body(), desk.limits.upload_bytes)


@router.post("/remove")
@needs("admin")
def remove(asked: Removal, uploads: Held) -> None:
    uploads.remove(asked.name)


@router.post("/read")
@needs("admin")
def read(asked: Reading, uploads: Held) -> None:
    jobs.start(uploads, "read", asked.corrections)


@router.post("/fit")
@needs("admin")
def fit(asked: Fitting, uploads: Held) -> None:
    jobs.start(uploads, "fit", force=asked.force)


@router.get("/job")
@needs("admin")
def job(uploads: Held) -> Job | None:
    upload = uploads.current()
    return upload.job if upload else None


@router.delete("/job")
@needs("admin")
def stop(uploads: Held) -> None:
    jobs.stop(uploads)


@router.delete("")
@needs("admin")
def discard(uploads: Held) -> None:
    uploads.discard()
