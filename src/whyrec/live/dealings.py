"""Feedback that bears on other people's lists: answers to requests, ratings, and who is private."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import replace

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.lines import Event, answers_in, ratings_in
from whyrec.corpus.signals import ANSWERS
from whyrec.live.starting import can_start, with_sources
from whyrec.ranking.engine import Engine
from whyrec.ranking.overlay import Overlay
from whyrec.runtime.arrays import Floats, Ints, Sparse, row_of, sparse
from whyrec.sources.base import AnySource
from whyrec.sources.behaviour import Behaviour, BehaviourSettings
from whyrec.sources.reciprocal import Reciprocal
from whyrec.sources.social import Social
from whyrec.sources.well_rated import WellRated, WellRatedSettings


def with_privacy(engine: Engine, private: Mapping[str, float]) -> Engine:
    old = engine.corpus
    stated = {at: bool(since) for user, since in private.items() if (at := old.users.find(user)) is not None}
    if all(old.private[at] == flag for at, flag in stated.items()):
        return engine
    corpus, flags = copy(old), old.private.copy()  # a copy keeps what the corpus has worked out
    flags[list(stated)] = list(stated.values())
    object.__setattr__(corpus, "private", flags)
    social = Social.among(engine.sources)
    return with_sources(replace(engine, corpus=corpus), [replace(social, corpus=corpus)] if social else [])


def bears_on_others(corpus: Corpus, events: Iterable[Event]) -> bool:
    return any(event.rating is not None or corpus.signals.widest.kinds[event.kind] in ANSWERS for event in events)


def with_dealings(engine: Engine, fitted: Engine, before: Overlay, users: Iterable[str]) -> Engine:
    """The engine's sources stand as `before` left them. Bring these users up to the engine's overlay."""
    corpus, answers, ratings = engine.corpus, [], []
    for user in sorted(users):
        events = [overlay.added.get(user, ()) for overlay in (before, engine.overlay)]
        answered, rated = [answers_in(corpus.signals, own) for own in events], [ratings_in(own) for own in events]
        at = -1 if (found := corpus.users.find(user)) is None else found
        for item in sorted({item for own in answered for item in own}.union(*rated)):
            if (place := corpus.items.find(item)) is None or corpus.sensitive[place]:
                continue
            answer, rating = _as_fitted(fitted, at, item)
            asked = answer if abs(answer) == 1 else 0  # a new request does not undo an answer
            answers.append((at, place, *(own[item] or asked if item in own else answer for own in answered)))
            ratings.append((at, place, *(own.get(item, rating) for own in rated)))
    for rows, apply in ((answers, _with_answers), (ratings, _with_ratings)):
        askers, items, was, now = np.array(rows).reshape(-1, 4).T
        if (moved := (was != now) & ~(np.isnan(was) & np.isnan(now))).any():
            engine = apply(engine, askers[moved].astype(int), items[moved].astype(int), was[moved], now[moved])
    return engine


def with_first_ratings(engine: Engine, fitted: Engine, users: Ints, items: Ints, ratings: Floats) -> Engine:
    """`with_dealings` for many pairs at once, each once, that no earlier feedback rated. A new user is -1."""
    before, past = fitted.corpus.items, fitted.corpus.histories
    places = np.array([-1 if (at := before.find(id_)) is None else at for id_ in engine.corpus.items.ids])[items]
    was, known = np.full(len(items), np.nan), (users >= 0) & (places >= 0)
    was[known] = np.append(past.rating, np.nan)[past.find(users[known], places[known])]
    moved = (was != ratings) & ~engine.corpus.sensitive[items]
    return _with_ratings(engine, users[moved], items[moved], was[moved], ratings[moved]) if moved.any() else engine


def _as_fitted(fitted: Engine, user: int, id_: str) -> tuple[float, float]:
    """A pair's answer and rating in the fit; NaN where there is none."""
    item, past, source = fitted.corpus.items.find(id_), fitted.corpus.histories, Behaviour.among(fitted.sources)
    if user < 0 or item is None:
        return np.nan, np.nan
    own, answer = slice(past.starts[user], past.starts[user + 1]), np.nan
    if source:
        partners, answers = row_of(source.answers, user)
        waiting = user in row_of(source.suitors, item)[0]
        answer = next(iter(answers[partners == item].tolist()), 0 if waiting else np.nan)
    return answer, next(iter(past.rating[own][past.item[own] == item].tolist()), np.nan)


def _with_answers(engine: Engine, users: Ints, items: Ints, was: Floats, now: Floats) -> Engine:
    corpus, known, sources = engine.corpus, users >= 0, list[AnySource]()
    asked = _more(engine, items, was, now)
    accepted, waiting = ((now == answer).astype(int) - (was == answer) for answer in (1, 0))

    def by_pair(changes: Floats) -> Sparse:
        return sparse(changes[known], users[known], items[known], (len(corpus.users), len(corpus.items)))

    behaviour = Behaviour.among(engine.sources)
    if can_start(engine, Behaviour.name):
        pairs = sparse(now[:0], users[:0], items[:0], (len(corpus.users), len(asked)))
        behaviour = Behaviour(corpus, BehaviourSettings(), 0 * asked, 0 * asked, pairs, pairs.T.tocsr())
    if behaviour:
        yes = behaviour.accepted + np.bincount(items, accepted, len(asked)).astype(int)
        suitors = behaviour.suitors + by_pair(waiting).T.tocsr()
        sources.append(replace(behaviour, asked=behaviour.asked + asked, accepted=yes, suitors=suitors))
    if reciprocal := Reciprocal.among(engine.sources):
        chosen = reciprocal.chosen + by_pair(accepted)
        chosen.data = chosen.data.clip(0, 1)  # both accepted and asked is still one company
        chosen.eliminate_zeros()
        sources.append(replace(reciprocal, chosen=chosen, approaches=reciprocal.approaches + asked))
    return with_sources(engine, sources)


def _with_ratings(engine: Engine, _: Ints, items: Ints, was: Floats, now: Floats) -> Engine:
    counts, settings = _more(engine, items, was, now), WellRatedSettings()
    sums = np.bincount(items, np.nan_to_num(now) - np.nan_to_num(was), len(counts))
    if old := WellRated.among(engine.sources):
        counts, sums, settings = counts + old.counts, sums + old.means * old.counts, old.settings
    elif not can_start(engine, WellRated.name):
        return engine
    return with_sources(engine, [WellRated.of_totals(engine.corpus, settings, sums, counts)])


def _more(engine: Engine, items: Ints, was: Floats, now: Floats) -> Ints:
    """By item, how many more users have a figure."""
    return np.bincount(items, np.isnan(was) * 1 - np.isnan(now), len(engine.corpus.items)).astype(int)
