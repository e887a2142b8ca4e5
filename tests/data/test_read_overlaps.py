"""Files that were saved in different ways still make one table."""

from datetime import datetime
from pathlib import Path

import pytest

from tests.data.reading_helpers import read_folder
from tests.data.test_read_formats import workbook
from whyrec.data.config import TableConfig
from whyrec.data.formats.files import read_file
from whyrec.errors import DataError

FIRST = "user,item,time,price,gift\n17,007,2026-03-20,1.234,true\n18,012,2026-03-21,2.5,false\n"
HEADER = ["user", "item", "time", "price", "gift"]


@pytest.mark.parametrize(
    "second",
    [
        b"user;item;time;price;gift\n18;012;21.03.2026;2,50;false\n19;007;22.03.2026;1.200;true\n",
        b'user,item,time,price,gift\n18.0,12,3/21/2026 0:00,$2.50,FALSE\n19.0,7,3/22/2026 0:00,"$1,200.00",TRUE\n',
        workbook(a=[HEADER, [18, 12, datetime(2026, 3, 21), 2.5, False], [19, 7, datetime(2026, 3, 22), 1200, True]]),
    ],
    ids=["German", "saved again", "xlsx"],
)
def test_a_row_counts_once_however_it_is_spelled(tmp_path: Path, second: bytes) -> None:
    (tmp_path / "events-2.csv").write_bytes(second)
    data = read_folder(tmp_path, {"events-1": FIRST})
    assert data.events.select("user", "item", "time", "price").rows() == [
        ("17", "007", datetime(2026, 3, 20), 1.234),
        ("18", "012", datetime(2026, 3, 21), 2.5),
        ("19", "007", datetime(2026, 3, 22), 1200),
    ]


def test_ids_are_not_compared_as_numbers(tmp_path: Path) -> None:
    files = {"events-1": "user,item\na,1.1\n", "events-2": "user,item\na,1.10\n"}
    assert read_folder(tmp_path, files).events.height == 2


def test_a_file_whose_mark_is_in_doubt_does_not_borrow_anothers(tmp_path: Path) -> None:
    files = {"events-1": "user,item,price\na,x,2.5\n", "events-2": "user;item;price\nb;x;1.200\n"}
    with pytest.raises(DataError, match="decimal"):
        read_folder(tmp_path, files)
    assert read_folder(tmp_path, files, events={"decimal": ","}).events["price"].to_list() == [2.5, 1200]


EXACT = "user,item,time\na,x,2026-03-21 10:15:07\na,x,2026-03-21 10:15:42\n"


@pytest.mark.parametrize("name", ["events-0", "events-2"])
@pytest.mark.parametrize(
    "saved_again",
    [
        b"user,item,time\na,x,3/21/2026 10:15\na,x,3/21/2026 10:15\na,x,3/21/2026 10:16\n",
        workbook(a=[HEADER[:3], *(["a", "x", datetime(2026, 3, 21, 10, minute)] for minute in (15, 15, 16))]),
    ],
    ids=["csv", "xlsx"],
)
def test_a_row_that_lost_its_seconds_counts_once(tmp_path: Path, name: str, saved_again: bytes) -> None:
    (tmp_path / f"{name}.csv").write_bytes(saved_again)
    times = read_folder(tmp_path, {"events-1": EXACT}).events["time"]
    assert times.dt.strftime("%M:%S").to_list() == ["15:07", "15:42", "16:00"]


def test_files_with_seconds_are_still_compared_to_the_second(tmp_path: Path) -> None:
    files = {
        "events-1": EXACT,
        "events-2": "user,item,time\na,x,2026-03-21 10:15:42\na,x,2026-03-21 10:15:58\n",
        "events-3": "user,item,time\n" + "a,x,2026-03-21 10:15\n" * 3,
    }
    assert read_folder(tmp_path, files).events["time"].dt.second().to_list() == [7, 42, 58]


def test_a_time_of_day_may_lose_its_seconds_too(tmp_path: Path) -> None:
    header = "user,item,date,time\n"
    files = {"events-1": header + "a,x,3/21/2026,9:05\n", "events-2": header + "a,x,2026-03-21,09:05:31\n"}
    assert read_folder(tmp_path, files).events["time"].to_list() == [datetime(2026, 3, 21, 9, 5, 31)]


def export(days: range, last: str, header: str) -> str:
    return (
        header + "\n" + "".join(f"{day},c{day % 3},{item},2025-05-{day:02},{last}\n" for day in days for item in "xy")
    )


@pytest.mark.parametrize("names", [("a", "b"), ("b", "a")])
@pytest.mark.parametrize(
    ("column", "old", "new"), [("Status", "Open", "Sent"), ("Printed", "2025-06-01 09:00", "2025-06-08 09:00")]
)
def test_a_row_exported_again_counts_once_as_the_newer_file_has_it(tmp_path, names, column, old, new) -> None:
    header = f"Invoice,Client,Article,Date,{column}"
    (tmp_path / f"{names[0]}.csv").write_text(export(range(1, 15), old, header))
    (tmp_path / f"{names[1]}.csv").write_text(export(range(10, 20), new, header))
    table = read_file(tmp_path, TableConfig())
    assert table.left_out == {"also in another file": 10}
    assert dict(table.frame[column].value_counts().rows()) == {old: 18, new: 20}


def test_receipts_of_two_stores_that_agree_by_chance_both_count(tmp_path: Path) -> None:
    for store, items in (("north", "abcdefghij"), ("south", "aklmnopqrs")):
        rows = "".join(f"{at},{item},2025-05-20,{store}\n" for at, item in enumerate(items))
        (tmp_path / f"{store}.csv").write_text("Receipt,Article,Date,Store\n" + rows)
    assert read_file(tmp_path, TableConfig()).frame.height == 20
