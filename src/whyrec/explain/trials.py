"""Try a request without some of its own actions, and see how an item's place holds."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from whyrec.explain.changes import Changes
from whyrec.explain.need_changes import stated_needs
from whyrec.explain.why import has_caps, unfiltered
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.ranking.rescoring import rescore
from whyrec.runtime.arrays import Floats

Actions = frozenset[int]  # entries of the history, then stated needs
_NOISE = 1e-3  # a batch's scores differ a little from one request's
_BATCH = 8


class Trials:
    """A margin is the item's lead over whatever would put it out. A batch estimates it; `drops` is certain."""

    def __init__(self, engine: Engine, ranking: Ranking, item: int) -> None:
        self.engine, self.ranking, self.item = engine, ranking, item
        self.history = ranking.request.asker.histories.item
        self.needs = stated_needs(ranking.request)
        self.count = len(self.history) + len(self.needs)
        self.tried: dict[Actions, float] = {}
        self.dropped: dict[Actions, Ranking | None] = {}
        self._batched = not (ranking.request.asker.needs or has_caps(ranking))

    def changes(self, actions: Actions) -> Changes:
        ids, entries = self.engine.corpus.items.ids, len(self.history)
        needs: dict[str, tuple[str, ...]] = {}
        for name, value in (self.needs[at - entries] for at in sorted(actions) if at >= entries):
            needs[name] = (*needs.get(name, ()), value)
        without = tuple(ids[self.history[at]] for at in sorted(actions) if at < entries)
        return Changes(without=without, without_needs=needs)

    def margins(self, sets: Sequence[Actions]) -> list[float]:
        if new := [actions for actions in dict.fromkeys(sets) if actions not in self.tried]:
            margins = self._estimated(new).tolist() if self._batched else map(self._ranked, new)
            self.tried.update(zip(new, margins, strict=True))
        return [self.tried[actions] for actions in sets]

    def drops(self, actions: Actions) -> bool:
        if self.margins([actions])[0] > _NOISE:
            return False
        if actions not in self.dropped:
            self._ranked(actions)
        return self.dropped[actions] is not None

    def first_that_drops(self, sets: Iterable[Actions], batch: int = _BATCH) -> Actions | None:
        stream = iter(sets)
        while some := list(islice(stream, batch if self._batched else 1)):
            self.margins(some)
            if found := next(filter(self.drops, sorted(some, key=lambda one: (len(one), self.tried[one]))), None):
                return found
        return None

    def _ranked(self, actions: Actions) -> float:
        after = self.engine.rank(self.changes(actions).applied_to(self.ranking.request.query))
        self.dropped[actions] = None if self.item in after.listed else after
        waiting = after.supported & unfiltered(after)
        waiting[after.listed] = False
        lead = float(after.scores[self.item] - after.scores[waiting].max(initial=0))
        return max(lead, 0.0) if self.item in after.listed else -1.0

    def _estimated(self, sets: Sequence[Actions]) -> Floats:
        ranking, k = self.ranking, self.ranking.request.query.k
        kept = np.ones((len(sets), self.count), bool)
        for row, actions in zip(kept, sets, strict=True):
            row[list(actions)] = False
        scores = rescore(self.engine, ranking, ranking.request.asker.keeping(kept))
        own = scores[:, self.item].copy()
        for rule in ranking.adjustments:
            if rule.rule == "pin":
                scores[:, rule.values != 0] = np.finfo(np.float32).max / 4
        rivals = np.tile(unfiltered(ranking, "min_score"), (len(sets), 1))
        # What is taken out of the history can be listed again.
        rivals[:, self.history] |= ~kept & unfiltered(ranking, "seen", "disliked", "min_score")[self.history]
        rivals &= scores != 0
        rivals[:, self.item] = False
        least = ranking.request.query.min_score or 0.0
        if k >= scores.shape[1]:
            return own - least
        # With no score left, the item may have no evidence either.
        margins: Floats = own - np.partition(np.where(rivals, scores, 0), -k, axis=1)[:, -k].clip(least)
        return margins
