"""A model together with its store's log: to answer from, to fit, and to write back."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from whyrec.feedback import Feedback, LogPlace
from whyrec.live.applying import with_feedback
from whyrec.model.model import Model
from whyrec.runtime.atomic import alone_in
from whyrec.service.store import Store


def folded_upto(model: Model, store: Store) -> int:
    """The last record of this log that the model's fit took in."""
    place = model.folded
    return place.number if place is not None and place.store == store.id else 0


def with_log(model: Model, store: Store, head: int | None = None) -> Model:
    """The model as it was loaded, with what has happened since its fit."""
    events, others = store.backlog(folded_upto(model, store), store.head() if head is None else head)
    if not (len(events) or others):
        return model
    fitted = model.fitted or model.engine
    return replace(model, engine=with_feedback(model.engine, fitted, others, events), fitted=fitted)


def whole_log(store: Store) -> tuple[list[Feedback], LogPlace]:
    """What `fit` takes as `feedback` and `folded`."""
    head = store.head()
    return list(store.records(0, head)), LogPlace(store=store.id, number=head)


def erased_in(model: Model, store: Store, more: Iterable[Feedback] = ()) -> frozenset[str]:
    """Those whom the model holds, though the log or `more` has erased them."""
    after = model.with_feedback([*store.records(0, store.head(), only="erasure"), *more])
    return frozenset(user for user in after.engine.overlay.erased if not model.engine.overlay.forgets(user))


def without_erased(model: Model, store: Store, more: Iterable[Feedback] = ()) -> Model:
    gone = erased_in(model, store, more)
    return model.without_users(gone) if gone else model


def rewriting(path: Path) -> AbstractContextManager[None]:
    """One at a time, so that a fit or an erasure cannot put back someone whom another has just taken out."""
    return alone_in(path.resolve().parent)  # not the file, which is about to be replaced
