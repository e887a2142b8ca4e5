"""What the columns and rows of each table come to mean."""

from datetime import datetime
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tests.data.reading_helpers import notes, read_folder, read_one
from whyrec.data.config import DataConfig
from whyrec.data.read import read
from whyrec.data.sensitive import is_sensitive
from whyrec.errors import DataError

EVENTS = "user,item\na,x\n"
HEADER = "InvoiceNo,StockCode,Description,Quantity,CustomerID,Country,Range,Channel\n"
LINES = [
    "1,K1,Kettle,2,501.0,Peru,Kitchen,web\n",
    "1,L2,Lamp,1,501.0,Peru,Lighting,web\n",
    "1,L2,Lamp,1,501.0,Peru,Lighting,web\n",
    "2,K1,Big kettle,-1,501.0,Peru,Kitchen,phone\n",
    "3,L2,Desk lamp,5,502.0,Chile,Lighting,shop\n",
    "4,P,Postage,1,502.0,Chile,,web\n",
    "5,K1,,1,,Chile,Kitchen,web\n",
    "6,K1,,1,502.0,Chile,Kitchen,web\n",
]


def test_a_flat_file_is_split_into_events_users_and_items(tmp_path: Path) -> None:
    data = read_one(tmp_path, HEADER + "".join(LINES), not_products=[])
    assert data.users.rows() == [("501", "Peru"), ("502", "Chile")]
    assert data.items.rows() == [("K1", "Big kettle", "Kitchen"), ("L2", "Lamp", "Lighting"), ("P", "Postage", None)]
    assert data.attributes["events"] == {"Channel": "category"}
    assert sorted(data.events["quantity"]) == [-1, 1, 1, 1, 1, 2, 5]
    events = data.reading.tables[0]
    assert (events.rows_read, events.rows_kept, events.left_out) == (8, 7, {"no user": 1})
    assert events.columns["user"] == "CustomerID"


def test_only_columns_that_tell_owners_apart_move(tmp_path: Path) -> None:
    lines = [f"u{user},i{item},0,a;b{item}\n" for user in range(20) for item in range(20)]
    data = read_one(tmp_path, "user,item,discount,uses\nu0,i0,5,a;b0\n" + "".join(lines))
    assert data.attributes["events"] == {"discount": "number"}
    assert data.attributes["items"] == {"uses": "list"}


def test_row_order_changes_nothing(tmp_path: Path) -> None:
    forward, backward = (read_one(tmp_path, HEADER + "".join(lines)) for lines in (LINES, LINES[::-1]))
    assert forward.reading == backward.reading
    for table in ("events", "users", "items"):
        assert getattr(forward, table).equals(getattr(backward, table))


def test_charges_are_left_out_unless_the_config_has_a_list_of_its_own(tmp_path: Path) -> None:
    content = HEADER + "".join(LINES)
    data = read_one(tmp_path, content, not_products=[])
    assert data.reading.suspect_items == ["P"]
    assert 'not_products = ["P"]' in notes(data)
    for data in (read_one(tmp_path, content), read_one(tmp_path, content, not_products=["P"])):
        assert "P" not in [*data.events["item"], *data.items["item"], *data.reading.suspect_items]
        assert data.reading.tables[0].left_out["not a product"] == 1


def test_products_named_like_charges_are_kept(tmp_path: Path) -> None:
    charges = ["Bank Charges", "Manual adjustment", "Marketplace fee", "Shipping & handling"]
    products = ["Carriage clock", "Coffee", "Postage stamp album", "Repair manual", "Phone charger", "Tuition fee"]
    lines = "".join(f"a,{name},1\n" for name in charges + products)
    assert read_one(tmp_path, "user,item,price\n" + lines).events["item"].to_list() == sorted(products)
    assert len(read_one(tmp_path, "user,item,rating\na,Delivery,4\na,LaFee,5\na,Heat,2\n").events) == 3


def test_the_config_overrides_usual_names(tmp_path: Path) -> None:
    content = "user,Payer,item\nclerk,acme,x\n"
    data = read_one(tmp_path, content, events={"columns": {"user": "payer"}})
    assert data.events.select("user", "item").rows() == [("acme", "x")]
    with pytest.raises(DataError, match="Did you mean 'Payer'"):
        read_one(tmp_path, content, events={"columns": {"user": "Payor"}})


def test_later_lines_of_an_order_belong_to_its_buyer(tmp_path: Path) -> None:
    data = read_one(
        tmp_path,
        "Name,Email,Created at,Vendor,Lineitem name\n"
        "#1,p@example.org,2026-01-05,Acme,Jug\n#1,,,Acme,Bowl\n#2,,2026-01-06,Acme,Fork\n",
    )
    day = datetime(2026, 1, 5)
    assert data.events.select("user", "item", "time").rows() == [
        ("p@example.org", "Bowl", day),
        ("p@example.org", "Jug", day),
    ]
    assert data.reading.tables[0].left_out == {"no user": 1}


@pytest.mark.parametrize(
    ("column", "won", "lost"),
    [("won", "1", "0"), ("Won", "yes", "No"), ("IsWon", "TRUE", "false"), ("Stage", "Closed Won", "6 - Closed Lost")],
)
def test_a_lone_file_of_deals(tmp_path: Path, column: str, won: str, lost: str) -> None:
    data = read_one(tmp_path, f"Partner,{column},Size\np,{won},$5\nq,{lost},$7\nr,Proposal,$9\n")
    assert data.deals.rows() == [("p", True, 5.0), ("q", False, 7.0)]
    assert data.reading.tables[0].left_out == {"open deal": 1}
    assert data.events.is_empty()


def test_deals_with_no_outcome_are_refused(tmp_path: Path) -> None:
    with pytest.raises(DataError, match=r"No deal .* 'Proposal'"):
        read_one(tmp_path, "item,stage\np,Proposal\n", name="deals.csv")


def test_attribute_kinds_are_inferred_and_can_be_declared(tmp_path: Path) -> None:
    items = (
        "item,region,uses,weight,maker_id,shelf,story\n"
        "x,NA,b;a,1.5,12,01,A kettle that boils a full litre in under two minutes\n"
        "y,EU,c| a,n/a,13,02,A lamp with a long arm that clamps to any desk\n"
    )
    data = read_folder(tmp_path, {"events": EVENTS, "items": items})
    assert list(data.attributes["items"].values()) == ["category", "list", "number", "category", "category", "text"]
    assert data.items.drop("story").rows() == [
        ("x", "NA", ["a", "b"], 1.5, "12", "01"),
        ("y", "EU", ["a", "c"], None, "13", "02"),
    ]
    data = read_folder(tmp_path, {}, items={"attributes": {"Shelf": "number", "region": "list"}})
    assert data.items.select("region", "shelf").row(0) == (["NA"], 1.0)


def test_a_category_takes_its_commonest_spelling(tmp_path: Path) -> None:
    items = "item,land,uses,owner_id\nx,Peru,Tea;Milk,aB\ny,PERU.,tea;Tea,Ab\nz,Peru,Tea,ab\n"
    data = read_folder(tmp_path, {"events": EVENTS, "items": items})
    assert data.items.drop("item").rows() == [
        ("Peru", ["Milk", "Tea"], "aB"),
        ("Peru", ["Tea"], "Ab"),
        ("Peru", ["Tea"], "ab"),
    ]
    assert "'PERU.'" in notes(data)


def test_repeated_ids_merge_and_privacy_prevails(tmp_path: Path) -> None:
    users = "user,private,tier,uses\na,no,gold,p;q\na,yes,,p;q\na,no,bronze,r\nb,,,\n"
    data = read_folder(tmp_path, {"events": EVENTS, "users": users})
    assert data.users.rows() == [("a", True, "bronze", ["p", "q"]), ("b", False, None, None)]
    assert data.reading.tables[1].left_out == {"repeated id": 2}


def test_tables_join_on_the_id_that_the_events_use(tmp_path: Path) -> None:
    tables = {
        "events": "Customer,SKU\n1,K1\n",
        "users": "id,company\n1,Acme\n",
        "items": "id,vendor_id,sku,name\n9,4,K1,Kettle\n",
        "links": "userID,friendID,weight\n1,2,0.5\n",
        "tags": "sku,tag\nK1,steel\n",
    }
    data = read_folder(tmp_path, tables)
    assert data.users["user"].to_list() == ["1"]
    assert data.items.select("item", "title").rows() == [("K1", "Kettle")]
    assert (data.links.rows(), data.tags.rows()) == ([("1", "2", 0.5)], [("K1", "steel")])
    assert not data.reading.notes


def test_doubtful_ids_and_empty_tables_get_notes(tmp_path: Path) -> None:
    tables = {"events": "user,item\na,4.00638E+12\n", "users": "user\nb\n", "items": "item,title\n"}
    told = notes(read_folder(tmp_path, tables))
    assert "rounded item ids" in told
    assert "No user in users.csv" in told
    assert "(items.csv) has column names but no rows" in told


def test_sensitive_columns_need_an_opt_in(tmp_path: Path) -> None:
    tables = {"events": EVENTS, "users": "user,Gender,E-mail,sector\na,f,a@example.org,law\n"}
    data = read_folder(tmp_path, tables)
    assert data.users.columns == ["user", "sector"]
    assert 'allow_sensitive = ["Gender", "E-mail"]' in notes(data)
    assert read_folder(tmp_path, {}, allow_sensitive=["gender"]).users.columns == ["user", "Gender", "sector"]


def test_sensitive_names_are_matched_as_whole_words() -> None:
    assert all(map(is_sensitive, ["RACE", "dateOfBirth", "phone_2", "Age group", "IPAddress"]))
    assert not any(map(is_sensitive, ["trace", "Essex", "account_age", "headphones", "health score"]))


COLUMNS = {"userId": [42, 7], "movieId": [17850.0, None], "time": [datetime(2026, 1, 2, 3)] * 2, "price": [1.234, 2.0]}


@pytest.mark.parametrize("make", [pl.DataFrame, pl.LazyFrame, pd.DataFrame, pa.table])
def test_frames_of_any_library(make: type) -> None:
    data = read(None, DataConfig(), {"events": make(COLUMNS)})
    assert data.events.rows() == [("42", "17850", datetime(2026, 1, 2, 3), 1.234)]


def test_pandas_indexes_zones_lists_and_mixed_ids() -> None:
    times = pd.to_datetime(["2026-01-02 03:00+01:00"] * 2)
    events = pd.DataFrame({"user": [42, "b"], "item": pd.array([2**60 + 1, None], dtype="Int64"), "time": times})
    items = pd.DataFrame({"item": [2**60 + 1], "uses": [["tea"]]}).set_index("item")
    data = read(None, DataConfig(), {"events": events, "items": items})
    assert data.events.rows() == [("42", str(2**60 + 1), datetime(2026, 1, 2, 2))]
    assert data.items.rows() == [(str(2**60 + 1), ["tea"])]


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        ({}, "no events or deals"),
        ({"event": pl.DataFrame()}, "Did you mean 'events'"),
        ({"events": 3}, "Pass a pandas"),
        ({"events": pl.DataFrame()}, "no column for 'user'"),
    ],
)
def test_wrong_frames_get_one_message(frames: dict[str, object], message: str) -> None:
    with pytest.raises(DataError, match=message):
        read(None, DataConfig(), frames)


def test_files_are_known_by_their_contents(tmp_path: Path) -> None:
    data = read_folder(tmp_path, {"a": "customer,city\nAsh,Rome\n", "b": "customer,sku\nAsh,x\n"})
    assert (data.events.rows(), data.users.rows()) == ([("Ash", "x")], [("Ash", "Rome")])
    data = read_folder(tmp_path, {"pipeline": "account,partner,stage\nAsh,p,Closed Won\n"})
    assert (data.deals.rows(), len(data.events)) == ([("p", True, "Ash")], 0)


@pytest.mark.parametrize(
    ("named", "sold", "listed"),
    [
        ("01t5g000004XyzA", "01t5g000004XyzAAAS", "01t5g000004XyzAAAS"),
        ("01t5g000004XyzAAAS", "01t5g000004XyzA", "01t5g000004XyzAAAS"),
        ("007", "7", "007"),
    ],
)
def test_not_products_match_every_form_of_an_id(tmp_path: Path, named: str, sold: str, listed: str) -> None:
    files = {"events": f"user,item\na,{sold}\na,x\n", "items": f"item\n{listed}\nx\n"}
    data = read_folder(tmp_path, files, not_products=[named])
    assert data.events["item"].to_list() == data.items["item"].to_list() == ["x"]


def test_names_that_differ_in_case_are_kept_apart_with_a_note(tmp_path: Path) -> None:
    data = read_folder(tmp_path, {"events": "user,item\nBirch,a1\nBIRCH,A1\n"})
    assert data.events["user"].n_unique() == 2
    assert [note.partition(", and")[0] for note in data.reading.notes] == [
        "Some users differ only in case or a full stop ('BIRCH', 'Birch')"
    ]
