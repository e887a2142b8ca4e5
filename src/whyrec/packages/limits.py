"""The caps among the rules, as they limit a package as a whole."""

from collections import Counter
from functools import cached_property

import numpy as np

from whyrec.corpus.attributes import Attributes, spoken
from whyrec.packages.package_queries import LARGEST
from whyrec.runtime.arrays import Ints, scramble
from whyrec.sources.wording import listed


class Caps:
    """Counts the items taken so far against each cap."""

    def __init__(self, attributes: Attributes, caps: list[tuple[str, int]]) -> None:
        self.attributes, self.caps = attributes, caps
        self._held: Counter[tuple[int, str]] = Counter()
        self._values: dict[int, list[tuple[int, str]]] = {}

    def _of(self, item: int) -> list[tuple[int, str]]:
        if item not in self._values:
            fields = enumerate(name for name, _ in self.caps)
            self._values[item] = [(at, value) for at, name in fields for value in self.attributes.exact(item, name)]
        return self._values[item]

    def admit(self, item: int) -> bool:
        return not self.caps or all(self._held[value] < self.caps[value[0]][1] for value in self._of(item))

    def count(self, item: int, change: int) -> None:
        for value in self._of(item) if self.caps else ():
            self._held[value] += change

    @cached_property
    def groups(self) -> Ints:
        """By item, a number that it shares with those that count against the very same caps."""
        attributes = self.attributes
        keys = np.zeros(attributes.matrix.shape[0])
        for at, (name, _) in enumerate(self.caps):
            if name in attributes.numbers:
                keys += scramble(at, np.unique(attributes.numbers[name], return_inverse=True)[1])
            else:
                capped = attributes.field_numbers == attributes.fields.index(name)
                keys += attributes.matrix @ (scramble(np.arange(len(capped))) * capped)
        return np.unique(keys, return_inverse=True)[1] if self.caps else keys.astype(int)

    @cached_property
    def room(self) -> Ints:
        """By item, how many of its group one package can hold."""
        room = np.full(self.attributes.matrix.shape[0], LARGEST)
        for name, most in self.caps:
            room = np.where(self.attributes.value_counts[name] > 0, room.clip(max=most), room)
        return room

    def __str__(self) -> str:
        return listed([f"at most {most} of each {spoken(name)}" for name, most in self.caps])
