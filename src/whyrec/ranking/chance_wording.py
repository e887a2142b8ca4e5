"""The words of the lines that a chance or a value adds to a ledger."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from math import exp

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.histories import DAY
from whyrec.ranking.forecast import ChanceModel, entries_of
from whyrec.ranking.policy import Adjustment
from whyrec.runtime.arrays import Floats, Ints
from whyrec.sources.base import SMALLEST_CROWD, Said, Terms
from whyrec.sources.block import RequestBlock
from whyrec.sources.popular import takers_since
from whyrec.sources.wording import ago, period, round_period

# The headings serve where a line is about no one item, as in a comparison.
HEADINGS = {
    "base": "The starting point for a new item or a reorder",
    "activity": "{Your} recent activity",
    "sales": "General demand",
    "habit": "{Your} own orders of it",
    "levelling": "A correction from past outcomes",
    "value": "The value of a typical line",
}
_TOPICS = {"base": "orders", "habit": "orders", "activity": "activity", "sales": "demand", "value": "value"}


def chance_lines(chance_model: ChanceModel, block: RequestBlock, rules: Mapping[str, Floats]) -> list[Adjustment]:
    """What a reorder's base has over a new item's is owed to the customer's own orders."""
    chances, lines = chance_model.chances, []
    for rule, values in rules.items():
        heading, words = HEADINGS[rule].format_map(block.voice._asdict()), partial(_worded, chance_model, block, rule)
        usual = odds.base if rule == "base" and (odds := chances.new or chances.again) else 0.0
        lines.append(Adjustment(rule, heading, values, _TOPICS.get(rule, ""), words, usual))
    return lines


def _worded(chance_model: ChanceModel, block: RequestBlock, rule: str, items: Ints, values: list[float]) -> list[Said]:
    corpus, days, words = chance_model.corpus, chance_model.chances.days, chance_model.corpus.words
    match rule:
        case "base":
            kinds = ["a reorder" if at >= 0 else f"a new {words.item}" for at in entries_of(block.histories, items)]
            said = [
                Said(None, f"The starting point for {kind}, within {days:,} day{'s' * (days != 1)}", side=0)
                for kind in kinds
            ]
        case "activity":
            said = [_activity(corpus, days, block)] * len(items)
        case "sales":
            said = list(map(partial(_demand, chance_model), items.tolist(), values))
        case "habit" if chance_model.due:
            said = [_habit(corpus, block, terms) for terms in chance_model.due.explain(block, items)]
        case "value":
            said = [
                Said(None, f"A typical line of this is worth {own:,.2f}", {"line_value": float(f"{own:.4g}")})
                for own in map(exp, values)
            ]
        case _:
            said = [Said(None, HEADINGS[rule])] * len(items)
    return said


def _demand(chance_model: ChanceModel, item: int, value: float) -> Said:
    """The line also reads older sales, so the recent ones are quoted only where they agree with it."""
    corpus, days, words = chance_model.corpus, round_period(chance_model.chances.days), chance_model.corpus.words
    if "recent takers" not in chance_model.memo:
        counts = takers_since(corpus.quoted, days)
        chance_model.memo["recent takers"] = counts, np.median(counts[corpus.quoted.taker_counts > 0])
    counts, median = chance_model.memo["recent takers"]
    count, took = counts.item(item), f"{words.took} {corpus.this} in the last {period(days)}"
    if value > 0 and count > median and count >= SMALLEST_CROWD:
        text = f"{words.count_users(count)} {took}, more than for most {words.items}"
        return Said(None, text, {"users": count, "days": days})
    if value < 0 and count < median:
        return Said(None, f"Fewer {words.users} {took} than {words.took} most {words.items}")
    return Said(None, HEADINGS["sales"], side=0)


def _activity(corpus: Corpus, days: float, block: RequestBlock) -> Said:
    """Having taken something lately can only speak for a pick, and having taken nothing only against it."""
    past, you, words, days = block.histories, block.voice.You, corpus.words, round_period(days)
    when = past.last[(past.strength > 0) & past.held | (~np.isnan(past.rating) & (words.took != "liked"))]
    if block.planned:
        return Said(None, f"{block.voice.Your} activity after the earlier steps", side=0)
    if not len(when):
        return Said(None, f"{you} only looked at {words.items} so far", side=-1)
    since = max(corpus.now // DAY - float(when.max()) // DAY, 0)
    if not (count := int(np.count_nonzero(when > corpus.now - days * DAY))):
        return Said(None, f"{you} last {words.took} anything {ago(since)}", {"days_since": since}, -1)
    text = f"{you} {words.took} {words.count_items(count)} in the last {period(days)}, most recently {ago(since)}"
    return Said(None, text, {"items": count, "days": days, "days_since": since}, 1)


def _habit(corpus: Corpus, block: RequestBlock, terms: Terms) -> Said:
    """In the words of the reorder source, whose terms are the item's rhythm and the customer's."""
    if not len(terms.values):
        return Said(None, f"{block.voice.You} {corpus.words.took} {corpus.this} before", side=1)
    return replace(terms.say(1), side=1)
