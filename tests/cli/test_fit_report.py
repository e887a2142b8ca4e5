"""What `whyrec fit` says of its work."""

from pathlib import Path

import polars as pl

import whyrec


def two_camps():
    """Each of 60 customers ends with the one item of their camp that they lack. Camp b is the smaller."""
    rows = []
    for user in range(60):
        camp = "a" if user < 40 else "b"
        rows += [(f"u{user}", f"{camp}{(user + step) % 5}", f"2026-03-{step + 1:02}") for step in range(5)]
    return pl.DataFrame(rows, ["user", "item", "time"], orient="row")


def test_the_model_is_compared_with_best_sellers():
    model = whyrec.fit(events=two_camps(), sources=["popular", "similar_items"], holdout="tail")
    # The best sellers are all of camp a, so they miss each of camp b's 20.
    assert model.report.hit_rates == {"lists": {"k": 3, "questions": 60, "model": 1.0, "baseline": 40 / 60}}


def test_the_report_is_short_unless_more_is_asked_for(run):
    two_camps().write_csv("camps.csv")
    Path("camps.csv").write_text(Path("camps.csv").read_text() + ",a1,2026-03-02\n")
    command = "fit camps.csv -o camps.whyrec --sources popular,similar_items --holdout tail"
    short = run(command).out
    assert len(short.splitlines()) <= 12 and "Not fitted" not in short
    for words in ("no user (1)", "from 2026-03-01 to 2026-03-05", "100%, against 67%", "A column of prices would"):
        assert words in short
    assert "Not fitted" in run(f"{command} --verbose").out
