"""What planning needs to know of all the data. It is small, so that a quiz's data can take the place of the whole."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from whyrec.corpus.context import Takings
from whyrec.corpus.corpus import Training
from whyrec.runtime.arrays import Floats, Ints
from whyrec.sources.base import AnySource, Choices
from whyrec.training.quiz import LIKED


@dataclass(frozen=True)
class Repeats:
    """The liked items that a user took more than once."""

    user: Ints
    item: Ints
    last: Floats


@dataclass(frozen=True)
class Overview:
    choices: dict[str, Choices]  # by source
    takings: Takings
    repeats: Repeats
    now: float
    span_days: float

    @staticmethod
    def of(data: Training, kinds: Mapping[str, type[AnySource]]) -> "Overview":
        corpus, past = data.corpus, data.corpus.histories
        again = np.flatnonzero(past.held & (past.strength >= LIKED) & (past.last > past.first))
        repeats = Repeats(past.row[again], past.item[again], past.last[again])
        choices = {name: kind.choices(data) for name, kind in kinds.items()}
        return Overview(choices, data.takings, repeats, corpus.now, corpus.span_days)
