"""Why one item is ahead of another: the difference of their ledgers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import fsum

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.errors import QueryError
from whyrec.explain.answer import Answer
from whyrec.explain.shares import line_shares
from whyrec.explain.why import standing_of
from whyrec.query import Query
from whyrec.ranking.combine import Line
from whyrec.ranking.engine import Engine
from whyrec.ranking.ledger import TERMS_SHOWN, headings_of, write_ledgers
from whyrec.ranking.ranking import Ranking
from whyrec.ranking.rerank import DECIMALS
from whyrec.reason import Entry, Reason
from whyrec.result import reasons_of
from whyrec.runtime.arrays import Floats, Ints, largest
from whyrec.sources.block import RequestBlock
from whyrec.sources.wording import what_you_did
from whyrec.tabular import Cells


@dataclass(frozen=True)
class Place(Answer):
    item: str
    title: str
    rank: int | None  # among all that could be listed; None if it could not be
    score: float

    @staticmethod
    def of(corpus: Corpus, ranking: Ranking, item: int, rank: int | None) -> "Place":
        return Place(corpus.items.ids[item], corpus.items.title(item), rank, float(ranking.scores[item]))


@dataclass(frozen=True, repr=False)
class Comparison(Answer):
    """`why.value` is a's score less b's. A positive part favours a, and a negative one b."""

    a: Place
    b: Place
    text: str
    why: Reason
    notes: tuple[str, ...]

    derived = ("gap",)

    @property
    def gap(self) -> float:
        return self.why.value

    def _cells(self) -> Cells:
        return self.why._cells()

    def rows(self) -> list[str | Reason]:
        return [self.text, self.why]


def compare(engine: Engine, a: str, b: str, query: Query) -> Comparison:
    corpus = engine.corpus
    pair = corpus.items.place(a), corpus.items.place(b)
    if pair[0] == pair[1]:
        raise QueryError(f"Both are {corpus.items.named(pair[0])}. Name two different items.")
    ranking = engine.rank(query)
    places, notes = [], list(ranking.notes)
    for item in pair:
        rank, verdict = standing_of(engine, ranking, item)
        places.append(Place.of(corpus, ranking, item, rank))
        notes += () if rank else verdict
    why = difference(corpus, ranking, *pair)
    text = " ".join([_verdict(places[0], places[1], why.value), *contrast(engine, ranking, *pair)])
    return Comparison(places[0], places[1], text, why, tuple(notes))


def contrast(engine: Engine, ranking: Ranking, a: int, b: int) -> list[str]:
    """A sentence in favour of each: of its own reasons, the one that the other item is furthest from matching."""
    ledgers = engine.ledgers(ranking, np.array([a, b]), "short")
    reasons = [[entry for entry in reasons_of(ledger) if entry.kind != "remainder"] for ledger in ledgers]
    sentences = []
    for own, other in ((0, 1), (1, 0)):
        # What counts against the other favours this one too. The asker's activity is the same for both.
        choices = [
            (_edge(entry, reasons[1 - side]), side, entry)
            for side, sign in ((own, 1), (other, -1))
            for entry in reasons[side]
            if sign * entry.value > 0 and entry.kind != "activity"
        ]
        if choices:
            _, side, entry = max(choices, key=lambda choice: choice[0])
            text = entry.text.removeprefix("Against it: ").removesuffix(".")
            sentences.append(f"{'For' if side == own else 'Against'} {ledgers[side].text}: {text}.")
    return sentences


def _edge(entry: Entry, others: Sequence[Entry]) -> tuple[bool, float]:
    """Its lead over the other item's reasons of its kind; with no lead, its size."""
    alike = [other.value for other in others if other.kind == entry.kind and other.value * entry.value > 0]
    lead = abs(entry.value) - max(map(abs, alike), default=0.0)
    return (True, lead) if lead > 0 else (False, abs(entry.value))


def amount(gap: float) -> str:
    """Two decimals, unless they would show a real gap as none."""
    return f"{abs(gap):.2f}" if abs(gap) >= 0.005 else f"{abs(gap):.{DECIMALS}f}".rstrip("0")


def _verdict(a: Place, b: Place, gap: float) -> str:
    first, second = (f"{side.title} ({f'rank {side.rank:,}' if side.rank else 'not listed'})" for side in (a, b))
    if not gap:
        return f"{first} and {second} have the same score, and ties go by id."
    return f"{first} scores {amount(gap)} {'more' if gap > 0 else 'less'} than {second}."


def difference(corpus: Corpus, ranking: Ranking, a: int, b: int) -> Reason:
    """A tree that adds up to a's score less b's."""
    pair, level = np.array([a, b]), ranking.request.query.explain
    gap = round(float(ranking.scores[a] - ranking.scores[b]), DECIMALS)
    title = f"{corpus.items.title(a)} less {corpus.items.title(b)}"
    if level == "score":
        return Reason("total", None, gap, title)
    parts = [_line(corpus, ranking, line, pair) for line in ranking.lines if line.values[pair].any()]
    for rule in ranking.adjustments:
        if value := float(rule.values[a] - rule.values[b]):
            subject = a if abs(rule.values[a]) > abs(rule.values[b]) else b
            text = f"{corpus.items.title(subject)}: {rule.text}"
            if rule.values[pair].all():  # the value is what is left of two moves, and is neither item's own
                text = f"Both: {rule.text} ({rule.values[a]:z.2f} against {rule.values[b]:z.2f})"
            parts.append(Reason("rule", rule.rule, value, text))
    return summing_to(gap, title, parts)


def summing_to(total: float, text: str, parts: Sequence[Reason]) -> Reason:
    """Scores are rounded. As in a ledger, the largest part takes up the difference."""
    ordered = sorted(parts, key=lambda part: -part.value)
    return _nudged(Reason("total", None, fsum(part.value for part in parts), text, tuple(ordered)), total)


def _nudged(reason: Reason, value: float) -> Reason:
    parts = list(reason.parts)
    if parts:
        at = max(range(len(parts)), key=lambda at: abs(parts[at].value))
        parts[at] = _nudged(parts[at], value - fsum(part.value for part in parts[:at] + parts[at + 1 :]))
    return replace(reason, value=value, parts=tuple(parts))


def _line(corpus: Corpus, ranking: Ranking, line: Line, pair: Ints) -> Reason:
    block, level = ranking.request.block, ranking.request.query.explain
    values = line.values[pair].astype(np.float64)
    gap = float(values[0] - values[1])
    if (shares := line_shares(line, block, pair)) is not None and not block.about_item:
        parts = tuple(_by_history(corpus, block, shares, gap, TERMS_SHOWN[level]))
    else:
        ledgers = write_ledgers(corpus, block, pair, values, [line.at(pair)], [], level)
        sides = zip(pair, ledgers, (1, -1), strict=True)
        parts = tuple(_side(corpus.items.ids[item], ledger, sign) for item, ledger, sign in sides if ledger.parts)
    heading = _heading(corpus, block, line, pair)
    return Reason("source", line.source.name, gap, heading, parts, {"a": float(values[0]), "b": float(values[1])})


def _heading(corpus: Corpus, block: RequestBlock, line: Line, pair: Ints) -> str:
    """The heading of the larger of the two lines, which decides the sign of their difference, and whose it is."""
    main, other = sorted(pair.tolist(), key=lambda item: -abs(line.values[item]))
    heading = headings_of(line.source, block)[bool(line.values[main] < 0)]
    if line.values[main] == line.values[other]:
        return f"{heading} (equally true of both)"
    both = line.values[main] * line.values[other] > 0
    return f"{heading} ({'truer' if both else 'true'} of {corpus.items.title(main)})"


def _by_history(corpus: Corpus, block: RequestBlock, shares: Floats, gap: float, count: int) -> Iterator[Reason]:
    own, gaps = block.histories.item, shares[:, 0] - shares[:, 1]
    sizes = np.abs(gaps) * ~corpus.unquoted[own]
    shown = [entry for entry in largest(sizes, count).tolist() if sizes[entry]]
    for entry in shown:
        for_a, for_b = shares[entry].tolist()
        did = what_you_did(corpus, block, entry, corpus.items.title(own[entry]))
        text = f"{did} ({for_a:z.2f} against {for_b:z.2f})"
        yield Reason("item", corpus.items.ids[own[entry]], float(gaps[entry]), text, (), {"a": for_a, "b": for_b})
    rest = gap - fsum(gaps[shown])
    if others := int(np.count_nonzero(gaps)) - len(shown):
        noun = corpus.words.item if others == 1 else corpus.words.items
        yield Reason("remainder", None, rest, f"{others:,} {'other ' * bool(shown)}{noun} in the history")
    elif abs(rest) > 1e-6 * np.abs(gaps).sum():
        yield Reason("remainder", None, rest, "Evidence that nearly cancels out")


def _side(item: str, ledger: Reason, sign: int) -> Reason:
    """One item's line, where its terms do not pair off with the other's."""
    (line,) = ledger.parts
    if not line.facts and len(line.parts) == 1:
        line = line.parts[0]
    # Negated, what counts against the second item is a plus, so the sign alone would mislead.
    whose = f"{'Against' if line.value < 0 else 'For'} {ledger.text}"
    text = f"{whose}: {line.text}" if line.facts or not line.parts else whose
    terms = tuple(
        replace(term, text=f"{'Against' if term.value < 0 else 'For'} it: {term.text}")
        if term.value * line.value < 0
        else term
        for term in line.parts
    )
    return scaled(Reason("total", item, line.value, text, terms, line.facts), sign)


def scaled(reason: Reason, factor: float) -> Reason:
    return replace(reason, value=factor * reason.value, parts=tuple(scaled(part, factor) for part in reason.parts))
