"""Who a bound key is in a model, as a user and as a partner, and which items a caller may name."""

from collections.abc import Iterable, Iterator

from whyrec.live.checking import spelled
from whyrec.model.model import Model
from whyrec.options import Options
from whyrec.ranking.resolve import erased_partners
from whyrec.service.access import Caller
from whyrec.service.problems import RefusalError


def own_user(model: Model, caller: Caller) -> str | None:
    """As the model spells it."""
    return None if caller.user is None else spelled(model.engine.corpus.users, caller.user)


def own_partner(model: Model, caller: Caller) -> str | None:
    """The partner with the key's id; but user 7 and item 7 need not be one company."""
    corpus, user = model.engine.corpus, own_user(model, caller)
    if user is None or not corpus.two_sided:
        return None
    place = corpus.users.find(user)
    if place is not None and corpus.as_item[place] >= 0:
        return corpus.items.ids[int(corpus.as_item[place])]
    partner = spelled(corpus.items, user)
    apart = place is not None and (not corpus.shares_ids or corpus.items.find(partner) is not None)
    return None if apart else partner


def is_known(model: Model, user: str) -> bool:
    overlay, users = model.engine.overlay, model.engine.corpus.users
    return user not in overlay.erased and (users.find(user) is not None or overlay.knows(user))


def asker(model: Model, caller: Caller, user: str) -> str:
    """The id of the user that a question names. A bound key's id is never taken for somebody else's title."""
    users, overlay, own = model.engine.corpus.users, model.engine.overlay, own_user(model, caller)
    caller.must_be(user)
    if users.find(own or user) is None:
        if overlay.knows(user):
            return user
        if own is not None:
            raise RefusalError(422, f"There is no user {user!r} yet. Send an event or attributes, or leave `user` out.")
    return users.ids[users.place(user, absent=overlay.erased)]


def is_erased_partner(model: Model, item: str) -> bool:
    return model.engine.corpus.shares_ids and model.engine.overlay.forgets(item)


def unseen_items(model: Model, caller: Caller) -> frozenset[str]:
    """A hidden item is unknown to a bound key, and an erased partner to everyone."""
    corpus, overlay = model.engine.corpus, model.engine.overlay
    if caller.user is not None:
        return overlay.hidden
    return frozenset(corpus.items.ids[at] for at in erased_partners(corpus, overlay))


def must_see(model: Model, caller: Caller, named: Iterable[str]) -> None:
    unseen = unseen_items(model, caller)
    for item in named if unseen else ():
        model.engine.corpus.items.place(item, absent=unseen)


def quoted_items(asked: Options) -> Iterator[str]:
    """The items in a question whose titles its answer may give."""
    for name in ("item", "a", "b", "similar_to", "history", "dislikes", "ratings"):
        if own := getattr(asked, name, None):
            yield from [own] if isinstance(own, str) else own
    if changes := getattr(asked, "changes", None):
        yield from quoted_items(changes)
