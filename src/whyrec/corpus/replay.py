"""Past deals as the requests that they once were."""

from dataclasses import dataclass

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.needs import Need, resolve_need

MOMENTS = 40  # history is replayed in this many steps, so that many requests share one set of tallies


@dataclass(frozen=True)
class Replayed:
    need: Need  # sees only what was settled before
    user: int
    winners: list[int]


def affordable(corpus: Corpus, most: int) -> int:
    """How many requests to replay: each scores every partner."""
    return int(np.clip(2_000_000 // len(corpus.items), min(200, most), most))


def replay(corpus: Corpus, first_row: int, most: int, moments: int = MOMENTS) -> list[Replayed]:
    """Up to `most` won deals from this row on, evenly spread, oldest first."""
    deals = corpus.deals
    won = first_row + np.flatnonzero(deals.won[first_row:])
    rows = np.sort(won[np.unique(deals.deal[won], return_index=True)[1]])
    rows = rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)]
    won = won[np.isin(deals.deal[won], deals.deal[rows])]
    winners: dict[int, list[int]] = {}
    for deal, partner in zip(deals.deal[won].tolist(), deals.partner[won].tolist(), strict=True):
        winners.setdefault(deal, []).append(partner)
    return [
        Replayed(need_of(corpus, row, deals.before(step[0])), int(deals.user[row]), winners[deals.deal[row]])
        for step in np.array_split(rows, moments)
        for row in step.tolist()
    ]


def need_of(corpus: Corpus, row: int, visible: int) -> Need:
    attributes = corpus.deals.attributes
    need = resolve_need(corpus, {name: attributes.exact(row, name) for name in attributes.fields}, visible, [])
    if len(need.texts) == 1 and corpus.deals.texts:  # the words in their own order
        need.texts[next(iter(need.texts))] = corpus.deals.texts[row]
    return need
