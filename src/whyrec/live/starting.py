"""Start a source that the fit had no data for, once feedback brings some."""

from collections.abc import Iterable
from dataclasses import replace

from whyrec.ranking.combine import Scale
from whyrec.ranking.engine import Engine
from whyrec.sources.base import AnySource

LEAST_SPREAD = 0.1  # of margins in stars, so that the first few ratings do not look huge


def can_start(engine: Engine, name: str) -> bool:
    """Only a model of partners does, and not with a source that its config left out."""
    return engine.corpus.two_sided and engine.unfitted.get(name, "").startswith("it needs")


def with_sources(engine: Engine, changed: Iterable[AnySource]) -> Engine:
    blend, sources = engine.blend, {source.name: source for source in changed}
    for name, source in sources.items():
        if name not in blend.scales:
            weights = {when: _weighed(source, when, own) for when, own in blend.weights.items()}
            blend = replace(blend, scales=blend.scales | {name: Scale(source.scaling, LEAST_SPREAD)}, weights=weights)
    unfitted = {name: why for name, why in engine.unfitted.items() if name not in sources}
    return replace(engine, sources={**engine.sources, **sources}, unfitted=unfitted, blend=blend)


def _weighed(source: AnySource, situation: str, weights: dict[str, float]) -> dict[str, float]:
    """A situation with no weights of its own borrows those of "history", and must go on doing so."""
    if source.reads == "needs":  # the least weight, or the first form would outdo every partner's record
        return weights | {source.name: source.least_weight} if situation == "request" else weights
    return weights and weights | {source.name: source.default_weight}
