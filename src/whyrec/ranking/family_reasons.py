"""A long history told by families: first the pick's own, then the others that its takers share with the asker."""

from functools import reduce
from operator import and_

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.families import Families
from whyrec.reason import MOST_REFS, Entry
from whyrec.runtime.arrays import Floats, Ints, Mask
from whyrec.runtime.kernels import kernel
from whyrec.sources.base import SMALLEST_CROWD, Facts, Link
from whyrec.sources.block import RequestBlock
from whyrec.sources.wording import capital, listed, persuasive, shared_takers, some_of


class FamilyReasons:
    """For the picks of one list. `shares` is picks × history."""

    def __init__(self, corpus: Corpus, families: Families, block: RequestBlock, items: Ints, shares: Floats) -> None:
        past = block.histories
        self._corpus, self._names, self._voice, self._items = corpus, families.names, block.voice, items.tolist()
        own = np.where(corpus.unquoted[past.item], -1, families.feature[past.item])
        taken, picks = past.taken & (past.strength > 0), items.astype(np.int64)
        found = _leading(shares, own, taken, past.item, picks, families.feature[items], MOST_REFS)
        self._features, self._values, self._counts, self._examples = (table.tolist() for table in found)

    def reason(self, at: int, slight: float, least: float) -> Entry | None:
        """Only if it is worth `least`. A family that adds no more than `slight` is not named."""
        values, counts, features = self._values[at], self._counts[at], self._features[at]
        places = [place for place, value in enumerate(values) if value > slight][:MOST_REFS]
        has_own = values[0] > slight
        you = f"{self._voice.you} also" if has_own else self._voice.You
        others = self._others([features[place] for place in places[has_own:]], self._items[at], you)
        places = places if others else places[:has_own]
        if not places or (value := sum([values[place] for place in places])) < least:
            return None
        refs = tuple([self._names[features[place]][0] for place in places])
        parts = [part for part in (has_own and self._own(at, is_alone=not others), others) if part]
        facts = Facts(zip(refs, [counts[place] for place in places], strict=True))
        for _, figures in parts:
            facts |= figures
        return Entry("families", refs, value, "; ".join([text for text, _ in parts]), facts)

    def _own(self, at: int, is_alone: bool) -> Link:
        """One count of people is enough for a sentence, so only alone does this quote those who took its example."""
        corpus, words, count, example = self._corpus, self._corpus.words, self._counts[at][0], self._examples[at]
        _, opening, name = self._names[self._features[at][0]]
        like = f"{count:,} other {words.items}" if count > 1 else f"another {words.item}"
        plain = f"{capital(corpus.this)} is {'one ' * (opening != 'in')}{opening} {name}, like {like}"
        plain += f" that {self._voice.you} {words.took}"
        text = plain + (", such as" if count > 1 else ",")
        if is_alone and (link := shared_takers(corpus, example, self._items[at], "that one")):
            return f"{text} {corpus.described(example)}; {link[0]}", {"item": corpus.items.ids[example], **link[1]}
        if corpus.title(example) == corpus.title(self._items[at]):  # it would seem to cite the pick itself
            return plain, {}
        return f"{text} {corpus.title(example)}", {"item": corpus.items.ids[example]}

    def _others(self, features: list[int], item: int, you: str) -> Link | None:
        """They are named only if a count ties them to the pick: more of its takers than usual took from them all."""
        corpus, words = self._corpus.quoted, self._corpus.words
        alike = reduce(and_, map(corpus.crowds.of_feature.__getitem__, features)) if features else 0
        both, takers = (alike & corpus.crowds.of_item[item]).bit_count(), corpus.taker_counts.item(item)
        if both < SMALLEST_CROWD:
            return None
        opening, names = self._names[features[0]][1], listed([self._names[feature][2] for feature in features])
        too = f"so did {some_of(both, takers)} {words.users} who {words.took} {corpus.this}"
        text = f"{you} {words.took} {words.items} {opening} {names}, and {too}"
        ratio = both / takers / (alike.bit_count() / corpus.active_users)
        return persuasive(text, {"users": both, "takers": takers}, both / takers, ratio)


@kernel()
def _leading(
    shares: Floats, families: Ints, taken: Mask, own: Ints, picks: Ints, kin: Ints, most: int
) -> tuple[Ints, Floats, Ints, Ints]:
    """By pick, its own family and then the others that add most: their features, what they add, and how many of their
    items were taken. Last, the item of its own family that adds most. The pick itself counts in none of them.
    """
    known = families[families >= 0]
    first, last = (known.min(), known.max()) if len(known) else (0, 0)
    features, counts = np.full((len(picks), 1 + most), -1), np.zeros((len(picks), 1 + most), np.int64)
    values, examples = np.zeros((len(picks), 1 + most)), np.full(len(picks), -1)
    sums, held = np.zeros(last + 1 - first), np.zeros(last + 1 - first, np.int64)
    for pick in range(len(picks)):
        sums[:], held[:], best = 0, 0, -np.inf
        for entry in range(len(own)):
            if families[entry] >= 0 and own[entry] != picks[pick]:
                sums[families[entry] - first] += shares[pick, entry]
                held[families[entry] - first] += taken[entry]
                if families[entry] == kin[pick] and taken[entry] and shares[pick, entry] > best:
                    examples[pick], best = own[entry], shares[pick, entry]
        for at in range(len(sums)):
            sums[at] *= held[at] > 0
        for place in range(int(examples[pick] < 0), 1 + most):
            at = int(sums.argmax() if place else kin[pick] - first)
            features[pick, place], values[pick, place], counts[pick, place] = first + at, sums[at], held[at]
            sums[at] = 0
    return features, values, counts, examples
