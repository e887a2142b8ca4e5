"""Write the ledgers of the items shown, from the very numbers that ranked them."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import fsum

import numpy as np

from whyrec.arrays import Floats, Ints, largest
from whyrec.data.corpus import Corpus
from whyrec.query import Level
from whyrec.ranking.policy import Adjustment
from whyrec.reason import Reason
from whyrec.sources.base import SMALLEST_CROWD, AnySource, Askers, Said, Terms

TERMS_SHOWN = {"short": 3, "detailed": 10}


@dataclass(frozen=True)
class Line:
    """What one source adds to every item's score."""

    source: AnySource
    weight: float
    values: Floats


def write_ledgers(
    corpus: Corpus,
    asker: Askers,
    lines: Sequence[Line],
    adjustments: Sequence[Adjustment],
    items: Ints,
    scores: Floats,
    level: Level,
) -> list[Reason]:
    titles = [corpus.items.title(item) for item in items]
    if level == "score" or not len(items) or not (lines or adjustments):
        return [Reason("total", None, score, title) for score, title in zip(scores.tolist(), titles, strict=True)]

    table = np.array([line.values[items] for line in lines] + [rule.values[items] for rule in adjustments], np.float64)
    # A score is rounded, so that equal evidence ties. Its largest line takes up the difference.
    table[np.abs(table).argmax(axis=0), np.arange(len(items))] += scores - table.sum(axis=0)
    parts: list[list[Reason]] = [[] for _ in items]
    for line, values in zip(lines, table, strict=False):
        speaks = np.flatnonzero(line.values[items])
        if len(speaks):
            headings = headings_of(line.source, asker)
            for at, terms in zip(speaks, line.source.explain(asker, items[speaks]), strict=True):
                value = float(values[at])
                split = _split(corpus, asker, terms, value, TERMS_SHOWN[level])
                said = terms.headline or Said(None, headings[value < 0])
                parts[at].append(Reason("source", line.source.name, value, said.text, split, said.facts))
    for adjustment, values in zip(adjustments, table[len(lines) :], strict=True):
        for at in np.flatnonzero(adjustment.values[items]):
            parts[at].append(Reason("rule", adjustment.rule, float(values[at]), adjustment.text))
    return [
        Reason("total", None, score, title, tuple(sorted(own, key=lambda part: -part.value)))
        for score, title, own in zip(scores.tolist(), titles, parts, strict=True)
    ]


def headings_of(source: AnySource, asker: Askers) -> tuple[str, str]:
    """For a positive line, and for a negative one."""
    corpus = source.corpus
    yours = corpus.items.title(asker.histories.item[0]) if asker.about_item else f"what you {corpus.words.took}"
    words = dict(corpus.words, yours=yours)
    return source.heading.format(**words), (source.heading_against or source.heading).format(**words)


def _split(corpus: Corpus, asker: Askers, terms: Terms, value: float, count: int) -> tuple[Reason, ...]:
    """The terms, scaled in proportion to add up to `value`: the largest few, then the remainder."""
    if terms.headline and not len(terms.values):
        return ()
    total = float(terms.values.sum(dtype=np.float64))
    if total * value <= 0:  # they cancel to within rounding, so there is no proportion to keep
        return (Reason("remainder", None, value, "Evidence that nearly cancels out"),)
    nameable = terms.values if total > 0 else -terms.values  # positive where a term agrees with the line
    if terms.crowds is not None:
        nameable = nameable * (terms.crowds >= SMALLEST_CROWD)
    if terms.kind == "item" and not asker.about_item:
        nameable = nameable * ~corpus.unquoted[asker.histories.item]

    parts = []
    for term in _chosen(nameable, terms.background, count):
        said = terms.say(term)
        parts.append(Reason(terms.kind, said.ref, terms.values.item(term) * value / total, said.text, (), said.facts))
    if others := int(np.count_nonzero(terms.values)) - len(parts):
        rest = value - fsum([part.value for part in parts])
        parts.append(Reason("remainder", None, rest, _remainder(corpus, terms, others, bool(parts))))
    return tuple(parts)


def _chosen(agreement: Floats, background: int, count: int) -> list[int]:
    """The largest terms, led by one that points the same way as the line and is not mere background."""
    if len(agreement) <= 1:
        return [0] if agreement.item() else []
    lead = background + int(agreement[background:].argmax())
    if agreement[lead] <= 0:
        lead = int(agreement.argmax())
    order = largest(np.abs(agreement), count).tolist()
    if agreement[lead] > 0:
        order = [lead, *(term for term in order if term != lead)][:count]
    return [term for term in order if agreement[term]]


def _remainder(corpus: Corpus, terms: Terms, count: int, after_others: bool) -> str:
    words, other = corpus.words, "other " * after_others
    if terms.kind == "item":
        return f"{count:,} {other}{words.item if count == 1 else words.items} in the history"
    if terms.kind == "users":
        return f"Too few {other}{words.users} to describe"
    return f"{count:,} {other}{'detail' if count == 1 else 'details'}"
