"""Turn a query's ids and values into what sources read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from whyrec.corpus.attributes import Attributes, plain
from whyrec.corpus.corpus import Corpus
from whyrec.corpus.histories import Histories
from whyrec.corpus.lines import answers_in
from whyrec.corpus.needs import Need, resolve_need
from whyrec.corpus.recent import Recent, with_events
from whyrec.errors import QueryError
from whyrec.query import Query
from whyrec.ranking.overlay import Overlay
from whyrec.ranking.stated_context import resolve_context
from whyrec.ranking.unknown_ids import without_unknown
from whyrec.runtime.arrays import Ints, Sparse, gather
from whyrec.sources.block import THE_CUSTOMER, THEY, YOU, RequestBlock


@dataclass(slots=True)
class Request:
    query: Query
    block: RequestBlock  # one row
    hidden: Ints  # items
    notes: tuple[str, ...]
    withheld: Mapping[int, float]  # the asker's sensitive items, which only the policy reads: 1 had, -1 disliked
    just_ordered: Ints = field(default_factory=lambda: np.zeros(0, int))  # taken after the data's end
    dismissed: Ints = field(default_factory=lambda: np.zeros(0, int))  # items
    out_of_stock: Ints = field(default_factory=lambda: np.zeros(0, int))  # items
    understood: dict[str, Any] | None = None  # the fields that were read from the query's text


def resolve(corpus: Corpus, query: Query, overlay: Overlay) -> Request:
    notes: list[str] = []
    if not query.strict:
        query = without_unknown(corpus, query, overlay, notes)
    user = _user(corpus, query.user, overlay)
    id_ = corpus.users.ids[user] if user >= 0 else query.user or ""
    added, profile = overlay.added.get(id_, ()), overlay.attributes.get(id_, {})
    if profile:
        stated = set(map(plain, query.attributes))
        standing = {name: values for name, values in profile.items() if plain(name) not in stated}
        query = query.model_copy(update={"attributes": standing | query.attributes})
    recent, answers = with_events(corpus, user, added), answers_in(corpus.signals, added if corpus.two_sided else ())
    known = _history(corpus, query, recent)
    history = known.history
    if len(gone := erased_partners(corpus, overlay)):
        # A reason would name the erased partner, and tell whom it worked with.
        history = history.edited(Histories.stated(gone[:0], np.zeros(0), np.zeros(0)), gone)
    features, needs = _features(corpus.users.attributes, user, query.attributes, notes), _needs(corpus, query, notes)
    block = RequestBlock(
        users=np.array([user]),
        histories=history,
        features=features,
        erased=overlay.absent(corpus.users),
        about_item=query.similar_to is not None,
        in_the_past=_in_the_past(corpus, query),
        needs=needs,
        user_id=corpus.users.ids[user] if user >= 0 else query.user,
        buyer=query.buyer or "",
        stated_attributes=query.attributes,
        context=resolve_context(corpus, query.context, notes),
        hidden=overlay.absent(corpus.items),
        answers={
            at: answer for item, answer in answers.items() if answer and (at := corpus.items.find(item)) is not None
        },
        changes=known.changes,
        added=overlay.added,
        voice=YOU if query.voice == "you" else THE_CUSTOMER if corpus.two_sided else THEY,
        offer=query.offer or ("both" if needs else "new"),  # a request may go to a partner that the asker knows
    )
    ordered = recent.history.item[(recent.history.strength >= 1) & (recent.history.last > corpus.now)]
    dismissed = corpus.items.known(overlay.dismissed.get(id_, ()))
    # Whoever sends the candidates has chosen them, and may know the stock better.
    lacking = corpus.out_of_stock if overlay.heeds_stock and query.rerank is None else dismissed[:0]
    return Request(query, block, block.hidden, tuple(notes), known.withheld, ordered, dismissed, lacking)


def erased_partners(corpus: Corpus, overlay: Overlay) -> Ints:
    return overlay.forgotten(corpus.items) if overlay.hidden and corpus.shares_ids else np.zeros(0, int)


def known_users(corpus: Corpus, users: Ints) -> RequestBlock:
    """Several users as the corpus has them; -1 is someone of whom nothing is known."""
    attributes = corpus.users.attributes
    entries, starts = gather(attributes.matrix.indptr, users)
    parts = np.ones(len(entries), np.float32), attributes.matrix.indices[entries], starts.astype(np.int32)
    held = csr_array(parts, shape=(len(users), len(attributes.values)))
    return RequestBlock(users, corpus.histories.take(users), held, erased=np.zeros(0, int))


def _as_of(query: Query) -> float:
    if query.as_of is None:
        return np.inf
    return (query.as_of if query.as_of.tzinfo else query.as_of.replace(tzinfo=UTC)).timestamp()


def _in_the_past(corpus: Corpus, query: Query) -> bool:
    return bool(corpus.deals.span_days and _as_of(query) <= max(corpus.deals.time[-1], corpus.now))


def _needs(corpus: Corpus, query: Query, notes: list[str]) -> tuple[Need, ...]:
    deals = corpus.deals
    deals_alone = len(deals) and not len(corpus.histories.item) and query.similar_to is None
    if not (query.needs or query.as_of or query.rivals or deals_alone):
        return ()
    visible = len(deals)
    if query.as_of and not deals.span_days:
        notes.append("The as-of date changes nothing, because there are no deals with times.")
    elif _in_the_past(corpus, query):
        visible = int(deals.time.searchsorted(_as_of(query)))
        notes.append("Only forms, and deals before the as-of date, count. The weights were learned from all the data.")
    need = resolve_need(corpus, query.needs, visible, notes)
    return (replace(need, rivals=tuple(bidders(corpus, query.rivals, notes).values())) if query.rivals else need,)


def bidders(corpus: Corpus, names: Sequence[str], notes: list[str]) -> dict[str, int]:
    """By id, the place of each; -1 for a firm that the model does not know, which may bid all the same."""
    places = {}
    for name in names:
        try:
            place = corpus.items.place(name)
            places[corpus.items.ids[place]] = place
        except QueryError as unknown:
            places[name] = -1
            notes.append(f"{unknown} It is scored as a newcomer.")
    return places


def _user(corpus: Corpus, user: str | None, overlay: Overlay) -> int:
    if user is None or (overlay.knows(user) and corpus.users.find(user) is None):
        return -1
    return corpus.users.place(user, absent=overlay.erased)


def _history(corpus: Corpus, query: Query, recent: Recent) -> Recent:
    """With what the request states. Sources read the history, and only the policy the verdicts on sensitive items."""
    own, items, sensitive = recent.history, corpus.items, corpus.sensitive
    stated = [(items.place(id_), 1.0) for id_ in query.history] + [(items.place(id_), -1.0) for id_ in query.dislikes]
    without, ratings = [items.place(id_) for id_ in query.without], _ratings(corpus, query)
    if not (stated or without or ratings or query.similar_to is not None):
        return recent
    verdicts = [(at, -1.0 if rating < corpus.signals.neutral_rating else 1.0) for at, rating in ratings.items()]
    withheld = recent.withheld | {at: verdict for at, verdict in (*stated, *verdicts) if sensitive[at]}
    when = own.last.max(initial=corpus.now) + 1  # the items that a request lists are a set, so they share one moment
    if ratings := {at: rating for at, rating in ratings.items() if not sensitive[at]}:
        own = own.edited(_rated(corpus, ratings, when), np.zeros(0, int))
    # A rating says more than a mention of the same item.
    stated = [(at, strength) for at, strength in stated if at not in ratings and not sensitive[at]]
    if query.similar_to is not None:  # about an item and no person, so it may be sensitive
        stated = [(items.place(query.similar_to), 1.0)]
    places, strengths = np.array(stated).reshape(-1, 2).T
    for id_, place in zip(query.without, without, strict=True):
        # To refuse a sensitive item would tell who has it.
        if place not in own.item and place not in places and not sensitive[place]:
            raise QueryError(f"{id_!r} is not in the history, so it cannot be taken out. Check the id.")
    own = own.edited(Histories.stated(places, strengths, np.full(len(places), when)), np.array(without, int))
    changes = {at: change for at, change in recent.changes.items() if at not in places and at not in ratings}
    return Recent(own, {at: verdict for at, verdict in withheld.items() if at not in without}, changes)


def _ratings(corpus: Corpus, query: Query) -> dict[int, float]:
    scale = corpus.signals.rating_scale
    if query.ratings and not scale:
        raise QueryError("This model was fitted without ratings. Give the items as history or dislikes instead.")
    for id_, rating in query.ratings.items():
        if not scale[0] <= rating <= scale[1] and not corpus.histories.has_rating(rating):
            raise QueryError(f"The rating of {id_!r} cannot be {rating:g}. Give {scale[0]:g} to {scale[1]:g}.")
    return {corpus.items.place(id_): rating for id_, rating in query.ratings.items()}


def _rated(corpus: Corpus, ratings: Mapping[int, float], when: float) -> Histories:
    given = np.array(list(ratings.values()), np.float32)
    entries = Histories.stated(np.array(list(ratings)), corpus.signals.strength_of(given), np.full(len(given), when))
    return replace(entries, rating=given, held=np.ones(len(given), bool))


def _features(known: Attributes, user: int, stated: Mapping[str, Sequence[str]], notes: list[str]) -> Sparse:
    features = set(known.of_row(user).tolist()) if user >= 0 else set()
    for name, values in stated.items():
        field = known.field(name, "users")
        span = known.span(field)
        features = {feature for feature in features if feature not in span}
        for value in values:
            if found := known.find(field, value):
                features.update(found)
            else:
                notes.append(known.unseen(field, value))
    return feature_row(tuple(sorted(features)), len(known.values))


@lru_cache(4096)  # SciPy's checks would be a tenth of a request
def feature_row(features: tuple[int, ...], width: int) -> Sparse:
    held, starts = np.array(features, np.int32), np.array([0, len(features)], np.int32)
    return csr_array((np.ones(len(held), np.float32), held, starts), shape=(1, width))
