"""Columns of the deals that a request cannot know, or that belong to the partner."""

from collections.abc import Callable

import polars as pl
import pytest

from tests.data.reading_helpers import notes
from whyrec.data.config import DataConfig
from whyrec.data.dataset import Dataset
from whyrec.data.read import read
from whyrec.sample.generate import marketplace

Cell = Callable[[int, bool], object]


def read_deals(frame: pl.DataFrame, **section: object) -> Dataset:
    return read(None, DataConfig.model_validate({"deals": section}), {"deals": frame})


def pipeline(cell: Cell, name: str = "x", size: int = 200) -> pl.DataFrame:
    wins = [row < 0.4 * size for row in range(size)]
    return pl.DataFrame([{"item": f"p{n % 7}", "won": won, name: cell(n, won)} for n, won in enumerate(wins)])


def tenders() -> pl.DataFrame:
    return pl.DataFrame(
        {
            "deal": deal,
            "partner_id": f"p{(partner := (deal + place) % 7)}",
            "partner_name": f"Firm {partner}",
            "won": place == 0,
            "tier": f"tier {partner % 3}",
            "offer": 1000 + 37 * deal + place,
            "field": 2 + deal % 3,
            "county": f"county {deal % 5}",
        }
        for deal in range(60)
        for place in range(2 + deal % 3)
    )


def test_tenders_keep_only_what_a_request_knows() -> None:
    data = read_deals(tenders())
    assert list(data.attributes["deals"]) == ["county"]
    assert data.items.row(1, named=True) == {"item": "p1", "title": "Firm 1", "tier": "tier 1"}
    assert "offer (it differs among the rows of one deal); field (it counts the rows" in notes(data)
    assert 'keep_columns = ["offer", "field"] under [deals]' in notes(data)


def test_the_config_overrules_the_tests() -> None:
    kept = read_deals(tenders(), keep_columns=["Offer", "tier"])
    assert list(kept.attributes["deals"]) == ["tier", "offer", "county"]
    assert "field" in read_deals(tenders(), detect_leaks=False).attributes["deals"]


def test_a_given_items_table_stands() -> None:
    items = pl.DataFrame({"item": ["p1"], "title": ["Ours"], "Tier": ["gold"]})
    data = read(None, DataConfig(), {"deals": tenders(), "items": items})
    assert data.items.equals(items)
    assert "tier" not in data.deals.columns


def test_a_user_takes_its_commonest_name() -> None:
    frame = pl.DataFrame({"item": "a", "won": True, "licence": "07", "prime": ["Ash", "Ash Co", "Ash Co"]})
    data = read_deals(frame, columns={"user": "licence", "user_title": "prime"})
    assert data.users.rows() == [("07", "Ash Co")]
    assert data.deals.columns == ["item", "won", "user"]


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        (lambda n, won: 500 + 3 * n if won else 0, "its values all but give"),
        (lambda n, won: "signed" if won else f"gone {n % 3}", "its values all but give"),
        (lambda n, won: None if won or n % 2 else f"why {n}", "only when a deal is lost"),
        (lambda n, won: f"ref-{n}", "a value of its own"),
        (lambda n, won: f"2026-01-{n % 9 + 1:02}", "a date other than"),
    ],
)
def test_columns_that_are_left_out(cell: Cell, reason: str) -> None:
    data = read_deals(pipeline(cell).with_columns(time=pl.lit("2026-02-01")))
    assert "x" not in data.deals.columns
    assert reason in notes(data)


@pytest.mark.parametrize(
    "cell",
    [
        lambda n, won: "retail" if won != (n % 10 == 0) else "energy",
        lambda n, won: None if n % 3 else "urgent",
        lambda n, won: n,
        lambda n, won: f"1.2.{10 + n % 3}",
    ],
)
def test_honest_columns_stay(cell: Cell) -> None:
    assert "x" in read_deals(pipeline(cell)).attributes["deals"]


def test_a_tiny_table_proves_nothing() -> None:
    assert "x" in read_deals(pipeline(lambda n, won: "a" if won else "b", size=12)).attributes["deals"]


@pytest.mark.parametrize(
    ("name", "stays"),
    [
        ("Rank", False),
        ("awardedAmount", False),
        ("Probability (%)", False),
        ("Expected close value", True),
        ("Importe adjudicado", False),
        ("Motif de perte", False),
        ("Total seats", True),
    ],
)
def test_names_that_say_so(name: str, stays: bool) -> None:
    assert (name in read_deals(pipeline(lambda n, won: n % 3, name)).attributes["deals"]) == stays


def test_time_is_the_closing_date() -> None:
    frame = pl.DataFrame({"item": "a", "won": True, "Created at": "2026-01-01", "Closed at": "2026-02-01"})
    data = read_deals(frame)
    assert data.deals.columns == ["item", "won", "time"]
    assert data.deals["time"][0].month == 2


def test_the_sample_keeps_its_fields() -> None:
    frame = marketplace()["partners"]["deals"]
    assert set(read_deals(frame).deals.columns) == set(frame.columns)
