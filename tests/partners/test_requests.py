"""Requests through the whole engine: rules, weights, levels, sparse data and time."""

import numpy as np
import polars as pl
import pytest

import whyrec
from tests.helpers import assert_sound, learn, raw_scores, scores, table
from tests.partners.partner_data import DEALS, FORMS, line, planted
from whyrec.corpus.replay import replay
from whyrec.sources.win_inputs import history_inputs

KENT = {"county": "Kent"}
CLOUD = {"technology": ["cloud", "security"], "industry": "banking", "country": "DE"}
THREE = ["profile_match", "expertise", "performance"]


@pytest.fixture(scope="module")
def bare():
    return whyrec.fit(deals=DEALS)


@pytest.fixture(scope="module")
def formed():
    return whyrec.fit(deals=DEALS, items=FORMS, users=table("user country", ("buyer", "FR"), ("ash", None)))


def sharing(model, field, **query):
    return set(model.recommend(rules=[{"rule": "share", "field": field}], **query).items)


def test_a_company_is_never_offered_itself(partners):
    best = partners.recommend(needs=CLOUD).items[0]
    for query in ({}, {"needs": CLOUD}, {"offer": "both"}, {"rules": [{"rule": "pin", "items": best}]}):
        result = partners.recommend(user=best, k=500, **query)
        assert result and best not in result.items


def test_a_partner_that_never_asked_before_can_ask(bare):
    assert bare.recommend(user="ash", needs=KENT).items[0] == "birch"


@pytest.mark.parametrize("ids", [("P-1", "P-2"), ("3M", "HP")], ids=["codes", "short names"])
def test_a_company_with_a_short_id_is_not_offered_itself(ids):
    one, other = ids
    rows = [(one, other, True, "Kent"), (other, one, True, "Kent"), (other, one, False, "Essex")]
    model = whyrec.fit(deals=table("user item won county", *rows))
    assert model.recommend(user=one, needs=KENT).items == [other]


def test_user_7_is_not_film_7():
    events = table("user item", ("7", "1"), ("8", "1"), ("8", "7"), ("9", "7"))
    assert "7" in whyrec.fit(events=events).recommend(user="7").items
    assert "7" not in whyrec.fit(events=events, same_ids=True).recommend(user="7").items


def test_business_needs_must_coincide(formed):
    needs = {"work": ["bridges", "tunnels"]}
    assert sharing(formed, "business_need", needs={**needs, "business_need": "growth"}) == {"ash", "newt"}
    either = {**needs, "business_need": ["growth", "compliance"]}
    assert sharing(formed, "business_need", needs=either) == {"ash", "cedar", "newt"}


def test_geography_comes_from_the_request_then_the_user_then_its_form(formed):
    bridges = {"work": "bridges"}
    assert sharing(formed, "country", user="buyer", needs={**bridges, "country": "GB"}) >= {"ash", "birch"}
    assert sharing(formed, "country", user="buyer", needs=bridges) == {"birch", "cedar"}
    assert sharing(formed, "country", user="ash", needs=bridges) == {"birch"}


def test_without_forms_past_deals_say_what_is_shared(bare):
    assert sharing(bare, "county", needs=KENT) == {"ash", "birch"}


def test_a_partner_with_no_form_shares_what_its_deals_had():
    model = whyrec.fit(deals=DEALS, items=table("item county", ("birch", "Kent"), ("cedar", "Essex")))
    assert sharing(model, "county", needs=KENT) == {"ash", "birch"}


def test_sharing_what_the_request_lacks_is_explained(bare):
    result = bare.recommend(needs={"work": "paving"}, rules=[{"rule": "share", "field": "county"}])
    assert not result and any("shared county" in note for note in result.notes)


@pytest.mark.parametrize(
    ("source", "words"),
    [("profile_match", "profile matches"), ("expertise", "past deal"), ("performance", "chance of winning")],
)
def test_weight_zero_drops_a_source_and_its_text(partners, source, words):
    on, off = (partners.recommend(needs=CLOUD, weights={source: w}, explain="detailed") for w in (1, 0))
    assert words in str(on.to_dict())
    assert words not in str(off.to_dict())
    assert source not in {part.ref for pick in off for part in pick.why.parts}
    assert ("match" in off[0].why.facts) == (source != "profile_match")
    assert ("win_chance" in off[0].why.facts) == (source != "performance")


def test_three_levels_show_more_of_one_list():
    model = whyrec.fit(deals=DEALS, items=FORMS, sources=THREE, blend="equal")
    score, short, detailed = (
        model.recommend(needs={"work": "paving", "country": "GB", **KENT}, explain=level)
        for level in ("score", "short", "detailed")
    )
    assert scores(score) == scores(short) == scores(detailed)
    assert not score[0].why.parts and score[0].why.facts["match"] > 0
    assert {part.ref for part in short[0].why.parts} == set(THREE)
    assert line(short[0].why, "expertise").text.startswith("2 past deals in paving")
    assert {part.ref for part in line(detailed[0].why, "expertise").parts} == {"work=paving", "county=Kent"}
    assert [part.facts["overlap"] for part in line(detailed[0].why, "profile_match").parts] == [1, 1]


def test_a_product_column_of_the_forms_is_a_field_and_not_the_partner():
    forms = table("Partner Product", ("ash", "Cloud"), ("birch", "Cloud;Security"), ("newt", "Security"))
    model = whyrec.fit(deals=DEALS, items=forms)
    assert model.items == ["ash", "birch", "cedar", "newt"]
    assert model.why("newt", needs={"Product": "Security"}).why.facts["match"] == 1


def test_a_new_partner_is_matched_on_its_form(formed):
    why = formed.why("newt", needs={"work": "tunnels"}).why
    assert [part.ref for part in why.parts] == ["profile_match"]
    assert "win_chance" not in why.facts
    assert formed.recommend(needs={"work": "tunnels"}).items[0] == "newt"


def test_the_only_partner_to_offer_what_is_wanted_beats_busy_ones_that_never_did_it():
    model = whyrec.fit(deals=planted(600), items=FORMS)
    assert model.recommend(needs={"work": "tunnels"}).items[0] == "newt"


@pytest.mark.parametrize("absent", [[], ["time"], ["deal"], ["time", "deal"]], ids=str)
@pytest.mark.parametrize("deals", [DEALS, planted(300)], ids=["few", "many"])
def test_deals_need_no_forms_users_times_or_ids(deals, absent):
    result = whyrec.fit(deals=deals.drop(absent)).recommend(needs={"work": "paving", **KENT})
    assert_sound(result)
    assert result.items[0] == "ash"


def test_deals_need_no_fields():
    result = whyrec.fit(deals=DEALS.select("item", "won")).recommend()
    assert result.items[-1] == "cedar"


@pytest.mark.parametrize("name", ["expertise", "performance"])
def test_as_of_equals_a_fit_on_the_earlier_deals(name):
    whole, early = (learn(name, deals=deals, items=FORMS) for deals in (DEALS, DEALS[:5]))
    assert raw_scores(whole, needs=KENT, as_of="2024-01-04") == pytest.approx(raw_scores(early, needs=KENT))


def test_as_of_hides_later_deals_and_says_what_it_cannot_hide(bare):
    result = bare.recommend(needs=KENT, as_of="2024-01-03", explain="detailed")
    assert "cedar" not in result.items
    assert line(result[0].why, "track_record").parts[0].text.startswith("Won 2 of 2 deals")
    assert any("as-of" in note for note in result.notes)
    assert not bare.recommend(needs=KENT, as_of="2020-01-01")


def test_as_of_hides_later_deals_from_the_share_rule(bare):
    assert sharing(bare, "county", needs={"county": "Essex"}, as_of="2024-01-03") == set()


def test_as_of_hides_later_wins_from_the_sources_that_read_events():
    model = whyrec.fit(deals=DEALS.with_columns(user=pl.format("buyer of {}", "deal")))
    assert "cedar" not in model.recommend(needs=KENT, as_of="2024-01-03").items


def test_as_of_without_times_is_not_passed_over_in_silence():
    model = whyrec.fit(deals=DEALS.drop("time"))
    assert set(model.recommend(needs=KENT, as_of="2024-01-03").notes) > set(model.recommend(needs=KENT).notes)


def test_a_replayed_deal_sees_only_earlier_days():
    corpus = learn("expertise", deals=DEALS).corpus
    replayed = replay(corpus, 0, 100)
    assert [past.need.visible for past in replayed] == [0, 2, 3, 5, 7]
    winners = [corpus.items.ids[past.winners[0]] for past in replayed]
    assert winners == ["ash", "ash", "birch", "birch", "cedar"]


def test_the_win_models_inputs_know_nothing_of_their_own_day_or_later():
    deals = planted(300)
    late = pl.col("time") >= deals["time"][150]
    true, flipped = (
        history_inputs(learn("expertise", deals=rows).corpus.deals, 730)
        for rows in (deals, deals.with_columns(won=pl.col("won") ^ late))
    )
    np.testing.assert_allclose(true[:153], flipped[:153], atol=1e-6)
    assert not np.allclose(true[153:], flipped[153:])


def test_an_unknown_field_is_an_error(bare):
    with pytest.raises(whyrec.QueryError, match=r"'conty'.*county"):
        bare.recommend(needs={"conty": "Kent"})


def test_an_unseen_value_is_no_evidence_and_a_note(bare):
    result = bare.recommend(needs={"work": "paving", "county": "Kemt"})
    assert scores(result) == scores(bare.recommend(needs={"work": "paving"}))
    assert any("Kemt" in note and "Kent" in note for note in result.notes)


@pytest.mark.parametrize("absent", [[], ["deal"], ["time", "deal"]], ids=str)
def test_row_order_does_not_matter(absent):
    deals = planted(300).drop(absent)
    first, second = (
        whyrec.fit(deals=rows, items=forms).recommend(needs={"work": "paving", **KENT}, explain="detailed")
        for rows, forms in ((deals, FORMS), (deals.sample(fraction=1, shuffle=True, seed=1), FORMS.reverse()))
    )
    assert first.to_dict() == second.to_dict()
