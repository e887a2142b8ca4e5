"""A model together with its store's log, outside the service: for a command that asks, and for a fit."""

from whyrec.feedback import Feedback, LogPlace
from whyrec.model.model import Model
from whyrec.service.store import Store


def folded_upto(model: Model, store: Store) -> int:
    """The last record of this log that the model's fit took in."""
    place = model.folded
    return place.number if place is not None and place.store == store.id else 0


def with_log(model: Model, store: Store, head: int) -> Model:
    """Erasures count wherever they stand in the log, since no model may show those people."""
    start = folded_upto(model, store)
    records = [*store.records(0, min(start, head), only="erasure"), *store.records(start, head)]
    return model.with_feedback(records) if records else model


def whole_log(store: Store) -> tuple[list[Feedback], LogPlace]:
    """What `fit` takes as `feedback` and `folded`."""
    head = store.head()
    return list(store.records(0, head)), LogPlace(store=store.id, number=head)
