"""Which promoted item, if any, a customer's list gets. Each goes to the share of customers that it suits best."""

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.histories import Histories
from whyrec.runtime.arrays import Floats, Ints
from whyrec.sources.block import RequestBlock

SAMPLE = 2000  # customers, among whom an asker's place is found
REMEMBERED = 16


def promoted(corpus: Corpus, block: RequestBlock, items: Ints, share: float) -> tuple[int, str] | None:
    """The item for which the asker stands highest among customers, and the words of its line."""
    past = block.histories
    if not len(items) or block.about_item or not (past.strength > 0).any():
        return None
    others, own = _suited_all(corpus, items), _suited(corpus, past, items)[:, 0]
    ahead = (others > own[:, None]).sum(axis=1) / max(others.shape[1], 1)
    ahead[np.isin(items, past.item[past.held])] = 1
    if ahead.min() >= share:
        return None
    # Among equals the draw turns on the history, or the first of several alike items would get every list.
    best = np.flatnonzero(ahead == ahead.min())
    item = int(items[best[int(past.item.sum()) % len(best)]])
    opening = "Promoted" if corpus.taker_counts[item] else "New in the range"
    return item, f"{opening}, and {like}" if (like := nearest_taken(corpus, block, item)) else opening


def nearest_taken(corpus: Corpus, block: RequestBlock, item: int) -> str | None:
    """`like RED MUG, which you bought`; None if nothing that the asker took resembles the item."""
    past = block.histories
    alike = corpus.resemblance.to_one(item)[past.item] * (past.strength > 0) * past.held * ~corpus.unquoted[past.item]
    if not alike.any():
        return None
    return f"like {corpus.described(int(past.item[alike.argmax()]))}, which {block.voice.you} {corpus.words.took}"


def _suited(corpus: Corpus, past: Histories, items: Ints) -> Floats:
    """Items × rows. Where nothing in a history resembles an item, the longer history suits it better.

    It is -1 for those who have the item, so that its share of lists goes to others.
    """
    liked = past.matrix(past.strength.clip(0), len(corpus.items))
    sizes, cosines = np.asarray(liked.sum(axis=1), float), corpus.resemblance.to(items)
    alike = (cosines.power(2).astype(float) @ liked.T).toarray() / np.sqrt(sizes + 10)
    suited: Floats = np.where(liked[:, items].T.toarray() > 0, -1, alike + 1e-6 * np.log1p(sizes)).round(9)
    return suited


def _suited_all(corpus: Corpus, items: Ints) -> Floats:
    memo, key = corpus.resemblance.memo, ("promoted", items.tobytes())
    if (found := memo.get(key)) is None:
        if len(memo) >= REMEMBERED:
            memo.clear()
        users = np.unique(corpus.takers.indices)
        found = memo[key] = _suited(corpus, corpus.histories.take(users[:: len(users) // SAMPLE + 1]), items)
    return found
