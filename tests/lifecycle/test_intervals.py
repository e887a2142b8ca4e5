import numpy as np
import pytest
from scipy import stats

from whyrec.lifecycle.intervals import adjusted, boundary, interval, plain_interval, standard_error
from whyrec.lifecycle.summary import period, rounded


def test_the_plain_interval_is_the_textbooks():
    # Variances of 4 and 2 in groups of 3 and 2: a standard error of sqrt(4/3 + 1).
    found = plain_interval(np.array([2.0, 4, 6]), np.array([0.0, 2]))
    assert (found.difference, found.low, found.high) == pytest.approx((3, 0.00611, 5.99389), abs=1e-5)


def test_the_boundary_is_lowest_after_four_weeks_and_rises_with_the_comparisons():
    assert boundary(28) == pytest.approx(np.sqrt((1 + 1 / 8.21) * np.log(9.21 / 0.05**2)))
    assert boundary(28) < min(boundary(7), boundary(365), boundary(28, 2))


def test_with_normal_outcomes_the_interval_is_so_many_standard_errors():
    values, treated = np.random.default_rng(0).normal(size=5000), np.arange(5000) % 10 > 0
    found, error = interval(values, treated, 3), standard_error(values[treated], values[~treated])
    assert (found.difference - found.low, found.high - found.difference) == pytest.approx((3 * error,) * 2, rel=0.05)


@pytest.mark.parametrize("control", [0.005, 0.1, 0.5])
def test_a_few_huge_accounts_bring_no_false_verdicts(control):
    dice = np.random.default_rng(1)
    values, ours, welch = dice.lognormal(0, 2.2, 400), 0, 0
    for _ in range(200):
        treated = dice.permutation(400) >= 400 * control
        ours += abs(interval(values, treated, stats.norm.ppf(0.975)).sign)
        welch += abs(plain_interval(values[treated], values[~treated]).sign)
    assert ours <= 15  # at most 10 are due, give or take 3
    assert welch > 25 or control == 0.5


def test_where_nobody_or_everybody_orders_the_interval_is_not_a_point():
    found = interval(np.ones(100), np.arange(100) >= 10, 3, unit=1)
    assert (found.low, found.difference, found.high) == (-0.45, 0, 0.45)


def test_the_past_takes_away_noise_but_not_a_huge_accounts_own_effect():
    dice = np.random.default_rng(2)
    size = np.append(dice.lognormal(0, 1, 500), 1000)
    outcome = size + dice.normal(0, 0.1, 501)
    before = adjusted(outcome, size[None], size)
    assert before[:-1].std() < 0.1 * outcome[:-1].std()
    outcome[-1] += 300
    assert adjusted(outcome, size[None], size)[-1] - before[-1] == pytest.approx(300, rel=0.01)
    assert adjusted(outcome, np.zeros((2, 501)), size).tolist() == outcome.tolist()


def test_figures_have_the_digits_that_their_interval_warrants():
    assert [rounded(value, 6400) for value in (4137.2, 912, -7290, 31, 0)] == ["4,100", "900", "−7,300", "30", "0"]
    assert (rounded(1_031_234, 40_000), rounded(0.0372, 0.05)) == ("1,031,000", "0.037")
    assert [period(days) for days in (7, 28.2, 30, 0.2)] == ["1 week", "4 weeks", "30 days", "1 day"]
