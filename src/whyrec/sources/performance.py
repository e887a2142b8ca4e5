"""The chance of winning such a deal: after the Performance Recommender of Alkan and others (2021)."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Corpus, Training
from whyrec.corpus.needs import Need
from whyrec.corpus.reindex import Reindex
from whyrec.errors import ConfigError
from whyrec.options import Options
from whyrec.runtime.arrays import Floats, Ints
from whyrec.runtime.logistic import expit
from whyrec.sources.base import Facts, Said, Terms
from whyrec.sources.block import RequestBlock
from whyrec.sources.needs_base import ALSO_IN_DEALS, FEW, NeedSource, about_deals, lacks_deals, won_of
from whyrec.sources.rivalry import shares
from whyrec.sources.win_choice import THIN, WinModel, choose
from whyrec.sources.win_inputs import logit, request_inputs, smoothed
from whyrec.sources.win_models import OPENMP, load_lightgbm


class PerformanceSettings(Options):
    model: Literal["auto", "pooled", "per_partner", "rates"] = Field(
        "auto", description="One boosted model for all, one for each partner, or smoothed win rates alone."
    )
    half_life_days: float = Field(1000, ge=0, description="The age at which a deal counts half. 0: never.")


@dataclass(frozen=True)
class Performance(NeedSource[PerformanceSettings]):
    """The score is the log-odds of a win less those of the baseline, so it splits by field.

    The baseline is the smoothed win rate of all deals that match the request. The `model` is one of:

    - `pooled`: a linear model corrected by LightGBM, over each partner's record as it stood before the deal.
    - `per_partner`: a model for each partner with 20 deals and both outcomes.
    - `rates`: (its wins + 10 × baseline) / (its deals + 10). Under about 125 rows this is always used.
    - `auto`: whichever has the least log loss on the latest fifth of the deals, on which it is then calibrated.

    With rivals named, a bidder's chance also weighs who beat whom in such deals, by Luce's choice model.
    """

    wins: WinModel

    name = "performance"
    topic = "deals"
    also = ALSO_IN_DEALS
    axes, anonymity = NeedSource.axes, NeedSource.anonymity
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
            load_lightgbm()
        except ConfigError:
            return OPENMP
        return None

    @classmethod
    def learn(cls, data: Training, settings: PerformanceSettings) -> Self:
        wins = choose(data.corpus.deals, settings.model, settings.half_life_days)
        return cls(data.corpus, settings.model_copy(update={"model": wins.kind}), wins)

    def baseline(self, need: Need) -> float:
        """The win rate of all partners' deals that match the request, smoothed toward that of all deals."""
        deals, record = self.corpus.deals, self.counts(need)
        usual = float(np.clip(record.total.won.sum() / need.visible, 0.01, 0.99)) if need.visible else 0.5
        if not need.deal:
            return usual
        asked, baseline = record.memo.get("baseline", (None, 0.0))  # one list asks for it several times
        if asked is not need:
            matching = deals.matching([record.having_any(features) for features in need.deal.values()])
            won = np.count_nonzero(matching & deals.won[: need.visible])
            baseline = smoothed(float(won), float(np.count_nonzero(matching)), usual)
            record.memo["baseline"] = need, baseline
        return float(baseline)

    def log_odds(self, need: Need, partners: Ints, split: bool = False) -> Floats:
        """Partners (-1 is a newcomer) × one column or, if split, the overall record and then each field."""
        deals, (slope, shift) = self.corpus.deals, self.wins.line
        if self.wins.pooled:
            inputs = request_inputs(deals, need, self.settings.half_life_days, partners)
            terms = slope * self.wins.pooled.log_odds(inputs, split)
            terms[:, 0] += shift
            # A few lucky deals must not outshine a long record, so a thin one keeps only part of its lead.
            doubt = 1 - (self.counts(need).total.pursued[partners] * (partners >= 0) / THIN).clip(max=1)
            if doubt.any():
                terms[:, 0] -= doubt * (terms.sum(axis=1) - logit(self.baseline(need))).clip(0)
            return terms
        terms = np.zeros((len(partners), 1 + len(deals.attributes.fields) * split))
        total, known = self.counts(need).total, partners >= 0
        rates = smoothed(total.won[partners] * known, total.pursued[partners] * known, self.baseline(need))
        terms[:, 0] = logit(rates)
        for row, partner in enumerate(partners.tolist() if self.wins.own else ()):
            if own := self.wins.own.get(str(partner)):
                parts = slope * own.terms(deals, need)
                terms[row] = parts if split else parts.sum()
                terms[row, 0] += shift
        return terms

    def chances(self, need: Need, partners: Ints) -> Floats:
        """Of each partner, if it and the request's rivals bid."""
        if not need.rivals:
            return expit(self.log_odds(need, partners)[:, 0])
        rivals = np.array(need.rivals)
        own, theirs = np.split(self._claims(need, np.append(partners, rivals)), [len(partners)])
        others = np.where((partners[:, None] == rivals) & (rivals >= 0), -np.inf, theirs)
        return shares(np.column_stack((own, others)))[:, 0]

    def contest(self, need: Need, partners: Ints) -> Floats:
        """The chances of a deal's bidders, who are all here."""
        return shares(self._claims(need, partners))

    def _claims(self, need: Need, partners: Ints) -> Floats:
        return self.wins.rivalry.claims(self.corpus.deals, need, partners, self.log_odds(need, partners)[:, 0])

    def reindexed(self, corpus: Corpus, reindex: Reindex) -> Self:
        partners = reindex.places("item", np.array(list(self.wins.own), int))
        own = dict(zip(map(str, partners), self.wins.own.values(), strict=True))
        rivalry = replace(self.wins.rivalry, strengths=reindex.table(self.wins.rivalry.strengths, ["item"]))
        return replace(self, corpus=corpus, wins=replace(self.wins, own=own, rivalry=rivalry))

    def score_need(self, need: Need) -> Floats:
        scores = np.zeros(len(self.corpus.items))
        if len(active := np.flatnonzero(self.counts(need).total.pursued)):
            scores[active] = self.log_odds(need, active)[:, 0] - logit(self.baseline(need))
        return scores

    def facts(self, block: RequestBlock, items: Ints) -> list[Facts]:
        need = block.needs[0]
        pursued = self.counts(need).total.pursued[items]
        chances = self.chances(need, items).round(4).tolist()
        return [{"win_chance": chance} if count else {} for chance, count in zip(chances, pursued, strict=True)]

    def explain(self, block: RequestBlock, items: Ints) -> list[Terms]:
        if not len(items):
            return []
        need = block.needs[0]
        baseline, terms = self.baseline(need), self.log_odds(need, items, split=True)
        chances = expit(terms.sum(axis=1)).tolist()
        terms[:, 0] -= logit(baseline)
        # What the trees make of a field that was not stated belongs to the overall record.
        unstated = [1 + at for at, name in enumerate(self.corpus.deals.attributes.fields) if name not in need.deal]
        terms[:, 0] += terms[:, unstated].sum(axis=1)
        terms[:, unstated] = 0
        terms[self.counts(need).total.pursued[items] == 0] = 0
        return [
            Terms("feature", own, partial(self._say, need, item), headline=self._headline(need, item, chance, baseline))
            for item, own, chance in zip(items.tolist(), terms, chances, strict=True)
        ]

    def _headline(self, need: Need, item: int, chance: float, baseline: float) -> Said:
        lift, words = chance / baseline - 1, self.corpus.words
        pursued = round(self.counts(need).total.pursued[item])
        against = f"{abs(lift):.0%} {'above' if lift > 0 else 'below'}" if abs(lift) >= 0.005 else "level with"
        text = f"{chance:.0%} chance of winning, {against} the {baseline:.0%} usual for such {words.deals}"
        if need.rivals:
            text += f"; {self.chances(need, np.array([item]))[0]:.0%} against the rivals named"
        if pursued < THIN:
            text += f" (thin history: {words.count_deals(pursued)})"
        figures = {"win_chance": chance, "baseline": baseline, "lift": lift, "deals": pursued}
        return Said(None, text, {name: round(figure, 4) for name, figure in figures.items()})

    def _say(self, need: Need, item: int, term: int) -> Said:
        corpus, record = self.corpus, self.counts(need)
        if term == 0:
            won, pursued = round(record.total.won[item]), round(record.total.pursued[item])
            usual = record.total.sums[1] / max(record.total.sums[0], 1)
            text, facts, side = _rate(corpus, won, pursued, usual)
            return Said("overall", text.replace("{}", "in all"), facts, side, topic="record")
        wanted = need.deal[corpus.deals.attributes.fields[term - 1]]
        feature = max(wanted, key=lambda at: record.of(at).pursued[item])
        tally, say = record.of(feature), partial(about_deals, corpus, record, feature)
        if not (pursued := round(tally.pursued[item])):
            return say(f"No {corpus.words.deals} {{}}", {"won": 0, "deals": 0}, 0)
        return say(*_rate(corpus, round(tally.won[item]), pursued, tally.sums[1] / tally.sums[0]))


def _rate(corpus: Corpus, won: int, pursued: int, usual: float) -> tuple[str, Facts, int]:
    """The counts take the side that they show, whatever the model made of them; neither, if luck could explain them."""
    excess, error = won - usual * pursued, (pursued * usual * (1 - usual)) ** 0.5
    side = int(np.sign(excess)) if pursued >= FEW and abs(excess) > error else 0
    text = f"{won_of(corpus, won, pursued)} {{}} ({won / pursued:.0%}, where {usual:.0%} is usual)"
    return text, {"won": won, "deals": pursued, "usual": round(usual, 4)}, side
