"""Explain each pick by what happens to its score when pieces of the request are left out.

The pieces are history items, attributes and needs. A linear model is fitted to the scores of up to 1,000 seeded
variants (Ribeiro, Singh and Guestrin, 2016). A part's `size` is about what its piece adds; the lower `r_squared` is,
the less that means. It treats the model as a black box, so a remote source gets up to 100 more calls for each list.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from whyrec.errors import QueryError
from whyrec.explain.pieces import Pieces
from whyrec.explain.styles.base import Explainer, part
from whyrec.explain.surrogate import Shape, lime
from whyrec.ranking.ledger import TERMS_SHOWN
from whyrec.reason import Reason
from whyrec.runtime.arrays import largest, row_of
from whyrec.sources.wording import listed

SAMPLES = 1000
ENTRIES_SCORED = 250_000  # over all variants, so a very long history gets fewer
FEWEST_SAMPLES = 400
SLOW_SAMPLES = 100  # where each variant costs a call to a remote, or a whole ranking
SAMPLES_PER_ITEM = 4
MOST_FOR_TABLE = 8  # with so few pieces, the kernel for sets would see little but the request itself
LEAST_WEIGHT = 0.005


class LimeExplainer(Explainer):
    def prepare(self) -> None:
        pieces, past = self._all_pieces(), self.block.histories
        # A known user with nothing on record must not stop a batch.
        if self.block.about_item or not (len(pieces) or self.query.user or self.query.attributes):
            raise QueryError("The lime style needs a history, attributes or needs to vary. Give one, or leave it out.")
        slow = bool(pieces.remotes or pieces.needs) and 2 ** len(pieces) > SLOW_SAMPLES
        samples = SLOW_SAMPLES if slow else min(SAMPLES, max(ENTRIES_SCORED // max(len(past.item), 1), FEWEST_SAMPLES))
        room = samples // SAMPLES_PER_ITEM - len(pieces.fields) - len(pieces.needs)
        latest = pieces.entries[largest(past.last[pieces.entries], max(room, 1))]
        self.pieces = varied = replace(pieces, entries=np.sort(latest))
        self.scope = f", among {self.voice.your} latest {self.words.count_items(len(latest))}" * (
            len(varied) < len(pieces)
        )
        self.surrogates = []
        if len(varied) and len(self.items):
            shape: Shape = "table" if len(varied) <= MOST_FOR_TABLE else "set"
            scorer = partial(varied.scores, items=self.items)
            self.surrogates = lime(scorer, len(varied), shape=shape, samples=samples, most=None)

    def _all_pieces(self) -> Pieces:
        block, known, lines = self.block, self.corpus.users.attributes, self.ranking.lines
        reading = {line.source.reads for line in lines}
        reading |= {"attributes" for line in lines if line.source.serves_newcomers}
        entries = np.flatnonzero(self.nameable[block.histories.item] & bool(reading & {"history", "asker", "request"}))
        fields = {known.field_of(feature) for feature in row_of(block.features, 0)[0]}
        if "request" in reading:  # a remote may know values that the model does not
            fields |= {known.field(name, "users") for name, values in block.stated_attributes.items() if values}
        elif not reading & {"attributes", "asker"}:
            fields = set()
        stated = block.needs[0].stated if block.needs else {}
        needs = tuple((name, value) for name in sorted(stated) for value in dict.fromkeys(stated[name]))
        return Pieces(self.engine, self.ranking, entries, tuple(sorted(fields)), needs)

    def explain(self, at: int, item: int) -> Reason:
        if not len(pieces := self.pieces):
            return self.reason("Nothing that can be named in this request bears on the score")
        if not self.surrogates:
            return self.reason(f"Too few variants of this request were answered by {listed(pieces.remotes)} to tell")
        surrogate, count = self.surrogates[at], TERMS_SHOWN.get(self.query.explain, TERMS_SHOWN["short"])
        weights = surrogate.weights * (np.abs(surrogate.weights) >= np.maximum(LEAST_WEIGHT, 2 * surrogate.errors))
        if not weights.any():
            return self.reason(f"No one piece of this request clearly moves the score{self.scope}")
        lifting = [own for own in largest(weights, 2).tolist() if weights[own] > 0]
        others = [own for own in largest(np.abs(weights), count).tolist() if weights[own] and own not in lifting]
        parts = []
        for piece in sorted([*lifting, *others][:count], key=lambda own: -weights[own]):
            said, size = pieces.say(piece)[1], round(float(weights[piece]), 4)
            text = f"{said.text}: {'adds' if size > 0 else 'takes off'} about {abs(size):.2f}"
            parts.append(part("item" if piece < len(pieces.entries) else "feature", said.ref, text, size=size))
        names = listed([pieces.say(piece)[0] for piece in lifting or others[:2]])
        text = f"{'Lifted' if lifting else 'Held back'} most by {names}{self.scope}"
        text += f"; a linear model explains {max(surrogate.fit, 0):.0%} of how the score varies"
        return self.reason(text, parts, r_squared=round(surrogate.fit, 4), pieces=len(pieces))
