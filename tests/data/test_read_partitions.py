"""One table as a folder of Parquet parts."""

from pathlib import Path

import polars as pl
import pytest

import whyrec
from whyrec.data.config import DataConfig, TableConfig
from whyrec.data.formats.files import read_file
from whyrec.data.read import read

ROWS = pl.DataFrame({"user": ["ann", "bob"], "item": ["a", "b"]})


def write(root: Path, files: dict[str, pl.DataFrame | str]) -> Path:
    for name, contents in files.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(contents) if isinstance(contents, str) else contents.write_parquet(path)
    return root


def rows_of(path: Path) -> list[tuple]:
    return read_file(path, TableConfig()).frame.rows()


@pytest.mark.parametrize(
    "names",
    [
        ("events/part-00000-9f.c000.snappy.parquet", "events/part-00001-9f.c000.snappy.parquet"),
        ("events/part.0.parquet", "events/part.1.parquet"),
        ("events/00000000.parquet", "events/0000000a.parquet"),
        ("events.parquet/data_0.parquet", "events.parquet/data_1.parquet"),
    ],
)
def test_a_row_in_two_parts_happened_twice(tmp_path, names):
    folder = Path(names[0]).parent
    beside = ("_metadata", ".part-0.parquet.crc", "_spark_metadata/0.json")
    write(tmp_path, dict.fromkeys(names, ROWS) | {f"{folder}/{name}": "x" for name in beside})
    assert len(read(tmp_path, DataConfig()).events) == len(read(tmp_path / folder, DataConfig()).events) == 4
    assert whyrec.inspect(tmp_path / folder).unread_files == []


@pytest.mark.parametrize(
    "names",
    [
        ("week-1", "week-2"),
        ("data_2024", "data_2025"),
        ("part-1", "part-2"),
        ("may/part-0", "june/part-0"),
        ("export=1/part-0", "export=2/part-0"),
        (f"{'a' * 32}-0", f"{'b' * 32}-0"),
    ],
)
def test_a_row_in_two_exports_counts_once(tmp_path, names):
    later = pl.concat([ROWS, pl.DataFrame({"user": ["cy"], "item": ["c"]})])
    write(tmp_path, {f"{names[0]}.parquet": ROWS, f"{names[1]}.parquet": later, "_SUCCESS": ""})
    for path in (tmp_path, tmp_path / "**" / "*.parquet"):
        raw = read_file(path, TableConfig())
        assert (sorted(raw.frame["user"]), raw.left_out) == (["ann", "bob", "cy"], {"also in another file": 2})


def test_one_write_keeps_its_repeats_beside_an_export_with_other_columns(tmp_path):
    write(tmp_path, {f"new/shard={shard}/{'a' * 32}-0.parquet": ROWS for shard in (1, 2)})
    write(tmp_path, {"old.parquet": ROWS.with_columns(rating=5)})
    assert len(read(tmp_path, DataConfig(events={"file": ["old.parquet", "new"]})).events) == 4


def test_a_key_is_the_time_only_if_the_files_have_none(tmp_path):
    def times(folder, rows, **settings):
        write(tmp_path / folder, {f"events/date=2026-0{month}-01/part-0.parquet": rows for month in (2, 3)})
        return sorted(read(tmp_path / folder, DataConfig(events=settings)).events["time"].dt.month())

    timed = ROWS.with_columns(ts=pl.datetime(2026, 1, 5))
    assert times("untimed", ROWS) == times("told", timed, columns={"time": "date"}) == [2, 2, 3, 3]
    assert times("timed", timed) == [1, 1]


def test_a_file_named_after_the_table_comes_before_a_folder_with_an_ending(tmp_path):
    write(tmp_path, {"events.parquet/part-0.parquet": ROWS, "events.csv": "user,item\ncy,c\n"})
    assert read(tmp_path, DataConfig()).events["user"].to_list() == ["cy"]


def test_hive_folders_give_columns_but_none_above_the_table_does(tmp_path):
    root = write(
        tmp_path / "run=1 [old]" / "events",
        {
            "year=2024/shop=007/a.parquet": ROWS[:1],
            "year=2025/shop=S%C3%A3o%2FSul/a.parquet": ROWS[1:],
            "year=__HIVE_DEFAULT_PARTITION__/shop=7/a.parquet": ROWS[1:].with_columns(item=pl.lit("c")),
        },
    )
    expected = [("ann", "a", 2024, "007"), ("bob", "b", 2025, "São/Sul"), ("bob", "c", None, "7")]
    assert rows_of(root) == expected
    assert rows_of(root / "year=202*" / "**" / "*.parquet") == expected[:2]
    assert read_file(root, TableConfig()).place(2) == ("year=2025/shop=S%C3%A3o%2FSul/a.parquet", 1)


def test_parts_give_the_model_that_one_file_gives(tmp_path, marketplace):
    events = marketplace["apps"]["events"].select("user", "item", "time", year=pl.col("time").dt.year())
    events.write_parquet(tmp_path / "events.parquet", partition_by="year")  # the parts hold the key as well
    assert read(tmp_path, DataConfig()).events.equals(read(None, DataConfig(), {"events": events}).events)


def test_parts_may_be_empty_gain_columns_and_differ_in_type(tmp_path):
    files = {
        "part-0.parquet": pl.DataFrame({"user": [1], "item": ["a"], "__null_dask_index__": [0]}),
        "part-1.parquet": ROWS.clear(),
        "part-2.parquet": pl.DataFrame({"item": ["b"], "user": [2.0], "rating": [5]}),
    }
    raw = read_file(write(tmp_path, files), TableConfig())
    assert raw.frame.rows() == [("1", "a", None), ("2", "b", 5)] and "lacks 'rating'" in raw.notes[0]


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("year=1/part-1.parquet", "PAR1 cut short", "events/year=1/part-1.parquet is a damaged Parquet file"),
        ("part-1.parquet", ROWS.rename({"item": "sku"}), "same column names"),
        ("_delta_log/0.json", "{}", "Delta table"),
        ("_temporary/0/part-1.parquet", ROWS, "still being written"),
    ],
)
def test_a_table_that_is_not_whole_is_refused(tmp_path, name, contents, message):
    write(tmp_path / "events", {"part-0.parquet": ROWS, name: contents})
    with pytest.raises(whyrec.DataError, match=message):
        read(tmp_path, DataConfig())
