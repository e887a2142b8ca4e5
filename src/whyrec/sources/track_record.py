"""Who pursues and wins deals like this one, and who is active now."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from pydantic import Field

from whyrec.corpus.attributes import spoken
from whyrec.corpus.corpus import Training
from whyrec.corpus.histories import DAY
from whyrec.corpus.needs import Need
from whyrec.corpus.replay import affordable, replay
from whyrec.options import Options
from whyrec.runtime.arrays import Floats, Ints, largest
from whyrec.sources.base import Choices, Facts, Said, Terms
from whyrec.sources.block import RequestBlock
from whyrec.sources.needs_base import ALSO_IN_DEALS, FEW, about_deals, experience, lacks_deals, won_of
from whyrec.sources.newcomers import RecordSource, usual_standing
from whyrec.sources.wording import CLEARLY, percent, period, round_period

RECENT = 0.25  # recent activity has this share of the half-life
RIVALS = 80  # the candidates among which a replayed deal's winner is to be found
ACTIVITY = (0.3, 0.3, 0.2, 0.2)  # starting weights: pursued and won, lately and over the long run
SHARES = (0.4, 0.2)  # and for each field: pursued and won


class TrackRecordSettings(Options):
    half_life_days: float = Field(0, ge=0, description="The age at which a deal counts half. 0: never.")
    prior: float = Field(3, gt=0, description="Typical deals added to each partner's, so that few say little.")


@dataclass(frozen=True)
class TrackRecord(RecordSource[TrackRecordSettings]):
    """For each wanted value, the log of the share of a partner's deals that have it, over the usual share.

    Deals pursued and deals won count apart. The weights come from replaying past deals, which makes
    the score a log-odds of being the winner.
    """

    activity_weights: Floats
    field_weights: Floats  # fields × (pursued, won)

    name = "track_record"
    topic = "deals"
    also = ALSO_IN_DEALS
    axes, anonymity = RecordSource.axes, RecordSource.anonymity
    Settings = TrackRecordSettings
    heading = "Track record"
    heading_against = "Little track record in such {deals}"
    scaling = "own"
    default_weight = 1.0
    least_weight = 0.1

    @classmethod
    def missing(cls, data: Training) -> str | None:
        return lacks_deals(data)

    @classmethod
    def choices(cls, data: Training) -> Choices:
        span = data.corpus.deals.span_days
        ladder = [float(f"{span * share:.2g}") for share in (1 / 16, 1 / 8, 1 / 4, 1 / 2, 2)]
        ageing = {"half_life_days": (ladder[2], ladder)} if span >= 30 else {}
        return {**ageing, "prior": (3, [0.3, 1, 3, 10, 30])}

    @classmethod
    def learn(cls, data: Training, settings: TrackRecordSettings) -> Self:
        from whyrec.runtime.softmax import SoftmaxLoss

        corpus = data.corpus
        fields = corpus.deals.attributes.fields
        start = cls(
            corpus, settings, np.array(ACTIVITY), np.tile(SHARES, (len(fields), 1)), standing=usual_standing(corpus)
        )
        prior = np.concatenate((ACTIVITY, start.field_weights.ravel()))
        columns, targets = [], []
        for past in replay(corpus, len(corpus.deals) // 2, affordable(corpus, 1500)):
            inputs = start._inputs(past.need)
            rivals = largest(prior @ inputs, RIVALS)
            if (right := np.isin(rivals, past.winners)).any():
                columns.append(inputs[:, rivals])
                targets.append(right / right.sum())
        if not targets:
            return start
        loss = SoftmaxLoss(np.cumsum([0, *map(len, targets)]), np.concatenate(targets).astype(np.float32))
        weights = loss.fit(np.hstack(columns).astype(np.float32), prior, pull=30)[0].round(3)
        activity, by_field = np.split(weights, [len(ACTIVITY)])
        return replace(start, activity_weights=activity, field_weights=by_field.reshape(-1, len(SHARES)))

    def _activity(self, need: Need) -> Floats:
        half_life = self.settings.half_life_days
        totals = [self.corpus.deals.record(need.visible, days).total for days in (half_life * RECENT, half_life)]
        return np.log1p([counts for total in totals for counts in (total.pursued, total.won)])

    def _lifts(self, need: Need, name: str) -> Floats:
        """Wanted values × (pursued, won) × partners. A field's values share one vote."""
        record, prior = (self.corpus.deals.record(need.visible, self.settings.half_life_days), self.settings.prior)
        totals = np.array([record.total.pursued, record.total.won])
        counts = np.array([(tally.pursued, tally.won) for tally in map(record.of, need.deal[name])])
        usual = counts.sum(axis=2, keepdims=True) / totals.sum(axis=1, keepdims=True).clip(1e-30)
        # Where nobody has had the value yet, nobody is marked down for lacking it.
        ratios = (counts / usual.clip(1e-30) + prior) / (totals + prior)
        lifts: Floats = np.log(ratios, dtype=np.float32) * (usual > 0) / len(counts)
        return lifts

    def _inputs(self, need: Need) -> Floats:
        absent = np.zeros((len(SHARES), len(self.corpus.items)))
        fields = self.corpus.deals.attributes.fields
        shares = [self._lifts(need, name).sum(axis=0) if name in need.deal else absent for name in fields]
        return np.vstack([self._activity(need), *shares])

    def _terms(self, need: Need) -> Floats:
        """Activity, then each wanted value, then each field with only untried values, × partners."""
        fields = self.corpus.deals.attributes.fields
        by_value = [
            np.einsum("o,vop->vp", self.field_weights[fields.index(name)], self._lifts(need, name))
            for name in need.deal
        ]
        # Many deals, and none with a value that some form offers, count against a partner as usual.
        total = self.corpus.deals.record(need.visible, self.settings.half_life_days).total
        untried = [
            -np.einsum(
                "o,op->p", self.field_weights[fields.index(name)].clip(SHARES), np.log1p([total.pursued, total.won])
            )
            for name in need.untried
            if name not in need.deal
        ]
        return np.vstack([np.einsum("a,ap->p", self.activity_weights, self._activity(need)), *by_value, *untried])

    def score_need(self, need: Need) -> Floats:
        scores: Floats = self._terms(need).sum(axis=0)
        return scores

    def explain_earned(self, block: RequestBlock, items: Ints) -> list[Terms]:
        need = block.needs[0]
        return [
            Terms("feature", values, partial(self._say, need, item, values), background=1)
            for item, values in zip(items.tolist(), self._terms(need)[:, items].T, strict=True)
        ]

    def _say(self, need: Need, item: int, values: Floats, term: int) -> Said:
        if term == 0:
            return self._say_activity(need, item)
        corpus, record = self.corpus, self.counts(need)
        wanted = need.features
        if term > len(wanted):
            name = [name for name in need.untried if name not in need.deal][term - 1 - len(wanted)]
            values_wanted = " or ".join(need.untried[name])
            return Said(f"{name}={values_wanted}", f"No {corpus.words.deals} with {spoken(name)} {values_wanted}")
        tally, say = record.of(wanted[term - 1]), partial(about_deals, corpus, record, wanted[term - 1])
        won, pursued, every = round(tally.won[item]), round(tally.pursued[item]), round(record.total.pursued[item])
        facts: Facts = {"won": won, "deals": pursued}
        if not pursued:
            return say(f"No {corpus.words.deals} {{}}", facts, -1)
        share, usual = pursued / every, tally.sums[0] / need.visible
        compared = f" (such {corpus.words.deals} are {percent(share)} of their work, where {percent(usual)} is usual)"
        shares: Facts = {"share": round(share, 4), "usual": round(usual, 4)}
        if values[term] > 0 and share >= CLEARLY * usual and pursued >= FEW:
            return say(f"{experience(corpus, won, pursued)} {{}}{compared}", facts | shares, 1)
        if values[term] > 0:
            return say(f"{experience(corpus, won, pursued)} {{}}", facts, 1)
        if CLEARLY * share > usual:  # they are old, or few were won; no one count shows that
            return say(f"{won_of(corpus, won, pursued)} {{}}", facts, 0)
        return say(f"Only {corpus.words.count_deals(pursued)} {{}}{compared}", {"deals": pursued} | shares, -1)

    def _say_activity(self, need: Need, item: int) -> Said:
        deals, half_life = self.corpus.deals, self.settings.half_life_days
        days = round_period(2 * RECENT * half_life) if half_life else 0
        rows = deals.rows_of(item, need.visible)
        recent = rows[deals.time[rows] > deals.time[need.visible - 1] - days * DAY]
        counted, when = (recent, f"in the last {period(days)}") if len(recent) else (rows, "in all")
        won = int(deals.won[counted].sum())
        facts: Facts = {"won": won, "deals": len(counted)} | ({"days": days} if len(recent) else {})
        text = f"{experience(self.corpus, won, len(counted))} {when}"
        return Said("activity", text, facts, topic="record", leads=len(counted) >= FEW)
