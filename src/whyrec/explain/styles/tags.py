"""Tagsplanations: an item's tags, with how well each fits it and how much the asker likes it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from whyrec.corpus.attributes import Attributes
from whyrec.errors import QueryError
from whyrec.explain.naming import nameable
from whyrec.explain.rating import Rater, RatingTable, rater_for
from whyrec.explain.styles.tag_measures import Crowd, preference, tag_shares
from whyrec.explain.styles.telling import part, require_history, told
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.reason import Reason
from whyrec.runtime.arrays import Floats, Ints, row_of
from whyrec.sources.wording import listed, times_usual

STYLE = "tags"
SHOWN = {"score": 5, "short": 5, "detailed": 10}
NAMED = 2  # in the sentence


@dataclass(frozen=True)
class Liking:
    """What the asker makes of one tag."""

    tag: int
    relevance: float | None
    preference: float
    items: int  # how many of the asker's have the tag
    liked: bool
    brief: str
    full: str


def tell(engine: Engine, ranking: Ranking, items: Ints) -> list[Reason]:
    corpus, request, asker = engine.corpus, ranking.request, ranking.request.asker
    if "tag_shares" not in engine.memo:
        engine.memo["tag_shares"] = tag_shares(corpus)
    shares = engine.memo["tag_shares"]
    if not shares.nnz:
        raise QueryError("The tags style needs items with tags, categories or text. Fit with such an items table.")
    require_history(STYLE, request)

    counted = np.ones(len(corpus.users), bool)
    counted[asker.erased] = counted[asker.users[asker.users >= 0]] = False
    crowd = Crowd(corpus, shares, nameable(engine), counted)
    rater = rater_for(engine, RatingTable(corpus), request.query) if corpus.ratings.nnz else None
    past = asker.histories
    own = past.item[past.held & (past.strength > 0) & crowd.usable[past.item]]
    judge = partial(_by_ratings, crowd, rater) if rater and rater.discerning else partial(_by_taking, crowd, own)

    reasons = []
    for item in items.tolist():
        tags = row_of(shares, item)[0]
        likings = [liking for liking in judge(item, tags) if liking.items] if len(tags) else []
        if likings:
            reasons.append(_word(corpus.items.attributes, likings, SHOWN[request.query.explain]))
        else:
            reasons.append(
                told(STYLE, "Nothing in your history shares a tag with this" if len(tags) else "This has no tags")
            )
    return reasons


def _by_ratings(crowd: Crowd, rater: Rater, item: int, tags: Ints) -> list[Liking]:
    kept = crowd.usable[rater.items] & (rater.items != item)
    shares, mean, top = crowd.shares_of(rater.items[kept], tags), float(rater.ratings.mean()), rater.table.scale[1]
    stars: Floats = preference(rater.ratings[kept] @ shares, shares.sum(axis=0), mean)
    counts, likings = np.count_nonzero(shares, axis=0).tolist(), []
    for tag, relevance, star, count in zip(
        tags.tolist(), crowd.relevance_by_ratings(item, tags), stars.tolist(), counts, strict=True
    ):
        brief = f"{star:.1f} of {top:g}"
        full = f"you rate it {brief}, over {crowd.corpus.words.count_items(count)}"
        # Above the asker's own mean, or plainly good even for someone who rates everything well.
        likings.append(Liking(tag, relevance, star, count, star >= min(mean, rater.table.good), brief, full))
    return likings


def _by_taking(crowd: Crowd, own: Ints, item: int, tags: Ints) -> list[Liking]:
    own, likings = own[own != item], []
    counts = np.count_nonzero(crowd.shares_of(own, tags), axis=0)
    tags, counts = tags[counts > 0], counts[counts > 0]
    for tag, relevance, count in zip(
        tags.tolist(), crowd.relevance_by_taking(item, tags), counts.tolist(), strict=True
    ):
        share, usual = count / len(own), crowd.usual_part(tag)
        brief = f"{count:,} of your {crowd.corpus.words.count_items(len(own))}"
        brief = f"your only {crowd.corpus.words.item}" if len(own) == 1 else brief
        full = f"{brief}, {times_usual(share / usual)} the usual share" if usual else brief
        likings.append(Liking(tag, relevance, share, count, share >= usual, brief, full))
    return likings


def _word(attributes: Attributes, likings: list[Liking], most: int) -> Reason:
    shown = sorted(likings, key=lambda liking: (-(liking.relevance or 0), -liking.preference))
    values = [attributes.values[liking.tag].casefold() for liking in shown]
    # A tag often repeats a category.
    shown = [liking for at, liking in enumerate(shown) if values[at] not in values[:at]]
    named = sorted((liking for liking in shown if liking.liked), key=lambda liking: liking.items == 1)[:NAMED]
    shown = [liking for at, liking in enumerate(shown) if at < most or liking in named]
    parts = []
    for liking in shown:
        facts = {"size": round(liking.preference, 4), "preference": round(liking.preference, 4), "items": liking.items}
        text = f"{attributes.name(liking.tag)}: {liking.full}"
        if liking.relevance is not None:
            facts["relevance"] = round(liking.relevance, 4)
            text += f"; relevance {liking.relevance:z.2f}"
        parts.append(part("feature", attributes.ref(liking.tag), text, **facts))
    phrases = listed([f"{attributes.name(liking.tag)} ({liking.brief})" for liking in named or shown[:NAMED]])
    lead = "Fits your taste for" if named else "Outside your usual taste:"
    return told(STYLE, f"{lead} {phrases}", parts)
