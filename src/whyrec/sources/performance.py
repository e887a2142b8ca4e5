"""The chance of winning such a deal: after the Performance Recommender of Alkan and others (2021)."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice, product
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field

from whyrec.arrays import Floats, Ints, largest, shared
from whyrec.data.attributes import spoken
from whyrec.data.corpus import Training
from whyrec.data.needs import Need
from whyrec.options import Options
from whyrec.sources.base import Askers, Facts, Said, Terms
from whyrec.sources.needs_base import NeedSource, deal_phrase, lacks_deals, won_of
from whyrec.sources.win_inputs import OVERALL, PER_FIELD, history_inputs, request_inputs, smoothed

THIN = 20  # deals; fewer say little about a partner
FEWEST_FOR_TREES = 100
SAMPLED_PARTNERS = 20  # the busiest, on whose later deals the two kinds of model are compared
MOST_OWN_MODELS = 100  # more would make every request slow


class PerformanceSettings(Options):
    model: Literal["auto", "pooled", "per_partner", "rates"] = Field(
        "auto", description="One boosted model for all, one for each partner, or smoothed win rates alone."
    )
    half_life_days: float = Field(730, ge=0, description="The age at which a deal counts half. 0: never.")


def _logit(chance: Floats | float) -> Floats:
    return np.asarray(np.log(chance / (1 - chance)))


def _chance(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds)))


@dataclass(frozen=True)
class Performance(NeedSource[PerformanceSettings]):
    """The score is the log-odds of a win less those of the baseline, so it splits by field."""

    pooled: str  # LightGBM's text form; empty unless that model is in use
    own: dict[str, str]  # by partner's place, likewise
    own_features: dict[str, Ints]
    line: list[float]  # the calibration's slope and shift

    name = "performance"
    Settings = PerformanceSettings
    heading = "Chance of winning"
    scaling = "own"
    default_weight = 0.5
    least_weight = 0.05  # between otherwise equal partners, the likelier winner should lead

    @classmethod
    def missing(cls, data: Training) -> str | None:
        if lack := lacks_deals(data):
            return lack
        if data.corpus.deals.won.all() or not data.corpus.deals.won.any():
            return "both won and lost deals"
        try:
            import lightgbm  # noqa: F401
        except OSError:
            return "the OpenMP library for LightGBM (libgomp1 on Debian, libomp on macOS)"
        return None

    @classmethod
    def learn(cls, data: Training, settings: PerformanceSettings) -> Self:
        from whyrec.sources import win_models as models

        deals, won = data.corpus.deals, data.corpus.deals.won
        rates = cls(data.corpus, settings.model_copy(update={"model": "rates"}), "", {}, {}, [1.0, 0.0])
        cut = deals.before(len(deals) * 4 // 5)
        if settings.model == "rates" or cut < FEWEST_FOR_TREES or len(set(won[:cut])) < 2:
            return rates
        inputs = history_inputs(deals, settings.half_life_days)
        trial = models.train_pooled(inputs[:cut], won[:cut], models.MOST_TREES, (inputs[cut:], won[cut:]))
        raw = trial.predict(inputs[cut:], raw_score=True, num_threads=1)
        line = models.calibration(raw, won[cut:])
        pooled = line[0] * raw + line[1]
        by_rate = models.as_log_odds(inputs[cut:, 0])

        able = rates._able(cut)
        own, own_line, tried = by_rate.copy(), [1.0, 0.0], np.zeros(len(raw), bool)
        if settings.model != "pooled" and deals.attributes.values:
            for partner in able[:SAMPLED_PARTNERS]:
                booster, features = models.train_own(deals, deals.rows_of(partner, cut))
                if len(later := np.flatnonzero(deals.partner[cut:] == partner)):
                    columns = deals.attributes.matrix[cut + later][:, features].toarray().clip(max=1)
                    own[later], tried[later] = booster.predict(columns, raw_score=True, num_threads=1), True
            if tried.any():
                own_line = models.calibration(own[tried], won[cut:][tried])
                own[tried] = own_line[0] * own[tried] + own_line[1]

        choice: str = settings.model
        if choice == "auto":
            choice = (
                "pooled"
                if models.log_loss(pooled, won[cut:]) < models.log_loss(by_rate, won[cut:])
                else "rates"
            )
            rival = pooled if choice == "pooled" else by_rate
            if tried.any() and len(able) <= MOST_OWN_MODELS:
                losses = [models.log_loss(guess[tried], won[cut:][tried]) for guess in (own, rival)]
                choice = "per_partner" if losses[0] < losses[1] else choice
        chosen = replace(rates, settings=settings.model_copy(update={"model": choice}))
        if choice == "pooled":
            booster = models.train_pooled(inputs, won, trial.best_iteration or models.MOST_TREES)
            return replace(chosen, pooled=booster.model_to_string(), line=line)
        if choice == "per_partner" and deals.attributes.values:
            each = {
                str(at): models.train_own(deals, deals.rows_of(at, len(deals)))
                for at in rates._able(len(deals))
            }
            texts = {at: booster.model_to_string() for at, (booster, _) in each.items()}
            return replace(
                chosen, own=texts, own_features={at: pair[1] for at, pair in each.items()}, line=own_line
            )
        return rates

    def _able(self, visible: int) -> list[int]:
        """The partners with enough wins and losses for a model of their own, busiest first."""
        total = self.corpus.deals.record(visible, 0).total
        counts = total.pursued * ((total.pursued >= THIN) & (total.won > 0) & (total.won < total.pursued))
        return [int(at) for at in largest(counts, len(counts)) if counts[at]]

    @cached_property
    def _boosters(self) -> dict[str, Any]:
        import lightgbm

        texts = {"pooled": self.pooled, **self.own}
        return {key: lightgbm.Booster(model_str=text) for key, text in texts.items() if text}

    def baseline(self, need: Need) -> float:
        """The win rate of all partners' deals that match the request, smoothed toward that of all deals."""
        deals, record = self.corpus.deals, self.corpus.deals.record(need.visible, 0)
        usual = float(np.clip(record.total.won.sum() / need.visible, 0.01, 0.99)) if need.visible else 0.5
        by_field = [[record.rows_with(at) for at in features] for features in need.deal.values()]
        by_field.sort(key=lambda lists: sum(map(len, lists)))
        if not by_field:
            return usual
        rows = by_field[0][0] if len(by_field[0]) == 1 else np.unique(np.concatenate(by_field[0]))
        for lists in by_field[1:]:
            rows = np.unique(np.concatenate([shared(rows, own) for own in lists]))
        return float(smoothed(deals.won[rows].sum(), len(rows), usual))

    def log_odds(self, need: Need, partners: Ints, split: bool = False) -> Floats:
        """Partners (-1 is a newcomer) × one column or, if split, the overall record and then each field."""
        deals, (slope, shift) = self.corpus.deals, self.line
        fields = len(deals.attributes.fields)
        terms = np.zeros((len(partners), 1 + fields * split))
        if self.pooled:
            inputs = request_inputs(deals, need, self.settings.half_life_days, partners)
            raw = self._boosters["pooled"].predict(inputs, raw_score=True, pred_contrib=split, num_threads=1)
            if split:
                terms[:, 1:] = raw[:, OVERALL:-1].reshape(len(partners), fields, PER_FIELD).sum(axis=2)
            terms[:, 0] = raw[:, :OVERALL].sum(axis=1) + raw[:, -1] if split else raw
            terms *= slope
            terms[:, 0] += shift
            return terms
        total, known = deals.record(need.visible, 0).total, partners >= 0
        terms[:, 0] = _logit(
            smoothed(total.won[partners] * known, total.pursued[partners] * known, self.baseline(need))
        )
        for row, partner in enumerate(partners.tolist() if self.own else ()):
            if str(partner) in self.own:
                parts = slope * self._own_terms(need, str(partner))
                terms[row] = parts if split else parts.sum()
                terms[row, 0] += shift
        return terms

    def _own_terms(self, need: Need, partner: str) -> Floats:
        """A deal has one value of a category, so several wanted ones are averaged over their combinations."""
        attributes, features = self.corpus.deals.attributes, self.own_features[partner]
        ways = [
            [[at] for at in wanted] if attributes.kinds[name] == "category" else [wanted]
            for name, wanted in need.deal.items()
        ]
        chosen = [[at for part in parts for at in part] for parts in islice(product(*ways), 32)]
        columns = np.array([np.isin(features, wanted) for wanted in chosen], np.float32)
        raw = self._boosters[partner].predict(columns, pred_contrib=True, num_threads=1).mean(axis=0)
        return np.append(
            raw[-1], np.bincount(attributes.field_numbers[features], raw[:-1], len(attributes.fields))
        )

    def chances(self, need: Need, partners: Ints) -> Floats:
        return _chance(self.log_odds(need, partners)[:, 0])

    def score_need(self, need: Need) -> Floats:
        scores = np.zeros(len(self.corpus.items))
        if len(active := np.flatnonzero(self.corpus.deals.record(need.visible, 0).total.pursued)):
            scores[active] = self.log_odds(need, active)[:, 0] - _logit(self.baseline(need))
        return scores

    def facts(self, asker: Askers, items: Ints) -> list[Facts]:
        need = asker.needs[0]
        pursued = self.corpus.deals.record(need.visible, 0).total.pursued[items]
        chances = self.chances(need, items).round(4).tolist()
        return [
            {"win_chance": chance} if count else {} for chance, count in zip(chances, pursued, strict=True)
        ]

    def explain(self, asker: Askers, items: Ints) -> list[Terms]:
        need = asker.needs[0]
        baseline, terms = self.baseline(need), self.log_odds(need, items, split=True)
        chances = _chance(terms.sum(axis=1)).tolist()
        terms[:, 0] -= _logit(baseline)
        # What the trees make of a field that was not stated belongs to the overall record.
        unstated = [
            1 + at for at, name in enumerate(self.corpus.deals.attributes.fields) if name not in need.deal
        ]
        terms[:, 0] += terms[:, unstated].sum(axis=1)
        terms[:, unstated] = 0
        return [
            Terms(
                "feature",
                own,
                partial(self._say, need, item),
                headline=self._headline(need, item, chance, baseline),
            )
            for item, own, chance in zip(items.tolist(), terms, chances, strict=True)
        ]

    def _headline(self, need: Need, item: int, chance: float, baseline: float) -> Said:
        lift, words = chance / baseline - 1, self.corpus.words
        pursued = round(self.corpus.deals.record(need.visible, 0).total.pursued[item])
        against = (
            f"{abs(lift):.0%} {'above' if lift > 0 else 'below'}" if abs(lift) >= 0.005 else "level with"
        )
        text = f"A {chance:.0%} chance of winning, {against} the {baseline:.0%} usual for such {words.deals}"
        if pursued < THIN:
            text += f" (thin history: {words.count_deals(pursued)})"
        figures = {"win_chance": chance, "baseline": baseline, "lift": lift, "deals": pursued}
        return Said(None, text, {name: round(figure, 4) for name, figure in figures.items()})

    def _say(self, need: Need, item: int, term: int) -> Said:
        corpus, record = self.corpus, self.corpus.deals.record(need.visible, 0)
        if term == 0:
            won, pursued = round(record.total.won[item]), round(record.total.pursued[item])
            return Said("overall", f"{won_of(corpus, won, pursued)} in all", {"won": won, "deals": pursued})
        name = corpus.deals.attributes.fields[term - 1]
        feature = max(need.deal[name], key=lambda at: record.of(at).pursued[item])
        tally, ref = record.of(feature), corpus.deals.attributes.ref(feature)
        won, pursued = round(tally.won[item]), round(tally.pursued[item])
        if not pursued:
            return Said(
                ref, f"No {corpus.words.deals} with the {spoken(name)} wanted", {"won": 0, "deals": 0}
            )
        usual = float(tally.won.sum() / tally.pursued.sum())
        text = f"{won_of(corpus, won, pursued)} {deal_phrase(corpus, feature)}, where {usual:.0%} is usual"
        return Said(ref, text, {"won": won, "deals": pursued, "usual": round(usual, 4)})
