"""From a request's body to what the model is asked. Every route that takes a query goes through here."""

from typing import Any, TypeVar

from whyrec.explain.changes import Changes
from whyrec.model.model import Model
from whyrec.options import Options
from whyrec.packages.package_queries import Slot
from whyrec.query import Query
from whyrec.ranking.unknown_ids import without_unknown
from whyrec.service.access import Caller
from whyrec.service.bound_keys import check_fields
from whyrec.service.limits import Limits
from whyrec.service.parties import asker, is_known, must_see, own_user, quoted_items, unseen_items

Asked = TypeVar("Asked", bound=Options)


def admitted(asked: Asked, caller: Caller, limits: Limits) -> Asked:
    """What can be checked without the model."""
    if (user := getattr(asked, "user", None)) is not None:
        caller.must_be(user)
    if caller.user is not None:
        check_fields(asked)
    return limits.cut(asked)


def resolved(asked: Asked, caller: Caller, model: Model, notes: list[str]) -> Asked:
    """Unless the body says `strict`, it does without the ids that the model lacks or the caller may not see."""
    if isinstance(asked, Query) and not stated(asked).get("strict"):
        asked = asked.model_copy(update=_Skipping(model, caller, notes).of(asked))
    if (user := getattr(asked, "user", None)) is not None:
        asker(model, caller, user)
    must_see(model, caller, quoted_items(asked))
    return asked


def owner_of(user: str | None, caller: Caller, model: Model) -> str | None:
    """Whose list it is, so that erasure finds its record."""
    if user is None or caller.user is not None:
        return own_user(model, caller)
    users = model.engine.corpus.users
    place = None if users.find(user) is None and model.engine.overlay.knows(user) else users.lookup(user)
    return user if place is None else users.ids[place]


def stated(asked: Options) -> dict[str, Any]:
    return {name: getattr(asked, name) for name in asked.model_fields_set}


class _Skipping:
    def __init__(self, model: Model, caller: Caller, notes: list[str]) -> None:
        self._model, self._caller, self._notes = model, caller, notes

    def of(self, asked: Query) -> dict[str, Any]:
        """The fields that change."""
        query = self._query(self._as_newcomer(asked))
        if changes := getattr(asked, "changes", None):
            query = query.model_copy(update={"changes": self._changes(changes)})
        if slots := getattr(asked, "slots", None):
            query = query.model_copy(update={"slots": tuple(map(self._slot, slots))})
        return {name: own for name, own in query if own != getattr(asked, name)}

    def _as_newcomer(self, query: Query) -> Query:
        """A bound key's id is never taken for somebody else's title, as the library would take it."""
        own = own_user(self._model, self._caller)
        if query.user is None or own is None or is_known(self._model, own):
            return query
        self._notes.append(f"Nothing is recorded of {query.user!r} yet, so this is a newcomer's list.")
        return query.model_copy(update={"user": None})

    def _query(self, query: Query) -> Query:
        engine = self._model.engine
        return without_unknown(
            engine.corpus, query, engine.overlay, self._notes, unseen_items(self._model, self._caller)
        )

    def _changes(self, changes: Changes) -> Changes:
        lists = changes.model_dump(include={"history", "dislikes", "without"})
        known = changes.model_copy(update=self._query(Query(**lists)).model_dump(include=set(lists)))
        return known if known.to_dict() else changes  # with nothing left to ask, the refusal names the id

    def _slot(self, slot: Slot) -> Slot:
        return slot.model_copy(update={"items": self._query(Query(only=slot.items)).only})
