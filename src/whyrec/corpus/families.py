"""The field that groups items into families, by which a long history can be told in a few words."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyrec.corpus.attributes import Attributes, plain
from whyrec.runtime.arrays import Ints, row_numbers
from whyrec.runtime.memo import Memo

_WORDS = ("categor", "kategor", "group", "grup", "groep", "famil", "type", "tipo", "class", "department", "genre")
# A value that only says that the item fits nowhere else, in the languages that the reader knows.
_CATCH_ALL = re.compile(
    r"\b(misc|miscellaneous|unknown|un(categori[sz]|classifi|assign|specifi)ed|sonstiges?|diversen?|overige?)\b"
    r"|^(others?|various|none|n/a|divers|autres?|otros|varios|outros|diversos|altro|varie|\W*)$",
    re.IGNORECASE,
)
BEST_COUNT = 80  # with far fewer families a name says little, and with far more it gathers little
FEWEST = 8


@dataclass(frozen=True)
class Families:
    known: Attributes
    feature: Ints  # by item; -1 for one with no family
    is_kind: bool  # the field says what sort of thing an item is, so its values read well alone
    kinds: Ints  # by item, its value of the finest such field that has one for it; else -1

    @cached_property
    def names(self) -> Memo[int, tuple[str, str, str]]:
        """By family: its `ref`; and what follows a noun, as an opening that all families share and the rest."""
        known, is_kind = self.known, self.is_kind
        return Memo(lambda at: (known.ref(at), *(("in", known.values[at]) if is_kind else known.clause(at))))


def families_of(known: Attributes, sales: Ints) -> Families | None:
    """Of the categories that most sales have and that are not codes, the one whose number of values suits best."""
    found, kinds = [], []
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
            feature[np.isin(feature, [at for at in span if _CATCH_ALL.search(known.values[at])])] = -1
            found.append((not is_kind, abs(np.log(count / BEST_COUNT)), name, feature))
            kinds += [(count, name, feature)] * is_kind
    finest = np.full(len(sales), -1)
    for *_, feature in sorted(kinds):
        finest = np.where(feature >= 0, feature, finest)
    return Families(known, min(found)[-1], not min(found)[0], finest) if found else None
