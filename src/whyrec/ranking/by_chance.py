"""Chances on one customer's list: as facts beside any score, or as the score itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from whyrec.ranking.blend import DUE, ON_TOP
from whyrec.ranking.chance_wording import chance_lines
from whyrec.ranking.combine import Line, Weighted, combine
from whyrec.ranking.forecast import ChanceModel, Forecast, entries_of
from whyrec.ranking.policy import Policy, Removal
from whyrec.ranking.prepare import Blender
from whyrec.ranking.resolve import Request
from whyrec.runtime.arrays import Ints
from whyrec.sources.base import Facts
from whyrec.sources.evidence import Pairs
from whyrec.sources.wording import listed


@dataclass(frozen=True)
class ListChances:
    chance_model: ChanceModel
    blender: Blender
    request: Request

    @property
    def possible(self) -> bool:
        """Chances were measured on customers with a history, as of the end of the data."""
        block = self.request.block
        other_question = block.needs or block.about_item or block.in_the_past
        return bool(self.chance_model.chances.days and not other_question and (block.histories.strength > 0).any())

    def decide(self, notes: list[str]) -> bool:
        """Whether chances make the score. New items and reorders have no other scale in common."""
        query, chances = self.request.query, self.chance_model.chances
        if query.worth:
            self.chance_model.require("Ranking by worth", prices=True)
            if not self.possible:
                notes.append("Only a customer with a history has a chance of purchase, so this is not ranked by worth.")
        mixed = self.request.block.offer == "both" and query.rank_by is None and chances.new and chances.again
        return bool(query.worth or mixed) and query.for_one and self.possible

    def prepare(self) -> list[Weighted]:
        """The sources under the chances' slopes, and a stated context under the blend's weight."""
        block, query = self.request.block, self.request.query
        self.blender.check_factors(query.weights)
        blended = [] if block.context is None else self.blender.prepare(block, query, ())
        on_top = [own for own in blended if own.source.name == ON_TOP]
        return self.blender.weighted(block, [self.chance_model.chances.slopes]) + on_top

    def forecast(self, lines: Sequence[Line], items: Ints) -> Forecast:
        """`lines` about these items spare their sources a second scoring."""
        block, slopes = self.request.block, self.chance_model.chances.slopes
        own = {line.source.name: line for line in lines if line.source.name in slopes}
        known = {name: line.values * np.float32(slopes[name] / line.weight) for name, line in own.items()}
        if rest := self.blender.weighted(block, [{name: slopes[name] for name in slopes if name not in known}]):
            table = combine(rest, Pairs.of([items], len(self.chance_model.corpus.items)))
            known |= {one.source.name: values for one, values in zip(rest, table, strict=True)}
        past, activity = block.histories, self.chance_model.activity(block.histories)
        return self.chance_model.forecast(
            block.users, items, activity, past, entries_of(past, items), known, block.changes
        )

    def facts(self, policy: Policy, lines: Sequence[Line], items: Ints) -> Callable[[], list[Facts]]:
        """What gives these items' chances and expected values, when they are read."""
        days, usable = self.chance_model.chances.days, lines if self.request.block.offer == "new" else ()
        if policy.chances:
            return partial(policy.chances.take(items).facts, days)
        return lambda: self.forecast(usable, items).facts(days) if self.possible else [{} for _ in items]

    def as_scores(self, policy: Policy, lines: Sequence[Line]) -> list[Line]:
        """Lines which, with those added to the policy, add up to ln chance; with `worth`, to ln expected value."""
        corpus, query = self.chance_model.corpus, self.request.query
        factors, slopes = {**self.blender.factors, **query.weights}, self.chance_model.chances.slopes
        policy.chances = forecast = self.forecast(lines, np.arange(len(corpus.items)))
        rules = forecast.rules | {"habit": factors.get(DUE, 1.0) * forecast.rules["habit"]}
        left_out = {"items with no known chance": ~forecast.known & ~corpus.sensitive}
        if query.sensitive:
            left_out["sensitive items, which have no chance"] = corpus.sensitive
        if query.worth:
            rules["value"] = np.nan_to_num(forecast.log_value)
            left_out["items with no price"] = np.isnan(forecast.log_value)
        policy.forecast = chance_lines(self.chance_model, self.request.block, rules)
        policy.removals += [Removal("no_figure", text, items) for text, items in left_out.items() if items.any()]
        sold = self.chance_model.sold(self.request.block.histories)
        policy.vouched = (sold | (query.rerank is not None)) & forecast.known
        if idle := [name for name, factor in query.weights.items() if factor and name not in (*slopes, DUE, ON_TOP)]:
            policy.notes.append(f"This list is ranked by chance, in which a weight on {listed(idle)} has no part.")
        return [
            Line(self.blender.sources[name], factor * slopes[name], factor * values)
            for name, values in forecast.sources.items()
            if (factor := factors.get(name, 1.0)) and values.any()
        ] + [line for line in lines if line.source.name == ON_TOP]
