"""Each command, as a user types it."""

import json
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from typer.main import get_command

import whyrec
from tests.helpers import baskets, table
from whyrec.cli.app import app


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "whyrec", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and not imported & {"numpy", "polars", "scipy", "numba"}
    assert all(name in done.stdout for name in ("demo", "fit", "recommend", "batch", "why"))


def test_help_lists_every_command_once_with_the_main_five_first(run):
    listed = re.findall(r"^  ([a-z][a-z-]*)  ", run("--help").out, re.MULTILINE)
    assert listed[:5] == ["demo", "fit", "recommend", "batch", "serve"]
    assert sorted(listed) == sorted(get_command(app).commands)


@pytest.mark.parametrize(("typed", "offered"), [("why", ["why", "why-not"]), ("fit sales.csv --verb", ["--verbose"])])
def test_a_shell_completes_commands_and_options(run, monkeypatch, typed, offered):
    monkeypatch.setenv("_WHYREC_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"whyrec {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    assert run("").out.split() == offered


def test_the_demo_says_its_data_is_generated_and_its_next_step_works(run):
    done = run("demo --save kept")
    assert done.code == 0 and "generated" in done.err
    assert "Acme Works" in done.out and "█" in done.out and "--diversity 0.8 brings" in done.out
    assert run(done.err.rpartition("Next: whyrec ")[2].splitlines()[0]).code == 0


def test_fit_prints_what_it_read_and_learned_and_its_next_step_works(run):
    Path("sales.csv").write_text("CustomerID,StockCode,Quantity\nu1,a,1\nu1,b,1\nu2,a,1\n,a,1\n")
    done = run("fit sales.csv -o sales.whyrec --sources popular,similar_items --verbose")
    assert done.code == 0
    for words in ("3 of 4 rows", "user = CustomerID", "left out", "Weights", "rising: it needs events with"):
        assert words in done.out
    assert done.out.count("asked for") == 1
    assert list(whyrec.load("sales.whyrec").settings) == ["popular", "similar_items"]
    assert run(done.out.rpartition("Try: whyrec ")[2]).code == 0


def test_recommend_prints_results_to_stdout_and_notes_to_stderr(run):
    done = run("recommend shop.whyrec --user ann")
    assert done.code == 0 and done.out.startswith(" 1. Brush (b)")
    assert "You chose Anvil, and 5 of the 6 users who chose it also chose this" in done.out
    assert "asked for" in done.err and "asked for" not in done.out


def test_each_level_shows_more(run):
    levels = ("score", "short", "detailed")
    score, short, detailed = (run(f"recommend shop.whyrec --user cy -k 2 --explain {x}").out for x in levels)
    assert score.count("\n") == 2 < short.count("\n") < detailed.count("\n")
    assert "█" in short and "█" not in score


def test_json_has_the_documented_shape(run):
    body = json.loads(run("recommend shop.whyrec --user ann -k 2 --json").out)
    assert body["notes"] == [] and len(body["picks"]) == 2
    pick = body["picks"][0]
    assert set(pick) == {"item", "title", "rank", "score", "reason", "reasons", "why"}
    assert all(set(entry) == {"kind", "refs", "value", "text", "facts"} for entry in pick["reasons"])
    assert (pick["item"], pick["title"], pick["rank"], pick["score"]) == ("b", "Brush", 1, pick["why"]["value"])
    total, source = pick["why"], pick["why"]["parts"][0]
    for reason, kind in [(total, "total"), (source, "source"), (source["parts"][0], "item")]:
        assert set(reason) - {"facts"} == {"kind", "ref", "value", "text", "parts"}
        assert reason["kind"] == kind


@pytest.mark.parametrize(
    ("options", "query"),
    [
        ("--history a --history Brush --dislike d", {"history": ["a", "b"], "dislikes": "d"}),
        ("--user bob --offer both --weight popular=0", {"user": "bob", "offer": "both", "weights": {"popular": 0}}),
        ("--similar-to d --exclude e", {"similar_to": "d", "exclude": "e"}),
        ("--only c --only d", {"only": ["c", "d"]}),
        ("--where category=food --where category=plants", {"where": {"category": ["food", "plants"]}}),
        ("--where 'weight<=30' --where 'category!=food'", {"only": ["d", "e"]}),
        ("--attribute region=north --share region", {"only": ["a", "c", "e"]}),
        ("--cap category=1", {"only": ["a", "d", "f"]}),
        ("--boost e=2", {"rules": [{"rule": "boost", "items": "e", "by": 2}]}),
        ("--pin f --pin e", {"rules": [{"rule": "pin", "items": ["f", "e"]}]}),
    ],
)
def test_options_mean_what_the_library_means(run, shop, options, query):
    body = json.loads(run(f"recommend shop.whyrec --json {options}").out)
    assert body["picks"] and body["picks"] == shop.recommend(**query).to_dict()["picks"]


def test_why_gives_one_ledger_and_says_when_the_item_is_not_listed(run, shop):
    assert json.loads(run("why shop.whyrec Chisel --user ann --json").out) == shop.why("c", user="ann").to_dict()
    done = run("why shop.whyrec a --user ann")
    assert done.code == 0 and "Anvil" in done.out and "already has" in done.err


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("out.csv", pl.read_csv),
        ("out.tsv", lambda path: pl.read_csv(path, separator="\t")),
        ("out.jsonl", pl.read_ndjson),
        ("out.parquet", pl.read_parquet),
    ],
)
def test_batch_writes_every_users_list(run, shop, name, read):
    done = run(f"batch shop.whyrec -k 2 -o {name}")
    assert (done.code, done.out) == (0, "")
    written = read(name)
    assert written.columns == ["user", "item", "title", "rank", "score", "reason"]
    picks = [(user, pick) for user in shop.users for pick in shop.recommend(user=user, k=2)]
    assert written.rows() == [(user, p.item, p.title, p.rank, p.score, p.reason) for user, p in picks]


@pytest.mark.parametrize("content", ["user\nbob\nann\nbob\n", "bob\nann\n", "note,CustomerID\nx,bob\ny,ann\n"])
def test_batch_takes_a_file_of_users(run, content):
    Path("some.csv").write_text(content)
    assert run("batch shop.whyrec --users some.csv -k 1 -o out.csv").code == 0
    assert pl.read_csv("out.csv")["user"].to_list() == ["bob", "ann"]


def test_titles_stay_text(run):
    titles = {"a": "[/bold] [red]:smile:", "b": "\x1b[2Jwiped\u202e", "c": "=SUM(A1:A9)"}
    model = whyrec.fit(events=baskets("me:x u1:x,a,b,c"), items=table("item title", *titles.items()))
    model.save("odd.whyrec")
    shown = run("recommend odd.whyrec --user me").out
    assert titles["a"] in shown and "wiped" in shown
    assert not {"\x1b", "\u202e"} & set(shown + run("why odd.whyrec wiped --user me").err)
    picks = json.loads(run("recommend odd.whyrec --user me --json").out)["picks"]
    assert {pick["item"]: pick["title"] for pick in picks} == titles
    run("batch odd.whyrec -o out.csv")
    assert pl.read_csv("out.csv").filter(item="c")["title"].to_list() == ["'=SUM(A1:A9)"]


def test_evaluate_draws_the_curve_of_the_dae_models(run, marketplace):
    marketplace["apps"]["events"].write_csv("installs.csv")
    Path("quick.toml").write_text('blend = "equal"\n[dae_settings]\nsamples = 60\nepochs = 1\nmodels = ["hot"]\n')
    done = run("evaluate installs.csv --config quick.toml --sources popular --dae blend --max-users 20 --json")
    assert [curve["name"] for curve in json.loads(done.out)["tradeoff"]["curves"]][:2] == ["exposure", "dae"]
