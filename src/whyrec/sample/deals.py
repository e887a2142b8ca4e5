"""Deals: what a company asked for, which partners pursued it, and who won."""

from collections import defaultdict
from collections.abc import Sequence
from math import log
from random import Random

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.sample.companies import Company, draw_country
from whyrec.sample.partners import ASSISTANCE, FIELDS, NEEDS_OF, Partner, draw_technologies
from whyrec.sample.period import moment

DEALS = 1600  # with one to four pursuers each, about 4,000 rows
OPEN_DEALS = 40

# What offering a requested value adds to the log odds of pursuing a deal.
_IMPORTANCE = {"technology": 1.8, "business_need": 0.5, "industry": 1.0, "assistance": 0.6, "country": 2.8}
_SIDELINE_SHARE = 0.65
# The log odds that a deal goes to none of its pursuers, on the scale of their strength.
_OUTSIDER = 1.8


class _Suitability:
    """How well each partner suits a request, by its specialities and its usual size of deal."""

    def __init__(self, partners: Sequence[Partner]) -> None:
        self._log_sizes = np.log([partner.usual_deal_size for partner in partners])
        self._offers: dict[tuple[str, str], NDArray[np.float64]] = defaultdict(lambda: np.zeros(len(partners)))
        for position, partner in enumerate(partners):
            for field, values in partner.form.items():
                for value in values:
                    share = 1.0 if value == values[0] else _SIDELINE_SHARE
                    self._offers[field, value][position] = share * _IMPORTANCE[field]

    def of(self, request: dict[str, list[str]], size: int) -> NDArray[np.float64]:
        suitability: NDArray[np.float64] = -0.6 * np.abs(self._log_sizes - log(size))
        for field, values in request.items():
            for value in values:
                suitability += self._offers[field, value]
        return suitability


def deal_table(
    dice: Random, noise: np.random.Generator, companies: Sequence[Company], partners: Sequence[Partner]
) -> pl.DataFrame:
    """One row for each partner that pursued a deal. At most one of them won it."""
    active = [partner for partner in partners if not partner.new]
    newcomers = {partner.company.id for partner in partners if partner.new}
    askers = [company for company in companies if company.id not in newcomers]
    position_of = {partner.company.id: position for position, partner in enumerate(active)}
    skills = np.array([partner.skill for partner in active])
    suitability = _Suitability(active)

    rows = []
    for number, progress in enumerate(sorted(dice.random() for _ in range(DEALS)), start=1):
        asker = dice.choice(askers)
        request = _draw_request(dice, asker)
        size = max(2000, int(round(5000 * asker.employees**0.5 * dice.lognormvariate(0, 0.7), -3)))
        fit = suitability.of(request, size)

        # Ranking by log odds plus Gumbel noise draws from their softmax without replacement.
        interest = fit + noise.gumbel(size=len(active))
        if asker.id in position_of:
            interest[position_of[asker.id]] = -np.inf
        pursuers = np.sort(interest.argsort()[-dice.randint(1, 4) :])
        strength = 0.5 * fit[pursuers] + skills[pursuers] + noise.gumbel(size=len(pursuers))
        winner = pursuers[strength.argmax()] if strength.max() > _OUTSIDER + noise.gumbel() else None

        deal, time = f"D-{number:04}", moment(progress)
        needs = [";".join(request[field]) for field in FIELDS]
        for pursuer in pursuers.tolist():
            rows.append((deal, asker.id, active[pursuer].company.id, time, bool(pursuer == winner), *needs, size))
    return pl.DataFrame(rows, schema=["deal", "user", "item", "time", "won", *FIELDS, "size"], orient="row")


def with_open_deals(deals: pl.DataFrame) -> pl.DataFrame:
    """The table before its latest deals were settled. Each of those has one row, and some have no partner yet."""
    is_open = pl.col("deal").rank("dense", descending=True) <= OPEN_DEALS
    is_early = is_open & (pl.col("deal").rank("dense") % 3 == 0)
    stage = pl.when(is_early).then(pl.lit("Prospecting")).when(is_open).then(pl.lit("Proposal"))
    return (
        deals.filter(~is_open | pl.col("deal").is_first_distinct())
        .with_columns(
            item=pl.when(~is_early).then("item"),
            time=pl.when(~is_open).then("time"),
            won=stage.when("won").then(pl.lit("Won")).otherwise(pl.lit("Lost")),
        )
        .rename({"won": "stage"})
    )


def _draw_request(dice: Random, asker: Company) -> dict[str, list[str]]:
    technologies = draw_technologies(dice, dice.randint(1, 2))
    return {
        "technology": sorted(technologies),
        "business_need": [dice.choice(NEEDS_OF[technologies[0]])],
        "industry": [asker.industry],
        "assistance": [dice.choice(ASSISTANCE)],
        "country": [asker.country if dice.random() < 0.85 else draw_country(dice)],
    }
