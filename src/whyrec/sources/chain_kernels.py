"""Grow a chain for each candidate, and pick among the chains: after Rana and Bridge (2017)."""

import numpy as np

from whyrec.runtime.arrays import Floats, Ints, Mask
from whyrec.runtime.kernels import kernel

TIE = 1e-9  # sums that differ by less are equal, whatever order they were added in


@kernel()
def grow(
    candidates: Ints,
    starts: Ints,
    keywords: Ints,
    likes: Ints,
    holder_starts: Ints,
    holders: Ints,
    linked: Mask,
    least_link: float,
    least_reward: float,
    members: Ints,
    rewards: Floats,
) -> None:
    """Fill `members` and `rewards`, which are candidates × the longest chain, from the candidate outwards.

    `starts` and `keywords` list each item's keywords; `holder_starts` and `holders` each keyword's likes.
    A member is a place in `likes`, and the earlier place wins a tie. `linked` is likes × likes.
    """
    sizes = starts[likes + 1] - starts[likes]
    shares = 1.0 / np.maximum(sizes, 1)
    new = np.zeros(len(likes), np.int32)  # by like, the candidate's keywords that it has and the chain lacks
    lacked_by = np.full(len(holder_starts), -1, np.int64)  # by keyword, the candidate whose chain lacks it
    for row, candidate in enumerate(candidates):
        size = starts[candidate + 1] - starts[candidate]
        own_share = 1.0 / max(size, 1)
        new[:] = 0
        for keyword in keywords[starts[candidate] : starts[candidate + 1]]:
            lacked_by[keyword] = row
            for entry in range(holder_starts[keyword], holder_starts[keyword + 1]):
                new[holders[entry]] += 1
        last, left = -1, size
        for step in range(members.shape[1]):
            best, most = -1, least_reward
            for like in range(len(likes) if left else 0):
                reward = new[like] * (own_share + shares[like])
                if reward > most + TIE and likes[like] != candidate:
                    first_link = last < 0 and new[like] / (size + sizes[like] - new[like]) > least_link
                    if first_link or (last >= 0 and linked[last, like]):
                        best, most = like, reward
            if best < 0:
                break
            members[row, step], rewards[row, step] = best, most
            last, left = best, left - new[best]
            for keyword in keywords[starts[likes[best]] : starts[likes[best] + 1]]:
                if left and lacked_by[keyword] == row:
                    lacked_by[keyword] = -1
                    for entry in range(holder_starts[keyword], holder_starts[keyword + 1]):
                        new[holders[entry]] -= 1


@kernel()
def pick(members: Ints, rewards: Floats, contenders: Ints, like_count: int) -> Mask:
    """For each member of each chain, whether no chain picked before that one has it.

    Chains are picked best first among `contenders`, where the earlier wins a tie. Only a pick with a fresh member
    changes what the others are worth, so `like_count` picks settle the whole order.
    """
    fresh = members >= 0
    lengths, totals = fresh.sum(axis=1), rewards.sum(axis=1)
    used = np.zeros(like_count, np.bool_)
    settled = np.zeros(len(members), np.bool_)
    waiting, count = contenders.copy(), len(contenders)
    while count:
        best, most, kept = -1, 0.0, 0
        for row in waiting[:count]:
            unused = 0
            for step in range(lengths[row]):
                unused += not used[members[row, step]]
            if unused:
                waiting[kept] = row
                kept += 1
                worth = (totals[row] + unused) / (lengths[row] + 1)
                if worth > most + TIE:
                    best, most = row, worth
        count = kept
        if best >= 0:
            settled[best] = True
            for step in range(lengths[best]):
                fresh[best, step] = not used[members[best, step]]
                used[members[best, step]] = True
    for row in np.flatnonzero(~settled):
        fresh[row] = False
    return fresh
