"""Lookups, value maps, filters and the choice of columns."""

from datetime import date
from pathlib import Path

import pytest

from tests.data.reading_helpers import notes, read_folder
from whyrec.data.config import DataConfig
from whyrec.data.dataset import Dataset
from whyrec.errors import ConfigError, DataError, WhyrecError
from whyrec.options import parse

DEALS = """item,won,firm,size,time
a,1,7.0,10,2026-01-01 09:00:00
b,0,007,20,2026-02-01 18:00:00
c,1,9,30,2026-03-01 09:00:00
d,0,,,2026-04-01 09:00:00
"""
FIRMS = "code,sector,size\n7,retail,small\n007,energy,large\n,nobody,none\n"
BY_FIRM = {"file": "firms.csv", "on": {"firm": "code"}, "bring": "sector"}


def deals(folder: Path, firms: str = FIRMS, **section: object) -> Dataset:
    return read_folder(folder, {"deals": DEALS, "firms": firms}, deals=section)


def test_keys_compare_as_ids_and_unmatched_rows_stay(tmp_path: Path) -> None:
    data = deals(tmp_path, lookups=[BY_FIRM])
    assert data.deals["sector"].to_list() == ["retail", "energy", None, None]
    assert "2 of 4 rows" in notes(data)
    assert "1 whose firm is like '9'; 1 with no firm" in notes(data)


def test_maps_mend_keys_along_a_chain(tmp_path: Path) -> None:
    (tmp_path / "sectors.csv").write_text("sector,group\nshops,trade\nenergy,industry\n")
    data = deals(
        tmp_path,
        lookups=[BY_FIRM, {"file": "sectors.csv", "on": "sector"}],
        maps={"firm": {"9": "7", "": "007"}, "sector": {"retail": "shops"}},
    )
    assert data.deals["group"].to_list() == ["trade", "industry", "trade", "industry"]


def test_a_taken_name_is_not_overwritten(tmp_path: Path) -> None:
    data = deals(tmp_path, lookups=[BY_FIRM | {"bring": None}])
    assert data.deals.select("size", "size (firms)").row(0) == (10, "small")
    data = deals(tmp_path, lookups=[BY_FIRM | {"bring": {"scale": "size"}}])
    assert data.deals["scale"][0] == "small"


@pytest.mark.parametrize("step", [1, -1])
def test_repeated_keys_never_multiply_rows(tmp_path: Path, step: int) -> None:
    firms = "code,sector\n" + "\n".join(["7,b", "7,a", "9,c", "9,c", "9,", "5,x", "5,y"][::step])
    with pytest.raises(DataError, match=r"For 1 of the keys .*'7'.*repeated = "):
        deals(tmp_path, firms, lookups=[BY_FIRM])
    data = deals(tmp_path, firms, lookups=[BY_FIRM | {"repeated": "commonest"}])
    assert data.deals["sector"].to_list() == ["a", None, "c", None]
    assert "took the commonest value" in notes(data)
    data = deals(tmp_path, firms, lookups=[BY_FIRM | {"repeated": "list"}])
    assert data.deals["sector"].to_list() == [["a", "b"], None, ["c"], None]


def test_several_columns_make_a_key_and_an_id(tmp_path: Path) -> None:
    data = read_folder(
        tmp_path,
        {"deals": "item,won,x,y\na,1,p|q,r\nb,0,p,q|r\nc,0,p,s\n", "lots": "x,y,z\np|q,r,A\np,q|r,B\np,s,C\n"},
        deals={"columns": {"deal": ["x", "y"]}, "lookups": [{"file": "lots.csv", "on": ["x", "y"]}]},
    )
    assert data.deals["z"].to_list() == ["A", "B", "C"]
    assert data.deals["deal"].to_list() == [r"p\|q|r", r"p|q\|r", "p|s"]
    assert list(data.attributes["deals"]) == ["z"]


@pytest.mark.parametrize(
    ("rule", "kept"),
    [
        ({"column": "firm", "keep": [7, 9]}, "ac"),
        ({"column": "firm", "drop": ["007", ""]}, "ac"),
        ({"column": "size", "min": 20}, "bc"),
        ({"column": "size", "min": 15, "max": 20, "outside": True}, "acd"),
        ({"column": "time", "min": "2026-01-02", "max": date(2026, 2, 1)}, "b"),
    ],
)
def test_filters_account_for_every_row(tmp_path: Path, rule: dict[str, object], kept: str) -> None:
    data = deals(tmp_path, filters=[rule])
    assert "".join(data.deals["item"]) == kept
    assert data.reading.tables[0].rows_read == 4
    assert all(reason.startswith(str(rule["column"])) for reason in data.reading.tables[0].left_out)


def test_two_ranges_of_one_column_are_both_left_out(tmp_path: Path) -> None:
    ranges = [{"column": "size", "min": low, "max": low + 1, "outside": True} for low in (10, 30)]
    assert "".join(deals(tmp_path, filters=ranges).deals["item"]) == "bd"


def test_a_map_can_name_the_outcomes(tmp_path: Path) -> None:
    maps = {"stage": {"Signed": "won", "Gone": "lost", "Singed": "won"}}
    data = read_folder(tmp_path, {"deals": "item,stage\na,Signed\nb,Gone\nc,Talks\n"}, deals={"maps": maps})
    assert data.deals.rows() == [("a", True), ("b", False)]
    assert "'Singed', which no row has" in notes(data)


def test_only_limits_attributes_and_spares_roles(tmp_path: Path) -> None:
    assert deals(tmp_path, only=["Size"]).deals.columns == ["item", "won", "time", "size"]


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"lookups": [BY_FIRM | {"file": "firm.csv"}]}, r"deals.lookups.*Did you mean 'firms.csv'"),
        ({"lookups": [BY_FIRM | {"on": "firm"}]}, r"lookups.on .*'firm', which firms.csv lacks"),
        ({"lookups": [BY_FIRM | {"bring": "sectr"}]}, "Did you mean 'sector'"),
        ({"lookups": [{"file": "firms.csv"}]}, r"on' is missing"),
        ({"maps": {"frm": {"a": "b"}}}, "Did you mean 'firm'"),
        ({"only": ["sise"]}, "Did you mean 'size'"),
        ({"keep_columns": ["sise"]}, "Did you mean 'size'"),
        ({"filters": [{"column": "size"}]}, "tests nothing"),
        ({"filters": [{"column": "size", "min": "soon"}]}, "Write a number or a date"),
        ({"filters": [{"column": "item", "min": 3}]}, "compares 'item' with a number"),
        ({"filters": [{"column": "size", "min": 99}]}, "no usable rows .*size is under 99: 3"),
        ({"columns": {"won": ["won", "size"]}}, "only an id"),
    ],
)
def test_a_bad_section_gets_one_message(tmp_path: Path, section: dict[str, object], message: str) -> None:
    with pytest.raises(WhyrecError, match=message):
        parse(DataConfig, {"deals": section}, ConfigError)
        deals(tmp_path, **section)


def test_a_section_survives_being_saved() -> None:
    section = {"lookups": [BY_FIRM], "filters": [{"column": "time", "max": date(2026, 2, 1)}]}
    config = DataConfig.model_validate({"deals": section})
    assert DataConfig.model_validate_json(config.model_dump_json()) == config
