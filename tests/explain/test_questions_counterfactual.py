"""Counterfactual sets, against brute force."""

import json
from itertools import combinations

import numpy as np
import pytest

import whyrec
from tests.helpers import random_tables
from tests.partners.partner_data import DEALS, FORMS


def fewest(model, item, history, **query):
    for size in range(1, len(history) + 1):
        for without in combinations(history, size):
            if item not in model.recommend(history=history, without=without, explain="score", **query).items:
                return size
    return None


@pytest.mark.slow
def test_a_short_history_is_searched_in_full():
    rules = [[], [], [{"rule": "cap", "field": "colour", "most": 2}], [{"rule": "pin", "items": "i2"}]]
    sizes = []
    for seed in range(4):
        model, dice = whyrec.fit(**random_tables(seed)), np.random.default_rng(seed)
        for case, rule in enumerate(rules):
            history = dice.choice(model.items, min(3 + case, len(model.items) - 3), replace=False).tolist()
            query = {"k": 3, "rules": rule, "offer": "both" if case == 1 else "new"}
            for item in model.recommend(history=history, **query).items[:2]:
                answer, least = (
                    model.counterfactual(item, history=history, **query),
                    fewest(model, item, history, **query),
                )
                sizes.append(least)
                assert (answer.size, answer.proven) == (least, True)
                if answer.changes:
                    assert item not in model.recommend(history=history, without=answer.changes.without, **query).items
    assert len(set(sizes)) >= 4


def fewest_for_each(model, history, **query):
    """Brute force for the whole list at once."""
    least = dict.fromkeys(model.engine.rank(whyrec.Query(history=history, **query)).listed.tolist())
    for size in range(len(history), 0, -1):
        for without in combinations(history, size):
            after = model.engine.rank(whyrec.Query(history=history, without=without, **query)).listed
            least |= {item: size for item in least if item not in after}
    return {model.items[item]: size for item, size in least.items()}


@pytest.mark.slow
def test_the_heuristic_search_matches_brute_force(monkeypatch):
    """With trials for a sixth of the sets, as for a long history; brute force could not check one of those."""
    monkeypatch.setattr("whyrec.explain.counterfactual._budget", lambda actions: 2**actions // 6)
    cases = []
    for seed in (19, 23, 27):
        model = whyrec.fit(**random_tables(seed), sources=["popular", "similar_items"])
        dice = np.random.default_rng(seed)
        for case in range(4):
            history = dice.choice(model.items, 8, replace=False).tolist()
            query = {"k": 5, "exclude": history if case % 2 else []}
            for item, least in fewest_for_each(model, history, **query).items():
                answer = model.counterfactual(item, history=history, **query)
                assert answer.size == least or not answer.proven
                cases.append((answer.size == least, answer.size is not None and not answer.proven))
    right, unproven = np.sum(cases, axis=0)
    assert right >= 0.95 * len(cases)
    assert unproven >= 10  # or the search was exhaustive after all


def test_it_says_when_an_item_taken_out_takes_the_place(shop):
    answer = shop.counterfactual("c", history=["a", "b"], k=1)
    assert set(answer.entered) <= set(answer.changes.without)
    assert "Only being in the history keeps" in answer.text
    assert "Only being" not in shop.counterfactual("c", history=["a", "b"], exclude=["a", "b"], k=1).text


def test_a_long_history_gives_a_set_that_works(apps):
    history = apps.items[::2][:24]
    for item in apps.recommend(history=history, k=5).items[:3]:
        answer = apps.counterfactual(item, history=history, k=5)
        after = apps.what_if(answer.changes, history=history, k=5)
        assert item in after.left
        assert list(answer.entered) == after.entered
        assert ("smaller set may exist" in answer.text) != answer.proven
        json.dumps(answer.to_dict(), allow_nan=False)


def test_a_request_rests_on_its_needs():
    model = whyrec.fit(deals=DEALS, items=FORMS)
    answer = model.counterfactual("newt", needs={"work": "tunnels", "county": "Kent"}, k=4)
    # Its form answers the one need, and the record that it borrows as a newcomer the other.
    assert answer.changes.to_dict() == {"without_needs": {"work": ["tunnels"], "county": ["Kent"]}}
    assert "without the need for work tunnels or for county Kent" in repr(answer)


@pytest.mark.parametrize(
    ("item", "query", "words", "proven"),
    [
        ("a", {"history": ["e", "f"], "k": 1}, "stays in the list whatever is taken out of the history", True),
        ("a", {}, "no history and no need", True),
        ("f", {"user": "bob", "rules": [{"rule": "pin", "items": "f"}]}, "a rule pins Fudge", True),
        ("f", {"user": "bob", "k": 1}, "ranks 4", False),
    ],
)
def test_none_found_is_an_answer(bestsellers, item, query, words, proven):
    answer = bestsellers.counterfactual(item, **query)
    assert (answer.changes, answer.size, answer.proven) == (None, None, proven)
    assert words in answer.text
