"""Worked cases for track record, performance, certifications and behaviour."""

from math import log

import polars as pl
import pytest
from pytest import approx

import whyrec
from tests.helpers import learn, raw_scores, sentences, table
from tests.partners.partner_data import DEALS, TRUTH, line, planted

KENT = {"county": "Kent"}


def test_track_record_adds_activity_to_smoothed_shares():
    # Kent has half of the 10 rows, and 3 of the 5 wins. ash: 3 of its 4 deals, and both its wins.
    activity = 0.5 * log(1 + 4) + 0.5 * log(1 + 2)
    shares = 0.4 * log((3 / 0.5 + 3) / (4 + 3)) + 0.2 * log((2 / 0.6 + 3) / (2 + 3))
    source = learn("track_record", deals=DEALS)
    source.activity_weights[:], source.field_weights[:] = 0.25, (0.4, 0.2)
    assert raw_scores(source, needs=KENT)["ash"] == approx(activity + shares, abs=1e-5)


def test_track_record_is_worded_against_the_typical_partner():
    source = learn("track_record", deals=DEALS)
    assert sentences(source, "ash", needs=KENT) == [
        "Won 2 of 4 deals in all",
        "Won 2 of 3 deals in Kent (such deals are 75% of their work, where 50% is usual)",
    ]
    assert sentences(source, "cedar", needs=KENT)[1] == "No deals in Kent"


def test_a_single_deal_is_not_called_a_multiple_of_the_usual():
    deals = table("item won county", ("rare", True, "Luce"), *[("busy", n % 2 == 0, "Kent") for n in range(200)])
    said = sentences(learn("track_record", deals=deals), "rare", needs={"county": "Luce"})
    assert any("Luce" in text for text in said) and not any("usual" in text for text in said)


def test_a_random_draw_is_never_given_as_the_reason(partners):
    result = partners.recommend(needs={"country": "DE"}, rank_by="track_record", diversity=0.5)
    assert any(line.ref == "chance" and line.value > 0 for pick in result for line in pick.why.parts)
    assert not any("by chance" in pick.reason for pick in result)


def test_old_deals_fade():
    rows = [(item, won, day, "Kent") for item, day in (("old", 0), ("young", 300)) for won in (True, False)]
    deals = table("item won day county", *rows)
    level, aged = (
        raw_scores(learn("track_record", {"half_life_days": days}, deals=deals), needs=KENT) for days in (0, 100)
    )
    assert level["old"] == level["young"]
    assert aged["old"] < aged["young"]


def win_model(kind, deals):
    return whyrec.fit(deals=deals, sources=["performance"], settings={"performance": {"model": kind}})


@pytest.fixture(scope="module")
def rates():
    return win_model("rates", DEALS)


@pytest.fixture(scope="module", params=["pooled", "per_partner", "auto"])
def boosted(request):
    model = win_model(request.param, planted())
    assert model.settings["performance"]["model"] in {request.param, "pooled", "per_partner"} - {"auto"}
    return model


@pytest.mark.parametrize(
    ("needs", "wins", "deals"),
    [({}, 5, 10), (KENT, 3, 5), ({**KENT, "work": "paving"}, 2, 3), ({"county": ["Kent", "Essex"]}, 5, 10)],
)
def test_the_baseline_is_the_smoothed_win_rate_of_matching_deals(rates, needs, wins, deals):
    assert rates.win_chance("ash", needs=needs).baseline == approx((wins + 5) / (deals + 10), abs=5e-5)


def test_rates_are_smoothed_toward_the_baseline(rates):
    chance = rates.win_chance("ash", needs=KENT)
    assert (chance.chance, chance.deals) == (approx((2 + 10 * 8 / 15) / 14, abs=5e-5), 4)
    assert "fewer than 20" in chance.notes[0]


def test_a_stranger_gets_the_baseline(rates):
    chance = rates.win_chance("nobody", needs=KENT)
    assert chance.chance == chance.baseline
    assert "newcomer" in chance.notes[0]


def test_chances_recover_the_planted_truth(boosted):
    for (partner, work), truth in TRUTH.items():
        assert boosted.win_chance(partner, needs={"work": work, **KENT}).chance == approx(truth, abs=0.12)


def test_chances_are_calibrated_on_fresh_deals(boosted):
    fresh = planted(seed=1).filter(pl.col("item") != "fern")
    groups = fresh.group_by("item", "work", "county").agg(pl.len(), pl.col("won").sum())
    expected = sum(
        count * boosted.win_chance(item, needs={"work": work, "county": county}).chance
        for item, work, county, count, _ in groups.iter_rows()
    )
    assert expected == approx(fresh["won"].sum(), rel=0.1)


@pytest.mark.parametrize(("partner", "word"), [("ash", "above"), ("birch", "below")])
def test_the_lift_has_its_lines_sign_and_quotes_the_chance(boosted, partner, word):
    needs = {"work": "paving"}
    said, chance = (
        line(boosted.why(partner, needs=needs).why, "performance"),
        boosted.win_chance(partner, needs=needs),
    )
    assert word in said.text and "thin" not in said.text
    assert (said.value > 0) == (said.facts["lift"] > 0) == (word == "above")
    assert said.facts["win_chance"] == approx(chance.chance, abs=2e-4)
    assert said.facts["lift"] == approx(chance.chance / chance.baseline - 1, abs=2e-3)


def test_thin_history_is_said_to_be_thin_and_is_not_trusted(boosted):
    said = line(boosted.why("fern", needs={"work": "paving"}).why, "performance")
    assert "thin history: 3 deals" in said.text
    assert said.facts["win_chance"] < 0.85


def test_one_outcome_gives_no_chances():
    model = whyrec.fit(deals=DEALS.filter("won"))
    assert model.recommend(needs=KENT).items[0] == "ash"
    with pytest.raises(whyrec.QueryError, match="both won and lost"):
        model.win_chance("ash", needs=KENT)


def test_a_certificate_counts_in_full_if_it_names_a_need():
    held = table("item certifications", ("ash", "paving master;first aid"), ("birch", "first aid"))
    source = learn("certifications", deals=DEALS, items=held)
    assert raw_scores(source, needs={"work": "paving"}) == {"ash": 1.25, "birch": 0.25, "cedar": 0}
    assert raw_scores(source, needs={"certifications": "first aid"}) == {"ash": 1.25, "birch": 1, "cedar": 0}
    said = sentences(source, "ash", needs={"work": "paving"})
    assert "Holds the certification “paving master”, which bears on paving" in said


@pytest.fixture(scope="module")
def behaviour():
    events = table(
        "user item kind day",
        *((user, "ash", "accepted", 1) for user in ("ann", "bob", "cy")),
        *((user, "birch", "declined", 1) for user in ("ann", "bob", "cy")),
        ("ann", "ash", "declined", 0),
        ("ann", "ash", "requested", 0),
    )
    return learn("behaviour", events=events)


def test_behaviour_counts_each_company_once_by_its_latest_answer(behaviour):
    odds = log((3 + 2.5) / 2.5)
    assert raw_scores(behaviour) == approx({"ash": odds, "birch": -odds})
    assert sentences(behaviour, "ash") == ["Accepted 3 of the 3 companies that asked, where 50% is usual"]


def test_the_askers_own_answers_count(behaviour):
    general, own = raw_scores(behaviour), raw_scores(behaviour, user="ann")
    assert own == approx({"ash": general["ash"] + 0.5, "birch": general["birch"] - 0.5})
    assert "They declined your last request" in sentences(behaviour, "birch", user="ann")


def test_an_open_request_counts_for_its_sender():
    events = table("user item kind", ("ash", "birch", "requested"), ("cedar", "ash", "accepted"))
    source = learn("behaviour", events=events, users=table("user", ("birch",)))
    assert raw_scores(source, user="cedar")["ash"] > raw_scores(source)["ash"]
    assert "They have asked to connect with you" in sentences(source, "ash", user="birch")


def test_quoted_counts_equal_the_frames(partners, marketplace):
    deals, checked = marketplace["partners"]["deals"], set()
    result = partners.recommend(needs={"country": "DE", "industry": "banking"}, explain="detailed", k=20)
    for pick in result:
        own = deals.filter(item=pick.item)
        for source in pick.why.parts:
            if source.ref not in ("track_record", "expertise", "performance"):
                continue
            for term in (term for term in source.parts if term.facts and "=" in term.ref):
                field, value = term.ref.split("=")
                rows = own.filter(pl.col(field) == value)
                assert term.facts["deals"] == len(rows), term
                assert not len(rows) or f"{len(rows)} deal" in term.text or f"Won {rows['won'].sum()} deal" in term.text
                assert term.facts.get("won", rows["won"].sum()) == rows["won"].sum(), term
                if "ratio" in term.facts:
                    usual = (deals[field] == value).sum() / len(deals)
                    assert term.facts["ratio"] == approx(len(rows) / len(own) / usual, abs=0.006)
                checked.add(source.ref)
    assert len(checked) == 3
