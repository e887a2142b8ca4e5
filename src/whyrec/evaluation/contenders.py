"""The engines that are compared, and the lists that they serve."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from whyrec.batch.workers import Runner
from whyrec.errors import QueryError
from whyrec.evaluation.baselines import baselines
from whyrec.evaluation.questions import Question
from whyrec.evaluation.results import Role
from whyrec.model.model import Model
from whyrec.query import Query
from whyrec.ranking.chances import Chances
from whyrec.ranking.engine import Engine
from whyrec.ranking.prepare import Blender
from whyrec.ranking.ranking import Ranking
from whyrec.runtime.arrays import Ints
from whyrec.runtime.progress import Progress
from whyrec.sources.base import AnySource
from whyrec.sources.block import RequestBlock
from whyrec.sources.evidence import Evidence
from whyrec.training.planning import can_answer

Weights = dict[str, dict[str, float]]
T = TypeVar("T")


@dataclass(frozen=True)
class Contender:
    name: str
    role: Role
    engine: Engine
    source: str | None = None  # the one that it has alone, or lacks


@dataclass(frozen=True)
class Served:
    contender: Contender
    lists: list[Ints]  # by question


@dataclass(frozen=True)
class _Sharing(Blender):
    """Variants of one fit differ in their weights alone, so a source need score a question only once."""

    scored: dict[str, Evidence]

    def evidence(self, source: AnySource, block: RequestBlock) -> Evidence:
        if source.name not in self.scored:
            self.scored[source.name] = source.prepare(block)
        return self.scored[source.name]


def contenders_for(model: Model, situation: str) -> list[Contender]:
    """The blend comes first. Sources that cannot read this kind of question take no part."""
    engine = model.engine
    names = [name for name, source in engine.sources.items() if can_answer(type(source), situation)]
    return [
        Contender("blend", "blend", engine),
        *(Contender(name, "baseline", own) for name, own in baselines(engine, situation == "request").items()),
        *(Contender(f"{name} alone", "alone", alone(engine, name), name) for name in names),
        *(
            Contender(f"without {name}", "without", _without(engine, name, model.report.without.get(name, {})), name)
            for name in names
            if len(names) > 1
        ),
    ]


def alone(engine: Engine, name: str) -> Engine:
    return replace(_keeping(engine, [name], {"history": {name: 1.0}}), factors={})


def _without(engine: Engine, name: str, relearned: Weights) -> Engine:
    # Where the source earned nothing, the weights are already those learned without it.
    weights = {
        situation: relearned.get(situation, own) if own.get(name) else own
        for situation, own in engine.blend.weights.items()
    }
    return _keeping(engine, engine.sources.keys() - {name}, weights)


def _keeping(engine: Engine, names: Collection[str], weights: Weights) -> Engine:
    """The others go altogether, or a fallback could bring them back. So do the chances, which read them."""

    def kept(by_source: Mapping[str, T]) -> dict[str, T]:
        return {name: value for name, value in by_source.items() if name in names}

    weights = {situation: kept(own) for situation, own in weights.items()}
    blend = replace(engine.blend, scales=kept(engine.blend.scales), weights=weights)
    return replace(engine, sources=kept(engine.sources), blend=blend, factors=kept(engine.factors), chances=Chances())


def serve(
    contenders: Sequence[Contender], questions: Sequence[Question], progress: Progress
) -> tuple[list[Served], Counter[str]]:
    """Every contender's lists, and the messages with which the blend refused any question."""
    served = [Served(one, []) for one in contenders]
    refusals: Counter[str] = Counter()
    work, queries = partial(_lists, contenders), [question.query for question in questions]
    runner = Runner(contenders[0].engine, progress=progress)
    for lists, refused in runner.map(work, queries, "Ranking for the test"):
        refusals.update(refused)
        for own, listed in zip(served, lists, strict=True):
            own.lists.append(listed)
    return served, refusals


def _lists(
    contenders: Sequence[Contender], blend: Engine, queries: Sequence[Query]
) -> Iterator[tuple[list[Ints], list[str]]]:
    scored: dict[str, Evidence] = {}
    engines = [replace(one.engine) for one in contenders]
    for engine in (engine for one, engine in zip(contenders, engines, strict=True) if one.role != "baseline"):
        vars(engine)["blender"] = _Sharing(engine.sources, engine.unfitted, engine.blend, engine.factors, scored)
    for query in queries:
        scored.clear()
        blended, lists, refused = None, list[Ints](), list[str]()
        for contender, engine in zip(contenders, engines, strict=True):
            if blended and contender.role == "without" and not _had_a_say(contender.source, blend, blended):
                lists.append(blended.listed)
                continue
            try:
                (ranking,) = engine.rank_all([query])
            except QueryError as refusal:
                refused += [str(refusal)] * (contender.role == "blend")
                lists.append(np.zeros(0, int))
                continue
            blended = ranking if contender.role == "blend" else blended
            lists.append(ranking.listed)
        yield lists, refused


def _had_a_say(source: str | None, blend: Engine, ranking: Ranking) -> bool:
    asker = ranking.request.block
    earned = blend.blender.weights(asker, ranking.request.query.weights)[0].earned
    return bool(earned.get(source or "")) or any(line.source.name == source for line in ranking.lines)
