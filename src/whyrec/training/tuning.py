"""Choose the sources' settings and the blend's weights together, by how well the blend does on a quiz."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from whyrec.corpus.histories import Histories
from whyrec.ranking.blend import Scale
from whyrec.runtime.arrays import Floats
from whyrec.sources.base import AnySource
from whyrec.training.quiz import Quiz
from whyrec.training.shortlists import Shortlists, scale_of

KNEES = (0.25, 1.0, 4.0, 16.0)
PULL = 25.0  # how firmly the default weights hold where questions are few
THOROUGH_UP_TO = 400_000  # user-item pairs and deals
SURE = 1.0  # standard errors by which a change must lower the loss, or it may be luck
SLIGHT = 0.02  # a source with less than this share of the weight is not worth its time


@dataclass(frozen=True)
class Entrant:
    """A source as it takes part in the blend."""

    source: AnySource
    scale: Scale
    standard: Floats  # by candidate

    def with_knee(self, knee: float) -> "Entrant":
        return replace(self, scale=replace(self.scale, knee=knee))


class Tuner:
    """Changes one thing at a time, and keeps a change only if the refitted blend is clearly better."""

    def __init__(
        self, quiz: Quiz, shortlists: Shortlists, sources: Mapping[str, AnySource], knees: Mapping[str, float]
    ) -> None:
        self.quiz, self.shortlists = quiz, shortlists
        self.entrants = {name: self._enter(source, knees.get(name, 1.0)) for name, source in sources.items()}
        self.features = np.array([one.scale.bend(one.standard) for one in self.entrants.values()], np.float32)
        self.prior = np.array([source.default_weight for source in sources.values()]) / 2
        self.weights, self.losses = shortlists.contest.fit(self.features, self.prior, PULL)

    def _enter(self, source: AnySource, knee: float) -> Entrant:
        source = self.quiz.seat(source)
        scale = scale_of(source, knee)
        return Entrant(source, scale, self.shortlists.standard_scores(source, scale))

    def can_judge(self, name: str) -> bool:
        """A source that had nothing to say in the quiz has not failed it."""
        return name in self.entrants and bool(self.entrants[name].standard.any())

    def _try(self, name: str, entrant: Entrant) -> bool:
        features = self.features.copy()
        features[list(self.entrants).index(name)] = entrant.scale.bend(entrant.standard)
        weights, losses = self.shortlists.contest.fit(features, self.prior, PULL, self.weights)
        gains = self.losses - losses
        if gains.mean() <= max(SURE * gains.std() / np.sqrt(len(gains)), 1e-4):
            return False
        self.entrants[name], self.features, self.weights, self.losses = entrant, features, weights, losses
        return True

    def _climb(self, name: str, now: float, ladder: Sequence[float], make: Callable[[float], Entrant]) -> None:
        """Go down the ladder while that helps; if the first step does not, go up."""
        for rungs in ([v for v in reversed(ladder) if v < now], [v for v in ladder if v > now]):
            moved = False
            for value in rungs:
                if not self._try(name, make(value)):
                    break
                moved = True
            if moved:
                return

    def tune(self, name: str, ladders: Mapping[str, Sequence[float]]) -> None:
        """On large data, where more events already make up for imperfect settings, only cheap ones are tried."""
        source, corpus = self.entrants[name].source, self.quiz.corpus
        if source.reads != "nothing" and len(corpus.histories.item) + len(corpus.deals) > THOROUGH_UP_TO:
            counts = self.weights[list(self.entrants).index(name)] > 0
            ladders = {key: ladders[key] for key in list(ladders)[:1] if counts and key in source.query_settings}
        if self.entrants[name].scale.method == "spread":
            self._climb(name, self.entrants[name].scale.knee, KNEES, self.entrants[name].with_knee)
        for setting, ladder in ladders.items():
            now = self.entrants[name]
            self._climb(name, getattr(now.source.settings, setting), ladder, partial(self._variant, now, setting))

    def _variant(self, entrant: Entrant, setting: str, value: float) -> Entrant:
        source = entrant.source
        settings = source.settings.model_copy(update={setting: value})
        if setting in source.query_settings:
            return self._enter(replace(source, settings=settings), entrant.scale.knee)
        return self._enter(source.learn(self.quiz.training, settings), entrant.scale.knee)

    def forget_histories(self) -> None:
        """From now on, a source that can do without a history is judged on what it says without one."""
        askers = self.shortlists.askers
        blind = replace(self.shortlists, askers=replace(askers, histories=Histories.blank(len(askers))))
        for at, (name, entrant) in enumerate(self.entrants.items()):
            if entrant.source.serves_newcomers:
                self.entrants[name] = replace(entrant, standard=blind.standard_scores(entrant.source, entrant.scale))
                self.features[at] = entrant.scale.bend(self.entrants[name].standard)

    def learned_weights(self, names: Sequence[str]) -> dict[str, float]:
        """The best weights for a blend of these sources alone."""
        places = np.array([list(self.entrants).index(name) for name in names], int)
        while len(places):
            weights = self.shortlists.contest.fit(self.features[places], self.prior[places], PULL)[0]
            sway = weights * self.features[places].std(axis=1)
            if (earning := sway > SLIGHT * sway.sum()).all():
                every = list(self.entrants)
                return {every[at]: round(float(weight), 3) for at, weight in zip(places, weights, strict=True)}
            places = places[earning]
        return {}
