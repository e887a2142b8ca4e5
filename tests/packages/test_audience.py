"""Chances of purchase, audiences and worth, on a shop whose true chances are known."""

import json
import pickle
import re
from datetime import datetime
from itertools import combinations, product
from math import log

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import whyrec
from tests.helpers import assert_adds_up, assert_sound, lines, scores_of_parts, table
from whyrec.cli.app import app
from whyrec.runtime.logistic import logistic
from whyrec.training import chance_fitting

USERS, ITEMS, WEEKS, DAYS = 240, 40, 24, 28
SOURCES = ["popular", "bought_together", "similar_items", "taste", "comes_next", "content", "demographic", "reorder"]
# Weekly chances. Odd users are four times as busy, and everyone prefers the items of their own quarter.
BUSY = np.where(np.arange(USERS) % 2, 4.0, 1.0)[:, None]
TASTE = np.where(np.arange(USERS)[:, None] // 2 % 4 == np.arange(ITEMS) % 4, 6.0, 1.0)
WEEKLY = 0.004 * BUSY * TASTE * np.linspace(1.5, 0.2, ITEMS)


@pytest.fixture(scope="module")
def tables():
    """Item n costs n + 1, and the last has no price. u1 orders ten at a time."""
    weeks, users, items = np.nonzero(np.random.default_rng(0).random((WEEKS, USERS, ITEMS)) < WEEKLY)
    sales = (
        (f"u{u}", f"i{i}", 7 * w + u % 7, i + 1.0 if i < ITEMS - 1 else None, 10 if u == 1 else 1)
        for w, u, i in zip(weeks.tolist(), users.tolist(), items.tolist(), strict=True)
    )
    return {
        "events": table("user item day price quantity", *sales),
        "users": table("user trade staff", *((f"u{n}", f"t{n // 2 % 4}", n) for n in range(USERS + 1))),
        "items": table("item range sensitive", *((f"i{n}", f"r{n % 4}", n == 20) for n in range(ITEMS + 1))),
    }


@pytest.fixture(scope="module")
def model(tables):
    return whyrec.fit(**tables, sources=SOURCES, chance_days=DAYS)


def everyone(model, item, **fields):
    return model.audience(item, k=1000, explain="score", **fields)


def test_chances_are_close_to_the_true_ones_for_busy_and_quiet_customers_and_for_niche_items(model):
    true, stated = 1 - (1 - WEEKLY) ** 4, np.full(WEEKLY.shape, np.nan)
    for item in (0, 1, 2, 3, 34, 35, 36, 37):
        for pick in everyone(model, f"i{item}", offer="both"):
            stated[int(pick.user[1:]), item] = pick.chance
    for group in (np.s_[1::2], np.s_[::2], np.s_[:, :4], np.s_[:, 34:]):
        known = ~np.isnan(stated[group])
        assert 0.6 < stated[group][known].sum() / true[group][known].sum() < 1.6
    assert np.nanmean(stated[1::2]) > 2 * np.nanmean(stated[::2])


@pytest.mark.parametrize("worth", [False, True])
@pytest.mark.parametrize("offer", ["new", "reorders", "both"])
def test_an_audience_adds_up_and_agrees_with_each_customer_s_own_list(model, offer, worth):
    audience = model.audience("i5", offer=offer, worth=worth, k=5)
    assert [pick.score for pick in audience] == sorted((pick.score for pick in audience), reverse=True)
    assert len(audience) == 5
    for pick in audience:
        assert_adds_up(pick.why)
        assert pick.score == pytest.approx(log(pick.expected_value if worth else pick.chance), abs=1e-3)
        assert pick.chance == pytest.approx(model.why("i5", user=pick.user).why.facts["chance"], rel=2e-3)
        assert pick.chance_days == DAYS and pick.reason


@pytest.mark.parametrize("offer", ["new", "reorders"])
def test_an_audience_speaks_of_the_customer_and_quotes_no_bookkeeping(model, offer):
    picks = model.audience("i5", offer=offer, worth=True, k=1000).picks
    for pick in picks:
        assert not any(re.search(r"(?i)\byour?\b", line.text) for line in pick.why.walk())
        assert not re.search("starting point|correction|typical line", pick.reason)
        assert pickle.loads(pickle.dumps(pick)).reason == pick.reason
    assert any(line.text.startswith("They bought") for line in picks[0].why.walk())


def test_filters(model, tables):
    buyers = set(tables["events"].filter(item="i5")["user"])
    assert set(everyone(model, "i5", offer="reorders").users) == buyers
    assert set(everyone(model, "i5").users) == set(tables["events"].filter(pl.col("item") != "i20")["user"]) - buyers
    chosen = everyone(model, "i5", offer="both", where={"trade": "t1", "staff": {"below": 12}}, exclude="u2")
    assert set(chosen.users) <= {"u3", "u10", "u11"} and "u3" in chosen.users
    assert "excluded by name (1)" in chosen.notes[0]
    lately = tables["events"].filter(pl.col("time") >= datetime(2024, 6, 10), pl.col("item") != "i20")
    assert set(everyone(model, "i5", offer="both", active_since="2024-06-10").users) == set(lately["user"])


def test_a_guarded_model_names_no_audience(model):
    with pytest.raises(whyrec.QueryError, match="guarded model has none"):
        model.guarded().audience("i5")


def test_the_overlay_counts_at_once(model):
    first, second, third, *_, last = everyone(model, "i5")
    liked = [whyrec.Event(f"i{n}") for n in (1, 9, 13, 17, 21, 25)]
    added = {second.user: [whyrec.Event("i5")], third.user: [whyrec.Event("i5", -1)], last.user: liked, "zed": liked}
    changed = model.with_overlay(whyrec.Overlay(added, hidden={"i6"}, erased={first.user}))
    chances = {pick.user: pick.chance for pick in everyone(changed, "i5")}
    assert not {first.user, second.user, third.user} & chances.keys()
    assert chances[last.user] > 2 * last.chance
    assert chances["zed"] == changed.why("i5", user="zed").why.facts["chance"]
    assert not changed.audience("i6") and "hidden" in changed.audience("i6").notes[0]


def test_sensitive_items_have_no_audience_and_no_chance(model):
    with pytest.raises(whyrec.QueryError, match="is sensitive"):
        model.audience("i20")
    assert "chance" not in model.why("i20", user="u1", sensitive=True).why.facts


def test_worth_is_the_chance_times_a_typical_line(model):
    result = model.recommend(user="u3", worth=True, k=100)
    assert_sound(result)
    assert f"i{ITEMS - 1}" not in result.items and "items with no price" in result.notes[-1]
    for pick in result:
        assert lines(pick.why).get("value", 0) == pytest.approx(log(int(pick.item[1:]) + 1), abs=1e-3)
        assert pick.score == pytest.approx(log(pick.expected_value), abs=1e-3)
        assert "worth" not in pick.reason
    assert model.audience("i5", worth=True, offer="both")[0].user == "u1"


def test_a_list_of_both_kinds_is_in_order_of_chance(model):
    result = model.recommend(user="u1", offer="both", k=30)
    assert_sound(result)
    assert [pick.chance for pick in result] == sorted((pick.chance for pick in result), reverse=True)
    assert {"habit" in lines(pick.why) for pick in result} == {True, False}


def test_steering_leaves_chances_as_they_are(model):
    steered = {"weights": {"taste": 0, "popular": 3}, "rules": [{"rule": "boost", "items": "i30", "by": 5}]}
    for pick in model.recommend(user="u3", **steered):
        assert pick.chance == pytest.approx(model.why(pick.item, user="u3").why.facts["chance"], rel=2e-3)


def test_questions_about_a_list_by_worth_use_its_scores(model):
    ranking = model.engine.rank(whyrec.Query(user="u3", worth=True))
    assert scores_of_parts(model.engine, ranking)[0] == pytest.approx(ranking.scores, abs=1e-4)
    texts = {line.ref: line.text for line in model.compare("i30", "i2", user="u3", worth=True).why.parts}
    assert "value of a typical line" in texts["value"].lower()


def test_someone_without_a_history_has_no_chance(model):
    result = model.recommend(user=f"u{USERS}", worth=True)
    assert result[0].chance is None and "not ranked by worth" in result.notes[0]


def test_what_is_lacking_is_named(shop, tables):
    with pytest.raises(whyrec.QueryError, match="needs events with times"):
        shop.audience("a")
    with pytest.raises(whyrec.QueryError, match="needs prices"):
        shop.recommend(user="ann", worth=True)
    with pytest.raises(whyrec.QueryError, match="Set `chance_days`"):
        whyrec.fit(**tables, sources=["popular"], holdout="tail").audience("i1")
    with pytest.raises(whyrec.ConfigError, match="half of that at most"):
        whyrec.fit(**tables, sources=["popular"], chance_days=100)


def test_a_large_model_measures_its_customers_on_first_use(model, tables, monkeypatch):
    monkeypatch.setattr(chance_fitting, "MEASURED_CELLS", 0)
    lazy = whyrec.fit(**tables, sources=SOURCES, chance_days=DAYS)
    assert not lazy.engine.customers.factors
    assert lazy.audience("i5").users == model.audience("i5").users


def test_the_command(model, tmp_path):
    model.save(path := tmp_path / "shop.whyrec")
    asked = ["audience", str(path), "i5", "-k", "3", "--where", "staff>=10", "--where", "staff<100", "--worth"]
    expected = model.audience("i5", k=3, where={"staff": {"at_least": 10, "below": 100}}, worth=True)
    assert json.loads(CliRunner().invoke(app, [*asked, "--json"]).stdout) == expected.to_dict()
    assert set(expected.to_dict()["picks"][0]) == {"user", "title", "rank", "score", "reason", "reasons", "why"}
    printed = CliRunner().invoke(app, asked).stdout.splitlines()
    assert f"% in {DAYS} days, expected value " in printed[0]
    assert printed[1].endswith(expected[0].reasons[0].text)


@pytest.mark.slow
def test_the_report_charts_the_calibration(tables):
    evaluation = whyrec.evaluate(**tables, sources=["popular", "reorder"], max_users=60)
    for tally in evaluation.purchases.tallies.values():
        assert tally.predicted == pytest.approx(tally.actual, rel=0.5)
    assert "Calibration for reorders" in evaluation.to_html()


def test_the_regression_finds_the_odds_and_keeps_its_bounds():
    inputs, taken = np.array([[0.0], [0], [1], [1]]), np.array([True, False, True, False])
    weights, zero = np.array([100.0, 100, 100, 900]), np.zeros(1)
    assert logistic(inputs, taken, weights, zero - np.inf, zero, 1e-6) == pytest.approx([-log(9), 0], abs=0.02)
    assert logistic(inputs, taken, weights, zero, zero, 1e-6) == pytest.approx([0, -log(5)], abs=0.02)


BY_CHANCE = [{"worth": True}, {"offer": "both"}]


@pytest.mark.parametrize("fields", BY_CHANCE)
def test_the_dial_lifts_little_shown_items_in_a_list_by_chance(model, fields):
    picks = [pick for n in (3, 5, 7) for pick in model.recommend(user=f"u{n}", k=ITEMS, diversity=1, **fields)]
    for pick in picks:
        assert_adds_up(pick.why)
    assert max(lines(pick.why).get("diversity", 0) for pick in picks) > 0
    ranking = model.engine.rank(whyrec.Query(user="u3", diversity=1, **fields))
    assert scores_of_parts(model.engine, ranking)[0] == pytest.approx(ranking.scores, abs=1e-3)


def test_reorders_are_spread_among_themselves(model):
    own = model.recommend(user="u3", offer="reorders", k=ITEMS, weights={"reorder": 100}, spread="range")
    moves = [lines(pick.why).get("spread", 0) for pick in own if int(pick.item[1:]) % 4 == 1]
    assert len(set(moves)) == len(moves) > 1


def test_a_bundle_by_worth_has_the_highest_expected_value(tables):
    items = tables["items"].with_columns(cost=pl.int_range(pl.len()) * 7 % 11 + 1)
    model = whyrec.fit(**tables | {"items": items}, sources=["popular", "bought_together"], chance_days=DAYS)
    costs = dict(items.select("item", "cost").iter_rows())
    for user, budget in product(("u3", "u4", "u5"), (6, 9, 12)):
        worth = {pick.item: pick.expected_value for pick in model.recommend(user=user, worth=True, k=ITEMS)}
        best = max(sum(map(worth.get, own)) for own in combinations(worth, 3) if sum(map(costs.get, own)) <= budget)
        bundle = model.bundle(user=user, worth=True, slots=[{"count": 3}], cost="cost", budget=budget)
        assert sum(pick.expected_value for pick in bundle.picks) == pytest.approx(best, rel=1e-3)
        assert bundle.text.startswith("This bundle has an expected value of")


@pytest.mark.parametrize("fields", BY_CHANCE)
def test_a_sequence_by_chance_does_not_say_that_its_steps_were_bought(model, fields):
    first, second = model.sequence(user="u3", steps=2, **fields).picks
    assert first.item == model.recommend(user="u3", **fields)[0].item
    assert_adds_up(second.why)
    assert [line.text for line in second.why.parts if line.ref == "activity"] == [
        "Your activity after the earlier steps"
    ]


def test_a_group_is_not_ranked_by_its_first_member_s_chances(model):
    one, other = (model.for_group(members=members, offer="both") for members in (["u3", "u4"], ["u4", "u3"]))
    assert [(pick.item, pick.score) for pick in one] == [(pick.item, pick.score) for pick in other]
    assert {line.kind for pick in one for line in pick.why.parts} == {"users"}
    with pytest.raises(whyrec.QueryError, match="Leave `worth` out"):
        model.for_group(members=["u3", "u4"], worth=True)
    with pytest.raises(whyrec.QueryError, match="Leave `worth` out"):
        model.together(user="u3", worth=True)


def test_a_reorder_s_sentence_says_nothing_twice(model):
    reorders = [pick for pick in model.recommend(user="u3", offer="both", k=ITEMS) if "habit" in lines(pick.why)]
    assert reorders and all(sum("rdered " in entry.text for entry in pick.reasons) == 1 for pick in reorders)
    assert any(pick.reason.startswith("Ordered once") and "came back for it" in pick.reason for pick in reorders)
    blended = model.recommend(user="u3", offer="reorders", k=ITEMS, weights={"similar_items": 50, "taste": 50})
    assert not any("rdered " in pick.reason and "this before" in pick.reason for pick in blended)
    plain = model.recommend(user="u3", offer="reorders", k=ITEMS)
    assert any("Ordered once" in pick.reason and "came back for it" in pick.reason for pick in plain)


def test_nobody_is_called_about_postage_unless_it_is_named(tables):
    items = tables["items"].with_columns(title=pl.col("item").replace("i1", "Postage"))
    model = whyrec.fit(**tables | {"items": items}, sources=["popular", "reorder"], chance_days=DAYS, not_products=[])
    buyer = model.audience("i1", offer="reorders")[0].user
    for fields in ({"offer": "reorders"}, {"offer": "both"}, {"offer": "both", "worth": True}):
        assert "i1" not in model.recommend(user=buyer, k=ITEMS, **fields).items
        assert model.recommend(user=buyer, only=["i1"], **fields).items == ["i1"]
    assert "fees and postage" in model.why_not("i1", user=buyer, offer="reorders").text
    assert "i1" not in model.call_list(users=["u0", "u2", "u4", "u6"], k=ITEMS).to_frame()["item"]


def test_a_tail_holdout_still_ranks_reorders_and_new_items_on_one_scale(tables):
    picks = whyrec.fit(**tables, sources=["popular", "reorder"], holdout="tail").recommend(user="u1", offer="both")
    assert [pick.score for pick in picks] == pytest.approx([log(pick.chance) for pick in picks], abs=1e-3)
    assert picks[0].chance_days == 20  # 12% of 24 weeks
