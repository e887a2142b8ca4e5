"""Encodings, quotation marks, and files without a plain header."""

import csv
import io
import random
from pathlib import Path

import pytest

from tests.data.test_read_formats import raw, workbook
from whyrec.data.formats import text
from whyrec.errors import DataError

PLAIN = ["Hammer", "Wood glue", "Tape measure"]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8", ["Grip®", "Saw™"]),
        ("utf-8-sig", ["Grip®", "Saw™"]),
        ("utf-16-le", ["Säge"]),
        ("utf-32", ["Säge"]),
        ("cp1252", ["Clé à molette", "Règle"]),
        ("cp1252", ["Joiner’s saw", "£5 voucher"]),
        ("cp1250", ["Śrubokręt płaski", "Młotek", "Piła ręczna", "Gwoździe"]),
        ("cp1250", ["Šroubovák", "Kleště", "Ruční pila", "Hřebíky"]),
        ("cp1251", ["Молоток", "Отвёртка"]),
        ("cp932", ["のこぎり", "金づち", "ドライバー"]),
    ],
)
def test_text_is_decoded_without_a_setting(tmp_path: Path, encoding: str, names: list[str]) -> None:
    items = (names + PLAIN) * 20
    content = "Client,Article,Day\r\n" + "".join(f"K{at},{item},2025-04-17\r\n" for at, item in enumerate(items))
    assert raw(tmp_path, content.encode(encoding)).frame["Article"].to_list() == items


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(tmp_path: Path, encoding: str) -> None:
    content = "user,item\n" + "ann,Tape measure and pencil\n" * 50_000 + "bob,Règle\n"
    assert raw(tmp_path, content.encode(encoding)).frame.row(-1) == ("bob", "Règle")


@pytest.mark.parametrize("separator", "\t,;|")
@pytest.mark.parametrize(
    "names",
    [
        ['"Heavy duty saw', "Glue", 'Nail 2"', "Tape"],
        ['Nail 2"', '"Heavy duty saw', "Glue", '"Best tape'],
        ['"Pro" saw', 'The "Pro"', 'Board 2" x 4"', '"'],
    ],
)
def test_stray_quotation_marks_are_part_of_their_cells(tmp_path: Path, separator: str, names: list[str]) -> None:
    rows = [(f"u{at}", name, "2") for at, name in enumerate(names)]
    table = raw(tmp_path, "".join(separator.join(row) + "\n" for row in [("user", "item", "qty"), *rows]))
    assert (table.frame.rows(), table.line_numbers().to_list()) == (rows, [2, 3, 4, 5])


@pytest.mark.parametrize("seed", range(20))
def test_properly_quoted_cells_come_back_wherever_the_file_is_cut(tmp_path: Path, monkeypatch, seed: int) -> None:
    monkeypatch.setattr(text, "_PIECE", 200)
    draw, separator = random.Random(seed), ",;\t"[seed % 3]
    parts = ["ab", "cd", '"', ", ", ";", "\n", " "]
    rows = [(f"u{at}", "x" + "".join(draw.choices(parts, k=at // 10)) + "y", str(at)) for at in range(60)]
    written = io.StringIO()
    csv.writer(written, delimiter=separator).writerows([("user", "review", "item"), *rows])
    assert raw(tmp_path, written.getvalue()).frame.rows() == rows


def test_a_two_line_cell_is_not_taken_for_two_rows(tmp_path: Path) -> None:
    table = raw(tmp_path, 'user,item,review\na,x,"Good\nreally, yes, very"\nb,y,Bad\n')
    assert table.frame["review"].to_list() == ["Good\nreally, yes, very", "Bad"]


def test_types_in_a_header_are_not_part_of_its_names(tmp_path: Path) -> None:
    content = "item_id:token\tgenre:token_seq\tyear:float\tratio:x\n7\tWar Drama\t1990\t2\n"
    assert raw(tmp_path, content).frame.to_dicts() == [
        {"item_id": "7", "genre": ["War", "Drama"], "year": "1990", "ratio:x": "2"}
    ]
    assert raw(tmp_path, content, columns={"item": "item_id:token"}).frame.columns[0] == "item_id:token"


@pytest.mark.parametrize(
    "content", ["17,A-5,2025-01-31\n18,A-9,2025-02-01\n", "ann,saw,2\nann,glue,1\nbob,saw,3\n", "1 20 3.5\n2 21 4\n"]
)
def test_a_first_row_like_the_rest_is_no_header(tmp_path: Path, content: str) -> None:
    rows = [tuple(line.replace(" ", ",").split(",")) for line in content.splitlines()]
    for saved in (content, workbook(a=rows)):
        table = raw(tmp_path, saved)
        assert (table.has_header, table.frame.columns[2], table.frame.rows()) == (False, "Column 3", rows)


@pytest.mark.parametrize("header", ["who,what,amount", "Shop,P1,P2", ",101,102", "Shop,Saw,Glue"])
def test_an_unusual_header_is_still_a_header(tmp_path: Path, header: str) -> None:
    assert raw(tmp_path, f"{header}\nnorth,1,0\nsouth,0,2\n").frame.height == 2


def test_a_header_that_looks_like_a_pattern_names_one_column(tmp_path: Path) -> None:
    assert raw(tmp_path, "user,item,*,^.*$\na,x,1,2\n").frame.columns == ["user", "item", "* (3)", "^.*$ (4)"]


def test_lines_that_differ_in_length_are_lists(tmp_path: Path) -> None:
    table = raw(tmp_path, 'saw\nglue,saw\n\n"nails, long",glue,tape\ntape,saw\n')
    assert table.frame["Cells"].to_list() == [
        ["saw"],
        ["glue", "saw"],
        ["nails, long", "glue", "tape"],
        ["tape", "saw"],
    ]
    assert table.line_numbers().to_list() == [1, 2, 4, 5]
    assert raw(tmp_path, "0 5 7\n1 5\n").frame["Cells"].to_list() == [["0", "5", "7"], ["1", "5"]]
    assert raw(tmp_path, "a,b\nc,d\n", column_order=["basket"]).frame["basket"].to_list() == [["a", "b"], ["c", "d"]]


@pytest.mark.parametrize("above", ["", "```csv\n", "Baskets\n\n", "# Till 4\n"])
def test_a_first_basket_of_rare_products_is_no_header(tmp_path: Path, above: str) -> None:
    content = above + "awl,rasp\n" + "saw,glue\n" * 5 + "saw,glue,tape\n" * 3 + "```\n" * above.startswith("`")
    baskets = raw(tmp_path, content).frame["Cells"].to_list()
    assert (baskets[0], len(baskets)) == (["awl", "rasp"], 9)


def test_bytes_that_are_no_text_get_a_message(tmp_path: Path) -> None:
    with pytest.raises(DataError, match="is not text"):
        raw(tmp_path, b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
