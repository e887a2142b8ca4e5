"""What a guarded model answers does not rest on one or two strangers."""

import numpy as np
import pytest

import whyrec
from tests.helpers import assert_sound, table
from whyrec.corpus.anonymous_deals import anonymous
from whyrec.feedback import Connection, Interaction, OfferForm

SECRET = ["i3", "i11", "i17", "i22"]


@pytest.fixture(scope="module")
def model():
    """One person has `rare`, two have `pair`, and the three who have `trio` share only i0."""
    dice = np.random.default_rng(0)
    rows = [(f"u{n}", f"i{item}", int(dice.integers(90))) for n in range(80) for item in dice.choice(30, 8)]
    rows += [("loner", item, 80 + at) for at, item in enumerate(["rare", *SECRET])]
    rows += [(user, item, 70 + at) for user in ("p", "q") for at, item in enumerate(["pair", *SECRET])]
    rows += [(f"t{n}", item, 60 + at) for n in range(3) for at, item in enumerate(["trio", "i0", SECRET[n]])]
    return whyrec.fit(events=table("user item day", *rows))


def personal(model):
    return [name for name, source in model.engine.sources.items() if source.reads == "history"]


@pytest.mark.parametrize("item", ["rare", "pair"])
def test_no_source_leads_from_a_rare_item_to_its_buyers_baskets_or_back(model, item):
    assert set(model.recommend(similar_to=item, k=4).items) == set(SECRET)
    guarded = model.guarded()
    assert not guarded.recommend(similar_to=item).picks
    for name in personal(model):
        assert not guarded.recommend(history=[item], rank_by=name).picks, name
        steered = guarded.recommend(history=[item], weights={name: 100})
        assert not {line.ref for pick in steered for line in pick.why.parts} & set(personal(model))
    assert guarded.why(item, history=SECRET, weights=dict.fromkeys(model.engine.sources, 1)).score == 0


def test_a_crowd_of_three_tells_only_what_all_three_share(model):
    for name in personal(model):
        assert set(model.guarded().recommend(similar_to="trio", rank_by=name).items) <= {"i0"}, name
    assert model.guarded().recommend(similar_to="trio").items == ["i0"]
    # To one of the three, the others are two strangers.
    assert not model.guarded().recommend(user="t0", without=["i0", "i3"], rank_by="bought_together").picks


def test_ordinary_lists_stay_much_as_they_are(apps):
    pairs = list(zip(apps.batch(apps.users[:30]), apps.guarded().batch(apps.users[:30]), strict=True))
    assert np.mean([len({*plain.items} & {*guarded.items}) for (_, plain), (_, guarded) in pairs]) > 8
    for _, (user, guarded) in pairs[:5]:
        assert_sound(guarded)
        assert guarded == apps.guarded().recommend(user=user)


def test_a_strangers_rating_moves_nothing(apps):
    rated = apps.with_feedback([Interaction(user=apps.users[5], item="backup", rating=1)])
    assert rated.guarded().recommend(rank_by="well_rated", k=99) == apps.guarded().recommend(rank_by="well_rated", k=99)


@pytest.mark.parametrize("forms", [[], [OfferForm(item="p")], [OfferForm(item="new")]])
@pytest.mark.parametrize("fitted", [True, False])
def test_strangers_answers_and_ratings_count_only_after_a_fit(forms, fitted):
    def dealings(users):
        steps = [{"step": "requested"}, {"step": "accepted"}, {"step": "rated", "rating": 5}]
        return [Connection(user=user, item="p", **step) for user in users for step in steps]

    def told(model):
        return model.why("p", user="a", weights={"behaviour": 1, "well_rated": 1}).why.to_dict()

    deals = table("user partner outcome", *((user, partner, "won") for user in "abcdef" for partner in "pq"))
    past = [*dealings("bcd"), Interaction(user="b", item="q", rating=2)]
    model = whyrec.fit(deals=deals, feedback=past * fitted, blend="equal").with_feedback([*forms, *past * (not fitted)])
    later = model.with_feedback([Connection(user="e", item="p", step="requested"), *dealings("f")])
    assert told(later) != told(model)
    assert told(later.guarded()) == told(model.guarded())
    assert ("Accepted 3 of the 3" in str(told(later.guarded()))) == fitted


def test_a_chance_and_a_value_do_not_show_whether_or_how_much_a_stranger_ordered():
    dice = np.random.default_rng(0)
    rows = [(f"u{n % 60}", f"i{dice.integers(25)}", 2 + n % 9, n // 12) for n in range(1200)]
    rows += [("u0", item, 4, day) for item in ("own", "shared") for day in (20, 50, 80)]
    rows += [("u1", "shared", 9, 99), ("u1", "rare", 7, 99)]
    items = table("item list_price", *((item, 10.0) for item in {"unsold", *(row[1] for row in rows)}))
    events = table("user item quantity day", *rows)
    model = whyrec.fit(events=events, items=items, sources=["popular", "reorder"], chance_days=20)

    def figures(model, item):
        facts = model.why(item, user="u0", offer="both").why.facts
        return facts["chance"], facts["expected_value"]

    for one, other in (("own", "shared"), ("unsold", "rare")):
        assert figures(model, one) != figures(model, other)
        assert figures(model.guarded(), one) == figures(model.guarded(), other)
    chance, value = figures(model.guarded(), "shared")
    assert value / chance == pytest.approx(40, rel=2e-3)
    listed = model.guarded().recommend(user="u0", offer="both", only=["own", "shared", "unsold", "rare"])
    assert set(listed.items) == {"own", "shared"}


def test_several_needs_together_do_not_single_out_one_deal():
    def baselines(its, others):
        """Only one deal is both in DE and about roofs."""
        rows = [(f"u{n}", "p", "won" if n % 2 else "lost", *need) for n in range(8) for need in needs]
        rows += [("x", "p", its, "DE", "roofs"), ("y", "p", its, "FR", "roads")]
        rows += [("v", "p", others, "DE", "roads"), ("w", "p", others, "FR", "roofs")]
        deals = table("user partner outcome country work", *rows)
        model = whyrec.fit(deals=deals, sources=["performance"], settings={"performance": {"model": "rates"}})
        return [own.win_chance("p", needs={"country": "DE", "work": "roofs"}) for own in (model, model.guarded())]

    needs = ("DE", "roads"), ("FR", "roofs")
    (plain, guarded), (other_plain, other_guarded) = baselines("won", "lost"), baselines("lost", "won")
    assert plain.baseline > 0.5 > other_plain.baseline
    assert guarded == other_guarded


def test_every_tally_of_deals_and_what_it_leaves_over_has_a_crowd(partners):
    deals = anonymous(partners.engine.corpus.deals, 3)
    customers = np.where(deals.user >= 0, deals.user, -1 - deals.deal)
    held, known = deals.attributes.matrix.toarray() > 0, deals.attributes
    assert len(deals) > 0.9 * len(partners.engine.corpus.deals) and (np.diff(deals.time) >= 0).all()
    for partner in np.unique(deals.partner):
        own = deals.partner == partner
        cells = [*held.T, *(~held[:, known.span(field)].any(axis=1) for field in known.fields)]
        cells += [deals.time == time for time in np.unique(deals.time[own])]
        assert not {len(set(customers[own & cell])) for cell in cells} & {1, 2}


def test_no_reason_counts_one_or_two_deals(partners):
    def counts(model):
        results = [model.recommend(needs={"country": code}, k=60, explain="detailed") for code in ("DE", "FR", "US")]
        return {reason.facts.get("deals") for result in results for pick in result for reason in pick.why.walk()}

    assert {1, 2} & counts(partners) and not {1, 2} & counts(partners.guarded())


def test_what_one_stranger_paid_is_no_price():
    rows = [(user, "common", 4.0 + at % 3) for at, user in enumerate("abcd")] + [
        ("loner", "rare", 77.0),
        ("loner", "common", 5.0),
    ]
    model = whyrec.fit(events=table("user item price", *rows))
    prices = [own.engine.corpus.items.attributes.numbers["price"] for own in (model, model.guarded())]
    np.testing.assert_array_equal(prices, [[5, 77], [5, np.nan]])
    assert not model.guarded().recommend(rerank=["rare"], where={"price": {"above": 70}}).picks
    listed = whyrec.fit(events=table("user item price", *rows), items=table("item price", ("common", 6), ("rare", 80)))
    assert listed.guarded().engine.corpus.items.attributes.numbers["price"].tolist() == [6, 80]
