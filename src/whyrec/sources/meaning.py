"""Items whose titles and descriptions mean much the same as those in the history, whatever their words."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Corpus, Training
from whyrec.corpus.reindex import Axes, Reindex
from whyrec.errors import ConfigError
from whyrec.runtime.arrays import Floats, Ints, Sparse, only_entries, row_numbers, sparse
from whyrec.runtime.encoder import meanings
from whyrec.runtime.parallel import run_all, single_threaded_blas, spans
from whyrec.sources.base import Choices, Link, lacks_likes
from whyrec.sources.item_links import HistorySettings, Neighbours, history_choices

SHARPNESS = 3  # many faint likenesses should not outweigh a close one
ALIKE = 0.4  # a reader sees a likeness from about this cosine on
CELLS_AT_ONCE = 4_000_000


class MeaningSettings(HistorySettings):
    neighbours: int = Field(50, ge=1, le=2000, description="Each item is linked to this many of the nearest.")


@dataclass(frozen=True)
class Meaning(Neighbours[MeaningSettings]):
    """Like `content`, it can offer an item with no events. Only an offer form needs the text model after the fit.

    It is fitted when the config names a `text_model`, which reads an item's title and texts, to 128 tokens. A link is
    the cubed cosine of two embeddings about the catalogue's mean, and the links take time in the square of its size.
    """

    vectors: Floats  # items × dimensions, about the centre and of length 1; 0 for an item with no text
    centre: Floats  # what the catalogue's texts have in common, which would make everything alike

    name = "meaning"
    topic = "likeness"
    anonymity = "always"
    Settings = MeaningSettings
    heading = "Described like {yours}"
    heading_against = "Described like what {you} disliked"
    least_weight = 0.1  # its use is for items too new to be among the held-out answers
    axes: ClassVar[Mapping[str, Axes] | None] = {"links": ["item", "item"], "vectors": ["item"]}

    @classmethod
    def missing(cls, data: Training) -> str | None:
        if not data.corpus.text_model:
            return "a model named with --text-model"
        return lacks_likes(data) or (None if sum(map(bool, data.item_texts)) > 2 else "titles or descriptions of items")

    @classmethod
    def choices(cls, data: Training) -> Choices:
        return history_choices(data)

    @classmethod
    def learn(cls, data: Training, settings: MeaningSettings) -> Self:
        raw = meanings(data.corpus.text_model, data.item_texts)
        centre = raw.sum(axis=0) / max(np.count_nonzero(raw.any(axis=1)), 1)
        vectors = _about(centre, raw)
        return cls(data.corpus, settings, _links(vectors, np.arange(len(raw)), settings.neighbours), vectors, centre)

    def reindexed(self, corpus: Corpus, reindex: Reindex) -> Self:
        moved, retold = super().reindexed(corpus, reindex), np.array(list(reindex.texts), int)
        if not len(retold):
            return moved
        vectors, links = moved.vectors.copy(), moved.links
        try:
            vectors[retold] = _about(self.centre, meanings(corpus.text_model, list(reindex.texts.values())))
        except ConfigError as error:  # the forms are stored already, and the other sources can use them
            logging.getLogger("whyrec").warning("The texts of offer forms were not read. %s", error)
            return moved
        stale = np.isin(links.indices, retold) | np.isin(row_numbers(links.indptr), retold)
        links = only_entries(links, ~stale) + _links(vectors, retold, self.settings.neighbours)
        return replace(moved, links=links, vectors=vectors)

    def connection(self, own: int, item: int, it: str) -> Link | None:
        if (cosine := float(self.vectors[own].astype(np.float32) @ self.vectors[item].astype(np.float32))) < ALIKE:
            return f"{self.corpus.this} is a little like {it}", {"resemblance": round(cosine, 2)}
        return f"{self.corpus.this} is similar to {it}", {}


def _about(centre: Floats, raw: Floats) -> Floats:
    offsets = (raw - centre) * raw.any(axis=1, keepdims=True)
    vectors: Floats = offsets / np.linalg.norm(offsets, axis=1, keepdims=True).clip(1e-3)
    return vectors.astype(np.float16)


def _links(vectors: Floats, items: Ints, count: int) -> Sparse:
    """Both ways between each of these items and its nearest."""
    exact, size = vectors.astype(np.float32), len(vectors)
    count = min(count, size - 1)

    def nearest(span: tuple[int, int]) -> tuple[Floats, Ints, Ints]:
        own = items[slice(*span)]
        cosines = exact[own] @ exact.T
        cosines[np.arange(len(own)), own] = 0
        columns = np.argpartition(cosines, -count)[:, -count:]
        return np.take_along_axis(cosines, columns, axis=1).ravel(), own.repeat(count), columns.ravel()

    with single_threaded_blas():
        found = run_all(nearest, spans(len(items), CELLS_AT_ONCE // size + 1))
    cosines, rows, columns = map(np.concatenate, zip(*found, strict=True))
    links = sparse(cosines.clip(0) ** SHARPNESS, rows, columns, (size, size))
    both_ways: Sparse = links.maximum(links.T).tocsr()
    return both_ways
