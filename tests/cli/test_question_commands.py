import json

import pytest


@pytest.mark.parametrize(
    ("command", "words", "key"),
    [
        ("why-not shop.whyrec Elm --user bob -k 1", "behind Chisel", "remedies"),
        ("compare shop.whyrec c e --user bob", "For Chisel: You chose", "gap"),
        ("what-if shop.whyrec --user bob --with c --without b --with-weight popular=2", "Leaves", "moves"),
        ("what-if shop.whyrec --user bob --without-attribute region --with-dislike f", "without region", "after"),
        ("what-if shop.whyrec --need region=north --without-need region --with-need category=food", "food", "before"),
        ("counterfactual shop.whyrec c --user bob -k 1", "--without", "proven"),
    ],
)
def test_each_question_prints_words_or_json(run, command, words, key):
    done = run(command)
    assert not done.code
    assert words in done.out
    assert key in json.loads(run(f"{command} --json").out)


def test_a_counterfactual_can_be_reproduced(run):
    options = run("counterfactual shop.whyrec c --user bob -k 1").out.splitlines()[-1]
    picks = json.loads(run(f"recommend shop.whyrec --user bob -k 1 --json {options}").out)["picks"]
    assert [pick["item"] for pick in picks] != ["c"]


def test_what_if_needs_a_change(run):
    done = run("what-if shop.whyrec --user bob")
    assert done.code == 2
    assert "Nothing is changed" in done.err
