"""An ordinary variant reads as the clean file does; a doubtful one names the setting that settles it."""

from datetime import datetime
from pathlib import Path

import polars as pl
import pytest

import whyrec
from tests.data.reading_helpers import notes, read_folder, read_one
from whyrec.corpus.id_forms import salesforce_twin
from whyrec.data.config import DataConfig
from whyrec.data.read import read
from whyrec.data.values.cells import to_ids
from whyrec.data.values.dates import parse_dates
from whyrec.data.values.flags import to_flags
from whyrec.data.values.numbers import parse_numbers
from whyrec.errors import DataError, QueryError

SHORT, LONG = "001A0000006Vm9r", "001A0000006Vm9rIAC"


def with_column(name: str, cells: list[str], key: str = "user,item") -> str:
    return f"{key},{name}\n" + "".join(f'u{at},i{at},"{cell}"\n' for at, cell in enumerate(cells))


def attribute(folder: Path, name: str, cells: list[str]) -> list[object]:
    quoted = [cell.replace('"', '""') for cell in cells]
    items = f"item,{name}\n" + "".join(f'i{at:02},"{cell}"\n' for at, cell in enumerate(quoted))
    return read_folder(folder, {"events": "user,item\na,i00\n", "items": items}).items[name].to_list()


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-21T14:30:00",
        "2026-03-21 14:30:00.000",
        "2026-03-21 14:30:00 UTC",
        "2026-03-21T16:30:00.000+0200",
        "2026-03-21 16:30:00+02:00",
        "2026-03-21 15:30:00+01",
        "2026-03-21 10:30 EDT",
        "2026-03-21 15:30:00 Europe/Berlin",
        "2026-03-21T15:30+01:00[Europe/Berlin]",
        "Sat Mar 21 2026 15:30:00 GMT+0100 (Central European Time)",
        "Sat Mar 21 14:30:00 UTC 2026",
        "21/Mar/2026:14:30:00 +0000",
        "21MAR2026:14:30:00",
        "21-MAR-26 02.30.00.000000 PM",
        "21. März 2026 14:30 Uhr",
        "21 de marzo de 2026 14:30",
        "202603211430",
        "/Date(1774103400000)/",
        "1,774,103,400",
        "46102,604167",
    ],
)
def test_more_spellings_of_a_moment(cell: str) -> None:
    assert parse_dates(pl.Series([cell, None])).to_list() == [datetime(2026, 3, 21, 14, 30), None]


@pytest.mark.parametrize(
    "cells",
    [
        ["21032026", "1042026"],
        ["03212026", "04012026"],
        ["20260321", "20260401"],
        ["210326", "010426"],
        ["21.03.26", "01.04.26"],
        ["46,102", "46,113"],
        ["1774051200", "1775001600000"],
        ["21 mars 2026", "Apr 2026"],
        ["2026-03-21 12 AM", "2026-04"],
    ],
)
def test_columns_of_days(cells: list[str]) -> None:
    assert parse_dates(pl.Series(cells)).to_list() == [datetime(2026, 3, 21), datetime(2026, 4, 1)]


@pytest.mark.parametrize(
    ("cells", "settings", "first"),
    [
        (["26-03-21", "26-04-02"], {"date_order": "year-first"}, datetime(2026, 3, 21)),
        (["260321", "260402"], {"date_order": "year-first"}, datetime(2026, 3, 21)),
        (["01022026", "03042026"], {"date_order": "month-first"}, datetime(2026, 1, 2)),
        (["2026-03-21 08:00 CST"], {"time_zones": {"CST": 8}}, datetime(2026, 3, 21)),
    ],
)
def test_doubtful_times(tmp_path: Path, cells: list[str], settings: dict[str, object], first: datetime) -> None:
    with pytest.raises(DataError, match=rf"'Date'.*'{cells[0]}'.*{next(iter(settings))} = "):
        read_one(tmp_path, with_column("Date", cells))
    assert read_one(tmp_path, with_column("Date", cells), events=settings).events["time"][0] == first


def test_rounded_and_placeholder_times_are_not_believed(tmp_path: Path) -> None:
    with pytest.raises(DataError, match="rounded the times"):
        parse_dates(pl.Series(["1.7741E+12", "1.77411E+12"]))
    data = read_one(tmp_path, with_column("time", ["2026-03-21"] * 4 + ["9999-12-31", "1900-01-01", "1970-01-01"]))
    assert data.reading.tables[0].left_out == {"placeholder time": 3}


def test_amounts_of_money(tmp_path: Path) -> None:
    assert parse_numbers(pl.Series(["$1.5M", "20k €", "CHF 12.–", "3M"])).to_list() == [1.5e6, 2e4, 12, None]
    assert "mixes currencies ($, €)" in notes(read_one(tmp_path, with_column("price", ["$5", "USD 6", "7 €"])))


@pytest.mark.parametrize(
    "cells", [["1.200", "15"], ["12.345 €"], ["12.500", "43.000"], ["1.234", "2.345", "3.456", "7"]]
)
def test_points_among_whole_numbers_need_the_setting(cells: list[str]) -> None:
    with pytest.raises(DataError, match="decimal = "):
        parse_numbers(pl.Series(cells))


def test_outcomes() -> None:
    won = ["Closed - Won", "6. Closed Won (renewal)", "WAHR", "Gewonnen", "-1", "Closed as Won", "Sí"]
    lost = ["Closed Lost - Price", "Lost to competitor", "Not won", "0.0", "nein", "closedlost"]
    neither = ["Won't bid", "Closed", "No decision", "Win plan", None]
    assert to_flags(pl.Series(won + lost + neither)).to_list() == [True] * 7 + [False] * 6 + [None] * 5


@pytest.mark.parametrize(
    ("cells", "meanings"),
    [(["1", "2", "0"], {"2": "lost", "0": "open"}), (["1", "-1"], {"-1": "lost"}), (["yes", ""], {"": "lost"})],
)
def test_doubtful_outcomes_need_a_map(tmp_path: Path, cells: list[str], meanings: dict[str, str]) -> None:
    with pytest.raises(DataError, match=r"'won'.*\[deals.maps\]"):
        read_one(tmp_path, with_column("won", cells))
    data = read_one(tmp_path, with_column("won", cells), deals={"maps": {"won": meanings}})
    assert data.deals["won"].to_list() == [True, False]


def test_a_deal_that_is_not_closed_is_not_lost(tmp_path: Path) -> None:
    content = "partner,IsWon,IsClosed\na,true,true\nb,false,true\nc,false,false\n"
    assert read_one(tmp_path, content, "deals.csv").deals.select("item", "won").rows() == [("a", True), ("b", False)]


@pytest.mark.parametrize(
    "cells",
    [
        ["a, b", "b", "c,a"],
        ["a\nb", "b", "c\na"],
        ['["a", "b"]', '["b"]', '["c","a"]'],
        ["['a', 'b']", "['b']", "['c', 'a']"],
        ["{a,b}", "{b}", '{"c",a}'],
    ],
)
def test_lists(tmp_path: Path, cells: list[str]) -> None:
    assert attribute(tmp_path, "tags", cells) == [["a", "b"], ["b"], ["a", "c"]]


def test_categories_that_are_no_lists_and_no_dates(tmp_path: Path) -> None:
    for cells in (["Portland, OR", "Salem, OR", "Boston"], ["1.2.10", "1.3.13"], ["2010-11", "2011-12"]):
        assert attribute(tmp_path, "about", cells) == cells
    assert attribute(tmp_path, "shelf", ["Home &amp; Garden", "#N/A", "NA"]) == ["Home & Garden", None, "NA"]


@pytest.mark.parametrize("cells", [["21.03.2026", "1.4.2026"], ["Mar 21, 2026", "Apr 1, 2026"], ["46102", "46113"]])
def test_dates_as_attributes_take_one_form(tmp_path: Path, cells: list[str]) -> None:
    assert attribute(tmp_path, "launched", cells) == ["2026-03-21", "2026-04-01"]


def test_words_among_numbers_are_reported(tmp_path: Path) -> None:
    numbers = [str(number) for number in range(10)]
    assert attribute(tmp_path, "size", [*numbers, "about 5"]) == [*range(10), None]
    data = read_one(tmp_path, with_column("size", [*numbers, "XL", "XL"]))
    assert 'attributes."size" = "number"' in notes(data)


def test_ids_that_went_through_a_spreadsheet(tmp_path: Path) -> None:
    assert to_ids(pl.Series(['="007"', "'0042", "12,0", "12.00", "A.0"])).to_list() == [
        "007",
        "0042",
        "12",
        "12",
        "A.0",
    ]
    data = read_one(tmp_path, "user,item\n17 850,x\n12,x\nNULL,x\n#N/A,x\n")
    assert (data.events["user"].to_list(), data.reading.tables[0].left_out) == (["12", "17850"], {"no user": 2})


@pytest.mark.parametrize(
    ("bought", "listed", "joined"),
    [
        (["7", "120"], ["007", "120"], ["007", "120"]),
        (["7"], ["007", "7"], ["7"]),
        (["7"], ["007", "07"], ["7"]),
        (["7", "008"], ["007", "008"], ["007", "008"]),
        (["7", "9"], ["007", "9", "00012"], ["007", "9"]),
        (["7", "008"], ["007", "008", "8"], ["008", "7"]),
        (["7", "007"], ["007"], ["007", "7"]),
        (["O’Neil", "D’Arcy"], ["O'Neil"], ["D’Arcy", "O'Neil"]),
        ([SHORT, SHORT.lower()], [LONG], [LONG, SHORT.lower()]),
        ([SHORT], [SHORT + "AAA"], [SHORT]),
    ],
)
def test_ids_join_where_one_reading_is_possible(
    tmp_path: Path, bought: list[str], listed: list[str], joined: list[str]
) -> None:
    tables = {"events": "user,item\n" + "".join(f"a,{id_}\n" for id_ in bought), "items": "\n".join(["item", *listed])}
    data = read_folder(tmp_path, tables)
    assert data.events["item"].to_list() == joined
    assert ("were read as" in notes(data)) == (sorted(bought) != joined)


def test_salesforce_ids_join_in_one_table_and_in_lookups(tmp_path: Path) -> None:
    assert (salesforce_twin(SHORT), salesforce_twin(LONG)) == (LONG, SHORT)
    tables = {"events": f"user,item\n{SHORT},x\n", "users": f"user,private\n{SHORT},yes\n{LONG},no\n"}
    lookup = {"file": "accounts.csv", "on": {"user": "Id"}}
    data = read_folder(tmp_path, tables | {"accounts": f"Id,tier\n{LONG},gold\n"}, events={"lookups": [lookup]})
    assert data.users.select("user", "private").rows() == [(LONG, True)]
    assert data.events["tier"].to_list() == ["gold"]
    assert "'user' of a lookup for events" in notes(data)


@pytest.mark.parametrize(("stored", "asked"), [(SHORT, LONG), (LONG, SHORT), ("17850", "17,850.0")])
def test_queries_take_either_form(stored: str, asked: str) -> None:
    model = whyrec.fit(events=pl.DataFrame({"user": [stored, "b", "b"], "item": ["x", "x", "y"]}))
    assert model.recommend(user=asked).items == ["y"]
    with pytest.raises(QueryError):
        model.recommend(user=asked + "x")


def test_pasted_text(tmp_path: Path) -> None:
    data = read_folder(tmp_path, {"events": "user,item\na,x\n", "items": "```csv\nitem,new\nx,TRUE\ny,False\n```\n"})
    assert data.items.rows() == [("x", "true"), ("y", "false")]
    pl.DataFrame({"user": ["a", "b"], "item": ["Tin box", "Tin\xa0box"]}).write_excel(tmp_path / "pasted.xlsx")
    assert read(tmp_path / "pasted.xlsx", DataConfig()).events["item"].to_list() == ["Tin box"] * 2
