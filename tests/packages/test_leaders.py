"""Opinion leaders, against numbers worked by hand; and who may be named."""

import json
from math import log

import pytest
from pytest import approx

import whyrec
from tests.helpers import assert_adds_up, lines, table

# Ann came first to both jazz records, and Bob second to one. Pia, who is private, came before them.
EVENTS = [
    *(("pia", item, 5, 0) for item in ("blue", "bop")),
    *(("ann", item, 5, 1) for item in ("blue", "bop", "clinic")),
    ("bob", "blue", 4, 2),
    *((user, "blue", 5, 3) for user in ("cy", "di", "ed")),
    ("cy", "bop", 5, 3),
    ("flo", "blue", 1, 4),
    ("flo", "punk", 5, 4),
]
LINKS = [*((user, "bob") for user in ("cy", "di", "ed", "flo", "pia")), ("cy", "ann"), ("di", "ann"), ("cy", "pia")]
JAZZ = {"where": {"genre": "jazz"}}


@pytest.fixture(scope="module")
def model():
    return whyrec.fit(
        events=table("user item rating day", *EVENTS),
        users=table("user private", ("pia", True), ("ann", False)),
        items=table("item genre", ("blue", "jazz"), ("bop", "jazz"), ("clinic", "jazz"), ("punk", "rock")),
        tags=table("item tag", ("blue", "calm"), ("bop", "calm")),
        links=table("user contact", *LINKS),
        signals={"rating_scale": [1, 5]},
        sensitive={"items": ["clinic"]},
        sources=["popular"],
    )


def test_experience_following_and_coming_early_add_up(model):
    found = model.leaders(**JAZZ)
    assert found.users == ["bob", "ann", "cy", "di", "ed"]
    bob, ann = found[0], found[1]
    # Ann's two followers, and the one who took `bop` after her, are too few to count.
    assert lines(ann.why) == approx({"experience": 1 / 3, "early": 1 / 3}, abs=1e-5)
    expected = {"experience": log(1.5) / log(3) / 3, "following": 1 / 3, "early": log(4) / log(5) / 3}
    assert lines(bob.why) == approx(expected, abs=1e-5)
    assert bob.reason == (
        "Is a contact of 3 people who liked such items; came early: others later liked the same items 3 times; "
        "liked 1 of the 2 items, with a keenness of 50%"
    )
    for leader in found:
        assert leader.why.value == leader.score
        assert_adds_up(leader.why)


def test_a_subject_is_items_a_category_or_a_tag(model):
    by_genre = model.leaders(**JAZZ).to_dict()
    assert model.leaders(where={"tag": "calm"}).to_dict() == by_genre
    assert model.leaders(whyrec.LeadersQuery(items=["blue", "bop"])).to_dict() == by_genre
    assert model.leaders(items="punk").users == ["flo"]


def test_a_reason_names_nobody_and_no_item(model):
    for leader in model.leaders(**JAZZ):
        said = json.dumps(leader.to_dict()["why"]["parts"])
        assert not [name for name in ("ann", "bob", "pia", "flo", "blue", "bop", "clinic") if name in said]


def test_an_asker_sees_only_their_own_contacts_with_the_same_scores(model):
    assert model.leaders(**JAZZ, user="cy").picks == model.leaders(**JAZZ, k=2).picks
    alone = model.leaders(**JAZZ, user="ann")
    assert not alone
    assert alone.notes == ("Of the contacts of 'ann' who may be named, none liked anything in this subject.",)


def test_erased_users_and_hidden_items_count_nowhere(model):
    found = model.with_overlay(whyrec.Overlay(erased={"ed"})).leaders(**JAZZ)
    assert "ed" not in found.users
    assert lines(found[found.users.index("bob")].why).keys() == {"experience"}
    hiding = model.with_overlay(whyrec.Overlay(hidden={"bop"}))
    assert hiding.leaders(**JAZZ).to_dict() == model.leaders(items="blue").to_dict()


def test_nobody_leads_on_a_sensitive_or_empty_subject(model):
    for subject in ({"items": "clinic"}, {"where": {"genre": "jaz"}}):
        found = model.leaders(**subject)
        assert not found
        assert "No item is in this subject" in found.notes[-1]
    assert "Did you mean 'jazz'" in found.notes[0]


def test_without_links_or_times_it_says_what_it_goes_by(shop):
    found = shop.leaders(where={"category": "plants"}, k=2)
    assert found.users == ["ed", "flo"]
    assert "experience alone" in found.notes[0]


def test_a_subject_is_needed(model):
    with pytest.raises(whyrec.QueryError, match="Give a subject"):
        model.leaders(k=3)
