"""Bundles, teams, sequences and thresholds."""

import json
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest

import whyrec
from tests.helpers import assert_adds_up, assert_sound, baskets, scores, table
from whyrec.data.features import encode
from whyrec.packages import bundle_search, team_search
from whyrec.packages.limits import Caps

TRIP = [{"where": {"kind": "hotel"}}, {"where": {"kind": "meal"}, "name": "dinner"}]
TRIP.append({"where": {"kind": "sight"}, "count": 2})


@pytest.fixture(scope="module")
def town():
    """Within a kind, the dearer is the more popular. Nobody has been to the well."""
    rows = [
        ("ritz", "hotel", 200, "old", 9),
        ("inn", "hotel", 80, "new", 4),
        ("grill", "meal", 60, "old", 8),
        ("cafe", "meal", 15, "new", 6),
        ("tower", "sight", 30, "old", 7),
        ("zoo", "sight", 20, "new", 5),
        ("park", "sight", 0.1, "new", 3),
        ("well", "sight", 0.2, "old", 0),
        ("cave", "sight", None, "old", 1),
    ]
    events = table("user item", *((f"u{n}", row[0]) for row in rows for n in range(row[4])))
    items = table("item kind price area", *(row[:4] for row in rows))
    return whyrec.fit(events=events, items=items, sources=["popular"])


@pytest.fixture(scope="module")
def firms():
    deals = [("big", 1, "a"), ("big", 1, "a"), ("big", 1, "b"), ("big", 0, "c"), ("mid", 1, "b"), ("mid", 1, "c")]
    deals += [("small", 1, "a"), ("odd", 1, "d")]
    forms = [("big", "a", 90), ("mid", "b", 30), ("small", "e", 10), ("odd", "d", 20), ("solo", "a;c", 70)]
    return whyrec.fit(
        deals=table("item won work day", *((*deal, day) for day, deal in enumerate(deals))),
        items=table("item work day_cost", *forms),
        config={"deals": {"keep_columns": ["work"]}},
    )


def sound(package):
    json.dumps(package.to_dict(), allow_nan=False)
    assert len(set(package.items)) == len(package.picks)
    assert_adds_up(package.why)
    for pick in package.picks:
        assert pick.why.value == pick.score
        assert_adds_up(pick.why)
    return package


def test_a_bundle_spends_its_budget_where_it_gains_most(town):
    assert town.bundle(slots=TRIP).items == ["ritz", "grill", "tower", "zoo"]
    trip = sound(town.bundle(slots=TRIP, budget=150))
    assert (trip.items, trip.cost, trip.proven) == (["inn", "cafe", "tower", "zoo"], 145, True)
    assert [pick.role for pick in trip.picks] == ["Kind hotel", "Dinner", "Kind sight", "Kind sight"]
    assert "costs 145 of the 150 allowed" in trip.text
    assert "Left out items with no price (1)." in trip.notes
    assert scores(trip.picks).items() <= scores(town.recommend()).items()


def test_a_budget_that_nothing_meets_gives_the_cheapest(town):
    none = sound(town.bundle(slots=TRIP, budget=50))
    assert not none
    assert none.cheapest == 95.3
    assert none.text.startswith("No bundle meets the budget of 50. The cheapest possible costs 95.30: inn (80), cafe")
    just = town.bundle(slots=TRIP[2:], budget=0.3)
    assert just.items == ["park", "well"]
    assert "no evidence in favour: well." in just.notes[-1]


def test_a_bundle_honours_the_rules(town):
    def rule(**stated):
        return town.bundle(slots=TRIP, rules=[stated])

    assert rule(rule="pin", items="park").items == ["ritz", "grill", "park", "tower"]
    assert rule(rule="cap", field="area", most=2).items == ["ritz", "cafe", "tower", "zoo"]
    assert rule(rule="cap", field="area", most=1).text.endswith("used once and at most 1 of each area.")
    assert rule(rule="pin", items=["inn", "ritz"]).notes[-1] == "ritz is pinned, but does not fit this bundle."
    hidden = town.with_overlay(whyrec.Overlay(hidden=frozenset({"ritz"}))).bundle(slots=TRIP, exclude="inn")
    assert hidden.text == (
        "There is no bundle: the slot for kind hotel takes 1, and no item can fill it. "
        "Left out: items hidden since the fit (1); items given by name (1)."
    )


@pytest.mark.parametrize(
    ("fields", "advice"),
    [
        ({"slots": []}, "from 1 to 50 items"),
        ({"slots": TRIP, "budget": -1}, "budget cannot be -1"),
        ({"slots": TRIP, "cost": "kind"}, "kind is not a number"),
        ({"slots": [{"where": {"kinds": "x"}}]}, "Did you mean 'kind'"),
    ],
)
def test_mistakes_in_a_bundle(town, shop, fields, advice):
    with pytest.raises(whyrec.QueryError, match=advice):
        town.bundle(**fields)
    with pytest.raises(whyrec.QueryError, match=r"A budget needs `cost`.*'weight'"):
        shop.bundle(slots=[{}], budget=5)


def random_catalogue(dice, size):
    """Small whole numbers make many ties. Each item has one or two colours."""
    colours = [dice.choice(list("rgby"), dice.integers(1, 3), replace=False).tolist() for _ in range(size)]
    attributes = encode(table("colour", *((own,) for own in colours)), {"colour": "list"})
    most = int(dice.integers(1, 4)) if dice.random() < 0.5 else 0
    values, costs = dice.integers(-3, 9, size) / 2, dice.integers(0, 10, size).astype(float)
    budget = float(dice.integers(3, 30)) if dice.random() < 0.8 else np.inf

    def is_legal(items):
        held = Counter(colour for item in items for colour in colours[item])
        capped = most and max(held.values()) > most
        return len(set(items)) == len(items) and costs[list(items)].sum() <= budget and not capped

    return values, costs, budget, Caps(attributes, [("colour", most)] * bool(most)), is_legal


def test_bundles_equal_brute_force():
    found = 0
    for seed in range(150):
        dice = np.random.default_rng(seed)
        values, costs, budget, caps, is_legal = random_catalogue(dice, 10)
        shelves = [bundle_search.Shelf(dice.random(10) < 0.55, int(n)) for n in dice.integers(1, 3, 1 + seed % 3)]
        ways = product(*(combinations(np.flatnonzero(shelf.fits).tolist(), shelf.count) for shelf in shelves))
        totals = [values[list(items)].sum() for items in (sum(way, ()) for way in ways) if is_legal(items)]
        search = bundle_search.BundleSearch(shelves, values, costs, budget, caps)
        assert search.proven
        assert (search.best is None) == (not totals)
        if totals:
            found += 1
            items = [item for own in search.best for item in own]
            assert is_legal(items)
            assert values[items].sum() == max(totals)
            assert [shelf.fits[own].sum() for shelf, own in zip(shelves, search.best, strict=True)] == [
                shelf.count for shelf in shelves
            ]
    assert 50 < found < 150


def test_teams_equal_brute_force():
    found = 0
    for seed in range(150):
        dice = np.random.default_rng(seed)
        values, costs, budget, caps, is_legal = random_catalogue(dice, 9)
        covers, most = dice.random((9, 6)) < 0.35, int(dice.integers(2, 6))
        every = (list(team) for size in range(1, most + 1) for team in combinations(range(9), size))
        teams = [team for team in every if covers[team].any(axis=0).all() and is_legal(team)]
        best = team_search.TeamSearch(covers, values, costs, budget, caps, [], most).best
        cheapest = team_search.TeamSearch(covers, values, costs, budget, caps, [], most, thrifty=True).best
        assert (best is None) == (cheapest is None) == (not teams)
        if teams:
            found += 1
            assert sorted(best) in teams
            assert (len(best), -values[best].sum()) == min((len(team), -values[team].sum()) for team in teams)
            assert costs[cheapest].sum() == min(costs[team].sum() for team in teams)
    assert 30 < found < 150


def test_a_large_catalogue_is_bounded_and_a_search_that_stops_says_so(town, monkeypatch):
    dice, size = np.random.default_rng(0), 20_000
    costs, caps = dice.random(size) * 100, Caps(town.engine.corpus.items.attributes, [])
    vars(caps).update(groups=np.zeros(size, int), room=np.full(size, 50))
    shelves = [bundle_search.Shelf(np.arange(size) % 3 == at, 3) for at in range(3)]
    hard = bundle_search.BundleSearch(shelves, costs + dice.random(size), costs, 400.0, caps)
    assert 399 < costs[np.ravel(hard.best)].sum() <= 400
    covers = dice.random((size, 40)) < 0.1
    wide = team_search.TeamSearch(covers, costs, costs, np.inf, caps, [], 50)
    assert covers[wide.best].any(axis=0).all()
    assert not wide.proven

    monkeypatch.setattr(bundle_search, "MOST_STEPS", -10)
    hasty = town.bundle(slots=TRIP, budget=150)
    assert hasty.cost <= 150
    assert not hasty.proven
    assert "a better answer may exist" in hasty.notes[-1]


def test_a_team_is_the_fewest_who_cover_every_need(firms):
    assert firms.team(needs={"work": "a;b"}).items == ["big"]
    team = sound(firms.team(needs={"work": ["b", "c", "e"]}))
    assert {pick.item: pick.role for pick in team.picks} == {
        "mid": "Covers work b (won 1 deal, on its form) and work c (won 1 deal)",
        "small": "Covers work e (on its form)",
    }
    assert team.text.startswith("2 partners together cover all 3 needs.")
    assert sorted(firms.team(needs={"work": "a;b"}, budget=50).items) == ["mid", "small"]
    assert firms.team(needs={"work": "c"}, least_wins=2).items == ["solo"]
    assert firms.team(needs={"work": "c"}, as_of="2024-01-05").items == ["solo"]
    assert firms.team(needs={"work": "a;b"}, rules=[{"rule": "pin", "items": "odd"}]).items == ["odd", "big"]


def test_no_team_says_why(firms):
    def text(work, **fields):
        package = firms.team(needs={"work": work}, **fields)
        assert not package
        return package.text

    assert text("a;z").endswith("Nobody covers work z: no partner has won a deal with it or has it on its form.")
    assert text("d", exclude="odd").endswith("All who cover work d are left out: items given by name (1).")
    assert "The cheapest possible costs 40:" in text("a;b", budget=39)
    assert text("d;e", most=1).startswith("No team of at most 1 covers every need. These 2 would:")
    with pytest.raises(whyrec.QueryError, match="none is stated"):
        firms.team()
    with pytest.raises(whyrec.QueryError, match="which is not a need"):
        firms.team(needs={"work": "a"}, cover="size")


def test_a_sequence_follows_the_order_in_which_people_go_on():
    path = ["start", "z", "m", "b"]
    events = table("user item day", *((f"u{n}", item, day) for n in range(5) for day, item in enumerate(path)))
    model = whyrec.fit(events=events, sources=["comes_next"], settings={"comes_next": {"reach": 1}})
    plan = sound(model.sequence(history="start", steps=4))
    assert plan.items == path[1:]
    assert plan.picks[1].reason == "Step 1 is z, and all 5 users who chose it also chose this"
    assert plan.picks[0].reason.startswith("You chose start")
    assert plan.notes[-1].startswith("The sequence has 3 of the 4 steps asked for. Left out: items that the user")
    assert model.sequence(history=path).text.startswith("There is no sequence")


def test_a_sequence_honours_the_rules(bestsellers, apps):
    rules = [{"rule": "cap", "field": "category", "most": 1}, {"rule": "pin", "items": "f"}]
    plan = bestsellers.sequence(rules=rules, exclude="a", offer="both")
    assert plan.items == ["f", "b", "d"]
    assert not any("pinned" in note for note in plan.notes)
    first = sound(apps.sequence(user="acme", explain="detailed")).picks[0]
    assert first.why == apps.recommend(user="acme", explain="detailed", k=1)[0].why


def test_a_sensitive_step_is_no_evidence_for_the_next():
    model = whyrec.fit(events=baskets("u:a,s v:a,s w:a,s,b x:a,b y:b"), sensitive={"items": ["s"]})
    assert "s" not in model.sequence().items
    plan = model.sequence(sensitive=True, rules=[{"rule": "pin", "items": "s"}])
    assert (plan.items[0], plan.picks[1].why) == ("s", model.recommend()[0].why)


def test_a_threshold_lists_all_good_items(apps):
    whole = apps.recommend(user="acme", k=1000)
    least = whole[14].score
    good = apps.recommend(whyrec.Query(user="acme"), min_score=least)
    assert_sound(good)
    assert (good.items, good.notes) == (whole.items[:15], ())
    assert len(apps.recommend(user="acme", min_score=least, k=10)) == 10
    answer = apps.why_not(whole[15].item, user="acme", min_score=least)
    assert answer.rule == "min_score"
    assert f"items that score under {least:g}. It scores" in answer.text
    none = apps.recommend(user="acme", min_score=99)
    assert none.notes == (f"No item scores 99 or more. The best scores {whole[0].score:g}.",)
