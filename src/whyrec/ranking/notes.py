"""What a result says about itself: that it is a fallback, and what the rules did."""

from collections.abc import Iterator, Sequence

import numpy as np

from whyrec.ranking.ranking import Ranking
from whyrec.result import Action
from whyrec.sources.base import AnySource
from whyrec.sources.block import RequestBlock
from whyrec.sources.wording import listed


def stand_in_note(names: list[str], weight: float) -> str:
    subject = "it starts" if len(names) == 1 else "each starts"
    return f"{listed(names)} earned no weight in the fit, so {subject} from a stand-in of {weight:.2f}."


def fallback_notes(block: RequestBlock, sources: Sequence[AnySource]) -> Iterator[str]:
    if block.about_item:
        return
    reads = {source.reading(block) for source in sources}
    if "request" in reads:  # a remote saw the whole request, and may know more than the model
        return
    if block.needs:
        if (
            block.needs[0].deal
            or block.needs[0].form
            or any(source.topic == "precedents" for source in sources) * bool(block.needs[0].texts)
        ):
            return
        lack = "No known need is stated"
    elif not np.count_nonzero(block.histories.strength):
        lack = "There is no history to go on"
    elif not reads & {"history", "orders"}:
        lack = "No source in use links this history to other items"
    else:
        return
    basis = "attributes and general demand" if "attributes" in reads else "what does well with everyone"
    yield (f"{lack}, so this list falls back on {basis}." if sources else f"{lack}, and no source can do without.")


def actions(ranking: Ranking) -> Iterator[Action]:
    for removal in ranking.removals:
        yield Action(removal.rule, f"Left out {removal.text}", int(np.count_nonzero(removal.items)))
    for adjustment in ranking.adjustments:
        if adjustment.words:
            continue
        if adjustment.rule == "sensitive" and not ranking.request.query.sensitive:
            continue
        moved = adjustment.values[ranking.listed] if adjustment.rule in ("pin", "promote") else adjustment.values
        if count := int(np.count_nonzero(moved)):
            yield Action(adjustment.rule, adjustment.text, count)
