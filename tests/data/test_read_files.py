"""Files as people save them give the clean file's result, or a message that says what to do."""

import gzip
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest

from tests.data.reading_helpers import notes, read_folder, read_one
from whyrec.data.config import DataConfig
from whyrec.data.formats.files import read_text_table
from whyrec.data.read import read
from whyrec.errors import ConfigError, DataError
from whyrec.options import parse

CLEAN = "user,item,time,quantity\nZoë,007,2026-01-15,2\nZoë,7,2026-02-03,1\nNA,Piña,2026-03-21,-4\n"
ROWS = [
    ("NA", "Piña", datetime(2026, 3, 21), -4.0),
    ("Zoë", "007", datetime(2026, 1, 15), 2.0),
    ("Zoë", "7", datetime(2026, 2, 3), 1.0),
]
SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "pipes": CLEAN.replace(",", "|"),
    "gzip": gzip.compress(CLEAN.encode()),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "titles": "Sales by customer\nExported by,Ann\n\n" + CLEAN,
    "padded titles": "Sales,,,\n,,,\n" + CLEAN,
    "footer": CLEAN + "\nTotal,,,-1\nPrinted on Monday\n",
    "spaces": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "quotes after spaces": CLEAN.replace(",7,", ', "7",'),
    "decomposed accent": CLEAN.replace("Zoë,7", "Zoe\u0308,7"),
    "nul": CLEAN.replace("Piña", "Piña\0"),
    "usual names": CLEAN.replace("user,item,time,quantity", "CUSTOMER ID,stockCode,Invoice_Date,Qty"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_form_gives_the_same_events(tmp_path: Path, form: str) -> None:
    assert read_one(tmp_path, SAVED_AS[form]).events.rows() == ROWS


def test_parquet_gives_the_same_events(tmp_path: Path) -> None:
    read_one(tmp_path, CLEAN).events.write_parquet(tmp_path / "Events.PARQUET")
    assert read(tmp_path, DataConfig()).events.rows() == ROWS


def test_another_encoding_can_be_named(tmp_path: Path) -> None:
    data = read_one(tmp_path, "user,item\nЖизнь,щи\n".encode("cp1251"), events={"encoding": "cp1251"})
    assert data.events.rows() == [("Жизнь", "щи")]


def test_a_guessed_code_page_and_a_repeated_name_are_reported(tmp_path: Path) -> None:
    said = notes(read_one(tmp_path, "user,item,item\nMüller,a,b\n".encode("cp1252")))
    assert "which gives 'Müller'" in said
    assert "a later one is 'item (3)'" in said


@pytest.mark.parametrize("item", ["★☆♥→©®™", "東京タワー", "ÄÖÜßéàñçøå", "😀😀", "é"])
def test_unusual_utf8_is_not_taken_for_another_encoding(tmp_path: Path, item: str) -> None:
    assert read_one(tmp_path, f"user,item\na,{item}\n").events["item"].to_list() == [item]


def test_inch_marks_and_line_breaks_stay_in_their_cells(tmp_path: Path) -> None:
    data = read_one(tmp_path, 'user,item,review\na,12" pipe,"Good,\nreally"\nb,9" pipe,Bent\n')
    assert data.events.rows() == [("a", '12" pipe', "Good,\nreally"), ("b", '9" pipe', "Bent")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("user,item\n", "no rows"),
        ("user,item,time,rating,basket,colour\n", "no rows"),
        ("user,item\n,a\n,b\n", "no user: 2"),
        ("user,itme,shade\na,b,c\n", "--column item=itme"),
        ("user,item\na,x\nb,y\nSmith, Jones,z\n", "more cells"),
        ('user,item,review\na,x,Fair\nb,"y\nc,z,Bad\n', "on line 3 that never closes"),
        ('user,item,review\na,x,Fair\nb,y,"Good, and\nc,z,"Bad"\nd,z,\ne,"z\n', "on line 3 that never closes"),
        (b"PK\x03\x04rest", "damaged workbook"),
        (gzip.compress(CLEAN.encode())[:30], "damaged gzip"),
        ('{"user": "a", "item": "x"}\n{"user": ', "Line 2 of export.csv is not JSON"),
        (b"PAR1 cut short", "damaged Parquet"),
    ],
)
def test_an_unusable_file_gets_one_message(tmp_path: Path, content: str | bytes, message: str) -> None:
    with pytest.raises(DataError, match=message):
        read_one(tmp_path, content)


def test_a_misspelt_file_gets_a_suggestion(tmp_path: Path) -> None:
    with pytest.raises(DataError, match=r"Did you mean 'sales\.csv'"):
        read_folder(tmp_path, {"sales": CLEAN}, events={"file": "sale.csv"})


def test_a_folders_only_export_needs_no_name(tmp_path: Path) -> None:
    assert read_folder(tmp_path, {"download": CLEAN}).events.rows() == ROWS


def test_two_files_for_one_table_are_refused(tmp_path: Path) -> None:
    (tmp_path / "events.tsv").write_text("user\titem\na\tb\n")
    with pytest.raises(DataError, match="more than one events table"):
        read_folder(tmp_path, {"events": CLEAN})


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("user\n007\nNA\nAcme Ltd\n", {"user": ["007", "NA", "Acme Ltd"]}),
        ("request;size\nr1;1,5\nr2;\n", {"request": ["r1", "r2"], "size": ["1,5", None]}),
        (
            "request,a,b\nr1,,\nr2,,\nr3,x,y\n",
            {"request": ["r1", "r2", "r3"], "a": [None, None, "x"], "b": [None, None, "y"]},
        ),
    ],
)
def test_any_file_can_be_read_as_text(tmp_path: Path, content: str, expected: dict[str, object]) -> None:
    (tmp_path / "list.csv").write_text(content)
    assert read_text_table(tmp_path / "list.csv").equals(pl.DataFrame(expected))


def test_a_mapping_the_wrong_way_round_is_explained() -> None:
    with pytest.raises(ConfigError, match="whyrec's name goes on the left"):
        parse(DataConfig, {"events": {"columns": {"Buyer": "user"}}}, ConfigError)


def test_the_config_loads_without_polars() -> None:
    code = "import sys, whyrec.data.config; sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
