"""`whyrec.effect` on a shop where 200 accounts order tea every week, and 150 are called on day 70."""

import json
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import whyrec
from tests.helpers import table

USERS = [f"{number:04}" for number in range(200)]
CALLED = [user for number, user in enumerate(USERS) if number % 4]
START = datetime(2024, 1, 1) + timedelta(days=70)
COLUMNS = "user item day quantity price"
ASSIGNED = pl.DataFrame({"user": USERS}).with_columns(
    group=pl.when(pl.col("user").is_in(CALLED)).then(pl.lit("treated")).otherwise(pl.lit("control")),
    time=START,
    item=pl.lit("jam"),
    owner=pl.when(pl.col("user") < "0100").then(pl.lit("<b>Ann</b>")).otherwise(pl.lit("Bob")),
)


def orders(jam=0.0, tea_lost=0.0, weeks=14, seed=0):
    """From day 70, each called account buys so much more jam every week, and so much less tea."""
    dice, rows = np.random.default_rng(seed), []
    for number, user in enumerate(USERS):
        for week in range(weeks):
            day, is_changed = 7 * week + number % 7, week >= 10 and user in CALLED
            rows.append((user, "tea", day, 1, round(30.0 + number + dice.uniform(-5, 5) - tea_lost * is_changed, 2)))
            rows += [(user, "jam", day, 1, jam)] * bool(is_changed and jam)
    return table(COLUMNS, *rows)


@pytest.fixture(scope="module")
def gained():
    return whyrec.effect(ASSIGNED, events=orders(jam=10.0), control=0.25)


def test_worked_figures_without_a_past():
    """Of 20 called accounts, one buys twice and returns a unit, and one buys once. In control, one buys."""
    assigned = table("user group day", *((f"u{n}", "mail" if n < 20 else "Control", 0) for n in range(40)))
    events = table(
        f"{COLUMNS} basket kind",
        ("u0", "a", 0, 2, 10.0, "b1", "purchase"),
        ("u0", "b", 0, 1, 5.0, "b1", "purchase"),
        ("u0", "a", 3, 1, 10.0, "b2", "purchase"),
        ("u0", "a", 4, 1, 10.0, "b3", "return"),
        ("u1", "b", 6, 3, 5.0, "b4", "purchase"),
        ("u2", "a", 5, 1, 10.0, None, "view"),
        ("u3", "a", 7, 1, 10.0, "b5", "purchase"),
        ("u20", "a", 2, 1, 10.0, "b6", "purchase"),
    )
    found = whyrec.effect(assigned, events=events, days=7)
    figures = {own.outcome: (own.mean, own.control_mean, own.difference) for own in found.effects}
    expected = {"buyers": (0.1, 0.05, 0.05), "orders": (0.15, 0.05, 0.1), "revenue": (2, 0.5, 1.5)}
    assert figures == {name: pytest.approx(own) for name, own in expected.items()}
    assert found.verdict == "unclear" and found.headline.startswith("Too early to tell")
    assert any("35 of the 40 accounts are not in the export" in note for note in found.notes)


def test_a_known_gain_is_found_and_the_past_narrows_its_interval(gained):
    revenue = gained.effect("revenue")
    assert revenue.low < 40 < revenue.high < 60 and revenue.narrowed > 0.8
    assert revenue.plain.low < 0  # the accounts' sizes hide it from the plain comparison
    assert gained.headline == "About 6,200 more revenue in 4 weeks (between 5,200 and 7,300)."
    assert gained.effect("pitched").difference + gained.effect("rest").difference == pytest.approx(revenue.difference)
    assert "the rest show no clear loss" in " ".join(gained.details)
    assert [own.days for own in gained.looks] == [7, 14, 21, 28] and gained.looks[-1].low == revenue.low


def test_an_effect_is_a_frame_and_draws_itself(gained):
    assert gained.to_frame()["difference"].to_list() == [own.difference for own in gained.effects]
    assert "<table>" in gained._repr_html_()


def test_an_earlier_look_is_what_an_earlier_export_gave(gained):
    earlier = whyrec.effect(ASSIGNED, events=orders(jam=10.0).filter(pl.col("time") < START + timedelta(days=14)))
    assert (earlier.effect("revenue").low, earlier.effect("revenue").high) == pytest.approx(
        (gained.looks[1].low, gained.looks[1].high)
    )


def test_sales_that_only_moved_are_no_gain():
    found = whyrec.effect(ASSIGNED, events=orders(jam=10.0, tea_lost=10.0))
    assert (found.effect("pitched").sign, found.effect("rest").sign, found.verdict) == (1, -1, "unclear")
    assert "only moved" in " ".join(found.details)


def test_a_loss_and_a_faint_gain_are_told_as_such():
    assert " less revenue in 4 weeks (between " in whyrec.effect(ASSIGNED, events=orders(tea_lost=10.0)).headline
    faint = whyrec.effect(ASSIGNED, events=orders(jam=0.8))
    assert faint.headline == f"Too early to tell: about {faint.to_dict()['weeks_to_go']} more weeks."


def test_row_order_and_ids_that_lost_their_zeros_change_nothing(gained):
    worn = ASSIGNED.with_columns(pl.col("user").cast(int)).reverse()
    assert whyrec.effect(worn, events=orders(jam=10.0).reverse(), control=0.25).to_dict() == gained.to_dict()


def test_an_account_counts_from_its_first_list_and_only_once_its_window_is_over():
    is_late = pl.col("user") >= "0120"
    later = ASSIGNED.with_columns(time=START + timedelta(days=14), item=pl.lit("tea"))
    found = whyrec.effect(pl.concat([later, ASSIGNED.filter(~is_late)]), events=orders(jam=10.0), days=21)
    assert [(own.accounts, own.compared) for own in found.groups] == [(50, 30), (150, 90)]
    assert found.effect("pitched").mean == pytest.approx(30)  # the second list's tea does not count
    assert any(note.startswith("80 accounts are left out") for note in found.notes)


def test_an_order_dated_on_the_day_of_the_assignment_counts_as_after_it(gained):
    afternoon = ASSIGNED.with_columns(time=START + timedelta(hours=15))
    assert whyrec.effect(afternoon, events=orders(jam=10.0)).effects == gained.effects


def test_several_groups_are_each_set_against_control():
    group = pl.when(pl.col("user").cast(int) % 4 == 1).then(pl.lit("other")).otherwise("group")
    found = whyrec.effect(ASSIGNED.with_columns(group=group), events=orders(jam=10.0))
    assert [own.accounts for own in found.effects if own.outcome == "revenue"] == [50, 100]
    assert " with " in found.headline and len(found.tables) == 2


def test_without_prices_the_verdict_is_on_orders():
    found = whyrec.effect(ASSIGNED, events=orders().drop("price"))
    assert found.outcome == "orders" and found.effect("revenue") is None and "orders" in found.headline


def test_a_listed_price_serves_where_the_orders_have_none():
    prices = table("item price", ("tea", 2.0), ("jam", 7.0))
    found = whyrec.effect(ASSIGNED, events=orders(jam=1.0).drop("price"), items=prices)
    assert (found.effect("revenue").mean, found.effect("revenue").control_mean) == (36, 8)


STRAY = table(COLUMNS, ("0001", "tea", 900, 1, 1.0))
SWAPPED = ASSIGNED.with_columns(pl.col("group").shift(1, fill_value="treated"), time=START + timedelta(days=7))
MISSPELT = ASSIGNED.with_columns(pl.col("user").str.replace(r"^(\d{3}[0-6])$", "K$1"))


@pytest.mark.parametrize(
    ("assigned", "change", "settings", "cause", "words"),
    [
        (ASSIGNED, None, {"control": 0.1}, "sizes", "control has 50 where about 20 were due"),
        (ASSIGNED, None, {"days": 35}, "window", "ends on 2024-04-07, before the window of 35 days ends on 2024-04-14"),
        (ASSIGNED, lambda own: pl.concat([own, STRAY]), {"days": 35}, "window", "or give --days 28"),
        (ASSIGNED, lambda own: own.filter(pl.col("time") < START), {}, "window", "before the window begins"),
        (ASSIGNED.with_columns(time=datetime(2023, 1, 1)), None, {"days": 7}, "window", "the window was over"),
        (MISSPELT, None, {}, "ids", "has only 60 of the 200 assigned accounts. It lacks 'K0000'"),
        (ASSIGNED, lambda own: own.filter(pl.col("user").is_in(CALLED)), {}, "ids", "0% of the control group"),
        (pl.concat([ASSIGNED, SWAPPED]), None, {}, "groups", "in more than one group"),
        (ASSIGNED[:12], None, {}, "too_few", "3 in control, 9 in treated"),
    ],
)
def test_it_gives_no_verdict_and_names_the_cause(assigned, change, settings, cause, words):
    events = orders(jam=10.0)
    found = whyrec.effect(assigned, events=change(events) if change else events, **settings)
    assert (found.verdict, found.effects, [own.cause for own in found.refusals]) == (None, [], [cause])
    assert found.headline.startswith("No verdict.") and words in found.headline
    assert "<svg" not in found.to_html()


@pytest.mark.parametrize(
    ("assigned", "words"),
    [
        (ASSIGNED.drop("group"), "no column 'group'"),
        (ASSIGNED.with_columns(pl.col("group").replace("control", "A")), "no group named 'control'"),
        (ASSIGNED.with_columns(time=pl.lit("soon")), "'soon'"),
        (ASSIGNED.with_columns(pl.col("group").shift(1)), "no group in 1 of its rows"),
        (ASSIGNED.with_columns(experiment="owner"), "several experiments"),
    ],
)
def test_a_bad_table_is_named(assigned, words):
    with pytest.raises(whyrec.DataError, match=words):
        whyrec.effect(assigned, events=orders())


def test_the_report_leads_with_the_sentence_and_keeps_text_as_text(gained):
    page = gained.to_html()
    assert f"<h1>{gained.headline}</h1>" in page and "<polygon" in page and "look best by chance" in page
    assert "&lt;b&gt;Ann" in page and "<b>Ann" not in page and "<script" not in page and "http" not in page
    assert [(own.value, own.accounts, own.controls) for own in gained.splits if own.by == "owner"] == [
        ("<b>Ann</b>", 75, 25),
        ("Bob", 75, 25),
    ]


def test_the_plans_gain_is_detected_and_a_quarter_of_it_is_not():
    planned = whyrec.plan_effect(events=orders(weeks=10), users=ASSIGNED.select("user"), listed=USERS, control=0.25)
    revenue = next(own for own in planned.detectable if own.outcome == "revenue")
    assert planned.accounts == 200 and revenue.total == pytest.approx(150 * revenue.difference)
    assert planned.with_half.difference < revenue.difference
    for share, verdict in ((1, "more"), (0.25, "unclear")):
        assert whyrec.effect(ASSIGNED, events=orders(jam=share * revenue.difference / 4, seed=1)).verdict == verdict
    with pytest.raises(whyrec.DataError, match="covers 10 weeks, too little to try 9 weeks"):
        whyrec.plan_effect(events=orders(weeks=10), days=63)


def test_the_command(run, tmp_path, gained):
    orders(jam=10.0).write_csv("later.csv")
    ASSIGNED.write_csv("groups.csv")
    code, out, _ = run("effect groups.csv later.csv --control 0.25 --json --report effect.html")
    assert (code, json.loads(out)) == (0, gained.to_dict())
    assert list(json.loads(out)["effects"][0])[:5] == ["outcome", "group", "difference", "low", "high"]
    assert gained.headline in (tmp_path / "effect.html").read_text()
    assert run("effect groups.csv later.csv").out.startswith(gained.headline)
    assert run("effect --plan later.csv --users groups.csv --top 100 --weeks 2").out.startswith(
        "With 100 accounts, 10% held back and 2 weeks, you could detect"
    )
    for command, words in {
        "effect groups.csv": "later export",
        "effect later.csv groups.csv": "come before the export",
        "effect groups.csv later.csv --report later.csv": "HTML",
        "effect groups.csv later.csv --control 10": "control cannot be 10",
        "effect groups.csv data": "a customer and a date",
        "effect shop.whyrec later.csv": "There is no store",
    }.items():
        code, _, error = run(command)
        assert code == 2 and words in error, command


@pytest.mark.parametrize("where", ["items", "percent", "unit", "line"])
def test_margin_comes_from_the_costs_of_items_or_of_lines(where):
    events = orders(jam=10.0).with_columns(quantity=pl.when(item="jam").then(3).otherwise(1))
    cost = pl.when(item="jam").then(6.0).otherwise(0.6 * pl.col("price"))
    given = {
        "items": {"items": table("item cost", ("tea", 20.0), ("jam", 6.0))},
        "percent": {"items": table("item margin_pct", ("tea", 50), ("jam", 40))},
        "unit": {"events": events.with_columns(cost=cost)},
        "line": {"events": events.with_columns(cost=cost * pl.col("quantity"))},
    }
    margin = whyrec.effect(ASSIGNED, **{"events": events} | given[where]).effect("margin")
    assert margin.difference == pytest.approx(4 * 3 * (10 - 6), abs=3) and margin.sign == 1


def test_a_faulty_column_of_costs_is_named_and_gives_no_margin():
    found = whyrec.effect(ASSIGNED, events=orders(jam=10.0), items=table("item cost", ("tea", "20"), ("jam", "ask")))
    assert found.effect("margin") is None and any("'cost'" in note and "'ask'" in note for note in found.notes)


def test_a_table_typed_by_people_gives_the_same_figures(gained):
    named = ("Firm " + pl.col("user")).alias("user")
    once = ASSIGNED.with_columns(named.str.to_uppercase())
    typed = pl.concat([once, once[:50].with_columns(pl.col("group").str.to_uppercase())])
    typed = typed.rename({"user": "Who", "group": "Arm", "time": "Assigned on"})
    found = whyrec.effect(typed, events=orders(jam=10.0).with_columns(named), control=0.25)
    assert (found.headline, found.groups) == (gained.headline, gained.groups)


def test_ids_that_differ_only_in_case_stay_apart_where_case_matters():
    for ours, theirs in (("001A0000abcde{}", "001a0000ABCDE{}"), ("k{}", "K{}")):
        ids = [form.format(f"{number:02}") for form in (ours, theirs) for number in range(20)]
        listed = ids[20:] if len(ours) > 3 else ids  # a Salesforce id, or a table that has both
        assigned = table("user group day", *((id_, ("control", "mail")[at % 2], 0) for at, id_ in enumerate(listed)))
        found = whyrec.effect(assigned, events=table("user item day", *((id_, "a", 1) for id_ in ids[:20])))
        assert sum(own.accounts for own in found.groups) == len(listed)
        assert [own.cause for own in found.refusals] == ["ids"] * (listed != ids)


def test_won_deals_count_one_each_at_their_price():
    rows = [(f"{user}-{n}", user, "Ann", 71, n < 1 + (user in CALLED), 100.0) for user in USERS for n in range(3)]
    rows += [(f"{user}-0", user, "Bob", 71, True, 100.0) for user in USERS]
    found = whyrec.effect(ASSIGNED.drop("item"), deals=table("deal user item day won sales_price", *rows))
    means = {own.outcome: (own.mean, own.control_mean) for own in found.effects}
    assert means == {"buyers": (1, 1), "orders": (2, 1), "revenue": (200, 100)}


def test_a_plan_asks_for_no_more_buyers_than_there_are_accounts():
    planned = whyrec.plan_effect(events=orders(weeks=7), top=60, control=0.25)
    assert [own.outcome for own in planned.detectable] == ["orders", "revenue"]


def test_two_shares_cannot_differ_by_more_than_everyone():
    assigned = table("user group day", *((f"u{n}", "mail" if n < 16 else "control", 0) for n in range(24)))
    buyers = [*range(15), 20]
    events = table(COLUMNS, *((f"u{n}", "tea", 7 * (n % 2), 1, 5.0) for n in buyers))
    found = whyrec.effect(assigned, events=events).effect("buyers")
    assert (found.difference, found.high) == (pytest.approx(15 / 16 - 1 / 8), 1)
