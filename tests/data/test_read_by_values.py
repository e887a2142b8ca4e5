"""What the values of a column show, where its name or their words do not."""

from datetime import datetime

import pytest

import whyrec
from tests.data.reading_helpers import read_one
from tests.data.test_read_meaning import csv, left_out, pairs
from whyrec.corpus.signals import SignalSettings
from whyrec.corpus.words import Words
from whyrec.data.indexing import index
from whyrec.errors import DataError

GEAR = ("Oar", "Net", "Map", "Tar")
# Twelve customers with three orders each. Every third order has one line, and the others two.
LINES = [(100 + n, f"K{n % 12 + 10}", GEAR[(n + at) % 4]) for n in range(36) for at in range(1 + bool(n % 3))]


def shop(header, more=lambda order, user, item: (), extra=()):
    return csv(header, *(",".join(map(str, (*line, *more(*line)))) for line in LINES), *extra)


@pytest.mark.parametrize(
    ("id_", "rows", "is_nobody"),
    [("POS", 40, True), ("1", 40, True), ("CASH01X", 15, True), ("AMAZON", 15, False), ("K99", 40, False)],
)
def test_a_crowd_under_an_odd_id_is_no_customer(tmp_path, id_, rows, is_nobody):
    data = read_one(tmp_path, shop("Order,Customer,Product", extra=[f"{n},{id_},Oar" for n in range(rows)]))
    assert left_out(data) == ({"no user": rows} if is_nobody else {})


def test_a_firm_may_be_named_like_a_guest(tmp_path):
    data = read_one(tmp_path, shop("Order,Customer,Product", extra=["1,Guest House Ltd,Oar", "2,Cash & Carry,Net"]))
    assert left_out(data) == {}


@pytest.mark.parametrize(("name", "first", "is_charge"), [("Shipping by Kite", 1, True), ("Shipping Box", 3, False)])
def test_a_charge_is_never_ordered_alone_or_in_numbers(tmp_path, name, first, is_charge):
    extra = [f"{100 + n},K{n % 12 + 10},{name},{1 if n else first}" for n in range(20)]
    data = read_one(tmp_path, shop("Order,Customer,Product,Qty", lambda order, *_: [1 + order % 2], extra))
    assert left_out(data) == ({"not a product": 20} if is_charge else {})


@pytest.mark.parametrize(
    ("columns", "sold", "unsold"),
    [
        ("Attendance", "Came", "No-show"),
        ("Line type", "product", "coupon"),
        ("Qty,Qty refunded", "2,1", "2,2"),
    ],
)
def test_lines_that_are_no_sale(tmp_path, columns, sold, unsold):
    data = read_one(tmp_path, csv(f"user,item,{columns}", f"a,Oar,{sold}", f"a,Net,{unsold}", f"b,Net,{sold}"))
    assert (pairs(data), left_out(data)) == ([("a", "Oar"), ("b", "Net")], {"no sale": 1})
    assert data.events.get_column("quantity", default=[1])[0] == 1


def test_a_returned_loan_counts(tmp_path):
    assert left_out(read_one(tmp_path, csv("Borrower,Book,Status", "a,Emma,Returned", "b,Emma,On loan"))) == {}


def test_a_flagged_row_that_has_a_sale_to_undo_is_a_return(tmp_path):
    data = read_one(tmp_path, csv("user,item,Is return", "a,Oar,0", "a,Oar,1", "b,Net,0"))
    assert (sorted(data.events["quantity"]), left_out(data)) == ([-1, 1, 1], {})


@pytest.mark.parametrize(
    "write",
    [
        lambda order: " + ".join(f"{count} x {name}" for name, count in order.items()),
        lambda order: "; ".join(f"{name} (x{count})" for name, count in order.items()),
        lambda order: ", ".join(f"{count} {name}" for name, count in order.items()),
        lambda order: "|".join(f"{name}:{count}" for name, count in order.items()),
    ],
)
def test_counts_in_a_cell_of_any_name(tmp_path, write):
    orders = {"a": {"Oar": 2, "Net": 1}, "b": {"Net": 1, "Map": 3, "Oar": 1}}
    rows = ['{},"{}"'.format(user, write(order).replace('"', '""')) for user, order in orders.items()]
    events = read_one(tmp_path, csv("Customer,Wanted", *rows)).events
    assert set(events.select("user", "item", "quantity").rows()) == {
        (user, *line) for user, order in orders.items() for line in order.items()
    }


def test_json_is_no_product(tmp_path):
    with pytest.raises(DataError, match="no column for 'item'"):
        read_one(tmp_path, csv("Customer,Items,Total", 'a,"{""Oar"": 2}",5', 'b,"{""Net"": 1}",7'))


def test_the_first_in_rank_won(tmp_path):
    deals = read_one(tmp_path, csv("Project no,Rank,Contractor", "P1,1,Ash", "P1,2,Elm", "P2,1,Elm")).deals
    assert deals.select("deal", "item", "won").sort("deal", "item").rows() == [
        ("P1", "Ash", True),
        ("P1", "Elm", False),
        ("P2", "Elm", True),
    ]


def test_a_slash_in_a_name_parts_nothing(tmp_path):
    data = read_one(tmp_path, csv("Customer,Products", "a,Cap / Red", "b,Cap / Blue", "b,Vest / Red"))
    assert pairs(data) == [("a", "Cap / Red"), ("b", "Cap / Blue"), ("b", "Vest / Red")]


def test_a_table_of_unknown_names_is_no_list_of_baskets(tmp_path):
    with pytest.raises(DataError, match="no column for"):
        read_one(tmp_path, csv("Boat,Gear", "Tern,Oar", "Tern,Net", "Gull,Oar"))


@pytest.mark.parametrize("header", ["Product,Product 2", "Product,Product", "1º Produto,2º Produto"])
def test_numbered_columns_may_lack_a_number(tmp_path, header):
    data = read_one(tmp_path, csv(f"Customer,{header}", "a,Oar,Net", "b,Net,"))
    assert pairs(data) == [("a", "Net"), ("a", "Oar"), ("b", "Net")]


def test_a_second_code_is_no_second_product(tmp_path):
    assert pairs(read_one(tmp_path, csv("Customer,SKU,SKU 2", "a,P1,X7", "b,P2,X8"))) == [("a", "P1"), ("b", "P2")]


def test_a_product_line_is_no_product(tmp_path):
    rows = (f"K{n % 2},Ships,S{n}" for n in range(8))
    assert read_one(tmp_path, csv("CUSTOMERNAME,PRODUCTLINE,PRODUCTCODE", *rows)).events["item"].n_unique() == 8


def test_the_time_is_not_that_of_the_export_or_of_joining(tmp_path):
    def days(order, user, _):
        return f"2001-01-{user[1:]}", "2026-01-01", f"2025-01-{order % 31 + 1:02}"

    assert read_one(tmp_path, shop("Order,Kunde,Ware,Dabei,Stand,Eingang", days)).events["time"].max().year == 2025


def test_times_of_day_ratings_and_currencies_in_other_words(tmp_path):
    rows = ["a,Oar,2025-01-20,09:30,4/5,8,CHF", "b,Oar,2025-01-21,10:00,2 étoiles,9,CHF", "c,Oar,2025-01-22,,-,900,HUF"]
    events = read_one(tmp_path, csv("Client,Article,Jour,Heure,Rating,Prix,Xyz", *rows)).events
    assert events["time"][0] == datetime(2025, 1, 20, 9, 30)
    assert events.select("rating", "price").rows() == [(4, 8), (2, 9), (None, None)]


@pytest.mark.parametrize(("column", "mark", "marked"), [("Stars", "not rated", 8), ("Voto", 99, 8), ("Note", 45, 1)])
def test_marks_among_ratings_are_no_ratings(tmp_path, column, mark, marked):
    ratings = [*[1, 2, 3, 4, 5] * 5, *[mark] * marked]
    data = read_one(tmp_path, csv(f"user,item,{column}", *(f"u{n},Oar,{own}" for n, own in enumerate(ratings))))
    corpus = index(data, SignalSettings(), Words()).training().corpus
    assert (corpus.signals.rating_scale, (corpus.histories.rating > 0).sum()) == ([1, 5], 25)


def test_receipt_numbers_may_start_again_each_day(tmp_path):
    rows = (f"2025-01-{day},{receipt},{item}" for day in (20, 21) for receipt in (1, 2) for item in ("Oar", "Net"))
    assert read_one(tmp_path, csv("Date,Receipt,Item", *rows)).events["user"].n_unique() == 4


def test_the_place_of_a_bid_is_no_partner_whatever_its_tender_is_called(tmp_path):
    rows = (f"V{n // 2},{n % 2 + 1},Firm {n % 5},{'No adjudicada' if n % 2 else 'Adjudicada'}" for n in range(20))
    deals = read_one(tmp_path, csv("Xyz no,Bidder no,Bidder,Resultado", *rows)).deals
    assert (deals["item"].n_unique(), deals["won"].sum()) == (5, 10)


@pytest.mark.parametrize("names", [("Ottilie Marrowby", "Bo Quill"), ("Lucía R.", "Bo Q."), ("oti", "bq", "zed")])
def test_the_staff_of_a_deal_or_a_sale_are_no_evidence(tmp_path, names):
    deals = csv("Partner,Won,Deal owner", *(f"P{n % 3},{n % 2},{names[n // 2 % len(names)]}" for n in range(6)))
    assert not read_one(tmp_path, deals).attributes["deals"]
    assert list(read_one(tmp_path, deals, allow_sensitive=["Deal owner"]).attributes["deals"]) == ["Deal owner"]
    sales = shop("Order,Customer,Product,Sales rep", lambda order, *_: [names[order // 12 % len(names)]])
    assert not any(read_one(tmp_path, sales).attributes.values())


def test_receipts_with_no_customer_show_what_goes_together(tmp_path):
    known = [f"{n},K{n},{item},2025-01-2{n}" for n, item in enumerate(GEAR)]
    receipts = [f"{n},{user},{item},2025-01-21" for n, user in ((7, ""), (8, "Guest")) for item in ("Oar", "Tar")]
    (tmp_path / "till.csv").write_text(csv("Receipt,Customer,Product,Date", *known, *receipts))
    model = whyrec.fit(tmp_path / "till.csv", sources=["same_basket"])
    assert (model.users, model.report.reading.tables[0].left_out) == (["K0", "K1", "K2", "K3"], {"no user": 4})
    assert model.recommend(user="K0", k=1).items == ["Tar"]
