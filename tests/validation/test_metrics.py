from math import log, log2, sqrt

import numpy as np
import pytest
import pytrec_eval
from pytest import approx

from whyrec.runtime.arrays import sparse
from whyrec.validation import variety
from whyrec.validation.bootstrap import estimate, grouped_means, paired, resampled_means
from whyrec.validation.forecasts import calibration, calibration_error, chance_errors, rating_errors
from whyrec.validation.ranking_metrics import ranking_metrics


def means(lists, answers, k, catalogue=26):
    return {name: own.mean() for name, own in ranking_metrics(lists, answers, k, catalogue).items()}


def test_a_worked_list():
    assert means(["abcd"], ["bdz"], k=4, catalogue=10) == approx(
        {
            "ndcg": (1 / log2(3) + 1 / log2(5)) / (1 + 1 / log2(3) + 1 / 2),
            "hit_ratio": 1,
            "precision": 1 / 2,
            "recall": 2 / 3,
            "f1": 4 / 7,
            "accuracy": 7 / 10,
            "mrr": 1 / 2,
            "map": (1 / 2 + 2 / 4) / 3,
        }
    )


def test_the_ideal_list_is_cut_at_k_too():
    assert means(["abc"], ["abc"], k=2)["ndcg"] == approx(1)


def test_an_empty_list_counts_and_scores_nothing():
    assert means(["a", ""], ["a", "b"], k=3)["recall"] == 0.5
    assert set(means([""], ["b"], k=3).values()) == {0}


def test_figures_from_the_benchmark_scorer():
    found = means(["abcdefghijk", "xyz", "", "mnopqrstuv"], ["bek", "z", "a", "abcdefghimpv"], k=10)
    assert [found["ndcg"], found["recall"], found["hit_ratio"]] == approx([0.339, 0.4792, 0.75], abs=5e-5)


@pytest.mark.parametrize("k", [1, 5, 10])
def test_agreement_with_trec_eval(k):
    dice = np.random.default_rng(k)
    lists = [[f"i{n}" for n in dice.permutation(40)[: dice.integers(1, k + 1)]] for _ in range(200)]
    answers = [{f"i{n}" for n in dice.integers(40, size=dice.integers(1, 16))} for _ in lists]
    names = {
        "ndcg": f"ndcg_cut.{k}",
        "hit_ratio": f"success.{k}",
        "precision": f"P.{k}",
        "recall": f"recall.{k}",
        "mrr": "recip_rank",
        "map": f"map_cut.{k}",
    }
    judge = pytrec_eval.RelevanceEvaluator(
        {str(row): dict.fromkeys(right, 1) for row, right in enumerate(answers)}, set(names.values())
    )
    theirs = judge.evaluate(
        {str(row): {item: -float(at) for at, item in enumerate(own)} for row, own in enumerate(lists)}
    )
    ours = ranking_metrics(lists, answers, k, 40)
    for name, their_name in names.items():
        assert ours[name] == approx([theirs[str(row)][their_name.replace(".", "_")] for row in range(200)])


def test_variety_among_lists():
    shown = variety.exposure([np.array(own) for own in ([0, 1], [0, 2], [3, 4])], 5)
    assert variety.list_distance(shown, 3, 2) == approx(5 / 6)
    assert variety.list_distance(np.array([1, 1]), 2, 2) == 0.5  # a full list and an empty one
    assert variety.gini(np.array([2, 2, 2])) == 0
    assert variety.gini(np.array([0, 0, 0, 5])) == 0.75
    assert variety.novelty(np.array([3, 1]), np.array([3, 0]), 7) == approx((3 * 1 + 3) / 4)
    assert variety.gini(np.zeros(3)) is None


def test_diversity_and_surprise():
    sets = sparse(np.ones(7), [0, 0, 1, 1, 2, 3, 3], [0, 1, 1, 2, 3, 0, 1], (4, 4))
    lists = [np.array([0, 1, 2]), np.array([1]), np.zeros(0, int)]
    expected = [[(2 / 3 + 1 + 1) / 3, (0 + 2 / 3 + 1) / 3], [np.nan, 2 / 3], [np.nan, np.nan]]
    np.testing.assert_allclose(variety.diversity_and_surprise(sets, lists, np.array([3])), expected, 1e-6)


def test_errors_of_ratings_and_chances():
    errors = rating_errors(np.array([3.0, 4, 5]), np.array([4.0, 4, 2]), np.array([0, 0, 1]))
    assert (errors["mae"].value, errors["rmse"].value) == approx((4 / 3, sqrt(10 / 3)))
    errors = chance_errors(np.array([0.8, 0.4]), np.array([True, False]), np.arange(2))
    assert (errors["log_loss"].value, errors["brier"].value) == approx((-log(0.8 * 0.6) / 2, 0.1))
    assert np.isfinite(chance_errors(np.zeros(1), np.ones(1, bool), np.zeros(1))["log_loss"].value)


def test_calibration():
    bins = calibration(np.repeat([0.2, 0.9], 4), np.array([1, 0, 0, 0, 1, 1, 1, 0], bool))
    assert [(one.observed, one.count) for one in bins] == [(0.25, 4), (0.75, 4)]
    assert calibration_error(bins) == approx(0.1)


def test_an_interval_matches_the_normal_one():
    values = np.random.default_rng(1).normal(size=(1, 900))
    found = estimate(resampled_means(values)[0])
    assert found.high - found.low == approx(2 * 1.96 * values.std() / 30, rel=0.1)


def test_pairing_finds_a_gap_that_separate_intervals_hide():
    dice = np.random.default_rng(2)
    base = dice.random(200)
    ahead, behind, same = resampled_means(np.array([base + dice.random(200) / 50, base, base]))
    assert estimate(ahead).low < estimate(behind).high
    assert paired(ahead, behind).low > 0
    assert paired(ahead, behind).p_value < 0.001
    assert paired(behind, same).p_value == 1


def test_repeats_within_a_group_add_no_certainty():
    values = np.random.default_rng(3).random((1, 30))
    repeated = grouped_means(values.repeat(10, axis=1), np.arange(30).repeat(10))
    assert repeated == approx(resampled_means(values))
