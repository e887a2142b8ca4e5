import random

import pytest

import whyrec
from benchmarks.fuzz_text import soup
from tests.helpers import table
from whyrec import QueryError
from whyrec.testing import assert_sound

WORK = {"ash": "HMA;Pavt Mrkg", "birch": "Superstructure Conc;Structures", "cedar": "Culv;Pavt Repr"}


@pytest.fixture(scope="module")
def roads():
    """Each firm has its own work. Ash stays in Kent, and the others are in Lake too. Sizes rise from ash to cedar."""
    rows = [
        (f"d{at}{firm}", firm, at % 2 == 0, at, "Lake" if at % 3 and size > 1 else "Kent", work, 1e5 * size + at)
        for at in range(12)
        for size, (firm, work) in enumerate(WORK.items(), 1)
    ]
    deals = table("deal item won day county work size", *rows[:-4])
    return whyrec.fit(deals=deals, sources=["track_record", "similar_deals"])


@pytest.fixture(scope="module")
def tenders():
    titles = {"ash": "Supply of office stationery", "birch": "Air conditioners for the annex", "cedar": "Frozen fish"}
    rows = [
        (f"d{at}{firm}", firm, True, at, f"{title}, lot {at}", "CA" if firm == "cedar" else "OR")
        for at in range(6)
        for firm, title in titles.items()
    ]
    forms = table(
        "item about", ("newt", "We drill and repair boreholes across the north"), ("ash", "Paper and pens for offices")
    )
    kinds = {"deals": {"attributes": {"description": "text"}}, "items": {"attributes": {"about": "text"}}}
    return whyrec.fit(deals=table("deal item won day description state", *rows), items=forms, config=kinds)


@pytest.fixture(scope="module")
def coded():
    """Codes, numbered values and fields with names of their own, and one firm in two spellings."""
    firms = {"Granite Works": "Humboldt", "Elm-Oak Co": "Mendocino", "Elm Oak Co.": "Lakeport"}
    rows = [
        (f"d{at}{firm}", firm, at % 2 == 0, at, county[:3].upper(), f"Near {county}", route, office, at * 50, at * 1e5)
        for at in range(6)
        for (firm, county), route, office in zip(
            firms.items(), (101, 20, 29), ("Poland", "Japan", "Kenya"), strict=True
        )
    ]
    deals = table("deal item won day county place route office company_size engineer_estimate", *rows)
    kinds = {"deals": {"attributes": {"place": "text", "route": "category"}}}
    return whyrec.fit(deals=deals, config=kinds, sources=["track_record"])


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("about $4.5m", "needs", {"engineer_estimate": ["4500000"]}),
        ("100-200k", "needs", {"engineer_estimate": ["150000"]}),
        ("Insurance of at least $5m. It is worth 400k", "needs", {"engineer_estimate": ["400000"]}),
        ("company size no higher than 100", "where", {"company_size": {"at_most": 100}}),
        ("company size over 50 but under 100", "where", {"company_size": {"at_least": 50, "at_most": 100}}),
        ("routes 20 and 29", "needs", {"route": ["20", "29"]}),
        ("not on route 101", "rules", [{"rule": "exclude", "where": {"route": ["101"]}}]),
        ("only in Humboldt", "where", {"county": ["HUM"]}),
        ("a Polish customer", "needs", {"office": ["Poland"]}),
        ("Anyone but Granite", "exclude", ["Granite Works"]),
        ("not Elm Oak", "exclude", ["Elm Oak Co.", "Elm-Oak Co"]),
    ],
)
def test_fields_and_names_are_found_however_the_data_has_them(coded, text, field, value):
    assert coded.recommend(text=text).understood[field] == value


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("culverts, with at least 10 years in the trade", "no condition: “10”"),
        ("culverts, and Cedar let us down", "nothing done about cedar"),
    ],
)
def test_a_limit_or_a_name_is_never_passed_over_in_silence(roads, text, said):
    assert said in " ".join(roads.recommend(text=text).notes)


def test_a_condition_on_words_or_an_amount_without_a_field_is_said_to_be_none(tenders):
    assert (
        "Not understood, so no condition: “Stationery” and “5k”."
        in tenders.recommend(text="only Stationery, $5k").notes
    )


@pytest.mark.parametrize(
    ("text", "needs"),
    [
        ("Repaving in Kent County, about $250k", {"work": ["HMA"], "county": ["Kent"], "size": ["250000"]}),
        ("bridge repair", {"work": ["Structures"]}),
        ("pavement markings and two culverts, €1.2m", {"work": ["Pavt Mrkg", "Culv"], "size": ["1200000"]}),
        ("Replace the concrete superstructure", {"work": ["Superstructure Conc"]}),
        ("3.5 miles of asphalt on Lake Road in Kent County, due 12 May 2026", {"work": ["HMA"], "county": ["Kent"]}),
        ("Asphalt only concerns us. Call 555 0123456. No culverts.", {"work": ["HMA"]}),
    ],
)
def test_everyday_words_find_the_datas_values(roads, text, needs):
    result = roads.recommend(text=text)
    assert result.understood == {"needs": needs}
    assert result.picks == roads.recommend(needs=needs).picks
    assert result.notes[0].startswith("Understood: ")


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("asphalt or culverts, only in Lake County", {"birch", "cedar"}),
        ("asphalt or culverts, but never anyone who works in Lake County", {"ash"}),
        ("asphalt or culverts, except Cedar", {"ash", "birch"}),
        ("asphalt or culverts, at least 250k", {"cedar"}),
        ("asphalt or culverts, with at least 6 wins", {"ash", "birch"}),
    ],
)
def test_conditions_filter_by_past_deals(roads, text, items):
    assert set(roads.recommend(text=text).items) == items


def test_a_stated_field_corrects_the_text(roads):
    result = roads.recommend(text="culverts, only in Kent", needs={"county": "Lake"})
    assert result.picks == roads.recommend(needs={"work": "Culv", "county": "Lake"}).picks


def test_what_is_not_understood_is_said_and_changes_nothing(roads):
    result = roads.recommend(text="culverts, only in Atlantis")
    assert result.understood == {"needs": {"work": ["Culv"]}}
    assert "Not understood, so no condition: “Atlantis”." in result.notes
    assert roads.recommend(text="Dear all, happy new year").notes[0].startswith("Nothing in the text")


def test_questions_take_text_too(roads):
    assert roads.why("cedar", text="culverts").rank == 1
    assert roads.what_if({"without_needs": {"work": "Culv"}}, text="culverts in Kent").after.items[0] == "ash"
    assert dict(roads.answer({"one": {"text": "repaving"}}))["one"].items[0] == "ash"


def test_other_words_match_past_deals_and_forms(tenders):
    best = tenders.recommend(text="We need stationary, and no fish")[0]
    assert best.item == "ash" and "“Supply of office stationery, lot 5”" in best.reason
    assert "Its profile mentions “boreholes”" in tenders.why("newt", text="Two boreholes").reason


def test_a_state_goes_by_its_name_and_by_the_words_that_came_with_it(tenders):
    assert tenders.recommend(text="anything in Oregon").understood["needs"]["state"] == ["OR"]
    assert tenders.recommend(text="frozen fish").understood["needs"]["state"] == ["CA"]


def test_outsize_text_is_refused(roads):
    with pytest.raises(QueryError, match="at most 10,000"):
        roads.recommend(text="x" * 10_001)


def test_any_text_gets_a_sound_list(roads, tenders):
    dice = random.Random(0)
    for model in (roads, tenders) * 40:
        assert_sound(model.recommend(text=soup(dice, ["Kent", "HMA", "ash", "fish", "culverts"], 30)))


@pytest.mark.parametrize("text", ["cloud minus security", "Cloud, and skip security"])
def test_a_short_dismissal_in_a_text_adds_no_need(partners, text):
    assert partners.recommend(text=text).understood["needs"] == {"technology": ["cloud"]}
