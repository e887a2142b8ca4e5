"""`whyrec inspect` and `whyrec init`."""

import json
import tomllib
from pathlib import Path

import polars as pl
import pytest

import whyrec
from whyrec.data.schema import TABLES
from whyrec.model.fit import prepare
from whyrec.model.toml_text import assignment, comment

SALES = """Quarterly sales

Customer,Product,Date,Note
Acme,Lamp,2026-01-05,"two
lines"
,Desk,2026-01-06,x
ACME Inc.,Desk,2026-01-07,y

Acme,Sofa,2026-01-08,z
Zeta,,2026-01-09,x
"""


def write(folder, **tables):
    Path(folder).mkdir(exist_ok=True)
    for name, content in tables.items():
        Path(folder, f"{name}.csv").write_text(content, encoding="utf-8")


def assert_read_alike(one, other):
    assert all(getattr(one, name).equals(getattr(other, name)) for name in TABLES)
    assert one.attributes == other.attributes


def test_inspect_gives_lines_joins_duplicates_and_sources(run):
    write("own", events=SALES, items="Product,Room\nLamp,Hall\nDesk,Study\nDesk,Study\n", spare="a,b\n1,2\n")
    found = json.loads(run("inspect own --json").out)
    assert found["tables"][0]["lines"] == {"empty row": [8], "no user": [6], "no item": [10]}
    assert found["tables"][1]["lines"] == {"repeated id": [4]}
    assert found["columns"]["events"][2]["span"] == ["2026-01-05", "2026-01-08"]
    assert (found["joins"][0]["target"], found["joins"][0]["examples"]) == ("items", ["Sofa"])
    assert [each["spelling"] for each in found["duplicates"][0]["spellings"]] == ["Acme", "ACME Inc."]
    assert found["sources"]["popular"] is None and "links" in found["sources"]["social"]
    assert found["unread_files"] == ["spare.csv"]
    assert "left out: no user (1), line 6" in run("inspect own").out


def test_a_lookup_that_misses_and_its_mending(tmp_path):
    deals = "partner,product,won,region\nA,CloudPro,1,N\nB,CloudPro,0,S\nB,Edge,1,N\n"
    write(tmp_path, deals=deals, products="product,series\nCloud Pro,C\nEdge,E\n")
    section = {"lookups": [{"file": "products.csv", "on": "product"}], "filters": [{"column": "region", "keep": "N"}]}
    found = whyrec.inspect(tmp_path, config={"deals": section})
    assert (found.joins[0].examples, found.joins[0].unmatched_rows) == (["CloudPro"], 2)
    assert found.duplicates[0].name == "Cloud Pro"
    assert found.tables[0].lines == {"region is not N": [3]}


def test_one_name_under_two_ids_is_reported_from_frames():
    users = pl.DataFrame({"user": ["1", "2", "3"], "name": ["Acme", "ACME Inc", "Zeta"]})
    found = whyrec.inspect(events=pl.DataFrame({"user": ["1", "2"], "item": ["a", "b"]}), users=users)
    assert [each.titles for each in found.namesakes] == [{"1": "Acme", "2": "ACME Inc"}]


@pytest.mark.parametrize(
    ("events", "problem"),
    [
        ("user,item,date,email\na,Lamp,01/02/2026,a@x.org\nb,Desk,03/04/2026,b@x.org\n", "date_order"),
        ("Who,item,phone\na,Lamp,a@x.org\nb,Desk,b@x.org\n", "columns.user"),
    ],
)
def test_both_help_when_the_reading_stops(run, events, problem):
    write("own", events=events)
    inspected = run("inspect own")
    assert inspected.code == 2 and "Lamp, Desk" in inspected.out and problem in inspected.err
    assert problem in run("init own").err
    text = Path("own/whyrec.toml").read_text()
    assert tomllib.loads(text) == {} and problem in text and "# [events]" in text
    assert "a@x.org" not in text + inspected.out


def test_the_written_config_reads_alike_and_keeps_settings(run):
    Path("start.toml").write_text(
        'sources = ["popular"]\n[signals.kinds]\nview = 0.1\n[[events.filters]]\ncolumn = "user"\ndrop = ["x"]\n'
    )
    assert run("init data --config start.toml -o elsewhere").code == 0
    before, after = (prepare("data", config, {}) for config in ("start.toml", "elsewhere/whyrec.toml"))
    assert_read_alike(before[0], after[0])
    assert (after[1].sources, after[1].signals) == (before[1].sources, before[1].signals)
    assert after[1].events.filters == before[1].events.filters and after[1].events.columns


def test_the_written_kinds_keep_the_forms_of_dates_and_flags(tmp_path):
    write(tmp_path, events="user,item,Due date,Gift\na,x,21.03.2026,TRUE\nb,y,22.03.2026,False\n")
    before = prepare(tmp_path, None, {})[0]
    whyrec.init(tmp_path)
    assert_read_alike(before, prepare(tmp_path, None, {})[0])


def test_odd_column_names_stay_text(tmp_path):
    write(tmp_path, export='user,item,"a ""b"" = 1 # \\n",[x].y\nu,i,"p\nsources = 1",\x1b[31m\nv,j,q,r\n')
    before = prepare(tmp_path / "export.csv", None, {})[0]
    written = whyrec.init(tmp_path / "export.csv")
    assert "\x1b" not in written.config.read_text()
    assert_read_alike(before, prepare(tmp_path / "export.csv", None, {})[0])


@pytest.mark.parametrize("text", ['"\\', "a\nb = 1", "\x7f\x00\u202e", "é😀", "'''", ""])
def test_any_text_survives_toml(text):
    assert tomllib.loads("\n".join([*comment(text), assignment(text, [{text: text}], text)])) == {text: [{text: text}]}


def test_nothing_is_merged_or_replaced_unasked(run):
    write("own", events=SALES)
    config, aliases = Path("own/whyrec.toml"), Path("own/aliases.csv")
    assert run("init own").code == 0
    assert prepare("own", None, {})[0].events["user"].n_unique() == 2
    config.write_text(config.read_text().replace("# aliases =", "aliases ="))
    assert prepare("own", None, {})[0].events["user"].unique().to_list() == ["Acme"]

    edited = config.read_text(), aliases.read_bytes()
    assert "--force" in run("init own").err and config.read_text() == edited[0]
    write("own", events=SALES + "acme,Lamp,2026-01-10,x\n")
    assert run("init own --force").code == 0 and aliases.read_bytes() == edited[1]
    assert pl.read_csv("own/aliases-2.csv")["spelling"].to_list() == ["acme", "ACME Inc."]


def test_a_place_that_cannot_be_written(run):
    refused = run("init data -o shop.whyrec/inside")
    assert refused.code == 2 and "Give -o" in refused.err


def test_lines_name_their_file_if_there_are_several(tmp_path):
    write(tmp_path, **{"events-1": "user,item\na,x\nb,y\n", "events-2": "user,item\nc,x\n,y\n"})
    found = whyrec.inspect(tmp_path)
    assert (found.tables[0].lines, found.unread_files) == ({"no user": ["events-2.csv:3"]}, [])


def test_a_file_that_is_only_named_like_a_table(tmp_path):
    write(tmp_path, events="user,item\na,x\n", links="item,url\nq,y\n")
    assert whyrec.inspect(tmp_path).unread_files == ["links.csv"]
    write(tmp_path, links="user,url\na,y\n")
    assert "file = []" in whyrec.inspect(tmp_path).problem
    assert whyrec.inspect(tmp_path, config={"links": {"file": []}}).unread_files == ["links.csv"]


def test_a_flag_settles_a_column_and_init_writes_it_down(run):
    Path("x.csv").write_text("Who,What,Why\na,Lamp,p\nb,Desk,q\n")
    assert "--column user=" in run("inspect x.csv").err
    flags = "--column user=Who --column item=What"
    assert "user = Who, item = What" in run(f"fit x.csv -o x.whyrec --sources popular {flags}").out
    assert run(f"init x.csv {flags}").code == 0 and run("inspect x.csv").code == 0
    assert "goes on the left" in run("inspect x.csv --column Who=user").err


def test_flags_settle_dates_and_numbers(run):
    Path("x.csv").write_text("user;item;date;price\na;Lamp;01/02/2026;1.200\n")
    assert "--date-order day-first" in run("inspect x.csv").err
    assert run("init x.csv --date-order month-first --decimal ,").code == 0
    assert [column.span[:1] for column in whyrec.inspect("x.csv").columns["events"][2:]] == [["2026-01-02"], ["1200"]]


def test_the_files_of_a_batch_use_the_words_of_the_data(run):
    rows = [f"T{n},{['Hull', 'Oban'][n % 2]},p{n % 2},{['Piers', 'Roads'][n % 3 > 0]},1\n" for n in range(12)]
    Path("bids.csv").write_text("Tender no,Harbour,Supplier,Work,Won\n" + "".join(rows))
    assert run("fit bids.csv -o bids.whyrec --column user=Harbour").code == 0
    lists = []
    for header in ("request,user", "Tender no,Harbour", "Request ID,Acheteur"):
        Path("asked.csv").write_text(f"{header},Work\nquay,Oban,Piers\n")
        assert run("batch bids.whyrec --requests asked.csv -o lists.csv").code == 0
        lists.append(Path("lists.csv").read_text())
    assert lists[0] == lists[1] == lists[2]
