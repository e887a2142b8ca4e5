"""What the routes share: the model to answer from, the store, the limits, and the threads that do the work."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from pydantic_core import to_json

from whyrec.model.model import Model
from whyrec.service.access import Caller
from whyrec.service.discretion import Discretion
from whyrec.service.lanes import GivingWay, GroupLane, Lane
from whyrec.service.limits import Limits
from whyrec.service.live import Live
from whyrec.service.strangers import Strangers
from whyrec.service.telemetry import Metrics
from whyrec.service.variants import Variants

VERSION_HEADER = "Whyrec-Model"


@dataclass(frozen=True)
class View:
    """The model as one request sees it from start to end, whatever is swapped meanwhile."""

    model: Model
    version: str

    def reply(self, body: object) -> Response:
        return as_json(body, headers={VERSION_HEADER: self.version})


def as_json(body: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(to_json(body, inf_nan_mode="null"), status, headers, "application/json")


class Desk:
    def __init__(self, live: Live, limits: Limits, variants: Variants | None = None) -> None:
        self.variants = variants  # of the experiment that runs
        self.live, self.store, self.limits, self.metrics = live, live.store, limits, Metrics()
        self.quick = Lane("questions", 4, limits.waiting)  # more threads would only contend for the interpreter
        self.listing = GroupLane[Any, Response]("lists", limits.waiting)
        self.long = Lane("long lists", 1, limits.waiting)
        self.costly = Lane("costly questions", 2, limits.costly)
        self.storing = Lane("writes", 4, limits.waiting)
        self.erasing = Lane("erasures", 1, limits.waiting)
        self.fetching = Lane("requests for records", 8, limits.waiting)  # one may wait for another worker's batch
        self.strangers = Strangers(self.store.keys, limits.stranger_rate)
        self.models = [live, *(variants.models.values() if variants else ())]
        self._discretion = {(own, bound): Discretion(bound) for own in self.models for bound in (False, True)}

    def view(self, caller: Caller, live: Live | None = None) -> View:
        """It reads the store, so call it from a lane. `live` is a variant's model."""
        live = live or self.live
        current = live.current()
        return View(self._discretion[live, caller.user is not None].of(current.model), current.version)

    def giving_way(self) -> GivingWay:
        """For long work to call between its steps, from its own thread, so that plain lists go first."""
        return GivingWay(self.listing.idle)

    def close(self) -> None:
        for live in self.models:
            live.close()

    async def answer(self, caller: Caller, body: Callable[[Model], object], lane: Lane | None = None) -> Response:
        def work() -> Response:
            view = self.view(caller)
            return view.reply(body(view.model))

        return await (lane or self.quick).run(work)


async def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


AtDesk = Annotated[Desk, Depends(_desk)]
"""As a route's parameter, the service. `await desk.answer(caller, ask)` gives `ask` the model for that caller."""
