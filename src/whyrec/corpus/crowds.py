"""Who took both of two items, where users are so many that an array with a number for each would be slow."""

import numpy as np

from whyrec.runtime.arrays import Ints, Sparse, row_of
from whyrec.runtime.memo import Memo

MANY_USERS = 30_000
BITS_A_SEARCH = 1000  # looking one person up in a crowd takes as long as comparing about so many users' bits
_ONE = np.uint64(1)


class Crowds:
    """A small crowd is looked up in the other. Two large ones are compared as bits, one a user."""

    def __init__(self, takers: Sparse) -> None:
        self._takers, self._bits = takers, Memo(self._as_bits)

    def count(self, item: int, other: int) -> int:
        if self._either_small(item, other):
            return len(self._searched(item, other)[0])
        return int(np.bitwise_count(self._bits[item][0] & self._bits[other][0]).sum())

    def overlap(self, item: int, other: int) -> tuple[Ints, Ints]:
        """For each person who took both, their entries in `takers`: under `item`, and under `other`."""
        if self._either_small(item, other):
            return self._searched(item, other)
        both = self._bits[item][0] & self._bits[other][0]
        users = np.flatnonzero(np.unpackbits(both.view(np.uint8), bitorder="little").view(bool))
        word, lower = users >> 6, (_ONE << (users & 63).view(np.uint64)) - _ONE
        own, theirs = (
            before.take(word) + np.bitwise_count(words.take(word) & lower)
            for words, before in (self._bits[item], self._bits[other])
        )
        return own, theirs

    def _size(self, item: int) -> int:
        return int(self._takers.indptr.item(item + 1) - self._takers.indptr.item(item))

    def _either_small(self, item: int, other: int) -> bool:
        return min(self._size(item), self._size(other)) * BITS_A_SEARCH < self._takers.shape[1]

    def _searched(self, item: int, other: int) -> tuple[Ints, Ints]:
        if self._size(item) > self._size(other):
            return self._searched(other, item)[::-1]
        few, many = row_of(self._takers, item)[0], row_of(self._takers, other)[0]
        places = many.searchsorted(few)
        (found,) = (many.take(places, mode="clip") == few).nonzero()
        return self._takers.indptr[item] + found, self._takers.indptr[other] + places[found]

    def _as_bits(self, item: int) -> tuple[Ints, Ints]:
        """Words of 64 users, and the entry at which each word's takers start."""
        took = np.zeros(-(-self._takers.shape[1] // 64) * 64, bool)
        took[row_of(self._takers, item)[0]] = True
        words = np.packbits(took, bitorder="little").view("<u8").copy()  # a view would hide its size from the memo
        counts, starts = np.bitwise_count(words), self._takers.indptr
        return words, counts.cumsum(dtype=starts.dtype) - counts + starts[item]
