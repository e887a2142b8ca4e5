"""Explain each pick by its path in the decision tree that mimics the model.

That is the tree of `describe`, which its first use fits. It knows nothing of a request's weights or filters.
"""

import numpy as np

from whyrec.errors import QueryError
from whyrec.explain.mimic import FEWEST_ASKERS, leaves_of, mimic_of
from whyrec.explain.styles.base import Explainer, part
from whyrec.ranking.blend import situation_of
from whyrec.reason import Reason
from whyrec.sources.wording import capital, listed


class TreeExplainer(Explainer):
    def prepare(self) -> None:
        if self.block.about_item:
            raise QueryError("The global style needs someone's list, not items like one item. Leave the style out.")
        if not (mimic := mimic_of(self.engine, situation_of(self.block), self.voice)):
            whose = "past deals or forms" if self.block.needs else "users"
            raise QueryError(
                f"The global style needs at least {FEWEST_ASKERS} {whose} with a list, to fit its tree to. "
                "Fit on more data, or leave the style out."
            )
        self.tree, self.paths = mimic.tree, mimic.leaves
        if len(self.items):
            found = mimic.clues.of(self.block, self.items)
            self.clues, self.values = list(found), np.column_stack(list(found.values()))
            self.leaves = leaves_of(mimic.leaves, self.values)

    def explain(self, at: int, item: int) -> Reason:
        tree, leaf, parts = self.tree, self.tree.leaves[self.leaves[at]], []
        for column in dict.fromkeys(step.column for step in self.paths[self.leaves[at]].path):
            clue, value = self.clues[column], float(self.values[at, column])
            parts.append(part("feature", clue.name, capital(clue.exactly(value)), value=round(value, 4)))
        path = listed(leaf.conditions or ["no plain figure tells the listed items from the others"])
        text = (
            f"{capital(path)}: {leaf.listed:.0%} of such sampled cases reach the top {tree.k}, in a tree that "
            f"agrees with the model {tree.agreement:.0%} of the time, against {tree.baseline:.0%} for a guess"
        )
        facts = {"listed": leaf.listed, "agreement": tree.agreement, "baseline": tree.baseline, "people": leaf.people}
        return self.reason(text, parts, **{name: round(figure, 4) for name, figure in facts.items()})
