"""What a guarded model answers does not rest on one or two strangers."""

import numpy as np
import pytest

import whyrec
from tests.helpers import assert_sound, table
from whyrec.corpus.anonymous_deals import anonymous
from whyrec.feedback import Interaction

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
    assert not model.guarded().recommend(user="t0", without=["i0", "i3"], rank_by="similar_items").picks


def test_ordinary_lists_stay_much_as_they_are(apps):
    pairs = list(zip(apps.batch(apps.users[:30]), apps.guarded().batch(apps.users[:30]), strict=True))
    assert np.mean([len({*plain.items} & {*guarded.items}) for (_, plain), (_, guarded) in pairs]) > 8
    for _, (user, guarded) in pairs[:5]:
        assert_sound(guarded)
        assert guarded == apps.guarded().recommend(user=user)


def test_a_strangers_rating_moves_nothing(apps):
    rated = apps.with_feedback([Interaction(user=apps.users[5], item="backup", rating=1)])
    assert rated.guarded().recommend(rank_by="well_rated", k=99) == apps.guarded().recommend(rank_by="well_rated", k=99)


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
