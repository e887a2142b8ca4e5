"""Choose the sources' settings and the blend's weights together, by how well the blend does on held-out data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from whyrec.corpus.histories import Histories
from whyrec.ranking.combine import Scale
from whyrec.runtime.arrays import Floats
from whyrec.sources.base import AnySource
from whyrec.training.best_member import not_behind
from whyrec.training.candidates import Candidates, candidates_of, scale_of
from whyrec.training.validation_sets import ValidationSet

KNEES = (0.25, 1.0, 4.0, 16.0)
MIXED_KNEE = 4.0  # nearly straight, as ingredients are weighed without a bend
PULL = 25.0  # how firmly the default weights hold where questions are few
THOROUGH_UP_TO = 400_000  # user-item pairs and deals
SURE = 1.0  # standard errors by which a change must lower the loss, or it may be luck
SLIGHT = 0.02  # a source with less than this share of the weight is not worth its time


@dataclass(frozen=True)
class Trial:
    """A source as it takes part in the blend."""

    source: AnySource
    scale: Scale
    standard: Floats  # by candidate

    def with_knee(self, knee: float) -> "Trial":
        return replace(self, scale=replace(self.scale, knee=knee))


class Tuner:
    """Changes one thing at a time, and keeps a change only if the refitted blend is clearly better."""

    def __init__(
        self,
        held_out: ValidationSet,
        candidates: Candidates,
        sources: Mapping[str, AnySource],
        knees: Mapping[str, float],
    ) -> None:
        self.held_out, self.candidates = held_out, candidates
        self.trials = {name: self._enter(source, knees.get(name, 1.0)) for name, source in sources.items()}
        self.features = np.array([one.scale.line(one.standard) for one in self.trials.values()], np.float32)
        self.prior = np.array([source.default_weight for source in sources.values()]) / 2
        self.weights, self.losses = candidates.loss.fit(self.features, self.prior, PULL)

    @classmethod
    def on(cls, held_out: ValidationSet, sources: Mapping[str, AnySource], knees: Mapping[str, float]) -> Self | None:
        candidates = candidates_of(held_out, sources)
        return cls(held_out, candidates, sources, knees) if candidates else None

    @property
    def method(self) -> str:
        return self.held_out.method.format(len(self.candidates.block))

    @property
    def sources(self) -> dict[str, AnySource]:
        return {name: trial.source for name, trial in self.trials.items()}

    def _enter(self, source: AnySource, knee: float) -> Trial:
        source = self.held_out.seat(source)
        scale = scale_of(source, knee)
        return Trial(source, scale, self.candidates.standard_scores(source, scale))

    def can_judge(self, name: str) -> bool:
        """A source that had nothing to say on the held-out data has not failed it."""
        return name in self.trials and bool(self.trials[name].standard.any())

    def _try(self, name: str, trial: Trial) -> bool:
        features = self.features.copy()
        features[list(self.trials).index(name)] = trial.scale.line(trial.standard)
        weights, losses = self.candidates.loss.fit(features, self.prior, PULL, self.weights)
        gains = self.losses - losses
        if gains.mean() <= max(SURE * gains.std() / np.sqrt(len(gains)), 1e-4):
            return False
        self.trials[name], self.features, self.weights, self.losses = trial, features, weights, losses
        return True

    def _climb(self, name: str, now: float, ladder: Sequence[float], make: Callable[[float], Trial]) -> None:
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
        source, corpus = self.trials[name].source, self.held_out.corpus
        if source.reads != "nothing" and len(corpus.histories.item) + len(corpus.deals) > THOROUGH_UP_TO:
            counts = self.weights[list(self.trials).index(name)] > 0
            ladders = {key: ladders[key] for key in list(ladders)[:1] if counts and key in source.query_settings}
        if self.trials[name].scale.method == "spread":
            self._climb(name, self.trials[name].scale.knee, KNEES, self.trials[name].with_knee)
        for setting, ladder in ladders.items():
            now = self.trials[name]
            self._climb(name, getattr(now.source.settings, setting), ladder, partial(self._variant, now, setting))

    def mix(self, name: str) -> None:
        """Learn the weights of a source's ingredients, beside the other sources'."""
        trial, others = self.trials[name], np.array([other != name for other in self.trials])
        if not (ingredients := trial.source.ingredients()):
            return
        own = np.array([figures[self.candidates.items] for figures in ingredients.values()], np.float32)
        features = np.vstack((own, -own, self.features[others]))  # either sign, from weights that cannot be negative
        prior = np.append(np.zeros(2 * len(own)), self.prior[others])
        weights = np.subtract(*self.candidates.loss.fit(features, prior, PULL)[0][: 2 * len(own)].reshape(2, -1))
        if weights.any():
            mixed = dict(zip(ingredients, (weights / np.abs(weights).max()).round(2).tolist(), strict=True))
            self._try(
                name, self._variant(trial.with_knee(MIXED_KNEE), "weights", {k: v for k, v in mixed.items() if v})
            )

    def _variant(self, trial: Trial, setting: str, value: object) -> Trial:
        source = trial.source
        settings = source.settings.model_copy(update={setting: value})
        if setting in source.query_settings:
            return self._enter(replace(source, settings=settings), trial.scale.knee)
        return self._enter(source.learn(self.held_out.training, settings), trial.scale.knee)

    def forget_histories(self) -> None:
        """From now on, a source that can do without a history is judged on what it says without one."""
        block = self.candidates.block
        blind = replace(self.candidates, block=replace(block, histories=Histories.blank(len(block))))
        for at, (name, trial) in enumerate(self.trials.items()):
            if trial.source.serves_newcomers:
                self.trials[name] = replace(trial, standard=blind.standard_scores(trial.source, trial.scale))
                self.features[at] = trial.scale.line(self.trials[name].standard)

    def learned_weights(self, names: Sequence[str]) -> dict[str, float]:
        """The best weights for a blend of these sources alone."""
        places = np.array([list(self.trials).index(name) for name in names], int)
        while len(places):
            weights = self.candidates.loss.fit(self.features[places], self.prior[places], PULL)[0]
            sway = weights * self.features[places].std(axis=1)
            if (earning := sway > SLIGHT * sway.sum()).all():
                every, weights = list(self.trials), not_behind(self.candidates.loss, self.features[places], weights)
                return {every[at]: round(float(weight), 3) for at, weight in zip(places, weights, strict=True)}
            places = places[earning]
        return {}
