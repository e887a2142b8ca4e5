"""`whyrec together`, `group` and `leaders` print what the library returns."""

import json

import pytest

import whyrec
from tests.helpers import table


@pytest.fixture
def linked(run, shop_tables):
    links = table("user contact", ("ann", "bob"), ("ann", "cy"))
    model = whyrec.fit(**shop_tables, links=links, sources=["popular", "social"])
    model.save("linked.whyrec")
    return model


def test_json_is_the_librarys_answer(run, linked):
    answers = {
        "together linked.whyrec --user ann --method item-first --max-size 1 --including cy": linked.together(
            user="ann", method="item_first", max_size=1, including="cy"
        ),
        "group linked.whyrec ann bob --method least-misery --reveal ann -k 2": linked.for_group(
            members=["ann", "bob"], method="least_misery", reveal="ann", k=2
        ),
        "leaders linked.whyrec --where category=tools --user ann": linked.leaders(
            where={"category": "tools"}, user="ann"
        ),
    }
    for command, answer in answers.items():
        assert answer
        assert json.loads(run(f"{command} --json").out) == answer.to_dict()


def test_the_terminal_names_the_people(run, linked):
    assert "Go with bob and cy: both chose it" in run("together linked.whyrec --user ann").out
    assert "bob scores it" in run("group linked.whyrec ann bob").out
    assert " 1. flo" in run("leaders linked.whyrec --item Fudge").out


def test_no_contacts_is_a_note_and_a_mistake_is_an_error(run):
    alone = run("together shop.whyrec --user ann")
    assert (alone.code, alone.out) == (0, "")
    assert "nobody to go with" in alone.err
    assert [run(line).code for line in ("together shop.whyrec", "group shop.whyrec ann", "leaders shop.whyrec")] == [
        2
    ] * 3
