"""One item's line for every user, without working out everyone's whole list."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from whyrec.errors import QueryError
from whyrec.ranking.chances import Customers
from whyrec.ranking.combine import Scale, combine
from whyrec.ranking.engine import Engine
from whyrec.ranking.resolve import known_users
from whyrec.runtime.arrays import Floats
from whyrec.runtime.parallel import run_all, spans
from whyrec.sources.base import AnySource
from whyrec.sources.evidence import Factors, Pairs
from whyrec.sources.taste import Taste

CELLS_AT_ONCE = 2_000_000


def measured(customers: Customers, sources: Mapping[str, AnySource], scales: Mapping[str, Scale]) -> Customers:
    """With each user's factor for these sources, and their tastes. This is the slow part, so it is done once."""
    factors, tastes = {}, customers.tastes
    for name, source in sources.items():
        if source.reads != "nothing":
            blocks = spans(len(source.corpus.users), max(CELLS_AT_ONCE // len(source.corpus.items), 8))
            own, profiles = zip(*run_all(partial(_measure, source, scales[name]), blocks), strict=True)
            factors[name], tastes = np.concatenate(own), tastes if profiles[0] is None else np.concatenate(profiles)
    return replace(customers, factors=factors, tastes=tastes)


def _measure(source: AnySource, scale: Scale, span: tuple[int, int]) -> tuple[Floats, Floats | None]:
    evidence = source.prepare(known_users(source.corpus, np.arange(*span)))
    factors = np.array(scale.standard(evidence, evidence.rms().tolist()), np.float32)
    return factors, evidence.profiles if source.name == Taste.name and isinstance(evidence, Factors) else None


def lines_by_user(engine: Engine, slopes: Mapping[str, float]) -> Callable[[int], dict[str, Floats]]:
    """From an item to each source's line for the users as the corpus has them."""
    if engine.is_guarded:
        raise QueryError("An audience tells of other customers, so a guarded model has none. Ask the model itself.")
    corpus, scales, customers = engine.corpus, engine.blend.scales, engine.customers
    everyone, anyone = known_users(corpus, np.arange(len(corpus.users))), known_users(corpus, np.array([-1]))
    personal = {name: source for name in slopes if (source := engine.sources[name]).reads != "nothing"}
    customers = customers if customers.factors else measured(customers, personal, scales)
    columns = {name: source.columns(everyone, customers.tastes) for name, source in personal.items()}
    general = engine.blender.weighted(anyone, [{name: slopes[name] for name in slopes if name not in personal}])

    def lines(item: int) -> dict[str, Floats]:
        own = {
            name: scales[name].line(column(item) * customers.factors[name], slopes[name])
            for name, column in columns.items()
        }
        for one, value in zip(general, combine(general, Pairs.of([np.array([item])], len(corpus.items))), strict=True):
            own[one.source.name] = np.broadcast_to(value, len(everyone))
        return own

    return lines
