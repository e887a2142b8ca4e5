"""Try a request without some of its own actions, and see how an item's place holds."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from whyrec.explain.changes import Changes
from whyrec.explain.need_changes import stated_needs
from whyrec.explain.why import unfiltered
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking

Actions = frozenset[int]  # entries of the history, then stated needs
_BATCH = 8


class Trials:
    """A margin is the item's lead over whatever would put it out."""

    def __init__(self, engine: Engine, ranking: Ranking, item: int) -> None:
        self.engine, self.ranking, self.item = engine, ranking, item
        self.history = ranking.request.asker.histories.item
        self.needs = stated_needs(ranking.request)
        self.count = len(self.history) + len(self.needs)
        self.tried: dict[Actions, float] = {}
        self._dropped: set[Actions] = set()

    def changes(self, actions: Actions) -> Changes:
        ids, entries = self.engine.corpus.items.ids, len(self.history)
        needs: dict[str, tuple[str, ...]] = {}
        for name, value in (self.needs[at - entries] for at in sorted(actions) if at >= entries):
            needs[name] = (*needs.get(name, ()), value)
        without = tuple(ids[self.history[at]] for at in sorted(actions) if at < entries)
        return Changes(without=without, without_needs=needs)

    def query(self, actions: Actions) -> Query:
        return self.changes(actions).applied_to(self.ranking.request.query)

    def margins(self, sets: Sequence[Actions]) -> list[float]:
        new = [actions for actions in dict.fromkeys(sets) if actions not in self.tried]
        for actions, after in zip(new, self.engine.rank_all(map(self.query, new), np.array([self.item])), strict=True):
            waiting = after.supported & unfiltered(after)[after.candidates] & ~np.isin(after.candidates, after.listed)
            if self.item in after.listed:
                rival = after.scores[waiting].max(initial=after.request.query.min_score or 0)
            else:
                self._dropped.add(actions)
                rival = after.scores_of(after.listed[-1]) if len(after.listed) else 0
            self.tried[actions] = float(after.scores_of(np.array(self.item)) - rival)
        return [self.tried[actions] for actions in sets]

    def drops(self, actions: Actions) -> bool:
        self.margins([actions])
        return actions in self._dropped

    def first_that_drops(self, sets: Iterable[Actions], batch: int = _BATCH) -> Actions | None:
        stream = iter(sets)
        while some := list(islice(stream, 1 if self.needs else batch)):
            self.margins(some)
            if found := next(filter(self.drops, sorted(some, key=lambda one: (len(one), self.tried[one]))), None):
                return found
        return None
