"""Tell each pick by its path in the decision tree that mimics the model."""

import numpy as np

from whyrec.errors import QueryError
from whyrec.explain.decision_tree import Leaf, leaf_places
from whyrec.explain.mimic import FEWEST_ASKERS, Mimic, mimic_of
from whyrec.explain.naming import capital
from whyrec.explain.styles.telling import part, told
from whyrec.ranking.blend import situation_of
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.reason import Reason
from whyrec.runtime.arrays import Floats, Ints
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
    conditions = mimic.conditions(leaf)
    parts = [
        part("feature", clue.name, capital(clue.exactly(value)), value=round(value, 4))
        for clue, value in ((mimic.clues[at], float(values[at])) for at in conditions)
    ]
    path = listed([*conditions.values()] or ["no plain figure tells the listed items from the others"])
    text = (
        f"{capital(path)}: {leaf.share:.0%} of such sampled cases reach the top {mimic.k}, "
        f"in a tree that agrees with the model {mimic.agreement:.0%} of the time, "
        f"against {mimic.baseline:.0%} for a guess"
    )
    figures = {"listed": leaf.share, "agreement": mimic.agreement, "baseline": mimic.baseline, "people": leaf.people}
    return told("global", text, parts, **{name: round(figure, 4) for name, figure in figures.items()})
