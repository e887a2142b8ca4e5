"""From a call list with a control group to its report, on the sample's wholesaler."""

import json
import zipfile
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest

import whyrec
from whyrec.experiment import group_of, held_back

START = datetime(2025, 11, 1)
CALLS = "batch w.whyrec --by owner -k 2 --purpose all --workers 1"


@pytest.fixture(scope="module")
def tables(marketplace):
    """With ids that show in any file."""
    tables = marketplace["wholesale"]
    return tables | {name: tables[name].with_columns(user="acct" + pl.col("user")) for name in ("events", "users")}


@pytest.fixture(scope="module")
def model(tables):
    earlier = tables["events"].filter(pl.col("time") < START)
    return whyrec.fit(**tables | {"events": earlier}, sources=["popular", "similar_items", "reorder"])


@pytest.fixture
def batch(run, model):
    model.save("w.whyrec")

    def batch(command):
        code, _, error = run(command)
        assert code == 0, error
        return error

    return batch


def read(path):
    return pl.read_csv(path, infer_schema=False)


def everything_in(path):
    if path.suffix != ".xlsx":
        return path.read_text()
    with zipfile.ZipFile(path) as book:
        return "".join(book.read(name).decode() for name in book.namelist())


def test_the_whole_loop(batch, run, tables, model):
    batch(f"{CALLS} -o calls --briefs briefs --briefs-top 10 --experiment autumn --control 0.3")
    assigned, usual = read("autumn.assignments.csv"), model.call_list(by="owner", k=2, purpose="all").to_frame()
    assert assigned.columns[:3] == ["user", "group", "time"] and set(assigned["time"]) == {"2025-11-01"}
    columns = ["user", "item", "purpose", "owner"]
    assert assigned.select(columns).equals(usual.select(columns))

    seen = "".join(everything_in(file) + file.name for folder in ("calls", "briefs") for file in Path(folder).iterdir())
    names = dict(tables["users"].select("user", "name").iter_rows())
    groups = dict(assigned.select("user", "group").iter_rows())
    assert 10 < list(groups.values()).count("control") < 30 and "autumn" not in seen
    assert all((user in seen) == (names[user] in seen) == (group == "treated") for user, group in groups.items())

    calls = assigned.filter(group="treated").unique("user", keep="first")
    won = calls.select("user", "item", time=datetime(2025, 11, 5), quantity=10, price=50.0)
    pl.concat([tables["events"], won], how="vertical_relaxed").write_csv("later.csv")
    found = json.loads(run("effect autumn.assignments.csv later.csv --weeks 4 --json --report effect.html").out)
    effects = {own["outcome"]: own for own in found["effects"]}
    assert (found["verdict"], found["experiment"], found["groups"][0]["planned_share"]) == ("more", "autumn", 0.3)
    assert all(effects[name]["low"] < true < effects[name]["high"] for name, true in (("revenue", 500), ("rest", 0)))
    assert {own["by"] for own in found["splits"]} == {"purpose", "owner", "size"}
    assert found["headline"] in Path("effect.html").read_text()
    tables["events"].write_csv("same.csv")
    assert json.loads(run("effect autumn.assignments.csv same.csv --json").out)["verdict"] == "unclear"


def test_a_plain_batch_is_the_usual_one_without_the_control_group(batch):
    batch("batch w.whyrec -k 2 --workers 1 -o usual.csv")
    batch("batch w.whyrec -k 2 --workers 1 -o held.csv --experiment autumn")
    usual, assigned = read("usual.csv"), read("autumn.assignments.csv")
    assert assigned.select("user", "item").equals(usual.select("user", "item"))
    assert assigned["group"].to_list() == [group_of(user, "autumn", held_back(0.1)) for user in usual["user"]]
    assert read("held.csv").equals(usual.filter(assigned["group"] == "treated"))


def test_the_table_grows_and_control_accounts_rest_like_the_others(batch, run):
    first = f"{CALLS} --top 20 --experiment autumn --control 0.5 -o week-1.csv"
    batch(first)
    before = read("autumn.assignments.csv")
    batch(first)
    assert read("autumn.assignments.csv").equals(before)
    told = batch(f"{CALLS} --top 20 --experiment autumn --previous week-1.csv -o week-2.csv")
    after = read("autumn.assignments.csv")
    assert after[: before.height].equals(before) and after["user"].n_unique() == 40
    assert set(after["planned_share"]) == {"0.5"} and f"{read('week-1.csv')['user'].n_unique()} accounts rest" in told

    for options, words in {
        "--experiment autumn --control 0.2 -o x.csv": "began with --control 0.5",
        "--experiment spring --assignments autumn.assignments.csv -o x.csv": "belongs to the experiment autumn",
        "--experiment spring --assignments week-1.csv -o x.csv": "no table of assignments",
        "--experiment spring --assignments data/s.csv -o data": "must not see the assignments",
        "--experiment spring --control 10 -o x.csv": "control cannot be 10",
        "--experiment ../up -o x.csv": "will not do as a name",
        "--control 0.1 -o x.csv": "belongs to an experiment",
        "--experiment spring --open-deals -o x.csv": "not requests or deals",
    }.items():
        code, _, error = run(f"batch w.whyrec --by owner -k 1 --workers 1 {options}")
        assert code == 2 and words in error, options
    assert read("autumn.assignments.csv").equals(after) and not Path("x.csv").exists()


def test_an_erased_person_leaves_the_table(batch, run, model):
    batch(f"{CALLS} --top 20 --experiment autumn --control 0.5 -o week-1.csv")
    before = read("autumn.assignments.csv")
    first, second = before["user"].unique(maintain_order=True)[:2]
    assert f"{before.filter(user=first).height} assignment" in run(f"forget w.whyrec {first}").out
    assert read("autumn.assignments.csv").equals(before.filter(pl.col("user") != first))
    # A table that no marker leads to loses them with the next list.
    model.without_users([second]).call_list(top=5, experiment="autumn", control=0.5).write("week-2.csv")
    assert second not in Path("autumn.assignments.csv").read_text()


def test_an_experiment_goes_on_in_another_folder_and_after_a_spreadsheet(batch, model):
    for folder in "abc":
        Path(folder).mkdir()
    batch(f"{CALLS} --top 20 --experiment autumn --control 0.5 -o a/list.csv")
    saved = read("a/autumn.assignments.csv").with_columns(
        pl.col("group").str.to_titlecase(), time=pl.lit("11/1/2025"), planned_share=pl.lit("50%")
    )
    saved.write_csv("a/autumn.assignments.csv", separator=";")
    model.call_list(top=20, k=2, purpose="all", experiment="autumn", previous="a/list.csv").write("b/list.csv")
    whole = read("b/autumn.assignments.csv")
    assert whole["user"][: saved.height].equals(saved["user"]) and set(saved["user"]).isdisjoint(
        whole["user"][saved.height :]
    )
    assert whole["user"].n_unique() == 40 and set(whole["planned_share"]) == {"50%", "0.5"}
    # With no earlier list to go by, the model leads to the share.
    assert "To keep one table" in batch(f"{CALLS} --top 10 --experiment autumn -o c/list.csv")
    assert set(read("c/autumn.assignments.csv")["planned_share"]) == {"0.5"}


def test_other_lists_own_up_to_control_accounts_and_accounts_can_leave_them_out(batch):
    batch(f"{CALLS} --top 6 -o trial.csv --briefs briefs")
    told = batch(f"{CALLS} --top 6 --experiment autumn --control 0.5 -o week-1.csv --briefs briefs")
    control = set(read("autumn.assignments.csv").filter(group="control")["user"])
    assert control and f"also holds {len(control)} older page" in told and "holds back" not in told
    warning = f"This names {len(control)} of the accounts that the experiment autumn holds back"
    for command in (f"{CALLS} -o x.csv", "batch w.whyrec -k 1 --workers 1 -o x.csv", "accounts w.whyrec -o all.csv"):
        assert warning in batch(command)
    assert "holds back" not in batch("accounts w.whyrec --assignments autumn.assignments.csv -o rest.csv")
    assert set(read("all.csv")["user"]) - set(read("rest.csv")["user"]) == control
