"""`--need`, `batch --requests` and `chances`."""

import json
import shlex
import sys
from pathlib import Path

import polars as pl
import pytest

import whyrec
from tests.partners.partner_data import DEALS
from whyrec.cli import main


@pytest.fixture(scope="module")
def model():
    return whyrec.fit(deals=DEALS)


@pytest.fixture
def run(model, tmp_path, monkeypatch, capsys):
    """Writes `in.csv` beside the model `m`, then gives a command's exit code, output and one-line notes."""
    monkeypatch.chdir(tmp_path)
    model.save("m")

    def run(command, table=""):
        Path("in.csv").write_text(table)
        monkeypatch.setattr(sys, "argv", ["whyrec", *shlex.split(command)])
        monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # Typer replaces it
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return stop.value.code or 0, out, " ".join(err.split())

    return run


def test_needs_on_the_command_line(run, model):
    _, out, _ = run("recommend m --need work=paving --need work=bridges --as-of 2024-01-04 --json")
    expected = model.recommend(needs={"work": ["paving", "bridges"]}, as_of="2024-01-04")
    assert json.loads(out) == expected.to_dict()


def test_a_batch_equals_its_requests_one_by_one(run, model):
    table = "request,time,county,work\n007,,Kent,paving;bridges\nb,2024-01-03,Kent,\n"
    assert run("batch m --requests in.csv -o out.csv", table)[0] == 0
    lists = pl.read_csv("out.csv", schema_overrides={"request": pl.String})
    assert lists.columns == ["request", "item", "title", "rank", "score", "reason"]
    queries = {
        "007": {"needs": {"county": "Kent", "work": ["paving", "bridges"]}},
        "b": {"needs": {"county": "Kent"}, "as_of": "2024-01-03"},
    }
    for name, query in queries.items():
        expected = [(pick.item, pick.score, pick.reason) for pick in model.recommend(**query)]
        assert lists.filter(request=name).select("item", "score", "reason").rows() == expected


def test_a_batch_goes_on_past_unseen_values_and_counts_them(run):
    code, _, err = run("batch m --requests in.csv -o out.csv", "request,county\na,Kemt\nb,Kemt\nc,Kent\n")
    assert code == 0
    assert set(pl.read_csv("out.csv")["request"]) == {"a", "b", "c"}
    assert err.count("Kemt") == 1 and "2 lists" in err


def test_a_batch_goes_on_past_a_company_that_is_new(run):
    code, _, err = run("batch m --requests in.csv -o out.csv", "request,user,county\na,newco,Kent\nb,,Kent\n")
    assert code == 0, err
    assert "newco" in err


@pytest.mark.parametrize(
    ("command", "table", "words"),
    [
        ("batch m --requests", "request,conty\na,Kent\n", "county"),
        ("batch m --requests", "county,work\nKent,paving\n", "'request'"),
        ("batch m --requests", "request,county\na,Kent\na,Essex\n", "several rows"),
        ("batch m --requests", "request,time\na,soon\n", "date"),
        ("chances m", "county,work\nKent,paving\n", "partner"),
        ("chances m", "item,colour\nash,red\n", "no field"),
    ],
)
def test_a_faulty_file_is_one_message_and_no_output(run, command, table, words):
    code, _, err = run(f"{command} in.csv -o out.csv", table)
    assert code == 2 and words in err
    assert not Path("out.csv").exists()


def test_chances_takes_a_deals_rows_as_rivals_and_never_reads_the_outcome(run, model):
    table = "deal,item,county,won\nx,ash,Kent,1\nx,ash,Kent,0\nx,cedar,Kent,0\ny,newco,Essex,1\n"
    code, _, err = run("chances m in.csv -o out.csv", table)
    assert code == 0 and "not used: won" in err
    for deal, item, county, _, chance, baseline in pl.read_csv("out.csv").iter_rows():
        expected = model.win_chance(item, needs={"county": county}, rivals=["ash", "cedar"] * (deal == "x"))
        assert (chance, baseline) == (expected.chance, expected.baseline)
