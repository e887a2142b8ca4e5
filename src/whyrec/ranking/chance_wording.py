"""The words of the lines that a chance or a value adds to a ledger."""

from math import exp

import numpy as np

from whyrec.data.corpus import Corpus
from whyrec.data.histories import DAY, Histories
from whyrec.ranking.forecast import RULES, Forecaster, entries_of
from whyrec.reason import Reason
from whyrec.sources.base import Askers, Said

WORDED = (*RULES, "value")


def worded(forecaster: Forecaster, asker: Askers, item: int, line: Reason) -> Reason:
    """The line with its sentence, if it is one of these."""
    if line.kind != "rule" or line.ref not in WORDED:
        return line
    corpus, days, past = forecaster.corpus, forecaster.chances.days, asker.histories
    words, facts = corpus.words, dict[str, float | str]()
    match line.ref:
        case "base":
            kind = "a reorder" if entries_of(past, np.array([item]))[0] >= 0 else f"a new {words.item}"
            text = f"The starting point for {kind}, within {_days(days)}"
        case "activity":
            text = _activity(corpus, days, past)
        case "sales":
            text = f"In {'more' if line.value > 0 else 'less'} demand than most {words.items}"
        case "habit":
            said = _habit(forecaster, asker, item)
            text, facts = said.text, dict(said.facts)
        case "value":
            facts["line_value"] = float(f"{exp(line.value):.4g}")
            text = f"A typical line of this is worth {exp(line.value):,.2f}"
        case _:
            text = "A correction from past outcomes"
    return Reason("rule", line.ref, line.value, text, (), facts)


def _activity(corpus: Corpus, days: int, past: Histories) -> str:
    words, when = corpus.words, past.last[(past.strength > 0) & past.held]
    if not len(when):
        return f"You have only looked at {words.items} so far"
    latest = _ago(corpus.now - when.max())
    if not (count := int(np.count_nonzero(when > corpus.now - days * DAY))):
        return f"You last {words.took} anything {latest}"
    taken = f"{count:,} {words.item if count == 1 else words.items}"
    return f"You {words.took} {taken} in the last {_days(days)}, most recently {latest}"


def _habit(forecaster: Forecaster, asker: Askers, item: int) -> Said:
    """In the words of the reorder source, whose last term is the customer's own rhythm."""
    if forecaster.due and len((terms := forecaster.due.explain(asker, np.array([item]))[0]).values):
        return terms.say(len(terms.values) - 1)
    return Said(None, f"You {forecaster.corpus.words.took} this lately")


def _ago(seconds: float) -> str:
    return "in the last day" if seconds < DAY else f"{_span(seconds / DAY)} ago"


def _span(days: float) -> str:
    if days < 14:
        return _days(round(days))
    return f"{days / 7:.0f} weeks" if days < 84 else f"{days / 30.44:.0f} months"


def _days(days: int) -> str:
    return f"{days:,} day{'s' * (days != 1)}"
