"""Who took both of two items. The smaller crowd is looked up in the larger, which is kept as a bit for each user."""

from functools import partial

import numpy as np

from whyrec.corpus.attributes import Attributes
from whyrec.corpus.histories import Histories
from whyrec.runtime.arrays import Floats, Ints, Sparse, row_of
from whyrec.runtime.kernels import kernel
from whyrec.runtime.linear import parts_of, read_only
from whyrec.runtime.memo import Memo


class Crowds:
    def __init__(self, takers: Sparse, entries: Ints, past: Histories, known: Attributes) -> None:
        """`entries` are the takers' places in the histories, and `known` describes the items."""
        self._takers, self._sizes = parts_of(takers)[:2], np.diff(takers.indptr)
        self._times = read_only(entries), read_only(past.first), read_only(past.last)
        bits = partial(_as_bits, *self._takers, takers.shape[1])
        self._bits = Memo[int, Ints](lambda item: bits(np.array([item])))
        # Crowds as whole numbers with a bit for each user, so that `&` and `bit_count` compare several at once.
        self.of_item = Memo[int, int](lambda item: int.from_bytes(bits(np.array([item]))))
        self.of_feature = Memo[int, int](lambda at: int.from_bytes(bits(row_of(known.holders, at)[0].astype(int))))

    def both(self, item: int, other: int) -> int:
        few, many = (item, other) if self._sizes.item(item) < self._sizes.item(other) else (other, item)
        return _count(*self._takers, few, self._bits[many])

    def later(self, item: int, other: int) -> int:
        """How many took `other` after they first took `item`."""
        few, many = (item, other) if self._sizes.item(item) < self._sizes.item(other) else (other, item)
        return _count_later(*self._takers, few, many, self._bits[many], few == item, *self._times)


@kernel()
def _as_bits(starts: Ints, users: Ints, width: int, items: Ints) -> Ints:
    """Who took any of the items."""
    bits = np.zeros(width // 8 + 1, np.uint8)
    for item in items:
        for user in users[starts[item] : starts[item + 1]]:
            bits[user >> 3] |= 1 << (user & 7)
    return bits


@kernel()
def _count(starts: Ints, users: Ints, few: int, bits: Ints) -> int:
    count = 0
    for user in users[starts[few] : starts[few + 1]]:
        count += bits[np.uint32(user) >> 3] >> (user & 7) & 1
    return count


@kernel()
def _count_later(
    starts: Ints,
    users: Ints,
    few: int,
    many: int,
    bits: Ints,
    few_first: bool,
    entries: Ints,
    first: Floats,
    last: Floats,
) -> int:
    count, theirs = 0, starts[many]
    for own in range(starts[few], starts[few + 1]):
        user = users[own]
        if bits[user >> 3] >> (user & 7) & 1:
            while users[theirs] < user:
                theirs += 1
            before, after = (entries[own], entries[theirs]) if few_first else (entries[theirs], entries[own])
            count += last[after] > first[before]
    return count
