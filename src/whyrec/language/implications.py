"""Synonyms that the data teaches: words of deals' texts that nearly always come with one value of another field."""

import numpy as np

from whyrec.corpus.deals import Deals
from whyrec.language.english import stem
from whyrec.language.lexicon import Term
from whyrec.language.trades import GENERAL_WORK

FEWEST, SURE, LIFT = 4, 0.7, 2  # deals with both; their smoothed share of those with the word; times the usual share


def implications(deals: Deals) -> dict[str, list[tuple[float, Term]]]:
    """By word, each value that it implies, and how surely."""
    known = deals.attributes
    kinds = np.array(list(known.kinds.values()), str)[known.field_numbers]
    kinds[list(known.unspoken)] = ""
    words, values = np.flatnonzero(kinds == "text"), np.flatnonzero(np.isin(kinds, ("category", "list")))
    if not (len(words) and len(values)):
        return {}
    held = known.matrix[np.unique(deals.deal, return_index=True)[1]].sign()
    counts, both = held.sum(axis=0), (held[:, words].T @ held[:, values]).tocoo()
    word, value = words[both.coords[0]], values[both.coords[1]]
    shares = both.data / (counts[word] + 1)
    implied: dict[str, list[tuple[float, Term]]] = {}
    for at in np.flatnonzero(
        (both.data >= FEWEST) & (shares >= SURE) & (shares >= LIFT * counts[value] / held.shape[0])
    ):
        term = Term("value", known.values[value[at]], known.field_of(value[at]))
        implied.setdefault(known.values[word[at]], []).append((float(shares[at]), term))
    return {word: own for word, own in implied.items() if stem(word) not in GENERAL_WORK}
