import numpy as np
import pytest

import whyrec
from tests.helpers import table
from tests.partners.partner_data import line
from tests.text_model import write_text_model
from whyrec import Overlay
from whyrec.sources.newcomers import usual_standing

ALONE = {"sources": ["similar_deals"], "config": {"deals": {"attributes": {"description": "text"}}}}
TENDERS = table(
    "deal user item won day description",
    ("d1", "Kade Hospital", "ash", True, 0, "Drugs for the Kade wards"),
    ("d2", "Oda Hospital", "ash", True, 40, "Drugs and sutures"),
    ("d3", "Enchi College", "birch", True, 41, "Laptop computers"),
    ("d4", "Tamale College", "cedar", True, 42, "Drugs for a sick bay"),
    ("d5", "Enchi College", "birch", True, 43, "Desktop computers"),
)


@pytest.fixture(scope="module")
def tenders():
    return whyrec.fit(deals=TENDERS, **ALONE)


def test_a_reason_counts_and_cites_the_most_similar_deals_without_their_buyers(tenders):
    standing = tenders.why("ash", needs={"description": "drugs"}, evidence=True)
    assert standing.reason.startswith("Won 2 of the 3 most similar deals: “Drugs and sutures” (February ")
    assert "“Drugs for the … wards”" in standing.reason
    assert sorted(row["outcome"] for row in standing.evidence[0].rows) == ["not won", "won", "won"]
    assert "Kade wards" in tenders.why("ash", needs={"description": "drugs"}, user="Kade Hospital").reason


def test_work_of_another_kind_is_not_called_similar(tenders):
    reason = tenders.why("birch", needs={"description": "drugs"}, user="Enchi College").reason
    assert reason.startswith("You chose this partner for 2 deals: “Desktop computers”")


def test_a_new_buyer_is_like_those_with_such_a_name(tenders):
    def gap(buyer):
        scores = {pick.item: pick.score for pick in tenders.recommend(needs={"description": "drugs"}, buyer=buyer)}
        return scores["ash"] - scores["cedar"]

    assert gap("Bekwai Hospital") > gap(None) > gap("Wenchi College")


def test_an_erased_buyers_deals_are_neither_counted_nor_kept(tenders, tmp_path):
    live = tenders.with_overlay(Overlay(erased=frozenset({"Oda Hospital"})))
    assert "sutures" not in str(live.recommend(needs={"description": "drugs"}, explain="detailed").to_dict())
    tenders.without_users(["Oda Hospital"]).save(path := tmp_path / "model.whyrec")
    assert b"sutures" not in path.read_bytes()
    assert not tenders.guarded().recommend(needs={"description": "drugs"})


def test_a_text_model_finds_deals_that_share_no_word(tmp_path):
    folder = write_text_model(tmp_path, ["drugs medicine", "computers notebooks"])
    best = whyrec.fit(deals=TENDERS, text_model=folder, **ALONE).recommend(text="notebooks")[0]
    assert best.item == "birch" and best.reason.startswith("Won the 2 most similar deals")


def test_a_value_is_near_those_that_the_same_partners_pursue():
    """Ash works in Kent and Surrey. Birch has only Surrey, and cedar only Fife."""
    rows = [("ash", "Kent"), ("ash", "Surrey"), ("birch", "Surrey"), ("cedar", "Fife")] * 3
    model = whyrec.fit(deals=table("item county won", *((*row, True) for row in rows)), sources=["similar_deals"])
    assert model.recommend(needs={"county": "Kent"}).items == ["ash", "birch", "cedar"]


def test_a_newcomer_borrows_the_record_of_a_peer_and_says_so(partners, marketplace):
    deals, forms = (marketplace["partners"][name] for name in ("deals", "items"))
    for form in forms.join(deals, on="item", how="anti").to_dicts():
        needs = {name: form[name] for name in ("technology", "business_need", "industry", "assistance", "country")}
        standing = partners.why(form["item"], needs=needs)
        assert standing.rank <= 10 and "newcomer" in [entry.kind for entry in standing.reasons]
        assert line(standing.why, "track_record").text == "A newcomer's usual record"
        if standing.rank > 1:
            apart = partners.recommend(needs=needs, k=1).newcomers[0]
            assert (apart.item, apart.rank, apart.score) == (form["item"], standing.rank, standing.score)
            assert not partners.recommend(needs=needs, k=1, exclude=form["item"]).newcomers


@pytest.mark.parametrize(("wins", "standing"), [(True, 0.7), (False, 0.2)])
def test_the_standing_is_learned_from_past_newcomers(wins, standing):
    """Ten newcomers all beat, or all trail, the old hands; ten more are assumed at 0.4."""
    old = [(f"old{at}", True, day) for at in range(10) for day in range(0, 1200, 200)]
    new = [(f"new{at}", wins, 500 + day) for at in range(10) for day in range(5)]
    forms = table("item work", *((f"{kind}{at}", f"trade {at}") for kind in ("old", "new") for at in range(10)))
    model = whyrec.fit(deals=table("item won day", *old, *new), items=forms, sources=["profile_match"])
    assert np.isclose(usual_standing(model.engine.corpus), standing)


def test_among_many_equal_deals_a_reason_says_that_it_counts_the_latest():
    """Birch won 40 of these deals, of which 10 are among the last 300. Ash won the rest."""
    rows = [(f"d{day}", "birch" if day < 40 else "ash", True, day, "cloud") for day in range(330)]
    deals = table("deal item won day technology", *rows, ("other", "cedar", True, 0, "erp"))
    model = whyrec.fit(deals=deals, sources=["similar_deals"])
    ash, birch = (model.why(item, needs={"technology": "cloud"}).reason for item in ("ash", "birch"))
    assert ash.startswith("Won all of the last 20 deals like this one")
    assert birch.startswith("Won at least 10 similar deals")


def test_a_share_of_the_latest_deals_is_not_worded_as_a_win_rate():
    rows = [(f"d{day}", "ash" if day % 5 else "birch", True, day, "cloud") for day in range(60)]
    deals = table("deal item won day technology", *rows, ("other", "cedar", True, 0, "erp"))
    reason = whyrec.fit(deals=deals, sources=["similar_deals"]).why("birch", needs={"technology": "cloud"}).reason
    assert reason.startswith("4 of the last 20 deals like this one went to this partner, such as")
