"""What the asker's own contacts think, each weighted by their influence on the asker.

The idea is Lombardi and Vernero's (2017); the formulas are our own.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar, Self

import numpy as np
from pydantic import Field
from scipy.sparse import vstack

from whyrec.corpus.corpus import Corpus, Training
from whyrec.corpus.histories import Histories
from whyrec.corpus.recent import with_events
from whyrec.options import Options
from whyrec.runtime.arrays import Floats, Ints, Sparse, gather, row_numbers, row_of, with_values
from whyrec.runtime.linear import submatrix
from whyrec.sources.base import Choices, Said, Source, Terms, lacks_likes
from whyrec.sources.block import RequestBlock, Voice

NEUTRAL = 0.5  # an opinion above this is positive
ALL = slice(None)


class SocialSettings(Options):
    likeness: float = Field(0.5, ge=0, le=1, description="Shared taste's part in influence; the rest is closeness.")


def opinions_of(corpus: Corpus, past: Histories, entries: Ints | slice = ALL) -> Floats:
    """By entry, from 0 to 1. A rating has its place on the scale; taking more of a thing is liking it more."""
    rating, intensity = past.rating[entries], past.intensity[entries]
    opinions: Floats = NEUTRAL + NEUTRAL * past.strength[entries] * past.held[entries] * intensity / (intensity + 0.25)
    low, high = corpus.signals.scale
    opinions = np.where(np.isnan(rating), opinions, ((rating - low) / (high - low)).clip(0, 1))
    return opinions.clip(1e-6)  # an entry of exactly 0 would pass for no opinion


def _matrix(corpus: Corpus, past: Histories) -> Sparse:
    opinions = past.matrix(opinions_of(corpus, past) * past.held, len(corpus.items)).copy()
    opinions.eliminate_zeros()
    return opinions


@dataclass(frozen=True)
class Circle:
    """An asker's contacts."""

    users: Ints
    similarity: Floats  # the cosine of their opinions and the asker's
    relevance: Floats  # the link's strength against the asker's strongest, or the overlap of their contacts
    influence: Floats
    opinions: Sparse  # contacts × items, as they stand now

    @property
    def leanings(self) -> Sparse:
        return with_values(self.opinions, 2 * (self.opinions.data - NEUTRAL))


@dataclass(frozen=True)
class Social(Source[SocialSettings]):
    """The sum of the contacts' positive and negative opinions, over the influence of all contacts.

    An opinion runs from 0 to 1, and counts as 2 × opinion − 1. Influence mixes the cosine of two users' opinions with
    closeness: the link's strength over the asker's strongest or, if all are equal, the overlap of their contacts.
    Private contacts are left out of the score as well as the reasons.
    """

    opinions: Sparse  # users × items

    name = "social"
    topic = "contacts"
    also = ("so did", "so did")
    anonymity = "always"
    axes: ClassVar = {"opinions": ["user", "item"]}
    Settings = SocialSettings
    heading = "{Your} contacts like it"
    heading_against = "{Your} contacts dislike it"
    reads = "asker"
    default_weight = 0.2
    per_person = ("opinions",)
    query_settings = ("likeness",)

    @classmethod
    def missing(cls, data: Training) -> str | None:
        return lacks_likes(data) or (None if data.corpus.links.nnz else "links between users")

    @classmethod
    def choices(cls, data: Training) -> Choices:
        return {"likeness": (0.5, [0, 0.5, 0.9, 1])}

    @classmethod
    def learn(cls, data: Training, settings: SocialSettings) -> Self:
        return cls(data.corpus, settings, _matrix(data.corpus, data.corpus.histories))

    def _opinions_now(self, users: Ints, block: RequestBlock) -> Sparse:
        """These users' rows, with their events since the fit."""
        corpus, fitted = self.corpus, self.opinions[users]
        added = {at: own for at, user in enumerate(users.tolist()) if (own := block.added.get(corpus.users.ids[user]))}
        if not added:
            return fitted
        rows = [_matrix(corpus, with_events(corpus, users.item(at), own).history) for at, own in added.items()]
        order = np.arange(len(users))
        order[list(added)] = len(users) + np.arange(len(added))
        return vstack([fitted, *rows], format="csr")[order]

    def circle(self, block: RequestBlock, row: int = 0) -> Circle:
        """Private contacts are left out: with few contacts, even a sum would give one away."""
        links, user = self.corpus.links, int(block.users[row])
        linked, strengths = row_of(links, user) if user >= 0 else (np.zeros(0, int), np.zeros(0))
        present = ~np.isin(linked, block.erased)
        linked, strengths = linked[present], strengths[present]
        usable = ~self.corpus.private[linked]
        users = linked[usable]
        opinions = self._opinions_now(users, block)
        if not len(users):
            return Circle(users, np.zeros(0), np.zeros(0), np.zeros(0), opinions)
        past = block.histories.take(np.array([row]))
        own = np.zeros(len(self.corpus.items), np.float32)
        own[past.item] = opinions_of(self.corpus, past) * past.held
        lengths = np.sqrt(opinions.power(2).sum(axis=1))
        similarity = opinions @ own / (lengths * np.sqrt(np.sum(own[past.item] ** 2))).clip(1e-9)
        if self._has_strengths:
            relevance = strengths[usable] / strengths.max()
        else:
            relevance = self._overlaps(np.append(linked, user), users, block.erased)
        likeness = self.settings.likeness
        return Circle(users, similarity, relevance, likeness * similarity + (1 - likeness) * relevance, opinions)

    @cached_property
    def _has_strengths(self) -> bool:
        return bool(np.ptp(self.corpus.links.data))

    def _overlaps(self, own: Ints, users: Ints, erased: Ints) -> Floats:
        """Jaccard's measure of two people's contacts, each including themselves."""
        entries, starts = gather(self.corpus.links.indptr, users)
        theirs, rows = self.corpus.links.indices[entries], row_numbers(starts)
        both = 1 + np.bincount(rows, np.isin(theirs, own), len(users))
        sizes = 1 + np.bincount(rows, ~np.isin(theirs, erased), len(users))
        overlaps: Floats = both / (len(own) + sizes - both)
        return overlaps

    def score(self, block: RequestBlock) -> Floats:
        scores = np.zeros((len(block), len(self.corpus.items)), np.float32)
        for row in range(len(block)):
            circle = self.circle(block, row)
            if total := circle.influence.sum():
                scores[row] = circle.leanings.T @ (circle.influence / total).astype(np.float32)
        return scores

    def explain(self, block: RequestBlock, items: Ints) -> list[Terms]:
        circle = self.circle(block)
        shares = circle.influence / max(circle.influence.sum(), 1e-30)
        votes = shares[:, None] * submatrix(circle.leanings, np.arange(len(shares)), items)
        return [Terms("users", own, partial(self._say, block.voice, circle, own), noun="contact") for own in votes.T]

    def _say(self, voice: Voice, circle: Circle, votes: Floats, term: int) -> Said:
        """A contact is no stranger: the asker made the link."""
        users, contact = self.corpus.users, int(circle.users[term])
        verb = self.corpus.words.took if votes[term] > 0 else "disliked"
        return Said(
            users.ids[contact], f"{voice.Your} contact {users.title(contact)} {verb} this", mention=users.title(contact)
        )
