"""Call lists and open deals, from the files that a user has to those that they hand over."""

import re
import zipfile
from datetime import date, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest

import whyrec
from whyrec import sample

WEEK = {"worth": True, "offer": "both", "k": 3}
SOURCES = ["popular", "similar_items", "reorder"]


@pytest.fixture(scope="module")
def tables():
    return sample.marketplace(accounts=240)["wholesale"]


@pytest.fixture(scope="module")
def model(tables):
    return whyrec.fit(sources=SOURCES, **tables)


@pytest.fixture(scope="module")
def everyone(model):
    return model.call_list(by="owner", **WEEK)


def sheets(path):
    book = pl.read_excel(path, sheet_id=0, infer_schema_length=0)
    assert next(iter(book)) == "Summary"
    return dict(list(book.items())[1:])


def pairs(frame):
    return set(frame.select("user", "item").rows())


def test_a_top_among_the_largest_accounts_is_cut_like_any_and_needs_no_prices(model):
    asked = {"by": "owner", "top_each": 3, **WEEK}
    assert model.call_list(among=len(model.users), **asked).rows == model.call_list(**asked).rows
    assert model.call_list(among=2, **asked).to_frame().group_by("owner").agg(pl.n_unique("user"))["user"].max() == 2
    assert model.call_list(among=4, purpose="overdue").lists == 4  # it passes over those with nothing overdue

    events = pl.DataFrame({"user": list("abbbccd"), "item": list("wwxywzx")})
    unpriced = whyrec.fit(events=events, sources=["popular"]).call_list(among=3, top=2, k=1)
    assert list(unpriced.by_user()) == ["b", "c"]
    assert unpriced.notes == ("The list is chosen from 3 of 4 accounts: those that order most.",)


def test_earlier_lists_and_customers_may_have_the_headers_of_an_export(model, tmp_path):
    users = list(model.users[:3])
    first = model.call_list(users=users, k=2).to_frame()
    first.select(Kundennummer="user", Artikelnummer="item").write_csv(tmp_path / "last.csv")
    pl.DataFrame({"Kundenname": list("abc"), "Debitor": users, "Tour": "West"}).write_csv(tmp_path / "who.csv")
    given = {"previous": tmp_path / "last.csv", "customers": tmp_path / "who.csv"}
    again = model.call_list(users=users, k=2, by="Tour", **given).to_frame()
    assert pairs(again).isdisjoint(pairs(first)) and set(again["name"]) == set("abc")


def test_earlier_lists_may_have_the_columns_that_fit_was_told_of(tmp_path):
    (tmp_path / "sales.csv").write_text("Boat,Gear\na,Oar\nb,Oar\nb,Net\nc,Oar\nc,Net\nc,Map\n")
    (tmp_path / "last.csv").write_text("Boat,Gear\na,Net\n")
    fitted = whyrec.fit(tmp_path / "sales.csv", columns={"user": "Boat", "item": "Gear"}, sources=["popular"])
    assert pairs(fitted.call_list(users=["a"], previous=tmp_path / "last.csv").to_frame()) == {("a", "Map")}


def test_rows_are_the_customers_own_lists_with_their_worth(model, everyone):
    for (user,), rows in everyone.to_frame().head(15).group_by("user"):
        chances = {pick.item: pick.chance for pick in model.recommend(user=user, **WEEK | {"k": 40})}
        assert rows["chance"].to_list() == [chances[item] for item in rows["item"]]
        worth = rows["chance"] * rows["quantity"] * rows["price"]
        assert rows["expected_value"].to_list() == pytest.approx(worth.to_list(), abs=1e-4)
        assert rows["score"].exp().to_list() == pytest.approx(worth.to_list(), rel=1e-3)
        assert rows["account_value"][0] == pytest.approx(worth.sum(), abs=0.01)
        assert rows["score"].is_sorted(descending=True)
        assert not rows["reason"].str.contains(r"\b[Yy]our?\b").any()


def test_top_accounts_are_those_worth_most_and_every_third_is_one_to_win_back(model, everyone):
    rows = everyone.to_frame().with_columns(quiet=(pl.col("purpose") == "win back").any().over("user"))
    accounts = rows.unique("user").sort("account_value", "user", descending=[True, False])
    active, quiet = accounts.filter(~pl.col("quiet")), model.accounts(users=accounts.filter("quiet")["user"]).to_frame()
    quiet = quiet.sort(pl.col("usual_spend") * pl.col("orders").clip(upper_bound=3), descending=True)
    assert set(model.call_list(top=7, **WEEK).to_frame()["user"]) == {*active["user"][:5], *quiet["user"][:2]}
    each = model.call_list(by="owner", top_each=2, **WEEK).to_frame()
    assert set(each["user"]) == set(active.group_by("owner").head(2)["user"])


def test_filters_on_customers(model, tables):
    late = tables["events"].filter(pl.col("time") >= datetime(2025, 12, 24))["user"].implode()
    wanted = tables["users"].filter(pl.col("user").is_in(late), pl.col("region") == "North", pl.col("trade") != "hotel")
    no_hotels = [{"rule": "exclude", "where": {"trade": "hotel"}}]
    calls = model.call_list(active_since="2025-12-24", customer_where={"Region": "north"}, customer_rules=no_hotels)
    assert set(calls.to_frame()["user"]) == set(wanted["user"]) != set()


def test_any_owner_gets_a_safe_sheet_and_file_and_columns_stay_as_filed(model, tmp_path):
    owners = ["=1+1", "../up", "a/b", "a:b", "CON", "_x", "007", "Dana", "dana", "History", "é" * 200, None]
    users = model.users[: len(owners)]
    filed = {"Customer No": [user.lstrip("0") for user in users], "Owner": owners, "Tel": "0044 1", "Title": "Dr"}
    pl.DataFrame(filed).write_csv(tmp_path / "crm.csv")
    calls = model.call_list(users=users, customers=tmp_path / "crm.csv", by="owner", carry=["tel", "title"], **WEEK)
    calls.write(tmp_path / "calls.xlsx")
    assert calls.write_each(tmp_path / "each") == []
    book, files = sheets(tmp_path / "calls.xlsx"), list((tmp_path / "each").iterdir())
    assert len(book) == len({file.name.casefold() for file in files}) == len(owners)
    assert list(book)[-1] == "No Owner"
    for parts in (book.values(), [sheet for file in files for sheet in sheets(file).values()]):
        read = pl.concat(parts).select("user", "Owner", "Tel", "customer Title")
        assert set(read.rows()) == {(user, owner, "0044 1", "Dr") for user, owner in zip(users, owners, strict=True)}
    assert pairs(model.call_list(previous=tmp_path / "each", **WEEK).to_frame()).isdisjoint(pairs(calls.to_frame()))


def test_workbook_is_ready_to_hand_over(model, everyone, tmp_path):
    everyone.write(tmp_path / "calls.xlsx")
    with zipfile.ZipFile(tmp_path / "calls.xlsx") as book:
        sheet, styles = (book.read(f"xl/{name}.xml").decode() for name in ("worksheets/sheet2", "styles"))
    assert 'state="frozen"' in sheet
    assert "<autoFilter" in sheet
    assert max(map(float, re.findall(r'<col [^>]*width="([\d.]+)', sheet))) > 60
    assert f"0.0%&quot; in {model.engine.chances.days} days" in styles
    assert "wrapText" in styles


@pytest.mark.parametrize("name", ["a.xlsx", "a.csv", "a.jsonl", "a.parquet"])
def test_pitches_rest_and_lists_are_refilled(model, everyone, tmp_path, name):
    everyone.write(tmp_path / name)
    users = model.users[:10]
    asked = {"users": users, "previous": tmp_path / name, **WEEK}
    assert "10 accounts rest" in model.call_list(**asked).notes[-1]
    again = model.call_list(rest_days=0, **asked).to_frame()
    assert set(again["status"]) == {"new"}
    for user in users:
        pitched = everyone.to_frame().filter(user=user)["item"]
        others = model.call_list(users=[user], exclude=pitched, **WEEK).to_frame()
        assert again.filter(user=user)["item"].to_list() == others["item"].to_list() != []


def test_a_pitch_that_was_ordered_is_taken_up_even_in_a_file_saved_again(model, tables, tmp_path):
    user, item, time = tables["events"].select("user", "item", "time").row(-1)
    older = (
        tables["events"].filter(user=user).group_by("item").agg(pl.col("time").max()).sort("time", "item")["item"][0]
    )
    day = f"{time.date() - timedelta(days=1):%d.%m.%Y}"
    lines = [
        "User;Item;called;data_until",
        *(f"{int(user)};{one};yes;{day}" for one in (item, older)),
        f"9999;x;;{day}",
    ]
    (tmp_path / "saved.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    asked = {"users": [user], "previous": tmp_path / "saved.csv", "offer": "both", "worth": True, "only": [item, older]}
    calls = model.call_list(rest_days=0, **asked)
    assert calls.to_frame().select("item", "status").rows() == [(item, "taken up")]
    assert "Of 2 earlier pitches, 1 " in calls.notes[-1]
    assert dict(model.call_list(rest=False, **asked).to_frame()["item", "status"].rows())[older] == "pitched before"


@pytest.mark.parametrize(
    ("dropped", "asked", "named"),
    [
        ("price", {"top": 5}, "`price` column"),
        ("time", {"active_since": date(2025, 1, 1)}, "`time` column"),
        ("time", {"top": 5}, "time"),
        ("price", {"by": "rep"}, "no column 'rep'.*--customers"),
        ("price", {"top_each": 5}, "--by"),
    ],
)
def test_what_is_missing_is_named(tables, dropped, asked, named):
    lacking = whyrec.fit(events=tables["events"].drop(dropped).head(400), sources=["popular"])
    with pytest.raises(whyrec.QueryError, match=named):
        lacking.call_list(**asked)
    assert "expected_value" not in lacking.call_list(k=1).columns


def test_titles_keep_their_pronouns():
    events = pl.DataFrame({"user": list("aab"), "item": list("121"), "title": ["You Got Your Mail", "Mug", None]})
    (row,) = whyrec.fit(events=events, sources=["similar_items"]).call_list(users=["b"]).rows
    assert any(str(cell).startswith("They chose You Got Your Mail") for cell in row)


def test_beside_partners_the_customer_is_not_they():
    deals = pl.DataFrame({"user": ["a", "b", "a"], "item": ["p", "q", "q"], "won": [True, True, True]})
    partners = whyrec.fit(deals=deals, sources=["popular", "similar_items"])
    assert "he customer worked with q" in str(partners.call_list(users=["b"]).rows)


def test_command(run, model):
    model.save("w.whyrec")
    assert run("batch w.whyrec -k 2 -o plain.csv").code == 0
    done = run("batch w.whyrec -k 2 --by owner --customer-where region!=North --previous plain.csv --format csv -o out")
    assert "a file for each owner" in done.err
    assert {file.name for file in Path("out").iterdir()} >= {"Ingrid.csv", "Mei.csv", "Tomas.csv"}
    assert pairs(pl.read_csv("out/*.csv", infer_schema=False)).isdisjoint(
        pairs(pl.read_csv("plain.csv", infer_schema=False))
    )
    for mistake, words in {
        "--by owner --previous out -o out": "also an input",
        "--top 3 -o out": "--by",
        "--previous data/items.csv -o x.csv": "columns 'user' and 'item'",
        "--open-deals -o x.csv": "no open deals",
        "--open-deals --top 3 -o x.csv": "do not go together",
    }.items():
        failed = run(f"batch w.whyrec {mistake}")
        assert failed.code
        assert words in failed.err


def test_open_deals_get_partners_and_chances(tmp_path):
    settled = [
        (f"s{n}", f"c{n % 7}", f"p{n % 4}", "Won" if n % 3 else "Lost", "AB"[n % 2], f"{n % 8 + 1},000.50")
        for n in range(90)
    ]
    unsettled = [
        ("o1", "c1", "p0", "Proposal", "A", "2,000"),
        ("o1", "c1", "p1", "Proposal", "A", "2,000"),
        ("o2", "newcomer", None, "Lead", "B", None),
        ("o3", "c2", "p1", "Lead", None, None),
        ("gone", "c1", "p1", "Cancelled", "A", None),
        ("s1", "c1", "p2", "Proposal", "B", None),
    ]
    deals = pl.DataFrame(settled + unsettled, ["deal", "user", "item", "stage", "line", "size"], orient="row")
    whyrec.fit(deals=deals, sources=["track_record", "performance"]).save(tmp_path / "m")
    model = whyrec.load(tmp_path / "m")
    rows = model.open_deals(k=2).to_frame()
    assert set(rows.select("deal", "pursued_by").rows()) == {("o1", "p0; p1"), ("o2", None), ("o3", "p1")}
    assert rows["win_chance"].is_between(0, 1).all(ignore_nulls=False)
    needs = {"line": "A", "size": 2000}
    best = model.recommend(user="c1", needs=needs, k=2).items
    expected = [(partner, model.win_chance(partner, needs=needs).chance) for partner in best]
    assert rows.filter(deal="o1").select("item", "win_chance").rows() == expected

    with pytest.raises(whyrec.QueryError, match="Open deals get partners"):
        model.open_deals(worth=True)

    model.open_deals(k=1).write(tmp_path / "last.xlsx")
    again = model.open_deals(k=2, previous=tmp_path / "last.xlsx").to_frame()
    assert set(again.select("rank", "status").rows()) == {(1, "suggested before"), (2, "new")}
    assert "o1" not in model.with_overlay(whyrec.Overlay(erased=frozenset({"c1"}))).open_deals().to_frame()["deal"]


def test_a_reversed_order_gives_no_value(tables):
    slip = tables["events"].tail(1).with_columns(item=pl.lit("slip"), quantity=pl.lit(80_000, pl.Int64))
    events = pl.concat([tables["events"], slip, slip.with_columns(-pl.col("quantity"))])
    calls = whyrec.fit(events=events, sources=["popular", "content"]).call_list(worth=True, k=50).to_frame()
    assert 0 < calls["expected_value"].max() < 1000
