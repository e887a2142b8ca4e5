import polars as pl
import pytest

import whyrec
from tests.helpers import baskets, table
from whyrec.evaluation.evaluate import read_split
from whyrec.evaluation.settings import EvaluationSettings
from whyrec.model.fit import prepare
from whyrec.runtime.progress import silent
from whyrec.training.fitting import fit_engine

PAIR = ["user", "item"]
OF_EVENTS = ["time", "tail", "last", "random", "cold"]


def split_of(name=None, seed=0, **tables):
    return read_split(None, None, tables, EvaluationSettings(split=name, seed=seed))[0]


def assert_same_data(first, second):
    assert first.attributes == second.attributes
    for name in ("events", "users", "items", "deals", "links", "tags"):
        assert getattr(first, name).equals(getattr(second, name)), name


@pytest.mark.parametrize("name", OF_EVENTS)
def test_no_pair_is_on_both_sides_whatever_the_row_order(sales, name):
    split = split_of(name, events=sales)
    assert split.test.height
    assert split.test.join(split.training.events, on=PAIR, how="semi").is_empty()
    assert_same_data(split.training, split_of(name, events=sales.reverse()).training)


def test_what_each_split_holds_out(sales):
    time, tail, last, random, cold = (split_of(name, events=sales) for name in OF_EVENTS)
    assert time.training.events["time"].max() < time.test["time"].min()
    assert time.training.events.height == 0.8 * sales.height
    for user, own in sales.sort("time").group_by("user"):
        items = own["item"].unique(maintain_order=True).to_list()
        assert set(tail.test.filter(user=user[0])["item"]) == set(items[max(len(items) * 4 // 5, 1) :])
        assert set(last.test.filter(user=user[0])["item"]) == set(items[1:][-1:])
    assert random.outcomes.height == pytest.approx(0.2 * sales.n_unique(PAIR), abs=5)
    assert not random.test.equals(split_of("random", seed=1, events=sales).test)
    assert cold.test["user"].n_unique() == 30
    assert cold.test.join(cold.training.events, on="user", how="semi").is_empty()


def test_later_deals_stay_whole_and_later_events_go(marketplace):
    split = split_of(**marketplace["partners"])
    assert split.name == "deals"
    assert split.training.deals["time"].max() < split.test["time"].min()
    assert split.training.events["time"].max() < split.test["time"].min()
    assert split.training.deals["deal"].n_unique() + split.test["deal"].n_unique() == (
        marketplace["partners"]["deals"]["deal"].n_unique()
    )


def test_the_default_suits_the_data(sales):
    assert split_of(events=sales).name == "time"
    assert split_of(events=sales.drop("time")).name == "tail"
    one_visit = split_of(events=sales.with_columns(pl.col("time").min().over("user")))
    assert one_visit.name == "tail"
    assert "too little" in one_visit.notes[0]


def test_right_answers_are_liked_and_new():
    rows = [("old", 0, 5, None)] * 20 + [
        ("old", 1, 5, None),
        ("loved", 1, 4, None),
        ("middling", 1, 3, None),
        ("glimpsed", 1, None, "view"),
        ("bought", 1, None, "purchase"),
    ]
    events = table("user item day rating kind", *((f"u{n}", *row) for n in range(25) for row in rows))
    assert set(split_of("time", events=events).outcomes.filter("right")["item"]) == {"loved", "bought"}


def test_changing_only_test_rows_changes_no_fitted_value(sales):
    later = pl.int_range(pl.len()) >= 0.8 * sales.height
    sales = sales.with_columns(rating=pl.lit(5))
    changes = {
        "item": pl.lit("new") + pl.col("item"),
        "title": pl.lit("Leak"),
        "colour": pl.col("user"),
        "region": pl.col("item"),
        "price": pl.lit(999.0),
        "rating": pl.lit(90),
    }
    changed = sales.with_columns(pl.when(later).then(new).otherwise(name).alias(name) for name, new in changes.items())
    saved = []
    for events in (sales, changed):
        tags = events.select("user", "item", tag="item").unique()
        split, config, _ = read_split(None, None, {"events": events, "tags": tags}, EvaluationSettings())
        model = whyrec.Model(*fit_engine(split.training, config, silent))
        saved.append((split.training, model.weights, model.settings, model.recommend(user="u1").to_dict()))
    assert_same_data(saved[0][0], saved[1][0])
    assert saved[0][1:] == saved[1][1:]


def test_training_data_is_what_fit_would_read_from_those_rows(sales):
    earlier = prepare(None, None, {"events": sales.head(1440)})[0]
    assert_same_data(split_of("time", events=sales).training, earlier)


def test_a_won_deal_does_not_give_away_a_held_out_event(marketplace):
    split = split_of("tail", **marketplace["partners"])
    assert split.training.deals.join(split.test, on=PAIR, how="semi").is_empty()


@pytest.mark.parametrize("name", [None, "tail", "last", "random", "cold"])
@pytest.mark.parametrize("events", ["u1:a", "u1:a,b u2:b,c u3:a,c,d"])
def test_too_little_data(name, events):
    with pytest.raises(whyrec.DataError, match=r"too little data.*whyrec fit"):
        whyrec.evaluate(events=baskets(events), split=name)


def test_a_split_that_the_data_cannot_have(sales, marketplace):
    with pytest.raises(whyrec.DataError, match="several times"):
        whyrec.evaluate(events=sales.drop("time"), split="time")
    with pytest.raises(whyrec.DataError, match="table of deals"):
        whyrec.evaluate(events=sales, split="deals")
    with pytest.raises(whyrec.DataError, match="needs events"):
        whyrec.evaluate(deals=marketplace["partners"]["deals"], split="tail")
