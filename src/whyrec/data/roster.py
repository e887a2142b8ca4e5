"""Users or items: their ids, titles and attributes. Ids become places here, once."""

from bisect import bisect_left
from collections.abc import Container
from dataclasses import dataclass
from itertools import islice

from whyrec.data.attributes import Attributes
from whyrec.errors import QueryError, nearest


@dataclass(frozen=True)
class Roster:
    noun: str  # "user" or "item"
    ids: list[str]  # sorted, so that a lower place is a lower id
    titles: list[str]  # empty where there is none
    attributes: Attributes

    def __len__(self) -> int:
        return len(self.ids)

    def title(self, place: int) -> str:
        return self.titles[place] or self.ids[place]

    def find(self, id_: str) -> int | None:
        place = bisect_left(self.ids, id_)
        return place if place < len(self.ids) and self.ids[place] == id_ else None

    def place(self, id_: str, absent: Container[str] = ()) -> int:
        """Also takes an id with a spreadsheet's `.0`, or a title that belongs to one id alone."""
        place = self.find(id_)
        if place is None:
            place = self.find(id_.strip().removesuffix(".0"))
        if place is None and id_ and self.titles.count(id_) == 1:
            place = self.titles.index(id_)
        if place is None or self.ids[place] in absent:
            raise QueryError(f"There is no {self.noun} {id_!r}. {self._advice(id_, absent)}")
        return place

    def named(self, place: int) -> str:
        return repr(self.ids[place]) + f" ({self.titles[place]})" * bool(self.titles[place])

    def _advice(self, id_: str, absent: Container[str]) -> str:
        close = [bisect_left(self.ids, known) for known in nearest(id_, self.ids)]
        titles = nearest(id_, filter(None, self.titles))
        close += [at for title in titles for at, own in enumerate(self.titles) if own == title]
        if len(id_) >= 3:
            containing = (at for at, own in enumerate(self.titles) if id_.casefold() in own.casefold())
            close = [*islice(containing, 2), *close] if not id_.isdigit() else close
        if offered := [self.named(at) for at in dict.fromkeys(close) if self.ids[at] not in absent]:
            return f"Did you mean {' or '.join(offered[:3])}?"
        if self.noun == "user":
            return "For someone new, give a history or attributes instead."
        return f"Give an id as it is in the data, such as {self.ids[0]!r}."
