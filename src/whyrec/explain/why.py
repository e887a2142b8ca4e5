"""Where one item stands for a request, and its ledger."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from itertools import zip_longest
from typing import Any

import numpy as np

from whyrec.explain.answer import Answer
from whyrec.explain.styled import ledgers
from whyrec.explain.support import Checker, Support
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.policy import Removal
from whyrec.ranking.ranking import Ranking
from whyrec.reason import Reason
from whyrec.result import Explained, reasons_of
from whyrec.runtime.arrays import Ints, Mask
from whyrec.tabular import Cells


@dataclass(frozen=True, repr=False)
class Standing(Explained, Answer):
    item: str
    title: str
    rank: int | None  # among all that could be listed; None if it could not be
    score: float
    why: Reason
    notes: tuple[str, ...]
    evidence: tuple[Support, ...] = ()  # one for each of `reasons`, if it was asked for

    def to_dict(self) -> dict[str, Any]:
        pick = {"item": self.item, "title": self.title, "rank": self.rank, "score": self.score}
        explanation = self.explanation()
        for entry, support in zip(explanation["reasons"], self.evidence, strict=False):
            entry["evidence"] = support.to_dict()
        return {"picks": [pick | explanation], "notes": list(self.notes)}

    def rows(self) -> Iterator[str | Reason]:
        for entry, support in zip_longest(self.reasons, self.evidence):
            yield f"{entry.value:+z6.2f}  {entry.text}"
            yield from (f"          {line}" for line in (support.lines() if support else ()))
        yield self.why

    def _cells(self) -> Cells:
        return super()._cells().led_by(item=self.item, title=self.title)

    def _drawn(self) -> str:
        lines = [*(line for support in self.evidence for line in support.lines()), *self.notes]
        return super()._drawn() + "".join(f"<div>{escape(line)}</div>" for line in lines)


def why(engine: Engine, item: str, query: Query, evidence: bool = False) -> Standing:
    items = engine.corpus.items
    place = items.place(item)
    ranking = engine.rank(query)
    rank, verdict = standing_of(engine, ranking, place)
    ledger = ledgers(engine, ranking, np.array([place]))[0]
    support = tuple(map(Checker(engine, ranking.request, place).support, reasons_of(ledger))) if evidence else ()
    notes = (*ranking.notes, *verdict)
    return Standing(items.ids[place], items.title(place), rank, ledger.value, ledger, notes, support)


def standing_of(engine: Engine, ranking: Ranking, item: int) -> tuple[int | None, list[str]]:
    """The item's rank in a list of any length and, if it is not in this list, a sentence that says so."""
    rank, removal = rank_of(engine, ranking, item)
    return rank, [] if item in ranking.listed else [absence(engine, ranking, item, rank, removal)]


def absence(engine: Engine, ranking: Ranking, item: int, rank: int | None, removal: Removal | None) -> str:
    title = engine.corpus.items.title(item)
    if rank:
        return f"{title} ranks {rank:,}, so it is not among the top {ranking.request.query.k:,}."
    if removal:
        return f"{title} is not listed, because the list leaves out {removal.text}."
    return f"{title} is not listed, because no evidence speaks for it."


def rank_of(engine: Engine, ranking: Ranking, item: int) -> tuple[int | None, Removal | None]:
    """The item's rank in a list of any length, or the rule that removes it. Neither, if nothing speaks for it."""
    if item in ranking.listed:
        return ranking.listed.tolist().index(item) + 1, None
    if (removal := ranking.removal_of(item)) or not ranking.supported[item]:
        return None, removal
    ahead = ahead_of(ranking, item)
    if not ranking.policy.caps:
        return len(ahead) + 1, None
    kept, capped = ranking.policy.within_caps([*ahead.tolist(), item], len(ahead) + 1)
    return (len(kept), None) if kept[-1] == item else (None, next(cap for cap in capped if cap.items[item]))


def ahead_of(ranking: Ranking, item: int) -> Ints:
    """The items that beat this one, best first, before any cap passes over some."""
    scores = ranking.scores
    beats = scores > scores[item]
    beats[:item] |= scores[:item] == scores[item]
    ahead = np.flatnonzero(beats & ranking.supported & unfiltered(ranking))
    ordered: Ints = ahead[np.argsort(-scores[ahead], kind="stable")]
    return ordered


def unfiltered(ranking: Ranking) -> Mask:
    """The items that no rule removes. Caps depend on the order, so do not count."""
    left = np.ones(len(ranking.policy.corpus.items), bool)
    for removal in ranking.removals:
        if removal.rule != "cap":
            left &= ~removal.items
    return left
