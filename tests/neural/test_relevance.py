"""The relevance model as a user meets it, on a shop whose tastes are planted."""

import json
import subprocess
import sys

import numpy as np
import pytest

import whyrec
from tests.helpers import asker_for, assert_sound, baskets, learn, raw_scores, table
from whyrec.errors import ConfigError

pytestmark = pytest.mark.slow

TINY = {"events": baskets("a:x,y b:x,y,z c:y,z d:x")}


@pytest.fixture(scope="module")
def tables():
    """The north takes tools and the south plants; large accounts take `big`. Some lack a size, or tags."""
    dice, events, users = np.random.default_rng(0), [], []
    for at in range(240):
        region, family = (("north", "t"), ("south", "p"))[at % 2]
        size = int(dice.integers(1000))
        users.append((f"u{at}", region, size if at % 7 else None, ("x|y", "y|z", None)[at % 3]))
        own = [f"{family}{n}" for n in dice.permutation(10)[:5]] + ["big"] * (size > 600)
        events += [(f"u{at}", item, day) for day, item in enumerate(dice.permutation(own).tolist())]
    items = [(f"{family}{n}", f"{word} {n}") for family, word in (("t", "Tool"), ("p", "Plant")) for n in range(10)]
    return {
        "events": table("user item day", *events),
        "users": table("user region size tags", *users),
        "items": table("item title", *items, ("big", "Big")),
    }


@pytest.fixture(scope="module")
def fitted(tables):
    reports = []
    return whyrec.fit(**tables, sources=["popular", "relevance"], progress=lambda *own: reports.append(own)), reports


@pytest.fixture(scope="module")
def model(fitted):
    return fitted[0]


def families(result):
    return {item[0] for item in result.items if item != "big"}


def test_a_new_account_is_scored_from_its_attributes(model):
    assert families(model.recommend(attributes={"region": "north"}, k=5)) == {"t"}
    assert families(model.recommend(attributes={"region": "south"}, k=5)) == {"p"}
    source = model.engine.sources["relevance"]
    small, large = (raw_scores(source, attributes={"region": "north", "size": size})["big"] for size in (100, 900))
    assert large > 3 * small


def test_the_history_is_the_requests(model):
    assert families(model.recommend(history=["p1", "p2"], k=5)) == {"p"}
    source, corpus = model.engine.sources["relevance"], model.engine.corpus
    asker = asker_for(source, user="u1")
    history = [corpus.items.ids[item] for item in asker.histories.item]
    stated = {field: corpus.users.attributes.exact(asker.users[0], field) for field in ("region", "size", "tags")}
    assert raw_scores(source, history=history, attributes=stated) == pytest.approx(raw_scores(source, user="u1"))


def test_an_unseen_category_counts_as_a_missing_one(model):
    unseen = model.recommend(history=["t1"], attributes={"region": "Atlantis"})
    assert [pick.score for pick in unseen] == [pick.score for pick in model.recommend(history=["t1"])]
    assert "No region is 'Atlantis'" in unseen.notes[0]


@pytest.mark.parametrize("blank", [None, float("nan"), " "])
def test_a_blank_attribute_is_a_missing_one(model, blank):
    stated = model.recommend(history=["t1"], attributes={"size": blank, "region": blank})
    assert stated == model.recommend(history=["t1"])


@pytest.mark.parametrize(
    ("query", "grounds"),
    [
        ({"user": "u0"}, "given what you chose and your profile"),
        ({"attributes": {"size": 1e30}}, "given your profile"),
        ({"dislikes": ["t1"]}, "given your history"),
        ({}, "for a new user"),
    ],
)
def test_its_line_says_what_it_was_given_and_claims_no_split(model, query, grounds):
    result = model.recommend(**query, weights={"relevance": 1})
    assert_sound(result)
    (line,) = (line for line in result[0].why.lines if line.ref == "relevance")
    assert line.text == f"The relevance model's estimate, {grounds}"
    assert not line.lines


def test_it_has_no_say_in_what_resembles_an_item(model):
    assert not model.recommend(similar_to="t1").items


def test_a_fit_trains_twice_and_reports_progress(fitted):
    steps = [(done, total) for task, done, total in fitted[1] if task.startswith("Training relevance")]
    assert [done for done, _ in steps].count(0) == 2
    assert all(done < total for done, total in steps)


def test_training_stops_when_the_held_out_loss_no_longer_falls(model):
    source = model.engine.sources["relevance"]
    passes = source.losses[1:]
    assert min(passes) < 0.7 * source.losses[0]
    assert len(passes) == np.argmin(passes) + 1 + source.settings.patience < source.settings.epochs


def test_a_loaded_model_answers_without_jax_and_a_fit_says_what_to_install(model, tmp_path):
    model.save(tmp_path / "model.whyrec")
    script = """
import json, sys
sys.modules["jax"] = sys.modules["optax"] = None
import polars, whyrec
print(json.dumps(whyrec.load(sys.argv[1]).recommend(user="u3").to_dict()))
try:
    whyrec.fit(events=polars.DataFrame({"user": ["a", "b"], "item": ["x", "y"]}), sources=["default", "relevance"])
except whyrec.WhyrecError as error:
    print(error)
"""
    command = [sys.executable, "-c", script, tmp_path / "model.whyrec"]
    answer, refusal = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert json.loads(answer) == model.recommend(user="u3").to_dict()
    assert "Training relevance needs JAX" in refusal and "[neural]" in refusal


def test_the_seed_decides_what_is_learned():
    first, again, other = (learn("logistic", {"epochs": 2, "seed": seed}, **TINY) for seed in (0, 0, 1))
    assert raw_scores(first, user="d") == raw_scores(again, user="d") != raw_scores(other, user="d")


def test_a_diverging_loss_names_the_setting_to_lower():
    with pytest.raises(ConfigError, match=r"relevance diverged.*Lower its learning_rate, which is 1e\+06"):
        learn("relevance", {"learning_rate": 1e6}, **TINY)


def test_it_is_fitted_only_on_request(shop, shop_tables):
    assert "--sources default,relevance" in shop.engine.unfitted["relevance"]
    more = whyrec.fit(**shop_tables, sources=["default", "logistic"], settings={"logistic": {"epochs": 1}})
    assert set(more.engine.sources) == {*shop.engine.sources, "logistic"}


def test_evaluate_shows_a_baseline_outside_the_blend(tables):
    found = whyrec.evaluate(**tables, split="tail", sources=["popular"], baselines=["logistic"], max_users=60)
    assert found.row("logistic").role == "baseline"
    assert found.best_baseline == "logistic"
    assert "logistic" not in found.weights["history"]
    with pytest.raises(ConfigError, match="Did you mean 'din'"):
        whyrec.evaluate(**tables, split="tail", baselines=["dinn"])
