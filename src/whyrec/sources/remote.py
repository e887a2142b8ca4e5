"""Another recommender as a source: one ledger line, in its own words."""

import json
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from whyrec.corpus.corpus import Training
from whyrec.runtime.arrays import Floats, Ints
from whyrec.sources.base import Said, Source, Terms, UnavailableError
from whyrec.sources.block import RequestBlock
from whyrec.sources.remote_calls import Call, Caller
from whyrec.sources.remote_messages import Offer, Offers, Recommender, RemoteError, question_of, read_offers
from whyrec.sources.remote_settings import RemoteSettings


@dataclass(frozen=True, kw_only=True)
class Remote(Source[RemoteSettings]):
    name: str  # type: ignore[misc]  # other sources have one name for the class
    recommender: Recommender
    caller: Caller
    kept: dict[str, Call] | None = None  # by question, where calls must outlast one ranking

    Settings = RemoteSettings
    heading = "Another recommender"
    reads = "request"
    anonymity = "always"  # it reads nobody else of this model
    axes: ClassVar = {}
    scaling = "top"

    @classmethod
    def missing(cls, data: Training) -> str | None:
        return "an address or a function"

    @classmethod
    def learn(cls, data: Training, settings: RemoteSettings) -> Self:
        raise TypeError("A remote source is attached to a fitted model; it learns nothing.")

    def begin(self, block: RequestBlock) -> None:
        self._call(block)

    def score(self, block: RequestBlock) -> Floats:
        rows = [block] if len(block) == 1 else [block.take(np.array([at])) for at in range(len(block))]
        scores = np.zeros((len(rows), len(self.corpus.items)), np.float32)
        for row, request in zip(scores, rows, strict=True):
            offers = self._offers(request)
            # Divided before the cast, as a remote's unit may lie beyond float32.
            if top := max((abs(offer.score) for offer in offers.values()), default=0.0):
                row[list(offers)] = [offer.score / top for offer in offers.values()]
        return scores

    def explain(self, block: RequestBlock, items: Ints) -> list[Terms]:
        offers = self._offers(block)
        return [self._line(offers.get(item, Offer(0.0, ""))) for item in items.tolist()]

    def _line(self, offer: Offer) -> Terms:
        plain = f"{'Marked down' if offer.score < 0 else 'Suggested'} by {self.name}"
        said = Said(None, offer.text or plain, {"remote_score": offer.score})
        return Terms("feature", np.zeros(0, np.float32), lambda _: said, headline=said)

    def _offers(self, block: RequestBlock) -> Offers:
        try:
            return self._call(block).offers()
        except RemoteError as error:
            raise UnavailableError(f"The remote source {self.name} {error}, so this list does without it.") from None

    def _call(self, block: RequestBlock) -> Call:
        if self.name not in block.begun:
            question = question_of(self.corpus, block)
            calls, key = {} if self.kept is None else self.kept, json.dumps(question)
            if key not in calls:
                items = self.corpus.items
                calls[key] = Call(self.caller, lambda: read_offers(self.recommender(question), items))
            block.begun[self.name] = calls[key]
        call: Call = block.begun[self.name]
        return call
