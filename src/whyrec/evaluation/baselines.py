"""What anyone could do without a recommender. Each is an engine, so the same rules apply to it."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from whyrec.corpus.corpus import Training
from whyrec.options import Options
from whyrec.ranking.blend import DUE, Blend
from whyrec.ranking.chances import Chances
from whyrec.ranking.combine import Scale
from whyrec.ranking.engine import Engine
from whyrec.runtime.arrays import Floats, Ints
from whyrec.sources.base import Reads, Said, Source, Terms
from whyrec.sources.block import RequestBlock


@dataclass(frozen=True)
class Count(Source[Options]):
    counts: Ints  # by item

    name = "count"
    heading = "Often chosen"
    reads: ClassVar[Reads] = "nothing"

    @classmethod
    def missing(cls, data: Training) -> str | None:
        return None

    @classmethod
    def learn(cls, data: Training, settings: Options) -> Self:
        return cls(data.corpus, settings, data.corpus.taker_counts)

    def score(self, askers: RequestBlock) -> Floats:
        return self.counts[None].astype(np.float32)

    def explain(self, asker: RequestBlock, items: Ints) -> list[Terms]:
        return [Terms("users", np.zeros(0), lambda _: Said(None, ""), headline=Said(None, self.heading))] * len(items)


@dataclass(frozen=True)
class OwnCount(Count):
    """How many times the asker took each item. Ties go to the item that more people took."""

    name = DUE
    reads = "orders"

    def score(self, askers: RequestBlock) -> Floats:
        past = askers.histories
        ties = self.counts[past.item] / (self.counts.max() + 1)
        scores: Floats = past.matrix((past.times + ties) * past.taken, len(self.counts)).toarray()
        return scores


def most_frequent(engine: Engine) -> Engine:
    return _only(engine, OwnCount(engine.corpus, Options(), engine.corpus.taker_counts))


def baselines(engine: Engine, for_deals: bool) -> dict[str, Engine]:
    corpus, deals = engine.corpus, engine.corpus.deals
    if for_deals:
        return {"most wins": _by_count(engine, np.bincount(deals.partner[deals.won], minlength=len(corpus.items)))}
    return {"most popular": _by_count(engine, corpus.taker_counts)}


def _by_count(engine: Engine, counts: Ints) -> Engine:
    return _only(engine, Count(engine.corpus, Options(), counts))


def _only(engine: Engine, source: Count) -> Engine:
    blend = Blend({source.name: Scale("own")}, {"history": {source.name: 1.0}})
    return replace(engine, sources={source.name: source}, blend=blend, factors={}, chances=Chances())
