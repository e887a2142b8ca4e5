"""For every item, the asker's contacts to enjoy it with, and the words for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.errors import QueryError, suggestion
from whyrec.packages.company import GroupPick, Member, called, opening
from whyrec.reason import Entry, Reason
from whyrec.runtime.arrays import Floats, Ints, Mask, gather, row_numbers
from whyrec.sources.block import Voice
from whyrec.sources.social import NEUTRAL, Circle, Social
from whyrec.sources.wording import abridged, listed

NAMES_SAID = 3


@dataclass(frozen=True)
class Groups:
    """An entry for each member of each item's group; by item, then the most influential first."""

    social: Social
    circle: Circle
    item: Ints
    contact: Ints  # a place in the circle
    fans: Ints  # by item, the contacts who like it, even if the group has no room for them
    complete: Mask  # by item: all who must be included like it
    sizes: Ints
    scores: Floats  # by item, the members' mean influence

    @classmethod
    def of(cls, social: Social, circle: Circle, included: Sequence[int], most: int | None) -> Self:
        count = len(social.corpus.items)
        by_influence = np.argsort(-circle.influence, kind="stable")
        entries, starts = gather(circle.opinions.indptr, by_influence)
        liked = circle.opinions.data[entries] > NEUTRAL
        item, contact = circle.opinions.indices[entries][liked], by_influence[row_numbers(starts)][liked]
        wanted = np.isin(contact, included)
        fans, complete = np.bincount(item, minlength=count), np.bincount(item, wanted, count) == len(included)
        kept = np.arange(len(item))
        if most is not None:
            queue = np.lexsort((~wanted, item))
            kept = np.sort(queue[np.arange(len(item)) - (fans.cumsum() - fans)[item[queue]] < most])
        kept = kept[np.argsort(item[kept], kind="stable")]
        item, contact = item[kept], contact[kept]
        sizes = np.bincount(item, minlength=count)
        scores = np.bincount(item, circle.influence[contact], count) / sizes.clip(1)
        return cls(social, circle, item, contact, fans, complete, sizes, scores)

    def members(self, item: int) -> Ints:
        return self.contact[slice(*self.item.searchsorted([item, item + 1]))]

    def same_as(self, item: int) -> Mask:
        """The items that have just this item's group."""
        members = self.members(item)
        common = np.bincount(self.item, np.isin(self.contact, members), len(self.sizes))
        same: Mask = (common == len(members)) & (self.sizes == len(members))
        return same

    def pick(self, item: int, rank: int, why: Reason) -> GroupPick:
        """Its text invites: `Go with Ann and Bo: both liked it`."""
        corpus, circle = self.social.corpus, self.circle
        group = [Member(corpus.users.ids[user], corpus.users.title(user)) for user in circle.users[self.members(item)]]
        names = listed(abridged([called(member.title, corpus.words) for member in group], NAMES_SAID))
        who = {1: ", who", 2: ": both"}.get(len(group), f": all {len(group):,}")
        text = f"Go with {names}{who} {corpus.words.took} it"
        takers = np.isin(circle.users, corpus.quoted.takers_of(item))
        fans = circle.opinions[:, [item]].toarray()[:, 0] > NEUTRAL
        if others := int(np.count_nonzero(takers | fans)) - len(group):
            text += f", as did {others:,} other contact{'s' * (others != 1)}"
        return GroupPick(corpus.items.ids[item], why.text, rank, why.value, why, tuple(group), text)

    def bond(self, contact: int, value: float, voice: Voice) -> Reason:
        """A term that says what most of a contact's influence comes from."""
        corpus, user = self.social.corpus, self.circle.users[contact]
        facts = {name: float(getattr(self.circle, name)[contact]) for name in ("similarity", "relevance", "influence")}
        text = f"{opening(corpus.users.title(user), corpus.words)} {self._tie(contact, voice)}"
        return Reason("users", corpus.users.ids[user], value, text, facts=facts)

    def entry(self, contact: int, vote: float, bond: float, voice: Voice) -> Entry:
        """All that one contact adds: their opinion of the item and, if they are in its group, their company."""
        corpus, own = self.social.corpus, self.bond(contact, bond, voice)
        name = opening(corpus.users.title(self.circle.users[contact]), corpus.words)
        if not bond:
            text = f"{name} {corpus.words.took} this too" if vote > 0 else f"Against it: {name} disliked this"
            return Entry("contacts", (own.ref or "",), vote, text, {})
        text = f"{name} {corpus.words.took} this, and {self._tie(contact, voice)}"
        return Entry("contacts", (own.ref or "",), vote + bond, text, own.facts)

    def _tie(self, contact: int, voice: Voice) -> str:
        likeness = self.social.settings.likeness
        taste, closeness = float(self.circle.similarity[contact]), float(self.circle.relevance[contact])
        if likeness * taste > (1 - likeness) * closeness:
            return f"shares {'' if taste >= 0.5 else 'some of '}{voice.your} taste ({taste:.0%} alike)"
        return f"is a {'close ' * (closeness >= 0.5)}contact (closeness {closeness:.0%})"


def place_in(circle: Circle, corpus: Corpus, name: str) -> int:
    """A stranger, a private contact and an unknown id get the same answer, which offers only contacts."""
    ids, titles = [corpus.users.ids[user] for user in circle.users], [corpus.users.title(user) for user in circle.users]
    if name in ids:
        return ids.index(name)
    if titles.count(name) == 1:
        return titles.index(name)
    raise QueryError(f"{name!r} is not among the contacts who can be included. {suggestion(name, ids)}")
