import json

import numpy as np
import pytest

import whyrec
from whyrec.explain.styles.lime import SLOW_SAMPLES
from whyrec.explain.surrogate import closeness, lime

TRUTH = np.array([3.0, -2, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0.5])


def sizes(reason):
    return {part.ref: part.facts["size"] for part in reason.retelling.parts}


@pytest.mark.parametrize("shape", ["set", "table"])
@pytest.mark.parametrize("most", [4, 10, None])
def test_a_linear_scorer_is_recovered(shape, most):
    (found,) = lime(lambda kept: kept @ TRUTH + 7, len(TRUTH), shape=shape, most=most)
    assert found.weights == pytest.approx(TRUTH, abs=0.02)
    assert found.intercept == pytest.approx(7, abs=0.02)
    assert found.fit > 0.999


def test_the_kernels_on_worked_numbers():
    one_of_four = np.array([[True, False, False, False]])
    assert closeness(one_of_four, "set") == pytest.approx(np.exp(-2))  # a distance of 50, a width of 25
    assert closeness(one_of_four, "table") == pytest.approx(np.exp(-3 / 1.5**2 / 2))


def test_each_variant_is_scored_once_and_a_seed_repeats():
    seen = []
    lime(lambda kept: seen.append(len(kept)) or kept.sum(axis=1), 3, shape="table")
    assert seen == [8]
    first, again, other = (lime(lambda kept: np.sqrt(kept.sum(axis=1)), 9, seed=seed)[0] for seed in (1, 1, 2))
    assert first.weights.tolist() == again.weights.tolist() != other.weights.tolist()


def test_the_style_names_what_the_ledger_rests_on_and_changes_no_score(apps):
    asked = {"history": apps.items[:4], "k": 3}
    told = apps.recommend(**asked, style="lime")
    assert [pick.score for pick in told] == [pick.score for pick in apps.recommend(**asked)]
    assert told.to_dict() == apps.recommend(**asked, style="lime").to_dict()
    json.dumps(told.to_dict(), allow_nan=False)
    assert all(part.approximate and part.value == 0 for part in told[0].why.retelling.walk())
    lead = told[0].why.retelling.parts[0].ref
    assert apps.why(told[0].item, **asked, without=[lead]).score < told[0].score


def test_a_remote_gets_reasons_from_a_bounded_number_of_calls(apps):
    calls, (cause, target, *others) = [], apps.items[:14]

    def remote(question):
        calls.append(question)
        has = cause in [entry["item"] for entry in question["history"]]
        return {"items": [{"item": target, "score": 0.1 + has}, {"item": apps.items[-1], "score": 2}]}

    off = dict.fromkeys(apps.engine.sources, 0)
    model = apps.with_remote("net", remote, weight=1, timeout=30)
    result = model.recommend(history=[cause, *others], weights=off, only=[target], style="lime")
    assert sizes(result[0].why) == {cause: pytest.approx(0.5, abs=0.1)}
    assert len(calls) <= SLOW_SAMPLES + 1


def test_a_remote_is_asked_without_each_attribute(shop):
    def remote(question):
        return {"items": [{"item": "z", "score": 1 if question["attributes"] else 0.1}, {"item": "f", "score": 1}]}

    model = shop.with_remote("net", remote, weight=1, timeout=30)
    told = model.why("z", user="new", weights=dict.fromkeys(shop.engine.sources, 0), style="lime")
    assert sizes(told.why) == {"region=south": pytest.approx(0.9, abs=0.02)}


def test_a_remote_that_starts_failing_is_not_taken_for_evidence(shop):
    answers = [{"items": [{"item": "z", "score": 1}]}]
    model = shop.with_remote("net", lambda question: answers.pop(), timeout=30)
    retold = model.recommend(history=["a", "b"], only=["z"], style="lime")[0].why.retelling
    assert "Too few variants" in retold.text and not retold.parts


def test_needs_are_varied(partners):
    deals = partners.engine.corpus.deals.attributes
    needs = {field: deals.exact(0, field)[:1] for field in deals.fields[:3]}
    named = sizes(partners.recommend(needs=needs, k=1, style="lime")[0].why)
    assert named and set(named) <= {f"{field}={values[0]}" for field, values in needs.items() if values}


def test_hidden_items_are_not_named(shop):
    assert "c" in sizes(shop.why("d", user="cy", style="lime").why)
    hiding = shop.with_overlay(whyrec.Overlay(hidden=frozenset("c")))
    assert "Chisel" not in json.dumps(hiding.why("d", user="cy", style="lime").why.retelling.to_dict())


@pytest.mark.parametrize("asked", [{}, {"similar_to": "a"}])
def test_a_request_with_nothing_to_vary_says_what_it_needs(shop, asked):
    with pytest.raises(whyrec.QueryError, match="needs a history, attributes or needs"):
        shop.recommend(**asked, style="lime")


def test_a_batch_goes_on_past_a_user_with_nothing_to_vary(bestsellers):
    assert all(pick.why.retelling for _, result in bestsellers.batch(style="lime") for pick in result)
