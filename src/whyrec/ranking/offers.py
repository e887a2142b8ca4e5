"""New items and reorders in one list. Each kind is scored under its own weights."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from whyrec.errors import QueryError
from whyrec.ranking.ledger import Line
from whyrec.sources.base import RequestBlock


def without_reorders(asker: RequestBlock, cause: str) -> str:
    """A note for a list of both kinds. A list of reorders alone cannot be made."""
    lack = f"This model has no reorder source: {cause}."
    if asker.offer == "reorders":
        raise QueryError(f"{lack} Fit again with that, or set offer to both, which ranks known items like new ones.")
    return f"{lack} So items that the asker has are ranked like new ones."


def each_on_its_own(
    asker: RequestBlock, lines_for: Callable[[RequestBlock], list[Line]], notes: list[str]
) -> list[Line]:
    """A source has one line: its values for reorders on the asker's own items, and for new items on the rest."""
    own = asker.histories.item[asker.histories.taken]
    if asker.offer == "reorders" or not len(own):
        return lines_for(asker)
    lines = {}
    for line in lines_for(replace(asker, offer="new")):
        lines[line.source.name] = replace(line, values=line.values.copy())
        lines[line.source.name].values[own] = 0
    for line in lines_for(replace(asker, offer="reorders")):
        joined = lines.setdefault(line.source.name, replace(line, values=np.zeros_like(line.values)))
        joined.values[own] = line.values[own]
    notes[:] = dict.fromkeys(notes)
    return [line for line in lines.values() if line.values.any()]
