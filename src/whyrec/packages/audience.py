"""The customers to offer one item to, by their chance of taking it or by what that is worth."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC
from functools import partial

import numpy as np

from whyrec.corpus.conditions import meeting
from whyrec.errors import QueryError
from whyrec.packages.package_queries import AudienceQuery
from whyrec.packages.people import People, UserPick
from whyrec.packages.prospects import Prospects, attributes_of, prospects_for
from whyrec.query import Query
from whyrec.ranking.blend import DUE
from whyrec.ranking.chance_wording import chance_lines
from whyrec.ranking.combine import Line
from whyrec.ranking.engine import Engine
from whyrec.ranking.forecast import Forecast
from whyrec.ranking.ledger import write_ledgers
from whyrec.ranking.policy import Adjustment, policy_for
from whyrec.ranking.promotion import nearest_taken
from whyrec.ranking.rerank import DECIMALS
from whyrec.ranking.resolve import resolve
from whyrec.reason import Reason
from whyrec.rules import Share
from whyrec.runtime.arrays import Floats, Mask, best_first
from whyrec.sources.block import RequestBlock
from whyrec.sources.wording import capital

LIKENESS_HALF_LIFE, LIKENESS_POWER = 90, 0.7  # days; and how far likeness counts beside the other lines


def audience(engine: Engine, item_id: str, query: AudienceQuery) -> People:
    corpus, item = engine.corpus, engine.corpus.items.place(item_id)
    _check(engine, item, query)
    anyone = resolve(corpus, Query(), engine.overlay)
    for removal in policy_for(corpus, anyone, [rule for rule in engine.rules if not isinstance(rule, Share)]).removals:
        if removal.items[item]:
            return People((), (f"{corpus.items.title(item)} has no audience, as lists leave out {removal.text}.",))

    everyone, notes = prospects_for(engine, item), list[str]()
    forecast = everyone.forecast
    lifts = _resemblance(engine, item, forecast)
    forecast = replace(forecast, log_chance=forecast.log_chance + lifts)
    scores = (forecast.log_chance + (forecast.log_value if query.worth else 0)).round(DECIMALS)
    left, causes = forecast.known.copy(), {}
    for cause, out in _filters(engine, everyone, query, notes):
        causes[cause] = int(np.count_nonzero(left & out))
        left &= ~out

    picks: list[UserPick] = []
    candidates, named = np.flatnonzero(left), (item_id,) if corpus.unquoted[item] else None
    for at in map(candidates.item, best_first(scores[candidates], 2 * query.k)):
        request = resolve(corpus, Query(user=everyone.ids[at], offer="both", only=named, voice="they"), engine.overlay)
        if policy_for(corpus, request, engine.rules).removed()[item]:
            cause = "those who dislike or dismissed it, have just ordered it or are barred by a rule"
            causes[cause] = causes.get(cause, 0) + 1
            continue
        title = corpus.users.title(at) if at < len(corpus.users) else everyone.ids[at]
        why = _ledger(engine, request.block, item, forecast.take(np.array([at])), scores[[at]], lifts[[at]], query)
        why = replace(why, text=title)
        picks.append(UserPick(everyone.ids[at], title, len(picks) + 1, why.value, why))
        if len(picks) == query.k:
            break
    else:
        out_by = "; ".join(f"{cause} ({count:,})" for cause, count in causes.items() if count)
        known = f"{np.count_nonzero(forecast.known):,} {corpus.words.users} with a known chance"
        short = f"The audience has {len(picks):,} of the {query.k:,} asked for, from {known}."
        notes.append(short + f" Left out: {out_by}." * bool(out_by))
    if not corpus.taker_counts[item]:
        notes.append(f"Nobody has taken {corpus.items.title(item)} yet, so its chances are rough; trust their order.")
    return People(tuple(picks), tuple(notes))


def _resemblance(engine: Engine, item: int, forecast: Forecast) -> Floats:
    """By prospect. An unsold item has no buyers to go by, so its chances shift to the buyers of those like it.

    The line moves them between customers, and leaves their sum as it was.
    """
    corpus, lifts = engine.corpus, np.zeros(len(forecast.known))
    if corpus.taker_counts[item] or not (cosines := corpus.resemblance.to_one(item)).any() or not forecast.known.any():
        return lifts
    lifts[: len(corpus.users)] = corpus.likes(LIKENESS_HALF_LIFE * bool(corpus.span_days)) @ cosines**2
    lifts, chances = LIKENESS_POWER * np.log(lifts + 0.05), np.exp(forecast.log_chance) * forecast.known
    lifts -= np.log(np.average(np.exp(lifts), weights=chances + 1e-30))
    return np.minimum(lifts, -forecast.log_chance / 2)


def _check(engine: Engine, item: int, query: AudienceQuery) -> None:
    chances, title = engine.chances, engine.corpus.items.title(item)
    engine.chance_model.require("Ranking by worth" if query.worth else "An audience", prices=query.worth)
    if engine.corpus.sensitive[item]:
        raise QueryError(f"{title} is sensitive, so nobody is named as likely to take it. Choose another item.")
    if query.worth and np.isnan(chances.item_values[item]):
        raise QueryError(f"{title} has no price. Give it one and fit again, or leave `worth` out.")
    if query.offer == "reorders" and DUE in engine.unfitted:
        raise QueryError(f"This model has no reorder source: {engine.unfitted[DUE]}. Set `offer` to new.")
    if query.offer == "reorders" and not chances.again:
        raise QueryError("Too few items were taken again to learn the chance of a reorder. Set `offer` to new.")
    if query.offer == "new" and not chances.new:
        raise QueryError("Too few items were taken for the first time to learn that chance. Set `offer` to reorders.")


def _filters(engine: Engine, everyone: Prospects, query: AudienceQuery, notes: list[str]) -> Iterator[tuple[str, Mask]]:
    """Whom each leaves out."""
    users = engine.corpus.users
    if query.offer == "new":
        yield "those who already have it", everyone.has_it
    if query.offer == "reorders":
        yield "those who are new to it", ~everyone.has_it
    for name, condition in query.where.items():
        met = meeting(attributes_of(engine, everyone), users.attributes.field(name, "users"), condition, notes)
        yield f"those who fail the condition on {name}", ~met
    if since := query.active_since:
        moment = (since if since.tzinfo else since.replace(tzinfo=UTC)).timestamp()
        yield f"those not active since {since:%Y-%m-%d}", everyone.latest < moment
    if query.exclude:
        named = {user if (at := users.find(user)) is None else users.ids[at] for user in query.exclude}
        yield "those excluded by name", np.array([user in named for user in everyone.ids])
        if unknown := named.difference(everyone.ids):
            notes.append(f"{len(unknown):,} of those to exclude are not known, such as {min(unknown)!r}.")


def _ledger(
    engine: Engine, block: RequestBlock, item: int, own: Forecast, score: Floats, lift: Floats, query: AudienceQuery
) -> Reason:
    lines = [Line(engine.sources[name], 1.0, values) for name, values in own.sources.items()]
    rules = chance_lines(engine.chance_model, block, own.rules | ({"value": own.log_value} if query.worth else {}))
    if lift.any():
        like = nearest_taken(engine.corpus, block, item) if lift[0] > 0 else None
        text = capital(like) if like else f"Few of {block.voice.your} {engine.corpus.words.items} resemble it"
        rules.append(Adjustment("resemblance", text, lift, "rule" if like or lift[0] < 0 else ""))
    facts = partial(own.facts, engine.chances.days)
    return write_ledgers(engine.corpus, block, np.array([item]), score, lines, rules, query.explain, facts=facts)[0]
