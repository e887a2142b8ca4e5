"""Write the ledgers of the items shown, from the very numbers that ranked them. They are worded when read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from operator import attrgetter

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.query import Level
from whyrec.ranking.combine import Line
from whyrec.ranking.policy import Adjustment
from whyrec.ranking.splitting import split
from whyrec.reason import Reason, deferred
from whyrec.runtime.arrays import Floats, Ints, Mask
from whyrec.sources.base import AnySource, Facts, Terms
from whyrec.sources.block import RequestBlock

TERMS_SHOWN = {"short": 3, "detailed": 10}
_VALUE = attrgetter("value")


def write_ledgers(
    corpus: Corpus,
    block: RequestBlock,
    items: Ints,
    scores: Floats,
    lines: Sequence[Line],
    rules: Sequence[Adjustment],
    level: Level,
    brief: bool = False,
    facts: Callable[[], list[Facts]] | None = None,
) -> list[Reason]:
    """The scores, lines, rules and facts line up with the items. If `brief`, a line shows only its leading term."""
    shown = 0 if level == "score" else 1 if brief else TERMS_SHOWN[level]
    author = _Author(corpus, block, items, scores, lines, rules, shown, facts)
    title, lines_of, facts_of = corpus.items.title, author.lines_of, author.facts_of
    return [
        deferred("total", None, score, title(item), partial(lines_of, at), partial(facts_of, at))
        for at, (item, score) in enumerate(zip(items.tolist(), scores.tolist(), strict=True))
    ]


def headings_of(source: AnySource, block: RequestBlock) -> tuple[str, str]:
    """For a positive line, and for a negative one."""
    corpus = source.corpus
    yours = corpus.items.title(block.histories.item[0]) if block.about_item else f"what you {corpus.words.took}"
    words = dict(vars(corpus.words), yours=yours)
    return source.heading.format_map(words), (source.heading_against or source.heading).format_map(words)


@dataclass
class _Author:
    """Words one list. It never refers to what it wrote, so a list that has been read lets go of the model."""

    corpus: Corpus
    block: RequestBlock
    items: Ints
    scores: Floats
    lines: Sequence[Line]
    rules: Sequence[Adjustment]
    shown: int  # terms a line
    facts: Callable[[], list[Facts]] | None
    _terms: dict[int, dict[int, Terms]] = field(default_factory=dict)  # by line, then by pick

    def facts_of(self, at: int) -> Facts:
        return self._facts[at] if self.facts else {}

    def lines_of(self, at: int) -> tuple[Reason, ...]:
        if not self.shown:
            return ()
        parts, values = [], self._values[at]
        for line, (source, headings) in enumerate(self._headings):
            if value := values[line]:
                headline = None if source.stock else self._explained(line)[at].headline
                text, facts = (headline.text, headline.facts) if headline else (headings[value < 0], {})
                parts.append(deferred("source", source.name, value, text, partial(self._split, at, line), facts))
        parts += [worded[at] for worded in self._rule_lines if at in worded]
        parts.sort(key=_VALUE, reverse=True)
        return tuple(parts)

    def _split(self, at: int, line: int) -> tuple[Reason, ...]:
        return split(self.corpus, self._explained(line)[at], self._values[at][line], self.shown, self._nameable)

    def _explained(self, line: int) -> dict[int, Terms]:
        if line not in self._terms:
            spoken = self.lines[line].values.nonzero()[0]
            terms = self.lines[line].source.explain(self.block, self.items[spoken])
            self._terms[line] = dict(zip(spoken.tolist(), terms, strict=True))
        return self._terms[line]

    @cached_property
    def _values(self) -> list[list[float]]:
        """Picks × lines and rules. A score is rounded, so that equal evidence ties; its largest line takes that up."""
        table = np.array([*(line.values for line in self.lines), *(rule.values for rule in self.rules)], np.float64).T
        if not table.size:
            return [[] for _ in self.items]
        table[np.arange(len(table)), np.abs(table).argmax(axis=1)] += (self.scores - table.sum(axis=1)) * table.any(1)
        values: list[list[float]] = table.tolist()
        return values

    @cached_property
    def _headings(self) -> list[tuple[AnySource, tuple[str, str]]]:
        return [(line.source, headings_of(line.source, self.block)) for line in self.lines]

    @cached_property
    def _rule_lines(self) -> list[dict[int, Reason]]:
        worded = []
        for column, rule in enumerate(self.rules, len(self.lines)):
            spoken = rule.values.nonzero()[0]
            lines = rule.lines(self.items[spoken], [self._values[at][column] for at in spoken.tolist()])
            worded.append(dict(zip(spoken.tolist(), lines, strict=True)))
        return worded

    @cached_property
    def _nameable(self) -> Mask | None:
        return None if self.block.about_item else ~self.corpus.unquoted[self.block.histories.item]

    @cached_property
    def _facts(self) -> list[Facts]:
        return self.facts() if self.facts else []
