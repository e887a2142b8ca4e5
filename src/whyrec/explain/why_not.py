"""Why an item is not in a list, and what would bring it in."""

from dataclasses import dataclass
from typing import Literal

from whyrec.explain.answer import Answer
from whyrec.explain.compare import Place, amount, contrast, difference
from whyrec.explain.remedies import Remedies, Remedy
from whyrec.explain.why import absence, rank_of
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.policy import Removal
from whyrec.ranking.ranking import Ranking
from whyrec.reason import Reason

Cause = Literal["listed", "rule", "no_evidence", "outranked"]
NONE_FOUND = "No small change was found that would bring it in."


@dataclass(frozen=True, repr=False)
class WhyNot(Answer):
    item: str
    title: str
    rank: int | None  # among all that could be listed; None if it could not be
    score: float
    cause: Cause
    rule: str | None  # that removed it
    text: str
    rival: Place | None  # the last place or, under a cap, the item that holds its place
    gap: Reason | None  # its score less the rival's
    remedies: tuple[Remedy, ...]
    notes: tuple[str, ...]

    def rows(self) -> list[str | Reason]:
        return [self.text, *filter(None, [self.gap]), *(remedy.text for remedy in self.remedies)]


def why_not(engine: Engine, item: str, query: Query) -> WhyNot:
    corpus = engine.corpus
    place = corpus.items.place(item)
    ranking = engine.rank(query)
    rank, removal = rank_of(engine, ranking, place)
    own, notes = Place.of(corpus, ranking, place, rank), tuple(ranking.notes)
    start = own.item, own.title, rank, own.score
    if place in ranking.listed:
        return WhyNot(*start, "listed", None, f"{own.title} is in the list, at rank {rank}.", None, None, (), notes)

    sentences, rule = [absence(engine, ranking, place, rank, removal)], removal.rule if removal else None
    cause: Cause = "rule" if removal else "outranked" if rank else "no_evidence"
    rival, gap, remedies = None, None, []
    if rule in (None, "cap"):
        other = _rival(engine, ranking, place, removal)
        if other is not None and cause != "no_evidence":
            rival = Place.of(corpus, ranking, other, rank_of(engine, ranking, other)[0])
            gap = difference(corpus, ranking, place, other)
            sentences.append(_behind(ranking, other, rival, gap.value, capped=bool(removal)))
            sentences += contrast(engine, ranking, place, other)
        remedies = Remedies(engine, ranking, place, other).of_every_kind()
        sentences += [] if remedies else [NONE_FOUND]
    elif rule == "min_score":
        sentences.append(f"It scores {own.score:g}.")
    elif rule == "share":
        remedies = Remedies(engine, ranking, place, None).of_needs()
    elif rule in ("seen", "new") and not ranking.request.block.about_item:
        again = engine.rank(query.model_copy(update={"offer": "both"}))
        if rank_in_both := rank_of(engine, again, place)[0]:
            sentences.append(f"Among both new items and reorders, it would rank {rank_in_both:,}.")
    return WhyNot(*start, cause, rule, " ".join(sentences), rival, gap, tuple(remedies), notes)


def _rival(engine: Engine, ranking: Ranking, item: int, cap: Removal | None) -> int | None:
    """The lowest item that this one would have to pass. None if the list has room."""
    listed = ranking.listed.tolist()
    if cap and (holder := _holder(engine, ranking, item)) is not None:
        return holder
    return listed[-1] if len(listed) == ranking.request.query.k else None


def _holder(engine: Engine, ranking: Ranking, item: int) -> int | None:
    """Of the listed items that fill a cap on this one, the last."""
    attributes, listed = engine.corpus.items.attributes, ranking.listed.tolist()
    holders = []
    for field, most in ranking.policy.caps:
        for value in attributes.exact(item, field):
            alike = [other for other in listed if value in attributes.exact(other, field)]
            holders += alike[most - 1 : most]
    return min(holders, key=listed.index, default=None)


def _behind(ranking: Ranking, other: int, rival: Place, gap: float, capped: bool) -> str:
    pinned = any(rule.rule == "pin" and rule.values[other] for rule in ranking.adjustments)
    who = f"{rival.title}, which {'is pinned at' if pinned else 'holds'} rank {rival.rank}"
    who += "" if capped else ", the last place"
    return f"It is {amount(gap)} behind {who}." if gap else f"It ties with {who}, and ties go by id."
