"""Contacts' opinions, against numbers worked by hand; and who may be used or named."""

import json
from math import sqrt

import pytest
from pytest import approx

import whyrec
from tests.helpers import assert_sound, baskets, learn, raw_scores, sentences, table

# On a scale of 1 to 5, the ratings 5, 4 and 1 are the opinions 1, 0.75 and 0.
RATINGS = [("ann", "a", 5), ("bob", "a", 5), ("bob", "b", 5), ("cyd", "b", 1), ("cyd", "c", 4)]
# Ann links to Bob, Cyd and Pia, who is private. Fay links to Ann, but Ann not to her. Sam is Bob's contact.
LINKS = [("ann", "bob", 4), ("ann", "cyd", 1), ("ann", "pia", 2), ("fay", "ann", 1), ("bob", "sam", 1)]
UNSEEN = ("pia", "fay", "sam")


def tables(others_give=5, links=LINKS):
    others = [(user, item, others_give) for user in UNSEEN for item in "abd"]
    names = ("ann", "bob", "cyd", *UNSEEN)
    return {
        "events": table("user item rating", *RATINGS, *others),
        "users": table("user title private", *((name, name.title(), name == "pia") for name in names)),
        "links": table("user contact strength", *links),
        "signals": {"rating_scale": [1, 5]},
    }


def source(likeness, **changes):
    return learn("social", {"likeness": likeness}, **tables(**changes))


def expected(bob, cyd):
    scores = {"a": bob, "b": bob - cyd, "c": 0.5 * cyd, "d": 0}
    return approx({item: score / (bob + cyd) for item, score in scores.items()}, abs=1e-5)


def fitted(**changes):
    return whyrec.fit(**tables(**changes), sources=["social"])


@pytest.mark.parametrize("likeness", [0, 0.5, 1])
def test_influence_mixes_shared_taste_and_the_strength_of_the_link(likeness):
    # Bob's opinions have a cosine of 1/√2 with Ann's, and Cyd's of 0.
    bob, cyd = likeness / sqrt(2) + (1 - likeness), (1 - likeness) / 4
    assert raw_scores(source(likeness), user="ann") == expected(bob, cyd)


def test_equal_links_are_weighed_by_the_overlap_of_contacts():
    links = [(user, contact, 1) for user, contact in (("ann", "bob"), ("ann", "cyd"), ("bob", "ann"), ("cyd", "sam"))]
    # Against {ann, bob, cyd}, Bob has {ann, bob} and Cyd has {cyd, sam}.
    assert raw_scores(source(0, links=links), user="ann") == expected(2 / 3, 1 / 4)


def test_reasons_name_the_contacts_for_and_against():
    assert sentences(source(0), "b", user="ann") == ["Your contact Bob liked this", "Your contact Cyd disliked this"]


@pytest.mark.parametrize("query", [{"user": "cyd"}, {"history": ["a"]}, {}])
def test_no_links_of_ones_own_are_no_evidence(query):
    assert not any(raw_scores(source(0.5), **query).values())


def test_private_contacts_and_strangers_are_neither_used_nor_named():
    liking, disliking = (fitted(others_give=n).recommend(user="ann", explain="detailed") for n in (5, 1))
    assert_sound(liking)
    assert liking.to_dict() == disliking.to_dict()
    assert "d" not in liking.items
    said = json.dumps(liking.to_dict()).lower()
    assert "bob" in said
    assert not [name for name in UNSEEN if name in said]


def test_a_lone_private_contact_gives_nothing_away():
    assert not any(raw_scores(source(0.5, links=[("ann", "pia", 1)]), user="ann").values())


def test_an_erased_contact_is_left_out():
    result = fitted().with_overlay(whyrec.Overlay(erased=frozenset({"bob"}))).recommend(user="ann", explain="detailed")
    assert list(result.items) == ["c"]
    assert "bob" not in json.dumps(result.to_dict()).lower()


def test_the_contacts_not_shown_are_counted():
    events = baskets("me:a " + " ".join(f"c{n}:a,b" for n in range(8)))
    model = whyrec.fit(events=events, links=table("user contact", *(("me", f"c{n}") for n in range(8))))
    assert model.recommend(user="me", rank_by="social")[0].why.parts[0].parts[-1].text == "5 other contacts"
