"""A small decision tree that mimics what the engine lists. Its thresholds are round, and each leaf is a crowd."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from whyrec.corpus.attributes import Attributes
from whyrec.errors import QueryError
from whyrec.explain.clues import Clue, Clues
from whyrec.query import Query
from whyrec.ranking.blend import Situation, situation_of
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.runtime.arrays import Floats, Ints, Mask, largest
from whyrec.sources.base import SMALLEST_CROWD
from whyrec.sources.block import YOU, Voice

ASKERS = 160
FEWEST_ASKERS = 12
TESTED_EVERY = 4
LISTED = 10
NEAR_MISSES = 50
FORM_NEEDS = 2
DEPTH = 3
THRESHOLDS = 24
LEAST_SHARE = 0.02  # of all cases, in a leaf
LEAST_GAIN = 0.004  # of the variance of all labels


class Step(NamedTuple):
    column: int
    threshold: float
    reached: bool  # the value is at least the threshold


@dataclass(frozen=True)
class Leaf:
    path: tuple[Step, ...]
    share: float  # of its cases, those labelled True
    cases: int
    people: int

    def in_words(self, clues: list[Clue]) -> "Branch":
        """A clause for each clue on the path. A later threshold is the tighter one."""
        bounds = {(column, reached): threshold for column, threshold, reached in self.path}
        clauses = {at: clues[at].between(bounds.get((at, True)), bounds.get((at, False))) for at, _ in bounds}
        return Branch(list(clauses.values()), self.share, self.cases, self.people)


@dataclass(frozen=True)
class Branch:
    conditions: list[str]
    listed: float  # the share of its cases that the model listed
    cases: int
    people: int


@dataclass(frozen=True)
class Tree:
    situation: Situation
    k: int  # the length of the lists that it mimics
    agreement: float  # with the model, on held-out askers
    baseline: float  # the agreement of always giving the commoner answer
    fitted_on: int
    tested_on: int
    leaves: list[Branch]


class Mimic(NamedTuple):
    tree: Tree
    leaves: list[Leaf]
    clues: Clues


def mimic_of(engine: Engine, situation: Situation, voice: Voice = YOU) -> Mimic | None:
    """None if there are too few askers to learn from."""
    # Engines with another overlay or other weights share the memo.
    key, basis = f"mimic:{situation}:{voice.you}", (engine.overlay, engine.blend, engine.factors, engine.rules)
    kept = engine.memo.get(key)
    if kept is None or any(then is not now for then, now in zip(kept[0], basis, strict=True)):
        kept = engine.memo[key] = basis, _fit(engine, Clues(engine, voice), situation)
    mimic: Mimic | None = kept[1]
    return mimic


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
        if len(ranking.listed) and situation_of(ranking.request.block) == situation:
            found = clues.of(ranking.request.block, items)
            names = list(found)
            whose, listed = np.full(len(items), person), np.isin(items, ranking.listed)
            cases.append(np.column_stack([whose, listed, *found.values()]))
    people = np.unique([own[0, 0] for own in cases])
    if len(cases) < FEWEST_ASKERS or len(people) < TESTED_EVERY:
        return None
    held_out, table = dice.permutation(people)[TESTED_EVERY - 1 :: TESTED_EVERY], np.concatenate(cases)
    tested, labels, values = np.isin(table[:, 0], held_out), table[:, 1] > 0, table[:, 2:]
    leaves = grow(values[~tested], labels[~tested], table[~tested, 0])
    said = np.array([leaf.share >= 0.5 for leaf in leaves])[leaves_of(leaves, values[tested])]
    share, count = float(labels[tested].mean()), sum(own[0, 0] in held_out for own in cases)
    agreement = float((said == labels[tested]).mean())
    branches = [leaf.in_words(names) for leaf in leaves]
    tree = Tree(situation, k, agreement, max(share, 1 - share), len(cases) - count, count, branches)
    return Mimic(tree, leaves, clues)


def grow(values: Floats, labels: Mask, people: Ints) -> list[Leaf]:
    """The leaves for cases × columns. `people` says whose each case is."""
    least_cases, least_gain = LEAST_SHARE * len(labels), LEAST_GAIN * len(labels) * labels.var()

    def large(rows: Ints) -> bool:
        return len(rows) >= least_cases and len(np.unique(people[rows])) >= SMALLEST_CROWD

    def leaves(rows: Ints, path: tuple[Step, ...]) -> Iterator[Leaf]:
        best, split = least_gain, None
        for column in range(values.shape[1] if len(path) < DEPTH else 0):
            for threshold in _thresholds(values[rows, column]):
                reached = values[rows, column] >= threshold
                above, below = rows[reached], rows[~reached]
                if len(above) and len(below):
                    gain = (labels[above].mean() - labels[below].mean()) ** 2 * len(above) * len(below) / len(rows)
                    if gain > best and large(above) and large(below):
                        best, split = gain, (column, threshold, above, below)
        if split is None:
            yield Leaf(path, float(labels[rows].mean()), len(rows), len(np.unique(people[rows])))
        else:
            column, threshold, above, below = split
            yield from leaves(above, (*path, Step(column, threshold, True)))
            yield from leaves(below, (*path, Step(column, threshold, False)))

    return list(leaves(np.arange(len(labels)), ()))


def leaves_of(leaves: list[Leaf], values: Floats) -> Ints:
    """For each of cases × columns, the leaf where it ends."""
    here = np.ones((len(leaves), len(values)), bool)
    for row, leaf in zip(here, leaves, strict=True):
        for column, threshold, reached in leaf.path:
            row &= (values[:, column] >= threshold) == reached
    return np.asarray(here.argmax(axis=0))


def _thresholds(values: Floats) -> list[float]:
    cuts = np.quantile(values, np.arange(1, THRESHOLDS + 1) / THRESHOLDS, method="higher")
    return sorted({float(f"{cut:.2g}") for cut in cuts})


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
