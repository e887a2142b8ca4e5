"""The benchmarks' splits and scorer, on which every published figure rests."""

from datetime import datetime

import polars as pl
import pytest

from benchmarks import tasks
from benchmarks.scoring import by_user
from tests.helpers import table


def test_an_answer_is_new_to_a_known_user():
    early, late = datetime(2020, 1, 1), datetime(2020, 2, 1)
    rows = [("ann", "a", early), ("ann", "a", late), ("ann", "b", late), ("ann", "b", late), ("bob", "b", late)]
    files = tasks.by_time(table("user item time", *rows), late)
    assert files["data/events"].rows() == rows[:1]
    assert files["truth"].rows() == [("ann", "b")]


def test_the_last_fifth_is_held_out_and_only_its_likes_are_answers():
    rows = [("ann", f"i{day}", day, 3 if day == 8 else 5) for day in range(10)] + [("bob", "i1", 0, 5)]
    files = tasks.by_last_fifth(table("user item time rating", *rows[::-1]))
    assert files["data/events"].rows() == [*rows[:8], rows[-1]]
    assert files["truth"].rows() == [("ann", "i9")]


def test_lists_are_scored_by_rank_and_a_missing_one_scores_nothing():
    truth = table("user item", ("T1", "a"), ("T1", "b"), ("T2", "a"))
    lists = table("request item rank", ("T1", "b", "10"), ("T1", "a", "2"), ("T1", "c", "1"), ("T3", "a", "1"))
    scores = by_user(truth, lists, k=2)
    assert scores["recall"].tolist() == [0.5, 0]
    assert scores["ndcg"].tolist() == pytest.approx([0.6309 / 1.6309, 0], abs=1e-4)
    with pytest.raises(SystemExit, match="repeats an item"):
        by_user(truth, pl.concat([lists, lists]))
