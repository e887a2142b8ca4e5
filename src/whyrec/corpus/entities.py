"""Users or items: their ids, titles and attributes. Ids become places here, once."""

from bisect import bisect_left
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from whyrec.corpus.attributes import Attributes
from whyrec.corpus.id_forms import salesforce_twin, without_number_format
from whyrec.errors import QueryError, nearest
from whyrec.runtime.arrays import Ints, Mask


@dataclass(frozen=True)
class Entities:
    noun: str  # "user" or "item"
    ids: list[str]  # sorted, so that a lower place is a lower id
    titles: list[str]  # empty where there is none
    attributes: Attributes
    unspoken: Sequence[int] = ()  # places that advice must not offer
    aliases: dict[str, str] = field(default_factory=dict)  # another spelling -> an id or a title

    def __len__(self) -> int:
        return len(self.ids)

    def title(self, place: int) -> str:
        return self.titles[place] or self.ids[place]

    def find(self, id_: str) -> int | None:
        id_ = self.aliases.get(id_, id_)
        place = self._exactly(id_)
        if place is None and (twin := salesforce_twin(id_)):
            return self._exactly(twin)
        return place

    def known(self, ids: Iterable[str]) -> Ints:
        """The places of those that are here, in order."""
        return np.array(sorted(place for id_ in ids if (place := self.find(id_)) is not None), int)

    def _exactly(self, id_: str) -> int | None:
        place = bisect_left(self.ids, id_)
        return place if place < len(self.ids) and self.ids[place] == id_ else None

    def lookup(self, id_: str) -> int | None:
        """Also takes an id with a spreadsheet's `.0`, or a title that belongs to one id alone."""
        place = self.find(id_)
        if place is None:
            place = self.find(without_number_format(id_))
        if place is None and id_ and self.titles.count(title := self.aliases.get(id_, id_)) == 1:
            place = self.titles.index(title)
        return place

    def place(self, id_: str, absent: Container[str] = ()) -> int:
        """`lookup`, with advice where it finds nothing."""
        place = self.lookup(id_)
        if place is None or self.is_among(place, absent):
            raise QueryError(f"There is no {self.noun} {id_!r}. {self._advice(id_, absent)}")
        return place

    def is_among(self, place: int, ids: Container[str]) -> bool:
        return bool(ids) and ((id_ := self.ids[place]) in ids or (salesforce_twin(id_) or id_) in ids)

    def discreet_about(self, marked: Mask) -> "Entities":
        """The same entities, whose advice names neither these rows nor the values that only they have."""
        if not marked.any():
            return self
        theirs_alone = np.flatnonzero(self.attributes.holders @ ~marked == 0)
        attributes = replace(self.attributes, unspoken=theirs_alone.tolist())
        return replace(self, attributes=attributes, unspoken=np.flatnonzero(marked).tolist())

    def named(self, place: int) -> str:
        return repr(self.ids[place]) + f" ({self.titles[place]})" * bool(self.titles[place])

    def _advice(self, id_: str, absent: Container[str]) -> str:
        unspoken = set(self.unspoken)
        titles = {at: title for at, title in enumerate(self.titles) if at not in unspoken}
        ids = [self.ids[at] for at in titles]
        close = [bisect_left(self.ids, known) for known in nearest(id_, ids)]
        near = nearest(id_, filter(None, titles.values()))
        close += [at for title in near for at, own in titles.items() if own == title]
        if len(id_) >= 3:
            containing = (at for at, own in titles.items() if id_.casefold() in own.casefold())
            close = [*islice(containing, 2), *close] if not id_.isdigit() else close
        if offered := [self.named(at) for at in dict.fromkeys(close) if self.ids[at] not in absent]:
            return f"Did you mean {' or '.join(offered[:3])}?"
        if self.noun == "user":
            return "For someone new, give a history or attributes instead."
        return f"Give an id as it is in the data, such as {ids[0]!r}."
