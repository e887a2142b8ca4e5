import json

import pytest


def test_a_bundle_as_text_and_json(run):
    command = "bundle shop.whyrec --slot 'category=tools,weight<60' --slot '2:category=plants|food' --cost weight"
    body = json.loads(run(f"{command} --budget 70 --json").out)
    assert (sorted(pick["item"] for pick in body["picks"]), body["cost"]) == (["c", "e", "f"], 70)
    assert "Category plants or food; costs 20" in run(f"{command} --budget 70").out
    refusal = run(f"{command} --budget 5")
    assert not refusal.code
    assert refusal.out.startswith("No bundle meets the budget of 5. The cheapest possible costs 70: Chisel (40)")
    assert len(json.loads(run("bundle shop.whyrec --slot 3 --json").out)["picks"]) == 3


@pytest.mark.parametrize("slots", ["", "--slot hotel", "--slot ''", "--slot 0", "--slot category=a,category=b"])
def test_a_bad_slot_is_one_message(run, slots):
    ran = run(f"bundle shop.whyrec {slots}")
    assert (ran.code, ran.out) == (2, "")
    assert "slot" in ran.err


def test_team_sequence_threshold_and_context(run):
    team = json.loads(run("team shop.whyrec --need 'category=tools;food' --most 2 --json").out)
    assert sorted(pick["covers"] for pick in team["picks"]) == [["category=food"], ["category=tools"]]
    assert "After Brush" in run("sequence shop.whyrec --user ann --steps 2").out
    assert "No item scores 99 or more." in run("recommend shop.whyrec --min-score 99").err
    assert "Past events have no context 'weekday'." in run("recommend shop.whyrec --context weekday=Monday").err
