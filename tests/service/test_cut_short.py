"""A fit does not replace a model with one from the same data cut short."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import whyrec
from whyrec.feedback import Interaction
from whyrec.service.refitting import refit
from whyrec.service.store import Store

DAY = pl.col("time").dt.ordinal_day()


def orders(seed=0, rows=1200):
    """Of 60 users over 300 days, with far fewer after day 150."""
    random = np.random.default_rng(seed)
    days = np.sort(np.where(random.random(rows) < 0.7, random.uniform(0, 150, rows), random.uniform(0, 300, rows)))
    users, items = (random.integers(0, size, rows).astype(str) for size in (60, 150))
    times = [datetime(2025, 1, 1) + timedelta(seconds=int(day * 86_400)) for day in days]
    return pl.DataFrame({"user": users, "item": items, "time": times})


ALL = orders()
FIRST = ALL.filter(DAY <= 200)


@pytest.fixture
def fit(tmp_path):
    def fit(events, **more):
        events.write_csv(tmp_path / "events.csv")
        return refit(tmp_path, tmp_path / "model.whyrec", sources=["popular"], **more)

    fit(FIRST)
    return fit


@pytest.mark.parametrize(
    "cut",
    [
        FIRST.head(30),
        FIRST.head(750),
        FIRST.tail(500),
        ALL.filter(DAY <= 201).tail(500),
        ALL.filter(DAY.is_between(30, 230)).sort("user").head(400),
    ],
    ids=["to a stump", "by a quarter", "newest first", "newest first, a day later", "a later window, by user"],
)
def test_the_same_data_cut_short_is_refused_unless_forced(fit, cut, tmp_path):
    before = (tmp_path / "model.whyrec").read_bytes()
    with pytest.raises(whyrec.DataError, match=f"events fell from {len(FIRST):,} rows to {len(cut)}.*--force"):
        fit(cut)
    assert (tmp_path / "model.whyrec").read_bytes() == before
    fit(cut, force=True)
    assert whyrec.load(tmp_path / "model.whyrec").report.reading.tables[0].rows_read == len(cut)


@pytest.mark.parametrize(
    "smaller",
    [FIRST.head(1000), orders(1, 300), ALL.filter(DAY.is_between(70, 270)), ALL.filter(DAY.is_between(110, 230))],
    ids=["a few rows fewer", "other data with the same ids", "a rolling window", "a shorter and later window"],
)
def test_data_that_is_smaller_for_a_reason_is_taken(fit, smaller, tmp_path):
    fit(smaller)
    assert whyrec.load(tmp_path / "model.whyrec").report.reading.tables[0].rows_read == len(smaller) < len(FIRST)


def test_feedback_does_not_pass_for_new_data(fit, tmp_path):
    with Store.of(tmp_path / "model.whyrec") as store:
        for user in range(40):
            store.append(Interaction(user=f"new{user}", item=FIRST["item"][0]))
    with pytest.raises(whyrec.DataError, match="cut short"):
        fit(FIRST.head(20))


def test_deals_cut_short_are_refused(marketplace, tmp_path):
    deals = marketplace["partners"]["deals"].drop("user")
    deals.write_csv(tmp_path / "deals.csv")
    refit(tmp_path, tmp_path / "model.whyrec", sources=["track_record"])
    deals.head(100).write_csv(tmp_path / "deals.csv")
    with pytest.raises(whyrec.DataError, match=f"deals fell from {len(deals):,} rows to 100"):
        refit(tmp_path, tmp_path / "model.whyrec", sources=["track_record"])


def test_the_command_refuses_a_cut_catalogue_until_it_is_forced(run, shop_tables):
    shop_tables["items"].head(2).write_csv(Path("data/items.csv"))
    refused = run("fit data -o shop.whyrec --sources popular")
    assert refused.code == 2 and "items fell from 7 rows to 2" in " ".join(refused.err.split())
    assert run("fit data -o shop.whyrec --sources popular --force").code == 0
