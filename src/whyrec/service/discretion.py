"""Keep a model's advice ("Did you mean...?") from naming what a caller may not see."""

from copy import copy
from dataclasses import replace
from typing import TypeVar

import numpy as np

from whyrec.corpus.attributes import Attributes
from whyrec.corpus.corpus import Corpus
from whyrec.corpus.entities import Entities
from whyrec.model.model import Model
from whyrec.runtime.arrays import Mask
from whyrec.sources.base import SMALLEST_CROWD

T = TypeVar("T")


def present(model: Model, entities: Entities) -> Mask:
    """Neither erased nor hidden."""
    mask = np.ones(len(entities), bool)
    mask[model.engine.overlay.absent(entities)] = False
    return mask


def shown_users(model: Model) -> Mask:
    return model.engine.corpus.on_record & present(model, model.engine.corpus.users)


def shown_items(model: Model) -> Mask:
    return ~model.engine.corpus.sensitive & present(model, model.engine.corpus.items)


def shown_deals(model: Model) -> Mask:
    """One row for each deal, however many partners pursued it."""
    corpus = model.engine.corpus
    rows = np.zeros(len(corpus.deals), bool)
    rows[np.unique(corpus.deals.deal, return_index=True)[1]] = True
    return rows & ~np.isin(corpus.deals.user, model.engine.overlay.absent(corpus.users))


class Discretion:
    """A bound caller is offered no user, and no value that fewer than a crowd of users or deals have."""

    def __init__(self, bound: bool) -> None:
        self._bound = bound
        self._last: tuple[Model, Model] | None = None

    def of(self, model: Model) -> Model:
        """A model with the same lists."""
        overlay, last = model.engine.overlay, self._last
        if not (self._bound or overlay.hidden or overlay.erased):
            self._last = None
            return model
        if last and last[0] is model:
            return last[1]
        corpus = last[1].engine.corpus if last and _show_the_same(last[0], model) else self._corpus(model)
        quiet = _with(model, engine=_with(model.engine, corpus=corpus))
        self._last = model, quiet
        return quiet

    def _corpus(self, model: Model) -> Corpus:
        corpus = model.engine.corpus
        users = _silent(corpus.users, present(model, corpus.users), SMALLEST_CROWD if self._bound else 1)
        if self._bound:
            users, deals = replace(users, unspoken=range(len(users))), corpus.deals
            quiet = _silent_values(deals.attributes, shown_deals(model), SMALLEST_CROWD)
            corpus = _with(corpus, deals=_with(deals, attributes=quiet))
        return _with(corpus, users=users, items=_silent(corpus.items, shown_items(model), 1))


def _show_the_same(one: Model, other: Model) -> bool:
    a, b = one.engine, other.engine
    return a.corpus is b.corpus and a.overlay.hidden is b.overlay.hidden and a.overlay.erased is b.overlay.erased


def _silent(entities: Entities, shown: Mask, fewest: int) -> Entities:
    attributes = _silent_values(entities.attributes, shown, fewest)
    return replace(entities, unspoken=np.flatnonzero(~shown).tolist(), attributes=attributes)


def _silent_values(known: Attributes, shown: Mask, fewest: int) -> Attributes:
    return _with(known, unspoken=np.flatnonzero((known.holders > 0) @ shown.astype(float) < fewest).tolist())


def _with(frozen: T, **fields: object) -> T:
    """Unlike `replace`, it keeps what cached properties have worked out."""
    changed = copy(frozen)
    vars(changed).update(fields)
    return changed
