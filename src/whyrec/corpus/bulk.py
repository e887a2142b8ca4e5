"""What the bulk of the data says, whatever a few stray rows say: its period, its rating scale, and what it has."""

import numpy as np

from whyrec.corpus.histories import DAY
from whyrec.runtime.arrays import Floats, Ints

SMALLEST_RUN = 100  # rows that count as new data after any silence, or two days' trade if that is more
RUN_USERS = 3
PACE_DAYS = 20  # days with rows, over which the usual trade is measured
RUN_PACE = 0.1  # of the usual trade; fewer rows count too if they fill the silence before them at this pace


def strays(total: int) -> int:
    """Up to this many of so many rows decide nothing for the others."""
    return min(total // 20, 2 + total // 10_000)


def period_of(times: Floats, users: Ints) -> tuple[float, float]:
    """The first and the latest time, without the few rows that a long silence parts from the rest."""
    if not len(times):
        return 0.0, 0.0
    return -_end(-times, users), _end(times, users)


def is_run(times: Floats, users: Ints, earlier: Floats, now: float) -> bool:
    """Whether these events are new data enough to move `now`, the end of the `earlier` ones."""
    users, times = users[times > now], times[times > now]
    if len(np.unique(users)) < RUN_USERS:
        return False
    pace = _paces(*_by_day(earlier[earlier <= now] // DAY))[-1]
    return not _is_stray(users, (np.median(times) - now) / DAY, pace, len(earlier))


def _end(times: Floats, users: Ints) -> float:
    day = np.floor(times / DAY)
    days, counts = _by_day(day)
    silences, after = np.diff(days), len(times) - counts.cumsum()[:-1]
    usual, paces = np.quantile(np.append(silences, 1), 0.9, method="lower"), _paces(days, counts)[:-1]
    for at in np.flatnonzero((silences > usual) & (after <= len(times) / 10) & (after < RUN_PACE * paces * silences)):
        if _is_stray(users[day > days[at]], silences[at], paces[at], len(times)):
            return float(times.max(where=day <= days[at], initial=-np.inf))
    return float(times.max())


def _by_day(day: Floats) -> tuple[Floats, Ints]:
    """The days that have rows, and how many each has."""
    counts = np.bincount((day - day.min()).astype(np.int32))
    return np.flatnonzero(counts) + day.min(), counts[counts > 0]


def _paces(days: Floats, counts: Ints) -> Floats:
    """By day with rows, the rows a day that led up to it. Trade that thins out slowly is thus no stray."""
    since, totals = (np.arange(len(days)) - PACE_DAYS + 1).clip(0), np.append(0, counts.cumsum())
    paces: Floats = (totals[1:] - totals[since]) / (days - days[since] + 1)
    return paces


def _is_stray(users: Ints, silence: float, pace: float, total: int) -> bool:
    """`users` has an entry for each row. One customer's large order is no run."""
    run = min(max(SMALLEST_RUN, 2 * pace), total / 20)
    weight = np.unique(users, return_counts=True)[1].clip(max=run / RUN_USERS).sum()
    return bool(weight < run - 1e-9 and len(users) < RUN_PACE * pace * silence and total > 20)


def rating_scale_of(ratings: Floats) -> tuple[list[float], list[float]]:
    """The common scale that holds the ratings; and the values that are no rating, being a slip or a mark for none."""
    values, counts = np.unique(ratings, return_counts=True)
    marks = _marks_for_unrated(values, counts)
    real = ~np.isin(values, marks)
    spared, ends = strays(int(counts[real].sum())), counts[real].cumsum()
    lowest, highest = values[real][ends.searchsorted([spared + 1, ends[-1] - spared])].tolist()
    top = next((top for top in (1.0, 5.0, 10.0, 100.0) if highest <= top), None)
    if lowest >= 0 and top:
        scale = [1.0 if top in (5, 10) else 0.0, top]
    else:  # no common scale, so it ends where the ratings do
        reach = float(np.abs(values[np.abs(values) <= 1.1 * max(-lowest, highest)]).max())
        scale = [-reach if lowest < 0 else 0.0, reach]
    return scale, values[~real | (values < min(scale[0], 0)) | (values > scale[1])].tolist()


def _marks_for_unrated(values: Floats, counts: Ints) -> list[float]:
    """Among stars, -1 or 99 is never a rating, and 0 is none if it outnumbers all the low ratings together."""
    if len(values) > 3 and values[-1] in (99, 999) and values[-2] <= 10:
        return [*_marks_for_unrated(values[:-1], counts[:-1]), float(values[-1])]
    stars = values > 0
    if np.count_nonzero(stars) < 2 or counts[values < -1].sum() > strays(int(counts.sum())):
        return []
    usual = np.quantile(values[stars], 0.9, weights=counts[stars], method="inverted_cdf")
    if not 3 <= usual <= 10 or ((values > -1) & (values < 0)).any():
        return []
    low = counts[stars & (values <= (2 if usual <= 5 else 4))].sum()
    return [-1.0, 0.0] if counts[values == 0].sum() > max(low, 2) else [-1.0]
