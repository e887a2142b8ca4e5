"""Whole exports in the manner of a CRM, an ERP system, a spreadsheet and a web shop, read with no settings."""

from collections import Counter
from datetime import datetime
from pathlib import Path

import pytest

import whyrec
from tests.data.reading_helpers import read_one
from whyrec.batch.askers_file import read_requests, read_users
from whyrec.errors import DataError

CRM_REPORT = """"Pipeline review"
"Run for all regions"

"Opportunity ID","Partner","Services","Amount","Stage","Close Date"
"0065g00000XyZab","Holt, Vance LLP","Audit;Tax","$1,500.00","Closed Won","5/6/2025"
"0065g00000XyZaB","Quill","Tax","$900.25","Closed Lost","7/19/2025"
"0065g00000XyZac","Quill","Audit","$20.00","Proposal","8/1/2025"

"Grand Totals (3 records)"
"Internal use only"
"""
SHOP = """Name,Email,Created at,Lineitem quantity,Lineitem sku
#77,kim@example.org,2025-05-01 23:00:00 -0200,1,SOAP
#77,,2025-05-01 23:00:00 -0200,3,COMB
#78,,2025-05-02 08:00:00 -0200,1,WAX
"""


def test_a_crm_report(tmp_path: Path) -> None:
    data = read_one(tmp_path, CRM_REPORT)
    assert data.deals.rows() == [
        ("Holt, Vance LLP", True, "0065g00000XyZab", datetime(2025, 5, 6), ["Audit", "Tax"], 1500.0),
        ("Quill", False, "0065g00000XyZaB", datetime(2025, 7, 19), ["Tax"], 900.25),
    ]
    assert data.reading.tables[0].left_out == {"empty row": 1, "footer": 2, "open deal": 1}


def test_an_erp_list(tmp_path: Path) -> None:
    content = "Client;Article;Qty;Date\r\nBjørn;042;2.400,5;01.02.2025\r\n;;;\r\nBjørn;42;6-;28.02.2025\r\n"
    assert read_one(tmp_path, content.encode("cp1252")).events.rows() == [
        ("Bjørn", "042", datetime(2025, 2, 1), 2400.5),
        ("Bjørn", "42", datetime(2025, 2, 28), -6.0),
    ]


def test_a_spreadsheets_unicode_text(tmp_path: Path) -> None:
    content = "USER \tITEM\tDATE\r\n0009\tK\t20250607\r\n9\tL\t20250819\r\n".encode("utf-16")
    events = read_one(tmp_path, content, "export.txt").events
    assert events.rows() == [("0009", "K", datetime(2025, 6, 7)), ("9", "L", datetime(2025, 8, 19))]


def test_a_web_shops_orders(tmp_path: Path) -> None:
    data = read_one(tmp_path, SHOP)
    bought = [("kim@example.org", item, datetime(2025, 5, 2, 1)) for item in ("COMB", "SOAP")]
    assert data.events.select("user", "item", "time").rows() == bought
    assert data.reading.tables[0].left_out == {"no user": 1}


def test_the_files_of_a_batch_are_read_like_any_other(tmp_path: Path, shop: whyrec.Model) -> None:
    (tmp_path / "users.jsonl").write_text('{"user": "bob"}\n{"user": "ann"}\n')
    assert read_users(tmp_path / "users.jsonl", shop.engine.corpus.users) == ["bob", "ann"]
    (tmp_path / "requests.csv").write_text("request;weight\nr1;1.200\nr2;50\n")
    with pytest.raises(DataError, match="not clearly a number"):
        read_requests(tmp_path / "requests.csv", shop.engine.corpus, Counter())
