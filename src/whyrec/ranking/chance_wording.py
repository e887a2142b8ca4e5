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
from whyrec.sources.base import Said, Terms
from whyrec.sources.block import RequestBlock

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


def chance_lines(forecaster: ChanceModel, block: RequestBlock, rules: Mapping[str, Floats]) -> list[Adjustment]:
    """What a reorder's base has over a new item's is owed to the customer's own orders."""
    chances, lines = forecaster.chances, []
    for rule, values in rules.items():
        heading, words = HEADINGS[rule].format_map(block.voice._asdict()), partial(_worded, forecaster, block, rule)
        usual = odds.base if rule == "base" and (odds := chances.new or chances.again) else 0.0
        lines.append(Adjustment(rule, heading, values, _TOPICS.get(rule, ""), words, usual))
    return lines


def _worded(chance_model: ChanceModel, block: RequestBlock, rule: str, items: Ints, values: list[float]) -> list[Said]:
    corpus, days, words = chance_model.corpus, chance_model.chances.days, chance_model.corpus.words
    match rule:
        case "base":
            kinds = ["a reorder" if at >= 0 else f"a new {words.item}" for at in entries_of(block.histories, items)]
            said = [Said(None, f"The starting point for {kind}, within {_days(days)}", side=0) for kind in kinds]
        case "activity":
            said = [Said(None, _activity(corpus, days, block))] * len(items)
        case "sales":
            said = [
                Said(None, f"This is in {'more' if own > 0 else 'less'} demand than most {words.items}")
                for own in values
            ]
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


def _activity(corpus: Corpus, days: int, block: RequestBlock) -> str:
    if block.planned:
        return f"{block.voice.Your} activity after the earlier steps"
    past, you = block.histories, block.voice.You
    words = corpus.words
    when = past.last[(past.strength > 0) & past.held | (~np.isnan(past.rating) & (words.took != "liked"))]
    if not len(when):
        return f"{you} only looked at {words.items} so far"
    latest = _ago(corpus.now - when.max())
    lately = int(np.count_nonzero(when > corpus.now - days * DAY))
    count, period = (lately, f"in the last {_days(days)}") if lately else (len(when), "in all")
    return f"{you} {words.took} {count:,} {words.item if count == 1 else words.items} {period}, most recently {latest}"


def _habit(corpus: Corpus, block: RequestBlock, terms: Terms) -> Said:
    """In the words of the reorder source, whose terms are the item's rhythm and the customer's."""
    if not len(terms.values):
        return Said(None, f"{block.voice.You} {corpus.words.took} this before", side=1)
    return replace(terms.say(1), side=1)


def _ago(seconds: float) -> str:
    return "in the last day" if seconds < DAY else f"{_span(seconds / DAY)} ago"


def _span(days: float) -> str:
    if days < 14:
        return _days(round(days))
    return f"{days / 7:.0f} weeks" if days < 84 else f"{days / 30.44:.0f} months"


def _days(days: int) -> str:
    return f"{days:,} day{'s' * (days != 1)}"
