from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import whyrec
from benchmarks.claims import Claim, MiscountError
from benchmarks.raw_counts import Counts
from benchmarks.recount import evidence_of, picks, recount

pytestmark = pytest.mark.slow


def as_text(**columns):
    return pl.DataFrame({name: [str(value) for value in values] for name, values in columns.items()})


def moments(dice, count):
    return [datetime(2024, 1, 1) + timedelta(hours=int(hours)) for hours in dice.integers(24 * 200, size=count)]


def shop(dice):
    """Each customer leans to one of four aisles, which goes with their region."""
    buyers = dice.integers(120, size=700)
    basket = np.repeat(np.arange(len(buyers)), 3)
    user, times = buyers[basket], moments(dice, len(buyers))
    aisle = np.where(dice.random(len(user)) < 0.7, user, dice.integers(4, size=len(user))) % 4
    item = 4 * (15 * dice.random(len(user)) ** 2).astype(int) + aisle
    events = as_text(
        user=map("u{}".format, user), item=map("i{}".format, item), basket=basket, time=np.take(times, basket)
    )
    regions = [("north", "east", "south", "west")[n % 4] for n in range(120)]
    return {"events": events, "users": as_text(user=map("u{}".format, range(120)), region=regions)}, []


def bids(dice):
    """Each firm leans to one county and one kind of work."""
    firm, counties, works = (
        dice.integers(12, size=600),
        ["Kent", "Essex", "Fife"],
        ["paving", "signs", "drains", "walls"],
    )
    lean = np.where(dice.random((2, len(firm))) < 0.6, firm, dice.integers(12, size=(2, len(firm))))
    deals = as_text(
        item=map("f{}".format, firm),
        won=(dice.random(len(firm)) < 0.2 + firm / 30).astype(int),
        time=moments(dice, len(firm)),
        county=np.take(counties, lean[0] % 3),
        work=np.take(works, lean[1] % 4),
    )
    return {"deals": deals}, [{"needs": {"county": county, "work": work}} for county in counties for work in works]


@pytest.fixture(scope="module", params=[shop, bids])
def trade(request):
    tables, requests = request.param(np.random.default_rng(0))
    return whyrec.fit(**tables), tables, requests


def test_every_figure_in_a_reason_is_in_the_input(trade):
    model, tables, requests = trade
    kinds, failures = recount(model, tables, requests, reasons=120)
    assert not failures
    assert {*kinds} >= ({"precedents", "deals", "record"} if requests else {"items", "demand", "orders"})


def test_a_wrong_figure_a_stray_one_and_a_wrong_side_are_caught(trade):
    model, tables, requests = trade
    _, query, user, item, pick = next(picks(model, requests, seed=0))
    entry = pick.reasons[0]
    claim = Claim(Counts(tables), model.settings, user, item, entry, evidence_of(model, query, item, entry))
    claim.check()
    for change in ({"text": entry.text.replace(" of ", "1 of ", 1)}, {"text": f"{entry.text}; 7"}, {"value": -1.0}):
        with pytest.raises(MiscountError):
            replace(claim, entry=replace(entry, **change)).check()
