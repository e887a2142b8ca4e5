"""Test shortened explanations against the engine: take out what they name, and score again."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from whyrec.errors import QueryError
from whyrec.evaluation.results import Counterfactuals, Fidelity
from whyrec.explain.counterfactual import counterfactual
from whyrec.explain.naming import nameable
from whyrec.explain.pieces import Pieces
from whyrec.explain.shares import history_shares
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.result import reasons_of
from whyrec.runtime.arrays import Floats, Ints, Mask, largest
from whyrec.runtime.progress import Progress
from whyrec.validation.bootstrap import estimate, grouped_means
from whyrec.validation.fidelity_metrics import removal_metrics

ASKERS = 40
COUNTERFACTUALS = 12
PICKS = 3  # of each list: the first, the middle and the last
ITEMS_NAMED = 3
NEEDS_NAMED = 1
NOISE = 1e-4


@dataclass(frozen=True)
class Case:
    """One list, and the causes that an explanation may name: items of the history or, in a request, fields of needs."""

    engine: Engine
    ranking: Ranking

    @cached_property
    def pieces(self) -> Pieces:
        asker = self.ranking.request.block
        if not asker.needs:
            return Pieces(self.engine, self.ranking, np.flatnonzero(nameable(self.engine)[asker.histories.item]))
        needs = tuple((field, value) for field, values in asker.needs[0].stated.items() for value in values)
        return Pieces(self.engine, self.ranking, np.zeros(0, int), needs=needs)

    @cached_property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(field for field, _ in self.pieces.needs))

    @property
    def causes(self) -> int:
        return len(self.fields or self.pieces.entries)

    @property
    def named(self) -> int:
        return NEEDS_NAMED if self.fields else ITEMS_NAMED

    def scores(self, kept: Mask) -> Floats:
        """From variants × causes to variants × every item."""
        if self.fields:
            kept = kept[:, [self.fields.index(field) for field, _ in self.pieces.needs]]
        return self.pieces.scores(kept, np.arange(len(self.ranking.scores)))


Explainer = Callable[[Case, Ints], Floats]  # causes × items: the larger, the more it is said to matter


def by_ledger(case: Case, items: Ints) -> Floats:
    """The ledger's terms, summed over sources."""
    if not case.fields:
        shares: Floats = history_shares(case.ranking, items)[case.pieces.entries]
        return shares
    shares = np.zeros((case.causes, len(items)))
    for at, ledger in enumerate(case.engine.ledgers(case.ranking, items, "detailed")):
        for term in ledger.walk():
            if term.kind == "feature" and (field := (term.ref or "").partition("=")[0]) in case.fields:
                shares[case.fields.index(field), at] += term.value
    return shares


def by_reasons(case: Case, items: Ints) -> Floats:
    """First the history items that each pick's reasons name for it, in their order; then the others, by their terms."""
    if case.fields:
        return by_ledger(case, items)
    ids, history = case.engine.corpus.items.ids, case.ranking.request.block.histories.item[case.pieces.entries]
    causes = {ids[item]: at for at, item in enumerate(history.tolist())}
    importance = np.zeros((case.causes, len(items)))
    for at, ledger in enumerate(case.engine.ledgers(case.ranking, items, "short")):
        reasons = (entry for entry in reasons_of(ledger) if entry.kind == "items" and entry.value > 0)
        named = [causes[ref] for entry in reasons for ref in entry.refs if ref in causes]
        importance[named, at] = np.arange(len(named), 0, -1) + 1
    if (short := np.count_nonzero(importance, axis=0) < case.named).any():
        importance[:, short] += np.tanh(by_ledger(case, items[short]) / 100) * (importance[:, short] == 0)
    return importance


def by_cosine(case: Case, items: Ints) -> Floats:
    """How alike the takers of the two items are. A disliked item is no reason for a pick."""
    corpus, past, entries = case.engine.corpus, case.ranking.request.block.histories, case.pieces.entries
    own, counts = past.item[entries], corpus.taker_counts.clip(1)
    both = corpus.takers[own].sign() @ corpus.takers[items].sign().T
    cosines: Floats = both.toarray() / np.sqrt(np.outer(counts[own], counts[items]))
    return cosines * (past.strength[entries, None] > 0)


def by_chance(seed: int) -> Explainer:
    dice = np.random.default_rng(seed)
    return lambda case, items: dice.random((case.causes, len(items)))


def cases_for(engine: Engine, queries: Iterable[Query]) -> Iterable[Case]:
    """Those with a list, and with more causes than an explanation names."""
    for query in queries:
        try:
            case = Case(engine, engine.rank(query))
        except QueryError:
            continue
        if case.causes > case.named and (case.ranking.scores[case.ranking.listed] > NOISE).any():
            yield case


def measure(case: Case, items: Ints, importance: Floats) -> list[dict[str, float]]:
    """By item, the metrics of the explanation that names the most important causes."""
    ranking, rivals = case.ranking, np.ones(len(case.ranking.scores), bool)
    for removal in ranking.removals:  # as they stand, so an item that is taken out does not become a rival
        rivals &= ~removal.items | (removal.rule == "cap")
    whole = case.scores(np.ones((1, case.causes), bool))[0]
    rows = []
    for item, own, shares in zip(items, importance.T, np.abs(by_ledger(case, items)).T, strict=True):
        if whole[item] <= NOISE:
            continue
        each = largest(own, case.named)[:, None] == np.arange(case.causes)
        named = each.any(axis=0)
        without, alone, *singly = case.scores(np.vstack((~named, named, ~each)))
        rows.append(
            {
                "soundness": float(np.mean([scores[item] < whole[item] - NOISE for scores in singly])),
                "completeness": float(shares[named].sum() / shares.sum()) if shares.any() else 0.0,
                **removal_metrics(whole, without, alone, int(item), ranking.request.query.k, rivals),
            }
        )
    return rows


def score_fidelity(engine: Engine, queries: Sequence[Query], seed: int, progress: Progress) -> Fidelity | None:
    order = np.random.default_rng(seed).permutation(len(queries))[: 10 * ASKERS]
    cases = list(islice(cases_for(engine, (queries[at] for at in order)), ASKERS))
    of_needs = any(case.fields for case in cases)
    cases = [case for case in cases if bool(case.fields) == of_needs]
    explainers = {"ledger": by_reasons, **({} if of_needs else {"cosine": by_cosine}), "chance": by_chance(seed)}
    rows: dict[str, list[dict[str, float]]] = {name: [] for name in explainers}
    askers: list[int] = []
    for at, case in enumerate(cases):
        progress("Testing explanations", at, len(cases))
        listed = case.ranking.listed
        items = listed[np.unique(np.linspace(0, len(listed) - 1, PICKS).astype(int))]
        for name, explainer in explainers.items():
            rows[name] += measure(case, items, explainer(case, items))
        askers += [at] * (len(rows["ledger"]) - len(askers))
    if not askers:
        return None
    metrics = list(rows["ledger"][0])
    means = iter(grouped_means(_columns(rows.values(), metrics), np.array(askers), seed))
    return Fidelity(
        causes="needs" if of_needs else "history",
        named=cases[0].named,
        askers=len(set(askers)),
        picks=len(askers),
        explainers={name: {metric: estimate(next(means)) for metric in metrics} for name in rows},
        counterfactuals=_counterfactuals(cases[:COUNTERFACTUALS], progress),
    )


def _columns(tables: Iterable[Sequence[Mapping[str, float]]], metrics: Sequence[str]) -> Floats:
    return np.array([[row[metric] for row in rows] for rows in tables for metric in metrics])


def _counterfactuals(cases: Sequence[Case], progress: Progress) -> Counterfactuals:
    sizes = []
    for at, case in enumerate(cases):
        progress("Seeking counterfactuals", at, len(cases))
        first = case.engine.corpus.items.ids[case.ranking.listed[0]]
        if size := counterfactual(case.engine, first, case.ranking.request.query).size:
            sizes.append(size)
    mean, median = (float(np.mean(sizes)), float(np.median(sizes))) if sizes else (None, None)
    return Counterfactuals(len(cases), len(sizes), mean, median)
