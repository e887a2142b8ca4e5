"""Each source against numbers worked by hand, or by plain dense algebra."""

from math import log, sqrt

import numpy as np
import pytest
from pytest import approx
from scipy.sparse import csr_array

from tests.helpers import baskets, learn, raw_scores, sentences, table
from whyrec.sources.factorise import factorise
from whyrec.sources.strongest_links import Steps, strongest_links

OWNED = baskets("u1:a,b u2:a,b u3:a,b,c u4:a,c u5:a,d u6:b,c")
MATRIX = np.array([[1, 1, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0], [1, 0, 1, 0], [1, 0, 0, 1], [0, 1, 1, 0]], float)


def vector(source, **query):
    return np.array(list(raw_scores(source, **query).values()))


def ease(matrix, ridge, dropout):
    gram = matrix.T @ matrix
    inverse = np.linalg.inv(gram + np.diag(ridge + dropout * gram.diagonal()))
    return np.eye(len(gram)) - inverse / inverse.diagonal()


def test_popular_counts_each_person_once():
    source = learn("popular", events=baskets("u1:a,a,a,a,b u2:b u3:b"))
    assert raw_scores(source) == {"a": 1, "b": 3}
    assert sentences(source, "b") == ["3 users chose this"]


def test_popular_halves_with_each_half_life():
    events = table("user item day", ("u1", "a", 0), ("u2", "a", 10), ("u3", "b", 20))
    assert raw_scores(learn("popular", {"half_life_days": 10}, events=events)) == {"a": 0.75, "b": 1}


def test_rising_is_recent_takers_against_the_usual_share():
    early = [(f"u{n}", "old", 0) for n in range(6)]
    late = [("v0", "old", 100), *((f"v{n}", "new", 100) for n in range(3))]
    source = learn("rising", {"days": 7, "prior": 1}, events=table("user item day", *early, *late))
    # 4 of the 10 events are recent, so 1.2 are expected of new and 2.8 of old.
    assert raw_scores(source) == approx({"new": log(4 / 2.2), "old": log(2 / 3.8)})
    assert sentences(source, "new") == ["3 users chose this in the last week, 2.5 times its usual share"]


def test_well_rated_is_the_damped_margin_over_the_average():
    rows = [("u1", "a", 5), ("u2", "a", 5), ("u3", "a", 4), ("u1", "b", 2)]
    source = learn("well_rated", {"prior": 1}, events=table("user item rating", *rows))
    assert raw_scores(source) == approx({"a": (14 - 3 * 4) / 4, "b": (2 - 4) / 2})
    assert sentences(source, "a") == ["Rated 4.7 of 5 by 3 people, where the average is 4.0"]


def test_bought_together_is_ease():
    source = learn("bought_together", {"ridge": 2, "dropout": 0.5}, events=OWNED)
    links = ease(MATRIX, 2, 0.5)
    assert vector(source, history=["a", "c"]) == approx(links[0] + links[2], abs=1e-6)
    assert vector(source, history="a", dislikes="c") == approx(links[0] - links[2], abs=1e-6)
    # 3 of the 5 who chose a chose b, which is below b's usual rate and so no support.
    said = sentences(source, "b", user="u5")[0]
    assert said.startswith("You chose a") and "3 of the 5" not in said


def test_bought_together_is_ease_across_several_blocks_of_the_inverse():
    matrix = np.random.default_rng(0).random((60, 300)) < 0.2
    events = table("user item", *((f"u{u}", f"i{i:03}") for u, i in np.argwhere(matrix)))
    source = learn("bought_together", {"ridge": 5, "dropout": 0}, events=events)
    np.testing.assert_allclose(source.head_links, ease(matrix.astype(float), 5, 0), atol=1e-5)


def test_bought_together_regresses_a_tail_item_on_the_items_taken_with_it():
    source = learn("bought_together", {"ridge": 2, "dropout": 0, "head": 2}, events=OWNED)
    # c was taken with a and b; d only with a, by 1 of its 5 takers.
    expected = [0, ease(MATRIX[:, :2], 2, 0)[0, 1], ease(MATRIX[:, :3], 2, 0)[0, 2], 1 / (5 + 2)]
    assert vector(source, history="a") == approx(expected, abs=1e-6)


@pytest.mark.parametrize("head", [1, 8])
def test_bought_together_is_damped_ease_in_the_head_and_beyond(head):
    owned = (np.random.default_rng(0).random((40, 8)) < 0.5).astype(float)
    settings = {"ridge": 3, "dropout": 0.5, "damping": 0.6, "head": head}
    source = learn("bought_together", settings, events=events_of(owned))
    damped = owned * owned.sum(axis=1, keepdims=True).clip(1) ** -0.3
    expected = ease(damped / np.sqrt(np.mean(damped[damped > 0] ** 2)), 3, 0.5)[0]
    in_tail = np.isin(np.arange(8), source.head, invert=True) | (head == 8)
    assert vector(source, history="i0")[in_tail] == approx(expected[in_tail], abs=1e-5)


def events_of(owned):
    return table("user item", *((f"u{user}", f"i{item}") for user, item in np.argwhere(owned)))


def test_the_graph_filter_is_a_polynomial_in_the_normalised_graph():
    source = learn("graph_filter", events=OWNED)
    normal = MATRIX / np.sqrt(MATRIX.sum(axis=1))[:, None] / np.sqrt(takers := MATRIX.sum(axis=0))
    spectrum, basis = np.linalg.eigh(normal.T @ normal)
    links = basis * (spectrum**2 * (1 + 8 * (1 - spectrum) ** 2)) @ basis.T * (takers / takers[:, None]) ** 0.4
    np.fill_diagonal(links, 0)
    assert source.links.toarray() == approx(links.clip(0), abs=1e-5)


def test_softmax_factors_learn_which_way_a_path_runs_and_barely_move_for_one_more_user():
    rows = [(f"u{user}", f"i{(user + step) % 30:02}", step) for user in range(600) for step in range(4)]
    source = learn("softmax_factors", {"memory": 1}, events=table("user item day", *rows))
    scores = raw_scores(source, history="i10")
    assert scores["i11"] > max(scores["i09"], scores["i20"]) + 1
    more = table("user item day", ("a", "i03", 0), ("a", "i04", 1), *rows)
    assert raw_scores(learn("softmax_factors", {"memory": 1}, events=more), history="i10") == approx(scores, abs=0.2)


def test_rising_weighs_its_windows_with_either_sign():
    rows = [("u1", "staple", 0), ("u1", "staple", 80), ("u2", "staple", 80), ("u3", "once", 0), ("u4", "once", 80)]
    source = learn("rising", {"weights": {"again": -2}}, events=table("user item day", *rows))
    # One of the four takers came back, so half a taker is expected to for each item.
    assert raw_scores(source) == approx({"staple": -2 * log(2 / 1.5), "once": -2 * log(1 / 1.5)})
    # Both of its takers are recent, so it would be false to say that fewer than usual were.
    assert sentences(source, "staple") == ["How demand for this has moved over time counts against it"]


def test_similar_items_is_the_shrunk_cosine():
    source = learn("similar_items", {"shrink": 1, "damping": 0}, events=OWNED)
    expected = {"a": 0, "b": 3 / (sqrt(5 * 4) + 1), "c": 2 / (sqrt(5 * 3) + 1), "d": 1 / (sqrt(5) + 1)}
    assert raw_scores(source, history="a") == approx(expected)


def test_similar_users_vote_by_closeness_and_nobody_is_their_own_neighbour():
    source = learn("similar_users", {"sharpness": 2}, events=baskets("me:a,x u1:a,b u2:a,c,d u3:e"))
    rare, common = log(1 + 4 / 1), log(1 + 4 / 3)
    second = (common + rare) / (common + 2 * rare)  # u2's squared cosine, against u1's
    expected = {"a": 1 + second, "b": 1, "c": second, "d": second, "e": 0, "x": 0}
    assert raw_scores(source, user="me") == approx(expected)


def test_similar_users_quotes_how_many_neighbours_took_the_item():
    source = learn("similar_users", events=OWNED)
    assert sentences(source, "b", user="u5") == ["3 of the 4 users most like you chose this"]


def test_taste_folds_the_asker_in_by_the_normal_equations():
    source = learn("taste", {"factors": 3, "ridge": 0.5, "confidence": 4}, events=OWNED)
    factors, liked = source.factors.astype(float), np.array([1.0, 0, 1, 0])
    confidence = np.diag(1 + 4 * liked)
    taste = np.linalg.solve(factors.T @ confidence @ factors + 0.5 * np.eye(3), factors.T @ confidence @ liked)
    assert (factors @ taste)[[0, 2]].min() > 0.8
    assert vector(source, history=["a", "c"]) == approx(factors @ taste, abs=1e-5)


def test_factors_converge_to_a_fixed_point_of_exact_least_squares():
    def solve(liked, fixed):
        systems = ((fixed.T * (1 + 4 * row), row) for row in liked)
        return np.array([np.linalg.solve(left @ fixed + np.eye(2), left @ row) for left, row in systems])

    items = factorise(csr_array(4 * MATRIX.astype(np.float32)), 2, 1.0, 200)
    assert np.abs(items).max() > 0.1
    np.testing.assert_allclose(solve(MATRIX.T, solve(MATRIX, items)), items, atol=1e-3)


def test_comes_next_runs_forward_in_time_only():
    rows = [(user, item, day) for user in ("u1", "u2", "u3") for day, item in enumerate("abc")]
    source = learn("comes_next", {"shrink": 0}, events=table("user item day", *rows))
    # Three times over, b follows (a: 1, b: 0) and c follows (a: √½, b: 1). The penalty triples the diagonal.
    both = np.linalg.solve(3 * np.array([[3 * 1.5, sqrt(0.5)], [sqrt(0.5), 3]]), [3 * sqrt(0.5), 3])
    assert raw_scores(source, history="a") == approx({"a": 0, "b": 1 / 4.5 / 4**0.3, "c": both[0] / 4**0.3})
    assert raw_scores(source, history="c") == {"a": 0, "b": 0, "c": 0}
    assert sentences(source, "b", history="a") == ["You chose a, and 3 users who chose it later chose this"]


def test_content_is_the_cosine_of_rarity_weighted_features():
    rows = [("a", "red", "round"), ("b", "red", "flat"), ("c", "red", "round"), ("d", "blue", "tall")]
    source = learn("content", events=baskets("u1:a"), items=table("item colour shape", *rows))
    red, round_ = log(4 / 3), log(4 / 2)
    assert raw_scores(source, user="u1") == approx({"a": 1, "b": red / np.hypot(red, round_), "c": 1, "d": 0})
    assert sentences(source, "c", user="u1") == ["You chose a, and this shares shape round and colour red with it"]


def test_demographic_is_a_groups_share_beyond_the_expected():
    users = table("user region", *((f"{side[0]}{n}", side) for side in ("north", "south") for n in range(4)))
    events = baskets("n0:a n1:a n2:a n3:b s0:b s1:b s2:c s3:c")
    source = learn("demographic", {"prior": 1}, events=events, users=users)
    north = {"attributes": {"region": "north"}}
    assert raw_scores(source, **north) == approx({"a": (3 - 1.5) / (4 + 1), "b": 0, "c": 0})
    assert not any(raw_scores(source, attributes={"region": "south"}).values())  # two are no crowd
    said = "3 of the 4 users in north chose this, 2.0 times the usual rate"
    assert sentences(source, "a", **north) == [said]


@pytest.mark.parametrize(
    ("size", "count", "density"), [(12, 1, 0.3), (12, 4, 0.3), (12, 50, 0.3), (2500, 7, 0.3), (2500, 7, 0.05)]
)
def test_strongest_links_match_brute_force_with_ties_to_the_lower_column(size, count, density):
    dice = np.random.default_rng(count)
    left, right = ((dice.random(shape) < density).astype(np.float32) for shape in [(size, 9), (9, size)])
    rows, columns = dice.integers(1, 3, (2, size)).astype(np.float32)
    dense = left @ right / (np.outer(rows, columns) + 1)
    np.fill_diagonal(dense, 0)
    np.put_along_axis(dense, np.argsort(-dense, axis=1, kind="stable")[:, count:], 0, axis=1)
    links = strongest_links(csr_array(left), csr_array(right), count, rows, columns, 1)
    np.testing.assert_allclose(links.toarray(), dense, rtol=1e-6)


def test_strongest_links_take_steps_to_earlier_rows_of_one_user():
    dice, closeness = np.random.default_rng(0), np.float32([1, 0.5, 0.25])
    left, right = ((dice.random(shape) < 0.3).astype(np.float32) for shape in [(12, 40), (40, 12)])
    user, time, ones = np.sort(dice.integers(5, size=40, dtype=np.int32)), dice.integers(6, size=40) * 1.0, np.ones(12)
    steps = sum(close * np.eye(40, k=-gap) for gap, close in enumerate(closeness, 1))
    dense = left @ (steps * (user[:, None] == user) * (time[:, None] > time)) @ right
    np.fill_diagonal(dense, 0)
    links = strongest_links(csr_array(left), csr_array(right), 12, ones, ones, steps=Steps(user, time, closeness))
    assert dense.any()
    np.testing.assert_array_equal(links.toarray(), dense)
