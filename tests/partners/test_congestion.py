"""Congestion: the market's equilibrium, and its line in the ledger."""

from collections import Counter

import numpy as np
import pytest

from tests.helpers import assert_sound, lines, scores
from whyrec.errors import QueryError
from whyrec.ranking.congestion import demand, equilibrium

NEEDS = {"technology": "cloud", "country": "DE"}


def test_the_worked_case():
    affinity = np.exp((np.array([[0.9, 0.8], [0.9, 0.1]]) + 0.5) / 2)
    matches = affinity * np.outer(*equilibrium(affinity))
    np.testing.assert_allclose(matches, [[0.3844, 0.4211], [0.4282, 0.3305]], atol=5e-5)


def test_everyone_is_matched_or_spare():
    affinity = np.exp(np.random.default_rng(0).random((7, 4)))
    askers, partners = equilibrium(affinity)
    matches = affinity * np.outer(askers, partners)
    np.testing.assert_allclose(askers**2 + matches.sum(axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(partners**2 + matches.sum(axis=0), 1, atol=1e-6)


def test_everyones_favourite_is_most_in_demand():
    first, second, third = demand(np.tile([3.0, 2.0, 0.0], (5, 1)))
    assert first > second > third > 0


def test_it_is_a_ledger_line_that_adds_up(partners):
    plain = scores(partners.recommend(needs=NEEDS, k=len(partners.items)))
    result = partners.recommend(needs=NEEDS, congestion=0.5, k=5)
    assert_sound(result)
    assert len(result) == 5
    for pick in result:
        moved = lines(pick.why)["congestion"]
        assert moved < 0
        assert pick.score - moved == pytest.approx(plain[pick.item], abs=1e-4)


def test_a_batch_is_the_same_as_single_requests(partners):
    for user, result in partners.batch(partners.users[:5], needs=NEEDS, congestion=1):
        assert result.to_dict() == partners.recommend(user=user, needs=NEEDS, congestion=1).to_dict()


def test_it_spreads_a_batch_over_more_partners(partners):
    requests = {
        f"{technology} {country}": {"needs": {"technology": technology, "country": country}}
        for technology in ("cloud", "security", "analytics", "iot")
        for country in ("DE", "GB", "NL", "US", "FR", "AU")
    }
    plain, spread = (
        Counter(item for _, result in partners.answer(requests, congestion=share, k=3) for item in result.items)
        for share in (0, 1)
    )
    assert len(spread) > len(plain)
    assert max(spread.values()) < max(plain.values())


def test_a_shop_refuses_it(shop):
    with pytest.raises(QueryError, match="congestion needs a model of partners"):
        shop.recommend(user="ann", congestion=0.5)
