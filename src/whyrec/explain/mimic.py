"""Fit a decision tree to what the engine lists, and test it on askers that it has not seen."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from whyrec.corpus.attributes import Attributes
from whyrec.errors import QueryError
from whyrec.explain.clues import Clue, Clues
from whyrec.explain.decision_tree import Leaf, grow, leaf_places
from whyrec.query import Query
from whyrec.ranking.blend import Situation, situation_of
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.runtime.arrays import Ints, largest

ASKERS = 160
FEWEST_ASKERS = 12
TESTED_EVERY = 4
LISTED = 10
NEAR_MISSES = 50
FORM_NEEDS = 2


@dataclass(frozen=True)
class Mimic:
    clues: list[Clue]
    leaves: list[Leaf]
    k: int  # the length of the lists that it mimics
    agreement: float  # with the engine, on the held-out askers' cases
    baseline: float  # the same, for always giving the commoner answer
    fitted_on: int  # askers
    tested_on: int

    def conditions(self, leaf: Leaf) -> dict[int, str]:
        """A clause for each clue on the leaf's path. A later threshold is the tighter one."""
        bounds = {(step.column, step.reached): step.threshold for step in leaf.path}
        return {at: self.clues[at].between(bounds.get((at, True)), bounds.get((at, False))) for at, _ in bounds}


def mimic_of(engine: Engine, situation: Situation) -> tuple[Clues, Mimic | None]:
    """None if there are too few askers to learn from."""
    # Engines with another overlay or other weights share the memo.
    key, basis = f"mimic:{situation}", (engine.overlay, engine.blend, engine.factors, engine.rules)
    kept = engine.memo.get(key)
    if kept is None or any(then is not now for then, now in zip(kept[0], basis, strict=True)):
        clues = Clues(engine)
        kept = engine.memo[key] = basis, clues, _fit(engine, clues, situation)
    return kept[1], kept[2]


def _fit(engine: Engine, clues: Clues, situation: Situation) -> Mimic | None:
    dice, k = np.random.default_rng(0), min(LISTED, max(len(engine.corpus.items) // 4, 1))
    # Describing a model must not send anyone's data to a remote.
    weights = dict.fromkeys(engine.remotes, 0.0)
    cases, names = [], []
    for person, query in _askers(engine, clues.erased, situation, dice):
        try:
            ranking = engine.rank(query.model_copy(update={"k": k, "weights": weights}))
        except QueryError:
            continue
        items = np.concatenate((ranking.listed, _passed_over(ranking, dice)))
        if len(ranking.listed) and situation_of(ranking.request.asker) == situation:
            found = clues.of(ranking.request.asker, items)
            names = list(found)
            cases.append(
                np.column_stack([np.full(len(items), person), np.isin(items, ranking.listed), *found.values()])
            )
    people = np.unique([own[0, 0] for own in cases])
    if len(cases) < FEWEST_ASKERS or len(people) < TESTED_EVERY:
        return None
    held_out, table = dice.permutation(people)[TESTED_EVERY - 1 :: TESTED_EVERY], np.concatenate(cases)
    tested, labels, values = np.isin(table[:, 0], held_out), table[:, 1] > 0, table[:, 2:]
    leaves = grow(values[~tested], labels[~tested], table[~tested, 0])
    said = np.array([leaf.share >= 0.5 for leaf in leaves])[leaf_places(leaves, values[tested])]
    share, count = float(labels[tested].mean()), sum(own[0, 0] in held_out for own in cases)
    agreement = float((said == labels[tested]).mean())
    return Mimic(names, leaves, k, agreement, max(share, 1 - share), len(cases) - count, count)


def _passed_over(ranking: Ranking, dice: np.random.Generator) -> Ints:
    """As many as were listed: half near misses, as popularity alone would tell the others from the list."""
    left = np.ones(len(ranking.scores), bool)
    for removal in ranking.removals:
        left &= ~removal.items
    left[ranking.listed] = False
    others, count = np.flatnonzero(left), len(ranking.listed)
    near = dice.permutation(others[largest(ranking.scores[others], NEAR_MISSES)])[: count // 2]
    far = np.setdiff1d(others, near)
    return np.concatenate((near, dice.choice(far, min(count - len(near), len(far)), replace=False)))


def _askers(
    engine: Engine, erased: Ints, situation: Situation, dice: np.random.Generator
) -> Iterator[tuple[int, Query]]:
    """Requests like those in the data, each with a number for whoever made it."""
    corpus, deals = engine.corpus, engine.corpus.deals
    if situation != "request":
        wanted = corpus.on_record & ((np.diff(corpus.histories.starts) > 0) | (situation == "newcomer"))
        for user in dice.permutation(np.setdiff1d(np.flatnonzero(wanted), erased))[:ASKERS].tolist():
            if situation == "history":
                yield user, Query(user=corpus.users.ids[user])
            else:
                yield user, Query(attributes=_values(corpus.users.attributes, user))
    elif len(deals):
        rows = np.unique(deals.deal, return_index=True)[1]
        for row in dice.permutation(rows[~np.isin(deals.user[rows], erased)])[:ASKERS].tolist():
            person = deals.user[row] if deals.user[row] >= 0 else -1 - row
            yield int(person), Query(needs=_values(deals.attributes, row))
    else:
        forms = corpus.items.attributes
        for item in dice.permutation(len(corpus.items))[:ASKERS].tolist():
            offered = [own for own in _values(forms, item).items() if forms.kinds[own[0]] in ("category", "list")]
            yield item, Query(needs=dict(offered[at] for at in dice.permutation(len(offered))[:FORM_NEEDS]))


def _values(attributes: Attributes, row: int) -> dict[str, tuple[str, ...]]:
    return {field: tuple(own) for field in attributes.fields if (own := attributes.exact(row, field))}
