"""Nested values, and the types that Parquet, frames and workbooks have beside text and numbers."""

import io
import json
import re
import zipfile
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from tests.data.reading_helpers import read_one
from tests.data.test_read_formats import raw, workbook
from whyrec.data.config import TableConfig
from whyrec.data.formats.frames import read_frame
from whyrec.data.formats.nested import explode_objects, holds_objects
from whyrec.errors import DataError

ORDERS = [
    {"customer_id": "a", "lines": [{"product": {"sku": "saw"}, "qty": 2}, {"product": {"sku": "glue"}, "qty": 1}]},
    {"customer_id": "b", "lines": []},
    {"customer_id": "c", "lines": [{"product": {"sku": "tape"}, "qty": 3}]},
]
ID = UUID("0b1f6a52-9c3e-4d7a-8e21-5f60c4d9ab37")


def parquet(table: pa.Table) -> bytes:
    pq.write_table(table, written := io.BytesIO())
    return written.getvalue()


FORMS = {
    "list": lambda folder: raw(folder, json.dumps(ORDERS)),
    "lines": lambda folder: raw(folder, "\n".join(map(json.dumps, ORDERS))),
    "pasted": lambda folder: raw(folder, f"```json\n// May\n{json.dumps(ORDERS)}\n```\n"),
    "wrapped": lambda folder: raw(folder, json.dumps({"page": 1, "result": {"orders": ORDERS}}, indent=1)),
    "cells of CSV": lambda folder: raw(folder, pd.DataFrame(ORDERS).to_csv(index=False)),
    "parquet": lambda folder: raw(folder, parquet(pa.Table.from_pylist(ORDERS))),
    "pandas": lambda _: read_frame(pd.DataFrame(ORDERS), "events", TableConfig()),
    "polars": lambda _: read_frame(pl.DataFrame(ORDERS), "events", TableConfig()),
}


@pytest.mark.parametrize("form", FORMS)
def test_lists_of_objects_become_rows(tmp_path: Path, form: str) -> None:
    table = FORMS[form](tmp_path)
    assert [holds_objects(values) for values in table.frame] == [False, True]
    lines = explode_objects(table, "lines")
    assert lines.frame.columns == ["customer_id", "lines.product.sku", "lines.qty"]
    assert lines.frame.rows() == [("a", "saw", 2), ("a", "glue", 1), ("b", None, None), ("c", "tape", 3)]
    assert lines.line_numbers().to_list() == table.line_numbers()[[0, 0, 1, 2]].to_list()


def test_one_order_is_no_wrapper_and_a_broken_cell_is_named(tmp_path: Path) -> None:
    assert raw(tmp_path, json.dumps(ORDERS[0])).frame["customer_id"].to_list() == ["a"]
    with pytest.raises(DataError, match=r"Record 2 of the column 'lines'.*sku"):
        explode_objects(raw(tmp_path, "user;lines\na;[{'sku': 1}]\nb;[{'sku\n"), "lines")


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (pa.array([ID.bytes], pa.uuid()), str(ID)),
        (pa.array([ID.bytes], pa.binary()), str(ID)),
        (pa.array(["Zoë".encode()]), "Zoë"),
        (pa.array([b"sixteen letters."], pa.binary(16)), "sixteen letters."),
        (pa.array([b"\x00\xff\x10"]), "00ff10"),
    ],
)
def test_binary_ids_become_text(tmp_path: Path, ids: pa.Array, expected: str) -> None:
    table = pa.table({"user": ids, "item": ["x"]})
    assert (
        raw(tmp_path, parquet(table)).frame.rows()
        == read_frame(table, "events", TableConfig()).frame.rows()
        == [(expected, "x")]
    )


@pytest.mark.parametrize(
    "odd",
    [
        pa.array([Decimal("1.5")], pa.decimal256(50, 2)),
        pa.array([[90]], pa.list_(pa.duration("s"))),
        pa.array([[0]], pa.list_(pa.timestamp("s", "-03:30"))),
        pa.array([[b"\xff"]]),
        pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int64())),
        pa.array([bytes(range(256)) * 5000]),
        pa.array([None]),
        pa.array([2**31 - 1], pa.date32()),
        pa.array([2**63 - 1], pa.timestamp("us")),
    ],
    ids=lambda odd: str(odd.type),
)
def test_an_odd_parquet_column_does_not_stop_the_read(tmp_path: Path, odd: pa.Array) -> None:
    times = pa.array([1_700_000_000], pa.timestamp("s", "+05:30"))
    data = read_one(tmp_path, parquet(pa.table({"user": ["a"], "item": ["x"], "time": times, "odd": odd})))
    assert data.events.select("user", "item", "time").rows() == [("a", "x", datetime(2023, 11, 14, 22, 13, 20))]
    assert any("'odd'" in note and "digits" in note for note in data.reading.notes) == pa.types.is_decimal(odd.type)


def test_an_interval_does_not_stop_the_read(tmp_path: Path) -> None:
    content = parquet(pa.table({"user": ["a"], "wait": pa.array([b"\x01" * 12], pa.binary(12))}))
    # Arrow writes no intervals, so the type is added to the footer, whose length stands before the last four bytes.
    length = int.from_bytes(content[-8:-4], "little") + 2
    content = content[:-8].replace(b"wait\0", b"wait\x25\x2a\0", 1) + length.to_bytes(4, "little") + b"PAR1"
    assert pq.ParquetFile(io.BytesIO(content)).schema[1].converted_type == "INTERVAL"
    assert raw(tmp_path, content).frame["user"].to_list() == ["a"]


def test_a_sheets_codes_stay_text_beside_a_fraction(tmp_path: Path) -> None:
    content = workbook(a=[["user", "item", "price"], ["a", "007", 1.234], ["b", 1.5, 2e9]])
    assert raw(tmp_path, content).frame.rows() == [("a", "007", 1.234), ("b", "1.5", 2e9)]


def test_the_row_numbers_of_pandas_are_no_column_but_its_ids_are(tmp_path: Path) -> None:
    frame = pd.DataFrame({"item": ["x", "y", "z", "w"], "size": [1, 2, 3, 4]}).iloc[[0, 1, 3]]
    assert raw(tmp_path, frame.to_parquet()).frame.columns == ["item", "size"]
    assert raw(tmp_path, frame.to_parquet(), ignore=["__index_level_0__"]).frame.width == 3
    assert raw(tmp_path, frame.set_index("item").to_parquet()).frame.columns == ["size", "item"]


@pytest.mark.parametrize("from_1904", [False, True])
def test_both_date_systems_of_workbooks_give_the_same_times(tmp_path: Path, from_1904: bool) -> None:
    with xlsxwriter.Workbook(written := io.BytesIO(), {"date_1904": from_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["user", "item", "Sale date", "Sale time"])
        sheet.write_row(1, 0, ["a", "x"])
        sheet.write_datetime(1, 2, date(2025, 8, 9), book.add_format({"num_format": "dd/mm/yyyy"}))
        sheet.write_datetime(1, 3, time(7, 45), book.add_format({"num_format": "hh:mm"}))
    assert read_one(tmp_path, written.getvalue(), "till.xlsx").events.rows() == [
        ("a", "x", datetime(2025, 8, 9, 7, 45))
    ]


def test_a_workbook_with_no_sheets_gets_a_message(tmp_path: Path) -> None:
    whole = zipfile.ZipFile(io.BytesIO(workbook(a=[["user"]])))
    with zipfile.ZipFile(written := io.BytesIO(), "w") as emptied:
        for name in whole.namelist():
            emptied.writestr(name, re.sub(rb"<sheet .*?>", b"", whole.read(name)))
    with pytest.raises(DataError, match="no sheets"):
        raw(tmp_path, written.getvalue())


def test_several_sheets_make_one_table(tmp_path: Path) -> None:
    content = workbook(May=[["user", "item"], ["a", "x"]], June=[["user", "item"], ["a", "x"], ["b", "y"]], Notes=[])
    assert raw(tmp_path, content, sheet=["May", "June"]).frame.rows() == [("a", "x"), ("b", "y")]
