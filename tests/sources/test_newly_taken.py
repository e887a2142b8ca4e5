"""First-time takers, against numbers worked by hand."""

from pytest import approx

import whyrec
from tests.helpers import learn, raw_scores, sentences, table

# Five users. Two have bought bread since day 0, and three first tried jam on day 20.
ROWS = [
    *((user, "bread", day) for user in ("u1", "u2") for day in (0, 20)),
    *((user, "jam", 20) for user in ("u3", "u4", "u5")),
]


def scored(rows, half_life_days):
    return learn("newly_taken", {"half_life_days": half_life_days}, events=table("user item day", *rows))


def test_only_the_first_time_counts_over_the_share_left_to_win():
    source = scored(ROWS, 10)
    assert raw_scores(source) == approx({"bread": 2 * 0.25 / (1 - 2 / 8), "jam": 3 / (1 - 3 / 8)})


def test_without_ageing_every_taker_counts_once():
    assert raw_scores(scored(ROWS, 0)) == approx({"bread": 2 / (1 - 2 / 8), "jam": 3 / (1 - 3 / 8)})


def test_the_reason_counts_recent_first_times():
    source = scored([*ROWS, ("u1", "jam", 0), ("u1", "jam", 20)], 3.5)
    assert sentences(source, "jam") == ["3 users chose this for the first time in the last week"]


def test_it_needs_repeats_to_differ_from_popular():
    model = whyrec.fit(events=table("user item day", ("u1", "a", 0), ("u2", "b", 9)), sources=["popular"])
    assert model.engine.unfitted["newly_taken"] == "it needs items that people take again"
