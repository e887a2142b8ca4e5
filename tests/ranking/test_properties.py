"""The engine's laws, over seeded random data, queries and rules."""

import os
import subprocess
import sys
from random import Random

import pytest

import whyrec
from tests.helpers import assert_adds_up, assert_sound, baskets, random_tables, scores

FILTERS = [
    {"rule": "exclude", "items": ["i0", "i3"]},
    {"rule": "exclude", "where": {"colour": "red"}},
    {"rule": "only", "where": {"weight": {"below": 30}}},
    {"rule": "share", "field": "region"},
    {"rule": "cap", "field": "colour", "most": 2},
]
MOVES = [
    {"rule": "boost", "where": {"colour": "green"}, "by": 0.7},
    {"rule": "boost", "items": "i1", "by": -3},
    {"rule": "pin", "items": ["i5", "i2"]},
]


@pytest.fixture(scope="module", params=range(12))
def seed(request):
    return request.param


@pytest.fixture(scope="module")
def model(seed):
    return whyrec.fit(**random_tables(seed))


@pytest.fixture(scope="module")
def queries(model, seed):
    dice = Random(seed)

    def query():
        first, second, third = dice.sample(model.items, 3)
        askers = [
            *({"user": user} for user in dice.sample(model.users, 3)),
            {"history": [first, second], "dislikes": [third]},
            {"attributes": {"region": "north"}},
            {"similar_to": first},
            {},
        ]
        steered = dice.sample([name for name in model.engine.sources if name != "popular"], 2)
        return dice.choice(askers) | {
            "k": dice.choice([1, 3, 10, 100]),
            "weights": {"popular": 1} | {name: dice.choice([0, 0.1, 1, 20]) for name in steered},
            "rules": dice.sample(FILTERS + MOVES, dice.randrange(4)),
            "explain": dice.choice(["short", "detailed"]),
        }

    return [query() for _ in range(15)]


def answers(model, queries):
    return [model.recommend(**query).to_dict() for query in queries]


def test_ledgers_add_up_and_lists_are_in_order(model, queries):
    for query in queries:
        assert_sound(model.recommend(**query))


def test_any_item_has_a_ledger_that_adds_up_and_agrees_with_the_list(model, queries):
    for query in queries:
        listed = {pick.item: pick for pick in model.recommend(**query)}
        for item in model.items[::4]:
            standing = model.why(item, **query)
            assert_adds_up(standing.why)
            if item in listed:
                assert (standing.rank, standing.score) == (listed[item].rank, listed[item].score)
            else:
                assert standing.rank is None or standing.rank > query["k"]


def test_the_level_of_explanation_changes_no_score(model, queries):
    for query in queries:
        bare = model.recommend(**query | {"explain": "score"})
        assert scores(bare) == scores(model.recommend(**query))
        assert not any(pick.why.parts for pick in bare)


def test_a_list_is_never_padded_and_a_short_one_says_why(model, queries):
    for query in queries:
        result = model.recommend(**query)
        assert len(result) <= query["k"]
        assert all(any(line.value > 0 for line in pick.why.parts) for pick in result)
        assert (len(result) < query["k"]) == any("asked for" in note for note in result.notes)


def test_a_short_list_is_the_start_of_a_long_one(model, queries):
    for query in queries:
        assert model.recommend(**query).items == model.recommend(**query | {"k": 500}).items[: query["k"]]


def test_a_filter_changes_no_other_score(model, queries):
    for query in queries:
        moves = [rule for rule in query["rules"] if rule in MOVES]
        whole = scores(model.recommend(**query | {"k": 500, "rules": moves}))
        for rule in FILTERS:
            assert scores(model.recommend(**query | {"rules": [*moves, rule]})).items() <= whole.items()


def test_filters_hold_on_every_path(model, queries, seed):
    red = set(random_tables(seed)["items"].filter(colour="red")["item"])
    for query in queries:
        assert not red & set(model.recommend(**query | {"rules": [*query["rules"], FILTERS[1]]}).items)


def test_a_batch_equals_single_requests(model):
    lists = dict(model.batch(rules=MOVES[:2], k=5))
    assert list(lists) == model.users
    for user in model.users[::3]:
        assert lists[user] == model.recommend(user=user, rules=MOVES[:2], k=5)


def test_a_reloaded_model_answers_alike(model, queries, tmp_path):
    model.save(tmp_path / "model.whyrec")
    assert answers(whyrec.load(tmp_path / "model.whyrec"), queries) == answers(model, queries)


def test_row_order_does_not_matter(model, queries, seed):
    shuffled = {name: rows.sample(fraction=1, shuffle=True, seed=1) for name, rows in random_tables(seed).items()}
    assert answers(whyrec.fit(**shuffled), queries) == answers(model, queries)


@pytest.mark.slow
def test_thread_count_and_hash_seed_do_not_matter():
    script = """
import json, sys, whyrec, whyrec.runtime.parallel, whyrec.sample
whyrec.runtime.parallel.cores = lambda: int(sys.argv[1])
model = whyrec.fit(**whyrec.sample.marketplace(accounts=150)["apps"])
weights = dict.fromkeys(model.engine.sources, 1)
for user, result in model.batch(model.users[:20], weights=weights):
    print(json.dumps(result.to_dict()))
"""
    names = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS", "PYTHONHASHSEED"]
    one, four = (
        subprocess.check_output(
            [sys.executable, "-c", script, threads], env=os.environ | dict.fromkeys(names, threads), text=True
        ).splitlines()
        for threads in "14"
    )
    assert len(one) == 20
    assert one == four


def test_equal_evidence_ties_and_goes_by_id():
    model = whyrec.fit(events=baskets("me:a u1:a,x2,x10,x1 u2:x1,x10,x2,a u3:x2,a,x1,x10 u4:b,a"))
    twins = [pick for pick in model.recommend(user="me") if pick.item != "b"]
    assert [pick.item for pick in twins] == ["x1", "x10", "x2"]
    assert len({pick.score for pick in twins}) == 1
