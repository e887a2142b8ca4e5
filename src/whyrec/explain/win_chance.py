"""One partner's chance of winning one deal."""

from dataclasses import dataclass

import numpy as np

from whyrec.corpus.needs import Need
from whyrec.errors import QueryError
from whyrec.explain.answer import Answer
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.resolve import resolve
from whyrec.sources.performance import Performance
from whyrec.sources.win_choice import THIN


@dataclass(frozen=True)
class WinChance(Answer):
    chance: float  # if the partner pursues the deal
    baseline: float  # the win rate of all partners in such deals
    deals: int  # the partner's past deals
    notes: tuple[str, ...]


def win_chance(engine: Engine, partner: str, query: Query) -> WinChance:
    corpus, source = engine.corpus, Performance.among(engine.sources)
    if source is None:
        cause = engine.unfitted[Performance.name]
        raise QueryError(f"Win chances come from performance, and {cause}. Fit again with it.")
    request = resolve(corpus, query, engine.overlay)
    need, notes = (*request.block.needs, Need(len(corpus.deals)))[0], list(request.notes)
    try:
        place = corpus.items.place(partner)
    except QueryError as unknown:
        place = -1
        notes.append(f"{unknown} It is scored as a newcomer.")
    deals = len(corpus.deals.rows_of(place, need.visible)) if place >= 0 else 0
    if place >= 0 and deals < THIN:
        notes.append(f"The partner has fewer than {THIN} past deals, so its chance is a rough guess.")
    chance = float(source.chances(need, np.array([place]))[0])
    return WinChance(round(chance, 4), round(source.baseline(need), 4), deals, tuple(notes))
