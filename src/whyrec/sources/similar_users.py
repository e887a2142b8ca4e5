"""What the people with the most similar histories took (user-based nearest neighbours)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import ClassVar, Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Training
from whyrec.corpus.user_blocks import reweighed
from whyrec.runtime.arrays import Floats, Ints, Sparse, with_values
from whyrec.runtime.kernels import kernel
from whyrec.runtime.linear import Mix, largest_positive, mixed, submatrix
from whyrec.sources.base import Choices, Said, Source, Terms, half_lives, lacks_overlap
from whyrec.sources.block import RequestBlock
from whyrec.sources.item_links import AgeingSettings, history_choices, history_mix


class SimilarUsersSettings(AgeingSettings):
    neighbours: int = Field(100, ge=1, le=5000, description="How many of the most similar users count.")
    sharpness: float = Field(2, gt=0, le=8, description="The power to which similarity counts.")


def _profiles(likes: Sparse) -> Sparse:
    audience = np.bincount(likes.indices, minlength=likes.shape[1])
    rarities = np.log1p(likes.shape[0] / audience.clip(1))

    def weighed(own: Sparse) -> Floats:
        rarity = rarities[own.indices]
        lengths = np.sqrt(with_values(own, own.data**2 * rarity).sum(axis=1))
        values: Floats = own.data * rarity / np.repeat(lengths, np.diff(own.indptr))
        return values

    return reweighed(likes, weighed)


@dataclass(frozen=True)
class SimilarUsers(Source[SimilarUsersSettings]):
    """Similarity is the cosine of two histories, in which rare items count for more.

    The score sums, over the nearest users, (cosine / best cosine)^sharpness × their aged strength for the item.
    """

    profiles: Sparse  # items × users; a column's product with a history is the cosine, but for a constant
    opinions: Sparse  # users × items, negative for a dislike

    name = "similar_users"
    topic = "crowd"
    anonymity = "never"  # the nearest user outweighs the others
    axes: ClassVar = {"profiles": ["item", "user"], "opinions": ["user", "item"]}
    Settings = SimilarUsersSettings
    heading = "What similar {users} {took}"
    heading_against = "What similar {users} disliked"
    reads = "history"
    stock = True
    per_person = ("profiles", "opinions")
    query_settings = ("memory", "emphasis", "neighbours", "sharpness")

    @classmethod
    def missing(cls, data: Training) -> str | None:
        return lacks_overlap(data)

    @classmethod
    def choices(cls, data: Training) -> Choices:
        ageing = half_lives(data, 1 / 8, [1 / 32, 1 / 16, 1 / 8, 1 / 2, 4])
        return {**history_choices(data), **ageing, "neighbours": (100, [30, 100, 300]), "sharpness": (2, [1, 2, 4])}

    @classmethod
    def learn(cls, data: Training, settings: SimilarUsersSettings) -> Self:
        corpus, past = data.corpus, data.corpus.histories
        profiles = _profiles(corpus.likes(emphasis=1)).T.tocsr()
        values = past.strength * past.held * corpus.freshness(past.last, settings.half_life_days)
        return cls(corpus, settings, profiles, past.matrix(values, len(corpus.items)))

    def neighbours(self, block: RequestBlock) -> Iterator[tuple[Ints, Floats]]:
        """By asker, the nearest users in order of place, and how much each counts. Nobody is their own neighbour."""
        starts, items, weights = history_mix(block, self.settings)
        for row, user in enumerate(block.users.tolist()):
            (closeness,) = mixed(Mix(starts[row : row + 2], items, weights), self.profiles)
            closeness[block.erased] = 0
            if user >= 0:
                closeness[user] = 0
            users = largest_positive(closeness, self.settings.neighbours)
            values = closeness[users]
            yield users, (values / values.max(initial=1e-30)) ** self.settings.sharpness

    def score(self, block: RequestBlock) -> Floats:
        nearest = list(self.neighbours(block))
        for request, own in zip(block.each(), nearest, strict=False):
            request.begun[self.name] = self, own  # for `explain`
        users, weights = zip(*nearest, strict=True)
        starts = [0, *accumulate(map(len, users))]
        return mixed(Mix.of(np.array(starts), np.concatenate(users), np.concatenate(weights)), self.opinions)

    def explain(self, block: RequestBlock, items: Ints) -> list[Terms]:
        kept = block.begun.get(self.name)
        users, weights = kept[1] if kept and kept[0] is self else next(self.neighbours(block))
        votes, crowds = _sides(submatrix(self.opinions, users, items), weights)
        return [
            Terms("users", values, partial(self._say, block, own, users, item), own)
            for item, values, own in zip(items.tolist(), votes, crowds, strict=True)
        ]

    def _say(self, block: RequestBlock, crowds: Ints, users: Ints, item: int, term: int) -> Said:
        words, count, neighbours = self.corpus.words, crowds.item(term), len(users)
        if not term and self.corpus.quoted is not self.corpus:
            count = int(np.isin(users, self.corpus.quoted.takers_of(item)).sum())
        who = f"most like {block.voice.them}"
        if block.about_item:
            who = f"keenest on {self.corpus.items.title(block.histories.item[0])}"
        some, verb = "All" if count == neighbours else f"{count:,} of the", "disliked" if term else words.took
        text = f"{some} {neighbours:,} {words.users} {who} {verb} {self.corpus.this}"
        return Said(None, text, {"users": count, "of": neighbours})


@kernel()
def _sides(opinions: Floats, weights: Floats) -> tuple[Floats, Ints]:
    """Items × (for, against): the neighbours' votes, and how many cast them."""
    votes, crowds = np.zeros((opinions.shape[1], 2), np.float32), np.zeros((opinions.shape[1], 2), np.int64)
    for user in range(len(weights)):
        for item in range(opinions.shape[1]):
            vote = opinions[user, item] * weights[user]
            if vote:
                votes[item, int(vote < 0)] += vote
                crowds[item, int(vote < 0)] += 1
    return votes, crowds
