"""The fewest partners that cover every need and, of such teams, the best: branch and bound."""

from collections.abc import Sequence

import numpy as np

from whyrec.packages.limits import Caps
from whyrec.runtime.arrays import Floats, Ints, Mask

MOST_STEPS = 1_500
MOST_CONTENDERS = 1_000
_TIE = 1e-7


class TeamSearch:
    """`covers` is items × needs. `best` starts with the `fixed` members, and is None if no team was found.

    With `thrifty`, the cheapest team is best, whatever its size.
    """

    def __init__(
        self,
        covers: Mask,
        scores: Floats,
        costs: Floats,
        budget: float,
        caps: Caps,
        fixed: Sequence[int],
        most: int,
        thrifty: bool = False,
    ) -> None:
        needed = ~covers[list(fixed)].any(axis=0)
        covers, values = covers[:, needed], -costs if thrifty else scores
        self._items, whole = _contenders(covers, values, costs, caps.groups)
        self._covers = covers[self._items].astype(np.float32)
        self._values, self._costs = values[self._items], costs[self._items]
        self._budget, self._caps, self._most, self._thrifty = budget, caps, most, thrifty
        self._team, self._steps, self._record = list(fixed), 0, -np.inf
        self.best: list[int] | None = None
        spent = float(costs[self._team].sum())
        if spent <= budget and len(fixed) <= most:
            self._extend(np.ones(covers.shape[1], bool), np.arange(len(self._items)), 0.0, spent)
        self.proven = whole and self._steps <= MOST_STEPS

    def _beats(self, size: int, value: float) -> bool:
        if size > self._most:
            return False
        if self.best is None or self._thrifty or size == len(self.best):
            return value > self._record + _TIE
        return size < len(self.best)

    def _extend(self, open_: Mask, left: Ints, value: float, cost: float) -> None:
        """`left` are the contenders still to choose from, best first."""
        size, lacking = len(self._team), int(np.count_nonzero(open_))
        if not lacking:
            if self._beats(size, value):
                self.best, self._record = list(self._team), value
            return
        self._steps += 1
        covers = self._covers[left][:, open_]
        gains = covers.sum(axis=1)
        useful = (gains > 0) & (cost + self._costs[left] <= self._budget)
        left, covers, gains = left[useful], covers[useful], gains[useful]
        if not (choices := covers.sum(axis=0)).all():
            return
        # A need takes up at least the share of a partner that it would of the widest one that covers it.
        widest = gains.max()
        fewest = int(np.ceil((1 / (covers * gains[:, None]).max(axis=0)).sum() - 1e-4))
        if self._thrifty:
            shares = np.where(covers > 0, (self._costs[left] / gains)[:, None], np.inf)
            hope = -float(shares.min(axis=0).sum())
        else:
            hope = float(self._values[left[gains >= lacking - (fewest - 1) * widest][:fewest]].sum())

        options = np.flatnonzero(covers[:, choices.argmin()])  # someone must cover the rarest need
        merit = self._costs[left[options]] / gains[options] if self._thrifty else -gains[options]
        untried = np.ones(len(left), bool)
        for option in options[np.argsort(merit, kind="stable")].tolist():
            if self._steps > MOST_STEPS or not self._beats(size + fewest, value + hope):
                return
            untried[option], at = False, left[option]
            item, own = int(self._items[at]), float(self._values[at])
            others = int(np.ceil((lacking - gains[option]) / widest))
            at_best = own if self._thrifty else own + others * float(self._values[left[0]])
            if self._beats(size + 1 + others, value + at_best) and self._caps.admit(item):
                self._team.append(item)
                self._caps.count(item, 1)
                self._extend(open_ & (self._covers[at] == 0), left[untried], value + own, cost + self._costs[at])
                self._caps.count(self._team.pop(), -1)


def _contenders(covers: Mask, values: Floats, costs: Floats, groups: Ints) -> tuple[Ints, bool]:
    """Best first, those that no other matches in needs, value and cost at once; and whether these are all."""
    items = np.flatnonzero(covers.any(axis=1))
    items = items[np.lexsort((-covers[items].sum(axis=1), costs[items], -values[items]))]
    needs, kept = np.packbits(covers[items], axis=1), list[int]()
    while len(items) and len(kept) < MOST_CONTENDERS:
        kept.append(first := items[0])
        rest = (needs & ~needs[0]).any(axis=1) | (costs[items] < costs[first]) | (groups[items] != groups[first])
        items, needs = items[rest], needs[rest]
    if len(items):  # so that no need is lost with them
        kept += items[np.unique(covers[items].argmax(axis=0))].tolist()
    return np.array(kept, int), not len(items)
