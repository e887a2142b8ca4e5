"""The longest of many vectors, in rings of falling length, to find the largest products without taking them all.

No product exceeds the product of the two lengths, so a search stops at the first ring that could not matter.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from whyrec.runtime.arrays import Floats, Ints

ENDS = (1024, 4096, 16_384)  # how many vectors the rings hold, up to each one
BLOCK = 64  # BLAS rounds the odd columns at the end in another way, so it gets whole blocks, and twins still tie
SLACK = 1.001  # far more than rounding can add to a product


@dataclass(frozen=True)
class Ring:
    columns: Ints
    vectors: Floats  # dimensions × columns, filled up to whole blocks
    beyond: float  # the greatest length outside this ring and those before it

    def products(self, rows: Floats) -> Floats:
        """One row at a time, as a matrix product would round each in a way that depends on the others."""
        products: Floats = np.matmul(rows[:, None, :], self.vectors)[:, 0, : len(self.columns)]
        return products


@dataclass(frozen=True)
class Rings:
    rings: list[Ring]
    places: Ints  # by column, its place in all the rings laid end to end, or a greater number

    @staticmethod
    def of(vectors: Floats) -> "Rings":
        """`vectors` is dimensions × columns. Equal vectors go to the same ring."""
        lengths = np.sqrt(np.einsum("fi,fi->i", vectors, vectors))
        order = np.argsort(-lengths)
        falling = np.append(lengths[order], 0)
        ends = {int(np.count_nonzero(falling > falling[min(end, len(order))])) for end in ENDS}
        rings, places = [], np.full(len(order), len(order), np.int32)
        for first, last in pairwise(sorted({0, *ends})):
            columns = np.sort(order[first:last])
            held = np.zeros((len(vectors), -(-len(columns) // BLOCK) * BLOCK), np.float32)
            held[:, : len(columns)], places[columns] = vectors.take(columns, axis=1), np.arange(first, last)
            rings.append(Ring(columns, held, float(falling[last])))
        return Rings(rings, places)

    def all_products(self, row: Floats, vectors: Floats) -> Floats:
        """With every column of `vectors`; for those in the rings, the very numbers that `largest` finds."""
        products = np.zeros(vectors.shape[1], np.float32)
        if not self.rings or self.rings[-1].beyond:
            whole = len(products) // BLOCK * BLOCK
            np.matmul(row, vectors[:, :whole], out=products[:whole])
            np.matmul(row, vectors[:, -BLOCK:], out=products[-BLOCK:])
        for ring in self.rings:
            products[ring.columns] = ring.products(row[None])[0]
        return products

    def largest(self, rows: Floats, count: int, barred: tuple[Ints, Ints]) -> tuple[Ints, Floats]:
        """Rows × `count`, in no order: the columns with the largest products, and those products.

        `barred` holds pairs of a row and a column. A row has only zeros if the rings cannot settle it.
        """
        columns, best = np.zeros((len(rows), count), int), np.zeros((len(rows), count), np.float32)
        reach, searching, first = SLACK * np.linalg.norm(rows, axis=1), np.arange(len(rows)), 0
        barred_rows, barred_places = barred[0], self.places.take(barred[1])
        for ring in self.rings:
            products = np.hstack((best[searching], ring.products(rows[searching])))
            here = barred_places < first + len(ring.columns)
            products[searching.searchsorted(barred_rows[here]), barred_places[here] + (count - first)] = 0
            kept = products.argpartition(-count, axis=1)[:, -count:]
            earlier = columns[searching[:, None], np.minimum(kept, count - 1)]
            columns[searching] = np.where(kept < count, earlier, ring.columns.take(kept - count, mode="clip"))
            best[searching] = products[np.arange(len(kept))[:, None], kept]
            unsettled = best.min(axis=1) <= reach * ring.beyond
            if not ring.beyond or not unsettled.any():
                return columns, best
            searching, first, later = np.flatnonzero(unsettled), first + len(ring.columns), ~here
            later &= unsettled.take(barred_rows)
            barred_rows, barred_places = barred_rows[later], barred_places[later]
        best[searching] = 0
        return columns, best
