"""Numbers and dates, however they are written."""

from datetime import datetime
from pathlib import Path

import polars as pl
import pytest

from tests.data.reading_helpers import notes, read_one
from whyrec.data.values.dates import parse_dates
from whyrec.data.values.numbers import parse_numbers
from whyrec.errors import DataError


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["$12,500.00", "(3)", "2-", "−1", "1e3", "１２"], [12500, -3, -2, -1, 1000, 12]),  # noqa: RUF001
        (["1.200", "1,5", "1 000,25 €"], [1200, 1.5, 1000.25]),
        (["1,200", "2.5", "1'000"], [1200, 2.5, 1000]),
        (["1.234", "0.5"], [1.234, 0.5]),
        (["NaN", "inf", "#N/A", None, "1e999", "two"], [None] * 6),
    ],
)
def test_numbers(cells: list[str], expected: list[float]) -> None:
    assert parse_numbers(pl.Series(cells)).to_list() == expected


@pytest.mark.parametrize("content", ['user,item,price\na,x,"1,200"\n', "user;item;price\na;x;1.200\n"])
def test_a_doubtful_decimal_mark_needs_the_setting(tmp_path: Path, content: str) -> None:
    with pytest.raises(DataError, match=r"'price'.*'1.200'.*decimal = "):
        read_one(tmp_path, content)
    prices = {read_one(tmp_path, content, events={"decimal": mark}).events["price"][0] for mark in ".,"}
    assert prices == {1.2, 1200}


def test_a_doubtful_column_follows_its_neighbour(tmp_path: Path) -> None:
    data = read_one(tmp_path, "user\titem\tquantity\tprice\na\tx\t1.200\t2,5\n")
    assert data.events.select("quantity", "price").row(0) == (1200, 2.5)


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-21 14:30:00",
        "2026-03-21T14:30:00.000Z",
        "2026-03-21 20:00:00 +0530",
        "2026-03-21T09:30-05:00",
        "2026/3/21 14:30",
        "21.03.2026 14:30",
        "3/21/26 2:30 PM",
        "Sat, 21 Mar 2026 14:30:00 GMT",
        "March 21st, 2026 at 2:30 pm",
        "20260321143000",
        "1774103400",
        "1774103400000",
        "46102.604167",
    ],
)
def test_dates(cell: str) -> None:
    assert parse_dates(pl.Series([cell, None])).to_list() == [datetime(2026, 3, 21, 14, 30), None]


def test_eight_digits_are_a_day_and_seconds_keep_their_precision() -> None:
    assert parse_dates(pl.Series([20260302]))[0] == datetime(2026, 3, 2)
    later, earlier = parse_dates(pl.Series([1700000050, 1700000001]))
    assert (later - earlier).total_seconds() == 49


def test_doubtful_dates_need_the_setting(tmp_path: Path) -> None:
    content = "user,item,Order Date\na,x,01/02/2025\n"
    with pytest.raises(DataError, match=r"'Order Date'.*'01/02/2025'.*date_order = .* under \[events\]"):
        read_one(tmp_path, content)
    data = read_one(tmp_path, content, events={"date_order": "month-first"})
    assert data.events["time"][0] == datetime(2025, 1, 2)


def test_mixed_date_orders_are_refused() -> None:
    with pytest.raises(DataError, match="mixes dates"):
        parse_dates(pl.Series("time", ["13/01/2025", "01/13/2025"]))


def test_a_few_unreadable_cells_cost_only_their_rows(tmp_path: Path) -> None:
    content = "user,item,time,rating\n" + "a,x,2026-01-01,4\n" * 9
    data = read_one(tmp_path, content + "b,x,soon,4\nc,x,2026-01-01,good\nd,x,,4\ne,x,2026-01-01,n/a\n")
    assert data.reading.tables[0].left_out == {"unreadable time": 1, "no time": 1, "unreadable rating": 1}
    assert data.events["rating"].to_list() == [4] * 9 + [None]
    assert "'soon'" in notes(data)


def test_a_column_of_unreadable_cells_is_refused(tmp_path: Path) -> None:
    content = "user,item,Rating\na,x,PG\nb,y,R\n"
    with pytest.raises(DataError, match=r'ignore = \["Rating"\]'):
        read_one(tmp_path, content)
    assert read_one(tmp_path, content, events={"ignore": ["rating"]}).events.columns == ["user", "item"]
