"""What the Calls page needs beyond the API: whose column the owners' is, and its experiments."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from whyrec.data.vocabulary import meanings
from whyrec.experiment import Name
from whyrec.lifecycle.report import Effect
from whyrec.model.model import Model
from whyrec.service.access import Caller, Calling, needs
from whyrec.service.catalogue import Json
from whyrec.service.desk import AtDesk, Desk
from whyrec.service.holding_back import CallExperiment, CallExperiments
from whyrec.service.problems import RefusalError

router = APIRouter(prefix="/v1/console", include_in_schema=False)
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"


def has_calls(model: Model) -> bool:
    """Nobody rings to pitch a partner or a film."""
    corpus = model.engine.corpus
    return not corpus.two_sided and not corpus.signals.rating_scale


def calls_page(model: Model) -> dict[str, Any]:
    corpus, chances = model.engine.corpus, model.engine.chances
    owners = (name for name, kind in corpus.users.attributes.kinds.items() if kind == "category")
    return {
        "owner_field": next((name for name in owners if "staff" in meanings(name)), None),
        "priced": bool(chances.days and len(chances.item_values)),
        "chance_days": chances.days,
        "timed": bool(corpus.span_days),
    }


@router.get("/experiments")
@needs("read")
def experiments(desk: AtDesk) -> list[CallExperiment]:
    return CallExperiments(desk.live.path).all()


@router.post("/experiments")
@needs("admin")
def put_experiment(experiment: CallExperiment, desk: AtDesk) -> None:
    CallExperiments(desk.live.path).put(experiment)


@router.get("/effect")
@needs("read")
async def effect(name: Name, desk: AtDesk, caller: Calling) -> Json | None:
    found = await _effect(name, desk, caller)
    return found.to_dict() | {"tables": [asdict(table) for table in found.tables]} if found else None


@router.get("/effect.html")
@needs("read")
async def effect_report(name: Name, desk: AtDesk, caller: Calling) -> Response:
    if (found := await _effect(name, desk, caller)) is None:
        raise RefusalError(404, "No list has been made in this experiment. Open the call list first.")
    return HTMLResponse(found.to_html(), headers={"Content-Security-Policy": _POLICY})


async def _effect(name: str, desk: Desk, caller: Caller) -> Effect | None:
    def work() -> Effect | None:
        desk.live.swap_now()  # another worker may have just taken an export
        return CallExperiments(desk.live.path).effect(name, desk.view(caller).model)

    return await desk.costly.run(work)
