"""Which items an explanation may name, whom it may count, and small pieces of its sentences."""

from whyrec.ranking.engine import Engine
from whyrec.runtime.arrays import Mask
from whyrec.sources.block import THE_CUSTOMER, Voice


def nameable(engine: Engine) -> Mask:
    """By item: neither unquoted, sensitive nor hidden."""
    corpus = engine.corpus
    allowed: Mask = ~(corpus.unquoted | corpus.sensitive)
    allowed[[at for id_ in engine.overlay.hidden if (at := corpus.items.find(id_)) is not None]] = False
    return allowed


def does(voice: Voice, verb: str) -> str:
    """`you rate`, `the customer rates`."""
    return f"{voice.you} { ({'have': 'has', 'do': 'does'}.get(verb, f'{verb}s') if voice == THE_CUSTOMER else verb) }"


def yours(voice: Voice) -> str:
    return f"{voice.your.removesuffix('s')}s"


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{share:.1%}" if share >= 0.001 else "under 0.1%"
