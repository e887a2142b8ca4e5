"""The reasons that point at the asker's history: a few items or families, with their terms from every source."""

from collections.abc import Iterator, Sequence

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.ranking.combine import Line
from whyrec.reason import MOST_REFS, Entry
from whyrec.runtime.arrays import Floats, Ints, Mask
from whyrec.runtime.kernels import kernel
from whyrec.sources.base import Facts, Link, Said
from whyrec.sources.block import RequestBlock
from whyrec.sources.wording import Entries, capital, listed, shared_takers, what_you_did

SLIGHT = 0.015  # of a pick's evidence; an item that adds less is not worth naming
ENOUGH = 0.9  # of what the history adds; no more is named after that


class HistoryReasons:
    """For the picks of one list."""

    def __init__(self, corpus: Corpus, block: RequestBlock, items: Ints, lines: Sequence[tuple[Line, Floats]]) -> None:
        """Each line comes with its terms, history × picks."""
        self._corpus, self._block, self._items, self._lines = corpus, block, items.tolist(), lines
        past = block.histories
        self._shares, harms = np.zeros((2, len(items), len(past.item)))
        for line, terms in lines:
            values = np.array(line.values, np.float64)
            _add_terms(np.array(terms.T, np.float32, order="C"), values, float(line.weight), self._shares, harms)
        sides = np.sign(past.strength) * (block.about_item or ~corpus.unquoted[past.item])
        own, picks = np.array(past.item, np.int64), np.array(items, np.int64)
        self._leading = _leading(self._shares, harms, sides.astype(np.int64), own, picks, 2 * MOST_REFS).tolist()
        self._totals, self._entries = self._shares.sum(axis=1).tolist(), Entries(corpus, block)

    def of_itself(self, at: int) -> tuple[float, Said] | None:
        """What a pick gains from being in the history."""
        if (entry := self._leading[at][-1]) < 0:
            return None
        return self._shares.item(at, entry), Said(
            None, what_you_did(self._corpus, self._block, entry, "this") + " before"
        )

    def reasons(self, at: int, evidence: float, rest: float) -> Iterator[Entry]:
        """`rest` is the largest other reason. A second five items are named only if they would rival that."""
        shares, total, leading = self._shares[at], self._totals[at], self._leading[at]
        named, values, reached = [], [], 0.0
        for entry in leading[: 2 * MOST_REFS]:
            if entry < 0 or (named and (reached >= ENOUGH * total or shares.item(entry) < SLIGHT * evidence)):
                break
            named.append(entry)
            values.append(shares.item(entry))
            reached += values[-1]
        first = sum(values[:MOST_REFS])
        if first < 0.6 * total and (family := self._by_family(at, named)) and family.value > 1.2 * first:
            yield family
        elif named:
            yield self._by_items(at, named[:MOST_REFS], first)
            if total - first > 0.75 * max(first, rest) and (more := reached - first) > 2 * SLIGHT * evidence:
                yield self._by_items(at, named[MOST_REFS:], more)
        if disliked := [
            entry for entry in leading[2 * MOST_REFS : -1] if entry >= 0 and -shares.item(entry) >= SLIGHT * evidence
        ]:
            yield self._by_items(at, disliked, sum(map(shares.item, disliked)))

    def _by_items(self, at: int, named: list[int], value: float) -> Entry:
        entries, you = self._entries, self._block.voice.you
        refs = tuple([entries[entry].id for entry in named])
        if self._block.about_item:
            title = entries[named[0]].title
            clause, facts = self._link(at, named[0], title) or (f"this goes with {title}", {})
            return Entry("items", refs, value, capital(clause), facts)
        lead, link = next(((entry, link) for entry in named if (link := self._link(at, entry, "it"))), (named[0], None))
        clause, facts = link or ("that counts against this" if value < 0 else "that points to this", {})
        text = f"{entries[lead].did}, and {clause}"
        if len(named) > 1:
            text += f"; {you} also {entries.all_done([entry for entry in named if entry != lead])}"
        return Entry("items", refs, value, text, {"item": entries[lead].id, **entries[lead].facts, **facts})

    def _by_family(self, at: int, named: list[int]) -> Entry | None:
        corpus, past, families = self._corpus, self._block.histories, self._corpus.families
        if families is None or self._block.planned:
            return None
        of_entry = families.feature[past.item]
        features, values, counts = _leading_families(self._shares[at], of_entry, past.taken & (past.strength > 0))
        if not features:
            return None
        refs, words = tuple([families.known.ref(feature) for feature in features]), corpus.words
        phrases = [f"{count:,} {families.qualifier(feature)}" for feature, count in zip(features, counts, strict=True)]
        phrases[0] = f"{words.count_items(counts[0])} {families.qualifier(features[0])}"
        text, facts = f"{self._block.voice.You} {words.took} {listed(phrases)}", Facts(zip(refs, counts, strict=True))
        for entry in named:
            own = self._entries[entry]
            if of_entry.item(entry) in features and (link := shared_takers(corpus, own.item, self._items[at], "it")):
                text += f"; one was {own.title}, and {link[0]}"
                facts |= {"item": own.id, **link[1]}
                break
        return Entry("families", refs, sum(values), text, facts)

    def _link(self, at: int, entry: int, it: str) -> Link | None:
        """How one history item leads to the pick: by those who took both, unless their likeness counts for more."""
        own, item = self._entries[entry].item, self._items[at]
        link = shared_takers(self._corpus, own, item, it)
        for line, terms in self._lines:
            if line.source.topic == "likeness" and (term := terms.item(entry, at)) and line.values.item(at):
                share = line.values.item(at) * term / terms[:, at].sum()
                if link is None or share / self._shares.item(at, entry) > 2 / 3:
                    return line.source.connection(own, item, it) or link
        return link


@kernel()
def _add_terms(terms: Floats, values: Floats, weight: float, shares: Floats, harms: Floats) -> None:
    """Picks × history: each term's share of its line, and what the line would lose without it, since it bends."""
    for pick in range(len(values)):
        total = 0.0
        for term in terms[pick]:
            total += term
        if total * values[pick] > 0:
            share, harm = values[pick] / total, weight * np.tanh(values[pick] / weight) / total
            for entry in range(terms.shape[1]):
                shares[pick, entry] += share * terms[pick, entry]
                harms[pick, entry] += harm * terms[pick, entry]


@kernel()
def _leading(shares: Floats, harms: Floats, sides: Ints, own: Ints, picks: Ints, count: int) -> Ints:
    """By pick, entries or -1: the likes whose loss would hurt most, the dislikes that hurt most, and itself."""
    leading = np.full((len(picks), count + count // 2 + 1), -1)
    for pick in range(len(picks)):
        for entry in range(len(own)):
            side = sides[entry]
            if own[entry] == picks[pick]:
                leading[pick, -1] = entry
            elif side * shares[pick, entry] > 0:
                best, harm = leading[pick, :count] if side > 0 else leading[pick, count:-1], side * harms[pick, entry]
                at = len(best)
                while at and (best[at - 1] < 0 or side * harms[pick, best[at - 1]] < harm):
                    at -= 1
                    if at + 1 < len(best):
                        best[at + 1] = best[at]
                if at < len(best):
                    best[at] = entry
    return leading


@kernel()
def _leading_families(shares: Floats, families: Ints, taken: Mask) -> tuple[list[int], list[float], list[int]]:
    """Those that add most, with what they add and how many items of each were taken."""
    first = families.max() + 1
    for family in families:
        first = family if 0 <= family < first else first
    sums, counts = np.zeros(families.max() + 2 - first), np.zeros(families.max() + 2 - first, np.int64)
    for entry in range(len(shares)):
        if families[entry] >= 0:
            sums[families[entry] - first] += shares[entry]
            counts[families[entry] - first] += taken[entry]
    sums *= counts > 0
    best, values = [0][:0], [0.0][:0]
    while len(best) < MOST_REFS and sums.max() > (values[0] / 20 if values else 0):
        best.append(sums.argmax())
        values.append(sums[best[-1]])
        sums[best[-1]] = 0
    return [family + first for family in best], values, [counts[family] for family in best]
