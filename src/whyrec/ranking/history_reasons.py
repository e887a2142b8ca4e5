"""The reasons that point at the asker's history: a few items or families, with their terms from every source."""

from collections.abc import Sequence

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.ranking.combine import Line
from whyrec.ranking.family_reasons import FamilyReasons
from whyrec.reason import MOST_REFS, Entry
from whyrec.runtime.arrays import Floats, Ints, Mask
from whyrec.runtime.kernels import kernel
from whyrec.sources.base import Link, Said
from whyrec.sources.block import RequestBlock
from whyrec.sources.wording import Entries, capital, same_crowd, shared_takers

SLIGHT = 0.015  # of a pick's evidence; an item that adds less is not worth naming
ENOUGH = 0.9  # of what the history adds; no more is named after that
LONG = 2 * MOST_REFS  # a longer history is told by its families, if the items have any
RELATED = 0.15  # of what an item adds: if its likeness to the pick makes up this much, a reader will see it
STRONG = 3  # times the usual rate; people who take much of everything give smaller ratios to any two items
_FAINT = frozenset(("word", "resemblance"))  # facts that mark what may be no likeness at all, and so is the last resort


class HistoryReasons:
    """For the picks of one list."""

    def __init__(self, corpus: Corpus, block: RequestBlock, items: Ints, lines: Sequence[tuple[Line, Floats]]) -> None:
        """Each line comes with its terms, history × picks."""
        self._corpus, self._block, self._items, self._entries = corpus, block, items.tolist(), Entries.of(corpus, block)
        past = block.histories
        # Last first, as `meaning` follows `content` and judges a likeness better than words in common do.
        self._likenesses = [line.source for line, _ in lines if line.source.topic == "likeness"][::-1]
        alike = np.array([line.source.topic == "likeness" for line, _ in lines])
        terms = np.array([own for _, own in lines], np.float32)
        values, weights = (
            np.array([line.values for line, _ in lines]),
            np.array([line.weight for line, _ in lines], float),
        )
        self._shares, self._alike, harms = _shares(terms, values, weights, alike)
        sides = np.sign(past.strength) * (block.about_item or ~corpus.unquoted[past.item])
        leading, values = _leading(self._shares, harms, sides, past.item, items.astype(np.int64), 2 * MOST_REFS)
        self._leading, self._values, self._own = leading.tolist(), values.tolist(), past.item.tolist()
        families = corpus.families if len(past.item) > LONG and not (block.planned or block.needs) else None
        self._families = families and FamilyReasons(corpus, families, block, items, self._shares)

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
        families = self._families if count and self._families and not self._hinges_on(at, leading[0]) else None
        if families and (family := families.reason(at, slight, first / 2)):
            found.append(family)
        elif count:
            found.append(self._by_items(at, leading[: min(count, MOST_REFS)], first))
            if total - first > 0.75 * max(first, rest) and reached - first > 2 * slight:
                found.append(self._by_items(at, leading[MOST_REFS:count], reached - first))
        if values[2 * MOST_REFS] and (
            against := [n for n in range(2 * MOST_REFS, 3 * MOST_REFS) if values[n] <= -slight]
        ):
            found.append(self._by_items(at, [leading[n] for n in against], sum([values[n] for n in against])))
        # Where a request says what is needed, an earlier partner is a reason only if a count links the two: a telling
        # one, unless the pick rests mostly on it.
        if self._block.needs:
            counted = [own for own in found if "both" in own.facts]
            return [own for own in counted if own.value > rest or self._is_strong(at, (own.text, dict(own.facts)))]
        return found

    def _by_items(self, at: int, named: list[int], value: float) -> Entry:
        corpus, own = self._corpus, [self._own[entry] for entry in named]
        refs, titles = tuple(map(corpus.items.ids.__getitem__, own)), list(map(corpus.described, own))
        if self._block.about_item:
            clause, facts = self._link(at, named[0], titles[0]) or (f"this goes with {titles[0]}", {})
            return Entry("items", refs, value, capital(clause), facts)
        lead, link = self._lead(at, named)
        did, facts = self._entries.did(named.pop(lead), titles.pop(lead))
        also = f"; {self._block.voice.you} also {self._entries.all_done(named, titles)}" if named else ""
        return Entry("items", refs, value, f"{did}, and {link[0]}{also}", {"item": refs[lead], **facts, **link[1]})

    def _lead(self, at: int, named: list[int]) -> tuple[int, Link]:
        """The place among them of the item to lead a sentence, and its link.

        A true count persuades nobody if it links unrelated things. So the first that a reader would see as related
        leads; failing that, the first with a link far above the usual, and then the first with any.
        """
        least, it, weak = self._shares.item(at, named[0]) / 4, self._corpus.it, None
        for lead, entry in enumerate(named):
            share = self._shares.item(at, entry)
            is_fit = share / least >= 1 and self._is_related(at, entry, share)
            if is_fit and (link := self._link(at, entry, it)) and _FAINT.isdisjoint(link[1]):
                return lead, link
        for lead, entry in enumerate(named):
            if link := self._link(at, entry, it):
                if self._is_strong(at, link):
                    return lead, link
                weak = weak or (lead, link)
        return weak or (0, same_crowd(self._corpus))

    def _is_related(self, at: int, entry: int, share: float) -> bool:
        if (families := self._corpus.families) and (family := families.feature.item(self._items[at])) >= 0:
            return bool(families.feature.item(self._own[entry]) == family)
        return bool(self._alike.item(at, entry) / share >= RELATED)

    def _is_strong(self, at: int, link: Link | None) -> bool:
        if not link or "both" not in link[1]:
            return False
        counted, share = self._corpus.quoted, float(link[1]["both"]) / float(link[1]["of"])
        return bool(share * counted.active_users >= STRONG * counted.taker_counts.item(self._items[at]))

    def _hinges_on(self, at: int, entry: int) -> bool:
        """Whether one item of another family accounts for the pick, as a printer does for its ink."""
        return (
            (share := self._shares.item(at, entry)) > self._values[at][-1] / 3
            and not self._is_related(at, entry, share)
            and self._is_strong(at, self._link(at, entry, ""))
        )

    def _link(self, at: int, entry: int, it: str) -> Link | None:
        """How one history item leads to the pick: by those who took both, unless their likeness counts for more."""
        own, item, alike = self._own[entry], self._items[at], self._alike.item(at, entry) / self._shares.item(at, entry)
        if alike < 2 / 3 and (link := shared_takers(self._corpus, own, item, it)):
            return link
        faint = None
        for source in self._likenesses if alike > 0 else ():
            if (link := source.connection(own, item, it)) and _FAINT.isdisjoint(link[1]):
                return link
            faint = link or faint
        return shared_takers(self._corpus, own, item, it) or faint


@kernel()
def _shares(terms: Floats, values: Floats, weights: Floats, alike: Mask) -> Floats:
    """From lines × history × picks, three tables of picks × history: the terms' shares of their lines; those of the
    `alike` lines alone; and what the lines would lose without them, which is less where a line has bent further.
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
                    found[1, pick, entry] += share * terms[line, entry, pick] * alike[line]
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
