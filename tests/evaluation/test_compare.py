"""Another system's lists, on the split that `evaluate` uses."""

import json

import polars as pl
import pytest

import whyrec
from whyrec.evaluation.evaluate import read_split
from whyrec.evaluation.settings import EvaluationSettings

QUICK = {"sources": ["popular"], "max_users": 30}


def best_sellers(part):
    """Every item for everyone, with what they have already."""
    counts = part.to_frame().group_by("item").agg(score=pl.col("user").n_unique())
    return part.questions.join(counts, how="cross")


def test_the_training_part_holds_no_answer_and_lists_from_it_score_as_whyrecs_own(sales):
    part, split = whyrec.training_part(sales, **QUICK), read_split(sales, None, {}, EvaluationSettings())[0]
    answers = split.outcomes.select("item", user="asker")
    assert part.to_frame().join(answers, on=["user", "item"]).is_empty() and len(part.questions) == 30
    half = answers.filter(pl.col("user").is_in(part.questions["user"][:15].implode()))
    strange = pl.DataFrame({"user": half["user"][0], "item": "no such"})
    others = {"sellers": best_sellers(part).to_pandas(), "half": pl.concat([strange, half], how="diagonal")}
    evaluation = whyrec.evaluate(sales, compare=others, **QUICK)
    assert evaluation.row("sellers").ranking == evaluation.row("most popular").ranking
    assert evaluation.row("half").ranking["ndcg"].value == pytest.approx(0.5)
    assert evaluation.row("half").blend_lead.high < 0 and evaluation.best_baseline != "half"
    assert any("is behind the other system, half" in sentence for sentence in evaluation.verdict)
    notes = " ".join(evaluation.notes)
    assert "half has no list for 15 of the 30" in notes and "lacks, such as 'no such'" in notes
    assert evaluation.to_frame().filter(name="half")["ndcg"].item() == pytest.approx(0.5)
    assert "sellers" in evaluation._repr_html_() and "sellers" in evaluation.to_html()


def test_questions_about_deals_state_needs_and_no_outcome(marketplace):
    deals = marketplace["partners"]["deals"]
    part = whyrec.training_part(deals, max_users=20)
    assert {"request", "user", "time", "country"} <= set(part.questions.columns)
    assert not {"item", "won"} & set(part.questions.columns)
    assert part.to_frame()["time"].max() < part.questions["time"].min()
    wins = part.to_frame().filter("won").group_by("item").agg(score=pl.len())
    lists = part.questions.select("request").join(wins, how="cross")
    evaluation = whyrec.evaluate(deals, max_users=20, sources=["track_record"], blend="equal", compare=lists)
    assert evaluation.row("other").ranking == evaluation.row("most wins").ranking


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"user": ["nobody"], "item": ["i1"]}, "no list for any user"),
        ({"user": ["u1"], "first": ["i1"]}, "need the columns"),
        ({"user": ["u1"], "item": ["i1"], "rank": ["top"]}, "no numbers"),
    ],
)
def test_lists_that_cannot_be_scored_are_refused_before_the_fit(sales, columns, message):
    tasks = []
    with pytest.raises(whyrec.DataError, match=message):
        whyrec.evaluate(sales, compare=pl.DataFrame(columns), progress=lambda task, *_: tasks.append(task))
    assert tasks == ["Reading"]


def test_the_command_saves_a_split_and_scores_a_file_made_from_it(sales, run, tmp_path):
    sales.write_csv(data := tmp_path / "sales.csv")
    evaluate = "evaluate sales.csv --max-users 20 --sources popular"
    assert "--compare" in run(f"{evaluate} --save-split split").out
    assert not run("fit split --sources popular -o m.whyrec").code
    assert not run("batch m.whyrec --users split/questions.parquet -o ours.csv").code
    found = json.loads(run(f"{evaluate} --compare ours.csv --json").out)
    assert [row["same_as_blend"] for row in found["rows"] if row["name"] == "ours"] == [True]
    with pytest.raises(whyrec.DataError, match="holds other files"):
        whyrec.training_part(data).write(tmp_path)
