"""Write the ledgers of the items shown, from the very numbers that ranked them."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from whyrec.arrays import Floats, Ints
from whyrec.data.corpus import Corpus
from whyrec.query import Level
from whyrec.ranking.policy import Adjustment
from whyrec.ranking.splitting import choose, split
from whyrec.reason import Reason
from whyrec.sources.base import AnySource, Askers, Terms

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
    titles = [corpus.items.title(item) for item in items.tolist()]
    if level == "score" or not len(items) or not (lines or adjustments):
        return [Reason("total", None, score, title) for score, title in zip(scores.tolist(), titles, strict=True)]

    table = np.array([line.values[items] for line in lines] + [rule.values[items] for rule in adjustments], np.float64)
    speaks = table != 0
    # A score is rounded, so that equal evidence ties. Its largest line takes up the difference.
    table[np.abs(table).argmax(axis=0), np.arange(len(items))] += scores - table.sum(axis=0)
    cells: list[tuple[int, str, float, str]] = []  # the item's place in the list, a source, its value and heading
    explained: list[Terms] = []
    for line, values, spoken in zip(lines, table.tolist(), speaks, strict=False):
        if places := spoken.nonzero()[0].tolist():
            headings = headings_of(line.source, asker)
            cells += [(at, line.source.name, values[at], headings[values[at] < 0]) for at in places]
            explained += line.source.explain(asker, items[spoken])
    choices = choose(corpus, asker, explained, TERMS_SHOWN[level])

    parts: list[list[Reason]] = [[] for _ in titles]
    for (at, name, value, heading), terms, choice in zip(cells, explained, choices, strict=True):
        text, facts = (terms.headline.text, terms.headline.facts) if terms.headline else (heading, {})
        parts[at].append(Reason("source", name, value, text, split(corpus, terms, choice, value), facts))
    for adjustment, values, spoken in zip(adjustments, table[len(lines) :].tolist(), speaks[len(lines) :], strict=True):
        for at in spoken.nonzero()[0].tolist():
            parts[at].append(Reason("rule", adjustment.rule, values[at], adjustment.text))
    return [
        Reason("total", None, score, title, tuple(sorted(own, key=attrgetter("value"), reverse=True)))
        for score, title, own in zip(scores.tolist(), titles, parts, strict=True)
    ]


def headings_of(source: AnySource, asker: Askers) -> tuple[str, str]:
    """For a positive line, and for a negative one."""
    corpus = source.corpus
    yours = corpus.items.title(asker.histories.item[0]) if asker.about_item else f"what you {corpus.words.took}"
    words = dict(vars(corpus.words), yours=yours)
    return source.heading.format(**words), (source.heading_against or source.heading).format(**words)
