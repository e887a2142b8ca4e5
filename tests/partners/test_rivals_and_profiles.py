import numpy as np
import polars as pl
import pytest
from pytest import approx

import whyrec
from tests.helpers import table
from tests.partners.partner_data import DEALS, FORMS
from whyrec import Overlay, QueryError
from whyrec.batch.askers_file import Bid
from whyrec.batch.bids import chances_of
from whyrec.feedback import OfferForm
from whyrec.testing import assert_sound

KENT = {"county": "Kent"}


@pytest.fixture(scope="module")
def contested():
    """Ash beats birch 4 times in 5. Birch wins more often overall, as it mostly meets the hopeless cedar."""
    dice, rows = np.random.default_rng(0), []
    for at in range(600):
        pair, odds = (("ash", "birch"), 0.8) if at % 4 == 0 else (("birch", "cedar"), 0.97)
        first = bool(dice.random() < odds)
        rows += [(f"d{at}", pair[0], first, at, "Kent"), (f"d{at}", pair[1], not first, at, "Kent")]
    return whyrec.fit(deals=table("deal item won day county", *rows), sources=["performance"], blend="equal")


@pytest.fixture(scope="module")
def formed():
    return whyrec.fit(deals=DEALS, items=FORMS)


def test_chances_know_who_beats_whom(contested):
    chances = contested.win_chances(["ash", "birch"], needs=KENT)
    assert 0.65 < chances["ash"].chance < 0.85
    assert 0.98 < chances["ash"].chance + chances["birch"].chance <= 1
    assert contested.win_chance("birch", needs=KENT).chance > 0.6
    assert contested.win_chance("birch", needs=KENT, rivals="ash").chance == chances["birch"].chance
    listed = contested.why("birch", text="In Kent; we are up against Ash").why.facts["win_chance"]
    assert listed == approx(chances["birch"].chance, abs=2e-4)


def test_chances_add_up_to_at_most_one_with_few_deals_and_unknown_bidders(formed):
    chances = formed.with_feedback([OfferForm(item="a new")]).win_chances(["ash", "birch", "a new", "who", "else"])
    assert sum(own.chance for own in chances.values()) <= 1
    assert "scored as a newcomer" in chances["who"].notes[0]


def test_a_lone_row_is_unopposed_only_in_a_table_that_lists_rivals(contested):
    def last(*bids):
        return list(chances_of(contested.engine, [Bid(item, {"needs": KENT}, deal) for deal, item in bids]))[-1].chance

    assert last(("a", "ash"), ("a", "birch"), ("b", "ash"), ("b", "birch"), ("c", "cedar")) > 0.8
    assert last(("a", "ash"), ("c", "cedar")) == contested.win_chance("cedar", needs=KENT).chance < 0.2


def test_a_profile_counts_the_partners_deals(formed):
    page = formed.profile("ash")
    assert (page.deals, page.won, page.form["work"]) == (4, 2, ["bridges", "paving"])
    assert [(own.name, own.deals, own.won) for own in page.fields["county"]] == [("Kent", 3, 2), ("Essex", 1, 0)]
    assert [(own.name, own.deals, own.won, own.lost) for own in page.rivals] == [("birch", 3, 1, 2)]
    assert not page.teams_with and page.to_dict()["rivals"][0]["text"].startswith("birch: met in 3 deals")
    assert "no deals on record" in formed.profile("newt").text


def test_partners_who_always_fare_alike_are_a_team():
    rows = [
        (f"b{at}", "prime", item, at < 2, 10 * at, 100 + at, at % 2) for at in range(3) for item in ("ash", "birch")
    ]
    model = whyrec.fit(deals=table("deal user item won day size aid", *rows), sources=["track_record"])
    page = model.profile("ash")
    assert [(own.name, own.deals, own.won) for own in (*page.teams_with, *page.works_for)] == [
        ("birch", 3, 2),
        ("prime", 3, 2),
    ]
    assert not page.rivals and page.sizes["size"].largest == 101 and "aid" not in page.sizes
    assert not model.with_overlay(Overlay(erased=frozenset({"prime"}))).profile("ash").works_for


def test_a_trend_adds_up_to_the_deals_of_its_periods(partners, marketplace):
    trend, deals = partners.profile("arden").trend, marketplace["partners"]["deals"].filter(item="arden")
    later = deals.filter(pl.col("time").dt.date().cast(str) > trend[0].name)
    assert sum(own.deals for own in trend[1:]) == approx(later.height, abs=1)


def test_similar_partners_come_with_what_they_share(formed):
    result = formed.similar("cedar")
    assert_sound(result)
    assert result.items[0] == "birch" and "cedar" not in result.items
    assert "Has 2 deals in Essex, where cedar has 2" in [line.text for line in result[0].why.parts]
    assert formed.similar("cedar", where={"business_need": "growth"}).items == ["ash"]
    assert formed.similar("newt").items[0] == "ash"


def test_similar_products_and_users(shop):
    assert shop.similar("c").items == shop.recommend(similar_to="c").items
    nearest = shop.similar(user="flo", k=2)
    assert nearest.users == ["ed", "di"] and nearest[0].reason.startswith("Both chose Elm, Daisy, Chisel and 2 more")
    assert "ed" not in shop.with_overlay(Overlay(erased=frozenset({"ed"}))).similar(user="flo").users


def test_a_guarded_model_names_no_user(partners):
    for ask in (lambda model: model.similar(user="acme"), lambda model: model.profile("arden")):
        with pytest.raises(QueryError, match="guarded"):
            ask(partners.guarded())
    assert "user" not in partners.guarded().recommend(text="cloud for Acme Works").understood
    assert partners.recommend(text="cloud for Acme Works").understood["user"] == "acme"
