"""A small file never takes much memory: what would expand too far is refused beforehand."""

import gzip
import io
import json
import struct
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from tests.data.test_read_formats import raw
from whyrec.data.config import TableConfig
from whyrec.data.formats.files import read_file
from whyrec.errors import DataError

ODS_CELL = '<table:table-cell office:value-type="string" table:number-columns-repeated="900"/>'


def zipped(content: bytes, name: str = "xl/worksheets/sheet1.xml") -> bytes:
    with zipfile.ZipFile(written := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return written.getvalue()


def sheet(cells: dict[tuple[int, int], str]) -> bytes:
    with xlsxwriter.Workbook(written := io.BytesIO()) as book:
        page = book.add_worksheet()
        for place, cell in ({(0, 0): "user", (0, 1): "item"} | cells).items():
            page.write(*place, cell)
    return written.getvalue()


def parquet(**columns: pl.Expr) -> bytes:
    pl.select(**columns).write_parquet(written := io.BytesIO())
    return written.getvalue()


PAST_A_LIMIT = {
    "cell": (lambda: "user,item\na," + "x" * 1_000_001, "1,000,000 characters"),
    "late cell": (lambda: "user,item\n" + "a,b\n" * 60 + "a," + "x" * 1_000_001, "1,000,000 characters"),
    "json cell": (lambda: json.dumps({"user": "x" * 1_000_001}), "1,000,000 characters"),
    "columns": (lambda: (",".join(map(str, range(5001))) + "\n") * 2, "limit is 5,000"),
    "json columns": (lambda: json.dumps(dict.fromkeys(range(5001), 1)), "limit is 5,000"),
    "nesting": (lambda: '{"a":' * 33 + "1" + "}" * 33, "32 deep"),
    "endless nesting": (lambda: '{"a":' + "[" * 50_000, "32 deep"),
    "gzip": (lambda: gzip.compress(b"user,item\n" + b"a,x\n" * 2_500_000), "more than 8,388,608 bytes"),
    "gzip of empty cells": (lambda: gzip.compress(b"user,item,a,b\n" + b",,,\n" * 1_100_000), "4,000,000 cells"),
    "gzip of empty objects": (lambda: gzip.compress(b"{}\n" * 2_000_000), "4,000,000 cells"),
    "short rows": (lambda: "user,item" + ",x" * 4000 + "\n" + "a,b\n" * 2000, "rows of 4,002 columns"),
    "rare keys": (lambda: "".join(f'{{"k{at}":1}}\n' for at in range(4000)), "spans 2,001 rows"),
    "zip": (lambda: zipped(bytes(2**23 + 1)), "unpacks to more than"),
    "far cell": (lambda: sheet({(99_999, 98): "x"}), "100,000 rows of 99 columns"),
    "deep cell": (lambda: sheet({(999_999, 9): "x"}), "1,000,000 rows of 10 columns"),
    "shared text": (lambda: sheet({(row, 0): "x" * 30_000 for row in range(1, 1000)}), "unpacks to more than"),
    "xlsb": (
        lambda: zipped(b"\x94\x01\x10" + struct.pack("<4I", 0, 99_999, 0, 98), "xl/worksheets/sheet1.bin"),
        "100,000 rows of 99 columns",
    ),
    "xls": (lambda: b"\xd0\xcf\x11\xe0" + struct.pack("<2H2I3H", 512, 14, 0, 65_536, 0, 256, 0), "65,536 rows of 256"),
    "ods": (
        lambda: zipped(f'<table:table-row table:number-rows-repeated="9000">{ODS_CELL}'.encode(), "content.xml"),
        "9,000 rows of 900 columns",
    ),
    "parquet rows": (lambda: parquet(user=pl.repeat(1, 3_000_000), item=pl.repeat(2, 3_000_000)), "4,000,000 cells"),
    "parquet list": (lambda: parquet(user=pl.repeat(1, 5_000_000).implode()), "4,000,000 cells"),
    "parquet dictionary": (lambda: parquet(user=pl.repeat("x" * 10_000, 10_000)), "8,388,608 bytes"),
    "parquet pages": (lambda: parquet(user=pl.int_range(40).cast(pl.String) + "x" * 500_000), "8,388,608 bytes"),
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_limits_are_named(tmp_path: Path, limit: str) -> None:
    content, message = PAST_A_LIMIT[limit]
    with pytest.raises(DataError, match=message):
        raw(tmp_path, content())


def test_the_files_of_a_table_share_one_limit(tmp_path: Path) -> None:
    for part in range(3):
        (tmp_path / f"part-{part}.parquet").write_bytes(parquet(user=pl.repeat(1, 1_500_000)))
    with pytest.raises(DataError, match="4,000,000 cells"):
        read_file(tmp_path, TableConfig())


def test_a_large_table_that_packs_well_is_read(tmp_path: Path) -> None:
    """Sorted users, few items and constant columns are as well as real events pack."""
    rows = 1_000_000
    items = pl.lit(pl.Series(np.random.default_rng(0).integers(0, 20, rows)))
    content = parquet(user=pl.int_range(rows) // 50, item=items, **{name: pl.lit(1) for name in "abcdef"})
    assert raw(tmp_path, content).frame.shape == (rows, 8)


def test_a_long_review_is_within_the_limits(tmp_path: Path) -> None:
    review = "Good value. " * 20_000 + "Yes."
    assert raw(tmp_path, f'user,item,review\na,x,"{review}"\nb,y,Bad\n').frame["review"][0] == review
