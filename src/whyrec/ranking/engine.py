"""The one path from a query to a list."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from whyrec.arrays import Floats, Ints, Mask, largest
from whyrec.data.corpus import Corpus
from whyrec.errors import QueryError, suggestion
from whyrec.query import Level, Query
from whyrec.ranking.blend import Blend, situation_of
from whyrec.ranking.ledger import Line, write_ledgers
from whyrec.ranking.overlay import Overlay
from whyrec.ranking.policy import Adjustment, Policy, Removal, policy_for
from whyrec.ranking.resolve import Request, resolve
from whyrec.reason import Reason
from whyrec.result import Action, Pick, Result
from whyrec.rules import Rule
from whyrec.sources.base import AnySource, Askers

DECIMALS = 5  # float32 noise lies below this, so items with equal evidence tie, and go by id


@dataclass(frozen=True)
class Ranking:
    """Every item's score for one request, and the list that follows from the rules."""

    request: Request
    lines: list[Line]
    adjustments: list[Adjustment]
    scores: Floats
    supported: Mask  # some evidence or rule speaks for the item
    removals: list[Removal]
    listed: Ints
    notes: list[str]


@dataclass(frozen=True)
class Engine:
    corpus: Corpus
    sources: Mapping[str, AnySource]
    unfitted: Mapping[str, str]  # the other sources, and why each is absent
    blend: Blend
    rules: Sequence[Rule] = ()
    factors: Mapping[str, float] = field(default_factory=dict)  # standing factors on the learned weights
    overlay: Overlay = field(default_factory=Overlay)
    _constant: dict[str, Floats] = field(default_factory=dict, repr=False, compare=False)

    def recommend(self, query: Query) -> Result:
        ranking = self.rank(query)
        items, listed = self.corpus.items, ranking.listed
        picks = (
            Pick(items.ids[item], why.text, rank, why.value, why)
            for rank, (item, why) in enumerate(
                zip(listed, self.ledgers(ranking, listed, query.explain), strict=True), 1
            )
        )
        return Result(tuple(picks), tuple(ranking.notes), tuple(_actions(ranking)))

    def ledgers(self, ranking: Ranking, items: Ints, level: Level) -> list[Reason]:
        asker, scores = ranking.request.asker, ranking.scores[items]
        return write_ledgers(self.corpus, asker, ranking.lines, ranking.adjustments, items, scores, level)

    def rank(self, query: Query) -> Ranking:
        request = resolve(self.corpus, query, self.overlay)
        policy = policy_for(self.corpus, request, self.rules)
        notes = [*request.notes, *policy.notes]
        lines = self._lines(request, notes)

        scores, supported = np.zeros(len(self.corpus.items)), np.zeros(len(self.corpus.items), bool)
        adjustments = list(policy.boosts)
        for values in [line.values for line in lines] + [boost.values for boost in adjustments]:
            scores += values
            supported |= values > 0
        if policy.pins:
            adjustments.append(policy.pinning(scores))
            scores += adjustments[-1].values
            supported[policy.pins] = True
        scores = scores.round(DECIMALS)

        listed, capped = _top(scores, supported & policy.allowed(), policy, query.k)
        ranking = Ranking(
            request, lines, adjustments, scores, supported, policy.removals + capped, listed, notes
        )
        if len(listed) < query.k:
            notes.append(_why_short(ranking))
        return ranking

    def _lines(self, request: Request, notes: list[str]) -> list[Line]:
        asker, situation = request.asker, situation_of(request.asker)
        factors = {**self.factors, **request.query.weights}
        self.check_factors(factors)
        weights = self.blend.steered(situation, factors)
        if not weights:
            raise QueryError(
                f"Every source is turned off. Give a weight to one of {', '.join(self.sources)}."
            )
        for name in request.query.weights:
            if name in weights and not self.blend.weights[situation].get(name):
                stand_in = self.blend.stand_in(situation)
                notes.append(
                    f"{name} earned no weight in the fit, so it starts from a stand-in of {stand_in:.2f}."
                )

        lines = self._speaking(asker, weights)
        if situation == "history" and not any(line.source.reads == "history" for line in lines):
            # The weighted sources know nothing of these items; one that earned no weight still may.
            spare = {
                n: 1.0 for n, source in self.sources.items() if source.reads == "history" and n not in factors
            }
            steered = self.blend.steered(situation, spare)
            lines += self._speaking(asker, {name: steered[name] for name in spare if name not in weights})
        if all(line.source.reads == "nothing" for line in lines) and not asker.about_item:
            notes.append(_why_general(asker))
        elif situation == "newcomer":
            notes.append(
                "There is no history to go on, so this list falls back on attributes and general demand."
            )
        return lines

    def _speaking(self, asker: Askers, weights: Mapping[str, float]) -> list[Line]:
        """The lines of those sources that have anything to say."""
        silent = {
            "nothing": asker.about_item,
            "attributes": not asker.features.nnz,
            "history": not asker.histories.strength.any(),
        }
        lines = [
            Line(self.sources[name], weight, np.float32(weight) * self._scaled(name, asker))
            for name, weight in weights.items()
            if not silent[self.sources[name].reads]
        ]
        return [line for line in lines if line.values.any()]

    def _scaled(self, name: str, asker: Askers) -> Floats:
        if name in self._constant:
            return self._constant[name]
        scaled: Floats = self.blend.scales[name](self.sources[name].score(asker))[0]
        if self.sources[name].reads == "nothing":
            self._constant[name] = scaled
        return scaled

    def check_factors(self, factors: Mapping[str, float]) -> None:
        for name, factor in factors.items():
            if name in self.unfitted and factor:
                raise QueryError(f"This model has no {name}: {self.unfitted[name]}. Fit again to add it.")
            if name not in self.sources and name not in self.unfitted:
                raise QueryError(f"There is no source {name!r}. {suggestion(name, list(self.sources))}")


def _top(scores: Floats, eligible: Mask, policy: Policy, count: int) -> tuple[Ints, list[Removal]]:
    items = np.flatnonzero(eligible)
    if not policy.caps:
        return items[largest(scores[items], count)], []

    def best_first() -> Iterator[int]:
        done, wanted = 0, 8 * count
        while done < len(items):
            yield from items[largest(scores[items], wanted)[done:]].tolist()
            done, wanted = wanted, 16 * wanted

    kept, capped = policy.within_caps(best_first(), count)
    return np.array(kept, int), capped


def _why_general(asker: Askers) -> str:
    lack = "No source in use links this history to other items"
    if not asker.histories.strength.any():
        lack = "There is no history to go on"
    return f"{lack}, so this list falls back on what does well with everyone."


def _why_short(ranking: Ranking) -> str:
    left = np.ones(len(ranking.scores), bool)
    causes = []
    for removal in ranking.removals:
        if count := np.count_nonzero(left & removal.items):
            causes.append(f"{removal.text} ({count:,})")
        left &= ~removal.items
    if count := np.count_nonzero(left & ~ranking.supported):
        causes.append(f"items with no evidence in their favour ({count:,})")
    start = f"The list has {len(ranking.listed):,} of the {ranking.request.query.k:,} asked for"
    return f"{start}, from a catalogue of {len(left):,}." + f" Left out: {'; '.join(causes)}." * bool(causes)


def _actions(ranking: Ranking) -> Iterator[Action]:
    for removal in ranking.removals:
        yield Action(removal.rule, f"Left out {removal.text}", int(np.count_nonzero(removal.items)))
    for adjustment in ranking.adjustments:
        yield Action(adjustment.rule, adjustment.text, int(np.count_nonzero(adjustment.values)))
