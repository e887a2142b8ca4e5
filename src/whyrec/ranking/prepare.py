"""Decide which sources a block of requests hears, and with what weights; then ask them for their evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whyrec.errors import QueryError, suggestion
from whyrec.query import Query
from whyrec.ranking.blend import DUE, ON_TOP, Blend, Situation, situations
from whyrec.ranking.combine import Scale, Weighted, combine
from whyrec.ranking.notes import fallback_notes, stand_in_note
from whyrec.runtime.linear import root_mean_squares
from whyrec.runtime.memo import Memo
from whyrec.sources.base import AnySource, UnavailableError
from whyrec.sources.block import RequestBlock
from whyrec.sources.evidence import Evidence, Pairs, Table

Notes = Sequence[list[str]]  # by row
_AS_IT_IS = Scale("own")


class Unavailable(str):
    """A note that a source could not answer."""


@dataclass(frozen=True)
class Weights:
    """For one kind of request, under its factors."""

    steered: dict[str, float]
    spare: dict[str, float]  # sources that earned none, which may know a history when those with a weight do not
    earned: Mapping[str, float]
    stand_in: float


@dataclass(frozen=True)
class Blender:
    sources: Mapping[str, AnySource]
    unfitted: Mapping[str, str]
    blend: Blend
    factors: Mapping[str, float]

    def prepare(self, block: RequestBlock, query: Query, notes: Notes) -> list[Weighted]:
        """The rows share the query's weights. Only a block of one may ask for reorders."""
        if block.offer == "new" and query.weights.get(DUE) and DUE in self.sources:
            _note(notes, f"{DUE} scores only items that the asker has. To list those, set offer to reorders or both.")
        if block.offer == "new" or block.needs or block.about_item:
            return self._situated(block, query, notes)
        own = block.histories.item[block.histories.taken]
        if DUE not in self.sources:
            _note(notes, _without_reorders(block, self.unfitted[DUE]))
        elif block.offer == "reorders" and not len(own):
            _note(notes, "The asker has no orders on record, so there is nothing to reorder.")
            return []
        elif block.offer == "both" and len(own):  # each kind of item is scored under its own weights
            has = np.zeros(len(self.sources[DUE].corpus.items), bool)
            has[own] = True
            new, again = (self._situated(replace(block, offer=offer), query, notes) for offer in ("new", "reorders"))
            return [replace(one, only=~has) for one in new] + [replace(one, only=has) for one in again]
        return self._situated(block, query, notes)

    def weighted(
        self, block: RequestBlock, weights: Sequence[Mapping[str, float]], notes: Notes = ()
    ) -> list[Weighted]:
        """The evidence of the sources that these weights, by row, name; if the block gives them anything to go on."""
        lacking, named = block.lacking(), set[str]().union(*weights)
        asked = [own for name, own in self.sources.items() if name in named and not lacking[own.reading(block)]]
        for source in asked:
            for request in () if source.stock else block.each():
                source.begin(request)
        prepared = []
        for source in asked:
            by_row = [own.get(source.name, 0.0) for own in weights]
            try:
                if source.reads == "nothing":
                    bent = self._for_everyone.get(source.name) or self._bent(source, block)
                    prepared.append(Weighted.of(source, bent, _AS_IT_IS, by_row))
                else:
                    prepared.append(
                        Weighted.of(source, self.evidence(source, block), self.blend.scales[source.name], by_row)
                    )
            except UnavailableError as error:
                _note(notes, Unavailable(error))
        return prepared

    def evidence(self, source: AnySource, block: RequestBlock) -> Evidence:
        return source.prepare(block)

    def weights(self, block: RequestBlock, factors: Mapping[str, float]) -> list[Weights]:
        """By row, under the request's factors and the standing ones."""
        stated = tuple({**self.factors, **factors}.items())
        kinds = situations(block, self.blend.usual_length)
        return [self._weights[situation, length, stated, block.context is not None] for situation, length in kinds]

    def check_factors(self, factors: Mapping[str, float]) -> None:
        for name, factor in factors.items():
            if name in self.unfitted and factor:
                raise QueryError(f"This model has no {name}: {self.unfitted[name]}. Fit again to add it.")
            if name not in self.sources and name not in self.unfitted:
                raise QueryError(f"There is no source {name!r}. {suggestion(name, list(self.sources))}")

    def _situated(self, block: RequestBlock, query: Query, notes: Notes) -> list[Weighted]:
        weights = self.weights(block, query.weights)
        prepared = self.weighted(block, [own.steered for own in weights], notes)
        heard = _speaking(prepared, len(block))
        spare = [
            {} if any(source.reads == "history" for source in sources) else own.spare
            for own, sources in zip(weights, heard, strict=True)
        ]
        if any(spare):
            prepared += self.weighted(block, spare, notes)
            heard = _speaking(prepared, len(block))
        for own, sources, request, said in zip(weights, heard, block.each(), notes, strict=False):
            if len(sources) == 1 and sources[0].name == query.rank_by:  # chosen, so it is no fallback
                continue
            if stand_ins := [source.name for source in sources if not own.earned.get(source.name)]:
                said.append(stand_in_note(stand_ins, own.stand_in))
            said += fallback_notes(request, sources)
        return prepared

    @cached_property
    def _for_everyone(self) -> dict[str, Table]:
        return {}

    def _bent(self, source: AnySource, block: RequestBlock) -> Table:
        """What reads nothing of a request is scaled only once."""
        evidence, size = source.prepare(block.each()[0]), len(source.corpus.items)
        scaled = Weighted.of(source, evidence, self.blend.scales[source.name], [1.0])
        bent = combine([scaled], Pairs.of([np.arange(size)], size))
        return self._for_everyone.setdefault(source.name, Table(bent, root_mean_squares(bent)))

    @cached_property
    def _weights(self) -> Memo[tuple[Situation, int, tuple[tuple[str, float], ...], bool], Weights]:
        return Memo(lambda key: self._weigh(key[0], key[1], dict(key[2]), key[3]))

    def _weigh(self, situation: Situation, length: int, factors: dict[str, float], has_context: bool) -> Weights:
        self.check_factors({ON_TOP: 1.0, **factors} if has_context else factors)
        blend = self.blend.at_length(length)
        earned, steered = blend.earned(situation), blend.steered(situation, factors)
        if not steered and any(earned.values()):
            raise QueryError(f"Every source is turned off. Give a weight to one of {', '.join(self.sources)}.")
        idle = [name for name, source in self.sources.items() if source.reads == "history" and name not in steered]
        turned_off = any(earned.get(name) for name in idle)
        spare = {name: 1.0 for name in idle if name not in factors and situation == "history" and not turned_off}
        with_spare = blend.steered(situation, factors | spare)
        return Weights(steered, {name: with_spare[name] for name in spare}, earned, blend.stand_in(situation))


def _speaking(prepared: Sequence[Weighted], rows: int) -> list[list[AnySource]]:
    """By row, the sources that have a weight and anything to say."""
    return [[own.source for own in prepared if own.settings[row][1]] for row in range(rows)]


def _note(notes: Notes, text: str) -> None:
    for own in notes:
        own.append(text)


def _without_reorders(block: RequestBlock, cause: str) -> str:
    """A note for a list of both kinds. A list of reorders alone cannot be made."""
    lack = f"This model has no reorder source: {cause}."
    if block.offer == "reorders":
        raise QueryError(f"{lack} Fit again with that, or set offer to both, which ranks known items like new ones.")
    return f"{lack} So items that the asker has are ranked like new ones."
