"""The blend, and how a request steers it."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import whyrec
from tests.helpers import lines, scores
from whyrec.ranking.combine import Scale
from whyrec.sources.evidence import Table


@pytest.fixture
def two_weights(shop):
    """The shop, as if only popular and bought_together had earned a weight."""
    weights = {"history": {"popular": 1.0, "bought_together": 3.0}, "newcomer": {"popular": 1.0}}
    return replace(shop, engine=replace(shop.engine, blend=replace(shop.engine.blend, weights=weights)))


def ledger(model, **weights):
    return lines(model.why("c", user="bob", weights=weights).why)


def test_a_score_is_the_weight_times_the_bent_share_of_the_spread(bestsellers):
    buyers = np.array([6, 5, 4, 3, 2, 1, 0])
    expected = bestsellers.weights["newcomer"]["popular"] * np.arcsinh(buyers / np.sqrt(91 / 7))
    assert list(scores(bestsellers.recommend()).values()) == approx(expected[:6], abs=1e-5)


def test_the_floor_keeps_one_weak_match_small():
    scale, evidence = Scale("spread", floor=1.0), Table(np.float32([[0.001, 0, 0, 0]]))
    assert scale.line(evidence.values[0] * scale.standard(evidence, evidence.rms().tolist()))[0] == approx(0.001)


def test_a_request_multiplies_one_line_and_leaves_the_others(shop):
    before = ledger(shop)
    assert ledger(shop, popular=1) == before
    assert ledger(shop, popular=2.5) == approx(before | {"popular": 2.5 * before["popular"]}, abs=2e-5)
    del before["popular"]
    assert ledger(shop, popular=0) == approx(before, abs=2e-5)


def test_a_source_with_no_weight_is_not_scored(two_weights, monkeypatch):
    def refuse(*_):
        raise AssertionError("scored")

    for name, source in two_weights.engine.sources.items():
        if name not in ("popular", "bought_together"):
            monkeypatch.setattr(type(source), "score", refuse)
    assert set(ledger(two_weights)) == {"popular", "bought_together"}


def test_turning_a_source_off_turns_no_other_on(two_weights):
    assert set(ledger(two_weights, bought_together=0)) == {"popular"}


def test_a_source_with_no_weight_gets_a_stated_stand_in(shop, two_weights):
    unit = ledger(shop)["content"] / shop.weights["history"]["content"]
    assert ledger(two_weights, content=2)["content"] == approx(2 * (0.25 * 4) * unit, abs=1e-4)
    notes = two_weights.recommend(user="bob", weights={"content": 2}).notes
    assert "content earned no weight in the fit, so it starts from a stand-in of 1.00." in notes


def test_a_source_that_earned_a_weight_is_not_said_to_have_none(shop):
    assert shop.weights["history"]["taste"] > 0
    assert not any("earned no weight" in note for note in shop.recommend(weights={"taste": 2}).notes)


def test_a_spare_source_speaks_when_the_weighted_ones_know_nothing_of_the_history(two_weights):
    assert two_weights.recommend(similar_to="z").items[0] == "d"


def test_a_standing_weight_applies_until_a_request_names_the_source(shop_tables, shop):
    model = whyrec.fit(**shop_tables, weights={"popular": 0})
    assert ledger(model) == ledger(shop, popular=0)
    assert ledger(model, popular=1) == ledger(shop)


def test_weights_are_learned_and_never_negative(apps):
    assert "learned by predicting" in apps.report.validation
    for weights in apps.weights.values():
        assert min(weights.values()) >= 0 < max(weights.values())
    assert apps.weights["newcomer"]["bought_together"] == 0


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ({"popular": 0}, "Every source is turned off"),
        ({"popula": 1}, "Did you mean 'popular'"),
        ({"rising": 1}, "needs events with times"),
        ({"taste": 1}, "not among the sources asked for"),
        ({"popular": -1}, "cannot be -1"),
        ({"popular": float("nan")}, "cannot be nan"),
        ({"popular": float("inf")}, "cannot be inf"),
    ],
)
def test_a_bad_weight_is_refused(bestsellers, weights, message):
    with pytest.raises(whyrec.QueryError, match=message):
        bestsellers.recommend(weights=weights)
