"""Feedback adds to what is known, is never lost, and means the same at once as after a fit."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import whyrec
from tests.helpers import baskets, random_tables, table
from whyrec.feedback import Dismissal, Erasure, Hiding, Interaction, OfferForm, Profile, Retraction

QUICK = {"sources": ["popular"], "blend": "equal"}
TEA = table(
    "user item quantity day",
    *(("ann", "tea", 2, day) for day in (0, 28, 56)),
    *(("bob", item, 1, day) for item, day in (("tea", 3), ("tea", 31), ("jam", 5), ("oil", 84))),
)


def day(number):
    return datetime(2024, 1, 1) + timedelta(number)


def each_way(log, **given):
    """The log applied at once; folded in; and folded in up to each record, with the rest applied at once."""
    return [whyrec.fit(**given, feedback=log[:cut]).with_feedback(log[cut:]) for cut in range(len(log) + 1)]


def known_of(model, user):
    """The history, and what each rule keeps off the user's lists."""
    query = {"user": user, "strict": False, "offer": "both", "k": 100}
    ranking = model.engine.rank(whyrec.Query(**query))
    past, kinds = ranking.request.block.histories, model.engine.corpus.signals.widest.kinds
    columns = past.strength.round(4), past.held, past.times, past.first, past.last, np.nan_to_num(past.rating)
    rows = zip(past.item, past.kind, *(column.tolist() for column in columns), strict=True)
    removed = [(item, own.rule) for own in ranking.removals for item in np.array(model.items)[own.items].tolist()]
    return {model.items[item]: (kinds[kind], *rest) for item, kind, *rest in rows}, sorted(removed)


def rhythm(model, user="ann", item="tea"):
    why = model.why(item, user=user, offer="reorders").why
    return next(line.text for line in why.walk() if "orders" in line.facts)


def random_log(dice, users, items):
    log, events = [], []
    for _ in range(25):
        pair = {"user": str(dice.choice(users)), "item": str(dice.choice(items))}
        when = day(dice.choice([dice.uniform(0, 90), dice.uniform(91, 95), 4000]))
        choices = [{}, {}, {"kind": "view"}, {"kind": "dislike"}, {"rating": 1}, {"rating": 4}, {"quantity": 3}]
        choices += [{"kind": "cart"}, {"kind": "return"}, {"quantity": -6}, {"kind": "unheard of"}, {"rating": 9}]
        match dice.integers(8):
            case 0:
                log.append(Dismissal(**pair, dismissed=dice.random() < 0.6))
            case 1:
                log.append(Hiding(item=pair["item"], hidden=dice.random() < 0.4))
            case 2 if events:
                log.append(Retraction.of(events[dice.integers(len(events))]))
            case _:
                events.append(Interaction(**pair, time=when, **choices[dice.integers(len(choices))]))
                log.append(events[-1])
    log.insert(dice.integers(len(log)), OfferForm(item="launched"))
    return log


@pytest.mark.parametrize("seed", range(12))
def test_live_feedback_agrees_with_a_fit_on_history_dislikes_and_exclusions(seed):
    dice, given = np.random.default_rng(seed), random_tables(seed) | QUICK
    users = [given["events"]["user"][0], "guest"]  # too few to move the clock
    log = random_log(dice, users, ["i0", "i1", "i2", "launched", "never"])
    folded, cut = whyrec.fit(**given, feedback=log), int(dice.integers(1, len(log)))
    for model in (
        whyrec.fit(**given).with_feedback(log),
        whyrec.fit(**given, feedback=log[:cut]).with_feedback(log[cut:]),
    ):
        for user in users:
            assert known_of(model, user) == known_of(folded, user)


@pytest.mark.parametrize("when", [84.5, 1000])
def test_a_repeat_purchase_extends_the_history_and_its_rhythm(when):
    lines = [Interaction(user="ann", item="tea", time=day(when + hours / 24)) for hours in (0, 1)]
    for model in each_way(lines, events=TEA):
        assert rhythm(model) == "Ordered 4 times, about every 4 weeks; last ordered today"
        assert known_of(model, "ann")[0]["tea"][3] == 5
        assert "tea" not in model.recommend(user="ann", offer="reorders").items


def test_a_return_cancels_the_latest_order_alone():
    for model in each_way([Interaction(user="ann", item="tea", quantity=-2, time=day(60))], events=TEA):
        assert rhythm(model) == "Ordered twice, 4 weeks apart; last ordered 8 weeks ago"


@pytest.mark.parametrize("mistake", [{"item": "tea"}, {"item": "tea", "kind": "dislike"}, {"item": "jam", "rating": 1}])
def test_a_mistaken_event_can_be_undone_even_after_a_fit(mistake):
    event, plain = Interaction(user="ann", **mistake), whyrec.fit(events=TEA)
    assert known_of(plain.with_feedback([event]), "ann") != known_of(plain, "ann")
    for model in each_way([event, Retraction.of(event), Retraction.of(event)], events=TEA):
        assert (known_of(model, "ann"), rhythm(model)) == (known_of(plain, "ann"), rhythm(plain))


def test_a_retraction_undoes_one_event_and_no_row_of_the_export():
    twice, exported = Interaction(user="ann", item="jam"), Interaction(user="ann", item="tea", time=day(56), quantity=2)
    for model in each_way([twice, twice, Retraction.of(twice), Retraction.of(exported)], events=TEA, **QUICK):
        assert {item: entry[3] for item, entry in known_of(model, "ann")[0].items()} == {"tea": 3, "jam": 1}


def test_a_retracted_rating_leaves_the_average():
    model = whyrec.fit(events=table("user item rating", ("a", "x", 4), ("b", "x", 5)))
    event = Interaction(user="c", item="x", rating=1)
    rated = model.with_feedback([event]).with_feedback([Retraction.of(event)]).engine.sources["well_rated"]
    assert (rated.counts[0], rated.means[0]) == (2, pytest.approx(4.5))


def test_a_dismissal_can_be_undone():
    log = [Dismissal(user="ann", item=item) for item in ("jam", "oil")]
    for model in each_way([*log, Dismissal(user="ann", item="jam", dismissed=False)], events=TEA, **QUICK):
        assert model.recommend(user="ann").items == ["jam"]


def test_records_about_an_unknown_item_count_once_a_form_or_a_fit_brings_it(tmp_path):
    model = whyrec.fit(events=TEA, **QUICK)
    log = [Interaction(user="ann", item="new"), Dismissal(user="bob", item="new"), Hiding(item="next")]
    assert list(map(model.check_feedback, log)) == log
    with pytest.raises(whyrec.QueryError, match="no item 'new'"):
        model.check_feedback(log[0], strict=True)
    assert model.with_feedback(log).recommend(user="ann") == model.recommend(user="ann")
    whyrec.fit(events=TEA, feedback=log, **QUICK).save(tmp_path / "m.whyrec")
    forms = [OfferForm(item="new"), OfferForm(item="next")]
    for later in (
        model.with_feedback(log).with_feedback(forms),
        whyrec.load(tmp_path / "m.whyrec").with_feedback(forms),
        whyrec.fit(events=TEA, items=table("item", ("new",), ("next",)), feedback=log, **QUICK),
    ):
        assert "new" in known_of(later, "ann")[0]
        assert {("new", "dismissed"), ("next", "hidden")} <= set(known_of(later, "bob")[1])


def test_erasure_reaches_waiting_events_and_single_lines(tmp_path):
    log = [Interaction(user="zelda", item=item, quantity=777) for item in ("tea", "new")]
    model = whyrec.fit(events=TEA, feedback=[*log, Profile(user="zelda", private=True)], **QUICK)
    for clean in (
        model.without_users("zelda"),
        whyrec.fit(events=TEA, feedback=[*log, Erasure(user="zelda")], **QUICK),
    ):
        clean.save(tmp_path / "m.whyrec")
        assert b"zelda" not in (tmp_path / "m.whyrec").read_bytes()
        assert clean.engine.corpus.lines.quantity.tolist() == [2, 2, 2]


FRIENDS = {
    "events": baskets("ann:a bob:a,b cy:a,c"),
    "links": table("user contact", ("ann", "bob"), ("ann", "cy")),
    "sources": ["popular", "social"],
}


def company(model):
    return {pick.item: [member.user for member in pick.group] for pick in model.together(user="ann")}


def test_a_contacts_later_verdict_counts_at_once():
    log = [Interaction(user="bob", item="b", kind="dislike"), Interaction(user="bob", item="c")]
    for model in each_way(log, **FRIENDS):
        assert {item: sorted(group) for item, group in company(model).items()} == {"c": ["bob", "cy"]}
        assert "Your contact bob disliked this" in str(model.why("b", user="ann", rank_by="social"))


@pytest.mark.parametrize(
    ("exported", "stated", "named"),
    [
        (True, [(False, 0)], False),
        (True, [(True, 0), (False, 9000)], False),
        (False, [(True, 0)], False),
        (False, [(True, 5), (False, 6)], True),
        (False, [(True, 5), (False, 4)], False),
        (False, [(True, 5), (False, 5)], False),
    ],
)
def test_only_a_newer_profile_lifts_privacy_and_never_the_exports(exported, stated, named):
    log = [Profile(user="bob", private=private, time=day(when)) for private, when in stated]
    for model in each_way(log, **FRIENDS, users=table("user private", ("bob", exported))):
        assert ("b" in company(model)) == named


def test_a_form_cannot_lift_the_exports_sensitive_mark():
    items, log = (
        table("item shelf", ("jam", "pills"), ("oil", "food")),
        [OfferForm(item="jam", attributes={"shelf": "food"})],
    )
    for model in each_way(log, events=TEA, items=items, sensitive={"where": {"shelf": "pills"}}, **QUICK):
        assert model.recommend(user="ann").items == ["oil"]


@pytest.fixture(scope="module")
def orders():
    """Everyone orders 2 of an item at 10, but u0 orders 500 of i0."""
    dice = np.random.default_rng(0)
    rows = [(f"u{n % 60}", f"i{dice.integers(25)}", 2, 10.0, n // 12) for n in range(1200)]
    events = table("user item quantity price day", *rows, *(("u0", "i0", 2, 10.0, when) for when in (9, 30, 60)))
    own = (pl.col("user") == "u0") & (pl.col("item") == "i0")
    return events.with_columns(quantity=pl.when(own).then(500).otherwise("quantity"))


def priced(events, **more):
    return whyrec.fit(events=events, sources=["popular", "reorder"], chance_days=20, **more)


def line(model, user, item):
    facts = model.why(item, user=user, offer="both").why.facts
    return pytest.approx(facts["expected_value"] / facts["chance"], rel=2e-3)


def test_a_value_is_the_customers_own_order_at_todays_price(orders):
    risen = (pl.col("item") == "i0") & (pl.col("time") > day(70))
    model = priced(orders.with_columns(price=pl.when(risen).then(12.0).otherwise("price")))
    assert (line(model, "u0", "i0"), line(model, "u1", "i0")) == (6000, 24)
    first = model.audience("i0", offer="both", worth=True)[0]
    (listed,) = model.call_list(users=["u0"], offer="both", only=["i0"]).rows
    assert first.user == "u0"
    assert first.expected_value / first.chance == pytest.approx(6000, rel=2e-3)
    assert pytest.approx(first.expected_value, rel=2e-3) in listed


@pytest.mark.parametrize("field", ["price", "list_price"])
def test_a_form_sets_the_price_of_a_new_or_a_known_item(orders, field):
    items = {"items": table("item list_price", ("i0", 11.0))} if field == "list_price" else {}
    forms = [OfferForm(item="i0", attributes={field: 20}), OfferForm(item="new", attributes={field: 500})]
    for model in (priced(orders, **items).with_feedback(forms), priced(orders, **items, feedback=forms)):
        values = [line(model, *pair) for pair in (("u0", "i0"), ("u1", "i0"), ("u1", "i1"), ("u1", "new"))]
        assert values == [10_000, 40, 20, 500]


def test_a_live_order_shows_the_customers_size(orders):
    others, log = (
        orders.filter((pl.col("user") != "u1") | (pl.col("item") != "i3")),
        [Interaction(user="u1", item="i3", quantity=90)],
    )
    for model in (priced(others).with_feedback(log), priced(others, feedback=log)):
        assert line(model, "u1", "i3") == 900


def test_one_huge_order_of_a_rare_item_is_worth_that_to_its_buyer_alone(orders):
    model = priced(orders.vstack(table("user item quantity price day", ("u5", "rare", 80_000, 10.0, 50))))
    assert (line(model, "u1", "rare"), line(model, "u5", "rare")) == (20, 800_000)
