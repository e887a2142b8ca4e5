"""Reorders: the source's figures, what `offer` lists, and the weights that reorders get."""

import numpy as np
import pytest
from pytest import approx

import whyrec
from tests.helpers import assert_sound, baskets, learn, raw_scores, sentences, table


def orders(user, item, *days):
    return [(user, item, day) for day in days]


EVENTS = table(
    "user item day",
    *orders("ann", "tea", 0, 35, 35.25, 70),
    *orders("ann", "oil", 49, 84, 118),
    *orders("ann", "jam", 91),
    *orders("bob", "tea", 10, 38),
    *orders("cy", "tea", 20, 62),
    *orders("di", "tea", 5),
    *orders("di", "mug", 119),
)


@pytest.fixture(scope="module")
def shop():
    return whyrec.fit(events=EVENTS)


def test_the_score_is_orders_plus_the_products_pull_held_back_until_due():
    scores = raw_scores(learn("reorder", {"patience": 0.5}, events=EVENTS), user="ann")
    overall = 4 / 7  # of the pairs, those ordered again
    assert scores["tea"] == approx(3 + 0.3 * (3 / overall + 5) / (4 + 5))
    expected_gap = (2 * 34.5 + 34.75) / 3
    timing = 1 - 0.5 * (1 - (1 + 14) / expected_gap)
    assert scores["oil"] == approx((3 + 0.3 * (1 / overall + 5) / (1 + 5)) * timing)
    assert scores["mug"] == 0


def test_old_orders_count_less():
    plain, aged = (
        raw_scores(learn("reorder", {"half_life_days": days}, events=EVENTS), user="ann") for days in (0, 28)
    )
    assert plain["jam"] - aged["jam"] == approx(0.5)


def test_reasons_quote_the_real_rhythms():
    source = learn("reorder", events=EVENTS)
    assert sentences(source, "tea", user="ann") == [
        "3 of the 4 users who chose this came back for it, typically after 5 weeks",
        "Ordered 3 times, about every 5 weeks; last ordered 7 weeks ago",
    ]
    assert sentences(source, "tea", user="bob")[1] == "Ordered twice, 4 weeks apart; last ordered 12 weeks ago"
    assert sentences(source, "jam", user="ann")[1] == "Ordered once, 4 weeks ago"


def test_a_ledger_says_what_speaks_for_an_early_item_and_describes_no_small_crowd(shop):
    result = shop.recommend(user="ann", offer="reorders", explain="detailed")
    assert_sound(result)
    assert result.items == ["tea", "oil", "jam"]
    due, early, _ = (next(line for line in pick.why.parts if line.ref == "reorder") for pick in result)
    assert (due.text, early.text) == ("Due to reorder", "Ordered repeatedly")
    assert not any("came back" in part.text for part in early.parts)


def test_offer_divides_the_catalogue(shop):
    listed = {offer: shop.recommend(user="ann", offer=offer) for offer in (None, "new", "reorders", "both")}
    assert listed[None].items == listed["new"].items == ["mug"]
    assert sorted(listed["both"].items) == sorted(listed["new"].items + listed["reorders"].items)
    assert_sound(listed["both"])


@pytest.mark.parametrize("offer", ["reorders", "both"])
def test_an_order_just_placed_is_no_longer_due_but_a_glance_changes_nothing(shop, offer):
    def after(strength):
        live = shop.with_overlay(whyrec.Overlay({"ann": [whyrec.Event("tea", strength)]}))
        return live.recommend(user="ann", offer=offer)

    assert "tea" not in after(1).items
    assert "just_ordered" in [action.rule for action in after(1).actions]
    assert "tea" in after(0.2).items


def test_ranking_new_items_by_reorder_points_to_offer(shop):
    assert "set offer to reorders" in shop.recommend(user="ann", rank_by="reorder").notes[0]


def test_someone_with_no_orders_is_told_so(shop):
    result = shop.recommend(offer="reorders")
    assert not result.items
    assert "nothing to reorder" in result.notes[0]


@pytest.mark.parametrize(
    ("events", "need"),
    [
        (baskets("ann:a,b bob:a,c"), "events with times"),
        (table("user item day", ("ann", "a", 0), ("ann", "a", 0.1), ("bob", "b", 9)), "took again on a later day"),
    ],
)
def test_data_that_cannot_show_reorders_gets_a_message(events, need):
    model = whyrec.fit(events=events)
    with pytest.raises(whyrec.QueryError, match=need):
        model.recommend(user="ann", offer="reorders")
    assert any(need in note for note in model.recommend(user="ann", offer="both").notes)


def regulars():
    """Each user has a few staples, and now and then tries something else."""
    dice, rows = np.random.default_rng(0), []
    for user in range(80):
        for item in dice.choice(40, 3, replace=False):
            rows += orders(f"u{user}", f"i{item}", *range(int(dice.integers(20)), 200, int(dice.integers(15, 40))))
        rows += [(f"u{user}", f"i{int(40 * dice.random() ** 2)}", int(day)) for day in dice.integers(200, size=14)]
    return table("user item day", *rows)


def test_reorders_get_weights_of_their_own_and_leave_new_items_alone():
    model = whyrec.fit(events=regulars())
    others = whyrec.fit(events=regulars(), sources=[name for name in model.engine.sources if name != "reorder"])
    assert "Weights for reorders were learned" in model.report.validation
    assert max(model.weights["reorder"], key=model.weights["reorder"].get) == "reorder"
    for user in model.users[:10]:
        assert model.recommend(user=user).to_dict() == others.recommend(user=user).to_dict()


@pytest.mark.slow
def test_evaluate_reports_reorders_apart():
    evaluation = whyrec.evaluate(events=regulars(), sources=["popular", "reorder"], max_users=40, k=3)
    blend, frequent, alone = evaluation.reorders.rows
    assert (blend.name, frequent.name, alone.name) == ("blend", "their most frequent items", "reorder alone")
    assert frequent.ranking["ndcg"].value > 2 * evaluation.row("blend").ranking["ndcg"].value
    assert any(sentence.startswith("On reorders") for sentence in evaluation.verdict)
    assert "their most frequent items" in evaluation.to_html()
    assert whyrec.evaluate(events=regulars(), sources=["popular"], max_users=20).reorders is None
