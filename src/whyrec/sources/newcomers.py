"""A new partner borrows the record that is usual for partners with such a form, until it has its own."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.histories import DAY
from whyrec.corpus.needs import Need, coverage
from whyrec.corpus.peers import PEERS, peers_of
from whyrec.runtime.arrays import Floats, Ints
from whyrec.sources.base import S, Said, Terms
from whyrec.sources.block import RequestBlock
from whyrec.sources.needs_base import NeedSource

SETTLED, NEW_FOR_DAYS = 5, 365  # a partner is new until it has so many deals, or its first is so old
USUAL_STANDING, DOUBT = 0.4, 10  # assumed of newcomers, as firmly as if so many had been seen
MOST_STUDIED = 500


@dataclass(frozen=True)
class RecordSource(NeedSource[S]):
    """Its score is a partner's own, topped up for a newcomer to that of the peer at its `standing`."""

    standing: float = field(default=0.0, kw_only=True)  # see `usual_standing`; 0 lends nothing

    axes, anonymity = NeedSource.axes, NeedSource.anonymity

    def earned(self, block: RequestBlock, row: int) -> Floats:
        """By partner, from its own deals."""
        return self.score_need(block.needs[row])

    @abstractmethod
    def explain_earned(self, block: RequestBlock, items: Ints) -> list[Terms]: ...

    def score(self, block: RequestBlock) -> Floats:
        scores = np.zeros((len(block), len(self.corpus.items)), np.float32)
        for row, need in enumerate(block.needs):
            earned = self.earned(block, row)
            scores[row] = earned + self._borrowed(need, earned)
        return scores

    def explain(self, block: RequestBlock, items: Ints) -> list[Terms]:
        if not len(items):
            return []
        need, explained = block.needs[0], self.explain_earned(block, items)
        if not (self.standing and newness(self.corpus, need.visible)[items].any()):
            return explained
        borrowed = self._borrowed(need, self.earned(block, 0))[items].tolist()
        return [self._topped_up(own, loan) if loan else own for own, loan in zip(explained, borrowed, strict=True)]

    def _borrowed(self, need: Need, earned: Floats) -> Floats:
        borrowed = np.zeros(len(earned))
        if not (self.standing and (need.deal or need.texts) and (shares := newness(self.corpus, need.visible)).any()):
            return borrowed
        # Its peers' record in work that its own form does not offer is little to go by.
        shares = shares * coverage(self.corpus, need) ** 2
        if len(new := np.flatnonzero(shares)):
            peers = peers_of(self.corpus, new)
            counts = np.count_nonzero(peers >= 0, axis=1)
            ranked = np.sort(np.where(peers >= 0, earned[peers], np.inf), axis=1)
            usual = ranked[np.arange(len(new)), (counts * self.standing).astype(int)]
            borrowed[new] = shares[new] * np.where(counts > 0, usual - earned[new], 0).clip(0)
        return borrowed

    def _topped_up(self, own: Terms, loan: float) -> Terms:
        text = f"New here, so given the record that is usual for new {self.corpus.words.items} with such a form"
        said = Said("newcomer", text, {"standing": self.standing}, 1, topic="newcomer")
        if own.headline and own.headline.side is not None:  # it would claim the loan too
            whole = own.headline
            own = Terms("feature", own.values.sum(keepdims=True), lambda _: whole)
        say = partial(_with_last, own, said)
        return replace(
            own, values=np.append(own.values, loan), say=say, headline=Said(None, "A newcomer's usual record")
        )


def _with_last(terms: Terms, last: Said, term: int) -> Said:
    return last if term == len(terms.values) else terms.say(term)


def newness(corpus: Corpus, visible: int) -> Floats:
    """By partner: 1 with a form and no deals, falling to 0 as it gets its own."""
    deals = corpus.deals
    record = deals.record(visible, 0)
    if "newness" not in record.memo:
        now = deals.time[visible - 1] if visible else 0
        is_recent = deals.debuts > now - NEW_FOR_DAYS * DAY if deals.span_days else record.total.pursued == 0
        record.memo["newness"] = (1 - record.total.pursued / SETTLED).clip(0) * is_recent
    shares: Floats = record.memo["newness"] * corpus.items.attributes.described
    return shares


def usual_standing(corpus: Corpus) -> float:
    """The share of its peers that a newcomer has outdone, in wins over the year from its first deal. Ties count half.

    Partners with a form and no deal at all count as newcomers that won nothing in the last year.
    """
    deals, described = corpus.deals, corpus.items.attributes.described
    if not described.any():
        return 0.0
    year = min(NEW_FOR_DAYS, deals.span_days / 3) * DAY
    starts = np.where(np.isinf(deals.debuts), deals.time[-1] - year, deals.debuts)
    past = np.flatnonzero(described & (starts > deals.time[0] + year) & (starts <= deals.time[-1] - year))
    past, standings = past[:: len(past) // MOST_STUDIED + 1], []
    for partner, peers in zip(past.tolist(), peers_of(corpus, past), strict=True):
        wins = partial(_wins, corpus, starts[partner], starts[partner] + year)
        if theirs := [wins(peer) for peer in peers.tolist() if peer >= 0 and deals.debuts[peer] < starts[partner]]:
            standings.append((1 + np.sign(wins(partner) - np.array(theirs)).mean()) / 2)
    standing = (sum(standings) + DOUBT * USUAL_STANDING) / (len(standings) + DOUBT)
    return round(float(np.clip(standing, 1 / PEERS, 0.75)), 2)


def _wins(corpus: Corpus, start: float, end: float, partner: int) -> int:
    deals = corpus.deals
    rows = deals.rows_of(partner, len(deals))
    return int(np.count_nonzero(deals.won[rows] & (deals.time[rows] >= start) & (deals.time[rows] <= end)))
