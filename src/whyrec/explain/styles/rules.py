"""“People who liked A and B also liked this”, where A and B are the asker's own."""

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.errors import QueryError
from whyrec.explain.naming import nameable
from whyrec.explain.styles.mining import ItemRule, Miner
from whyrec.explain.styles.telling import part, percent, require_history, told
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.reason import Reason
from whyrec.runtime.arrays import Ints, gather, largest, row_numbers, sparse
from whyrec.sources.similar_users import SimilarUsers
from whyrec.sources.wording import listed

STYLE = "rules"
PARTNERS = 20  # the nearest neighbours who took the item; each yields a rule


def tell(engine: Engine, ranking: Ranking, items: Ints) -> list[Reason]:
    corpus, request, asker = engine.corpus, ranking.request, ranking.request.asker
    source = engine.sources.get(SimilarUsers.name)
    if not isinstance(source, SimilarUsers):
        cause = engine.unfitted.get(SimilarUsers.name, "it was not fitted")
        raise QueryError(f"The rules style needs similar_users, which this model lacks: {cause}. Fit again to add it.")
    if not asker.about_item or asker.in_the_past:
        require_history(STYLE, request)

    past = asker.histories
    own = past.item[past.held & (past.strength > 0) & nameable(engine)[past.item]]
    if not len(own):
        return [told(STYLE, "There is nothing in the history to build a rule on") for _ in items]
    counted = np.bincount(corpus.quoted.takers.indices, minlength=len(corpus.users)) > 0
    counted[asker.erased] = counted[asker.users[asker.users >= 0]] = False
    entries, starts = gather(corpus.quoted.takers.indptr, own)
    users = corpus.quoted.takers.indices[entries]
    kept = counted[users]
    likers = sparse(np.ones(kept.sum()), row_numbers(starts)[kept], users[kept], (len(own), len(counted)))
    likes = likers.T.tocsr()
    ((neighbours, closeness),) = source.neighbours(asker)
    neighbours = neighbours[largest(closeness, len(closeness))]

    reasons = []
    for item in items.tolist():
        target = np.zeros(len(counted), bool)
        target[corpus.quoted.takers_of(item)] = True
        miner = Miner(likes, likers, target & counted, int(counted.sum()))
        partners = neighbours[target[neighbours]][:PARTNERS]
        rule = miner.best(partners.tolist(), barred=int(own.searchsorted(item)) if item in own else -1)
        reasons.append(_word(corpus, own, miner, rule) if rule else _no_rule(corpus))
    return reasons


def _no_rule(corpus: Corpus) -> Reason:
    words = corpus.words
    return told(
        STYLE,
        f"No rule found: {words.users} with a similar history seldom {words.took} this, or no more often than others",
    )


def _word(corpus: Corpus, own: Ints, miner: Miner, rule: ItemRule) -> Reason:
    """The parts build the rule up, one condition at a time."""
    words, places = corpus.words, own[list(rule.conditions)].tolist()
    titles = [corpus.items.title(place) for place in places]
    usual = miner.rule(())
    overall = f"Of all {words.users}, {percent(usual.accuracy)} {words.took} this"
    parts = [part("users", None, overall, size=round(usual.accuracy, 4), **_figures(usual))]
    for at, (place, title) in enumerate(zip(places, titles, strict=True)):
        step = miner.rule(rule.conditions[: at + 1])
        who = f"the {step.covered:,} who {'also ' * bool(at)}{words.took} {title}"
        text = f"Of {who}, {percent(step.accuracy)} did (coverage {percent(step.coverage)})"
        parts.append(part("item", corpus.items.ids[place], text, size=round(step.accuracy, 4), **_figures(step)))
    crowd = words.count_users(rule.covered)
    who = f"All {crowd}" if rule.right == rule.covered else f"{rule.right:,} of the {crowd}"
    return told(STYLE, f"{who} who {words.took} {listed(titles)} also {words.took} this", parts, **_figures(rule))


def _figures(rule: ItemRule) -> dict[str, float]:
    shares = {"accuracy": round(rule.accuracy, 4), "coverage": round(rule.coverage, 6)}
    return {"users": rule.right, "of": rule.covered, **shares}
