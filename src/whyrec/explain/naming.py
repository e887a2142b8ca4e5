"""Which items an explanation may name, and how its sentences open."""

from whyrec.ranking.engine import Engine
from whyrec.runtime.arrays import Mask


def nameable(engine: Engine) -> Mask:
    """By item: neither unquoted, sensitive nor hidden."""
    corpus = engine.corpus
    allowed: Mask = ~(corpus.unquoted | corpus.sensitive)
    allowed[[at for id_ in engine.overlay.hidden if (at := corpus.items.find(id_)) is not None]] = False
    return allowed


def capital(phrase: str) -> str:
    """`str.capitalize` would lower the titles in the phrase."""
    return phrase[:1].upper() + phrase[1:]
