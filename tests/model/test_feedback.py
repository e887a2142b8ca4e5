"""Feedback changes the very next answer."""

import numpy as np
import pytest

import whyrec
from tests.helpers import alone, assert_sound, lines, random_tables, scores, table
from tests.partners.partner_data import DEALS, FORMS
from whyrec.feedback import Connection, Dismissal, Erasure, Hiding, Interaction, OfferForm, Profile
from whyrec.ranking.overlay import RECENT

NEEDS = {"country": "DE", "technology": ["cloud", "security"]}


@pytest.fixture(scope="module")
def builders():
    return whyrec.fit(deals=DEALS, items=FORMS)


def same(first, second):
    return scores(first) == pytest.approx(scores(second), abs=1e-4) and len(first) > 0


def test_an_event_counts_like_a_stated_one(shop):
    live = shop.with_feedback([Interaction(user="ann", item="b"), {"type": "event", "user": 7, "item": "d"}])
    assert live.recommend(user="ann") == shop.recommend(user="ann", history="b")
    assert live.recommend(user=7) == shop.recommend(history="d")
    assert shop.recommend(user="ann").items[0] == "b"


@pytest.mark.parametrize(
    ("events", "listed"),
    [
        ([{"kind": "view"}], True),
        ([{"kind": "Purchase"}, {"kind": "view"}], False),
        ([{"kind": "dislike"}], False),
        ([{"quantity": 2}, {"quantity": -1}], False),
        ([{"quantity": 1}, {"quantity": 1}, {"kind": "return", "quantity": 2}], True),
        ([{"quantity": 0}], True),
    ],
)
def test_events_are_read_as_a_fit_reads_them(bestsellers, shop_tables, events, listed):
    records = [Interaction(user="ann", item="b", **event) for event in events]
    live = bestsellers
    for record in records:
        live = live.with_feedback([record])
    refitted = whyrec.fit(**shop_tables, sources=["popular"], feedback=records)
    assert ("b" in live.recommend(user="ann").items) == ("b" in refitted.recommend(user="ann").items) == listed


def test_a_rating_joins_the_history_and_the_average_and_replaces_an_earlier_one():
    events = table("user item rating", *((f"u{n}", item, 2 + n % 3) for n in range(4) for item in "abc"))
    model = whyrec.fit(events=events, blend="equal")
    records = [Interaction(user=user, item="a", rating=stars) for user, stars in [("u0", 1), ("x", 4), ("u0", 5)]]
    live = model.with_feedback(records[:2]).with_feedback(records[2:])
    rated = live.engine.sources["well_rated"]
    assert (rated.counts[0], rated.means[0]) == (5, pytest.approx((5 + 3 + 4 + 2 + 4) / 5))
    refitted = whyrec.fit(events=events, blend="equal", feedback=records).engine.sources["well_rated"]
    assert rated.margin == pytest.approx(refitted.margin, abs=1e-6)
    assert same(live.recommend(user="x"), live.recommend(ratings={"a": 4}))


def test_a_dismissed_item_goes_from_that_users_lists_alone_and_they_refill(shop):
    before, live = shop.recommend(user="ann", k=4), shop.with_feedback([Dismissal(user="ann", item="b")])
    assert scores(live.recommend(user="ann", k=3)) == dict(list(scores(before).items())[1:])
    assert "b" in live.recommend(user="new").items
    assert "b" not in live.for_group(members=["ann", "new"]).items
    assert "dismissed" in str(live.why_not("b", user="ann"))


def test_a_hidden_item_can_be_shown_again(shop):
    hidden = shop.with_feedback([Hiding(item="b")])
    assert "b" not in hidden.recommend(user="ann").items
    assert hidden.with_feedback([Hiding(item="b", hidden=False)]).recommend(user="ann") == shop.recommend(user="ann")


def test_a_profile_counts_like_stated_attributes(apps):
    user, stated = apps.users[0], {"industry": "retail"}
    live = apps.with_feedback([Profile(user=who, attributes=stated) for who in (user, "visitor")])
    assert live.recommend(user="visitor") == apps.recommend(attributes=stated) != apps.recommend()
    assert live.recommend(user=user) == apps.recommend(user=user, attributes=stated)
    other = {"Industry": "banking"}
    assert live.recommend(user="visitor", attributes=other) == apps.recommend(attributes=other)


def test_an_audience_follows_profiles_and_dismissals(apps):
    item, other = apps.items[:2]
    first = apps.audience(item).picks[0].user
    visit = [Profile(user="visitor", attributes={"industry": "whaling"}), Interaction(user="visitor", item=other)]
    live = apps.with_feedback([*visit, Dismissal(user=first, item=item)])
    assert [pick.user for pick in live.audience(item, where={"industry": "whaling"}).picks] == ["visitor"]
    assert first not in [pick.user for pick in live.audience(item).picks]


def test_a_user_who_turns_private_leaves_their_contacts_lists(shop_tables):
    model = whyrec.fit(**shop_tables, links=table("user contact", ("ann", "flo")))
    query = {"user": "ann", "weights": alone(model, "social")}
    live = model.with_feedback([Profile(user="flo", private=True), Profile(user="guest", private=True)])
    assert (len(model.recommend(**query)), len(live.recommend(**query))) == (5, 0)
    for name in ("flo", "guest"):
        with pytest.raises(whyrec.QueryError, match="private"):
            live.for_group(members=["ann", name], reveal=[name])


def test_new_and_changed_forms_are_matched_as_a_fit_would_match_them(builders):
    forms = [
        OfferForm(item="bay", title="Bay & Sons", attributes={"work": "Paving;dredging", "country": "PT"}),
        OfferForm(item="newt", attributes={"work": "dredging", "business_need": None}),
        OfferForm(item="bay", attributes={"business_need": "growth"}),
    ]
    live = builders.with_feedback(forms[:1]).with_feedback(forms[1:])
    refitted = whyrec.fit(deals=DEALS, items=FORMS, feedback=map(builders.check_feedback, forms))
    for needs in ({"work": "dredging"}, {"work": "paving", "country": "PT", "business_need": "growth"}):
        assert same(*(model.recommend(needs=needs, rank_by="profile_match") for model in (live, refitted)))
    assert live.recommend(needs={"country": "PT"}, rank_by="profile_match")[0].title == "Bay & Sons"
    assert "bay" in live.team(needs={"work": ["dredging", "bridges"], "country": "PT"}).items
    assert "bay" not in builders.items


@pytest.mark.parametrize("tables", [{}, {"items": FORMS}], ids=["no forms", "forms without the field"])
def test_a_form_may_state_any_field_of_the_deals(tables):
    model = whyrec.fit(deals=DEALS, **tables)
    forms = [
        OfferForm(item="ash", attributes={"county": None}),
        OfferForm(item="bay", attributes={"County": ["Kent", "Devon"]}),
        OfferForm(item="cedar", attributes={"county": "kent", "work": "paving"}),
    ]
    forms, live = [model.check_feedback(form) for form in forms], model
    for form in forms:
        live = live.with_feedback([form])
        assert "ash" in live.recommend(needs={"county": "Kent"}).items
    refitted = whyrec.fit(deals=DEALS, **tables, feedback=forms)
    for own in (live, model.with_feedback(forms), refitted):
        matches = own.recommend(needs={"county": "Devon"}, rank_by="profile_match")
        weight = own.weights["request"]["profile_match"]
        assert [(pick.item, pick.score) for pick in matches] == [("bay", pytest.approx(weight / 2**0.5, abs=1e-4))]
        assert "bay" in own.recommend(needs={"county": "Kent"}).items
        assert own.recommend(needs={"work": "paving"}, where={"county": "Essex"}).items == ["ash", "birch"]
    assert whyrec.fit(deals=DEALS, **tables, feedback=forms[:1]).recommend(needs={"county": "Kent"}).items
    with pytest.raises(whyrec.QueryError, match="Did you mean 'county'"):
        model.check_feedback(OfferForm(item="bay", attributes={"countyy": "Kent"}))


@pytest.mark.parametrize("name", ["apps", "partners"])
def test_a_new_item_moves_no_sources_scores_of_the_others(request, name):
    model = request.getfixturevalue(name)
    live = model.with_feedback([OfferForm(item="0 first"), OfferForm(item=model.items[5] + "x")])
    old = [live.items.index(item) for item in model.items]
    queries = [{"user": model.users[3], "offer": "both"}, {"user": model.users[3], "needs": NEEDS}]
    for query in queries[: 1 + (name == "partners")]:
        before, after = (own.engine.rank(whyrec.Query(**query)).request.block for own in (model, live))
        for source in model.engine.sources.keys() - {"content", "reciprocal"}:  # these weigh by the catalogue's size
            if model.engine.sources[source].reads != "context":
                was, now = model.engine.sources[source].score(before), live.engine.sources[source].score(after)
                np.testing.assert_allclose(now[:, old], was, atol=1e-5, err_msg=source)
    live = live.with_feedback([Interaction(user=model.users[3], item="0 first")])
    for extra in ({}, {"diversity": 0.5}, {"offer": "both"}, {"context": {"weekday": "Monday"}}):
        assert_sound(live.recommend(user=model.users[3], explain="detailed", **extra))
    assert live.why("0 first", user=model.users[4]).rank is None


def test_connections_count_as_a_fit_counts_them(partners, marketplace):
    dice, users, items = np.random.default_rng(0), [*partners.users[:4], "newcomer"], partners.items[:4]
    steps = ["requested", "accepted", "declined"]
    records = [
        Connection(user=user, item=item, step=str(dice.choice(steps)))
        for user, item in zip(dice.choice(users, 40).tolist(), dice.choice(items, 40).tolist(), strict=True)
        if user != item
    ]
    live = partners
    for record in records:
        live = live.with_feedback([record])
    refitted = whyrec.fit(**marketplace["partners"], feedback=records, sources=["behaviour"], blend="equal")
    for model in (live, partners.with_feedback(records)):
        for user in users:
            now, wanted = (
                own.engine.sources["behaviour"].score(own.engine.rank(whyrec.Query(user=user)).request.block)
                for own in (model, refitted)
            )
            np.testing.assert_allclose(now, wanted, atol=1e-5)


def test_an_answer_changes_the_askers_next_request(partners):
    query, item = {"user": "newcomer", "needs": NEEDS, "explain": "detailed"}, partners.items[0]
    yes, no = (
        partners.with_feedback([Connection(user="newcomer", item=item, step=step)]).why(item, **query).why
        for step in ("accepted", "declined")
    )
    assert lines(yes)["behaviour"] > lines(no)["behaviour"]
    assert "They accepted your last request" in str(yes)


def test_connections_and_ratings_speak_in_a_model_that_was_fitted_without_any(builders):
    records = [
        Connection(user=f"firm{n}", item=item, **step)
        for n in range(3)
        for item, answer, stars in (("ash", "accepted", 5), ("birch", "declined", 2))
        for step in ({"step": answer}, {"step": "rated", "rating": stars})
    ]
    live, query = builders.with_feedback(records), {"needs": {"work": "bridges"}, "explain": "detailed"}
    why = live.why("ash", **query).why
    assert min(lines(why)["behaviour"], lines(why)["well_rated"]) > 0
    assert "Rated 5.0 of 5 by 3" in str(why)
    forgotten = live.with_feedback([Erasure.hashed(f"firm{n}", "salt") for n in range(3)])
    assert forgotten.recommend(**query) == builders.recommend(**query)


@pytest.mark.parametrize("erasure", [Erasure(user="flo"), Erasure.hashed("flo", "salt")])
def test_an_erased_user_stays_unknown_whatever_follows(shop, erasure):
    live = shop.with_feedback([Interaction(user="flo", item="z"), erasure]).with_feedback([Profile(user="flo")])
    assert "flo" not in [*live.users, *live.engine.overlay.added]
    with pytest.raises(whyrec.QueryError, match="no user 'flo'"):
        live.recommend(user="flo")
    with pytest.raises(whyrec.QueryError, match="was erased"):
        live.check_feedback(Dismissal(user="flo", item="a"))


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (Interaction(user="ann", item="b", kind="veiw"), "Did you mean 'view'"),
        (Interaction(user="ann", item="b", rating=9), "Give 1 to 5"),
        (Profile(user="ann", attributes={"regoin": "north"}), "no field 'regoin'"),
        (OfferForm(item="y", attributes={"weight": "heavy"}), "is a number"),
        (OfferForm(item="y", attributes={"region": ["north", "south"]}), "one region each"),
        (Connection(user="ann", item="b", step="accepted"), "model of partners"),
    ],
)
def test_what_the_check_refuses_changes_nothing(shop, record, message):
    with pytest.raises(whyrec.QueryError, match=message):
        shop.check_feedback(record)
    live = shop.with_feedback([record])
    assert (live.recommend(user="ann"), live.items) == (shop.recommend(user="ann"), shop.items)


@pytest.mark.parametrize("given", [Hiding(item="a"), [{"type": "nonsense"}], [{"type": "event"}], ["a"], None])
def test_what_is_no_list_of_records_is_refused(shop, given):
    with pytest.raises(whyrec.QueryError):
        shop.with_feedback(given)


def test_earlier_models_stay_as_they_were_over_many_writes(bestsellers):
    models = [bestsellers]
    for n in range(RECENT + 5):
        models.append(models[-1].with_feedback([Interaction(user=f"v{n}", item="a")]))
    assert [len(model.engine.overlay.added) for model in models] == list(range(RECENT + 6))
    assert models[-1].recommend(user="v0").items[0] == "b"


def test_saving_leaves_live_feedback_out(shop, tmp_path):
    shop.with_feedback([OfferForm(item="y"), Hiding(item="b")]).save(tmp_path / "m.whyrec")
    loaded = whyrec.load(tmp_path / "m.whyrec")
    assert (loaded.items, loaded.recommend(user="ann")) == (shop.items, shop.recommend(user="ann"))


@pytest.mark.parametrize("seed", range(3))
def test_records_count_alike_together_and_one_by_one(seed):
    model, dice = whyrec.fit(**random_tables(seed)), np.random.default_rng(seed)
    records = [OfferForm(item="i2x", attributes={"colour": "pink", "weight": 3})]
    for _ in range(12):
        user, item = str(dice.choice(["u1", "u2", "guest"])), str(dice.choice([*model.items, "i2x"]))
        records += [
            Interaction(user=user, item=item, rating=dice.choice([None, 1, 5])),
            Dismissal(user=user, item=str(dice.choice(model.items))) if dice.random() < 0.2 else Profile(user=user),
        ]
    live = model
    for record in [*records, Erasure(user="u2")]:
        live = live.with_feedback([record])
    at_once = model.with_feedback([Erasure(user="u2"), *records])
    for user in ("u1", "guest", "u3"):
        assert_sound(result := live.recommend(user=user, offer="both", explain="detailed"))
        assert same(result, at_once.recommend(user=user, offer="both"))
