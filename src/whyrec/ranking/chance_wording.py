"""The words of the lines that a chance or a value adds to a ledger."""

from collections.abc import Sequence
from math import exp

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.histories import DAY, Histories
from whyrec.ranking.forecast import Forecaster, entries_of
from whyrec.reason import Reason
from whyrec.result import Priority, RankedLine
from whyrec.runtime.arrays import Ints
from whyrec.sources.base import RequestBlock, Said, Terms

# The headings serve where a line is about no one item, as in a comparison.
WORDED = {
    "base": "The starting point for a new item or a reorder",
    "activity": "How active you are",
    "sales": "General demand",
    "habit": "Your own orders of it",
    "levelling": "A correction from past outcomes",
    "value": "The value of a typical line",
}
# The other lines give no reason to want an item. Demand is true of too many items to quote beside anything else.
_PRIORITIES = {"habit": Priority.FIRST, "activity": Priority.GENERAL, "sales": Priority.LAST_RESORT}


def worded(
    forecaster: Forecaster, asker: RequestBlock, items: Ints, ledgers: Sequence[Reason]
) -> list[tuple[Reason, ...]]:
    """The lines of each item's ledger, those of a chance now with their sentences."""
    corpus, days, past = forecaster.corpus, forecaster.chances.days, asker.histories
    if not any(why.parts for why in ledgers):
        return [() for _ in ledgers]
    words, activity = corpus.words, _activity(corpus, days, past)
    again = entries_of(past, items) >= 0 if len(past.item) else np.zeros(len(items), bool)
    rhythms = forecaster.due.explain(asker, items) if forecaster.due and again.any() else [None] * len(items)

    def told(line: Reason, at: int) -> Reason:
        facts: dict[str, float | str] = {}
        match line.ref:
            case "base":
                kind = "a reorder" if again[at] else f"a new {words.item}"
                text = f"The starting point for {kind}, within {_days(days)}"
            case "activity":
                text = activity
            case "sales":
                text = f"This is in {'more' if line.value > 0 else 'less'} demand than most {words.items}"
            case "habit":
                said = _habit(corpus, rhythms[at])
                text, facts = said.text, dict(said.facts)
            case "value":
                facts["line_value"] = float(f"{exp(line.value):.4g}")
                text = f"A typical line of this is worth {exp(line.value):,.2f}"
            case _:
                text = line.text
        priority = _PRIORITIES.get(line.ref or "", Priority.NEVER)
        return RankedLine("rule", line.ref, line.value, text, (), facts, False, priority)

    return [
        tuple([told(line, at) if line.kind == "rule" and line.ref in WORDED else line for line in why.parts])
        for at, why in enumerate(ledgers)
    ]


def _activity(corpus: Corpus, days: int, past: Histories) -> str:
    words = corpus.words
    when = past.last[(past.strength > 0) & past.held | (~np.isnan(past.rating) & (words.took != "liked"))]
    if not len(when):
        return f"You have only looked at {words.items} so far"
    latest = _ago(corpus.now - when.max())
    lately = int(np.count_nonzero(when > corpus.now - days * DAY))
    count, period = (lately, f"in the last {_days(days)}") if lately else (len(when), "in all")
    return f"You {words.took} {count:,} {words.item if count == 1 else words.items} {period}, most recently {latest}"


def _habit(corpus: Corpus, terms: Terms | None) -> Said:
    """In the words of the reorder source, whose terms are the item's rhythm and the customer's."""
    if not (terms and len(terms.values)):
        return Said(None, f"You {corpus.words.took} this before")
    return terms.say(1)


def _ago(seconds: float) -> str:
    return "in the last day" if seconds < DAY else f"{_span(seconds / DAY)} ago"


def _span(days: float) -> str:
    if days < 14:
        return _days(round(days))
    return f"{days / 7:.0f} weeks" if days < 84 else f"{days / 30.44:.0f} months"


def _days(days: int) -> str:
    return f"{days:,} day{'s' * (days != 1)}"
