"""Requests that name what the model does not know, and candidates that it has no evidence for."""

import polars as pl
import pytest

import whyrec
from whyrec.feedback import Erasure


@pytest.mark.parametrize("name", ["history", "dislikes", "exclude", "only", "rerank"])
def test_an_unknown_item_is_skipped_with_a_note_unless_strict(apps, name):
    asked = apps.recommend(user="acme", strict=False, **{name: ["backup", "launched"]})
    assert asked.picks == apps.recommend(user="acme", **{name: ["backup"]}).picks
    assert "Skipped, as the model knows no such item: 'launched'." in asked.notes
    with pytest.raises(whyrec.QueryError, match="no item 'launched'"):
        apps.recommend(user="acme", **{name: ["backup", "launched"]})


def test_unknown_items_leave_rules_and_ratings_too(apps):
    rules = [{"rule": "pin", "items": ["gone", "wiki"]}, {"rule": "boost", "items": ["gone"], "by": 9}]
    asked = apps.recommend(history=["crm"], ratings={"lost": 5}, rules=rules, strict=False)
    assert asked.picks == apps.recommend(history=["crm"], rules=[{"rule": "pin", "items": ["wiki"]}]).picks
    assert not apps.recommend(only=["gone"], strict=False).picks


def test_an_unknown_user_and_an_erased_one_get_the_newcomers_list(apps):
    erased = apps.with_feedback([Erasure(user="acme")])
    unknown, gone = apps.recommend(user="acmee", strict=False), erased.recommend(user="acme", strict=False)
    assert unknown.items == gone.items == apps.recommend().items
    assert unknown.notes[0] == "The model knows no user 'acmee', so this is a newcomer's list."
    assert gone.notes[0] == unknown.notes[0].replace("acmee", "acme")


def test_rerank_gives_every_candidate_back():
    events = pl.DataFrame({"user": list("aabbcc"), "item": list("xyxyxz")})
    model = whyrec.fit(events=events, items=pl.DataFrame({"item": list("wxyz")}))
    chosen, ordered = (model.recommend(history=["x"], **{name: list("wxyz")}) for name in ("only", "rerank"))
    assert chosen.items == ["y", "z"] and sorted(ordered.items) == list("wxyz")
    assert {pick.item: pick.score for pick in ordered if pick.item != "x"} == {
        "w": 0,
        **{pick.item: pick.score for pick in chosen},
    }
