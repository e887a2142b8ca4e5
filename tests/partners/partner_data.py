"""Deals small enough to count by eye, and larger ones with a planted truth."""

import numpy as np
import polars as pl

from tests.helpers import table

DEALS = table(
    "deal item won day county work",
    ("d1", "ash", True, 0, "Kent", "paving"),
    ("d1", "birch", False, 0, "Kent", "paving"),
    ("d2", "ash", True, 1, "Kent", "paving"),
    ("d3", "ash", False, 2, "Kent", "bridges"),
    ("d3", "birch", True, 2, "Kent", "bridges"),
    ("d4", "birch", True, 3, "Essex", "bridges"),
    ("d4", "ash", False, 3, "Essex", "bridges"),
    ("d5", "birch", False, 4, "Essex", "bridges"),
    ("d5", "cedar", True, 4, "Essex", "bridges"),
    ("d6", "cedar", False, 5, "Essex", "paving"),
)
FORMS = table(
    "item work business_need country",
    ("ash", "paving;bridges", "growth;savings", "GB"),
    ("birch", "bridges", "savings", "GB;FR"),
    ("cedar", "bridges;paving", "compliance", "FR"),
    ("newt", "tunnels", "growth", "GB"),
)
# A partner's true chance of winning.
TRUTH = {
    ("ash", "paving"): 0.8,
    ("ash", "bridges"): 0.2,
    ("birch", "paving"): 0.2,
    ("birch", "bridges"): 0.8,
    ("cedar", "paving"): 0.15,
    ("cedar", "bridges"): 0.15,
}


def planted(rows=2400, seed=0):
    """One row a deal, three a day. `fern` joins at the end, with three deals."""
    dice, pairs = np.random.default_rng(seed), list(TRUTH)
    drawn = [pairs[at] for at in dice.integers(len(pairs), size=rows)]
    deals = [
        (*pair, str(dice.choice(["Kent", "Essex"])), bool(dice.random() < TRUTH[pair]), row // 3)
        for row, pair in enumerate(drawn)
    ]
    thin = [("fern", "paving", "Kent", True, rows // 3)] * 3
    return table("item work county won day", *deals, *thin).with_columns(deal=pl.format("d{}", pl.int_range(pl.len())))


def line(reason, source):
    (found,) = [part for part in reason.parts if part.ref == source]
    return found
