"""What returns, ratings, kinds of event and age mean for a history."""

import pytest
from pytest import approx

import whyrec
from tests.helpers import learn, raw_scores, sentences, table


def history(events, **config):
    corpus = learn("popular", events=events, **config).corpus
    own = corpus.histories.row == corpus.users.place("me")
    items = [corpus.items.ids[item] for item in corpus.histories.item[own]]
    return dict(zip(items, corpus.histories.strength[own].tolist(), strict=True))


@pytest.mark.parametrize(
    ("quantities", "kept"),
    [([2, -2], False), ([2, -1], True), ([2, -5], False), ([-1, 1], True), ([1, -1, 1], True), ([-1], False)],
)
def test_returns_cancel_earlier_purchases(quantities, kept):
    rows = [("me", "a", quantity, day) for day, quantity in enumerate(quantities)]
    assert ("a" in history(table("user item quantity day", ("me", "b", 1, 0), *rows))) == kept


def test_a_refund_is_a_return_and_fit_counts_it():
    rows = [("me", "a", "purchase", 0), ("me", "a", "refund", 1), ("me", "b", "purchase", 0)]
    events = table("user item kind day", *rows)
    assert history(events) == {"b": 1}
    assert any("returns" in note for note in whyrec.fit(events=events).report.notes)


def test_low_ratings_are_dislikes():
    strengths = history(table("user item rating", *(("me", f"r{stars}", stars) for stars in range(1, 6))))
    assert strengths["r1"] < strengths["r2"] < 0 < strengths["r3"] < strengths["r4"] < strengths["r5"] == 1


def test_the_rating_scale_can_be_stated():
    events = table("user item rating", ("me", "a", 4), ("you", "a", 5))
    assert history(events)["a"] > 0 > history(events, signals={"rating_scale": [1, 10]})["a"]


def test_a_dislike_counts_against_similar_items_and_says_so():
    rows = [(f"u{n}", item, 5) for n in range(3) for item in "ab"]
    source = learn("similar_items", events=table("user item rating", ("me", "a", 1), *rows))
    assert raw_scores(source, user="me")["b"] < 0
    assert sentences(source, "b", user="me") == ["You rated a 1 of 5, which counts against this"]


def test_kinds_have_usual_weights_that_the_config_overrides():
    events = table("user item kind", ("me", "a", "view"), ("me", "b", "Purchase"), ("me", "c", "uninstall"))
    assert history(events) == approx({"a": 0.2, "b": 1, "c": -0.5})
    assert history(events, signals={"kinds": {"view": 0.6}}) == approx({"a": 0.6, "b": 1, "c": -0.5})


@pytest.mark.parametrize(
    ("kinds", "strength"),
    [("install view", 1), ("install uninstall", -0.5), ("uninstall install", 1), ("cart view", 0.5)],
)
def test_the_latest_decisive_event_stands(kinds, strength):
    rows = [("me", "a", kind, day) for day, kind in enumerate(kinds.split())]
    assert history(table("user item kind day", ("you", "a", "install", 0), *rows)) == {"a": strength}


def test_an_item_only_viewed_can_still_be_offered():
    rows = [("me", "a", "view"), ("me", "b", "purchase"), ("you", "a", "purchase")]
    assert whyrec.fit(events=table("user item kind", *rows)).recommend(user="me").items == ["a"]


def test_old_events_count_less_by_default():
    rows = [(f"u{n}", "old", 0) for n in range(5)] + [(f"v{n}", "recent", 700) for n in range(3)]
    assert whyrec.fit(events=table("user item day", *rows), sources="popular").recommend().items[0] == "recent"


def test_a_history_item_counts_half_once_enough_others_are_newer():
    rows = [("me", "a", 0), ("me", "b", 1), ("u1", "a", 0), ("u1", "x", 0), ("u2", "b", 0), ("u2", "y", 0)]
    scores = raw_scores(learn("similar_items", {"memory": 1}, events=table("user item day", *rows)), user="me")
    assert scores["x"] == approx(scores["y"] / 2)
