"""One row or record does not change what the other rows mean."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import whyrec
from tests.helpers import baskets, table
from whyrec.feedback import Interaction

END = datetime(2024, 1, 1) + timedelta(199)


def trade(seed=0, users=60, days=200, daily=5):
    """Every day has orders. What sells drifts, so that recent ones matter."""
    dice = np.random.default_rng(seed)
    user, day = dice.integers(users, size=daily * days), np.arange(daily * days) // daily
    item = (user % 3 * 12 + day / 25 + 8 * dice.random(len(day)) ** 2).astype(int)
    return table("user item day", *((f"u{u}", f"i{i}", int(d)) for u, i, d in zip(user, item, day, strict=True)))


def fit(events, *rows, **more):
    added = [pl.DataFrame(list(rows))] if rows else []
    return whyrec.fit(events=pl.concat([events, *added], how="diagonal_relaxed"), **{"sources": ["popular"], **more})


def period(model):
    corpus = model.engine.corpus
    return [datetime.fromtimestamp(time, UTC).replace(tzinfo=None) for time in (corpus.start, corpus.now)]


def strengths(model, user):
    past = model.engine.rank(whyrec.Query(user=user)).request.block.histories
    return {model.items[item]: round(float(own), 2) for item, own in zip(past.item, past.strength, strict=True)}


@pytest.mark.parametrize("days", [5, 300, 13_000, -500, -15_000])
@pytest.mark.parametrize("lines", [1, 40])
def test_one_order_far_from_the_rest_leaves_the_period_and_counts_for_its_user(days, lines):
    order = [{"user": "u1", "item": f"i{n}", "time": END + timedelta(days)} for n in range(lines)]
    model = fit(trade(), *order) if lines == 1 or abs(days) > 100 else fit(trade(), order[0])
    assert period(model) == [datetime(2024, 1, 1), END]
    assert "i0" in strengths(model, "u1")
    assert "predicting the latest events" in model.report.validation


@pytest.mark.parametrize("days", [0.5, 2, 400])
def test_a_few_records_of_feedback_never_move_the_clock(days):
    clicks = [Interaction(user=f"u{n % 2}", item=f"i{n}", time=END + timedelta(days)) for n in range(20)]
    model = fit(trade(), feedback=clicks)
    assert period(model)[1] == END
    assert "The data ends on 2024-07-18" in " ".join(model.report.notes)


@pytest.mark.parametrize(("silence", "days"), [(1, 3), (400, 21)])
@pytest.mark.parametrize("exported", [True, False])
def test_a_run_of_new_data_moves_the_clock_but_a_stray_beyond_it_does_not(exported, silence, days):
    run = trade(1, days=days).with_columns(pl.col("time") + timedelta(199 + silence)).to_dicts()
    rows = [*run, {"user": "u1", "item": "i1", "time": datetime(2062, 1, 1)}]
    model = fit(trade(), *rows) if exported else fit(trade(), feedback=[Interaction(**row) for row in rows])
    assert period(model)[1] == run[-1]["time"]


def test_the_first_orders_after_a_weekend_are_no_strays():
    weekdays = trade().filter(pl.col("time").dt.weekday() < 6, pl.col("time") < datetime(2024, 7, 13))
    monday = {"user": "u1", "item": "i1", "time": datetime(2024, 7, 15)}
    assert period(fit(pl.concat([weekdays] * 6), monday))[1] == monday["time"]


def test_trade_that_thins_out_slowly_keeps_its_end():
    days = np.cumsum(1.05 ** np.arange(80))
    rows = [{"user": f"u{n % 60}", "item": "i1", "time": END + timedelta(int(day))} for n, day in enumerate(days)]
    assert period(fit(pl.concat([trade()] * 3), *rows))[1] == rows[-1]["time"]


def test_one_late_deal_does_not_age_the_others():
    rows = [(f"p{n % 4}", n % 3 > 0, "DE", n) for n in range(100)]
    records = []
    for day in (99, 9000):
        deals = table("item won country day", *rows, ("p0", True, "DE", day))
        model = whyrec.fit(deals=deals, sources=["track_record"], blend="equal")
        records.append(model.engine.corpus.deals.record(101, 30).total.pursued)
    assert records[1] == pytest.approx(records[0])


def test_beside_deals_alone_feedback_has_a_period_of_its_own():
    deals = table("item won country", *((f"i{n}", n % 3 > 0, "DE") for n in range(40)))
    log = [Interaction(**row) for row in trade(days=20).to_dicts()]
    assert period(whyrec.fit(deals=deals, feedback=log, blend="equal"))[1] == log[-1].time.replace(tzinfo=None)


def test_a_purchase_in_feedback_leaves_a_log_of_views_as_it_was():
    views = baskets("a:x,y b:x,y c:x,z").with_columns(kind=pl.lit("view"))
    model = whyrec.fit(events=views, feedback=[Interaction(user="c", item="y")])
    assert model.recommend(user="a").items == ["z"]


@pytest.mark.parametrize("kind", ["purchase", "install", "accepted", None])
def test_one_row_of_another_kind_changes_neither_weights_nor_words(kind):
    model = fit(trade().with_columns(kind=pl.lit("view")), {"user": "u1", "item": "i1", "time": END, "kind": kind})
    assert set(strengths(model, "u2").values()) == {1}
    assert (model.engine.corpus.words.took, model.engine.corpus.two_sided) == ("viewed", False)


def test_a_kind_that_only_feedback_has_is_weighed_against_the_exports():
    clicks, view = baskets("a:x b:x,y").with_columns(kind=pl.lit("click")), Interaction(user="a", item="y", kind="view")
    for model in (fit(clicks).with_feedback([view]), fit(clicks, feedback=[view])):
        assert strengths(model, "a") == {"x": 1, "y": 0.67}


@pytest.mark.parametrize("exported", [True, False])
def test_one_rating_among_none_is_out_of_five(exported):
    row = {"user": "u1", "item": "i30", "time": END, "rating": 1.0}
    model = fit(trade(), row, sources=None) if exported else fit(trade(), feedback=[Interaction(**row)], sources=None)
    assert strengths(model, "u1")["i30"] == -0.67
    assert "well_rated" not in model.engine.sources
    assert model.engine.corpus.words.took == "chose"


@pytest.mark.parametrize("slip", [55, 6, -1, -3, 1e9])
def test_one_rating_off_the_scale_is_no_rating(slip):
    rated = table("user item rating", *((f"u{n % 10}", f"i{n // 10}", 1.0 + n % 5) for n in range(50)))
    model = fit(rated, {"user": "u0", "item": "i9", "rating": float(slip)})
    assert model.engine.corpus.signals.rating_scale == [1, 5]
    assert strengths(model, "u0") == {f"i{n}": -0.67 for n in range(5)} | {"i9": 1}
    assert "count as not rated: 1." in " ".join(model.report.notes)


@pytest.mark.parametrize(("mark", "count", "strength"), [(0, 25, 1), (-1, 25, 1), (0, 8, -1)])
def test_a_mark_for_unrated_is_no_dislike_but_a_lowest_rating_is(mark, count, strength):
    rows = [(f"u{n}", "a", 1 + n % 5) for n in range(40)] + [(f"u{n}", "b", mark) for n in range(count)]
    model = fit(table("user item rating", *rows))
    assert (model.engine.corpus.signals.rating_scale, strengths(model, "u0")["b"]) == ([1, 5], strength)


def test_one_row_with_a_time_does_not_cost_the_others_their_place():
    model = fit(trade().drop("time"), {"user": "u1", "item": "i1", "time": END})
    assert (len(model.users), model.engine.corpus.span_days) == (60, 0)


def test_one_odd_link_does_not_change_how_closeness_is_measured():
    links = [(f"u{n}", f"u{(n + step) % 60}", 1.0) for n in range(60) for step in (1, 2, 7)]
    plain, odd = (
        fit(
            trade(), sources=["social"], blend="equal", links=table("user contact strength", *links, ("u9", "u30", own))
        )
        for own in (1.0, 1000.0)
    )
    assert odd.recommend(user="u0") == plain.recommend(user="u0")


ODDITIES = [
    {"time": datetime(2062, 1, 1)},
    {"time": END + timedelta(200)},
    {"kind": "purchase"},
    {"rating": 100.0},
    {"rating": 1.0},
    {"time": datetime(1994, 1, 1)},
    {"quantity": 1e6, "price": 1e9},
    {"kind": "dislike"},
]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_any_one_row_or_record_moves_few_picks_of_other_users(seed):
    dice = np.random.default_rng(seed)
    columns = [{"kind": pl.lit("view")}, {"rating": pl.Series(dice.choice([2.0, 4, 5, 5], 1600))}][seed]
    events, shares = trade(seed, users=160, daily=8).with_columns(**columns).sample(fraction=0.9, seed=seed), []
    # Beside a usual row, since a count of events that is one higher can move the validation's cutoff by a day.
    usual = events.row(-1, named=True) | {"time": END}
    before = dict(fit(events, usual, sources=None).batch(k=5, explain="score"))
    for oddity in ODDITIES[seed::2]:
        row = {"user": f"u{dice.integers(60)}", "item": f"i{dice.integers(30)}", "time": END} | oddity
        exported = dice.random() < 0.5
        model = fit(events, row, sources=None) if exported else fit(events, feedback=[Interaction(**row)], sources=None)
        after = dict(model.batch(k=5, explain="score"))
        moved = [len({*before[user].items} - {*after[user].items}) / 5 for user in before if user != row["user"]]
        shares.append(np.mean(moved))
    # Any row can tip the choice between two settings that score alike.
    assert np.median(shares) < 0.04 and max(shares) < 0.15, shares
