"""One item's scaled score for every user, without working out everyone's whole list."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from whyrec.corpus.histories import Histories
from whyrec.ranking.blend import Scale
from whyrec.ranking.chances import Customers
from whyrec.ranking.resolve import known_users
from whyrec.runtime.arrays import Floats, Sparse
from whyrec.runtime.parallel import run_all, spans
from whyrec.sources.base import AnySource
from whyrec.sources.bought_together import BoughtTogether
from whyrec.sources.content import Content
from whyrec.sources.demographic import Demographic
from whyrec.sources.item_links import ItemLinks, Neighbours
from whyrec.sources.taste import Taste

CELLS_AT_ONCE = 2_000_000


def has_columns(kind: type[AnySource]) -> bool:
    return kind.reads == "nothing" or issubclass(kind, Neighbours | BoughtTogether | Content | Taste | Demographic)


def measured(customers: Customers, sources: Mapping[str, AnySource], scales: Mapping[str, Scale]) -> Customers:
    """With each user's scale for these sources, and their tastes. This is the slow part, so it is done once."""
    factors, tastes = {}, customers.tastes
    for name, source in sources.items():
        if source.reads != "nothing":
            factors[name], own = _measure(source, scales[name])
            tastes = own if isinstance(source, Taste) else tastes
    return replace(customers, factors=factors, tastes=tastes)


def _measure(source: AnySource, scale: Scale) -> tuple[Floats, Floats]:
    corpus = source.corpus
    # A taste is the one vector whose products with the items' factors are the scores.
    unmix = np.linalg.pinv(source.factors, 1e-5) if isinstance(source, Taste) else np.zeros((len(corpus.items), 0))

    def work(span: tuple[int, int]) -> tuple[Floats, Floats]:
        scores = source.score(known_users(corpus, np.arange(*span)))
        return scale.standard(scores), scores @ unmix.astype(np.float32, copy=False)

    done = run_all(work, spans(len(corpus.users), max(CELLS_AT_ONCE // len(corpus.items), 8)))
    return np.concatenate([factors for factors, _ in done]), np.concatenate([tastes for _, tastes in done])


def column(source: AnySource, scale: Scale, customers: Customers, weighted: dict[str, Sparse], item: int) -> Floats:
    """By user, as the corpus has them. `weighted` keeps what each source reads of the users between calls."""
    corpus = source.corpus
    if isinstance(source, Taste):
        scores = np.einsum("uf,f->u", customers.tastes, source.factors[:, item])
    elif isinstance(source, Demographic):
        if source.name not in weighted:
            weighted[source.name] = known_users(corpus, np.arange(len(corpus.users))).features
        scores = weighted[source.name] @ source.excess[:, [item]].toarray()[:, 0]
    elif isinstance(source, ItemLinks):
        if source.name not in weighted:
            weighted[source.name] = source.weighted(known_users(corpus, np.arange(len(corpus.users))))
        # The terms for someone who has one of everything are the links themselves.
        size = len(corpus.items)
        everything = Histories.stated(np.arange(size), np.ones(size), np.zeros(size))
        links = source.terms(replace(known_users(corpus, np.array([-1])), histories=everything), np.array([item]))
        scores = weighted[source.name] @ links[:, 0]
    else:
        return np.full(len(corpus.users), scale(source.score(known_users(corpus, np.array([-1]))))[0, item])
    return scale.bend(scores * customers.factors[source.name])
