"""Reciprocal scoring, on data small enough to work out by hand."""

from dataclasses import replace

import numpy as np
import pytest

import whyrec
from tests.helpers import asker_for, assert_sound, learn, raw_scores, table

USERS = table(
    "user industry", *((f"bank{n}", "banking") for n in range(5)), *((f"shop{n}", "retail") for n in range(5))
)
ITEMS = table("item technology", ("ada", "cloud"), ("bix", "cloud"), ("cog", "iot"), ("dun", "iot"))
ACCEPTED = {"ada": "bank1 bank2 bank3 shop1", "bix": "shop1 shop2 shop3", "cog": "bank1 bank2"}
ANSWERS = [(user, item, "accepted") for item, users in ACCEPTED.items() for user in users.split()]
DEALS = table(
    "item won county day",
    *(("ada", day % 2 == 0, "Kent", day) for day in range(4)),
    ("ada", False, "Bay", 4),
    *(("bix", True, "Bay", day) for day in range(5, 8)),
    ("bix", False, "Kent", 20),
)


def connected(*more, **settings):
    events = table("user item kind", *ANSWERS, *more)
    return learn("reciprocal", settings, events=events, users=USERS, items=ITEMS)


def headline(source, item, **query):
    (terms,) = source.explain(asker_for(source, **query), np.array([source.corpus.items.place(item)]))
    assert len(terms.values) == 1
    return terms.headline


def test_the_worked_case():
    def crowd(key, size, shares):
        rows = [(f"{key}{n}", *("yes" if n < share * size else "no" for share in shares)) for n in range(size)]
        return table(f"{key} colour shape style", *rows)

    items, users = crowd("item", 10, (0.9, 0.6, 0.5)), crowd("user", 20, (0.95, 0.7, 0.5))
    asked = [("user0", item, "requested") for item in items["item"][1:]]
    events = table("user item kind", *asked, *((user, "item0", "accepted") for user in users["user"]))
    source = learn("reciprocal", {"prior": 0}, events=events, users=users, items=items)
    facts = headline(source, "item0", user="user0").facts
    assert (facts["you_want"], facts["they_want"]) == (0.6667, 0.7167)
    assert raw_scores(source, user="user0")["item0"] == pytest.approx(0.6908, abs=5e-5)


def test_a_share_of_zero_rules_a_pair_out_only_when_unsmoothed():
    query = {"user": "bank0", "history": ["bix"]}
    assert raw_scores(connected(prior=0), **query) == pytest.approx({"ada": 6 / 7, "bix": 0, "cog": 0, "dun": 0})
    smoothed = raw_scores(connected(), **query)
    assert smoothed["ada"] > smoothed["cog"] > 0


def test_one_unmet_need_rules_a_partner_out_only_when_unsmoothed():
    deals = table("item won county work", ("ada", True, "Kent", "roads"), ("bix", True, "Bay", "bridges"))
    needs = {"county": "Kent", "work": "bridges"}
    assert not any(raw_scores(learn("reciprocal", {"prior": 0}, deals=deals), needs=needs).values())
    assert all(raw_scores(learn("reciprocal", deals=deals), needs=needs).values())


def test_a_partner_that_never_chose_the_like_has_no_evidence():
    scores = raw_scores(connected(), user="bank0")
    assert [item for item, score in scores.items() if score] == ["ada", "cog"]


def test_the_one_sided_score_ignores_what_partners_want():
    source, query = connected(prior=0, one_sided=True), {"user": "bank0", "history": ["bix"]}
    assert raw_scores(source, **query) == {"ada": 1, "bix": 1, "cog": 0, "dun": 0}
    assert headline(source, "ada", **query).text == "Like the partners you contacted"


def test_taste_follows_the_history_of_the_request():
    source = connected(prior=0)
    assert headline(source, "ada", user="bank1").facts["you_want"] == 0.5
    assert headline(source, "ada", user="bank1", without=["cog"]).facts["you_want"] == 1


def test_a_request_that_was_turned_down_shows_only_the_askers_taste():
    facts = headline(connected(("bank0", "ada", "declined"), prior=0), "ada", user="bank0").facts
    assert (facts["you_want"], facts["they_want"]) == (1, 0.75)


def test_the_sentence_quotes_real_counts():
    text = headline(connected(), "ada", attributes={"industry": "banking"}).text
    assert text == "They may want it too: 3 of the 4 companies they accepted are in the banking industry"


def test_fewer_than_three_companies_are_not_described():
    said = headline(connected(), "cog", user="bank0")
    assert said.text == "They may want it too, though the evidence is too thin to quote"
    assert set(said.facts) == {"you_want", "they_want"}


def test_erased_companies_are_not_counted():
    source = connected()
    asker = replace(asker_for(source, user="bank0"), erased=np.array([source.corpus.users.place("bank1")]))
    assert "too thin" in source.explain(asker, np.array([0]))[0].headline.text


def test_companies_that_a_partner_asked_count_once():
    users = table("user industry", *((name, "banking") for name in ("ada", "bix", "cog", "dun", "eve")))
    asked = [("ada", other, "requested") for other in ("bix", "cog", "dun")]
    source = learn("reciprocal", events=table("user item kind", *asked, ("bix", "ada", "accepted")), users=users)
    assert "3 of the 3 companies they accepted or asked" in headline(source, "ada", user="eve").text


def test_deals_alone_are_enough():
    result = whyrec.fit(deals=DEALS).recommend(needs={"county": "Kent"})
    assert_sound(result)
    (line,) = (part for part in result[0].why.parts if part.ref == "reciprocal")
    assert line.text == "They may want it too: 4 of the 5 deals they pursued are in Kent"


def test_later_deals_are_unseen():
    source, query = learn("reciprocal", deals=DEALS), {"needs": {"county": "Kent"}}
    earlier = raw_scores(learn("reciprocal", deals=DEALS[:-1]), **query)
    assert raw_scores(source, **query, as_of="2024-01-15T00:00:00") == earlier != raw_scores(source, **query)
    assert not any(raw_scores(source, **query, as_of="2020-01-01T00:00:00").values())


def test_partner_requests_get_the_sentence(partners):
    for pick in partners.recommend(user="acme", needs={"technology": "cloud"}, k=3):
        (line,) = (part for part in pick.why.parts if part.ref == "reciprocal")
        assert line.text.startswith("They may want it too: ")


def test_products_have_no_say(shop):
    assert "reciprocal" in shop.engine.unfitted
