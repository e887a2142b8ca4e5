"""Tell each pick by its path in the decision tree that mimics the model."""

import numpy as np

from whyrec.arrays import Floats, Ints
from whyrec.errors import QueryError
from whyrec.explain.decision_tree import Leaf, leaf_places
from whyrec.explain.mimic import FEWEST_ASKERS, Mimic, mimic_of
from whyrec.ranking.blend import situation_of
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.reason import Reason
from whyrec.sources.wording import listed


def tell(engine: Engine, ranking: Ranking, items: Ints) -> list[Reason]:
    asker = ranking.request.asker
    if asker.about_item:
        raise QueryError("The global style needs someone's list, not items like one item. Leave the style out.")
    clues, mimic = mimic_of(engine, situation_of(asker))
    if mimic is None:
        whose = "past deals or forms" if asker.needs else "users"
        raise QueryError(
            f"The global style needs at least {FEWEST_ASKERS} {whose} with a list, to fit its tree to. "
            "Fit on more data, or leave the style out."
        )
    if not len(items):
        return []
    values = np.column_stack(list(clues.of(asker, items).values()))
    places = leaf_places(mimic.leaves, values)
    return [_tell_one(mimic, mimic.leaves[place], own) for place, own in zip(places, values, strict=True)]


def _tell_one(mimic: Mimic, leaf: Leaf, values: Floats) -> Reason:
    parts = []
    for column in dict.fromkeys(step.column for step in leaf.path):
        clue, value = mimic.clues[column], float(values[column])
        # A crowd too small to describe was counted as none, so 0 is not quoted.
        text = clue.words(clue.figure(value) if value else "few or no" if not clue.share else "few or none")
        facts = {"value": round(value, 4)}
        parts.append(Reason("style", clue.name, 0.0, text[0].upper() + text[1:], facts=facts, approximate=True))
    path = listed([mimic.words(step) for step in leaf.path] or ["no plain figure tells lists apart"])
    text = (
        f"{path[0].upper()}{path[1:]}: {leaf.share:.0%} of such cases reach the top {mimic.k}, "
        f"by a tree that agrees with the model {mimic.agreement:.0%} of the time (guessing: {mimic.baseline:.0%})"
    )
    figures = {"listed": leaf.share, "agreement": mimic.agreement, "baseline": mimic.baseline, "people": leaf.people}
    rounded = {name: round(figure, 4) for name, figure in figures.items()}
    return Reason("style", "global", 0.0, text, tuple(parts), rounded, approximate=True)
