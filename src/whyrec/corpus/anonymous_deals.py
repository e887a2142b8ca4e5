"""Deals in which no tally, and no difference of two, rests on fewer than a crowd of customers."""

from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from whyrec.corpus.conditions import within
from whyrec.corpus.deals import Deals
from whyrec.rules import Condition, Range
from whyrec.runtime.arrays import Ints, Mask, only_entries, row_numbers


class _Anonymous(Deals):
    def matching(self, by_field: list[Mask]) -> Mask:
        """By the narrowest field alone: each value has a crowd, but several together may leave one deal."""
        return min(by_field, key=np.count_nonzero)

    def meeting(self, field: str, condition: Condition, notes: list[str]) -> Mask:
        """A number counts by its band, or a search over limits would find one deal's amount."""
        known = self.attributes
        if field not in known.numbers:
            return super().meeting(field, condition, notes)
        if not isinstance(condition, Range):
            return reduce(np.logical_or, (known.rows_near(field, own) for own in condition), np.zeros(len(self), bool))
        edges, numbers = np.array([-np.inf, *known.edges[field], np.inf]), known.numbers[field]
        band = edges[1:-1].searchsorted(numbers, side="right")
        low = Range(at_least=condition.at_least, above=condition.above)
        high = Range(at_most=condition.at_most, below=condition.below)
        met: Mask = ~np.isnan(numbers) & within(np.nextafter(edges[band + 1], 0), low) & within(edges[band], high)
        return met


def anonymous(deals: Deals, crowd: int) -> Deals:
    """As statistical offices publish tables: small cells are blanked, and so is a cell that would give them away."""
    customer = np.where(deals.user >= 0, deals.user, -1 - deals.deal)  # an unnamed one counts as a customer of its own
    kept = np.flatnonzero(_crowds(deals.partner, customer) >= crowd)
    last = kept[_ends_of_groups(deals.partner[kept], customer[kept], crowd)]
    order = np.argsort(last, kind="stable")
    rows, known, customer = kept[order], deals.attributes, customer[kept[order]]
    matrix, partner = known.matrix[rows], deals.partner[rows].astype(np.int64)
    row, fields = row_numbers(matrix.indptr), known.field_numbers[matrix.indices]
    cell = partner[row] * matrix.shape[1] + matrix.indices
    sizes, numbers = _crowds(cell, customer[row]), {}
    shown = sizes >= crowd
    for number, name in enumerate(known.fields):
        while True:  # with several values to a row, one more blank cell may not be enough
            blank = np.bincount(row[shown & (fields == number)], minlength=len(rows)) == 0
            telling = partner[blank][_crowds(partner[blank], customer[blank]) < crowd]
            (own,) = np.nonzero(shown & (fields == number) & np.isin(partner[row], telling))
            if not len(own):
                break
            own = own[np.lexsort((cell[own], sizes[own]))]
            shown &= ~np.isin(cell, cell[own[np.unique(partner[row[own]], return_index=True)[1]]])
        if name in known.numbers:
            numbers[name] = np.where(blank, np.nan, known.numbers[name][rows])
    attributes = replace(known, matrix=only_entries(matrix, shown), numbers=numbers)
    when: dict[str, Any] = {"time": deals.time[last[order]], "moment": deals.moment[last[order]]}
    columns = {name: getattr(deals, name)[rows] for name in ("partner", "won", "deal", "user")}
    return _Anonymous(**when, **columns, attributes=attributes, partner_count=deals.partner_count)


def _crowds(cell: Ints, customer: Ints) -> Ints:
    """For each entry, how many different customers its cell has."""
    cells, counts = np.unique(np.unique(np.array([cell, customer]), axis=1)[0], return_counts=True)
    sizes: Ints = counts[cells.searchsorted(cell)]
    return sizes


def _ends_of_groups(partner: Ints, customer: Ints, crowd: int) -> Ints:
    """A partner's deals take the date of the last of a run with a crowd of customers; the earliest join the next."""
    ends, seen = np.empty(len(partner), int), dict[int, set[int]]()
    runs: dict[int, list[list[int]]] = {}
    for row, (own, asker) in reversed(list(enumerate(zip(partner.tolist(), customer.tolist(), strict=True)))):
        if own not in runs or len(seen[own]) >= crowd:
            runs.setdefault(own, []).append([])
            seen[own] = set()
        runs[own][-1].append(row)
        seen[own].add(asker)
    for own, groups in runs.items():
        if len(seen[own]) < crowd:
            earliest = groups.pop()
            groups[-1] += earliest
        for group in groups:
            ends[group] = group[0]
    return ends
