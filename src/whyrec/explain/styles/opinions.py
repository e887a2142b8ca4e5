"""Reasons to choose and to avoid an item, from what its reviewers say of its features.

It needs the source `opinions`, and shows up to 3 pros and 3 cons, or 10 if detailed. Its `facts` are `pros`, `cons`,
`strength` and `compelling_strength`. A part's are `side`, `sentiment`, `users`, `alternatives`, `better` or `worse`,
`compelling` and `mentioned`.
"""

import numpy as np

from whyrec.errors import QueryError
from whyrec.explain.naming import does
from whyrec.explain.styles.base import Explainer, part
from whyrec.reason import Reason
from whyrec.sources.base import SMALLEST_CROWD
from whyrec.sources.opinions import Opinions, standing
from whyrec.sources.wording import listed

SHOWN = {"score": 3, "short": 3, "detailed": 10}  # pros, and as many cons
NAMED = 2  # of each, in the sentence


class OpinionsExplainer(Explainer):
    def prepare(self) -> None:
        if (source := Opinions.among(self.engine.sources)) is None:
            lack = f"which this model lacks: {self.engine.unfitted.get(Opinions.name, 'it was not fitted')}"
            raise QueryError(f"The opinions style reads the source opinions, {lack}. Fit again.")
        if self.block.in_the_past:
            raise QueryError("The opinions style reads reviews, which `as_of` cannot wind back. Leave one of them out.")
        self.source, self.table = source, source.pros_and_cons(self.block.erased, self.ranking.request.hidden)
        self.mentioned = source.mentions(self.block)[0] > 0

    def explain(self, at: int, item: int) -> Reason:
        table, entries = self.table, self.table.of(item)
        if not len(entries):
            judged = f"judged by {self.words.count_users(SMALLEST_CROWD)}, here and in two alternatives"
            return self.reason(f"Too few reviews to compare: no feature was {judged}")
        strength, compelling, features = table.strength[entries], table.compelling[entries], table.feature[entries]
        mentioned, names = self.mentioned[features], [self.source.features[feature] for feature in features]
        if not strength.any():
            return self.reason("Reviews set this neither above nor below its alternatives")

        # Compelling ones first; then those that the asker has written about; then the strongest.
        order = np.lexsort((-table.people[entries], -np.abs(strength), ~mentioned, ~compelling))
        pros, cons = order[strength[order] > 0], order[strength[order] < 0]
        sentences, parts = [], []
        for verb, side, chosen in (("choose", "pro", pros), ("avoid", "con", cons)):
            if phrases := [f"{names[own]} ({standing(strength[own])} alternatives)" for own in chosen[:NAMED]]:
                sentences.append(f"{'Reasons' if len(phrases) > 1 else 'A reason'} to {verb}: {listed(phrases)}")
            for own in chosen[: SHOWN[self.query.explain]]:
                said, size = self.source.verdict(table, entries[own]), round(float(strength[own]), 4)
                label = f"Compelling {side}" if compelling[own] else side.capitalize()
                text = f"{label}: {names[own]}, {self.source.figures(table, entries[own])}"
                text += f"; {does(self.voice, 'have')} written about it" * bool(mentioned[own])
                marks = {"size": size, "compelling": int(compelling[own]), "mentioned": int(mentioned[own])}
                parts.append(part("feature", said.ref, text, side=side, **said.facts, **marks))
        sums = {"strength": strength[order].sum(), "compelling_strength": strength[order] @ compelling[order]}
        facts = {name: round(float(total), 4) for name, total in sums.items()}
        return self.reason(". ".join(sentences), parts, pros=len(pros), cons=len(cons), **facts)
