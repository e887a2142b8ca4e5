"""Write the ledgers of the items shown, from the very numbers that ranked them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.query import Level
from whyrec.ranking.policy import Adjustment
from whyrec.ranking.splitting import choose, split
from whyrec.reason import Reason
from whyrec.result import QUOTED, Priority, RankedLine, lead_of
from whyrec.runtime.arrays import Floats, Ints
from whyrec.sources.base import AnySource, RequestBlock, Terms

TERMS_SHOWN = {"short": 3, "detailed": 10}


@dataclass(frozen=True)
class Line:
    """What one source adds to every item's score."""

    source: AnySource
    weight: float
    values: Floats


def write_ledgers(
    corpus: Corpus,
    asker: RequestBlock,
    lines: Sequence[Line],
    adjustments: Sequence[Adjustment],
    items: Ints,
    scores: Floats,
    level: Level,
    brief: bool = False,
) -> list[Reason]:
    """If `brief`, lines are split only as far as a pick's one-sentence reason reads them."""
    titles = [corpus.items.title(item) for item in items.tolist()]
    if level == "score" or not len(items) or not (lines or adjustments):
        return [Reason("total", None, score, title) for score, title in zip(scores.tolist(), titles, strict=True)]

    table = np.array([line.values[items] for line in lines] + [rule.values[items] for rule in adjustments], np.float64)
    speaks = table != 0
    # A score is rounded, so that equal evidence ties. Its largest line takes up the difference.
    table[np.abs(table).argmax(axis=0), np.arange(len(items))] += scores - table.sum(axis=0)
    cells: list[tuple[float, int, str, str]] = []  # a line's value, the item's place in the list, source and heading
    explained: list[Terms] = []
    for line, values, spoken in zip(lines, table.tolist(), speaks, strict=False):
        if places := spoken.nonzero()[0].tolist():
            name, headings = line.source.name, headings_of(line.source, asker)
            cells += [(values[at], at, name, headings[values[at] < 0]) for at in places]
            explained += line.source.explain(asker, items[spoken])
    choices = choose(corpus, asker, explained, 1 if brief else TERMS_SHOWN[level])

    parts: list[list[Reason]] = [[] for _ in titles]
    leads: list[set[object]] = [set() for _ in titles]
    for cell in sorted(range(len(cells)), key=[cell[0] for cell in cells].__getitem__, reverse=True):
        (value, at, name, heading), terms = cells[cell], explained[cell]
        text, facts = (terms.headline.text, terms.headline.facts) if terms.headline else (heading, {})
        wanted = not brief or (value > 0 and len(leads[at]) < QUOTED)
        why = Reason("source", name, value, text, split(corpus, terms, choices[cell], value) if wanted else (), facts)
        parts[at].append(why)
        if brief and wanted and (lead := lead_of(why)):
            leads[at].add(lead[0])
    for adjustment, values, spoken in zip(adjustments, table[len(lines) :].tolist(), speaks[len(lines) :], strict=True):
        line_of = Reason if adjustment.quotable else partial(RankedLine, priority=Priority.NEVER)
        for at in spoken.nonzero()[0].tolist():
            parts[at].append(line_of("rule", adjustment.rule, values[at], adjustment.text))
    return [
        Reason("total", None, score, title, tuple(sorted(own, key=attrgetter("value"), reverse=True)))
        for score, title, own in zip(scores.tolist(), titles, parts, strict=True)
    ]


def headings_of(source: AnySource, asker: RequestBlock) -> tuple[str, str]:
    """For a positive line, and for a negative one."""
    corpus = source.corpus
    yours = corpus.items.title(asker.histories.item[0]) if asker.about_item else f"what you {corpus.words.took}"
    words = dict(vars(corpus.words), yours=yours)
    return source.heading.format(**words), (source.heading_against or source.heading).format(**words)
