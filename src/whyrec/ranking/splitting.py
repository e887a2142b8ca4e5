"""Split ledger lines into their terms. The terms of many lines are chosen at once, and only those get worded."""

from collections import defaultdict
from collections.abc import Sequence
from math import fsum

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.reason import Reason
from whyrec.runtime.arrays import Floats
from whyrec.sources.base import SMALLEST_CROWD, RequestBlock, Terms

_CELLS = 2**18  # in one table, so that a long list for a long history stays small
Choice = tuple[float, int, list[int]]  # the sum of a line's terms, how many are not zero, and those to show


def choose(corpus: Corpus, asker: RequestBlock, lines: Sequence[Terms], count: int) -> list[Choice]:
    """For each line, its largest terms that may be named."""
    alike: defaultdict[tuple[int, bool], list[int]] = defaultdict(list)
    for at, terms in enumerate(lines):
        alike[len(terms.values), terms.kind == "item" and not asker.about_item].append(at)
    choices: list[Choice] = [(0.0, 0, [])] * len(lines)
    for (width, of_history), places in alike.items():
        if not width:
            continue
        step = max(1, _CELLS // width)
        for some in (places[first : first + step] for first in range(0, len(places), step)):
            group = [lines[at] for at in some]
            values = np.array([terms.values for terms in group], np.float64)
            totals = values.sum(axis=1)
            agreement = values * np.sign(totals)[:, None]  # positive where a term agrees with its line
            if crowded := {row: terms.crowds for row, terms in enumerate(group) if terms.crowds is not None}:
                agreement[list(crowded)] *= np.array(list(crowded.values())) >= SMALLEST_CROWD
            if of_history:
                agreement[:, corpus.unquoted[asker.histories.item]] = 0
            shown = _shown(agreement, [terms.background for terms in group], count)
            made = zip(totals.tolist(), (values != 0).sum(axis=1).tolist(), shown, strict=True)
            for at, choice in zip(some, made, strict=True):
                choices[at] = choice
    return choices


def _shown(agreement: Floats, backgrounds: list[int], count: int) -> list[list[int]]:
    """By row the largest terms, led by one that points the same way as the line and is not mere background."""
    if agreement.shape[1] == 1:
        return [[0] if value else [] for value in agreement[:, 0].tolist()]
    rows, leads = np.arange(len(agreement)), agreement.argmax(axis=1)
    for row, background in enumerate(backgrounds):
        if background and agreement[row, background:].max() > 0:
            leads[row] = background + agreement[row, background:].argmax()
    sizes, led = np.abs(agreement), agreement[rows, leads] > 0
    sizes[rows[led], leads[led]] = np.inf
    order = np.empty((min(count, sizes.shape[1]), len(rows)), int)
    for terms in order:
        best = sizes.argmax(axis=1)
        terms[:] = np.where(sizes[rows, best] > 0, best, -1)
        sizes[rows, best] = 0
    return [terms if terms[-1] >= 0 else terms[: terms.index(-1)] for terms in order.T.tolist()]


def split(corpus: Corpus, terms: Terms, choice: Choice, value: float) -> tuple[Reason, ...]:
    """The terms, scaled in proportion to add up to `value`: those chosen, then the remainder."""
    if terms.headline and not len(terms.values):
        return ()
    total, count, shown = choice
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


def _remainder(corpus: Corpus, terms: Terms, count: int, after_others: bool) -> str:
    words, other = corpus.words, "other " * after_others
    if terms.kind == "item":
        return f"{count:,} {other}{words.item if count == 1 else words.items} in the history"
    if terms.kind == "users" and not terms.noun:
        return f"Too few {other}{words.users} to describe"
    return f"{count:,} {other}{terms.noun or 'detail'}{'s' * (count != 1)}"
