"""Requests to connect, their answers, and the ratings that follow."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from math import exp, log
from random import Random

import polars as pl

from whyrec.sample.companies import Company
from whyrec.sample.partners import Partner
from whyrec.sample.period import END, moment


def dealing_table(dice: Random, companies: Sequence[Company], partners: Sequence[Partner]) -> pl.DataFrame:
    """In every row, answers included, `user` is the company that asked and `item` the partner asked."""
    newcomers = {partner.company.id for partner in partners if partner.new}
    rows = [
        (asker.id, partner.company.id, kind, time, rating)
        for asker in companies
        if asker.id not in newcomers
        for partner in _approached(dice, asker, partners)
        for kind, time, rating in _exchange(dice, asker, partner)
        if time < END  # the latest requests still await an answer
    ]
    schema = {"user": pl.String, "item": pl.String, "kind": pl.String, "time": pl.Datetime, "rating": pl.Int64}
    return pl.DataFrame(rows, schema=schema, orient="row").sort("time", maintain_order=True)


def _approached(dice: Random, asker: Company, partners: Sequence[Partner]) -> list[Partner]:
    """A few partners, most of them near the asker and well regarded."""
    others = [partner for partner in partners if not partner.new and partner.company is not asker]
    odds = [exp(_common_ground(asker, partner) + 0.5 * partner.skill) for partner in others]
    drawn = dice.choices(others, odds, k=dice.randint(2, 7))
    return list({partner.company.id: partner for partner in drawn}.values())


def _exchange(dice: Random, asker: Company, partner: Partner) -> Iterator[tuple[str, datetime, int | None]]:
    asked = moment(dice.random())
    yield "requested", asked, None

    # Partners larger than the asker can afford to be choosy.
    keenness = 0.7 * _common_ground(asker, partner) + 0.4 * log(asker.employees / partner.company.employees)
    accepted = dice.random() < 1 / (1 + exp(0.6 - keenness))
    answered = asked + timedelta(hours=dice.randint(1, 120))
    yield "accepted" if accepted else "declined", answered, None

    if accepted and dice.random() < 0.6:
        rating = min(5, max(1, round(dice.gauss(3.7 + 0.8 * partner.skill, 0.6))))
        yield "rated", answered + timedelta(days=dice.randint(14, 60)), rating


def _common_ground(asker: Company, partner: Partner) -> float:
    return 2.0 * (asker.country in partner.form["country"]) + (asker.industry in partner.form["industry"])
