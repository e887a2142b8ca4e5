"""Small changes that would bring an item into a list. Estimates propose them, and the engine has the last word."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from whyrec.corpus.attributes import Attributes, plain
from whyrec.corpus.histories import Histories
from whyrec.explain.answer import Answer
from whyrec.explain.changes import Changes, stated_needs
from whyrec.explain.naming import nameable
from whyrec.explain.shares import history_shares
from whyrec.explain.why import ahead_of
from whyrec.ranking.combine import combine
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.runtime.arrays import Ints, Mask, largest
from whyrec.sources.block import RequestBlock
from whyrec.sources.evidence import Pairs
from whyrec.sources.wording import capital

MOST_ITEMS = 3  # in one change; more is no longer small
FACTORS = (1.25, 0.8, 1.5, 0.5, 2, 0.25, 3, 0, 5, 10)  # on a weight, mildest first
_NEEDS_TRIED = 8  # of each kind
_RELATED = 24
_RIVALS = 8


@dataclass(frozen=True)
class Remedy(Answer):
    changes: Changes
    rank: int  # that the engine gave the item after the change
    text: str


@dataclass(frozen=True)
class Remedies:
    """The search for one item that is not listed."""

    engine: Engine
    ranking: Ranking
    item: int
    rival: int | None  # whose place it would take; None if there is room

    def of_every_kind(self) -> list[Remedy]:
        added, removed = self._added(), self._first(self._removals())
        weight = self._first(islice(self._weights(), 3))
        found = [*filter(None, (added, removed)), *self.of_needs(), *filter(None, [weight])]
        return found or list(filter(None, [self._first(self._idle_sources())]))

    def of_needs(self) -> list[Remedy]:
        """The best way to drop a need, and the best to state one."""
        if not self.ranking.request.block.needs:
            return []
        drops = [Changes(without_needs={name: (value,)}) for name, value in stated_needs(self.ranking.request.query)]
        found = [list(filter(None, map(self._tried, kind[:_NEEDS_TRIED]))) for kind in (drops, self._suited_needs())]
        return [min(remedies, key=lambda remedy: remedy.rank) for remedies in found if remedies]

    def _suited_needs(self) -> list[Changes]:
        """Each asks for something that the partner wins most, or offers."""
        request, deals, forms = self.ranking.request, self.engine.corpus.deals, self.engine.corpus.items.attributes
        needs, pursued = request.query.needs, deals.rows_of(self.item, request.block.needs[0].visible)
        wins = pursued[deals.won[pursued]]
        strengths = [(field, _usual(deals.attributes, field, wins)) for field in deals.attributes.fields]
        offered = [field for field in forms.fields if field != "title" and forms.kinds[field] in ("category", "list")]
        strengths += [(field, value) for field in offered for value in forms.exact(self.item, field)[:2]]
        names = {plain(name): name for name in needs}
        new = dict.fromkeys((names.get(plain(field), field), value) for field, value in strengths if value)
        # A change to what was asked for comes before a need that the request never spoke of.
        ordered = sorted(new, key=lambda pair: pair[0] not in needs)
        return [Changes(needs={name: (value,)}) for name, value in ordered if needs.get(name) != (value,)]

    def _tried(self, changes: Changes) -> Remedy | None:
        listed = self.engine.rank(changes.applied_to(self.ranking.request.query)).listed.tolist()
        if self.item not in listed:
            return None
        rank = listed.index(self.item) + 1
        return Remedy(changes, rank, f"{capital(changes.in_words(self.engine.corpus.items))}, it would rank {rank:,}.")

    def _first(self, changes: Iterable[Changes]) -> Remedy | None:
        return next(filter(None, map(self._tried, changes)), None)

    def _nameable(self) -> Mask:
        others = nameable(self.engine)
        others[self.item] = False
        return others

    def _added(self) -> Remedy | None:
        best = tuple(self.engine.corpus.items.ids[item] for item in self._leading_here())
        if not best:
            return None
        if (one := self._tried(Changes(history=best[:1]))) or len(best) == 1:
            return one
        if not (several := self._tried(Changes(history=best))):
            return None
        fewer = dict.fromkeys(ids for ids in (best[1:2], best[2:], best[:2]) if ids and ids != best)
        return self._first(Changes(history=ids) for ids in fewer) or several

    def _leading_here(self) -> Ints:
        """Items outside the history that lead most strongly to this one."""
        engine, block, query = self.engine, self.ranking.request.block, self.ranking.request.query
        steered = engine.blend.steered("request" if block.needs else "history", {**engine.factors, **query.weights})
        weights = {name: weight for name, weight in steered.items() if engine.sources[name].reads == "history"}
        if block.about_item or block.in_the_past or not weights:
            return np.zeros(0, int)
        # Links mostly run both ways, so what the item leads to is a shortlist of what leads to it.
        alone = self._having(np.array([self.item]))
        every = Pairs.of([engine.every_item], len(engine.every_item))
        back = combine(engine.blender.weighted(alone, [weights]), every).sum(axis=0)
        back *= self._nameable()
        back[block.histories.item] = 0
        related = np.sort(largest(back, _RELATED))
        related = related[back[related] > 0]
        if not len(related):
            return np.zeros(0, int)
        pulls, having = 0.01 * back[related] / back.max(), self._having(related)
        for name, weight in weights.items():
            (terms,) = engine.sources[name].explain(having, np.array([self.item]))
            if terms.kind == "item" and terms.values.max(initial=0) > 0:
                pulls += weight * terms.values / terms.values.max()
        strongest: Ints = related[largest(pulls, MOST_ITEMS)]
        return strongest

    def _having(self, items: Ints) -> RequestBlock:
        when = np.full(len(items), self.engine.corpus.now + 1)
        return replace(self.ranking.request.block, histories=Histories.stated(items, np.ones(len(items)), when))

    def _removals(self) -> Iterator[Changes]:
        """History items that do more for the items in the way than for this one."""
        ranking, block = self.ranking, self.ranking.request.block
        own = block.histories.item
        if self.rival is None or block.about_item or not len(own):
            return
        ahead = ahead_of(ranking, self.item)
        between = ahead[ranking.scores[ahead] <= ranking.scores[self.rival]][:_RIVALS]
        rivals = np.union1d(between, [self.rival])
        shares = history_shares(ranking, np.array([self.item, *rivals]))
        gains = shares[:, 1:] - shares[:, :1]
        # An item taken out of the history can be listed again, and may then stand in the way itself.
        harmless = ranking.scores[own] <= ranking.scores[self.item]
        merit = gains.mean(axis=1) * self._nameable()[own] * np.where(harmless, 1, 0.5)
        order = [entry for entry in largest(merit, MOST_ITEMS).tolist() if merit[entry] > 0]
        gaps = ranking.scores[rivals] - ranking.scores[self.item]
        # The shares leave out how the scales shift, so a change that closes half of each gap is worth a try.
        hopeful = np.flatnonzero((gains[order].cumsum(axis=0) >= gaps / 2).all(axis=1))
        # A short history is cheap to try, and its scales shift the most.
        for size in range(1, len(order) + 1) if len(own) <= _RIVALS else hopeful[:2] + 1:
            yield Changes(without=tuple(self.engine.corpus.items.ids[item] for item in own[order[:size]]))

    def _weights(self) -> Iterator[Changes]:
        """Lines add up, so the scores under another weight are known without asking any source."""
        ranking, query = self.ranking, self.ranking.request.query
        factors = {**self.engine.factors, **query.weights}
        rivals = ranking.supported.copy()
        for removal in ranking.removals:
            rivals &= ~removal.items
        rivals[self.item] = False
        leads = ranking.scores[rivals] - ranking.scores[self.item]
        slopes = {line.source.name: line.values[rivals] - line.values[self.item] for line in ranking.lines}
        if not ranking.supported[self.item] or len(slopes) < 2:
            return
        for factor in FACTORS:
            moved = {name: leads + (factor - 1) * slope for name, slope in slopes.items()}
            ahead = {name: np.count_nonzero(lead > 0) for name, lead in moved.items()}
            for name in sorted(ahead, key=ahead.__getitem__):
                helps = self.rival is None or self._closes_gap(name, factor)
                if ahead[name] < query.k and helps and (new := float(f"{factor * factors.get(name, 1):.4g}")) <= 1e6:
                    yield Changes(weights={name: new})

    def _closes_gap(self, source: str, factor: float) -> bool:
        """Under a cap, the item must also pass the one that holds its place."""
        if self.ranking.removal_of(self.item) is None:
            return True
        values = next(line.values for line in self.ranking.lines if line.source.name == source)
        scores = self.ranking.scores + (factor - 1) * values
        return bool(scores[self.item] > scores[self.rival])

    def _idle_sources(self) -> Iterator[Changes]:
        """A source that has no weight may know an item that the others do not."""
        engine, request = self.engine, self.ranking.request
        if not self.ranking.supported[self.item]:
            active = engine.blender.weights(request.block, request.query.weights)[0].steered
            yield from (Changes(weights={name: 1}) for name in engine.sources if name not in active)


def _usual(attributes: Attributes, field: str, wins: Ints) -> str:
    """The value that most marks these deals out; of a number, a round figure near their median."""
    if not len(wins) or attributes.kinds[field] == "text":
        return ""
    if field in attributes.numbers:
        numbers = attributes.numbers[field][wins]
        numbers = numbers[~np.isnan(numbers)]
        return f"{float(f'{np.median(numbers):.2g}'):.15g}" if len(numbers) else ""
    span = attributes.span(field)
    own = np.bincount(attributes.of_rows(wins)[1], minlength=span.stop)[span.start : span.stop]
    overall = np.diff(attributes.holders.indptr)[span.start : span.stop]
    return attributes.values[span[int((own**2 / (overall + 1)).argmax())]] if own.any() else ""
