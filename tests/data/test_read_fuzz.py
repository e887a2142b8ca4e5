"""Whatever happens to a file, reading gives a result or a message. `fuzz` takes any range of seeds, for longer runs."""

import gzip
import io
import json
import random
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import polars as pl
import pytest

from tests.data.test_read_formats import workbook
from whyrec.data.config import DataConfig
from whyrec.data.read import read
from whyrec.errors import WhyrecError

COLUMNS = {
    "Customer": ["ann", "bob", "cy", "007", "Guest", "A@b.example"],
    "Product": ["saw", "glue", "Règle", "tape; saw", "Shipping"],
    "Order": ["1", "2", "3", "C4"],
    "Date": ["2025-01-31", "2025-02-01", "2025-03-15"],
    "Time": ["09:15", "17:00:30"],
    "Quantity": ["1", "2", "-1"],
    "Price": ["2.50", "€3", "1200"],
    "Rating": ["1", "4", "5"],
    "Status": ["Paid", "Cancelled", "Won", "Lost"],
    "Supplier": ["Acme", "Bolt"],
    "Currency": ["EUR", "USD"],
    "Product 2": ["saw", ""],
    "Lines": ['[{"sku": "saw", "qty": 2}]', "[]", '{"sku": "glue"}'],
    "Colour": ["red", "blue|red", "[1, 2]"],
}
ODD_CELLS = [
    *("", " ", '"', "\n", ",", "\t", "::", "\0", "```", "^.*$", "*", "{", "[[", "NULL", "#N/A", "Total", "Subtotal"),
    *("0", "-0", "1e999", "9" * 30, "1.234", "1,5", "٣", "²", "İ", "nan", "true", "x" * 300, "Customer", "Unnamed: 1"),
    *("0000-00-00", "9999-12-31", "1/2/3", "31/02/2025", "2025-01-01T00:00:00+99:99", "25:61", "1e18", "46102"),
]


def table(draw: random.Random) -> list[list[str]]:
    names = list(dict.fromkeys(["Customer", "Product"][: draw.randrange(8)] + draw.sample(list(COLUMNS), 4)))
    rows = [names, *([draw.choice(COLUMNS[name]) for name in names] for _ in range(draw.choice([0, 1, 3, 30])))]
    for _ in range(draw.randrange(5)):
        row, place, odd = draw.choice(rows), draw.randrange(len(names)), draw.choice(ODD_CELLS)
        for changed in draw.choice([[row], [row], rows[1:]]):
            changed[place] = odd
    if draw.random() < 0.3:
        rows.insert(draw.randrange(len(rows) + 1), draw.choice([[], names, ["Total", "", "3"], names * 2]))
    return rows[draw.random() < 0.1 :]


def saved(rows: list[list[str]], draw: random.Random) -> tuple[str, bytes]:
    records = [dict(zip(rows[0], row, strict=False)) for row in rows[1:]]
    match form := draw.choice(["csv", "csv", "csv", "csv.gz", "json", "xlsx", "parquet"]):
        case "json":
            nested = [
                {key: draw.choice([cell] * 9 + [[it], it, 1.5, None]) for key, cell in it.items()} for it in records
            ]
            return form, json.dumps(draw.choice([records, nested, {"orders": nested}])).encode()
        case "xlsx":
            return form, workbook(a=[[int(it) if it.isascii() and it.isdigit() else it for it in row] for row in rows])
        case "parquet":
            pl.DataFrame(records).write_parquet(written := io.BytesIO(), compression="uncompressed")
            return form, written.getvalue()
    separator, quote = draw.choice([",", ";", "\t", "|", " "]), draw.choice(["", '"'])
    lines = (separator.join(quote + cell.replace(quote, 2 * quote) + quote for cell in row) for row in rows)
    content = "\n".join(lines).encode(draw.choice(["utf-8", "utf-8", "utf-16", "cp1252"]), "replace")
    return form, gzip.compress(content) if form == "csv.gz" else content


def damaged(content: bytes, draw: random.Random) -> bytes:
    if content.startswith(b"PK") and draw.random() < 0.7:  # or the archive's checksums would catch it all
        with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(written := io.BytesIO(), "w") as new:
            for name in old.namelist():
                new.writestr(name, damaged(old.read(name), draw) if draw.random() < 0.2 else old.read(name))
        return written.getvalue()
    at = draw.randrange(len(content) + 1)
    return content[:at] + draw.choice(
        [b"", content[at + 7 :], draw.randbytes(1) + content[at + 1 :], content[at // 2 :]]
    )


def fuzz(seeds: Iterable[int], root: Path) -> int:
    """How many gave a result."""
    results = 0
    for seed in seeds:
        draw, folder = random.Random(seed), root / str(seed)
        folder.mkdir()
        for name in draw.choice([["export"]] * 3 + [["events", "items"], ["events-1", "events-2"], ["a", "b", "c"]]):
            suffix, content = saved(table(random.Random(seed) if draw.random() < 0.3 else draw), draw)
            (path := folder / f"{name}.{suffix}").write_bytes(
                damaged(content, draw) if draw.random() < 0.25 else content
            )
        with suppress(WhyrecError):
            results += bool(read(path if name == "export" else folder, DataConfig()).reading.tables)
    return results


@pytest.mark.slow
def test_odd_and_damaged_files_give_a_result_or_a_message(tmp_path: Path) -> None:
    assert 5 < fuzz(range(100), tmp_path) < 90
