"""Routes for those who run the service."""

import logging
from dataclasses import replace
from datetime import datetime

from anyio import move_on_after, to_thread
from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel, Field

from whyrec.errors import ModelFileError
from whyrec.feedback import Id
from whyrec.options import Options
from whyrec.service import store_health
from whyrec.service.access import needs
from whyrec.service.desk import AtDesk, Desk
from whyrec.service.erasure import Forgotten, forget
from whyrec.service.freshness import Outcome, freshness
from whyrec.service.live import Current
from whyrec.service.problems import RefusalError
from whyrec.service.telemetry import log

router = APIRouter(tags=["Operations"])


class Health(BaseModel):
    status: str = "ok"
    model: str = Field(description="The version of the model that answers.")
    stale: bool = Field(description="Whether a newer file was refused. The log says why.")
    version: int = Field(description="Its number, as `whyrec versions` lists it.")
    data_until: datetime | None = Field(description="The latest event of its export; null without times.")
    data_age_seconds: int | None = Field(description="How long ago that was.")
    refreshing: bool = Field(description="Whether a refresh is running.")
    last_refresh: Outcome | None = Field(
        description="How the last one ended. Once there are keys, its words quote no path and nothing of the data."
    )


class Person(Options):
    user: Id = Field(description="The user's id. A title will not do.")


@router.get("/health", summary="Whether the model answers and the store takes writes")
@needs("public")
async def health(desk: AtDesk) -> Health:
    answer = await to_thread.run_sync(lambda: _health(desk, desk.live.current()))
    with move_on_after(store_health.PATIENCE):
        await to_thread.run_sync(desk.store.write_trial.run, abandon_on_cancel=True)
    return answer


def _health(desk: Desk, current: Current) -> Health:
    fresh = freshness(desk.live.path, current.fitted)
    if fresh.last_refresh and desk.store.keys.required():  # this route takes no key
        fresh = replace(fresh, last_refresh=fresh.last_refresh.discreet())
    return Health(model=current.version, stale=desk.live.refusal is not None, **vars(fresh))


@router.get("/metrics", summary="Prometheus metrics, over all workers", response_class=Response)
@needs("read")
def metrics(desk: AtDesk) -> Response:
    return Response(desk.metrics.as_text(freshness(desk.live.path, desk.live.fitted)), media_type=CONTENT_TYPE_LATEST)


@router.post("/v1/model/reload", summary="Swap in the model file now, or say why it is refused")
@needs("admin")
def reload_model(desk: AtDesk) -> Health:
    return _health(desk, desk.live.reload())


@router.post("/v1/erasures", summary="Erase a person from the store, the model file and all answers")
@needs("admin")
async def erase(person: Person, desk: AtDesk) -> Forgotten:
    live = desk.live
    try:
        return await desk.erasing.run(lambda: forget(live.path, desk.store, person.user, live.current().model))
    except ModelFileError as error:  # the request was right, and the client must repeat it
        log("model_not_erased", logging.ERROR, reason=str(error))
        raise RefusalError(503, str(error)) from None
