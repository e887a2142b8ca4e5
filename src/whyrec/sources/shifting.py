"""Carry what sources learned over to a corpus that has lost users, gained items or changed forms."""

from dataclasses import replace
from typing import Any

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.reindex import Axes, Reindex
from whyrec.sources.base import AnySource
from whyrec.sources.bought_together import BoughtTogether
from whyrec.sources.chains import Chains, keywords_of
from whyrec.sources.content import Content, vectors_of
from whyrec.sources.opinions import Opinions
from whyrec.sources.performance import Performance
from whyrec.sources.registry import BUILT_IN
from whyrec.sources.remote import Remote
from whyrec.sources.reorder import Reorder
from whyrec.sources.trained import TrainedSource

_LINKS: dict[str, Axes] = {"links": ["item", "item"]}


def _by_item(*names: str) -> dict[str, Axes]:
    return {name: ["item"] for name in names}


# By source, what the rows and columns of its fields stand for. A new item gets zeros, which mean no evidence.
AXES: dict[str, dict[str, Axes]] = {
    "popular": _by_item("demand", "recent_takers", "audience"),
    "rising": _by_item("trend", "recent", "expected"),
    "newly_taken": _by_item("uptake", "recent"),
    "well_rated": _by_item("margin", "means", "counts"),
    "bought_together": {"tail_links": ["item", "item"]},
    "similar_items": _LINKS,
    "comes_next": _LINKS,
    "same_basket": _LINKS,
    "similar_users": {"profiles": ["item", "user"], "opinions": ["user", "item"]},
    "taste": {"factors": [None, "item"]},
    "reorder": {"orders": ["entry"], "aged_orders": ["entry"], "returners": ["item"]},
    "demographic": {"excess": [None, "item"], "takers": [None, "item"]},
    "context": {"counts": [None, "item"], "totals": [None, "item"], "launch": ["item"]},
    "social": {"opinions": ["user", "item"]},
    "behaviour": {"answers": ["user", "item"], "suitors": ["item", "user"], **_by_item("asked", "accepted")},
    "reciprocal": {"chosen": ["user", "item"], "approaches": ["item"]},
    "walks": {"visits": ["user", "user"], "leniency": ["user"]},
}


def is_foreign(source: AnySource) -> bool:
    """Of another package, so that nothing is known of its fields."""
    return type(source) not in BUILT_IN and not isinstance(source, Remote)


def can_grow(source: AnySource) -> bool:
    """A network has weights for each item, which only training can give."""
    return not is_foreign(source) and not isinstance(source, TrainedSource)


def shifted(source: AnySource, corpus: Corpus, reindex: Reindex) -> AnySource:
    if is_foreign(source) and not reindex.moved:  # what it learned may refer to the features of the old forms
        return source
    moved = {name: reindex.table(getattr(source, name), axes) for name, axes in AXES.get(source.name, {}).items()}
    return replace(source, corpus=corpus, **moved, **_reworked(source, corpus, reindex))


def _reworked(source: AnySource, corpus: Corpus, reindex: Reindex) -> dict[str, Any]:
    """The fields that hold places, or that follow from the items' attributes."""
    match source:
        case BoughtTogether():
            return {"head": reindex.places("item", source.head)}
        case Content() if corpus.items is not source.corpus.items:
            return {"vectors": vectors_of(corpus, source.settings.rarity)}
        case Chains() if corpus.items is not source.corpus.items:
            return {"keywords": keywords_of(corpus, source.settings.fields)}
        case Reorder():
            return {"usual_gaps": reindex.table(source.usual_gaps, ["item"], float(np.median(source.usual_gaps)))}
        case Performance():
            partners = reindex.places("item", np.array(list(source.wins.own), int))
            own = dict(zip(map(str, partners), source.wins.own.values(), strict=True))
            return {"wins": replace(source.wins, own=own)}
        case Opinions():
            users = reindex.places("user", source.user)
            kept = (users >= 0) | (source.user < 0)
            mentioned = set(source.feature[kept].tolist())
            return {
                "features": [name if at in mentioned else "" for at, name in enumerate(source.features)],
                "user": users[kept],
                "item": reindex.places("item", source.item[kept]),
                "feature": source.feature[kept],
                "polarity": source.polarity[kept],
            }
    return {}
