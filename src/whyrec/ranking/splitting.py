"""Split a ledger's line into its largest terms and a remainder. Only those shown get worded."""

from math import fsum

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.reason import Reason
from whyrec.runtime.arrays import Floats, Mask
from whyrec.runtime.kernels import kernel
from whyrec.sources.base import SMALLEST_CROWD, Terms

_ALL = np.zeros(0, bool)


def split(corpus: Corpus, terms: Terms, value: float, most: int, history: Mask | None) -> tuple[Reason, ...]:
    """The terms, scaled in proportion to add up to `value`. `history` marks the entries that may be named."""
    if terms.headline and not len(terms.values):
        return ()
    nameable = _ALL if terms.crowds is None else terms.crowds >= SMALLEST_CROWD
    if terms.kind == "item" and history is not None:
        nameable = history & nameable if len(nameable) else history
    total, count, shown = _largest_terms(np.array(terms.values, np.float64), nameable, terms.background, most)
    if total * value <= 0:  # they cancel to within rounding, so there is no proportion to keep
        return (Reason("remainder", None, value, "Evidence that nearly cancels out"),)
    parts = []
    for term in shown:
        said = terms.say(term)
        parts.append(Reason(terms.kind, said.ref, terms.values.item(term) * value / total, said.text, (), said.facts))
    if others := count - len(parts):
        rest = value - fsum([part.value for part in parts])
        parts.append(Reason("remainder", None, rest, _remainder(corpus, terms, others, bool(parts))))
    return tuple(parts)


@kernel()
def _largest_terms(values: Floats, nameable: Mask, background: int, most: int) -> tuple[float, int, list[int]]:
    """Their sum, how many are not 0, and those to show: led by one that agrees with the line and is no background."""
    total, count = 0.0, 0
    for value in values:
        total, count = total + value, count + (value != 0)
    lead, strongest = -1, 0.0
    for at in range(len(values)):
        values[at] *= np.sign(total) * (not len(nameable) or nameable[at])
        if values[at] > (0.0 if lead < background <= at else strongest):
            lead, strongest = at, values[at]
    shown = [lead] * int(lead >= 0)
    while len(shown) < most:
        if shown:
            values[shown[-1]] = 0
        lead, strongest = -1, 0.0
        for at in range(len(values)):
            if abs(values[at]) > strongest:
                lead, strongest = at, abs(values[at])
        if lead < 0:
            break
        shown.append(lead)
    return total, count, shown


def _remainder(corpus: Corpus, terms: Terms, count: int, after_others: bool) -> str:
    words, other = corpus.words, "other " * after_others
    if terms.kind == "item":
        return f"{count:,} {other}{words.item if count == 1 else words.items} in the history"
    if terms.kind == "users" and not terms.noun:
        return f"Too few {other}{words.users} to describe"
    return f"{count:,} {other}{terms.noun or 'detail'}{'s' * (count != 1)}"
