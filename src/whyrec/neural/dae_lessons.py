"""Train the DAE models afterwards, on what any scorer said about a sample of requests."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from whyrec.neural import dae
from whyrec.neural.dae_settings import DaeSettings
from whyrec.neural.settings import TrainingSettings
from whyrec.neural.training import Array, Namespace, train
from whyrec.runtime.arrays import Floats, Ints
from whyrec.runtime.progress import Progress


class Lesson(NamedTuple):
    """One request a row. The rest is rows × candidates."""

    seen: dae.Seen
    items: Ints
    chances: Floats
    weights: Floats


@dataclass(frozen=True)
class Lessons:
    whole: Lesson
    rows: Ints

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Ints) -> "Lessons":
        return replace(self, rows=self.rows[rows])

    def batches(self, size: int, dice: np.random.Generator, dropout: float = 0) -> Iterator[Lesson]:
        """Nothing is dropped: the scorer saw each request as it is."""
        seen, items, chances, weights = self.whole
        for rows in np.resize(dice.permutation(self.rows), (-(-len(self) // size), size)):
            yield Lesson(seen.take(rows), items[rows], chances[rows], weights[rows])


def distil(models: dae.Models, whole: Lesson, columns: Ints, settings: DaeSettings, progress: Progress) -> dae.Models:
    def loss(xp: Namespace, tree: dae.Models, lesson: Lesson) -> Array:
        return dae.loss(xp, tree, *lesson, columns, settings.gamma)

    course = TrainingSettings(
        learning_rate=settings.learning_rate, epochs=settings.epochs, seed=settings.seed, batch=128, patience=3
    )
    lessons = Lessons(whole, np.arange(len(whole.items)))
    trained: dae.Models = train("the DAE models", models, loss, lessons, course, progress).params
    return trained
