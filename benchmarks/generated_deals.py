"""Invented partners, forms and deals, for timing requests. They say nothing about accuracy."""

import numpy as np
import polars as pl

FIELDS = {"technology": 60, "business_need": 20, "industry": 25, "assistance": 6, "country": 40}  # values
OFFERED = 3  # draws for each field of a form
DAYS = 5 * 365


def generate(partners: int, rows: int, requests: int) -> tuple[pl.DataFrame, pl.DataFrame, list[dict]]:
    """Forms, deals and requests. Partners mostly pursue what they offer, and win more of that."""
    dice = np.random.default_rng(0)

    def skewed(count: int, size: int | tuple[int, int]) -> np.ndarray:
        return (count * dice.random(size) ** 2).astype(int)

    def named(prefix: str, numbers: np.ndarray) -> pl.Series:
        return f"{prefix} " + pl.Series(numbers).cast(pl.String)

    partner = skewed(partners, rows)
    forms, deals = {"item": named("partner", np.arange(partners))}, {"item": named("partner", partner)}
    log_odds = dice.normal(-2.5, 0.5, partners)[partner]
    for name, count in FIELDS.items():
        offers, at_home = skewed(count, (partners, OFFERED)), dice.random(rows) < 0.8
        forms[name] = pl.Series([";".join(f"{name} {at}" for at in sorted(set(own))) for own in offers])
        own = offers[partner, dice.integers(OFFERED, size=rows)]
        deals[name] = named(name, np.where(at_home, own, skewed(count, rows)))
        log_odds += 0.4 * at_home
    deals["size"] = pl.Series(dice.lognormal(11, 1, rows).round())
    deals["time"] = pl.Series(np.datetime64("2020-01-01") + dice.integers(DAYS, size=rows))
    deals["won"] = pl.Series(dice.random(rows) < 1 / (1 + np.exp(-log_odds)))
    asked = [
        {name: f"{name} {skewed(count, 1)[0]}" for name, count in FIELDS.items()}
        | {"size": round(dice.lognormal(11, 1))}
        for _ in range(requests)
    ]
    return pl.DataFrame(forms), pl.DataFrame(deals), asked
