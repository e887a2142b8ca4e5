"""What the routes share: the model to answer from, the limits, and the threads that do the work."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Request, Response
from pydantic_core import to_json

from whyrec.model.model import Model
from whyrec.service.access import Caller
from whyrec.service.discretion import discreet
from whyrec.service.limits import Limits
from whyrec.service.problems import RefusalError
from whyrec.service.telemetry import Metrics

T = TypeVar("T")
VERSION_HEADER = "Whyrec-Model"
LIST_HEADER = "Whyrec-List"


@dataclass(frozen=True)
class View:
    """The model as one request sees it from start to end, whatever is swapped meanwhile."""

    model: Model
    version: str

    def reply(self, body: object, **headers: str) -> Response:
        return as_json(body, headers={VERSION_HEADER: self.version, **headers})


def as_json(body: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(to_json(body, inf_nan_mode="null"), status, headers, "application/json")


class Desk:
    def __init__(self, model: Model, limits: Limits) -> None:
        self._model, self.limits, self.metrics = model, limits, Metrics()
        # More threads would only contend for the interpreter. Costly work has its own, so lists do not wait for it.
        self._quick, self._slow, self._held = CapacityLimiter(4), CapacityLimiter(2), 0
        self._views: dict[bool, tuple[Model, Model]] = {}

    def view(self, caller: Caller) -> View:
        model, version, bound = self._model, "0", caller.user is not None
        made = self._views.get(bound)
        if made is None or made[0] is not model:
            self._views = {other: own for other, own in self._views.items() if own[0] is model}
            self._views[bound] = made = (model, discreet(model, bound))
        return View(made[1], version)

    async def answer(self, caller: Caller, body: Callable[[Model], object], *, costly: bool = False) -> Response:
        def work() -> Response:
            view = self.view(caller)
            return view.reply(body(view.model))

        return await self.run(work, costly=costly)

    async def run(self, work: Callable[[], T], *, costly: bool = False) -> T:
        if not costly:
            return await to_thread.run_sync(work, limiter=self._quick)
        if self._held >= self.limits.costly:
            raise RefusalError(429, "Too many costly questions are waiting. Try again shortly.", {"Retry-After": "1"})
        self._held += 1
        try:
            return await to_thread.run_sync(work, limiter=self._slow)
        finally:
            self._held -= 1


async def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


AtDesk = Annotated[Desk, Depends(_desk)]
