"""Rows written in each format, and text that stays text."""

import json
import re
from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import polars as pl
import pytest

from whyrec.batch.export import SUFFIXES, write_table
from whyrec.errors import DataError

COLUMNS = {"id": str, "rank": int, "score": float, "new": bool, "day": date}
ROWS = [("007", 1, 0.25, True, date(2026, 3, 21)), ("Crème 北", 2, None, False, date(2026, 1, 2))]


def sheets(path: Path) -> dict[str, list[tuple[object, ...]]]:
    return {name: frame.rows() for name, frame in pl.read_excel(path, sheet_id=0, raise_if_empty=False).items()}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_holds_the_same_rows(tmp_path: Path, suffix: str) -> None:
    path = tmp_path / f"out{suffix.upper()}"
    write_table(path, COLUMNS, [ROWS[0], ("Crème 北", 2, float("nan"), False, date(2026, 1, 2))])
    readers = {
        ".csv": lambda: pl.read_csv(path, schema=pl.Schema(COLUMNS)),
        ".tsv": lambda: pl.read_csv(path, schema=pl.Schema(COLUMNS), separator="\t"),
        ".jsonl": lambda: pl.read_ndjson(path, schema=pl.Schema(COLUMNS)),
        ".parquet": lambda: pl.read_parquet(path),
        ".xlsx": lambda: pl.read_excel(path),
    }
    frame = readers[suffix]()
    assert (frame.columns, frame.rows()) == (list(COLUMNS), ROWS)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failure_leaves_the_old_file(tmp_path: Path, suffix: str) -> None:
    def failing() -> Iterator[tuple[object, ...]]:
        yield ROWS[0]
        raise DataError("halfway")

    path = tmp_path / f"out{suffix}"
    path.write_text("old")
    with pytest.raises(DataError, match="halfway"):
        write_table(path, COLUMNS, failing())
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_csv_runs_no_formula_and_no_control_code(tmp_path: Path) -> None:
    written = {
        "=1+1": "'=1+1",
        "\t@A1": "' @A1",
        "a;=B1": "a;'=B1",
        "-5": "-5",
        "\x1b[2Jx\ny": " [2Jx\ny",
        "a;-1": "a;-1",
    }
    write_table(tmp_path / "out.csv", {"=name": str}, [[cell] for cell in written])
    assert pl.read_csv(tmp_path / "out.csv")["'=name"].to_list() == list(written.values())


def test_json_lines_keep_text_exact_yet_printable(tmp_path: Path) -> None:
    write_table(tmp_path / "out.jsonl", {"a": str}, [["=\x1b\x9b\u202e"]])
    line = (tmp_path / "out.jsonl").read_text().strip()
    assert line.isprintable() and json.loads(line) == {"a": "=\x1b\x9b\u202e"}


def test_a_workbook_holds_text_as_text_under_a_frozen_header(tmp_path: Path) -> None:
    texts = ["=1+1", "{=A1}", "https://example.com", "1E5", "<r><t>x & y</t></r>", "_x0041_ ]]>"]
    write_table(tmp_path / "out.xlsx", {"n": int, "text": str}, enumerate([*texts, "x" * 40_000]))
    *read, long = pl.read_excel(tmp_path / "out.xlsx")["text"]
    assert read == texts
    assert (len(long), long[-1]) == (32_767, "…")
    xml = ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml").decode()
    assert "<f>" not in xml and "<hyperlink" not in xml and 'state="frozen"' in xml
    assert re.findall(r'width="(\d+)', xml) == ["5", "70"]


def test_a_large_sheet_is_sound_xml_and_states_its_extent(tmp_path: Path) -> None:
    rows = [(f"é\uffff{n}" * 20, datetime(2026, 3, 21, 6, 30), n / 7) for n in range(6000)]
    write_table(tmp_path / "out.xlsx", {"text": str, "at": datetime, "share": float}, rows)
    sheet = ElementTree.fromstring(ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml"))
    assert sheet.find("{*}dimension").get("ref") == sheet.find("{*}autoFilter").get("ref") == "A1:C6001"
    assert pl.read_excel(tmp_path / "out.xlsx").row(-1)[1:] == (rows[-1][1], pytest.approx(rows[-1][2]))


def test_a_sheet_for_each_owner_under_a_name_that_excel_takes(tmp_path: Path) -> None:
    owners = ["Ann", "A/B: 'x'", "ANN", "History", None, "y" * 40, "y" * 41, "Ann"]
    write_table(tmp_path / "out.xlsx", {"n": int, "owner": str}, enumerate(owners), sheet_by="owner")
    found = sheets(tmp_path / "out.xlsx")
    assert list(found) == ["Ann", "A B  'x", "ANN (2)", "History (2)", "No owner", "y" * 30 + "…", "y" * 26 + "… (2)"]
    assert found["Ann"] == [(0, "Ann"), (7, "Ann")]


def test_a_full_sheet_goes_on_in_the_next(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("whyrec.batch.workbook.SHEET_ROWS", 3)
    write_table(tmp_path / "out.xlsx", {"n": int}, [[1], [2], [3]])
    assert sheets(tmp_path / "out.xlsx") == {"whyrec": [(1,), (2,)], "whyrec (2)": [(3,)]}
    with pytest.raises(DataError, match="16,384 columns"):
        write_table(tmp_path / "out.xlsx", dict.fromkeys(map(str, range(16_385)), int), [])
