"""Which items an explanation may name."""

from whyrec.arrays import Mask
from whyrec.ranking.engine import Engine


def nameable(engine: Engine) -> Mask:
    """By item: neither unquoted, sensitive nor hidden."""
    corpus = engine.corpus
    allowed: Mask = ~(corpus.unquoted | corpus.sensitive)
    allowed[[at for id_ in engine.overlay.hidden if (at := corpus.items.find(id_)) is not None]] = False
    return allowed
