"""An item with the asker's contacts to enjoy it with.

The idea is Lombardi and Vernero's (2017), and the methods are named after Vernero's (2011). The formulas are our own.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import fsum
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from whyrec.errors import QueryError
from whyrec.options import Texts
from whyrec.packages.company import GroupResult, ledger_with_rules, refuse
from whyrec.packages.contact_groups import Groups, place_in
from whyrec.query import Query
from whyrec.ranking.combine import Line
from whyrec.ranking.engine import Engine
from whyrec.ranking.ledger import TERMS_SHOWN
from whyrec.ranking.notes import actions
from whyrec.ranking.policy import Removal, policy_for
from whyrec.ranking.ranking import Ranking
from whyrec.ranking.rerank import DECIMALS
from whyrec.ranking.resolve import resolve
from whyrec.reason import MOST_ENTRIES, Reason
from whyrec.runtime.arrays import Floats, largest
from whyrec.sources.base import Terms
from whyrec.sources.block import Voice
from whyrec.sources.social import NEUTRAL, Social

Method = Literal["balanced", "equal", "item_first", "group_first"]
EVEN = 0.5
NO_LINKS = "There is nobody to go with, because the data has no links between users. Add a links table and fit again."


class TogetherQuery(Query):
    """Items, each with the user's contacts who like it. An item that none likes is never listed.

    The item score is the contacts' mean opinion, weighted by their influence as in the source `social`. The group score
    is the mean influence of those who like it.
    """

    method: Method = Field(
        "balanced",
        description="`balanced` mixes the item score and the group score by `balance`. `equal` averages them, each "
        "over its largest. `item_first` keeps the user's ordinary list. `group_first` ranks the items of "
        "the best group.",
    )
    balance: float = Field(EVEN, ge=0, le=1, description="The item score's part; the rest is the group score's.")
    min_size: int = Field(1, ge=1, description="The fewest contacts who must like an item.")
    max_size: int | None = Field(None, ge=1, description="The most contacts in a group; the most influential stay.")
    including: Texts = Field((), description="Contacts who must be in the group.")

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.user is None:
            raise ValueError("Say whose contacts to choose from, with `user`.")
        refuse(self, ["sensitive"], "nobody is named beside a sensitive item")
        refuse(self, ["style", "needs", "as_of"], "it has no bearing on what contacts like")
        if self.method != "item_first":
            refuse(self, ["weights", "rank_by", "context", "worth"], "of the methods, only item_first blends sources")
        if self.method != "balanced" and self.balance != EVEN:
            raise ValueError(f"`balance` is a setting of the balanced method. Leave it out of {self.method}.")
        if self.max_size is not None and self.max_size < (least := max(self.min_size, len(set(self.including)))):
            raise ValueError(f"A group of at most {self.max_size} cannot hold {least} contacts. Raise `max_size`.")
        return self


@dataclass(frozen=True)
class _Weights:
    """A score is neutral + opinions × the `social` score + group × the group score."""

    neutral: float
    opinions: float
    group: float


def together(engine: Engine, query: TogetherQuery) -> GroupResult:
    corpus, social = engine.corpus, Social.among(engine.sources)
    request = resolve(corpus, query, engine.overlay)
    if not corpus.links.nnz:
        return GroupResult((), (NO_LINKS,))
    if social is None:
        raise QueryError(f"Groups of contacts need the source social: {engine.unfitted['social']}. Fit again with it.")
    if not len((circle := social.circle(request.block)).users):
        lack = f"{request.block.user_id!r} has no contacts who may be named"
        return GroupResult((), (f"There is nobody to go with, because {lack}. Add links from them and fit again.",))
    included = sorted({place_in(circle, corpus, name) for name in query.including})
    groups = Groups.of(social, circle, included, query.max_size)
    limits = list(_limits(groups, query))

    if query.method == "item_first":
        alone = engine.rank(query)
        alone.policy.removals += limits
        ranking = engine.rerank(alone.request, alone.policy, alone.lines)
        return _result(groups, ranking, engine.ledgers(ranking, ranking.listed, query.explain))

    policy = policy_for(corpus, request, engine.rules, engine.blend.demand)
    policy.removals += limits
    if query.method == "group_first" and (allowed := ~policy.removed()).any():
        best = int(np.where(allowed, groups.scores.round(DECIMALS), -1).argmax())
        policy.removals.append(Removal("group", "items for other groups", ~groups.same_as(best)))
    leanings = social.score(request.block)[0].astype(np.float64)
    weights = _weights(query, leanings, groups.scores)
    parts = (weights.neutral + weights.opinions * leanings) * (groups.sizes > 0), weights.group * groups.scores
    lines = [Line(social, 1.0, values) for values in parts]
    ranking = engine.rerank(request, policy, lines)
    return _result(groups, ranking, _ledgers(groups, ranking, weights))


def _limits(groups: Groups, query: TogetherQuery) -> Iterator[Removal]:
    """Removals, so that no boost or pin can list an item without its group."""
    yield Removal("group", "items that no contact likes", groups.fans == 0)
    if query.min_size > 1:
        few = (groups.fans > 0) & (groups.fans < query.min_size)
        yield Removal("min_size", f"items that fewer than {query.min_size:,} contacts like", few)
    if query.including:
        text = "items not liked by all who must be included"
        yield Removal("including", text, (groups.fans > 0) & ~groups.complete)


def _weights(query: TogetherQuery, leanings: Floats, group_scores: Floats) -> _Weights:
    if query.method == "equal":
        tops = (float(np.abs(scores).max()) or 1.0 for scores in (leanings, group_scores))
        return _Weights(0.0, *(EVEN / top for top in tops))
    balance = 1.0 if query.method == "group_first" else query.balance
    # `social` runs from -1 to 1, and the item score is the same on the opinions' scale of 0 to 1.
    return _Weights(balance * NEUTRAL, balance * (1 - NEUTRAL), 1 - balance)


def _ledgers(groups: Groups, ranking: Ranking, weights: _Weights) -> Iterator[Reason]:
    items, level, title = ranking.listed, ranking.request.query.explain, groups.social.corpus.items.title
    if level == "score":
        yield from (Reason("total", None, float(ranking.scores[item]), title(item)) for item in items)
        return
    voice = ranking.request.block.voice
    for item, votes in zip(items, groups.social.explain(ranking.request.block, items), strict=True):
        count, members = TERMS_SHOWN[level], groups.members(item)
        values = weights.group * groups.circle.influence[members] / len(members)
        bonds = [
            groups.bond(member, value, voice) for member, value in zip(members[:count], values.tolist(), strict=False)
        ]
        suiting = _line("group", f"How well the group suits {voice.them}", bonds, values[count:])
        lines = [line for line in (_opinions_line(votes, weights, count, voice), suiting) if line.value]
        opinions, company = weights.opinions * votes.values.astype(np.float64), np.zeros(len(votes.values))
        company[members] = values
        leading = largest(np.abs(opinions + company), MOST_ENTRIES).tolist()
        people = [groups.entry(at, opinions.item(at), company.item(at), voice) for at in leading]
        rest = "A neutral starting point, and smaller evidence" if weights.neutral else "Smaller evidence"
        yield ledger_with_rules(title(item), ranking, item, lines, people, rest)


def _opinions_line(votes: Terms, weights: _Weights, count: int, voice: Voice) -> Reason:
    values = weights.opinions * votes.values.astype(np.float64)
    shown = {at: votes.say(at) for at in largest(np.abs(values), count).tolist() if values[at]}
    parts = [Reason("users", said.ref, float(values[at]), said.text) for at, said in shown.items()]
    if weights.neutral:
        parts.append(Reason("feature", "neutral", weights.neutral, "Every item starts from a neutral opinion"))
    return _line("social", f"What {voice.your} contacts think of it", parts, np.delete(values, list(shown)))


def _line(ref: str, text: str, parts: list[Reason], rest: Floats) -> Reason:
    if others := int(np.count_nonzero(rest)):
        parts = [*parts, Reason("remainder", None, float(rest.sum()), f"{others:,} other contact{'s' * (others != 1)}")]
    return Reason("source", ref, fsum(part.value for part in parts), text, tuple(parts))


def _result(groups: Groups, ranking: Ranking, ledgers: Iterable[Reason]) -> GroupResult:
    picks = map(groups.pick, ranking.listed, range(1, len(ranking.listed) + 1), ledgers)
    return GroupResult(tuple(picks), tuple(ranking.notes), tuple(actions(ranking)))
