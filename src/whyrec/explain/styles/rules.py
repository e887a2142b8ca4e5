"""“People who liked A and B also liked this”, where A and B are the asker's own: after Bridge and Dunleavy (2014).

It needs the source `similar_users`. Each of 20 neighbours yields a rule of up to 3 items. The best is shown, by the
lower end of its accuracy's Wilson interval, so that 3 of 3 does not beat 90 of 100. That accuracy is counted on the
data that chose the rule, and overstates the chance of a purchase.

Its `facts`, and each part's, are `users`, `of`, `accuracy` and `coverage`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from whyrec.errors import QueryError
from whyrec.explain.naming import percent
from whyrec.explain.styles.base import Explainer, part
from whyrec.reason import Reason
from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse, gather, largest, only_entries, row_of, shared
from whyrec.sources.base import SMALLEST_CROWD
from whyrec.sources.similar_users import SimilarUsers
from whyrec.sources.wording import listed

PARTNERS = 20  # the nearest neighbours who took the item; each yields a rule
MOST_CONDITIONS = 3
CAUTION = 3  # standard errors; many conditions are tried, so some look good by chance


@dataclass(frozen=True)
class ItemRule:
    conditions: tuple[int, ...]
    covered: int  # the users who like all the conditions
    right: int  # those of them who also like the target
    accuracy: float
    coverage: float
    merit: float

    def facts(self) -> dict[str, float]:
        shares = {"accuracy": round(self.accuracy, 4), "coverage": round(self.coverage, 6)}
        return {"users": self.right, "of": self.covered, **shares}


def cautious_accuracy(right: Ints, covered: Ints) -> Floats:
    """The lower end of the Wilson interval. By plain accuracy, some 3 of 3 would nearly always beat 90 of 100."""
    covered = covered.clip(1)
    margin = CAUTION * np.sqrt(right * (1 - right / covered) + CAUTION**2 / 4)
    return np.asarray((right + CAUTION**2 / 2 - margin) / (covered + CAUTION**2))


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
        if conditions:
            covered, right = (int(counts[conditions[-1]]) for counts in self._extensions(conditions[:-1]))
        else:
            covered, right = self.everyone, int(np.count_nonzero(self.target))
        merit = float(cautious_accuracy(np.array(right), np.array(covered))) if conditions else -np.inf
        return ItemRule(conditions, covered, right, right / covered, covered / self.everyone, merit)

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
            if not better[choice] or merits[choice] <= rule.merit:
                break
            rule = self.rule((*rule.conditions, int(candidates[choice])))
        return rule

    def _extensions(self, conditions: tuple[int, ...]) -> tuple[Ints, Ints]:
        """By one more condition: how many users the rule would cover, and for how many it would be right."""
        if (key := frozenset(conditions)) not in self._counted:
            if conditions:
                users = reduce(shared, (row_of(self.likers, condition)[0] for condition in conditions))
                self._counted[key] = self._count(users), self._count(users[self.target[users]])
            else:
                self._counted[key] = np.diff(self.likers.indptr).astype(int), self._count(np.flatnonzero(self.target))
        return self._counted[key]

    def _count(self, users: Ints) -> Ints:
        return np.bincount(self.likes.indices[gather(self.likes.indptr, users)[0]], minlength=self.likes.shape[1])


class RulesExplainer(Explainer):
    def prepare(self) -> None:
        source, takers = SimilarUsers.among(self.engine.sources), self.corpus.quoted.takers
        if source is None:
            cause = self.engine.unfitted.get(SimilarUsers.name, "it was not fitted")
            raise QueryError(
                f"The rules style needs similar_users, which this model lacks: {cause}. Fit again to add it."
            )
        if not self.block.about_item or self.block.in_the_past:
            self.require_history()
        if len(self.liked):
            self.everyone = int(np.count_nonzero(self.counted[np.bincount(takers.indices).nonzero()]))
            self.likers = only_entries(own := takers[self.liked], self.counted[own.indices])
            self.likes = self.likers.T.tocsr()
            ((neighbours, closeness),) = source.neighbours(self.block)
            self.neighbours = neighbours[largest(closeness, len(closeness))]

    def explain(self, at: int, item: int) -> Reason:
        own, words, target = self.liked, self.words, np.zeros(len(self.counted), bool)
        if not len(own):
            return self.reason("There is nothing in the history to build a rule on")
        target[self.corpus.quoted.takers_of(item)] = True
        miner = Miner(self.likes, self.likers, target & self.counted, self.everyone)
        partners = self.neighbours[target[self.neighbours]][:PARTNERS]
        if rule := miner.best(partners.tolist(), barred=int(own.searchsorted(item)) if item in own else -1):
            return self._worded(miner, rule)
        seldom = f"{words.users} with a similar history seldom {words.took} this"
        return self.reason(f"No rule found: {seldom}, or no more often than others")

    def _worded(self, miner: Miner, rule: ItemRule) -> Reason:
        """The parts build the rule up, one condition at a time."""
        words, items, own = self.words, self.corpus.items, self.liked[list(rule.conditions)].tolist()
        step = miner.rule(())
        text = f"Of all {words.users}, {percent(step.accuracy)} {words.took} this"
        parts = [part("users", None, text, size=round(step.accuracy, 4), **step.facts())]
        for at, item in enumerate(own):
            step = miner.rule(rule.conditions[: at + 1])
            who = f"the {step.covered:,} who {'also ' * bool(at)}{words.took} {items.title(item)}"
            text = f"Of {who}, {percent(step.accuracy)} did (coverage {percent(step.coverage)})"
            parts.append(part("item", items.ids[item], text, size=round(step.accuracy, 4), **step.facts()))
        crowd, titles = words.count_users(rule.covered), listed([items.title(item) for item in own])
        who = f"All {crowd}" if rule.right == rule.covered else f"{rule.right:,} of the {crowd}"
        return self.reason(f"{who} who {words.took} {titles} also {words.took} this", parts, **rule.facts())
