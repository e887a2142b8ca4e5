"""Accounts, the purposes of calls, money, stock, promotion and briefs, on customers whose stories are known."""

import json
import re
from dataclasses import replace
from datetime import date, datetime, timedelta
from math import exp
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import whyrec
from tests.service.serving import bearer, client_of, refused, saved
from whyrec import sample
from whyrec.feedback import OfferForm
from whyrec.service.app import create_app

SOURCES = ["popular", "similar_items", "reorder"]
END = datetime(2025, 12, 30, 12)
ESPRESSO, DECAF, MILK, FLOUR = "W-101", "W-102", "W-111", "W-116"


def orders(user, item, days_ago, quantity, price):
    return [(user, item, END - timedelta(days), quantity, float(price)) for days in days_ago]


@pytest.fixture(scope="module")
def tables():
    tables = sample.marketplace(accounts=300)["wholesale"]
    stories = [
        *orders("gone", MILK, range(130, 340, 14), 5, 18),
        *orders("silent", MILK, range(42, 340, 7), 5, 18),
        *orders("shrunk", MILK, range(95, 340, 7), 10, 18),
        *orders("shrunk", MILK, range(4, 90, 7), 1, 18),
        *orders("grown", MILK, range(95, 340, 7), 1, 18),
        *orders("grown", MILK, range(4, 90, 7), 10, 18),
        *orders("fresh", MILK, [0, 20], 2, 18),
        *orders("picky", FLOUR, range(1, 340, 7), 40, 22),
        *orders("picky", MILK, range(15, 340, 14), 2, 18),
        *orders("picky", ESPRESSO, range(64, 340, 14), 6, 60),  # the others pay 74
        *orders("undone", MILK, [9], 2, 18),
        *orders("undone", MILK, [8], -2, 18),
    ]
    events = tables["events"].filter(pl.col("time") <= END)
    names = pl.DataFrame({"user": ["picky"], "name": ["<b>Picky</b> & Co"], "owner": ["Dana"]})
    new = pl.DataFrame({"item": ["NEW"], "title": ["Kenyan beans"], "category": ["coffee"], "price": [80.0]})
    return {
        "events": pl.concat([events, pl.DataFrame(stories, events.schema, orient="row")]),
        "users": pl.concat([tables["users"], names], how="diagonal"),
        "items": pl.concat([tables["items"], new], how="diagonal"),
    }


@pytest.fixture(scope="module")
def model(tables):
    return whyrec.fit(sources=SOURCES, **tables)


@pytest.fixture(scope="module")
def accounts(model):
    return model.accounts(carry="owner")


def row_of(table, user):
    return table.by_user()[user][0]


def pitches(model, user="picky", **asked):
    return {row["item"]: row for row in model.call_list(users=[user], **asked).by_user().get(user, [])}


def write(folder, **columns):
    pl.DataFrame(columns).write_csv(path := folder / "stock.csv")
    return path


def test_each_story_has_its_state(accounts):
    states = {"gone": "lapsed", "silent": "slipping", "shrunk": "slipping", "grown": "growing", "fresh": "new"}
    states |= {"picky": "steady", "undone": None}
    assert {user: row_of(accounts, user)["state"] for user in states} == states
    chances = [row_of(accounts, user)["lapse_chance"] for user in ("gone", "silent", "picky")]
    assert chances[0] > chances[1] > chances[2] > 0
    assert row_of(accounts, "gone")["reason"].startswith("No order for 4 months, after ordering about every 2 weeks")
    assert row_of(accounts, "picky")["stopped_buying"] == "Espresso beans"
    assert accounts.to_frame()["value_at_stake"].drop_nulls().is_sorted(descending=True)


def test_figures_can_be_recounted(accounts):
    shrunk, recent, earlier = row_of(accounts, "shrunk"), 13 * 18, 35 * 180
    assert (shrunk["orders"], shrunk["spend"], shrunk["last_order"]) == (48, recent, date(2025, 12, 26))
    assert shrunk["trend"] == pytest.approx(recent / (earlier * 90 / 244) - 1, abs=1e-3)
    assert shrunk["usual_spend"] == pytest.approx((recent + earlier) * 90 / 334, abs=0.01)
    assert shrunk["value_at_stake"] == pytest.approx(shrunk["lapse_chance"] * shrunk["usual_spend"], abs=0.01)
    assert shrunk["reason"].startswith("Spent 234 in the last 90 days, against an average of 2,324")


def test_the_ledger_adds_up_to_the_chance(accounts):
    for account in accounts.to_dict()["accounts"]:
        if why := account["why"]:
            assert sum(line["value"] for line in why["parts"]) == pytest.approx(why["value"])
            assert 1 / (1 + exp(-why["value"])) == pytest.approx(account["lapse_chance"], abs=1e-4)


def test_chances_foresee_who_falls_silent():
    dice, rows, quiet = np.random.default_rng(0), [], set()
    for user in range(400):
        days = np.flatnonzero(dice.random(450) < dice.gamma(1.5, 0.02))
        days = days[days < dice.exponential(900)]
        rows += [(str(user), "a", END + timedelta(int(day))) for day in days[days < 360]]
        quiet |= set() if (days >= 360).any() else {str(user)}
    events = pl.DataFrame(rows, ["user", "item", "time"], orient="row")
    table = whyrec.fit(events=events, sources=["popular"]).accounts().to_frame()
    chances, silent = table["lapse_chance"].to_numpy(), table["user"].is_in(quiet).to_numpy()
    assert (chances[silent, None] > chances[~silent]).mean() > 0.85
    assert chances.mean() == pytest.approx(silent.mean(), rel=0.2)
    assert "value_at_stake" not in table.columns


def test_a_low_season_is_no_slip():
    summers = [day for day in range(0, 800, 7) if 120 <= day % 364 < 260]
    rows = orders("kiosk", "ice", summers, 1, 5) + orders("cafe", "ice", range(0, 800, 7), 1, 5)
    rows += orders("left", "ice", range(120, 800, 7), 1, 5)
    events = pl.DataFrame(rows, ["user", "item", "time", "quantity", "price"], orient="row")
    table = whyrec.fit(events=events, sources=["popular"]).accounts()
    assert [row_of(table, user)["state"] for user in ("kiosk", "cafe", "left")] == ["steady", "steady", "lapsed"]
    assert (row_of(table, "cafe")["season_trend"], row_of(table, "left")["season_trend"]) == (0, -1)
    assert row_of(table, "left")["lapse_chance"] is None and "no lapse chances" in table.notes[0]


def test_what_cannot_be_told_is_refused(model, shop):
    with pytest.raises(whyrec.QueryError, match=r"too little history.*--days 18\d or less"):
        model.accounts(days=200)
    with pytest.raises(whyrec.QueryError, match="`time` column"):
        shop.accounts()
    with pytest.raises(whyrec.QueryError, match="guarded"):
        model.guarded().accounts()


def test_filters_change_no_figure(model, accounts):
    some = model.accounts(carry="owner", customer_where={"owner": "Dana"}, state="steady,growing", top=3)
    wanted = accounts.to_frame().filter(pl.col("state").is_in(["steady", "growing"]), owner="Dana")
    assert some.to_frame().equals(wanted.head(3))


def test_feedback_and_erasure_count(model, tmp_path):
    live = model.with_feedback([{"type": "event", "user": "gone", "item": MILK}, {"type": "erasure", "user": "grown"}])
    table = live.accounts()
    assert row_of(table, "gone")["last_order"] == END.date() and "grown" not in table.by_user()
    assert MILK not in pitches(live, "gone")
    model.without_users(["grown"]).save(tmp_path / "m")
    kept = whyrec.load(tmp_path / "m")
    assert len(kept.engine.corpus.orders.item) == len(model.engine.corpus.orders.item) - 48
    assert row_of(kept.accounts(), "shrunk")["spend"] == 234


def test_a_released_model_has_accounts_and_calls():
    old = whyrec.load(Path(__file__).parents[1] / "model/formats/1-wholesale.whyrec")
    table = old.accounts()
    assert "estimates" in table.notes[0] and table.lists == len(old.users)
    assert table.to_frame()["usual_spend"].max() > 0
    assert set(old.call_list(k=3).to_frame()["purpose"]) == {"win back", "overdue", "cross-sell"}


def test_a_default_list_leaves_out_what_would_come_anyway(model):
    own = pitches(model, k=40)
    assert own[ESPRESSO]["purpose"] == "overdue" and not {MILK, FLOUR} & own.keys()
    assert own[ESPRESSO]["reason"] == (
        "Ordered 20 times, about every 2 weeks, but not for 9 weeks. Has ordered other products 9 times since"
    )
    assert {row["purpose"] for row in pitches(model, k=2).values()} == {"overdue", "cross-sell"}
    assert list(pitches(model, purpose="due")) == [MILK]  # the flour came yesterday
    assert [row["purpose"] for row in pitches(model, "gone", k=1).values()] == ["win back"]
    assert list(pitches(model, purpose=["win-back", "overdue"])) == [ESPRESSO]
    with pytest.raises(whyrec.QueryError, match="rules out"):
        model.call_list(purpose="due", offer="new")


def test_quantity_and_price_are_the_customers_own_or_else_the_items(model, tables):
    own = pitches(model, k=40)
    assert (own[ESPRESSO]["quantity"], own[ESPRESSO]["price"], own[DECAF]["price"]) == (6, 60, 68)
    assert own[DECAF]["quantity"] in tables["events"].filter(item=DECAF)["quantity"]
    assert own[DECAF]["quantity"] > pitches(model, "fresh", only=[DECAF])[DECAF]["quantity"]


def test_an_account_rests_for_two_weeks(model, tmp_path):
    days = [END.date() - timedelta(age) for age in (7, 14)]
    last = write(tmp_path, user=["picky", "gone"], item=[DECAF, MILK], data_until=days)
    asked = {"users": ["picky", "gone"], "previous": last}
    assert list(rows := model.call_list(**asked).by_user()) == ["gone"]
    assert MILK not in [row["item"] for row in rows["gone"]]
    assert len(model.call_list(rest=False, **asked).by_user()) == 2


def test_what_is_out_of_stock_gives_its_place_to_the_nearest_in_stock(model, tmp_path):
    stock = write(tmp_path, SKU=[ESPRESSO, DECAF, DECAF, "NEW"], Available=["out of stock", "1", "2", "0"])
    calls = model.call_list(stock=stock, k=3)
    assert not {ESPRESSO, "NEW"} & set(calls.to_frame()["item"])
    assert "'Available' of stock.csv gives no figure for 38 products" in calls.notes[0]
    row = next(row for row in calls.by_user()["picky"] if row["replaces"])
    assert (row["item"], row["replaces"], row["purpose"], row["quantity"]) == (DECAF, ESPRESSO, "overdue", 3)
    assert row["reason"].startswith("In place of Espresso beans, which is out of stock")


@pytest.mark.parametrize("column", [{"cost": [59.9, 10]}, {"Margin %": [100 * 14.1 / 74, 100 * 58 / 68]}])
def test_margins_rank_and_show(model, tmp_path, column):
    asked = {"only": [ESPRESSO, DECAF, "W-103"], "worth": True}
    assert next(iter(pitches(model, **asked))) == ESPRESSO
    own = pitches(model, stock=write(tmp_path, item=[ESPRESSO, DECAF], stock=[99, 99], **column), **asked)
    assert list(own)[-1] == ESPRESSO and own[ESPRESSO]["margin"] == 0.6 and own["W-103"]["margin"] is None
    assert own[DECAF]["expected_margin"] == pytest.approx(exp(own[DECAF]["score"]), rel=1e-3)


def test_costs_and_stock_come_from_the_export_too(tables):
    events = tables["events"].with_columns(cost=pl.col("quantity") * 10.0)  # of the whole line
    items = tables["items"].with_columns(in_stock=pl.col("item") != DECAF)
    costed = whyrec.fit(events=events, items=items, sources=SOURCES)
    own = pitches(costed, k=40)
    assert own[ESPRESSO]["margin"] == 6 * 50 and DECAF not in own
    probe = {"user": "picky", "where": {"cost": {"at_least": 0}}}
    assert costed.recommend(**probe) and not costed.guarded().recommend(**probe)  # a customer's key sees no cost
    assert DECAF not in costed.recommend(user="picky", k=40).items


def test_a_customers_key_sees_no_cost_beside_several_prices(tables):
    items = tables["items"].select("item", list_price=pl.lit(9.0), trade_price=pl.lit(8.0), cost=pl.lit(5.0))
    costed = whyrec.fit(events=tables["events"].drop("price"), items=items, sources=["popular"])
    probe = {"user": "picky", "where": {"cost": {"at_least": 0}}}
    assert costed.recommend(**probe) and not costed.guarded().recommend(**probe)
    with pytest.raises(whyrec.QueryError, match="guarded"):
        costed.guarded().call_list()


@pytest.fixture(scope="module")
def stocked(tables):
    """Espresso beans are out, in words among the counts."""
    counts = pl.when(pl.col("item") == ESPRESSO).then(pl.lit("Out of stock")).otherwise(pl.int_range(50, 50 + pl.len()))
    items = tables["items"].with_columns(counts.alias("Available Stock"), pl.lit(1.125).alias("Last Cost"))
    return whyrec.fit(**tables | {"items": items}, sources=SOURCES)


def test_no_list_or_audience_offers_what_is_out_of_stock(stocked):
    asked = {"user": "picky", "offer": "both", "k": 40}
    plain = stocked.recommend(**asked)
    assert ESPRESSO not in plain.items and [action.count for action in plain.actions if action.rule == "stock"] == [1]
    assert ESPRESSO in stocked.recommend(user="picky", rerank=[ESPRESSO, DECAF]).items
    assert not (audience := stocked.audience(ESPRESSO)) and "out of stock" in audience.notes[0]
    own = pitches(stocked, k=40)
    assert ESPRESSO not in own and [row["replaces"] for row in own.values() if row["replaces"]] == [ESPRESSO]
    restocked = stocked.with_feedback([OfferForm(item=ESPRESSO, attributes={"Available Stock": 5})])
    assert ESPRESSO in restocked.recommend(**asked).items


def test_a_stock_file_changes_only_what_it_names(stocked, tmp_path):
    own = pitches(stocked, k=40, stock=write(tmp_path, item=[DECAF], stock=[500], cost=[70]))
    assert ESPRESSO not in own and DECAF not in own  # the one is still out, and the other now sells at a loss
    assert all(
        row["margin"] == pytest.approx(row["quantity"] * (row["price"] - 1.125), abs=0.01) for row in own.values()
    )
    last_one = write(tmp_path, SKU=[ESPRESSO, DECAF], Quantity=[1, 0])
    assert pitches(stocked, k=40, stock=last_one)[ESPRESSO]["quantity"] == 1


def test_a_column_of_zeros_empties_no_list_in_silence(tables):
    unkept = whyrec.fit(**tables | {"items": tables["items"].with_columns(stock=0)}, sources=["popular"])
    assert unkept.recommend(user="picky")
    with pytest.raises(whyrec.DataError, match="'stock' of the items has nothing in stock"):
        unkept.call_list()


@pytest.mark.parametrize(
    ("columns", "asked", "named"),
    [
        ({"colour": ["red", "blue"]}, {}, "no column of stock.*'colour'"),
        ({"stock": ["3", "lots"]}, {}, "'stock' of stock.csv has no stock figure.*'lots'"),
        ({"stock": ["3", "0 in stock"]}, {}, "has no stock figure.*'0 in stock'"),
        ({"stock": ["3", "1.200"]}, {}, "'stock' of stock.csv has numbers such as '1.200'.*Save it"),
        ({"stock": [None, None]}, {}, "'stock' of stock.csv is empty"),
        ({"stock": [1, 2], "cost": ["3", "ask Bob"]}, {}, "'cost' of stock.csv has no number.*'ask Bob'"),
        ({"stock": [1, 2], "cost": [0, 0]}, {}, "'cost' of stock.csv holds only zeros"),
        ({"stock": [1, 2]}, {"cost": "landed"}, "no column 'landed'"),
        ({"item": ["x", "y"], "stock": [1, 2]}, {}, "item ids"),
    ],
)
def test_a_bad_column_is_named(model, tmp_path, columns, asked, named):
    with pytest.raises(whyrec.WhyrecError, match=named):
        model.call_list(stock=write(tmp_path, **{"item": [ESPRESSO, DECAF], **columns}), **asked)


def test_a_promoted_product_reaches_its_share_of_those_who_buy_its_like(model, tables):
    rules = [{"rule": "promote", "items": "NEW"}]
    lists = dict(model.batch(rules=rules, k=3))
    reached = {user for user, picks in lists.items() if "NEW" in picks.items}
    assert len(reached) == pytest.approx(0.2 * len(lists), abs=2)
    assert reached <= set(tables["events"].filter(pl.col("item") <= "W-105")["user"])
    sold = model.batch(rules=[{"rule": "promote", "items": DECAF, "share": 0.1}], k=1)  # its buyers take no place
    assert sum(line.ref == "promote" for _, picks in sold for line in picks[0].why.lines) == pytest.approx(13, abs=2)
    user = min(reached)
    pick = model.recommend(user=user, rules=rules, k=3)[0]
    assert (pick.item, pick.score) == ("NEW", lists[user][0].score)
    assert sum(line.value for line in pick.why.lines) == pytest.approx(pick.score)
    assert [line.ref for line in pick.why.lines if line.text.startswith("New in the range, and like")] == ["promote"]
    row = pitches(model, user, rules=rules, worth=True, k=2)["NEW"]
    assert (row["rank"], row["price"], row["purpose"]) == (1, 80, "cross-sell")


def test_a_new_products_audience_bought_those_that_it_resembles(model, tables):
    audience = model.audience("NEW", k=10, worth=True)
    assert set(audience.users) <= set(tables["events"].filter(pl.col("item") <= "W-105")["user"])
    for pick in audience:
        assert pick.reason.startswith("Like ") and "resemblance" in [line.ref for line in pick.why.lines]
        assert sum(line.value for line in pick.why.lines) == pytest.approx(pick.score)
        assert pick.expected_value == pytest.approx(exp(pick.score), rel=1e-3)


def test_a_summary_counts_its_own_rows(model, tmp_path):
    calls = model.call_list(users=["picky", "gone", "silent"], k=2, worth=True)
    kept = replace(calls, rows=[row for row in calls.rows if row[0] != "silent"])
    kept.write(tmp_path / "calls.xlsx")
    summary = {row[0]: row[1:4] for row in pl.read_excel(tmp_path / "calls.xlsx", has_header=False).rows()}
    assert summary["win back"][:2] == ("1", "1") and summary["all"][:2] == ("2", "4")
    assert float(summary["all"][2]) == pytest.approx(kept.to_frame()["expected_value"].sum(), abs=0.01)


def test_a_brief_tells_the_account_and_keeps_text_as_text(model, accounts):
    page = model.briefs(model.accounts(users=["picky"], carry="owner")).to_html()
    assert "&lt;b&gt;Picky&lt;/b&gt; &amp; Co" in page and "<b>Picky" not in page and "owner: Dana" in page
    offered, _, bought, dropped = re.split("<h2>", page)[1:]
    assert "but not for 9 weeks" in offered and "Espresso" in dropped and "Espresso" not in bought
    assert re.search("Bread flour.*>49<.*every 7 days.*yesterday.*43,120", bought)
    assert list(model.briefs(accounts, top=2).pages) == [row[0] for row in accounts.rows[:2]]


def test_the_service_has_the_librarys_accounts_for_keys_that_may_see_everyone(model, tmp_path):
    app, asked = create_app(saved(model, tmp_path)), {"days": 60, "top": 3, "carry": ["owner"]}
    with client_of(app) as api:
        assert api.post("/v1/accounts", json=asked).json() == json.loads(json.dumps(model.accounts(**asked).to_dict()))
        assert "&lt;b&gt;Picky" in api.post("/v1/brief", json={"user": "picky"}).text
        assert "customers" in refused(api.post("/v1/accounts", json={"customers": "crm.csv"}), 422)
        own, promoting = bearer(app, user="picky"), {"rules": [{"rule": "promote", "items": ["NEW"]}]}
        for route, body in {
            "accounts": {},
            "brief": {"user": "picky"},
            "recommend": {"user": "picky"} | promoting,
        }.items():
            refused(api.post(f"/v1/{route}", json=body, headers=own), 403)


def test_commands(run, model):
    model.save("w.whyrec")
    assert "gone: lapsed" in run("accounts w.whyrec --state lapsed").out
    assert json.loads(run("accounts w.whyrec --days 60 --top 2 --json").out)["days"] == 60
    assert run("accounts w.whyrec --by owner -o a.xlsx --briefs pages --briefs-top 2").code == 0
    assert len(list(Path("pages").glob("*.html"))) == 2
    assert run("accounts w.whyrec --state slipping -o few.xlsx").code == 0
    assert run("batch w.whyrec --users few.xlsx --carry state -k 1 -o c.csv").code == 0
    assert set(pl.read_csv("c.csv")["state"]) == {"slipping"}
    assert run("batch w.whyrec --purpose win-back --top 2 -k 1 --promote NEW -o c.csv --briefs b.html").code == 0
    assert pl.read_csv("c.csv")["purpose"].to_list() == ["win back"] * 2
    assert Path("b.html").read_text().count("<article>") == 2
    for mistake, words in {
        "accounts w.whyrec --briefs-top 3": "no effect alone",
        "accounts w.whyrec --briefs b.pdf": "HTML",
        "accounts w.whyrec --state sleepy": "'lapsed'",
        "batch w.whyrec --purpose upsell -o c.csv": "'cross-sell'",
        "batch w.whyrec --stock c.csv -o c.csv": "also an input",
    }.items():
        failed = run(mistake)
        assert failed.code and words in failed.err
