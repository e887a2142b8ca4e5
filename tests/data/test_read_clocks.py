"""The day and the time of day, in one column or two."""

from datetime import datetime
from pathlib import Path

import polars as pl
import pytest

from tests.data.reading_helpers import read_one
from whyrec.data.values.date_spellings import parse_date
from whyrec.data.values.dates import parse_dates
from whyrec.errors import DataError


@pytest.mark.parametrize(
    "clocks",
    [
        ("00:15", "14:30:05"),
        ("12:15 AM", "2:30:05 pm"),
        ("001500", "143005"),
        ("1500", "143005"),
        ("1899-12-31 00:15:00", "1899-12-31 14:30:05"),
    ],
)
@pytest.mark.parametrize("names", ["Date,Time", "Order Date,Order Time", "Invoice Date,Time"])
def test_a_time_of_day_joins_its_day(tmp_path: Path, names: str, clocks: tuple[str, str]) -> None:
    data = read_one(tmp_path, f"user,item,{names}\na,x,21.03.2026,{clocks[0]}\nb,y,22.03.2026,{clocks[1]}\n")
    assert data.events.rows() == [
        ("a", "x", datetime(2026, 3, 21, 0, 15)),
        ("b", "y", datetime(2026, 3, 22, 14, 30, 5)),
    ]


def test_a_time_of_day_alone_is_no_time(tmp_path: Path) -> None:
    with pytest.raises(DataError, match="only times of day"):
        read_one(tmp_path, "user,item,At\na,x,1899-12-31 10:15:00\n", events={"columns": {"time": "At"}})


def test_a_column_is_read_as_its_cells_are() -> None:
    days = ["21/03/2026", "21 Mar 2026", "Mar 21, 2026 at", "31/02/2026", "2026-03-21", "1/1/1960"]
    clocks = ["", " 0:05", " 12:05 AM", " 11:59:59pm", " 24:00", " 25:00", " 10:00 CET", " 10:00:00.5"]
    cells = [day + clock for day in days for clock in clocks]
    assert parse_dates(pl.Series(cells), "day-first").to_list() == [parse_date(cell, "day-first") for cell in cells]


def test_a_console_dump_has_a_rule_and_zero_dates(tmp_path: Path) -> None:
    data = read_one(tmp_path, "user,item,time\n----,----,----\na,x,2026-03-21\nb,y,0000-00-00\n\n(2 rows affected)\n")
    assert data.events.rows() == [("a", "x", datetime(2026, 3, 21))]
