"""The process that reads or fits an upload. It takes an order on its input, and prints its news, a line at a time."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from whyrec.errors import WhyrecError
from whyrec.model.model import warm_up
from whyrec.runtime.progress import Progress
from whyrec.service.refitting import refit
from whyrec.service.refreshing import refresh
from whyrec.service.uploads.folder import Uploads, Work
from whyrec.service.uploads.reading import Findings, look, plain
from whyrec.service.uploads.settings import Corrections, overrides_of, write_settings
from whyrec.training.report import Origin

# By how a fit's task begins: its name for the person who waits, and the part of the bar that it fills.
_STEPS = {
    "Reading": ("Reading your files", 0.03, 0.1),
    "Indexing": ("Reading your files", 0.1, 0.15),
    "Learning from the earlier": ("Learning from the earlier weeks", 0.15, 0.35),
    "Gathering": ("Testing on the later weeks", 0.35, 0.4),
    "Choosing": ("Testing on the later weeks", 0.4, 0.65),
    "Learning the weights": ("Weighing the evidence", 0.65, 0.7),
    "Learning for chances": ("Weighing the evidence", 0.7, 0.78),
    "Learning from all": ("Learning from all your data", 0.78, 0.93),
    "Comparing": ("Comparing with the present lists", 0.95, 0.98),
}


class Order(BaseModel):
    work: Work
    folder: Path
    corrections: Corrections
    model: Path
    store: str | None
    force: bool


class News(BaseModel):
    task: str = "Finishing"
    share: float = 0
    ended: bool = False
    findings: Findings | None = None
    failure: str | None = None
    doubted: bool = False


def carry_out(order: Order, tell: Callable[[News], object]) -> None:
    origin = Uploads(order.model, order.store).origin()
    try:
        if order.work == "read":
            tell(News(task="Reading your files"))
            news = News(findings=look(order.folder, origin, order.corrections))
        else:
            news = _fit(order, origin, _progress(tell))
    except WhyrecError as error:
        news = _failure(str(error), order)
    tell(news.model_copy(update={"ended": True, "share": 1}))


def _fit(order: Order, origin: Origin, progress: Progress) -> News:
    """A refresh would put the options of the first fit over the corrections, so then it takes a fit afresh."""
    settings = write_settings(order.folder, origin, order.corrections)
    if not order.model.exists() or any(settings.get(key) != own for key, own in overrides_of(origin).items()):
        warm_up(refit(order.folder, order.model, order.store, force=order.force, progress=progress))
        return News()
    outcome = refresh(order.model, order.folder, store=order.store, force=order.force, progress=progress)
    if outcome.status == "refreshed":
        return News()
    return _failure(outcome.reason, order)


def _failure(message: str, order: Order) -> News:
    return News(failure=plain(message, order.folder), doubted="--force" in message)


def _progress(tell: Callable[[News], object]) -> Progress:
    """The bar never goes back, though a fit may repeat its steps."""
    reached = 0.0

    def progress(task: str, done: int, total: int) -> None:
        nonlocal reached
        for start, (name, low, high) in _STEPS.items():
            if task.startswith(start) and (share := low + (high - low) * done / max(total, 1)) >= reached:
                reached = share
                tell(News(task=name, share=share))

    return progress


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, BrokenPipeError):  # the service has stopped
        carry_out(
            Order.model_validate_json(sys.stdin.buffer.read()),
            lambda news: print(news.model_dump_json(ensure_ascii=True), flush=True),
        )
