"""A table under the first is never read as more of its rows, and gaps in one table do not make it two."""

from pathlib import Path

import pytest

from tests.data.reading_helpers import read_folder, read_one
from tests.data.test_read_formats import workbook
from whyrec.errors import DataError

HEADER = "customer,item,quantity\n"
FIRST = HEADER + "Ann,pump,2\nAnn,hose,3\nBob,pump,4\nBob,valve,7\nCy,hose,1\nCy,pump,1\n"


def as_sheet(text: str) -> bytes:
    rows = [line.split(",") for line in text.splitlines()]
    return workbook(a=[[int(cell) if cell.isdigit() else cell for cell in row] for row in rows])


@pytest.mark.parametrize("saved", [str.encode, as_sheet])
@pytest.mark.parametrize(
    "second",
    [
        "\nRegion,Revenue\nNorth,500\nSouth,20\n",
        "Total,,18\n,,\nCatalogue,,\nProduct,Name,\npump,Hand pump,\nhose,Garden hose,\n",
        "\n\nSummary\nProduct,Sales 2025\npump,7\nTotal,7\n\nPrinted on Monday\n",
    ],
)
def test_a_summary_is_left_out(tmp_path: Path, saved, second: str) -> None:
    data = read_one(tmp_path, saved(FIRST + second))
    assert data.events.equals(read_one(tmp_path, FIRST).events)
    reading = data.reading.tables[0]
    assert reading.left_out["another table"] >= 3
    assert reading.rows_read == (FIRST + second).count("\n") - 1


@pytest.mark.parametrize("saved", [str.encode, as_sheet])
@pytest.mark.parametrize(
    ("second", "line"),
    [
        ("\nReturns\ncustomer,item,returned\nAnn,pump,1\n", 10),
        ("\nitem,customer,quantity\npump,Dee,1\n", 9),
        ("\ncustomer,item\nDee,pump\n", 9),
        ("\nRegion,Manager,Revenue\nNorth,Eve,500\n", 9),
        ("\nProduct,Name,Price,Stock\npump,Hand pump,12,3\n", 9),
    ],
)
def test_one_that_could_be_more_rows_is_named(tmp_path: Path, saved, second: str, line: int) -> None:
    with pytest.raises(DataError, match=f"second table from line {line}"):
        read_one(tmp_path, saved(FIRST + second))


@pytest.mark.parametrize(
    ("more", "rows"),
    [
        ("\nDee,tap,1\nDee,pump,2\n", 8),
        ("\nDee,tap,two\nEve,pump,2\n", 7),
        ("\nSouth\nDee,tap,n/a\nEve,sink,2\n", 8),
        ("\nCompany,tap,1\n", 7),
        ("\nDee,tap\nEve,sink\n", 8),
        (f"\nSouth\n{HEADER}Dee,tap,1\n", 7),
    ],
)
def test_rows_after_a_gap_stay(tmp_path: Path, more: str, rows: int) -> None:
    assert read_one(tmp_path, FIRST + more).events.height == rows


def test_the_title_of_a_repeated_header_is_no_item(tmp_path: Path) -> None:
    items = "item,price\npump,5\n\nFittings\nitem,price\nhose,2\n"
    assert read_folder(tmp_path, {"events": FIRST, "items": items}).items["item"].to_list() == ["hose", "pump"]
