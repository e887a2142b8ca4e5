"""The reasons that point at the asker's history: a few items or families, with their terms from every source."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.ranking.combine import Line
from whyrec.reason import MOST_REFS, Entry
from whyrec.runtime.arrays import Floats, Ints, Mask
from whyrec.runtime.kernels import kernel
from whyrec.sources.base import Facts, Link, Said
from whyrec.sources.block import RequestBlock
from whyrec.sources.wording import Entries, capital, listed, same_crowd, shared_takers

SLIGHT = 0.015  # of a pick's evidence; an item that adds less is not worth naming
ENOUGH = 0.9  # of what the history adds; no more is named after that


class HistoryReasons:
    """For the picks of one list."""

    def __init__(self, corpus: Corpus, block: RequestBlock, items: Ints, lines: Sequence[tuple[Line, Floats]]) -> None:
        """Each line comes with its terms, history × picks."""
        self._corpus, self._block, self._items, self._entries = corpus, block, items.tolist(), Entries.of(corpus, block)
        past = block.histories
        sources = [line.source for line, _ in lines]
        alike = next((at for at, source in enumerate(sources) if source.topic == "likeness"), -1)
        self._likeness, terms = sources[alike] if alike >= 0 else None, np.array([own for _, own in lines], np.float32)
        values, weights = (
            np.array([line.values for line, _ in lines]),
            np.array([line.weight for line, _ in lines], float),
        )
        self._shares, self._alike, harms = _shares(terms, values, weights, alike)
        sides = np.sign(past.strength) * (block.about_item or ~corpus.unquoted[past.item])
        leading, values = _leading(self._shares, harms, sides, past.item, items.astype(np.int64), 2 * MOST_REFS)
        self._leading, self._values, self._own = leading.tolist(), values.tolist(), past.item.tolist()

    def of_itself(self, at: int) -> tuple[float, Said] | None:
        """What a pick gains from being in the history."""
        if (entry := self._leading[at][-1]) < 0:
            return None
        return self._shares.item(at, entry), Said(None, self._entries.did(entry, self._corpus.this)[0] + " before")

    def reasons(self, at: int, evidence: float, rest: float) -> list[Entry]:
        """`rest` is the largest other reason. A second five items are named only if they would rival that."""
        leading, values, slight, found = self._leading[at], self._values[at], SLIGHT * evidence, []
        total, count, reached = values[-1], 0, 0.0
        while count < 2 * MOST_REFS and values[count] > 0:
            if count and (reached >= ENOUGH * total or values[count] < slight):
                break
            count, reached = count + 1, reached + values[count]
        first = sum(values[:MOST_REFS]) if count > MOST_REFS else reached
        if first < 0.6 * total and (family := self._by_family(at, leading[:count], 1.2 * first)):
            found.append(family)
        elif count:
            found.append(self._by_items(at, leading[: min(count, MOST_REFS)], first))
            if total - first > 0.75 * max(first, rest) and reached - first > 2 * slight:
                found.append(self._by_items(at, leading[MOST_REFS:count], reached - first))
        if values[2 * MOST_REFS] and (
            against := [n for n in range(2 * MOST_REFS, 3 * MOST_REFS) if values[n] <= -slight]
        ):
            found.append(self._by_items(at, [leading[n] for n in against], sum([values[n] for n in against])))
        # Where a request says what is needed, an earlier partner is a reason only if a count links the two.
        return [entry for entry in found if "both" in entry.facts] if self._block.needs else found

    def _by_items(self, at: int, named: list[int], value: float) -> Entry:
        corpus, own = self._corpus, [self._own[entry] for entry in named]
        refs, titles = tuple(map(corpus.items.ids.__getitem__, own)), list(map(corpus.described, own))
        if self._block.about_item:
            clause, facts = self._link(at, named[0], titles[0]) or (f"this goes with {titles[0]}", {})
            return Entry("items", refs, value, capital(clause), facts)
        for lead, entry in enumerate(named):  # noqa: B007  (the first with a fact leads the sentence)
            if link := self._link(at, entry, corpus.it):
                break
        else:
            lead, link = 0, same_crowd(corpus)
        did, facts = self._entries.did(named.pop(lead), titles.pop(lead))
        also = f"; {self._block.voice.you} also {self._entries.all_done(named, titles)}" if named else ""
        return Entry("items", refs, value, f"{did}, and {link[0]}{also}", {"item": refs[lead], **facts, **link[1]})

    def _by_family(self, at: int, named: list[int], least: float) -> Entry | None:
        corpus, families = self._corpus, self._corpus.families
        if families is None or self._block.planned:
            return None
        shares = self._shares[at]
        if (itself := self._leading[at][-1]) >= 0:  # that is a reason of its own
            shares = shares.copy()
            shares[itself] = 0
        features, values, counts = _leading_families(shares, *self._by_entry)
        if not features or sum(values) <= least:
            return None
        refs, qualifiers = zip(*map(families.names.__getitem__, features), strict=True)
        phrases = [f"{count:,} {qualifier}" for qualifier, count in zip(qualifiers, counts, strict=True)]
        phrases[0] = f"{corpus.words.count_items(counts[0])} {qualifiers[0]}"
        text, facts = (
            f"{self._block.voice.You} {corpus.words.took} {listed(phrases)}",
            Facts(zip(refs, counts, strict=True)),
        )
        for own in map(self._own.__getitem__, named):
            if families.feature.item(own) in features and (
                link := shared_takers(corpus, own, self._items[at], corpus.it)
            ):
                text += f"; one was {corpus.described(own)}, and {link[0]}"
                facts |= {"item": corpus.items.ids[own], **link[1]}
                break
        return Entry("families", refs, sum(values), text, facts)

    @cached_property
    def _by_entry(self) -> tuple[Ints, Mask]:
        """Its family, and whether it counts among those taken."""
        past, families = self._block.histories, self._corpus.families
        own = np.where(self._corpus.unquoted[past.item], -1, families.feature[past.item]) if families else past.item[:0]
        return own, past.taken & (past.strength > 0)

    def _link(self, at: int, entry: int, it: str) -> Link | None:
        """How one history item leads to the pick: by those who took both, unless their likeness counts for more."""
        own, item, alike = self._own[entry], self._items[at], self._alike.item(at, entry) / self._shares.item(at, entry)
        if alike < 2 / 3 and (link := shared_takers(self._corpus, own, item, it)):
            return link
        link = self._likeness.connection(own, item, it) if self._likeness and alike > 0 else None
        if link and "word" in link[1]:  # one word in two titles may be no likeness at all
            return shared_takers(self._corpus, own, item, it) or link
        return link


@kernel()
def _shares(terms: Floats, values: Floats, weights: Floats, alike: int) -> Floats:
    """From lines × history × picks, three tables of picks × history: the terms' shares of their lines; those of the
    line `alike` alone; and what the lines would lose without them, which is less where a line has bent further.
    """
    found = np.zeros((3, terms.shape[2], terms.shape[1]))
    for line in range(len(terms)):
        for pick in range(terms.shape[2]):
            total, value, weight = 0.0, values[line, pick], weights[line]
            for entry in range(terms.shape[1]):
                total += terms[line, entry, pick]
            if total * value > 0:
                share, harm = value / total, weight * np.tanh(value / weight) / total
                for entry in range(terms.shape[1]):
                    found[0, pick, entry] += share * terms[line, entry, pick]
                    found[1, pick, entry] += share * terms[line, entry, pick] * (line == alike)
                    found[2, pick, entry] += harm * terms[line, entry, pick]
    return found


@kernel()
def _leading(shares: Floats, harms: Floats, sides: Floats, own: Ints, picks: Ints, count: int) -> tuple[Ints, Floats]:
    """By pick, entries or -1: the likes whose loss would hurt most, the dislikes that hurt most, and itself.

    Then their shares; but in the last place, the whole history's.
    """
    leading = np.full((len(picks), count + count // 2 + 1), -1)
    values = np.zeros(leading.shape)
    for pick in range(len(picks)):
        least = -np.inf  # the harm of the last of the likes
        for entry in range(len(own)):
            values[pick, -1] += shares[pick, entry]
            side = sides[entry]
            if own[entry] == picks[pick]:
                leading[pick, -1] = entry
            elif side * shares[pick, entry] > 0 and (side < 0 or harms[pick, entry] > least):
                best, harm = leading[pick, :count] if side > 0 else leading[pick, count:-1], side * harms[pick, entry]
                at = len(best)
                while at and (best[at - 1] < 0 or side * harms[pick, best[at - 1]] < harm):
                    at -= 1
                    if at + 1 < len(best):
                        best[at + 1] = best[at]
                if at < len(best):
                    best[at] = entry
                if side > 0 and best[-1] >= 0:
                    least = harms[pick, best[-1]]
        for at in range(leading.shape[1] - 1):
            values[pick, at] = shares[pick, leading[pick, at]] if leading[pick, at] >= 0 else 0
    return leading, values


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
        best.append(int(sums.argmax()))
        values.append(sums[best[-1]])
        sums[best[-1]] = 0
    return [family + first for family in best], values, [counts[family] for family in best]
