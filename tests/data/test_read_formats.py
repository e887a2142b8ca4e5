"""Workbooks, JSON Lines, files without a header, tables in many files, line numbers and limits."""

import io
import json
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

from tests.data.reading_helpers import notes, read_folder, read_one
from whyrec.data.config import DataConfig, TableConfig
from whyrec.data.formats.files import read_file, read_text_table
from whyrec.data.read import read
from whyrec.errors import DataError

HEADER = ["user", "item", "time", "price"]
ROWS = [("17", "007", datetime(2026, 3, 4), 1.234), ("NA", "7", datetime(2026, 4, 3, 9, 30), 2.0)]
SALES = [HEADER, [17, *ROWS[0][1:]], ["NA", 7, *ROWS[1][2:]]]
ORDER = {"column_order": ["user", "item", "rating", "time"]}


def workbook(hidden: str = "", **sheets: list[list[object]]) -> bytes:
    written = io.BytesIO()
    with xlsxwriter.Workbook(written, {"default_date_format": "dd/mm/yy", "in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.set_column(0, 0, options={"hidden": True})
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
            if name == hidden:
                sheet.hide()
    return written.getvalue()


def raw(folder: Path, content: str | bytes, **settings: object):
    (folder / "file").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_file(folder / "file", TableConfig(**settings))


@pytest.mark.parametrize(
    "content",
    [
        workbook(Sheet1=SALES),
        workbook(Sheet1=[[], ["Sales"], [], *SALES[:2], [], SALES[2], [], ["Total", None, None, 3.234]]),
        workbook(Sheet1=[[], *([None, None, *row] for row in SALES)]),
        workbook(Cover=[["Sales report"], ["By", "Ann"], ["On", "Monday"]], Data=SALES, Empty=[]),
        workbook(Data=SALES, Lists=SALES[:2], hidden="Lists"),
    ],
    ids=["plain", "titles", "margins", "cover", "hidden sheet"],
)
def test_a_sheets_numbers_and_dates_are_never_in_doubt(tmp_path: Path, content: bytes) -> None:
    assert read_one(tmp_path, content, "sales.xlsx", events={"decimal": ","}).events.rows() == ROWS


def test_a_sheets_number_among_typed_text_keeps_its_size(tmp_path: Path) -> None:
    content = workbook(Sheet1=[["user", "item", "price"], ["a", "x", 1.234], ["a", "y", "2,5"], ["a", "z", "3,5"]])
    with pytest.raises(DataError, match=r"'price'.*1\.234.*2,5"):
        read_one(tmp_path, content, "sales.xlsx")


def test_sheets_of_months_are_one_table_and_other_rivals_need_the_setting(tmp_path: Path) -> None:
    with pytest.raises(DataError, match=r'sheet North .*sheet South .*Set sheet = "North" under \[events\]'):
        read_one(tmp_path, workbook(North=SALES, South=SALES), "sales.xlsx")
    months = workbook(March=[["user", "item"], ["a", "x"]], April=[["user", "item"], ["b", "y"]])
    assert read_one(tmp_path, months, "sales.xlsx").events.rows() == [("a", "x"), ("b", "y")]
    content = workbook(March=SALES[:2], April=SALES)
    assert read_one(tmp_path, content, "sales.xlsx", events={"sheet": "april"}).events.rows() == ROWS
    with pytest.raises(DataError, match="Did you mean 'April'"):
        read_one(tmp_path, content, "sales.xlsx", events={"sheet": "Apirl"})


def test_sheets_named_like_tables_are_those_tables(tmp_path: Path) -> None:
    content = workbook(Items=[["item", "title"], ["007", "Teapot"]], Events=SALES)
    for data in (read_one(tmp_path, content, "shop.xlsx"), read(tmp_path, DataConfig())):
        assert data.events.rows() == ROWS
        assert data.items.select("item", "title").row(0) == ("007", "Teapot")


def test_the_hidden_first_column_of_dynamics_is_the_id(tmp_path: Path) -> None:
    header = ["(Do Not Modify) Opportunity", "(Do Not Modify) Row Checksum", "Partner", "Status"]
    content = workbook(Open=[header, ["a-1", "x=", "Acme", "Won"], ["a-2", "y=", "Bolt", "Lost"]])
    assert read_one(tmp_path, content, "crm.xlsx").deals.rows() == [("Acme", True, "a-1"), ("Bolt", False, "a-2")]
    mapped = read_one(tmp_path, content, "crm.xlsx", deals={"columns": {"deal": header[0]}})
    assert mapped.deals["deal"].to_list() == ["a-1", "a-2"]


def test_json_keeps_ids_whole_and_flattens_objects(tmp_path: Path) -> None:
    records = [
        {"customer": {"id": 2**53 + 1}, "sku": "007", "price": 1.234, "uses": ["tea", "gift"]},
        {"sku": 7, "customer": {"id": 5}, "price": 2},
    ]
    for content in ("\n\n".join(map(json.dumps, records)), json.dumps(records, indent=2).encode("utf-16")):
        events = read_one(tmp_path, content, events={"decimal": ","}).events
        assert events.rows() == [("5", "7", 2.0, None), ("9007199254740993", "007", 1.234, ["gift", "tea"])]


@pytest.mark.parametrize("separator", ["\t", ",", "::", " ", "   "])
def test_a_file_without_a_header_keeps_its_first_row(tmp_path: Path, separator: str) -> None:
    content = "1 0242 3.5 881250949\n1 302 3 881250950\n22 377 1 881250951\n".replace(" ", separator)
    events = read_one(tmp_path, content, events=ORDER).events
    assert events.select("user", "item", "rating").rows() == [("1", "0242", 3.5), ("1", "302", 3), ("22", "377", 1)]


def test_a_missing_or_wrong_column_order_is_explained(tmp_path: Path) -> None:
    with pytest.raises(DataError, match="column_order"):
        read_one(tmp_path, "1\t242\t3\t881250949\n2\t302\t3\t881250950\n")
    with pytest.raises(DataError, match=r"names 4 columns, but export\.csv has 3"):
        read_one(tmp_path, "1,242,881250949\n2,302,881250950\n", events=ORDER)
    assert len(read_one(tmp_path, "userId,movieId,stars,ts\n1,242,3,881250949\n", events=ORDER).events) == 1


def test_double_colons_leave_other_marks_alone(tmp_path: Path) -> None:
    content = '1::"Great" Escape, The: II (1963)::War|Drama\n2::Up (2009)::Comedy\n3::Heat (1995)::Crime|Drama\n'
    frame = raw(tmp_path, content, column_order=["item", "title", "genres"]).frame
    assert frame.row(0) == ("1", '"Great" Escape, The: II (1963)', "War|Drama")


@pytest.mark.parametrize("odd_cell", ["pipe", '12" pipe'])
def test_rows_know_their_lines(tmp_path: Path, odd_cell: str) -> None:
    content = f'Sales\n\nuser,item\na,"two\nlines"\n\nuser,item\nb,{odd_cell}\nExported by,Ann\n\n\n'
    table = raw(tmp_path, content)
    assert table.frame.rows() == [("a", "two\nlines"), ("b", odd_cell)]
    assert table.line_numbers().to_list() == [4, 8]
    assert table.left_out_lines == {"empty row": [6], "repeated header": [7], "footer": [9]}


def test_a_cell_beyond_the_header_is_never_cut_off(tmp_path: Path) -> None:
    assert raw(tmp_path, "user,item\na,x,,\nb,y\n", separator=",").frame.rows() == [("a", "x"), ("b", "y")]
    for rows in (0, 1, 5000):
        with pytest.raises(DataError, match=f"line {rows + 2:,} has more cells"):
            raw(tmp_path, "user,item\n" + "a,x\n" * rows + "b,y,,z\nc,z\n", separator=",")


def test_short_rows_keep_their_columns(tmp_path: Path) -> None:
    table = raw(tmp_path, "user,item,price\na,x\nb,y,2\nc,z,3", separator=",")
    assert table.frame.rows() == [("a", "x", None), ("b", "y", "2"), ("c", "z", "3")]


WEEKS = {"week-1": "user,item\na,x\nb,y\nb,y\n", "week-2": "Item ;USER\ny;b\ny;b\n\ny;b\nz;c\n"}
BOTH_WEEKS = [("a", "x"), ("b", "y"), ("b", "y"), ("b", "y"), ("c", "z")]


@pytest.mark.parametrize("file", ["week-*.csv", ["week-2.csv", "week-1.csv", "week-1.csv"], "."])
def test_a_row_in_two_files_counts_once_and_repeats_stay(tmp_path: Path, file: object) -> None:
    data = read_folder(tmp_path, WEEKS, events={"file": file})
    assert data.events.rows() == BOTH_WEEKS
    assert data.reading.tables[0].left_out == {"empty row": 1, "also in another file": 2}


def test_a_folder_or_numbered_files_may_be_named_after_the_table(tmp_path: Path) -> None:
    (tmp_path / "a/events").mkdir(parents=True)
    assert read_folder(tmp_path / "a", {f"events/{name}": rows for name, rows in WEEKS.items()}).events.height == 5
    assert read_folder(tmp_path, {f"events {name}": rows for name, rows in WEEKS.items()}).events.rows() == BOTH_WEEKS


def test_a_line_leads_back_to_its_file(tmp_path: Path) -> None:
    read_folder(tmp_path, WEEKS, events={"file": "."})
    table = read_file(tmp_path / "week-*", TableConfig())
    assert [table.place(line) for line in table.line_numbers()[:3]] == [
        ("week-1.csv", 2),
        ("week-2.csv", 2),
        ("week-2.csv", 3),
    ]
    assert read_text_table(tmp_path / "week-*").height == 5


def test_files_may_gain_a_column_but_not_swap_one(tmp_path: Path) -> None:
    data = read_folder(tmp_path, {"events-1": "user,item\na,x\n", "events-2": "user,item,price\na,x,1\nb,y,2\n"})
    assert data.events.rows() == [("a", "x", 1.0), ("b", "y", 2.0)]
    assert "events-1.csv lacks 'price'" in notes(data)
    with pytest.raises(DataError, match=r"has 'user' where events-2\.csv has 'client'"):
        read_folder(tmp_path, {"events-2": "client,item\nb,y\n"})


def test_files_of_several_formats_overlap_too(tmp_path: Path) -> None:
    pl.DataFrame({"user": [1, 2], "item": ["x", "y"]}).write_parquet(tmp_path / "events-1.parquet")
    assert read_folder(tmp_path, {"events-2": "user,item\n2,y\n3,z\n"}).events["user"].to_list() == ["1", "2", "3"]
