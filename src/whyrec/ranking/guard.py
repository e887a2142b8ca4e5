"""An engine for one customer's own key: nothing that it answers rests on one or two strangers."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from whyrec.corpus.anonymous_deals import anonymous
from whyrec.corpus.attributes import plain
from whyrec.corpus.corpus import Corpus
from whyrec.corpus.restating import restated
from whyrec.corpus.trade_fields import trade_role
from whyrec.ranking.engine import Engine
from whyrec.sources.base import SMALLEST_CROWD, AnySource
from whyrec.sources.guarded import Guarded


def guarded(engine: Engine, fitted: Mapping[str, AnySource]) -> Engine:
    """`fitted` has had no feedback but forms. What takes time is kept for as long as feedback leaves it alone."""
    kept, corpus = engine.memo.get("guarded"), engine.corpus
    if kept is None or kept[0] is not corpus:
        engine.memo["guarded"] = corpus, _safe(corpus, engine.chances.prices_paid), {}, {}
    _, safe, made, memo = engine.memo["guarded"]

    def guard(name: str, source: AnySource) -> AnySource:
        if name not in made or made[name][0] is not source:
            still = _as_fitted(source, fitted.get(name))
            seated = replace(still, corpus=safe) if safe is not corpus and source.axes is not None else still
            made[name] = source, seated if source.anonymity == "always" else Guarded.of(seated)
        own: AnySource = made[name][1]
        return own

    sources = {name: guard(name, source) for name, source in engine.sources.items()}
    return replace(engine, corpus=safe, sources=sources, memo=memo, is_guarded=True)


def _safe(corpus: Corpus, prices_paid: bool) -> Corpus:
    """Without a price list, an item's price is what its buyers paid, and the asker may be one of a crowd."""
    safe, known = corpus, corpus.items.attributes
    if len(corpus.deals):
        safe = replace(safe, deals=anonymous(corpus.deals, SMALLEST_CROWD))
    if prices_paid and "price" in known.numbers:
        thin = np.flatnonzero((corpus.taker_counts > 0) & (corpus.taker_counts <= SMALLEST_CROWD)).tolist()
        attributes = restated(known, {item: {"price": ()} for item in thin})
        safe = replace(safe, items=replace(corpus.items, attributes=attributes))
    # Where there is no price, a field called cost is what the customer pays.
    secret = [name for name in known.fields if trade_role(name) in ("cost", "margin")]
    priced = any("price" in plain(name) and name not in secret for name in known.fields)
    if secret and priced and not corpus.two_sided:
        attributes = restated(safe.items.attributes, dict.fromkeys(range(len(corpus.items)), dict.fromkeys(secret, ())))
        unspoken = sorted({*attributes.unspoken, *(at for name in secret for at in attributes.span(name))})
        safe = replace(safe, items=replace(safe.items, attributes=replace(attributes, unspoken=unspoken)))
    safe.summaries.update(corpus.summaries)
    return safe


def _as_fitted(source: AnySource, fitted: AnySource | None) -> AnySource:
    """One stranger's feedback would show as the difference of two answers. A source that it started counts nobody."""
    tallies = {name: getattr(fitted, name) if fitted else 0 * getattr(source, name) for name in source.tallies}
    return replace(source, **tallies) if tallies else source
