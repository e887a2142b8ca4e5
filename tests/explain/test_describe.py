import json

import numpy as np
import polars as pl
import pytest

import whyrec
from tests.cli.conftest import run  # noqa: F401
from whyrec.explain.clues import Clue
from whyrec.explain.mimic import Step, grow


def test_the_tree_finds_a_planted_rule():
    values = np.random.default_rng(0).integers(10, size=(600, 3)).astype(float)
    leaves = grow(values, (values[:, 0] >= 4) & (values[:, 2] < 7), np.arange(600))
    assert [set(leaf.path) for leaf in leaves if leaf.share] == [{Step(0, 4, True), Step(2, 7, False)}]


@pytest.mark.parametrize(("people", "leaves"), [(2, 1), (3, 2)])
def test_no_leaf_describes_fewer_than_three_people(people, leaves):
    whose = np.arange(200) // 10
    assert len(grow((whose < people)[:, None] * 1.0, whose < people, whose)) == leaves


def test_bounds_read_as_ranges():
    clue = Clue("won", "it won {} deals", one="it won 1 deal")
    said = [clue.between(*bounds) for bounds in [(None, 1), (1, 2), (2, 6), (6, None), (None, 6)]]
    assert said == [
        f"it won {words}" for words in ("no deals", "1 deal", "2 to 5 deals", "6 or more deals", "under 6 deals")
    ]


@pytest.mark.parametrize("name", ["apps", "partners"])
def test_a_description_states_held_out_agreement(request, name):
    model = request.getfixturevalue(name)
    description = model.describe()
    assert json.loads(json.dumps(description.to_dict(), allow_nan=False))["weights"] == model.weights
    assert ("request" if name == "partners" else "history") in [tree.situation for tree in description.trees]
    for tree in description.trees:
        assert tree.agreement > tree.baseline >= 0.5 and tree.tested_on
        assert len(tree.leaves) <= 8 and all(leaf.people >= 3 for leaf in tree.leaves)
        assert f"{tree.agreement:.0%}" in repr(description)


def test_links_count_real_crowds_and_follow_the_overlay(shop):
    def crowds(model):
        return {frozenset((link.item, link.leads_to)): link.both for link in model.describe().links}

    assert crowds(shop)[frozenset("ab")] == 5 and min(crowds(shop).values()) == 3
    changed = crowds(shop.with_overlay(whyrec.Overlay(hidden=frozenset("c"), erased=frozenset(["flo"]))))
    assert changed == {frozenset("ab"): 4}


def test_the_tree_is_fitted_again_without_erased_users(apps):
    assert apps.describe().trees
    assert not apps.with_overlay(whyrec.Overlay(erased=frozenset(apps.users[5:]))).describe().trees


def test_a_remote_is_sent_nothing(apps):
    calls = []
    assert "leave out net" in apps.with_remote("net", calls.append).describe().notes[0]
    assert not calls


def test_each_pick_is_told_by_a_leaf_of_the_described_tree(apps):
    (tree,) = apps.describe().trees
    for pick in apps.recommend(user=apps.users[0], style="global"):
        told = pick.why.retelling
        (leaf,) = [leaf for leaf in tree.leaves if all(own.lower() in told.text.lower() for own in leaf.conditions)]
        assert told.approximate and told.facts["listed"] == pytest.approx(leaf.listed, abs=1e-4)
        assert len(told.parts) == len(leaf.conditions)


def test_sensitive_items_are_never_named(marketplace, apps):
    secret, tables = apps.describe().links[0].item, marketplace["apps"]
    marked = whyrec.fit(
        events=tables["events"],
        items=pl.DataFrame({"item": [secret], "sensitive": [True]}),
        sources=["bought_together"],
    )
    corpus = apps.engine.corpus
    user = corpus.users.ids[corpus.takers_of(corpus.items.place(secret))[0]]
    told = [marked.recommend(user=user, style=style, explain="detailed") for style in ("lime", "global")]
    assert all(told) and marked.describe().links
    assert f'"{secret}"' not in json.dumps([answer.to_dict() for answer in (marked.describe(), *told)])


def test_too_little_data_says_what_the_tree_needs(shop, run):  # noqa: F811
    with pytest.raises(whyrec.QueryError, match="at least 12 users"):
        shop.recommend(user="bob", style="global")
    shown = run("describe shop.whyrec")
    assert shown.code == 0 and "Strongest links" in shown.out and "There is no tree" in shown.err
    assert json.loads(run("describe shop.whyrec --json").out) == shop.describe().to_dict()
