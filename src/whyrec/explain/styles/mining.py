"""Rules that link someone's items to another item, mined from their neighbours: after Bridge and Dunleavy (2014)."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse, gather, row_of, shared
from whyrec.sources.base import SMALLEST_CROWD

MOST_CONDITIONS = 3
CAUTION = 3  # standard errors; many conditions are tried, so some look good by chance


@dataclass(frozen=True)
class ItemRule:
    conditions: tuple[int, ...]
    covered: int  # the users who like all the conditions
    right: int  # those of them who also like the target
    everyone: int

    @property
    def accuracy(self) -> float:
        return self.right / self.covered

    @property
    def coverage(self) -> float:
        return self.covered / self.everyone

    @property
    def merit(self) -> float:
        return float(cautious_accuracy(np.array(self.right), np.array(self.covered)))


def cautious_accuracy(right: Ints, covered: Ints) -> Floats:
    """The lower end of the Wilson interval. By plain accuracy, some 3 of 3 would nearly always beat 90 of 100."""
    covered = covered.clip(1)
    margin = CAUTION * np.sqrt(right * (1 - right / covered) + CAUTION**2 / 4)
    lowest: Floats = (right + CAUTION**2 / 2 - margin) / (covered + CAUTION**2)
    return lowest


@dataclass(frozen=True)
class Miner:
    """The rules for one target. A condition is a column of `likes`."""

    likes: Sparse  # users × conditions
    likers: Sparse  # the same, conditions × users
    target: Mask  # by user, whether they like it
    everyone: int  # how many users there are
    least: int = SMALLEST_CROWD  # a rule must be right for so many
    _counted: dict[frozenset[int], tuple[Ints, Ints]] = field(default_factory=dict)

    def rule(self, conditions: tuple[int, ...]) -> ItemRule:
        if not conditions:
            return ItemRule((), self.everyone, int(self.target.sum()), self.everyone)
        covered, right = self._extensions(conditions[:-1])
        return ItemRule(conditions, int(covered[conditions[-1]]), int(right[conditions[-1]]), self.everyone)

    def best(self, partners: Iterable[int], barred: int = -1) -> ItemRule | None:
        """The best of the partners' rules, if any beats having no conditions."""
        candidates = (row_of(self.likes, partner)[0] for partner in partners)
        rules = [rule for own in candidates if (rule := self._grow(own[own != barred])).conditions]
        return max(rules, key=lambda rule: (rule.merit, rule.covered, -len(rule.conditions)), default=None)

    def _grow(self, candidates: Ints) -> ItemRule:
        rule = self.rule(())
        while len(rule.conditions) < MOST_CONDITIONS and len(candidates) and rule.accuracy < 1:
            covered, right = (counts[candidates] for counts in self._extensions(rule.conditions))
            better = (right >= self.least) & (right * rule.covered > rule.right * covered)
            merits = cautious_accuracy(right, covered) * better
            choice = np.lexsort((-covered, -merits))[0]
            if not better[choice] or (rule.conditions and merits[choice] <= rule.merit):
                break
            rule = self.rule((*rule.conditions, int(candidates[choice])))
        return rule

    def _extensions(self, conditions: tuple[int, ...]) -> tuple[Ints, Ints]:
        """By one more condition: how many users the rule would cover, and for how many it would be right."""
        key = frozenset(conditions)
        if key not in self._counted:
            if conditions:
                users = row_of(self.likers, conditions[0])[0]
                for condition in conditions[1:]:
                    users = shared(users, row_of(self.likers, condition)[0])
                self._counted[key] = self._count(users), self._count(users[self.target[users]])
            else:
                self._counted[key] = np.diff(self.likers.indptr).astype(int), self._count(np.flatnonzero(self.target))
        return self._counted[key]

    def _count(self, users: Ints) -> Ints:
        return np.bincount(self.likes.indices[gather(self.likes.indptr, users)[0]], minlength=self.likes.shape[1])
