"""A request's situation, matched against that of past events."""

from datetime import datetime, timedelta
from math import log

import numpy as np
import polars as pl
import pytest

import whyrec
from tests.helpers import assert_sound, learn, raw_scores, scores, sentences, table

SATURDAY, MONDAY = 5, 7  # days from 1 January 2024
OWNERS = {"users": table("user", ("u0",)), "items": table("item", ("beer",))}


def week():
    """Beer: 8 on a Saturday and 2 on a Monday. Milk: 4 and 16. So Saturdays have 12 of 30."""
    counts = {("beer", SATURDAY): 8, ("beer", MONDAY): 2, ("milk", SATURDAY): 4, ("milk", MONDAY): 16}
    rows = [
        (f"u{n}", item, day, "web" if item == "beer" else "shop")
        for (item, day), count in counts.items()
        for n in range(count)
    ]
    return table("user item day channel", *rows)


def planted(pull):
    """With the chance `pull`, a user takes an item of the channel's own half of the catalogue."""
    dice, size = np.random.default_rng(0), 3000
    web = dice.integers(2, size=size)
    half = np.where(dice.random(size) < pull, web, dice.integers(2, size=size))
    return pl.DataFrame(
        {
            "user": dice.integers(400, size=size),
            "item": 2 * (20 * dice.random(size) ** 1.5).astype(int) + half,
            "time": [datetime(2024, 1, 1) + timedelta(hours=at) for at in range(size)],
            "channel": np.where(web, "web", "shop"),
        }
    )


@pytest.fixture(scope="module")
def model():
    return whyrec.fit(events=week(), **OWNERS)


def test_the_score_is_the_log_of_seen_over_expected():
    source = learn("context", {"prior": 2}, events=week(), **OWNERS)
    found = raw_scores(source, context={"weekday": "Saturday"})
    assert found == pytest.approx({"beer": log((8 + 2) / (4 + 2)), "milk": log((4 + 2) / (8 + 2))})
    assert sentences(source, "beer", context={"weekday": "sat"}) == [
        "Taken 2.0 times as often on Saturdays as the usual item: 8 of its 10 times"
    ]


def test_fields_add_up_and_the_values_of_one_share_a_vote():
    source = learn("context", events=week(), **OWNERS)

    def beer(**context):
        return raw_scores(source, context=context)["beer"]

    assert beer(weekday="Saturday", channel="WEB") == pytest.approx(beer(weekday="Saturday") + beer(channel="web"))
    assert beer(weekday=["sat", "mon"]) == pytest.approx((beer(weekday="sat") + beer(weekday="mon")) / 2)
    assert beer(date="2030-01-05") == pytest.approx(beer(weekday="Saturday", month=1, season="winter"))


def test_a_crowd_of_two_is_not_counted_aloud():
    source = learn("context", events=week(), **OWNERS)
    assert sentences(source, "beer", context={"weekday": "Monday"}) == [
        "Taken 10 times, but by hardly anyone on Mondays"
    ]
    fan = table("user item day channel", *(("u1", "milk", 20 + 7 * n, "web") for n in range(9)))
    source = learn("context", events=pl.concat([week(), fan]), **OWNERS)
    assert raw_scores(source, context={"channel": "web"})["milk"] <= 0


def test_a_new_item_has_not_failed_in_a_season_that_it_never_saw():
    summer = table("user item day channel", *((f"u{n}", "ice", 200, "web") for n in range(30)))
    found = raw_scores(learn("context", events=pl.concat([week(), summer]), **OWNERS), context={"season": "winter"})
    assert found["milk"] > 0 == found["ice"]


def test_a_context_reorders_the_list_and_survives_saving(model, tmp_path):
    query = {"context": {"weekday": "Saturday"}, "weights": {"context": 10}}
    result = model.recommend(**query)
    assert (model.recommend().items[0], result.items[0]) == ("milk", "beer")
    assert "on Saturdays" in result[0].reason
    assert_sound(result)
    model.save(tmp_path / "m")
    assert whyrec.load(tmp_path / "m").recommend(**query).to_dict() == result.to_dict()


def test_an_unknown_field_is_an_error_and_an_unseen_value_a_note(model, shop):
    with pytest.raises(whyrec.QueryError, match="Did you mean 'channel'"):
        model.recommend(context={"chanel": "web"})
    with pytest.raises(whyrec.QueryError, match="Write it like 2026-03-31"):
        model.recommend(context={"date": "soon"})
    with pytest.raises(whyrec.QueryError, match="Fit on events that have times"):
        shop.recommend(context={"weekday": "Monday"})
    with pytest.raises(whyrec.QueryError, match="state it as an attribute"):
        shop.recommend(context={"region": "north"})
    with pytest.raises(whyrec.QueryError, match="This model has no context"):
        whyrec.fit(events=week(), sources=["popular"]).recommend(context={"weekday": "Monday"})
    result = model.recommend(context={"channel": "webb"})
    assert "have channel 'webb', so it changes nothing. Did you mean 'web'?" in result.notes[0]
    assert scores(result) == scores(model.recommend())


def test_traits_marked_columns_rare_values_and_sensitive_items_stay_out():
    more = [("u1", "milk", 9, "Ann's porch"), *((f"u{n}", "pills", 9, "clinic") for n in range(5))]
    events = pl.concat([week(), table("user item day channel", *more)])
    events = events.with_columns(religion="channel", till="channel", tags=pl.col("channel") + ";all")
    marks = {"items": ["pills"], "attributes": ["till"]}
    contexts = whyrec.fit(events=events, **OWNERS, sensitive=marks, sources=["context"]).engine.corpus.contexts
    assert contexts.fields == ["channel", "month", "season", "tags", "weekday"]
    assert set(contexts.values) == {"web", "shop", "all", "January", "winter", "Monday", "Saturday"}


def test_a_column_replaces_the_derived_field_and_numbers_fall_in_bins():
    wet = pl.col("item") == "beer"
    events = week().with_columns(Season=pl.when(wet).then(pl.lit("wet")).otherwise(pl.lit("dry")), heat=wet * 20 + 5)
    source = learn("context", events=events, **OWNERS)
    for context in ({"season": "wet"}, {"heat": 27}):
        found = raw_scores(source, context=context)
        assert found["beer"] > 0 > found["milk"]


def test_the_weight_is_learned_and_leaves_other_lists_alone(model):
    def fitted(pull, *sources):
        return whyrec.fit(events=planted(pull), sources=["popular", *sources], **OWNERS)

    telling, idle = fitted(0.9, "context"), fitted(0, "context")
    assert telling.weights["history"]["context"] > 0.8 > 0.4 > idle.weights["history"]["context"]
    assert scores(telling.recommend(user=1)) == scores(fitted(0.9).recommend(user=1))
    assert "The weight of context is the default." in model.report.validation


def test_a_stated_weekday_replaces_that_of_a_date(model):
    saturday = {"date": "2030-01-05", "weekday": "Monday"}
    assert scores(model.recommend(context=saturday)) == scores(model.recommend(context={"date": "2030-01-07"}))


def test_ranking_by_context_needs_one(model):
    with pytest.raises(whyrec.QueryError, match="state one"):
        model.recommend(rank_by="context")


def test_what_if_changes_the_context(model):
    monday, saturday = ({"channel": "web", "weekday": day} for day in ("Monday", "Saturday"))
    changed = model.what_if({"context": {"Weekday": "Saturday"}}, context=monday)
    assert scores(changed.after) == scores(model.recommend(context=saturday)) != scores(changed.before)
    cleared = model.what_if({"context": {"weekday": []}}, context=monday)
    assert scores(cleared.after) == scores(model.recommend(context={"channel": "web"}))
    assert cleared.text.startswith("Without weekday in the context: ")
    assert cleared.changes.as_options() == "--without-context weekday"
    with pytest.raises(whyrec.QueryError, match="no context 'season' to clear"):
        model.what_if({"context": {"season": []}}, context=monday)
