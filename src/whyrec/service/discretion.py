"""Keep a model's advice ("Did you mean...?") from naming what a caller may not see."""

from copy import copy
from dataclasses import replace
from typing import TypeVar

import numpy as np

from whyrec.arrays import Mask
from whyrec.data.roster import Roster
from whyrec.model.model import Model
from whyrec.service.access import Caller
from whyrec.service.problems import RefusalError
from whyrec.sources.base import SMALLEST_CROWD

T = TypeVar("T")


def marked(roster: Roster, ids: frozenset[str]) -> Mask:
    mask = np.zeros(len(roster), bool)
    mask[[place for id_ in ids if (place := roster.find(id_)) is not None]] = True
    return mask


def shown_users(model: Model) -> Mask:
    corpus = model.engine.corpus
    return corpus.on_record & ~marked(corpus.users, model.engine.overlay.erased)


def shown_items(model: Model) -> Mask:
    corpus = model.engine.corpus
    return ~corpus.sensitive & ~marked(corpus.items, model.engine.overlay.hidden)


def discreet(model: Model, bound: bool) -> Model:
    """The same answers. A bound caller is offered no user, and no value that fewer than a crowd of them have."""
    corpus, overlay = model.engine.corpus, model.engine.overlay
    if not (bound or overlay.hidden or overlay.erased):
        return model
    present = ~marked(corpus.users, overlay.erased)
    users = _silent(corpus.users, present, SMALLEST_CROWD if bound else 1)
    if bound:
        users = replace(users, unspoken=range(len(users)))
    quiet = _with(corpus, users=users, items=_silent(corpus.items, shown_items(model), 1))
    return _with(model, engine=_with(model.engine, corpus=quiet))


def _silent(roster: Roster, shown: Mask, fewest: int) -> Roster:
    rare = np.flatnonzero(roster.attributes.holders @ shown < fewest).tolist()
    return replace(roster, unspoken=np.flatnonzero(~shown).tolist(), attributes=_with(roster.attributes, unspoken=rare))


def _with(frozen: T, **fields: object) -> T:
    """Unlike `replace`, it keeps what cached properties have worked out."""
    changed = copy(frozen)
    vars(changed).update(fields)
    return changed


def check_known(model: Model, caller: Caller, user: str | None) -> Model:
    """A bound key's id must not be taken for somebody else's title."""
    if caller.user is None or user is None:
        return model
    if model.engine.corpus.users.find(user) is None and user not in model.engine.overlay.added:
        raise RefusalError(422, f"There is no user {user!r} yet. Send an event or attributes, or leave `user` out.")
    return model
