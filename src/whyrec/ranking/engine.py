"""The one path from a query to a list."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.errors import QueryError, suggestion
from whyrec.query import DEFAULT_DIAL, Level, Query
from whyrec.ranking import dae
from whyrec.ranking.blend import DUE, ON_TOP, Blend, situation_of
from whyrec.ranking.by_chance import ListChances
from whyrec.ranking.chances import Chances, Customers
from whyrec.ranking.dial import DialMethod, dial_lines
from whyrec.ranking.forecast import Forecaster
from whyrec.ranking.ledger import Line, write_ledgers
from whyrec.ranking.notes import actions, fallback_notes, shortfall_notes, stand_in_note
from whyrec.ranking.offers import each_on_its_own, without_reorders
from whyrec.ranking.overlay import Overlay
from whyrec.ranking.policy import Adjustment, Policy, policy_for
from whyrec.ranking.ranking import Ranking
from whyrec.ranking.resolve import Request, resolve
from whyrec.ranking.spreading import spreading
from whyrec.reason import Reason
from whyrec.result import Pick, Result
from whyrec.rules import Rule
from whyrec.runtime.arrays import Floats, Ints
from whyrec.sources.base import AnySource, RequestBlock, UnavailableError
from whyrec.sources.reorder import Reorder

DECIMALS = 5  # float32 noise lies below this, so items with equal evidence tie, and go by id


@dataclass(frozen=True)
class Engine:
    corpus: Corpus
    sources: Mapping[str, AnySource]
    unfitted: Mapping[str, str]  # the other sources, and why each is absent
    blend: Blend
    rules: Sequence[Rule] = ()
    factors: Mapping[str, float] = field(default_factory=dict)  # standing factors on the learned weights
    overlay: Overlay = field(default_factory=Overlay)
    chances: Chances = field(default_factory=Chances)
    customers: Customers = field(default_factory=Customers)
    _constant: dict[str, Floats] = field(default_factory=dict, repr=False, compare=False)
    memo: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)  # what styles work out only once

    @property
    def forecaster(self) -> Forecaster:
        due = due if isinstance(due := self.sources.get(DUE), Reorder) else None
        return Forecaster(self.corpus, self.chances, self.customers, due, self.memo)

    def chances_for(self, request: Request) -> ListChances:
        return ListChances(self.forecaster, self.sources, self._scaled, request)

    def recommend(self, query: Query) -> Result:
        ranking = self.rank(query)
        return self.result(ranking, self.ledgers(ranking, ranking.listed, query.explain))

    def result(self, ranking: Ranking, ledgers: Sequence[Reason]) -> Result:
        picks = (
            Pick(self.corpus.items.ids[item], why.text, rank, why.value, why)
            for rank, (item, why) in enumerate(zip(ranking.listed, ledgers, strict=True), 1)
        )
        return Result(tuple(picks), tuple(ranking.notes), tuple(actions(ranking)))

    def ledgers(self, ranking: Ranking, items: Ints, level: Level, brief: bool = False) -> list[Reason]:
        asker, scores = ranking.request.asker, ranking.scores[items]
        ledgers = write_ledgers(self.corpus, asker, ranking.lines, ranking.adjustments, items, scores, level, brief)
        if not asker.needs or not len(items):
            return self.chances_for(ranking.request).annotated(ranking.lines, items, ledgers)
        factors = {**self.factors, **ranking.request.query.weights}
        facts = [source.facts(asker, items) for name, source in self.sources.items() if factors.get(name) != 0]
        return [replace(why, facts=dict(ChainMap(*(own[at] for own in facts)))) for at, why in enumerate(ledgers)]

    def rank(self, query: Query) -> Ranking:
        return self.ranked(*self.evidence(query))

    def dialled(self, query: Query, settings: Iterable[tuple[str, float]]) -> Iterator[Ranking]:
        """The ranking at each method and setting of the dial. The sources score only once."""
        request, policy, lines, notes = self.evidence(query)
        for dial, diversity in settings:
            turned = query.model_copy(update={"dial": dial, "diversity": diversity})
            yield self.ranked(replace(request, query=turned), policy, lines, list(notes))

    def evidence(self, query: Query) -> tuple[Request, Policy, list[Line], list[str]]:
        """The first half of `rank`: what the sources say, what the rules will do, and the notes so far."""
        if query.dial != DEFAULT_DIAL:
            self.dial(query.dial)  # a wrong name is a mistake even while `diversity` is 0
        if query.rank_by == ON_TOP and not query.context:
            raise QueryError("To rank by context, state one, as in --context weekday=Saturday.")
        if query.rank_by is not None:
            alone = {**dict.fromkeys(self.sources, 0.0), query.rank_by: 1.0}
            query = query.model_copy(update={"weights": alone | query.weights})
        return self.evidence_for(resolve(self.corpus, query, self.overlay))

    def evidence_for(self, request: Request) -> tuple[Request, Policy, list[Line], list[str]]:
        policy = policy_for(self.corpus, request, self.rules)
        notes = [*request.notes, *policy.notes]
        chances = self.chances_for(request)
        chances.check(notes)
        if not chances.decide:
            return request, policy, self._lines(request, notes), notes
        self.check_factors(request.query.weights)
        lines = chances.as_scores(policy, {**self.factors, **request.query.weights}, notes)
        if request.asker.context is not None:
            lines += [line for line in self._lines(request, []) if line.source.name == ON_TOP]
        return request, policy, lines, notes

    def ranked(self, request: Request, policy: Policy, lines: list[Line], notes: list[str]) -> Ranking:
        """The second half: add up the lines, then apply the dial and the rules."""
        query = request.query
        scores, supported = np.zeros(len(self.corpus.items)), np.zeros(len(self.corpus.items), bool)
        for line in lines:
            scores += line.values
            supported |= line.values > 0
        if policy.vouched is not None:
            supported |= policy.vouched
        adjustments = []
        if query.diversity:  # it weighs the sources' evidence, which a log of a chance would drown
            adjustments += dial_lines(self.dial(query.dial), self.corpus, query, request.asker, scores)
        adjustments += [*self._congestion(query.congestion), *policy.boosts]
        for adjustment in (*policy.forecast, *adjustments):
            scores += adjustment.values
        for boost in policy.boosts:
            supported |= boost.values > 0
        if query.spread:
            adjustments.append(self.spreading(request, request.asker, scores))
            scores += adjustments[-1].values
        if policy.pins:
            adjustments.append(policy.pinning(scores))
            scores += adjustments[-1].values
            supported[policy.pins] = True
        scores, adjustments = scores.round(DECIMALS), policy.forecast + adjustments

        eligible, low = supported & policy.allowed(), policy.under(query.min_score, scores)
        listed, capped = policy.top(scores, eligible & ~low[0].items if low else eligible, query.k)
        ranking = Ranking(request, lines, adjustments, scores, supported, policy.removals + low + capped, listed, notes)
        notes += shortfall_notes(ranking, self.corpus.items, policy.pins)
        return ranking

    def dial(self, name: str) -> DialMethod:
        if name == dae.NAME and name not in self.blend.dials:
            raise QueryError(f"The dae dial needs the DAE models, and this model has none. {dae.HOW_TO_TRAIN}")
        if name not in self.blend.dials:
            advice = suggestion(name, list(self.blend.dials)) if self.blend.dials else "Fit the model again."
            raise QueryError(f"This model has no dial {name!r}. {advice}")
        return self.blend.dials[name]

    def spreading(self, request: Request, asker: RequestBlock, scores: Floats) -> Adjustment:
        query, past = request.query, asker.histories
        had = past.item[past.held & (asker.offer == "new" and not asker.needs)]
        unlisted = np.concatenate((request.hidden, request.dismissed, had))
        return spreading(self.corpus, query.spread or "", query.spread_strength, scores.round(DECIMALS), unlisted)

    def _congestion(self, share: float) -> list[Adjustment]:
        if share and not len(self.blend.demand):
            raise QueryError(
                "congestion needs a model of partners, fitted on deals or requests to connect. Leave it out."
            )
        return [Adjustment("congestion", "Moved down: in heavy demand", -share * self.blend.demand)] if share else []

    def _lines(self, request: Request, notes: list[str]) -> list[Line]:
        asker = request.asker
        if asker.offer == "new" and request.query.weights.get(DUE) and DUE in self.sources:
            notes.append(f"{DUE} scores only items that the asker has. To list those, set offer to reorders or both.")
        if asker.offer == "new" or asker.needs or asker.about_item:
            return self._situated(request, notes)
        if DUE not in self.sources:
            notes.append(without_reorders(asker, self.unfitted[DUE]))
            return self._situated(request, notes)
        if not asker.histories.taken.any() and asker.offer == "reorders":
            notes.append("The asker has no orders on record, so there is nothing to reorder.")
            return []
        return each_on_its_own(asker, lambda one: self._situated(replace(request, asker=one), notes), notes)

    def _situated(self, request: Request, notes: list[str]) -> list[Line]:
        """The lines under the weights of one situation."""
        asker, situation = request.asker, situation_of(request.asker)
        factors = {**self.factors, **request.query.weights}
        self.check_factors(factors if asker.context is None else {ON_TOP: 1.0, **factors})
        blend = self.blend.suited_to(asker)
        earned, weights = blend.earned(situation), blend.steered(situation, factors)
        if not weights and any(earned.values()):
            raise QueryError(f"Every source is turned off. Give a weight to one of {', '.join(self.sources)}.")
        lines = self._speaking(asker, weights, notes)

        personal = [name for name, source in self.sources.items() if source.reads == "history"]
        turned_off = any(earned.get(name) and name not in weights for name in personal)
        if situation == "history" and not turned_off and not any(line.source.name in personal for line in lines):
            # The weighted sources know nothing of these items; one that earned no weight still may.
            spare = {name: 1.0 for name in personal if name not in factors and name not in weights}
            steered = blend.steered(situation, factors | spare)
            lines += self._speaking(asker, {name: steered[name] for name in spare}, notes)
        if [line.source.name for line in lines] == [request.query.rank_by]:  # chosen, so it is no fallback
            return lines
        if stand_ins := [line.source.name for line in lines if not earned.get(line.source.name)]:
            notes.append(stand_in_note(stand_ins, blend.stand_in(situation)))
        notes += fallback_notes(asker, lines)
        return lines

    def _speaking(self, asker: RequestBlock, weights: Mapping[str, float], notes: list[str]) -> list[Line]:
        """The lines of those sources that have anything to say."""
        lacking = asker.lacking()
        for name in weights:
            if not lacking[self.sources[name].reading(asker)]:
                self.sources[name].begin(asker)
        lines = []
        for name, weight in weights.items():
            if not lacking[self.sources[name].reading(asker)]:
                try:
                    lines.append(Line(self.sources[name], weight, np.float32(weight) * self._scaled(name, asker)))
                except UnavailableError as error:
                    notes.append(str(error))
        return [line for line in lines if (line.values != 0).any()]

    def _scaled(self, name: str, asker: RequestBlock) -> Floats:
        if name in self._constant:
            return self._constant[name]
        source = self.sources[name]
        scaled: Floats = self.blend.scales[name](source.score(asker), source.spreads(asker))[0]
        if source.reads == "nothing":
            self._constant[name] = scaled
        return scaled

    def check_factors(self, factors: Mapping[str, float]) -> None:
        for name, factor in factors.items():
            if name in self.unfitted and factor:
                raise QueryError(f"This model has no {name}: {self.unfitted[name]}. Fit again to add it.")
            if name not in self.sources and name not in self.unfitted:
                raise QueryError(f"There is no source {name!r}. {suggestion(name, list(self.sources))}")
