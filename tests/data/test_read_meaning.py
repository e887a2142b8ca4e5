"""Which rows are sales, which column is which, and what shape a table has: all with no settings."""

from pathlib import Path

import pytest

import whyrec
from tests.data.reading_helpers import notes, read_folder, read_one
from whyrec.data.vocabulary import _load, meanings
from whyrec.errors import DataError


def csv(header, *rows):
    return "\n".join([header, *rows]) + "\n"


def pairs(data):
    return sorted(set(data.events.select("user", "item").rows()))


def left_out(data):
    return data.reading.tables[0].left_out


def test_no_word_has_two_meanings():
    words = [(word, meaning) for meaning, own in _load("words").items() for word in set(own.split())]
    assert [word for word, meaning in words if meanings(word) != {meaning} - {"filler"}] == []


@pytest.mark.parametrize(
    ("column", "sold", "unsold"),
    [
        ("Payment status", "Partially refunded", "Refunded"),
        ("post_status", "wc-on-hold", "wc-cancelled"),
        ("Zustand", "Offen", "Vom Kunden storniert"),
        ("Xyz", "Delivered", "Cancelled"),
        ("Document type", "Invoice", "Quote"),
        ("Payment state", "Captured", "Expired"),
        ("Bought", "Y", "N"),
        ("label", "1", "0"),
        ("Converted", "x", ""),
        ("Is void", "FALSE", "TRUE"),
        ("Cancelled at", "", "2025-05-20 10:00"),
    ],
)
def test_rows_that_are_no_sale(tmp_path, column, sold, unsold):
    data = read_one(tmp_path, csv(f"Buyer,Product,{column}", f"a,Oar,{sold}", f"a,Net,{unsold}", f"b,Net,{sold}"))
    assert (pairs(data), left_out(data)) == ([("a", "Oar"), ("b", "Net")], {"no sale": 1})
    assert data.events.columns == ["user", "item"]


@pytest.mark.parametrize("column", ["Product status", "Customer status", "Payment type", "State"])
def test_other_statuses_cost_no_rows(tmp_path, column):
    values = {"Payment type": ("Credit", "Cash"), "State": ("CR", "TX")}.get(column, ("Draft", "Active"))
    data = read_one(tmp_path, csv(f"user,item,{column}", f"a,Oar,{values[0]}", f"b,Net,{values[1]}"))
    assert len(data.events) == 2 and "quantity" not in data.events.columns


def test_the_config_has_the_last_word_on_a_status(tmp_path):
    content = csv("user,item,Status", "a,Oar,Pending", "a,Net,Cancelled", "b,Net,Paid")
    assert len(read_one(tmp_path, content, events={"columns": {"status": []}}).events) == 3
    assert len(read_one(tmp_path, content, events={"maps": {"Status": {"Pending": "cancelled"}}}).events) == 1
    assert len(read_one(tmp_path, content, events={"filters": [{"column": "Status", "drop": "Paid"}]}).events) == 2


def test_a_flag_of_the_customer_is_no_test_of_a_sale(tmp_path):
    assert len(read_one(tmp_path, orders("user,item,Subscribed", lambda o, n: f"c{o % 4},p{n},{o % 2}")).events) == 24


def test_a_status_that_would_cost_most_rows_is_a_doubt(tmp_path):
    loans = orders("Patron,Title,Status", lambda o, n: f"c{o},p{n % 5},{'Returned' if n > 3 else 'Out'}")
    with pytest.raises(DataError, match=r"most rows are no sale.*--column status=Status.*--column status=$"):
        read_one(tmp_path, loans)
    assert len(read_one(tmp_path, loans, columns={"status": []}).events) == 24
    assert len(read_one(tmp_path, loans, columns={"status": "Status"}).events) == 4


def test_a_guest_with_an_address_goes_by_it(tmp_path):
    rows = [f"{n},u{n}@x.org,Oar" for n in range(101, 109)] + ["0,U101@x.org,Net", "0,new@x.org,Net", ",,Net"]
    data = read_one(tmp_path, csv("customer_id,billing_email,sku", *rows))
    assert [user for user, item in pairs(data) if item == "Net"] == ["101", "new@x.org"]


def test_a_row_that_is_left_out_still_shows_the_order_of_dates(tmp_path):
    data = read_one(tmp_path, csv("user,item,Date", "a,Oar,02/03/2025", "a,,02/13/2025"))
    assert data.events["time"][0].month == 2


def test_a_status_that_few_lines_have_is_not_their_orders(tmp_path):
    rows = ["1,a,Oar,Returned", "1,a,Net,", "2,b,Oar,", "2,b,Net,", "3,c,Oar,"]
    assert left_out(read_one(tmp_path, csv("Order,user,item,Status", *rows))) == {"no sale": 1}


@pytest.mark.parametrize(
    ("header", "sale", "undone"),
    [
        ("Qty,Transaction type", "2,Sales Receipt", "2,Refund Receipt"),
        ("Qty,Status", "2,Paid", "-2,Refunded"),
        ("Qty,Unit price", "2,7.5", "2,-7.5"),
        ("Qty,Line total", "2,15", "2,-15"),
    ],
)
def test_a_row_that_undoes_a_sale_is_a_return(tmp_path, header, sale, undone):
    data = read_one(tmp_path, csv(f"user,item,{header}", f"a,Oar,{sale}", f"a,Oar,{undone}"))
    assert sorted(data.events["quantity"]) == [-2, 2]


def test_a_lines_total_gives_its_price_and_an_orders_total_does_not(tmp_path):
    rows = ["1,a,Oar,2,30", "1,a,Net,1,4", "2,b,Oar,3,45", "2,b,Net,2,8"]
    assert read_one(tmp_path, csv("Order,user,item,Qty,Total", *rows)).events["price"].to_list() == [4, 15, 4, 15]
    rows = ["1,a,Oar,2,34", "1,a,Net,1,34", "2,b,Oar,3,53", "2,b,Net,2,53"]
    assert "price" not in read_one(tmp_path, csv("Order,user,item,Qty,Total", *rows)).events.columns


@pytest.mark.parametrize(
    ("ids", "customers"),
    [
        (["K1", "K2", "0", "CASH SALE", "Anonymous"], ["K1", "K2"]),
        (["4711", "4712", "0"], ["4711", "4712"]),
        (["17", "18", "99999"], ["17", "18"]),
        (["9998", "9999"], ["9998", "9999"]),
        (["0", "1", "2"], ["0", "1", "2"]),
        (["0", "0", "0", "1", "2", "3", "4", "5"], ["1", "2", "3", "4", "5"]),
        (["Cash & Carry Ltd", "Guest House Inn", "guest@shop.example"], ["Cash & Carry Ltd", "Guest House Inn"]),
    ],
)
def test_placeholders_are_no_customers(tmp_path, ids, customers):
    content = csv("Customer,SKU", *(f"{id_},Oar" for id_ in ids))
    assert [user for user, _ in pairs(read_one(tmp_path, content))] == customers
    assert len(read_one(tmp_path, content, events={"no_user": []}).events) == len(ids)


def test_a_placeholder_may_have_a_number_and_show_in_its_name(tmp_path):
    data = read_one(tmp_path, csv("Kundennr,Kundenname,Artikel", "10,Holt KG,Oar", "99,Barverkauf,Oar"))
    assert data.users.rows() == [("10", "Holt KG")]


def test_a_signed_weight_gives_dislikes_and_any_other_a_quantity(tmp_path):
    data = read_one(tmp_path, csv("user,item,weight", "a,x,2", "a,y,-1", "b,x,1"))
    assert data.events.select("kind", "quantity").rows() == [(None, 2), ("dislike", 1), (None, 1)]
    assert read_one(tmp_path, csv("user,item,score", "a,x,1", "b,x,-2")).events["kind"].to_list() == [None, "dislike"]
    assert read_one(tmp_path, csv("user,song,n_listens", "a,x,20", "b,x,3")).events["quantity"].to_list() == [20, 3]
    in_kilograms = read_one(tmp_path, csv("user,item,weight", "a,x,2", "a,y,5", "b,x,2", "b,y,5"))
    assert in_kilograms.items.rows() == [("x", 2), ("y", 5)]


def test_an_events_value_is_a_rating_only_where_it_rates(tmp_path):
    data = read_one(tmp_path, csv("user,item,action,value", "a,x,rate,2", "a,y,purchase,120"))
    assert data.events["rating"].to_list() == [2, None]


def test_kinds_are_known_by_their_values(tmp_path):
    data = read_one(tmp_path, csv("user,item,verb", "a,x,view", "a,y,purchase", "b,x,dislike"))
    assert data.reading.tables[0].columns["kind"] == "verb"


@pytest.mark.parametrize(
    ("header", "rows"),
    [("Price,Currency", ["5,gbp", "7,GBP", "900,SEK"]), ("Price,Note", ["£5,a", "GBP 7,b", "900 SEK,c"])],
)
def test_currencies_are_never_pooled(tmp_path, header, rows):
    data = read_one(tmp_path, csv(f"user,item,{header}", *(f"u{at},Oar,{row}" for at, row in enumerate(rows))))
    assert data.events["price"].to_list() == [5, 7, None]
    assert "SEK" in notes(data) and "mixes currencies" in notes(data)


def test_the_amounts_of_deals_keep_one_currency_too(tmp_path):
    rows = ["p,won,10,3,EUR", "q,lost,20,4,EUR", "q,won,9000,5,JPY"]
    data = read_one(tmp_path, csv("Partner,Stage,Amount,Seats,CurrencyIsoCode", *rows))
    assert data.deals.select("Amount", "Seats").rows() == [(10, 3), (20, 4), (None, 5)]


def test_an_address_is_one_id_in_any_case_across_tables(tmp_path):
    tables = {"events": csv("Email,SKU", "Ida@X.org,a", "IDA@x.org,b"), "users": csv("Email,Tier", "ida@x.org,gold")}
    data = read_folder(tmp_path, tables)
    assert (pairs(data), data.users.rows()) == ([("ida@x.org", "a"), ("ida@x.org", "b")], [("ida@x.org", "gold")])


def test_a_product_without_a_code_goes_by_its_name(tmp_path):
    rows = [*["a,O1,Oar,1"] * 5, "b,,Oar,1", "b,,Net,2", "b,,Thank you for your order,"]
    data = read_one(tmp_path, csv("user,SKU,Item name,Qty", *rows))
    assert pairs(data) == [("a", "O1"), ("b", "Net"), ("b", "O1")]


@pytest.mark.parametrize(
    "cells",
    [
        ["Maria Quillfeather", "Peter van Orm"],
        ["a@firm.example", "b@firm.example"],
        ["12 Harbour Road", "Lindenstraße 4"],
        ["+44 20 7946 0000", "+49 30 901820"],
    ],
)
def test_personal_details_are_known_by_their_values(tmp_path, cells):
    users = csv("user,Misc,Zone", f"a,{cells[0]},North America", f"b,{cells[1]},Western Europe")
    data = read_folder(tmp_path, {"events": csv("user,item", "a,x"), "users": users})
    assert data.users.columns == ["user", "Zone"] and 'allow_sensitive = ["Misc"]' in notes(data)
    assert cells[0] not in str(whyrec.inspect(tmp_path).to_dict())


@pytest.mark.parametrize(
    ("column", "cells", "is_kept"),
    [
        ("Signed off by", ["Isolde Pell", "Crispin Vane", "Oriel Stroud", "Tamsin Roke"], False),
        ("Billed to", ["Isolde Pell", "Isolde Pell", "Crispin Pell", "Crispin Pell"], False),
        ("Patch", ["North Coast", "South Coast", "Inner Isles", "Outer Isles"], True),
        ("City", ["San Diego", "New York", "Los Angeles", "Fort Worth"], True),
    ],
)
def test_rare_names_are_told_from_places(tmp_path, column, cells, is_kept):
    users = csv(f"user,{column}", *(f"u{at},{cell}" for at, cell in enumerate(cells)))
    assert (
        column in read_folder(tmp_path, {"events": csv("user,item", "u0,x"), "users": users}).users.columns
    ) == is_kept


def test_an_accounts_owner_heads_a_call_list_and_stays_out_of_reasons(tmp_path):
    users = [f"u{n},{['Ada Thorn', 'Bo Wick'][n % 2]},{'NS'[n % 2]}" for n in range(10)]
    sales = [f"u{n},{['Oar', 'Net'][n % 2]}" for n in range(8)]
    data = read_folder(tmp_path, {"events": csv("user,item", *sales), "users": csv("user,Sales rep,Coast", *users)})
    assert "Sales rep" in data.users.columns
    why = str(whyrec.fit(tmp_path, sources=["demographic"]).recommend(user="u8")[0].why)
    assert "coast is N" in why and "Thorn" not in why


@pytest.mark.parametrize(
    ("role", "usual", "slip"), [("rating", "{}", "44"), ("time", "2025-03-1{}", "2052-03-14")], ids=["rating", "time"]
)
def test_a_slip_is_found_by_its_line(tmp_path, role, usual, slip):
    rows = [f"u{n % 9},i{n},{slip if n == 7 else usual.format(n % 5 + 1)}" for n in range(60)]
    (tmp_path / "x.csv").write_text(csv(f"user,item,{role}", *rows))
    assert f"Check the {role} on line 9 of x.csv" in "".join(whyrec.inspect(tmp_path / "x.csv").notes)


def test_browsing_weighs_less_than_buying_in_any_words(tmp_path):
    kinds = [
        "Order Completed",
        "Product List Viewed",
        "checkout_started",
        "In den Warenkorb",
        "Added to Wishlist",
        "zap",
    ]
    (tmp_path / "x.csv").write_text(csv("user,item,event", *(f"a,i{n},{kind}" for n, kind in enumerate(kinds))))
    signals = whyrec.fit(tmp_path / "x.csv", sources=["popular"]).engine.corpus.signals
    weights = dict(zip(signals.kinds, signals.weights, strict=True))
    assert [weights[kind.lower().replace(" ", "_")] for kind in kinds] == [1, 0.2, 0.5, 0.5, 0.5, 0.2]


def test_a_customers_name_is_a_title_even_where_a_config_calls_it_a_category(tmp_path):
    content = csv("Customer ID,Customer name,Reviewer name,SKU", "1,Holt Ltd,Ida Holt,x")
    for settings in ({}, {"attributes": {"Customer name": "category"}}):
        assert read_one(tmp_path, content, events=settings).users.rows() == [("1", "Holt Ltd")]


def test_an_authors_name_is_public(tmp_path):
    data = read_one(tmp_path, csv("user,item,Author", "a,x,Maria Quillfeather", "b,y,Peter Orm"))
    assert "Author" in data.events.columns


def orders(header, row):
    return csv(header, *(row(line // 2, line) for line in range(24)))


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("Order,Customer,Item ID,Product code", lambda o, n: f"{o},c{o % 7},{n},p{n % 5}", {"item": "Product code"}),
        ("Order,Sold-to party,Item,Material", lambda o, n: f"{o},c{o % 7},{n % 2 + 1}0,p{n % 5}", {"item": "Material"}),
        ("Customer,E-mail,SKU", lambda o, n: f"{['New', 'Repeat'][o % 2]},c{o}@x.org,p{n % 5}", {"user": "E-mail"}),
        ("Customer ID,Email,SKU", lambda o, n: f"{o % 3 // 2 * (900 + o)},c{o}@x.org,p{n % 5}", {"user": "Email"}),
        ("User,Customer,SKU", lambda o, n: f"clerk{o % 2},c{o},p{n % 5}", {"user": "Customer"}),
        ("user,item,Wanneer,Birth date", lambda o, n: f"c{o},p{n},2025-01-{o + 13},1980-05-05", {"time": "Wanneer"}),
        ("user,item,Shipped on,Booked", lambda o, n: f"c{o},p{n},2025-02-01,2025-01-{o + 13}", {"time": "Booked"}),
        ("user,SKU,Article", lambda o, n: f"c{o},{n % 5},Name {n % 5}", {"item": "SKU", "title": "Article"}),
        ("member_id,trail_id,store_id", lambda o, n: f"{o},{n % 5},{o % 3}", {"item": "trail_id"}),
        ("Invoice,Customer,No.,Description", lambda o, n: f"{o},c{o},{n % 6},Name {n % 6}", {"item": "No."}),
        ("Order ID,Transaction ID,user,item", lambda o, n: f"{o},{n},c{o},p{n % 5}", {"basket": "Order ID"}),
        ("Invoice,Account code,Email,SKU", lambda o, n: f"{o},{n % 7},c{o % 7},p", {"user": "Email"}),
        ("user,item,Qty,Price", lambda o, n: f"c{o},p{n % 2},{n % 3 + 1},{(n % 3 + 1) * 5}", {"amount": "Price"}),
        ("user_pseudo_id,event_name,item", lambda o, n: f"1{o}.{o}7,view,p{n % 5}", {"user": "user_pseudo_id"}),
        ("Bon,Artikel,Filiale", lambda o, n: f"{o},p{n % 5},f{o % 7}", {"user": "Bon", "basket": "Bon"}),
    ],
)
def test_values_overrule_names(tmp_path, header, row, expected):
    (tmp_path / "x.csv").write_text(orders(header, row))
    assert expected.items() <= whyrec.inspect(tmp_path / "x.csv").tables[0].columns.items()


@pytest.mark.parametrize(
    ("header", "row", "flags"),
    [
        ("user,Item code,SKU", lambda o, n: f"c{o},a{n % 5},b{n % 7}", ["'item=Item code'", "item=SKU"]),
        ("User ID,Customer ID,SKU", lambda o, n: f"a{n % 6},b{n % 7},p", ["'user=User ID'", "'user=Customer ID'"]),
        ("Receipt,Boat,SKU", lambda o, n: f"{o},b{o % 7},p{n % 5}", ["user=Boat", "user=Receipt"]),
    ],
)
def test_doubt_shows_both_readings_and_a_flag_settles_it(tmp_path, header, row, flags):
    with pytest.raises(DataError, match="such as 'b0'") as doubt:
        read_one(tmp_path, orders(header, row))
    for flag in flags:
        assert f"--column {flag}" in str(doubt.value)
        role, name = flag.strip("'").split("=")
        assert whyrec.inspect(tmp_path / "export.csv", columns={role: name}).tables[0].columns[role] == name


@pytest.mark.parametrize(
    "content",
    [
        csv("Customer,Items", "a,Oar|Net", "b,Net"),
        csv("Customer,Products,Total", 'a,"Oar x 1, Net x 1",9', "b,Net x 1,4"),
        csv("Customer,Items,Qty", "a,Oar;Net,1;1", "b,Net,1"),
        csv("Customer,Items", "a,\"['Oar', 'Net']\"", "b,['Net']"),
        csv("Customer,item1,item2,item3", "a,Oar,Net,", "b,Net,,"),
        csv("Customer,Oar,Net,Jib,Total", "a,x,x,,2", "b,,x,,1"),
        csv("Customer,Oar,Net,Jib", "a,True,True,False", "b,False,True,False"),
        csv("Customer,Date,Item", "a,2025-01-20,Oar", ",,Net", "b,2025-01-21,Net"),
        csv(",Date,Product,Qty", "a,,,", ",2025-01-20,Oar,1", ",2025-01-20,Net,1", "b,,,", ",2025-01-21,Net,1"),
    ],
)
def test_shapes(tmp_path, content):
    data = read_one(tmp_path, content)
    assert pairs(data) == [("a", "Net"), ("a", "Oar"), ("b", "Net")]
    assert "price" not in data.events.columns and set(data.events.get_column("quantity", default=[1])) == {1}


def test_names_with_commas_are_no_lists(tmp_path):
    names = ["Rope, red", "Rope, blue", "Flag, red", "Flag, blue", "Oar"]
    assert set(read_one(tmp_path, csv("user,Product", *(f'a,"{name}"' for name in names))).events["item"]) == set(names)


def test_a_grid_of_stars_holds_ratings_and_one_of_years_holds_no_items(tmp_path):
    data = read_one(tmp_path, csv("Name,Jaws,Heat,Brazil", "a,5,4,", "b,,5,2", "c,4,,"))
    assert data.events.select("item", "rating").rows()[:2] == [("Heat", 4), ("Jaws", 5)]
    with pytest.raises(DataError, match="no column for 'item'"):
        read_one(tmp_path, csv("Customer,2023,2024,2025", "a,5,4,", "b,,5,2"))


def test_a_basket_on_each_line(tmp_path):
    data = read_one(tmp_path, "Oar,Net\nNet,Jib,Oar\nJib\nOar,Jib,Net,Mast\n")
    assert (data.events["basket"].n_unique(), len(data.events)) == (4, 10)
    model = whyrec.fit(tmp_path / "export.csv", sources=["popular"])
    assert "3 baskets" in model.recommend(history=["Oar"])[0].reason


LINES = csv("order_id,product_id,qty", "1,1,2", "1,2,1", "2,2,1", "3,1,5")
SHOP = {
    "order_items": LINES,
    "orders": csv(
        "id,customer_id,created_at,state", "1,2,2025-01-20,paid", "2,1,2025-01-21,paid", "3,1,2025-01-22,void"
    ),
    "products": csv("id,name,category_id", "1,Oar,1", "2,Net,2"),
    "customers": csv("id,harbour", "1,Hull", "2,Oban"),
    "categories": csv("id,shelf", "1,Boats", "2,Fishing"),
    "budget": csv("id,goal", "1,5", "2,6"),
}


def test_a_folder_is_joined_on_its_keys(tmp_path):
    data = read_folder(tmp_path, SHOP)
    assert data.events.select("user", "item", "quantity").rows() == [("1", "2", 1), ("2", "1", 2), ("2", "2", 1)]
    assert data.items.select("title", "shelf").rows() == [("Oar", "Boats"), ("Net", "Fishing")]
    assert data.users.rows() == [("1", "Hull"), ("2", "Oban")]
    assert "whyrec needs: budget.csv." in notes(data)


def test_a_customer_numbered_anew_in_each_order_takes_their_lasting_id(tmp_path):
    tables = {
        "lines": LINES,
        "orders": csv("order_id,customer_id", "1,k1", "2,k2", "3,k3"),
        "customers": csv("customer_id,customer_unique_id", "k1,ann", "k2,bob", "k3,ann"),
    }
    assert pairs(read_folder(tmp_path, tables)) == [("ann", "1"), ("ann", "2"), ("bob", "2")]


def test_a_config_that_names_its_file_gains_no_other(tmp_path):
    tables = {"sales": csv("Customer,SKU", "a,x"), "customers": csv("Customer,Tier", "a,gold")}
    assert len(read_folder(tmp_path, tables).users) == 1
    assert read_folder(tmp_path, {}, events={"file": "sales.csv"}).users.is_empty()


def test_a_short_list_of_private_people_is_found_with_their_friends(tmp_path):
    tables = {
        "plays": csv("user,song", *(f"u{n},s{n % 3}" for n in range(9))),
        "network": csv("user,friend", "u1,u2"),
        "optouts": csv("user,private", "u2,yes"),
    }
    data = read_folder(tmp_path, tables)
    assert (data.links.rows(), data.users.rows()) == ([("u1", "u2")], [("u2", True)])


def test_a_flag_for_a_column_of_deals_finds_the_deals(tmp_path):
    for name in ("deals", "export"):
        (folder := tmp_path / name).mkdir()
        data = read_folder(folder, {name: csv("Job,Partner,Stage", "j1,Ash,Won")}, columns={"deal": "Job"})
        assert data.deals.rows() == [("Ash", True, "j1")]


def test_a_series_is_one_table_and_rivals_are_a_doubt(tmp_path):
    months = {"sales-jan": csv("Customer,SKU", "a,x"), "sales-feb": csv("Customer,SKU", "b,y")}
    assert len(read_folder(tmp_path, months | {"returns": csv("Customer,SKU", "c,z")}).events) == 2
    with pytest.raises(DataError, match=r"more than one table .*file = \["):
        read_folder(tmp_path, {"webshop sales": csv("Customer,SKU", "c,z", "d,z")})


def test_an_unreadable_main_file_is_not_passed_over(tmp_path):
    Path(tmp_path, "sales.parquet").write_bytes(b"PAR1" + bytes(500))
    with pytest.raises(DataError, match="damaged"):
        read_folder(tmp_path, {"wishes": csv("Customer,SKU", "a,x")})


def test_a_list_of_returned_orders_is_applied(tmp_path):
    sales = csv("Order ID,Customer,SKU", "1,a,x", "1,a,y", "2,b,x", "3,c,y")
    data = read_folder(tmp_path, {"sales": sales, "back": csv("Returned,Order ID", "Yes,1")})
    assert left_out(data) == {"no sale": 2}


def test_bids_take_their_tenders_and_go_by_licence(tmp_path):
    firms = [("Ash Ltd", "071"), ("Elm", "072"), ("Oak", "073"), ("Yew", "074"), ("ASH", "071")]
    rows = [f"T{n // 2},{n % 2 + 1},{','.join(firms[n % 5])},{n // 2 % 2 ^ n % 2},{n}" for n in range(20)]
    tables = {
        "offers": csv("tender_no,bidder_id,bidder,license,awarded,offer", *rows),
        "tenders": csv("tender_no,closing_date,trade", *(f"T{n},2025-01-{n + 13},t{n % 3}" for n in range(10))),
        "items": csv("tender_no,item", "T1,Gravel", "T2,Kerbs", "T2,Tar"),
    }
    data = read_folder(tmp_path, tables)
    assert data.items.rows() == [("071", "ASH"), ("072", "Elm"), ("073", "Oak"), ("074", "Yew")]
    assert data.deals.columns == ["item", "won", "deal", "time", "trade"]
    assert "items.csv is not read as the items" in notes(data)


def test_a_list_of_awards_has_only_wins(tmp_path):
    rows = [
        "Fix the pier,Hull,Ash,2025-01-20,5",
        "Fix the pier,Hull,Elm,2025-01-20,7",
        "Fix the pier,Hull,Elm,2025-01-25,2",
        "Dredge it,Oban,Ash,2025-02-20,9",
    ]
    data = read_one(tmp_path, csv("Contract title,Buyer,Supplier,Award date,Award value", *rows))
    assert (data.deals["won"].all(), data.deals["deal"].n_unique()) == (True, 2)
    assert left_out(data) == {"another lot": 1} and 25 not in data.deals["time"].dt.day()
    assert list(data.attributes["deals"]) == ["Contract title"]
