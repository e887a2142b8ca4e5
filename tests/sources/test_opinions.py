"""Pros and cons: the published example, what counts, and what must not."""

import numpy as np
import polars as pl
import pytest

import whyrec
from tests.helpers import alone, assert_sound, baskets, learn, raw_scores, sentences, table
from whyrec.data.indexing import index
from whyrec.errors import DataError, QueryError
from whyrec.evaluation.records import read_records
from whyrec.evaluation.settings import EvaluationSettings
from whyrec.evaluation.splitting import split_records
from whyrec.model.fit import prepare

FEATURES = ("bar", "pool", "staff")
PRAISE = {"h": (0.9, 0.6, 0.8), "x": (0.7, 0.8, 0.9), "y": (0.8, 0.5, 0.85), "z": (0.6, 0.9, 0.7)}
EVENTS = baskets("ann:h,x bob:y,z cy:x")


def opinions(*more):
    """Twenty people judge every feature of every hotel."""
    rows = [
        (f"u{n}", item, feature, "positive" if n < round(20 * share) else "negative")
        for item, shares in PRAISE.items()
        for feature, share in zip(FEATURES, shares, strict=True)
        for n in range(20)
    ]
    return table("user item feature sentiment", *rows, *more)


def fit(*more, **given):
    return whyrec.fit(**{"events": EVENTS, "opinions": opinions(*more), "sources": ["popular", "opinions"], **given})


def retold(model, item, **query):
    return model.why(item, style="opinions", **query).why.retelling


@pytest.fixture(scope="module")
def hotels():
    return fit()


def test_the_worked_example(hotels):
    told = retold(hotels, "h")
    assert [(p.ref, p.facts["side"], p.facts["size"], p.facts["compelling"]) for p in told.parts] == [
        ("feature=bar", "pro", 1.0, 1),
        ("feature=staff", "pro", 0.3333, 0),
        ("feature=pool", "con", -0.6667, 1),
    ]
    assert (told.facts["strength"], told.facts["compelling_strength"]) == (0.6667, 0.3333)
    assert told.text == (
        "Reasons to choose: bar (better than all alternatives) and staff (better than 33% of alternatives). "
        "A reason to avoid: pool (no better than 67% of alternatives)"
    )


@pytest.mark.parametrize(
    ("settings", "user", "strength"),
    [
        ({}, None, 2 / 3),
        ({"compelling": True}, None, 1 / 3),
        ({"weighted": True}, None, 2 / 9),
        ({"threshold": 0.8}, None, 1 - 2 / 3 - 2 / 3),
        ({"focus": 1}, "ann", -2 / 3),
        ({"focus": 0.5}, "ann", 0),
        ({"focus": 1, "weighted": True}, "bob", 2 / 3 * 1 + 1 / 3 * -2 / 3),
        ({"focus": 1}, "cy", 2 / 3),
    ],
)
def test_strength(settings, user, strength):
    mentions = [("ann", "x", "pool"), ("bob", "y", "pool"), ("bob", "y", "Bar"), ("bob", "z", "bar")]
    source = learn("opinions", settings, events=EVENTS, opinions=opinions(*((*m, "neutral") for m in mentions)))
    assert raw_scores(source, user=user)["h"] == pytest.approx(strength, abs=1e-6)


def test_terms_are_features(hotels):
    assert sentences(hotels.engine.sources["opinions"], "h")[:2] == [
        "Praised for its bar: 90% positive from 20 users, better than all 3 alternatives",
        "Mixed reviews of its pool: 60% positive from 20 users, no better than 67% of 3 alternatives",
    ]


def test_one_option_ranks_by_strength(hotels):
    result = hotels.recommend(rank_by="opinions", explain="detailed")
    assert_sound(result)
    assert result.items == ["x", "h", "y"]
    assert result.picks == hotels.recommend(weights=alone(hotels, "opinions"), explain="detailed").picks
    assert not any("falls back" in note for note in result.notes)
    with pytest.raises(QueryError, match="no source 'opinion'"):
        hotels.recommend(rank_by="opinion")


def test_a_filter_changes_no_comparison(hotels):
    (pick,) = hotels.recommend(only=["h"], rank_by="opinions", style="opinions", explain="detailed")
    assert pick.why == hotels.why("h", rank_by="opinions", style="opinions").why


def test_a_feature_needs_three_people_however_often_they_say_it():
    two = [(user, item, "sauna", "positive") for user in ("u1", "u1", "u1", "u2") for item in PRAISE]
    assert "sauna" not in fit(*two).engine.sources["opinions"].features


def test_erased_users_count_nowhere():
    sauna = [(f"u{n}", item, "sauna", "1" if item == "h" else "-1") for n in range(3) for item in PRAISE]
    model = fit(*sauna)
    assert "sauna" in retold(model, "h").text
    erased = model.with_overlay(whyrec.Overlay(erased={"u0"}))
    never = fit(opinions=opinions(*sauna).filter(pl.col("user") != "u0"))
    ask = {"rank_by": "opinions", "style": "opinions", "explain": "detailed"}
    assert erased.recommend(**ask).to_dict() == never.recommend(**ask).to_dict()
    assert "sauna" not in str(erased.recommend(**ask).to_dict())


def test_sensitive_and_hidden_items_are_no_alternatives(hotels):
    marked = fit(sensitive={"items": ["z"]})
    assert marked.items.index("z") not in marked.engine.sources["opinions"].item
    for model in (marked, hotels.with_overlay(whyrec.Overlay(hidden={"z"}))):
        assert {part.facts["alternatives"] for part in retold(model, "h").parts} == {2}


def test_rows_without_users_count_once_each():
    assert retold(fit(opinions=opinions().drop("user")), "h").facts["strength"] == 0.6667


def test_an_unreadable_sentiment_is_refused():
    with pytest.raises(DataError, match="holds '4', 'meh'"):
        fit(("u1", "h", "bar", "meh"), ("u2", "h", "bar", "4"))


def test_no_reviews_are_a_plain_statement(shop, hotels):
    for query in ({"style": "opinions"}, {"rank_by": "opinions"}):
        with pytest.raises(QueryError, match="needs events with reviews, or an opinions table"):
            shop.recommend(user="ann", **query)
    told = retold(fit(events=baskets("ann:h,new")), "new")
    assert told.text.startswith("Too few reviews to compare")
    assert not told.parts


def reviewed():
    rows = [(f"u{n}", item, 0, "The strap is great. Zanzibar!") for n in range(3) for item in "abc"]
    rows += [(f"u{n}", "d", 9, "The buckle is awful. The strap is awful.") for n in range(3)]
    return table("user item day review", *rows)


def test_held_out_reviews_are_not_learned_from():
    dataset, config = prepare(None, None, {"events": reviewed()})
    indexed = index(dataset, config.signals, config.words)
    earlier = indexed.training(indexed.events.filter(pl.col("time") == pl.col("time").min())).voices.mentions
    assert set(indexed.training().voices.mentions["name"]) == {"strap", "buckle"}
    assert set(earlier.select("name", "polarity").rows()) == {("strap", 1)}


def test_held_out_opinions_are_not_learned_from():
    events = table("user item day", *((f"u{n}", f"i{day}", day) for n in range(25) for day in range(5)))
    said = events.select("user", "item", feature=pl.lit("fit"), sentiment=1)
    dataset, config = prepare(None, None, {"events": events, "opinions": said})
    indexed = index(dataset, config.signals, config.words)
    assert set(indexed.training(indexed.events.filter(pl.col("item") < 4)).voices.mentions["item"]) == {0, 1, 2, 3}
    records = read_records(None, config, {"events": events, "opinions": said}, dataset.marks)
    split = split_records(records, EvaluationSettings(split="last"), config.signals)
    assert set(split.training.opinions["item"]) == {"i0", "i1", "i2", "i3"}


def test_the_model_file_holds_no_review_text(tmp_path):
    model = whyrec.fit(events=reviewed(), sources=["opinions"])
    model.save(tmp_path / "model.whyrec")
    stored = (tmp_path / "model.whyrec").read_bytes().lower()
    assert b"strap" in stored
    assert not any(word in stored for word in (b"zanzibar", b"awful", b"great"))


@pytest.mark.parametrize("review", [None, "", "!!!", "很好", "Ein sehr gutes Ding"])
def test_reviews_without_features_do_no_harm(review):
    model = whyrec.fit(events=EVENTS.with_columns(review=pl.lit(review, pl.String)), sources=["default"], blend="equal")
    assert_sound(model.recommend(user="cy"))


def test_the_sample_s_planted_features_are_found(apps):
    source = apps.engine.sources["opinions"]
    assert {"setup", "support", "pricing", "interface", "documentation"} <= set(source.features)
    assert set(np.sign(source.pros_and_cons(np.zeros(0, int)).strength)) >= {-1, 1}


def test_the_worst_of_all_is_no_better_than_any():
    rows = [(f"u{n}", item, "bar", 1 if item != "a" else -1) for item in "abc" for n in range(3)]
    opinions = table("user item feature sentiment", *rows)
    model = whyrec.fit(events=opinions.select("user", "item"), opinions=opinions)
    pick = model.recommend(only=["a"], rank_by="popular", style="opinions")[0]
    assert pick.reason == "A reason to avoid: bar (no better than any of the alternatives)"
