"""Feedback that bears on other people's lists: answers to requests, ratings, and who is private."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import replace

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.live.checking import USUAL_SCALE
from whyrec.ranking.blend import Scale
from whyrec.ranking.engine import Engine
from whyrec.ranking.overlay import Overlay
from whyrec.runtime.arrays import Floats, Ints, Sparse, row_of, sparse
from whyrec.sources.base import AnySource
from whyrec.sources.behaviour import Behaviour, BehaviourSettings
from whyrec.sources.reciprocal import Reciprocal
from whyrec.sources.social import Social
from whyrec.sources.well_rated import WellRated, WellRatedSettings

LEAST_SPREAD = 0.1  # of margins in stars, so that the first few ratings do not look huge


def with_privacy(engine: Engine, private: Mapping[str, bool]) -> Engine:
    old = engine.corpus
    stated = {at: flag for user, flag in private.items() if (at := old.users.find(user)) is not None}
    if all(old.private[at] == flag for at, flag in stated.items()):
        return engine
    corpus, flags = copy(old), old.private.copy()  # a copy keeps what the corpus has worked out
    flags[list(stated)] = list(stated.values())
    object.__setattr__(corpus, "private", flags)
    social = {name: replace(own, corpus=corpus) for name, own in engine.sources.items() if isinstance(own, Social)}
    return replace(engine, corpus=corpus, sources={**engine.sources, **social})


def with_dealings(engine: Engine, fitted: Engine, before: Overlay, pairs: Iterable[tuple[str, str]]) -> Engine:
    """The engine's sources stand as `before` left them. Bring these users and items up to the engine's overlay."""
    corpus, answers, ratings = engine.corpus, [], []
    for user, item in sorted(pairs):
        at, place = corpus.users.find(user), corpus.items.place(item)
        if corpus.sensitive[place]:
            continue
        at = -1 if at is None else at
        answer, rating = _as_fitted(fitted, at, item)
        stages = [overlay.answers.get(user, {}).get(item) for overlay in (before, engine.overlay)]
        # A new request does not undo an answer.
        old, new = (answer if stage is None or (not stage and abs(answer) == 1) else stage for stage in stages)
        if stages[1] is not None and old != new:
            answers.append((at, place, old, new))
        old, new = (overlay.ratings.get(user, {}).get(item, rating) for overlay in (before, engine.overlay))
        if not np.isnan(new) and old != new:
            ratings.append((place, old, new))
    if answers:
        users, items, was, now = np.array(answers).T
        engine = _with_answers(engine, users.astype(int), items.astype(int), was, now)
    if ratings:
        items, was, now = np.array(ratings).T
        engine = _with_ratings(engine, items.astype(int), was, now)
    return engine


def _as_fitted(fitted: Engine, user: int, id_: str) -> tuple[float, float]:
    """A pair's answer and rating in the fit; NaN where there is none."""
    item, past, source = fitted.corpus.items.find(id_), fitted.corpus.histories, fitted.sources.get(Behaviour.name)
    if user < 0 or item is None:
        return np.nan, np.nan
    own, answer = slice(past.starts[user], past.starts[user + 1]), np.nan
    if isinstance(source, Behaviour):
        partners, answers = row_of(source.answers, user)
        waiting = user in row_of(source.suitors, item)[0]
        answer = next(iter(answers[partners == item].tolist()), 0 if waiting else np.nan)
    return answer, next(iter(past.rating[own][past.item[own] == item].tolist()), np.nan)


def _with_answers(engine: Engine, users: Ints, items: Ints, was: Floats, now: Floats) -> Engine:
    corpus, known, sources = engine.corpus, users >= 0, dict[str, AnySource]()
    asked = np.bincount(items[np.isnan(was)], minlength=len(corpus.items))
    accepted, waiting = ((now == answer).astype(int) - (was == answer) for answer in (1, 0))

    def by_pair(changes: Floats) -> Sparse:
        return sparse(changes[known], users[known], items[known], (len(corpus.users), len(corpus.items)))

    if isinstance(behaviour := engine.sources.get(Behaviour.name) or _unlearned(engine, Behaviour.name), Behaviour):
        sources[behaviour.name] = replace(
            behaviour,
            asked=behaviour.asked + asked,
            accepted=behaviour.accepted + np.bincount(items, accepted, len(asked)).astype(int),
            suitors=behaviour.suitors + by_pair(waiting).T.tocsr(),
        )
    if isinstance(reciprocal := engine.sources.get(Reciprocal.name), Reciprocal):
        chosen = reciprocal.chosen + by_pair(accepted)
        chosen.data = chosen.data.clip(0, 1)  # both accepted and asked is still one company
        chosen.eliminate_zeros()
        sources[reciprocal.name] = replace(reciprocal, chosen=chosen, approaches=reciprocal.approaches + asked)
    return _with_sources(engine, sources)


def _with_ratings(engine: Engine, items: Ints, was: Floats, now: Floats) -> Engine:
    source = engine.sources.get(WellRated.name) or _unlearned(engine, WellRated.name)
    if not isinstance(source, WellRated):
        return engine
    size = len(source.counts)
    counts = source.counts + np.bincount(items[np.isnan(was)], minlength=size)
    sums = source.means * source.counts + np.bincount(items, now - np.nan_to_num(was), size)
    rated = WellRated.of_totals(_with_scale(source.corpus), source.settings, sums, counts)
    return _with_sources(engine, {source.name: rated})


def _with_scale(corpus: Corpus) -> Corpus:
    signals = corpus.signals
    return corpus if signals.rating_scale else replace(corpus, signals=replace(signals, rating_scale=USUAL_SCALE))


def _unlearned(engine: Engine, name: str) -> AnySource | None:
    """A model of partners starts a source that its fit had no data for."""
    corpus = engine.corpus
    if not corpus.two_sided or not engine.unfitted.get(name, "").startswith("it needs"):
        return None
    zeros, none = np.zeros(len(corpus.items), int), np.zeros(0)
    if name == WellRated.name:
        return WellRated.of_totals(corpus, WellRatedSettings(), zeros, zeros)
    pairs = sparse(none, none, none, (len(corpus.users), len(zeros)))
    return Behaviour(corpus, BehaviourSettings(), zeros, zeros, pairs, pairs.T.tocsr())


def _with_sources(engine: Engine, sources: Mapping[str, AnySource]) -> Engine:
    blend = engine.blend
    for name, source in sources.items():
        if name not in blend.scales:
            # A situation with no weights of its own borrows those of "history", and must go on doing so.
            weights = {when: own and own | {name: source.default_weight} for when, own in blend.weights.items()}
            blend = replace(blend, scales=blend.scales | {name: Scale(source.scaling, LEAST_SPREAD)}, weights=weights)
    return replace(
        engine,
        sources={**engine.sources, **sources},
        unfitted={name: why for name, why in engine.unfitted.items() if name not in sources},
        blend=blend,
        _constant={name: scores for name, scores in engine._constant.copy().items() if name not in sources},
    )
