"""Write the ledgers of the items shown, from the very numbers that ranked them. They are worded when read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from operator import attrgetter

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.query import Level
from whyrec.ranking.combine import Line
from whyrec.ranking.history_reasons import HistoryReasons
from whyrec.ranking.policy import Adjustment
from whyrec.ranking.pooling import SLIGHT, Pool, shortlist
from whyrec.ranking.splitting import split
from whyrec.reason import Entry, Reason, deferred, deferred_ledger
from whyrec.runtime.arrays import Floats, Ints, Mask
from whyrec.runtime.kernels import kernel
from whyrec.sources.base import AnySource, Facts, Said, Terms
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
    title, lines_of, facts_of, reasons_of = corpus.title, author.lines_of, author.facts_of, author.reasons_of
    return [
        deferred_ledger(
            "total",
            None,
            score,
            title(item),
            partial(lines_of, at),
            partial(facts_of, at),
            False,
            partial(reasons_of, at),
        )
        for at, (item, score) in enumerate(zip(items.tolist(), scores.tolist(), strict=True))
    ]


def headings_of(source: AnySource, block: RequestBlock) -> tuple[str, str]:
    """For a positive line, and for a negative one."""
    corpus = source.corpus
    yours = (
        corpus.items.title(block.histories.item[0])
        if block.about_item
        else f"what {block.voice.you} {corpus.words.took}"
    )
    words = dict(vars(corpus.words), **block.voice._asdict(), yours=yours)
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
        for rule, value, phrases in zip(self.rules, values[len(self.lines) :], self._rule_phrases, strict=True):
            if at in phrases:
                parts.append(Reason("rule", rule.rule, value, phrases[at].text, (), phrases[at].facts))
        parts.sort(key=_VALUE, reverse=True)
        return tuple(parts)

    def reasons_of(self, at: int) -> tuple[Entry, ...]:
        return self._reasons[at] if self.shown else ()

    @cached_property
    def _reasons(self) -> list[tuple[Entry, ...]]:
        values, pools, linked = self._values, [Pool() for _ in self._values], []
        sizes = np.abs(self._table[:, : len(self.lines)])
        evidence = sizes.sum(axis=1)
        for column, rule in enumerate(self.rules, len(self.lines)):
            if rule.topic in ("orders", "demand", "activity"):  # a chance's lines
                evidence += np.abs(self._table[:, column] - rule.usual)
        for column, line in enumerate(self.lines):
            source = line.source
            terms = None if source.topic == "crowd" else source.history_terms(self.block, self.items)
            if terms is not None:
                linked.append((Line(source, line.weight, self._table[:, column]), terms))
                continue
            # A slight line needs no words, unless it may share a subject with another.
            alone = not (self.block.needs or source.reads == "nothing")
            for at in (sizes[:, column] > alone * 2 * SLIGHT * evidence).nonzero()[0].tolist():
                pools[at].add_line(values[at][column], self._explained(column)[at], source)
        history = HistoryReasons(self.corpus, self.block, self.items, linked) if linked else None
        rest = "The usual odds, and smaller evidence" if any(rule.usual for rule in self.rules) else "Smaller evidence"
        reasons = []
        for at, (pool, whole, score) in enumerate(zip(pools, evidence.tolist(), self.scores.tolist(), strict=True)):
            entries = self._of_rules(at, pool) if self.rules else []
            if history and (own := history.of_itself(at)):
                pool.add(*own, "before" if self.block.needs else "orders", claim=-1)
            pooled, own_past = pool.entries(weak=not history), []
            if history:
                largest = max([entry.value for entry in entries + pooled], default=0.0)
                own_past = history.reasons(at, whole, largest)
                if not any(entry.value > 0 for entry in own_past + pooled):
                    pooled = pool.entries()
            reasons.append(shortlist(entries + pooled + own_past, score, whole, rest))
        return reasons

    def _of_rules(self, at: int, pool: Pool) -> list[Entry]:
        """A rule's line is a reason of its own. Those of a chance join the sources' in the pool."""
        entries = []
        for rule, value, phrases in zip(
            self.rules, self._values[at][len(self.lines) :], self._rule_phrases, strict=True
        ):
            if at in phrases and rule.topic == "rule":
                entries.append(Entry("rule", (), value, phrases[at].text, {"rule": rule.rule}))
            elif at in phrases and rule.topic:
                pool.add(value - rule.usual, phrases[at], rule.topic, claim=1 if phrases[at].facts else -1)
        return entries

    def _split(self, at: int, line: int) -> tuple[Reason, ...]:
        return split(self.corpus, self._explained(line)[at], self._values[at][line], self.shown, self._nameable)

    def _explained(self, line: int) -> dict[int, Terms]:
        if line not in self._terms:
            spoken = self.lines[line].values.nonzero()[0]
            items = self.items if len(spoken) == len(self.items) else self.items[spoken]
            terms = self.lines[line].source.explain(self.block, items)
            self._terms[line] = dict(zip(spoken.tolist(), terms, strict=True))
        return self._terms[line]

    @cached_property
    def _table(self) -> Floats:
        """Picks × lines and rules. A score is rounded, so that equal evidence ties; its largest line takes that up."""
        columns = [*(line.values for line in self.lines), *(rule.values for rule in self.rules)]
        return _rounded(
            np.array(columns, np.float64).reshape(len(columns), len(self.items)), np.array(self.scores, float)
        )

    @cached_property
    def _values(self) -> list[list[float]]:
        values: list[list[float]] = self._table.tolist()
        return values

    @cached_property
    def _headings(self) -> list[tuple[AnySource, tuple[str, str]]]:
        return [(line.source, headings_of(line.source, self.block)) for line in self.lines]

    @cached_property
    def _rule_phrases(self) -> list[dict[int, Said]]:
        worded = []
        for column, rule in enumerate(self.rules, len(self.lines)):
            spoken = rule.values.nonzero()[0]
            phrases = rule.phrases(self.items[spoken], [self._values[at][column] for at in spoken.tolist()])
            worded.append(dict(zip(spoken.tolist(), phrases, strict=True)))
        return worded

    @cached_property
    def _nameable(self) -> Mask | None:
        return None if self.block.about_item else ~self.corpus.unquoted[self.block.histories.item]

    @cached_property
    def _facts(self) -> list[Facts]:
        return self.facts() if self.facts else []


@kernel()
def _rounded(lines: Floats, scores: Floats) -> Floats:
    table = np.empty((len(scores), len(lines)))
    for pick in range(len(scores)):
        largest, rest = 0, scores[pick]
        for line in range(len(lines)):
            table[pick, line], rest = lines[line, pick], rest - lines[line, pick]
            largest = line if abs(lines[line, pick]) > abs(lines[largest, pick]) else largest
        if len(lines) and table[pick, largest]:
            table[pick, largest] += rest
    return table
