"""Routes that refresh the model, list its versions and restore one."""

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from whyrec.options import Options
from whyrec.service.access import needs
from whyrec.service.desk import AtDesk
from whyrec.service.freshness import Outcome, last_refresh, require_origin
from whyrec.service.problems import RefusalError
from whyrec.service.schedule import start_refresh
from whyrec.service.versions import Version, rollback, versions

router = APIRouter(tags=["Operations"])


class Versions(BaseModel):
    versions: list[Version] = Field(description="The current model and those that can be restored, newest first.")
    last_refresh: Outcome | None = Field(description="How the last refresh ended, in full.")


class Started(BaseModel):
    status: str = Field("started", description="`/health` shows `refreshing` within seconds, and then the outcome.")


class Target(Options):
    to: int | None = Field(None, ge=1, description="The version to restore; by default the one before the current.")


@router.get("/v1/model/versions", summary="The kept versions of the model, with what changed in each")
@needs("admin")
def list_versions(desk: AtDesk) -> Versions:
    return Versions(versions=versions(desk.live.path), last_refresh=last_refresh(desk.live.path)[0])


@router.post("/v1/model/refresh", summary="Start a refresh in another process", status_code=202)
@needs("admin")
def refresh_model(request: Request, desk: AtDesk) -> Started:
    require_origin(desk.live.path, desk.live.fitted.report.origin)
    if last_refresh(desk.live.path)[1]:
        raise RefusalError(409, "A refresh is running. `/health` will show its outcome.")
    start_refresh(desk.live.path, request.app.state.store_url)
    return Started()


@router.post("/v1/model/rollback", summary="Restore an earlier version of the model")
@needs("admin")
def roll_back(target: Target, request: Request, desk: AtDesk) -> Version:
    restored = rollback(desk.live.path, target.to, store=request.app.state.store_url)
    desk.live.reload()
    return restored
