"""The asker's side of a pair: how like the partners that it contacted each partner's form is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyrec.corpus.attributes import Attributes
from whyrec.corpus.histories import Histories
from whyrec.corpus.signals import Signals
from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse, row_numbers, sparse


def contacts(histories: Histories, signals: Signals) -> Mask:
    """By entry. A request that was turned down has no strength, yet it shows what the asker wanted."""
    contacted: Mask = histories.strength > 0
    contacted |= (histories.kind == signals.widest.kinds.index("declined")) & (histories.strength == 0)
    return contacted


def described_fields(attributes: Attributes) -> list[str]:
    """Free text is left out: nobody picks a company for sharing a word of its name."""
    return [name for name, kind in attributes.kinds.items() if kind != "text"]


@dataclass(frozen=True)
class FormTaste:
    forms: Attributes
    approaches: Ints  # by partner, how many companies contacted it
    prior: float

    @cached_property
    def fields(self) -> list[str]:
        return described_fields(self.forms)

    @cached_property
    def _votes(self) -> Sparse:
        """(Fields × partners) × features. The values that a partner gives for a field share one vote."""
        matrix, size = self.forms.matrix, len(self.approaches)
        places = np.array([self.fields.index(f) if f in self.fields else -1 for f in self.forms.fields])
        field = places[self.forms.field_numbers[matrix.indices]]
        rows = (field * size + row_numbers(matrix.indptr))[field >= 0]
        shape = (len(self.fields) * size, matrix.shape[1])
        return sparse(1 / np.bincount(rows)[rows], rows, matrix.indices[field >= 0], shape)

    @cached_property
    def _stated(self) -> Mask:
        return np.diff(self._votes.indptr).reshape(len(self.fields), -1) > 0

    @cached_property
    def _usual(self) -> Floats:
        """By feature, its share of everyone's contacts. One more a partner keeps new values in play."""
        matrix, weights = self.forms.matrix, self.approaches + 1
        sums = np.bincount(matrix.indices, weights[row_numbers(matrix.indptr)], matrix.shape[1])
        usual: Floats = sums / weights.sum()
        return usual

    @cached_property
    def _general(self) -> Floats:
        return self._suitability(self._usual)

    def of(self, contacted: Ints) -> Floats:
        """By partner, from 0 to 1."""
        if not len(contacted):
            return self._general
        counts = np.bincount(self.forms.of_rows(contacted)[1], minlength=len(self._usual))
        return self._suitability((counts + self.prior * self._usual) / (len(contacted) + self.prior))

    def _suitability(self, shares: Floats) -> Floats:
        terms = (self._votes @ shares.astype(np.float32)).reshape(self._stated.shape)
        # A blank on a form is neither for nor against, so it takes the other partners' mean.
        typical = terms.sum(axis=1) / self._stated.sum(axis=1).clip(1)
        terms = np.where(self._stated, terms, typical.astype(np.float32)[:, None])
        mean: Floats = terms.mean(axis=0)
        return mean if self.prior else mean * terms.all(axis=0)
