"""What the pooled win model sees: a partner's form before the deal, overall and in each field.

The same arithmetic serves training, where each row sees only earlier deals, and requests.
"""

import numpy as np

from whyrec.corpus.deals import Deals, Tally
from whyrec.corpus.histories import DAY
from whyrec.corpus.needs import Need
from whyrec.runtime.arrays import Floats, Ints, row_numbers, scramble

PRIOR = 10  # deals at the wider win rate that are added to a narrower one
OVERALL, PER_FIELD = 2, 6  # columns


def smoothed(won: Floats | float, pursued: Floats | float, toward: Floats | float) -> Floats:
    return np.asarray((won + PRIOR * toward) / (pursued + PRIOR))


def logit(chance: Floats | float) -> Floats:
    bounded = np.minimum(np.maximum(chance, 0.005), 0.995)
    return np.asarray(np.log(bounded / (1 - bounded)))


class _Form:
    """A partner's record over all its deals, against which each field is measured."""

    def __init__(self, own: Tally, everyone: Tally) -> None:
        self.pursued = own.pursued
        self.usual = smoothed(everyone.won, everyone.pursued, 0.5)
        self.rate = smoothed(own.won, own.pursued, self.usual)
        self.columns = [logit(self.rate), np.log1p(own.pursued)]

    def in_field(self, own: Tally, everyone: Tally, number: Floats | float) -> list[Floats]:
        here = smoothed(everyone.won, everyone.pursued, self.usual)
        rate = smoothed(own.won, own.pursued, (self.rate * here / self.usual).clip(max=1))
        shares = (own.pursued / (everyone.pursued + 1), own.won / (everyone.won + 1), own.pursued / (self.pursued + 1))
        edges = [logit(rate) - self.columns[0], logit(here) - logit(self.usual)]
        return [*edges, *(np.log(share + 0.01) for share in shares), np.asarray(np.arcsinh(number))]


def request_inputs(deals: Deals, need: Need, half_life_days: float, partners: Ints) -> Floats:
    """Partners × columns; -1 is a partner with no deals. A field that is not stated is NaN."""
    record = deals.record(need.visible, half_life_days)

    def split(tallies: list[Tally]) -> tuple[Tally, Tally]:
        pursued, won = np.array([(tally.pursued, tally.won) for tally in tallies]).sum(axis=0) / len(tallies)
        known = partners >= 0
        return Tally(pursued[partners] * known, won[partners] * known), Tally(pursued.sum(), won.sum())

    inputs = np.full((OVERALL + PER_FIELD * len(deals.attributes.fields), len(partners)), np.nan, np.float32)
    form = _Form(*split([record.total]))
    columns = dict(enumerate(form.columns))
    for place, name in enumerate(deals.attributes.fields):
        if name in need.deal:
            tallies = split([record.of(feature) for feature in need.deal[name]])
            columns.update(enumerate(form.in_field(*tallies, need.numbers.get(name, 0)), OVERALL + PER_FIELD * place))
    for place, column in columns.items():
        inputs[place] = column
    return np.ascontiguousarray(inputs.T)


def history_inputs(deals: Deals, half_life_days: float) -> Floats:
    """Rows of the deals × columns."""
    rows, attributes = np.arange(len(deals)), deals.attributes
    age = (deals.time[-1] - deals.time) / (half_life_days * DAY) if half_life_days else np.zeros(len(deals))
    weights = np.exp2(-age.clip(max=20))

    def earlier(of_rows: Ints, keys: Ints) -> Tally:
        """For each entry, the aged tally of entries with the same key at earlier moments."""
        order = np.argsort(keys, kind="stable")
        key, row = keys[order], of_rows[order]
        new_key = np.append(True, key[1:] != key[:-1])
        new_moment = new_key | np.append(True, np.diff(deals.moment[row]) != 0)
        first, last = (np.maximum.accumulate(np.arange(len(key)) * new) for new in (new_key, new_moment))
        sums = np.zeros((2, len(key)))
        for side, values in enumerate((weights[row], weights[row] * deals.won[row])):
            running = np.append(0, np.cumsum(values))
            sums[side, order] = (running[last] - running[first]).clip(0) / weights[row]
        return Tally(*sums)

    form = _Form(earlier(rows, deals.partner), earlier(rows, rows * 0))
    inputs = np.empty((len(deals), OVERALL + PER_FIELD * len(attributes.fields)), np.float32)
    inputs[:, :OVERALL] = np.transpose(form.columns)
    owners, features = row_numbers(attributes.matrix.indptr), attributes.matrix.indices.astype(np.int64)
    for place, name in enumerate(attributes.fields):
        within = attributes.field_numbers[features] == place
        row, feature, counts = owners[within], features[within], attributes.value_counts[name]
        columns = inputs[:, OVERALL + PER_FIELD * place :][:, :PER_FIELD]
        if len(row):
            own, everyone = (
                Tally(*(np.bincount(row, side, len(deals)) / counts.clip(1) for side in (tally.pursued, tally.won)))
                for tally in (earlier(row, feature * deals.partner_count + deals.partner[row]), earlier(row, feature))
            )
            number = attributes.numbers.get(name, np.zeros(len(deals)))
            columns[:] = np.transpose(form.in_field(own, everyone, number))
        columns[counts == 0] = np.nan
    return inputs


def with_gaps(inputs: Floats) -> Floats:
    """The rows with about half their fields blanked, since requests often state only a few."""
    gappy = inputs.copy()
    for first in range(OVERALL, inputs.shape[1], PER_FIELD):
        gappy[scramble(first, np.arange(len(inputs))) < 0.5, first : first + PER_FIELD] = np.nan
    return gappy
