from typing import get_args

import numpy as np
import pytest
from scipy.sparse import csr_array

import whyrec
from tests.helpers import assert_sound, table
from whyrec.explain.styles.cases import Cases, Number, Symbols
from whyrec.query import Precedent

METHODS = get_args(Precedent)


def numbers(rows, query, agrees, harder):
    columns = np.array([*rows, query], float).T
    return Cases([Number(*each) for each in zip(columns, harder, strict=True)], np.array(agrees, bool))


def test_the_published_breathalyser_case():
    """Kilograms and units. The query and the first two cases are published; the others set the ranges."""
    cases = numbers([(82, 2.6), (73, 5.2), (100, 1), (60, 14), (50, 20)], (82, 2.9), [1, 1, 1, 0, 0], (-1, 1))
    alike = Symbols(csr_array(np.ones((6, 1))))  # all male, after a full meal
    cases = Cases([*cases.attributes, alike], cases.agrees)
    assert (cases.support, cases.nearest_hit, cases.precedent("eor")) == (1, 0, 1)


def test_the_kleor_variants_differ():
    cases = numbers([(-1, 0), (10, 11), (10, 8), (4, 4), (10, 10)], (0, 0), [1, 1, 1, 1, 0], (1, 1))
    assert [cases.precedent(method) for method in ("sim_miss", "global_sim", "attr_sim")] == [1, 2, 3]


def test_a_miss_beside_the_nearest_hit_is_not_over_the_boundary():
    assert numbers([(3,), (4,), (-6,)], (0,), [1, 0, 0], (1,)).nearest_miss == 2


@pytest.mark.parametrize("method", METHODS)
def test_the_nearest_hit_is_the_fallback(method):
    assert numbers([(-5,), (-1,), (np.nan,)], (0,), [1, 1, 1], (1,)).precedent(method) == 1


DEALS = table(
    "deal user item won day county size",
    ("d0", "secret", "ash", True, 0, "Essex", 1234),
    *((f"k{at}", f"c{at}", "ash", False, 400 + at, "Kent", 9000 + at) for at in range(3)),
    *((f"e{at}", f"c{at}", "birch", False, 410 + at, "Essex", 300) for at in range(3)),
    ("d1", "loner", "cedar", True, 420, "Rutland", 777),
    ("d2", "c0", "birch", True, 800, "Kent", 1000),
)
SIZES = (100, 110, 1000, 120, 8000, 9000, 9500)
NEEDS = {"county": "Kent", "size": 1000}


@pytest.fixture(scope="module")
def model():
    return whyrec.fit(deals=DEALS, sources=["track_record"])


def told(model, item="ash", **query):
    return model.why(item, **{"style": "precedents", "needs": NEEDS, **query}).why.retelling


def test_a_harder_deal_that_they_won(model):
    retold = told(model)
    assert retold.text == "In 2024 they won a larger deal in a county they knew less well"
    assert [part.text for part in retold.parts] == [
        "Size: about 1200 then, 1000 now",
        "County: Essex, with 0 deals behind them then; they have 3 now for Kent",
        "Nearest miss: in 2025 they lost a larger deal in Kent",
        "They won none of their 3 most similar deals",
    ]


def test_the_partners_losses_say_which_way_is_harder():
    rows = [("ash", size > 4000 or size == 1000, day, "Kent", size) for day, size in enumerate(SIZES)]
    retold = told(whyrec.fit(deals=table("item won day county size", *rows)), needs={"county": "Kent", "size": 2000})
    assert retold.text == "In 2024 they won a smaller, harder-to-win deal in Kent, when they knew Kent less well"


def test_only_the_asker_is_identified(model):
    assert not any(word in repr(told(model).to_dict()) for word in ("secret", "d0", "1234"))
    assert "Rutland" not in repr(told(model, "cedar").to_dict())
    assert not told(model, "cedar", needs={"county": "Rutland"}).parts
    own = told(model, "cedar", user="loner")
    assert own.text == "In 2025 they won a smaller deal of yours in Rutland"
    assert own.parts[0].facts["then"] == 777


def test_a_sensitive_field_is_not_compared():
    discreet = whyrec.fit(deals=DEALS, sources=["track_record"], sensitive={"attributes": ["county"]})
    retold = told(discreet, needs={"size": 1000})
    assert retold.text == "In 2024 they won a larger deal"
    with pytest.raises(whyrec.QueryError, match="county"):
        told(discreet)


def test_later_deals_and_erased_companies_do_not_count(model):
    assert told(model, "birch").parts
    assert told(model, "birch", as_of="2026-01-01").text == "No precedent: they have won no deals on record"
    assert not told(model.with_overlay(whyrec.Overlay(erased=frozenset({"secret"})))).parts


@pytest.mark.parametrize("method", METHODS)
def test_every_method_on_a_marketplace(partners, method):
    deals = partners.engine.corpus.deals.attributes
    needs = {name: deals.exact(0, name) for name in deals.fields}
    result = partners.recommend(needs=needs, style="precedents", precedent=method)
    assert_sound(result)
    assert result.items == partners.recommend(needs=needs).items
    assert result[0].why.retelling.facts["method"] == method
    assert "they won a" in result[0].reason


def test_what_it_needs(model, shop):
    with pytest.raises(whyrec.QueryError, match="needs past deals"):
        shop.recommend(user="ann", style="precedents")
    with pytest.raises(whyrec.QueryError, match="State a need in one of county, size"):
        model.recommend(style="precedents")
    with pytest.raises(whyrec.QueryError, match="Set `style` to precedents"):
        model.recommend(needs=NEEDS, precedent="eor")
    with pytest.raises(whyrec.QueryError, match="sim_miss"):
        told(model, precedent="best")
