"""The chance of winning one deal: of a partner alone, or of each of its bidders."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whyrec.corpus.needs import Need
from whyrec.errors import QueryError
from whyrec.explain.answer import Answer
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.resolve import bidders, resolve
from whyrec.sources.performance import Performance
from whyrec.sources.win_choice import THIN


@dataclass(frozen=True)
class WinChance(Answer):
    chance: float  # if the partner pursues the deal
    baseline: float  # the win rate of all partners in such deals
    deals: int  # the partner's past deals
    notes: tuple[str, ...]


def win_chance(engine: Engine, partner: str, query: Query) -> WinChance:
    query = engine.spelled_out(query)
    return contest(engine, [partner, *query.rivals], query, is_whole=bool(query.rivals))[partner]


def contest(engine: Engine, names: Sequence[str], query: Query, is_whole: bool = True) -> dict[str, WinChance]:
    """By name, the chances of one deal's bidders. If they are the whole field, those add up to at most 1."""
    corpus, source = engine.corpus, Performance.among(engine.sources)
    if source is None:
        cause = engine.unfitted[Performance.name]
        raise QueryError(f"Win chances come from performance, and {cause}. Fit again with it.")
    request = resolve(corpus, query.model_copy(update={"rivals": ()}), engine.overlay)
    need, notes = (*request.block.needs, Need(len(corpus.deals)))[0], list(request.notes)
    places = bidders(corpus, names, notes)
    chances = (source.contest if is_whole else source.chances)(need, np.array(list(places.values())))
    # Rounded down in a contest, or the sum could pass 1.
    by_id = dict(zip(places, np.floor(chances * 1e4 + 0.5 * (not is_whole)) / 1e4, strict=True))
    baseline, answers = round(source.baseline(need), 4), {}
    for name in names:
        place = corpus.items.lookup(name)
        deals = 0 if place is None else len(corpus.deals.rows_of(place, need.visible))
        thin = [f"The partner has fewer than {THIN} past deals, so its chance is a rough guess."]
        chance = float(by_id[name if place is None else corpus.items.ids[place]])
        answers[name] = WinChance(chance, baseline, deals, (*notes, *thin * (place is not None and deals < THIN)))
    return answers
