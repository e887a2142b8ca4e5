"""Non-negative weights under which the right answers come first: a softmax loss within each question."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyrec.runtime.arrays import Floats, Ints, row_numbers


@dataclass(frozen=True)
class SoftmaxLoss:
    """Candidates in groups, one group a question. A group's targets add up to the question's importance."""

    starts: Ints
    targets: Floats

    @cached_property
    def _group(self) -> Ints:
        return row_numbers(self.starts)

    @cached_property
    def importance(self) -> Floats:
        return self._sums(self.targets)

    def _sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts[:-1], axis=-1)

    def judge(self, scores: Floats) -> tuple[Floats, Floats]:
        """Each question's loss, and each candidate's chance within its group."""
        shifted = scores - np.maximum.reduceat(scores, self.starts[:-1])[self._group]
        odds = np.exp(shifted.clip(-60))
        totals = self._sums(odds)
        losses = self.importance * np.log(totals) - self._sums(self.targets * shifted)
        return losses.astype(np.float64), odds / totals[self._group]

    def fit(self, features: Floats, prior: Floats, pull: float, start: Floats | None = None) -> tuple[Floats, Floats]:
        """Weights for features × candidates, by projected Newton steps; and each question's loss.

        `pull` draws the weights toward `prior`, which decides them where the questions are few.
        """

        def assess(weights: Floats) -> tuple[float, Floats, Floats]:
            losses, chances = self.judge(weights.astype(np.float32) @ features)
            return float(losses.sum() + pull / 2 * np.sum((weights - prior) ** 2)), losses, chances

        weights = prior.astype(np.float64) if start is None else start
        cost, losses, chances = assess(weights)
        for _ in range(30):
            step, gain = self._newton_step(features, weights, chances, pull, prior)
            if gain < 1e-5 * self.importance.sum():
                break
            for length in (1, 0.5, 0.2, 0.05, 0.01):
                if (tried := assess(weights + length * step))[0] < cost:
                    weights, (cost, losses, chances) = weights + length * step, tried
                    break
            else:
                break
        return weights, losses

    def _newton_step(
        self, features: Floats, weights: Floats, chances: Floats, pull: float, prior: Floats
    ) -> tuple[Floats, float]:
        """The step to the best non-negative weights of the local quadratic, and the gain that it promises."""
        from scipy.optimize import nnls  # slow to import, and answering a request does without

        weighted = features * (chances * self.importance[self._group])
        sums = self._sums(weighted).astype(np.float64)
        gradient = sums.sum(axis=1) - features @ self.targets + pull * (weights - prior)
        curvature = weighted @ features.T - (sums / self.importance) @ sums.T
        spectrum, basis = np.linalg.eigh(curvature)
        roots = np.sqrt(spectrum.clip(0) + pull)
        root = roots[:, None] * basis.T
        step = nnls(root, root @ weights - basis.T @ gradient / roots)[0] - weights
        return step, float(-gradient @ step - np.sum((root @ step) ** 2) / 2)
