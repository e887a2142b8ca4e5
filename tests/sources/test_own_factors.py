"""A model from `implicit` as a source. The conformance suite checks its ledger."""

import numpy as np
import polars as pl
import pytest
from implicit.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix

import whyrec

pytestmark = pytest.mark.filterwarnings("ignore:OpenBLAS is configured")
BLEND = {"sources": ["popular"], "holdout": "tail"}


def train(matrix):
    als = AlternatingLeastSquares(8, regularization=3, alpha=5, iterations=4, random_state=0, num_threads=1)
    als.fit(matrix, show_progress=False)
    return als


@pytest.fixture(scope="module")
def matrix():
    """Three kinds of user, each with its own third of the items."""
    alike = np.arange(120)[:, None] % 3 == np.arange(60) % 3
    return csr_matrix(np.random.default_rng(0).random(alike.shape) < np.where(alike, 0.4, 0.04), dtype=np.float32)


@pytest.fixture(scope="module")
def als(matrix):
    return train(matrix)


@pytest.fixture(scope="module")
def alone(matrix, als):
    return whyrec.fit(matrix, factors=als, sources=["own_factors"])


def test_alone_it_gives_the_lists_of_implicit_for_a_user_or_a_bare_history(matrix, als, alone):
    theirs = als.recommend(np.arange(120), matrix, N=5, recalculate_user=True)[0]
    assert alone.recommend_all(range(120), k=5)["item"].to_list() == theirs.ravel().tolist()
    assert alone.recommend(history=matrix[7].indices, k=5).items == [str(item) for item in theirs[7]]


def test_a_saved_model_holds_nothing_of_a_user_who_is_erased(matrix, als, tmp_path):
    users = [f"person-{at}" for at in range(120)]
    model = whyrec.fit(matrix, user_ids=users, factors=als, **BLEND)
    model.without_users(["person-77"]).save(tmp_path / "m.whyrec")
    stored = (tmp_path / "m.whyrec").read_bytes()
    assert b"person-77" not in stored and als.user_factors[77].tobytes() not in stored
    asked = {"user": "person-3", "rank_by": "own_factors"}
    assert whyrec.load(tmp_path / "m.whyrec").recommend(**asked).items == model.recommend(**asked).items


def test_trained_factors_have_no_say_in_their_weight(matrix):
    """The matrix itself, as factors, knows every held-out answer."""
    noise = np.random.default_rng(1).normal(size=(60, 120))
    knowing, blind = (whyrec.fit(matrix, factors=own, **BLEND) for own in (matrix.T.toarray(), noise))
    assert knowing.weights == blind.weights and knowing.weights["history"]["own_factors"] > 0
    assert knowing.report.hit_rates == blind.report.hit_rates
    assert "stood in" in knowing.report.reading.notes[-1]


def test_a_function_learns_from_the_earlier_part_first_and_earns_its_own_weight(matrix):
    sizes = []

    def counted(likes, item_ids):
        sizes.append((likes.nnz, len(item_ids)))
        return train(likes)

    good = whyrec.fit(matrix, factors=counted, **BLEND).weights["history"]["own_factors"]
    noise = whyrec.fit(matrix, factors=lambda likes: np.random.default_rng(1).normal(size=(60, 8)), **BLEND)
    assert sizes[0][0] < matrix.nnz and sizes[1:] == [(matrix.nnz, 60)]
    assert good > 3 * noise.weights["history"]["own_factors"]


def test_an_evaluation_leaves_trained_factors_out_and_tests_a_function(matrix, als):
    asked = {"sources": ["popular"], "max_users": 20}
    left = whyrec.evaluate(matrix, factors=als, **asked)
    assert "own_factors" not in left.weights["history"] and "factors were left out" in left.notes[0]
    assert whyrec.evaluate(matrix, factors=train, **asked).row("without own_factors").blend_lead.low > 0
    with pytest.raises(whyrec.ConfigError, match="function that trains"):
        whyrec.evaluate(matrix, factors=als, sources=["own_factors"])


def test_factors_follow_their_ids_and_a_sensitive_item_is_no_evidence(shop_tables):
    biases, vectors = np.zeros(5), np.array([[0, 1], [1, 0], [1, 0], [0, 1], [1, 0]])
    given = {"factors": (biases, vectors), "item_ids": ["e", "d", "c", "b", "a"], "sensitive": {"items": ["c"]}}
    model = whyrec.fit(**shop_tables, **given, sources=["own_factors"])
    assert model.recommend(history=["a"]).items == ["d"] and model.recommend(history=["b"]).items == ["e"]
    assert not model.engine.sources["own_factors"].factors[model.items.index("c")].any()
    assert any("1 of the 6 items with events have no factors" in note for note in model.report.reading.notes)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"factors": np.ones((2, 3))}, "Give their ids"),
        ({"factors": np.ones((3, 3)), "item_ids": ["a", "b"]}, "not the users'"),
        ({"factors": np.ones((2, 3)), "item_ids": [0, 1]}, "None of the `item_ids`"),
        ({"factors": np.full((2, 3), np.nan), "item_ids": ["a", "b"]}, "NaN"),
        ({"factors": lambda likes: AlternatingLeastSquares()}, "not fitted"),
        ({"factors": pl.DataFrame({"id": [7, 8], "f": [0.1, 0.2]}), "item_ids": ["a", "b"]}, "without the ids"),
        ({"factors": lambda likes: None}, "returned a NoneType"),
        ({"factors": lambda likes: np.ones((3, 2))}, "a row for each column"),
        ({"sources": ["own_factors"]}, "as `factors`"),
    ],
)
def test_factors_that_cannot_serve_are_told_why(given, message):
    with pytest.raises(whyrec.WhyrecError, match=message):
        whyrec.fit(pl.DataFrame({"user": [*"xxyy"], "item": [*"abab"]}), **given)
