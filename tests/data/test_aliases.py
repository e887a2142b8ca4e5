"""The alias table: what is proposed, how it is read, and that fits and queries honour it."""

import csv

import pytest

import whyrec
from tests.data.reading_helpers import read_folder
from whyrec.data.aliases import read_aliases, write_aliases
from whyrec.data.likenesses import alike

TRADES = {f"{name} Construction": 1 for name in ("Oak", "Elm", "Ash", "Fir", "Yew")}


@pytest.mark.parametrize(
    "other",
    ["BIRCH-SYSTEMS", "BirchSystems", "The Birch Systems Co., L.L.C.", "Bírch Systems, continued", "Birch Sytsems"],
)
def test_spellings_of_one_firm_are_proposed(other):
    assert [set(group) for group in alike({"Birch Systems": 10, other: 1}, slips=True)] == [{"Birch Systems", other}]


@pytest.mark.parametrize(
    ("usual", "rare"),
    [
        ("Hansen Paving", "Hanson Paving"),
        ("Daniel Smith", "Daniela Smith"),
        ("ABC Construction", "ABD Construction"),
        ("Birch", "Birch Systems"),
        ("Acme GmbH", "Acme Ltd"),
        ("Studio 4", "Studio 5"),
        ("Drum 5 gal", "Drum .5 gal"),
        ("Pipe 1 2", "Pipe 12"),
        ("Grade A", "Grade A-"),
        ("Visual C++", "Visual C#"),
        ("jo.ann@x.org", "joann@x.org"),
        ("abC12x", "ABC12X"),
    ],
)
def test_like_names_stay_apart(usual, rare):
    assert alike({**TRADES, usual: 50, rare: 1}, slips=True) == []


def test_a_slip_needs_evidence():
    assert alike({"Camblin Steel": 3, "Camlin Steel": 3}, slips=True) == []
    assert alike({"Marlton Steel": 30, "Marston Steel": 30, "Marton Steel": 1}, slips=True) == []
    assert alike({**TRADES, "Oak Constructoin": 1}, slips=True) == [["Oak Construction", "Oak Constructoin"]]


def test_the_table_is_inert_and_survives_a_spreadsheet(tmp_path):
    names = {"=Equal Inc": "=Equal", "'=quoted": "'s Gravenhof", "May 5": "@Home; Café", "TRUE": "-Dash"}
    path = tmp_path / "aliases.csv"
    write_aliases(path, [(spelling, name, 1, "") for spelling, name in names.items()])
    rows = list(csv.reader(path.read_text("utf-8-sig").splitlines()))
    assert all(cell.startswith("'") for row in rows[1:] for cell in row[:2])
    assert read_aliases(tmp_path, path.name) == names
    with path.open("w", encoding="cp1252", newline="") as file:
        csv.writer(file, delimiter=";").writerows([*rows, ["Rejected", "", "", ""], ["", "", "", ""]])
    assert read_aliases(tmp_path, path.name) == names


def test_a_table_with_every_row_deleted_merges_nothing(tmp_path):
    write_aliases(tmp_path / "aliases.csv", [])
    assert read_aliases(tmp_path, "aliases.csv") == {}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("spelling,name\nA,B\nB,C\n", "chain: 'A' -> 'B' -> 'C'"),
        ("spelling,name\nA,B\nB,A\n", "circle: 'A' -> 'B' -> 'A'"),
        ("spelling,name\nA,B\nA,C\n", "two names, 'B' and 'C'"),
        ("spelling,name\n7,8\n", "under maps"),
        ("old,new\nA,B\n", "needs the columns 'spelling' and 'name'"),
    ],
)
def test_faults_in_the_table(tmp_path, table, message):
    (tmp_path / "aliases.csv").write_text(table)
    with pytest.raises(whyrec.DataError, match=message):
        read_aliases(tmp_path, "aliases.csv")


TABLES = {
    "aliases": "spelling,name\nBirch Inc,Birch\nACME,Acme\nCloudPro,Cloud Pro\n",
    "deals": "partner,account,product,won\nBirch,Acme,Cloud Pro,1\nBirch Inc,ACME,CloudPro,0\nLarch,Zeta,Edge,1\n",
    "items": "partner,offers\nBirch Inc,CloudPro;Edge\nLarch,Edge;Hub\n",
    "products": "product,series\nCloud Pro,Cloud\nEdge,Metal\n",
}
SETTINGS = {"aliases": "aliases.csv", "deals": {"lookups": [{"file": "products.csv", "on": "product"}]}}


def test_every_table_lookup_list_and_filter_honours_aliases(tmp_path):
    deals = SETTINGS["deals"] | {"filters": [{"column": "product", "keep": "CloudPro"}]}
    data = read_folder(tmp_path, TABLES, **SETTINGS | {"deals": deals})
    assert (
        data.deals.select("item", "user", "product", "series").rows() == [("Birch", "Acme", "Cloud Pro", "Cloud")] * 2
    )
    assert data.items.rows()[0] == ("Birch", ["Cloud Pro", "Edge"])


def test_a_saved_model_answers_to_any_spelling(tmp_path):
    read_folder(tmp_path, TABLES)
    whyrec.fit(tmp_path, config=SETTINGS, sources=["expertise"]).save(tmp_path / "m.whyrec")
    model = whyrec.load(tmp_path / "m.whyrec")
    assert list(model.items) == ["Birch", "Larch"]
    asked = [("ACME", "cloudpro"), ("Acme", "Cloud Pro")]
    one, other = ([(p.item, p.score) for p in model.recommend(user=u, needs={"product": n})] for u, n in asked)
    assert one == other and one[0][0] == "Birch" and one[0][1] > 0

    changed = model.with_overlay(whyrec.Overlay(hidden={"Birch Inc"}, erased={"ACME"}))
    assert "Birch" not in [pick.item for pick in changed.recommend(needs={"product": "Edge"})]
    with pytest.raises(whyrec.QueryError, match="no user"):
        changed.recommend(user="Acme")


def test_an_item_is_marked_sensitive_by_any_spelling(tmp_path):
    assert read_folder(tmp_path, TABLES, **SETTINGS, sensitive={"items": ["Birch Inc"]}).marks.items == ["Birch"]


def test_a_title_is_found_by_any_spelling(tmp_path):
    read_folder(tmp_path, {"events": "user,item\nu,1\nv,2\n", "items": "item,title\n1,Birch Inc\n2,Larch\n"})
    (tmp_path / "aliases.csv").write_text(TABLES["aliases"])
    items = whyrec.fit(tmp_path, aliases="aliases.csv", sources=["popular"]).engine.corpus.items
    assert items.title(items.place("Birch Inc")) == "Birch"
