"""The model that a caller is answered from. Its advice ("Did you mean...?") names nothing that they may not see."""

from copy import copy
from dataclasses import fields, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from whyrec.corpus.attributes import Attributes
from whyrec.corpus.corpus import Corpus
from whyrec.corpus.entities import Entities
from whyrec.model.model import Model
from whyrec.runtime.arrays import Ints, Mask, sparse
from whyrec.sources.base import SMALLEST_CROWD

T = TypeVar("T")
FEWEST = SMALLEST_CROWD + 1  # all bound keys share one model, and the asker may be among the holders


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
    """A bound caller is offered no user, and cannot find a value of users or deals that only a few strangers have."""

    def __init__(self, bound: bool) -> None:
        self._bound = bound
        self._last: tuple[Model, Model] | None = None

    def of(self, model: Model) -> Model:
        """For a bound caller it is guarded; for others it has the same lists."""
        overlay, last = model.engine.overlay, self._last
        if not (self._bound or overlay.hidden or overlay.erased):
            self._last = None
            return model
        if last and last[0] is model:
            return last[1]
        heard = model.guarded() if self._bound else model
        corpus = last[1].engine.corpus if last and _show_the_same(last[0], model) else self._corpus(heard)
        quiet = _with(heard, engine=_with(heard.engine, corpus=corpus))
        self._last = model, quiet
        return quiet

    def _corpus(self, model: Model) -> Corpus:
        corpus = model.engine.corpus
        users, deals, shown = corpus.users, corpus.deals, present(model, corpus.users)
        if self._bound:
            known = _without_rare(users.attributes, shown, np.arange(len(users)))
            users = replace(users, unspoken=range(len(users)), attributes=known)
            # One company's deals are one voice. Where it is not known who asked, each deal is one.
            askers = np.where(deals.user >= 0, deals.user, len(users) + deals.deal)
            deals = _with(deals, attributes=_without_rare(deals.attributes, shown_deals(model), askers))
        else:
            users = _silent(users, shown)
        return _with(corpus, users=users, deals=deals, items=_silent(corpus.items, shown_items(model)))


class _WithoutRare(Attributes):
    """An unspoken value is not found either, or the lack of a note would tell that somebody has it."""

    @cached_property
    def _rare(self) -> frozenset[int]:
        return frozenset(self.unspoken)

    def find(self, field: str, value: str) -> list[int]:
        return [found for found in super().find(field, value) if field in self.numbers or found not in self._rare]

    def unseen(self, field: str, value: str) -> str:
        advice = super().unseen(field, value).partition(f"{value!r}.")[2]
        return f"Too few others, or none, have {field} {value!r}.{advice}"


def _without_rare(known: Attributes, shown: Mask, owners: Ints) -> Attributes:
    rows, features = known.of_rows(np.flatnonzero(shown))
    shape = len(known.values), int(owners.max(initial=0)) + 1
    crowds = (sparse(np.ones(len(rows)), features, owners[shown][rows], shape) > 0).sum(axis=1)
    same = {field.name: getattr(known, field.name) for field in fields(known) if field.init}
    return replace(_WithoutRare(**same), unspoken=np.flatnonzero(crowds < FEWEST).tolist())


def _show_the_same(one: Model, other: Model) -> bool:
    a, b = one.engine, other.engine
    return a.corpus is b.corpus and a.overlay.hidden is b.overlay.hidden and a.overlay.erased is b.overlay.erased


def _silent(entities: Entities, shown: Mask) -> Entities:
    known = entities.attributes
    attributes = _with(known, unspoken=np.flatnonzero((known.holders > 0) @ shown.astype(float) < 1).tolist())
    return replace(entities, unspoken=np.flatnonzero(~shown).tolist(), attributes=attributes)


def _with(frozen: T, **changes: object) -> T:
    """Unlike `replace`, it keeps what cached properties have worked out."""
    changed = copy(frozen)
    vars(changed).update(changes)
    return changed
