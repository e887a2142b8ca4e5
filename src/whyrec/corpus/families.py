"""The field that groups items into families, by which a long history can be told in a few words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyrec.corpus.attributes import Attributes, plain
from whyrec.runtime.arrays import Ints, row_numbers
from whyrec.runtime.memo import Memo

_WORDS = ("categor", "kategor", "group", "grup", "groep", "famil", "type", "tipo", "class", "department", "genre")
BEST_COUNT = 80  # with far fewer families a name says little, and with far more it gathers little
FEWEST = 8


@dataclass(frozen=True)
class Families:
    known: Attributes
    feature: Ints  # by item; -1 for one with no family
    is_kind: bool  # the field says what sort of thing an item is, so its values read well alone
    kinds: Ints  # by item, its value of the finest such field; -1 if it has none

    @cached_property
    def names(self) -> Memo[int, tuple[str, str]]:
        """By family: its `ref`, and what follows a plural noun."""
        known, is_kind = self.known, self.is_kind
        return Memo(lambda at: (known.ref(at), f"in {known.values[at]}" if is_kind else known.qualifier(at)))


def families_of(known: Attributes, sales: Ints) -> Families | None:
    """Of the categories that most sales have and that are not codes, the one whose number of values suits best."""
    found, finest = [], (0.0, np.full(len(sales), -1))
    rows = row_numbers(known.matrix.indptr)
    for name in (name for name, kind in known.kinds.items() if kind == "category"):
        span, feature = known.span(name), np.full(len(sales), -1)
        own = (known.matrix.indices >= span.start) & (known.matrix.indices < span.stop)
        feature[rows[own]] = known.matrix.indices[own]
        shares = np.bincount(feature[feature >= 0], sales[feature >= 0], span.stop) / max(sales.sum(), 1)
        if shares.sum() < 0.8 or any(letter.isdigit() for letter in known.values[shares.argmax()]):
            continue
        if (count := np.exp(-shares[shares > 0] @ np.log(shares[shares > 0]))) >= FEWEST:
            is_kind = any(word in plain(name) for word in _WORDS)
            found.append((not is_kind, abs(np.log(count / BEST_COUNT)), name, feature))
            finest = (count, feature) if is_kind and count > finest[0] else finest
    return Families(known, min(found)[-1], not min(found)[0], finest[1]) if found else None
