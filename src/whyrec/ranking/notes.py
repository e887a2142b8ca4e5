"""What a result says about itself: that it is a fallback, why it is short, and what the rules did."""

from collections.abc import Iterator, Sequence

import numpy as np

from whyrec.corpus.entities import Entities
from whyrec.query import EVERY
from whyrec.ranking.chance_wording import WORDED
from whyrec.ranking.ledger import Line
from whyrec.ranking.ranking import Ranking
from whyrec.result import Action
from whyrec.sources.base import RequestBlock
from whyrec.sources.wording import listed


def stand_in_note(names: list[str], weight: float) -> str:
    subject = "it starts" if len(names) == 1 else "each starts"
    return f"{listed(names)} earned no weight in the fit, so {subject} from a stand-in of {weight:.2f}."


def fallback_notes(asker: RequestBlock, lines: Sequence[Line]) -> Iterator[str]:
    if asker.about_item:
        return
    reads = {line.source.reading(asker) for line in lines}
    if "request" in reads:  # a remote saw the whole request, and may know more than the model
        return
    if asker.needs:
        if asker.needs[0].deal or asker.needs[0].form:
            return
        lack = "No known need is stated"
    elif not asker.histories.strength.any():
        lack = "There is no history to go on"
    elif not reads & {"history", "orders"}:
        lack = "No source in use links this history to other items"
    else:
        return
    basis = "attributes and general demand" if "attributes" in reads else "what does well with everyone"
    yield (f"{lack}, so this list falls back on {basis}." if lines else f"{lack}, and no source can do without.")


def shortfall_notes(ranking: Ranking, items: Entities, pins: Sequence[int]) -> Iterator[str]:
    for item in dict.fromkeys(pins):
        if removal := ranking.removal_of(item):
            # A standing rule may pin it, and then the asker has not named it.
            unnamed = item in items.unspoken and not ranking.request.query.sensitive
            yield f"{'An item' if unnamed else items.title(item)} is pinned, but the list leaves out {removal.text}."
    if len(ranking.listed) >= ranking.request.query.k:
        return
    if ranking.request.query.k == EVERY:
        low = [removal.items for removal in ranking.removals if removal.rule == "min_score"]
        if len(ranking.listed):
            return
        if low and (others := ranking.scores[low[0] & ranking.supported]).size:
            least = ranking.request.query.min_score
            yield f"No item scores {least:g} or more. The best scores {others.max():g}."
            return
    left = np.ones(len(items), bool)
    causes = []
    for removal in ranking.removals:
        if count := np.count_nonzero(left & removal.items):
            causes.append(f"{removal.text} ({count:,})")
        left &= ~removal.items
    if count := np.count_nonzero(left & ~ranking.supported):
        causes.append(f"items with no evidence in their favour ({count:,})")
    start = f"The list has {len(ranking.listed):,} of the {ranking.request.query.k:,} asked for"
    start = "The list is empty" if ranking.request.query.k == EVERY else start
    yield f"{start}, from a catalogue of {len(left):,}." + f" Left out: {'; '.join(causes)}." * bool(causes)


def actions(ranking: Ranking) -> Iterator[Action]:
    for removal in ranking.removals:
        yield Action(removal.rule, f"Left out {removal.text}", int(np.count_nonzero(removal.items)))
    for adjustment in ranking.adjustments:
        if adjustment.rule in WORDED:
            continue
        if adjustment.rule == "sensitive" and not ranking.request.query.sensitive:
            continue
        moved = adjustment.values[ranking.listed] if adjustment.rule == "pin" else adjustment.values
        if count := int(np.count_nonzero(moved)):
            yield Action(adjustment.rule, adjustment.text, count)
