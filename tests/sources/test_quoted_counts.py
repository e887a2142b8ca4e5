"""A figure in a sentence is one that anybody could count in the events."""

import re
from collections import Counter
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import whyrec
from tests.helpers import baskets, learn, sentences, table


@pytest.mark.parametrize("rated", [False, True])
def test_quoted_counts_are_those_of_the_frame(rated):
    dice = np.random.default_rng(0)
    rows = zip(dice.integers(40, size=300), dice.integers(15, size=300), dice.integers(200, size=300), strict=True)
    events = table("user item day", *((f"u{user}", f"i{item}", int(day)) for user, item, day in rows))
    if rated:  # those who rated it low installed it too
        events = events.unique(["user", "item"], keep="first", maintain_order=True)
        events = events.with_columns(kind=pl.lit("install"), rating=dice.choice([1, 5, 5, 5], events.height))
    model = whyrec.fit(events=events, users=table("user team", *((f"u{n}", f"t{n % 3}") for n in range(40))))

    def takers(item, days=1000):
        recent = pl.col("time") > pl.col("time").max() - timedelta(days)
        return set(events.filter(recent, item=item)["user"])

    def times(user, item):
        return events.filter(user=user, item=item)["time"]

    checked = Counter()
    everything = dict.fromkeys(model.engine.sources, 1)
    for pick in model.recommend(user="u0", weights=everything, explain="detailed"):
        own = takers(pick.item)
        quoting = [(line, term) for line in pick.why.parts for term in line.parts if term.facts]
        for line, term in quoting:
            facts = term.facts
            if "both" in facts:
                assert (facts["both"], facts["of"]) == (len(own & takers(term.ref)), len(takers(term.ref)))
                assert f"{facts['both']} of the {facts['of']} {'accounts' if rated else 'users'}" in term.text
                often = "1" if rated else re.match(r"You chose \w+(?: (twice|\d+))?", term.text)[1] or "1"
                assert int(often.replace("twice", "2")) == times("u0", term.ref).n_unique()
            elif line.ref == "comes_next":
                later = [times(u, pick.item).max() > times(u, term.ref).min() for u in own & takers(term.ref)]
                assert facts["users"] == sum(later)
            elif line.ref in ("popular", "rising"):
                assert facts["users"] == len(takers(pick.item, facts.get("days", 1000)))
            elif line.ref == "demographic":
                team = {f"u{n}" for n in range(0, 40, 3)}
                assert (facts["users"], facts["of"]) == (len(own & team), len(team))
            checked[line.ref] += 1
    assert {"bought_together", "taste", "comes_next", "popular", "demographic"} <= set(checked)
    assert rated or "rising" in checked


def test_those_who_rated_an_item_low_or_removed_it_did_install_it():
    rows = [(user, "x", "install", stars, 0) for user, stars in zip("abcdef", [5, 5, 5, 1, 1, None], strict=True)]
    rows += [("f", "x", "uninstall", None, 1), ("g", "x", "dislike", None, 1)]
    model = whyrec.fit(events=table("user item kind rating day", *rows), sources=["popular"])
    assert model.recommend()[0].reason == "6 accounts installed this"


def test_a_recent_glance_does_not_make_an_old_purchase_recent():
    bought = [(f"u{n}", "a", "purchase", 0) for n in range(5)]
    viewed = [(f"u{n}", "a", "view", 300) for n in range(5)]
    source = learn("popular", {"half_life_days": 7}, events=table("user item kind day", *bought, *viewed))
    assert sentences(source, "a") == ["5 customers bought this"]


def test_a_glance_does_not_count_as_taking_an_item_later():
    steps = [("b", "purchase", 0), ("a", "purchase", 1), ("b", "view", 2)]
    rows = [(f"u{n}", *step) for n in range(4) for step in steps]
    rows += [("v", "a", "purchase", 0), ("v", "b", "purchase", 1)]
    source = learn("comes_next", events=table("user item kind day", *rows))
    # Only v bought b after a, and one customer is no crowd.
    (said,) = sentences(source, "b", history="a")
    assert said.startswith("You bought a") and "later" not in said


def test_a_crowd_of_viewers_is_not_called_too_few():
    events = table("user item kind", *((f"u{n}", "a", "view") for n in range(20)), ("v", "b", "purchase"))
    pick = whyrec.fit(events=events, sources=["popular"]).recommend()[0]
    assert pick.item == "a"
    assert "Too few" not in pick.why.parts[0].parts[0].text


def test_a_crowd_of_two_folds_into_the_remainder():
    model = whyrec.fit(events=baskets("u1:a,b u2:a,b u3:a"), sources=["popular"])
    three, two = (pick.why.parts[0].parts for pick in model.recommend())
    assert [(part.kind, part.text) for part in three] == [("users", "3 users chose this")]
    assert [(part.kind, part.text) for part in two] == [("remainder", "Too few users to describe")]


def test_a_few_takers_of_many_are_quoted_only_for_want_of_another_reason():
    rows = [(f"u{n}", "staple") for n in range(300)] + [(f"u{n}", item) for n in range(4) for item in ("tin", "lid")]
    model = whyrec.fit(events=table("user item", *rows), sources=["popular", "similar_items"], blend="equal")
    (linked,) = model.recommend(history=["tin"], only=["lid"], weights={"popular": 20})
    assert [entry.kind for entry in linked.reasons] == ["items", "remainder"]
    assert model.recommend(only=["lid"])[0].reason == "4 users chose this"
