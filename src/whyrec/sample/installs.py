"""Two years of accounts viewing, installing and reviewing apps."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from math import log
from random import Random
from typing import NamedTuple

import numpy as np
import polars as pl

from whyrec.sample.apps import APPS
from whyrec.sample.companies import ACME, Company
from whyrec.sample.period import START, moment
from whyrec.sample.reviews import draw_rating, write_review
from whyrec.sample.tastes import PULL_OF_LATEST, PULL_OF_OWNED, fashion, taste

# Examples lean on Acme, so its history is fixed. It stops just short of `e-sign` and `backup`.
_ACME_INSTALLS = {
    "team-chat": 0.12,
    "inventory": 0.31,
    "invoicing": 0.48,
    "barcodes": 0.62,
    "dashboards": 0.74,
    "crm": 0.88,
    "quotes": 0.97,
}


class Event(NamedTuple):
    user: str
    item: str
    kind: str
    time: datetime
    rating: int | None = None
    review: str | None = None


def event_table(dice: Random, noise: np.random.Generator, companies: list[Company]) -> pl.DataFrame:
    events = [Event(ACME.id, app, "install", moment(when)) for app, when in _ACME_INSTALLS.items()]
    for company in companies:
        if company is not ACME:
            events.extend(_history(dice, noise, company))
    events.sort(key=lambda event: event.time)
    return pl.DataFrame(dict(zip(Event._fields, zip(*events, strict=True), strict=True)))


def _history(dice: Random, noise: np.random.Generator, company: Company) -> Iterator[Event]:
    wants = taste(company.industry, company.region, company.size).copy()
    next_step = np.zeros(len(APPS))
    for progress in _install_times(dice, company):
        # The largest of log odds plus Gumbel noise is a draw from their softmax.
        urge = wants + next_step + fashion(progress) + noise.gumbel(size=len(APPS))
        runner_up, chosen = urge.argsort()[-2:]
        app, time = APPS[chosen], moment(progress)

        if dice.random() < 0.3:
            browsed = max(START, time - timedelta(minutes=dice.randint(5, 3000)))
            yield Event(company.id, APPS[runner_up].id, "view", browsed)
        rating = draw_rating(dice, app) if dice.random() < 0.35 else None
        review = write_review(dice, app, rating) if rating and dice.random() < 0.7 else None
        yield Event(company.id, app.id, "install", time, rating, review)

        wants += PULL_OF_OWNED[chosen]
        wants[chosen] = -np.inf
        next_step = PULL_OF_LATEST[chosen]


def _install_times(dice: Random, company: Company) -> list[float]:
    """Bigger companies install more, and some accounts join part of the way through."""
    joined = max(0.0, dice.uniform(-1.0, 0.9))
    typical = (3 + 1.5 * log(company.employees)) * (1 - joined / 2)
    count = min(30, max(1, round(typical * dice.lognormvariate(0, 0.35))))
    return sorted(dice.uniform(joined, 1) for _ in range(count))
