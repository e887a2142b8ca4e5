"""Chances on one customer's list: as facts beside any score, or as the score itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from whyrec.ranking.blend import DUE, ON_TOP
from whyrec.ranking.chance_wording import WORDED, worded
from whyrec.ranking.forecast import Forecast, Forecaster, entries_of
from whyrec.ranking.ledger import Line
from whyrec.ranking.policy import Adjustment, Policy, Removal
from whyrec.ranking.resolve import Request
from whyrec.reason import Reason
from whyrec.runtime.arrays import Floats, Ints
from whyrec.sources.base import AnySource, RequestBlock
from whyrec.sources.wording import listed


@dataclass(frozen=True)
class ListChances:
    forecaster: Forecaster
    sources: Mapping[str, AnySource]
    scaled: Callable[[str, RequestBlock], Floats]
    request: Request

    @property
    def possible(self) -> bool:
        """Chances were measured on customers with a history, as of the end of the data."""
        asker = self.request.asker
        other_question = asker.needs or asker.about_item or asker.in_the_past
        return bool(self.forecaster.chances.days and not other_question and (asker.histories.strength > 0).any())

    @property
    def decide(self) -> bool:
        """Whether chances make the score. New items and reorders have no other scale in common."""
        query, chances = self.request.query, self.forecaster.chances
        mixed = self.request.asker.offer == "both" and query.rank_by is None and chances.new and chances.again
        return bool(query.worth or mixed) and query.for_one and self.possible

    def check(self, notes: list[str]) -> None:
        if self.request.query.worth:
            self.forecaster.require("Ranking by worth", prices=True)
            if not self.possible:
                notes.append("Only a customer with a history has a chance of purchase, so this is not ranked by worth.")

    def forecast(self, lines: Sequence[Line], items: Ints) -> Forecast:
        asker = self.request.asker
        spoken = {line.source.name: line for line in lines} if asker.offer == "new" else {}

        def scaled(name: str) -> Floats:
            line = spoken.get(name)
            return line.values[items] / line.weight if line else self.scaled(name, asker)[items]

        past = asker.histories
        activity = self.forecaster.activity(past)
        return self.forecaster.forecast(
            asker.users, items, activity, past, entries_of(past, items), scaled, asker.changes
        )

    def annotated(self, lines: Sequence[Line], items: Ints, ledgers: list[Reason]) -> list[Reason]:
        """The ledgers, each with its chance and expected value."""
        if not (len(items) and self.possible):
            return ledgers
        if self.decide:
            forecast, parts = self._whole().take(items), worded(self.forecaster, self.request.asker, items, ledgers)
        else:
            forecast, parts = self.forecast(lines, items), [why.parts for why in ledgers]
        each = zip(ledgers, parts, forecast.facts(self.forecaster.chances.days), strict=True)
        return [Reason(why.kind, why.ref, why.value, why.text, own, facts) for why, own, facts in each]

    def _whole(self) -> Forecast:
        """For the whole catalogue."""
        size = len(self.forecaster.corpus.items)
        return self.request.asker.once("forecast", self.forecaster.chances, lambda: self.forecast((), np.arange(size)))

    def as_scores(self, policy: Policy, factors: Mapping[str, float], notes: list[str]) -> list[Line]:
        """Lines which, with those added to the policy, add up to ln chance; with `worth`, to ln expected value."""
        corpus, query = self.forecaster.corpus, self.request.query
        forecast = self._whole()
        rules = forecast.rules | {"habit": factors.get(DUE, 1.0) * forecast.rules["habit"]}
        left_out = {"items with no known chance": ~forecast.known & ~corpus.sensitive}
        if query.sensitive:
            left_out["sensitive items, which have no chance"] = corpus.sensitive
        if query.worth:
            rules["value"] = np.nan_to_num(forecast.log_value)
            left_out["items with no price"] = np.isnan(forecast.log_value)
        policy.forecast = [Adjustment(rule, WORDED[rule], values) for rule, values in rules.items()]
        policy.removals += [Removal("no_figure", text, items) for text, items in left_out.items() if items.any()]
        policy.vouched = ((corpus.taker_counts > 0) | (query.rerank is not None)) & forecast.known
        slopes = self.forecaster.chances.new.sources if self.forecaster.chances.new else {}
        if idle := [name for name, factor in query.weights.items() if factor and name not in (*slopes, DUE, ON_TOP)]:
            notes.append(f"This list is ranked by chance, in which a weight on {listed(idle)} has no part.")
        return [
            Line(self.sources[name], factor * slopes[name], factor * values)
            for name, values in forecast.sources.items()
            if (factor := factors.get(name, 1.0)) and values.any()
        ]
