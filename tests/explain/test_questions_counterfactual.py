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


def test_sets_are_as_small_as_brute_force_finds():
    rules = [[], [], [{"rule": "cap", "field": "colour", "most": 2}], [{"rule": "pin", "items": "i2"}]]
    sizes = []
    for seed in range(7):
        model, dice = whyrec.fit(**random_tables(seed)), np.random.default_rng(seed)
        for case, rule in enumerate(rules):
            history = dice.choice(model.items, min(3 + case, len(model.items) - 3), replace=False).tolist()
            query = {"k": 3, "rules": rule, "repeats": case == 1}
            for item in model.recommend(history=history, **query).items[:2]:
                answer, least = (
                    model.counterfactual(item, history=history, **query),
                    fewest(model, item, history, **query),
                )
                sizes.append((answer.size, least))
                assert answer.size == least or not answer.proven
                if answer.changes:
                    assert item not in model.recommend(history=history, without=answer.changes.without, **query).items
    assert len({least for _, least in sizes}) >= 4
    assert np.mean([ours == least for ours, least in sizes]) >= 0.95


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
    assert answer.changes.to_dict() == {"without_needs": {"work": ["tunnels"]}}
    assert "without the need for work tunnels" in repr(answer)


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
