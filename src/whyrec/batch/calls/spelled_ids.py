"""Find the ids in a file that may have been through a spreadsheet."""

from collections import defaultdict
from functools import cached_property

from whyrec.corpus.entities import Entities
from whyrec.corpus.id_forms import without_number_format


def bare(cell: str) -> str:
    """What is left of an id once a spreadsheet has taken it for a number, or has kept it from that."""
    text = cell.removeprefix("'")
    text = without_number_format(text[2:-1] if text.startswith('="') and text.endswith('"') else text)
    return (text.lstrip("0") or "0") if text.isdigit() else text


class Finder:
    def __init__(self, entities: Entities) -> None:
        self._entities = entities

    def find(self, cell: str | None, title: str | None = None) -> int | None:
        """The title settles between `7` and `007`, and rescues an id that became a date or `1.2E+11`."""
        if not cell:
            return None
        exact, titled = self._entities.find(cell), self._by_title.get(title or "", [])
        alike = [*[exact] * (exact is not None), *self._by_bare_id.get(bare(cell), [])]
        if agreed := [place for place in alike if place in titled]:
            return agreed[0]
        if exact is not None:
            return exact
        return next((places[0] for places in (alike, titled) if len(places) == 1), None)

    @cached_property
    def _by_bare_id(self) -> dict[str, list[int]]:
        return _places([bare(id_) for id_ in self._entities.ids])

    @cached_property
    def _by_title(self) -> dict[str, list[int]]:
        return _places(self._entities.titles)


def _places(keys: list[str]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place, key in enumerate(keys):
        if key:
            places[key].append(place)
    return places
