"""The relevance network of Yang et al. (2021): attention over the words of a name, and over the history."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyrec.corpus.attributes import words_of
from whyrec.neural.layers import Params, dense, normal, sigmoid, zeros
from whyrec.neural.networks import SPREAD, Deep
from whyrec.neural.settings import RelevanceSettings
from whyrec.neural.training import Array, Namespace
from whyrec.runtime.arrays import Ints

NAME_WORDS = 8


def name_words(titles: list[str]) -> Ints:
    """Items × the words of the name, numbered from 1. A word of one name alone says no more than the id does."""
    names = [words_of(title) for title in titles]
    counts = Counter(word for name in names for word in name)
    numbers = {word: at for at, word in enumerate(sorted(word for word in counts if counts[word] > 1), 1)}
    table = np.zeros((len(titles), NAME_WORDS), np.int32)
    for row, name in zip(table, names, strict=True):
        kept = sorted(name & numbers.keys(), key=lambda word: (counts[word], word))[:NAME_WORDS]
        row[: len(kept)] = [numbers[word] for word in kept]
    return table[:, : max(1, int(np.count_nonzero(table, axis=1).max()))]


def name_vectors(xp: Namespace, embeddings: Array, query: Array, words: Ints) -> Array:
    """By item, its words' embeddings weighted by a softmax of their products with `query`; zeros for no words."""
    keys = xp.where(words > 0, (embeddings @ query)[words], -1e9)
    weights = xp.exp(keys - keys.max(axis=1, keepdims=True)) * (words > 0)
    return (weights[..., None] * embeddings[words]).sum(axis=1) / xp.maximum(weights.sum(axis=1, keepdims=True), 1)


@dataclass(frozen=True)
class RelevanceNetwork(Deep[RelevanceSettings]):
    @cached_property
    def words(self) -> Ints:
        return name_words(self.titles)

    @property
    def _item_size(self) -> int:
        return self.settings.embedding * (2 if self.settings.names else 1)

    def start(self, dice: np.random.Generator) -> Params:
        size = self.settings.embedding
        params = super().start(dice) | {"attention": normal(dice, 1, 3, size), "attention.bias": zeros(1)}
        if self.settings.names:
            params |= {"words": normal(dice, SPREAD, int(self.words.max()) + 1, size), "words.query": zeros(size)}
        return params

    def prepare(self, xp: Namespace, params: Params) -> Params:
        if not self.settings.names:
            return super().prepare(xp, params)
        names = name_vectors(xp, params["words"], params["words.query"], self.words)
        return params | {"described": xp.concatenate((params["items"], names), axis=1)}

    def summary(self, xp: Namespace, params: Params, own: Array, past: Array, strengths: Array) -> Array:
        """The attention is one dense layer over [candidate, item, their product], which is a matrix product."""
        of_own, of_past, of_product = params["attention"]
        keys = (own * of_product + of_past) @ past.swapaxes(1, 2)
        weights = sigmoid(xp, keys + dense(own, of_own)[..., None] + params["attention.bias"])
        total = weights @ xp.abs(strengths)[..., None]
        return weights @ (past * strengths[..., None]) / (total + 1e-6)
