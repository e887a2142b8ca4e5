import json

import numpy as np
import pytest
from typer.testing import CliRunner

import whyrec
from tests.helpers import assert_adds_up, assert_sound, learn, table
from whyrec.cli.app import app

WORKED = {"u": {"a": 5, "b": 3}, "v": {"a": 4, "c": 2}, "w": {"b": 1, "c": 5}}
CAMPS = {
    **{f"fan{n}": {"alien": 5, "blade": 5, "dull": 3, "emma": 1} for n in range(4)},
    **{f"foe{n}": {"alien": 1, "blade": 1, "dull": 3, "emma": 5} for n in range(4)},
    **{f"kid{n}": {"dull": 3, "frozen": 2 + n} for n in range(4)},
    "loner": {"rare": 5, "dull": 3},
}


def events(ratings):
    rows = [(user, item, rating) for user, own in ratings.items() for item, rating in own.items()]
    return table("user item rating", *rows)


def exact_moves(ratings):
    """The user-to-user matrix, straight from its definition."""
    moves = np.zeros((len(ratings), len(ratings)))
    for row, own in enumerate(ratings.values()):
        for item, rating in own.items():
            weights = np.array([5 - abs(rating - other[item]) if item in other else 0 for other in ratings.values()])
            moves[row] += weights / weights.sum() / len(own)
    return moves


@pytest.fixture(scope="module")
def camps():
    return whyrec.fit(events=events(CAMPS), sources=["walks"])


def test_the_worked_example():
    assert exact_moves(WORKED)[0] == pytest.approx([0.5903, 0.2222, 0.1875], abs=1e-4)
    source = learn("walks", {"stop": 0.2, "walks": 50_000}, events=events(WORKED))
    everyone = np.ones(3, bool)
    starts = source.starts(np.array([0]), np.array([5.0]), everyone)
    assert starts.toarray()[0] == pytest.approx([0.5556, 0.4444, 0], abs=1e-4)
    assert source.closeness(starts, everyone) == pytest.approx([0.4007, 0.3770, 0.2223], abs=5e-3)


def test_the_worked_predictions():
    # Three of each user change no share of the visits, and make crowds large enough to use.
    tripled = {f"{user}{n}": own for user, own in WORKED.items() for n in range(3)}
    settings = {"walks": {"stop": 0.2, "walks": 20_000, "formula": "plain"}}
    model = whyrec.fit(events=events(tripled), sources=["walks"], settings=settings, blend="equal")
    found = [model.predict_rating(item, ratings={"a": 5}) for item in "bc"]
    assert [one.rating for one in found] == pytest.approx([3.9531, 4.7793], abs=0.01)
    assert {one.basis for one in found} == {"walks"}


def test_walks_converge_on_the_exact_matrix():
    dice = np.random.default_rng(0)
    ratings = {f"u{n}": {f"i{i}": int(dice.integers(1, 6)) for i in dice.choice(9, 4, False)} for n in range(8)}
    exact = np.linalg.inv(np.eye(8) - 0.7 * exact_moves(ratings))
    errors = [
        np.abs(learn("walks", {"stop": 0.3, "walks": count}, events=events(ratings)).visits.toarray() - exact).mean()
        for count in (100, 1600, 25_600)
    ]
    assert errors[0] > 2.5 * errors[1] > 2.5**2 * errors[2]  # 4 times less, in the long run
    assert errors[2] < 0.005


def test_the_stored_visits_are_bounded_and_keep_their_sum():
    crowd = events({f"u{n}": {"hit": 1 + n % 5} for n in range(300)})
    few, all_ = (learn("walks", {"kept": kept}, events=crowd).visits for kept in (10, 300))
    assert few.nnz == 3000 < all_.nnz
    np.testing.assert_allclose(few.sum(axis=1), all_.sum(axis=1), rtol=1e-5)
    np.testing.assert_allclose(few.diagonal(), all_.diagonal())


def test_one_rating_gives_a_list_and_predictions(camps):
    fan, foe = (camps.recommend(ratings={"alien": rating}) for rating in (5, 1))
    assert (fan.items[0], foe.items[0]) == ("blade", "emma")
    assert foe[0].reason == "You rated alien 1 of 5, which leads to people who liked this"
    assert_sound(fan)
    found = camps.predict_rating("blade", ratings={"alien": 5, "emma": 1})
    assert found.rating > camps.predict_rating("blade", ratings={"alien": 1, "emma": 5}).rating + 0.5
    assert {part.ref for part in found.why.walk() if part.kind == "item"} == {"alien", "emma"}
    assert_adds_up(found.why)


def test_the_erased_and_small_crowds_do_not_count(camps):
    fewer = camps.with_overlay(whyrec.Overlay(erased=frozenset(f"fan{n}" for n in range(4))))
    assert "blade" not in fewer.recommend(ratings={"alien": 5}).items
    assert fewer.predict_rating("blade", ratings={"alien": 5}).stars == {1: 4}
    assert fewer.ask_about().items == ["frozen"]
    lone = camps.predict_rating("rare", ratings={"dull": 3})
    assert (lone.basis, lone.rating) == ("means", pytest.approx(3, abs=0.2))
    assert "rests on averages" in lone.notes[0]


def test_stated_ratings_are_a_history_like_any_other(camps):
    assert "alien" not in camps.recommend(ratings={"alien": 3}).items
    assert camps.recommend(user="foe0", ratings={"alien": 5, "blade": 5}, offer="both").items[0] in ("alien", "blade")
    assert camps.recommend(ratings={"alien": 5, "emma": 4}, without=["emma"]) == camps.recommend(ratings={"alien": 5})
    assert camps.what_if({"dislikes": ["alien"]}, ratings={"alien": 5}).after.items[0] == "emma"


def test_questions_divide_people_and_reach_different_ones(camps):
    asked = camps.ask_about(k=6)
    assert asked.items == ["alien", "blade", "emma", "frozen"]  # all agree on dull, and one person knows rare
    assert [pick.score for pick in asked] == pytest.approx([32 / 13, 16 / 13, 8 / 13, 5 / 13], abs=1e-4)
    assert "62% of people have rated it" in asked[0].reason
    assert "4 of the 6 asked for" in asked.notes[0]
    assert_sound(asked)
    assert camps.ask_about(ratings={"alien": 5, "blade": 4, "emma": 2}).items == ["frozen"]
    assert camps.ask_about(exclude=["alien"], k=1).items == ["blade"]


def test_the_commands(camps, tmp_path):
    camps.save(path := str(tmp_path / "camps.whyrec"))

    def run(command, *options):
        return CliRunner().invoke(app, [command, path, *options], catch_exceptions=False).stdout

    expected = camps.predict_rating("blade", ratings={"alien": 4.5}).to_dict()
    assert json.loads(run("predict", "blade", "--rating", "alien=4.5", "--json")) == expected
    assert "You rated alien 4.5 of 5" in run("predict", "blade", "--rating", "alien=4.5")
    assert "alien leads to people who liked this" in run("recommend", "--rating", "alien=5")
    assert json.loads(run("ask-about", "-k", "2", "--json")) == camps.ask_about(k=2).to_dict()


def test_what_cannot_support_walks_is_told_why(camps, shop, shop_tables):
    with pytest.raises(whyrec.DataError, match="needs ratings"):
        whyrec.fit(**shop_tables, sources=["walks"])
    with pytest.raises(whyrec.QueryError, match="fitted without ratings"):
        shop.recommend(ratings={"a": 4})
    with pytest.raises(whyrec.QueryError, match="no ratings"):
        shop.ask_about()
    with pytest.raises(whyrec.QueryError, match="Give 1 to 5"):
        camps.recommend(ratings={"alien": 7})
    assert "no ratings of the asker's" in camps.predict_rating("alien").notes[0]


def test_raters_who_hold_no_surprise_are_not_said_to_rate_higher():
    events = table("user item rating", *((f"u{user}", item, 5) for user in range(4) for item in "ab"))
    guess = whyrec.fit(events=events, sources=["walks"]).predict_rating("b", ratings={"a": 5})
    assert guess.why.parts[-1].text.endswith("who put it about as expected")
