import numpy as np
import pytest
from pytest import approx

import whyrec
from tests.helpers import assert_adds_up, assert_sound, baskets, lines, random_tables, scores, scores_of_parts, table
from whyrec.ranking.dial import draws
from whyrec.ranking.exposure import levelling

STEERED = {"diversity": 0.7, "seed": 3, "spread": "category"}


def test_levelling_lifts_the_unseen_and_drops_the_most_shown():
    offer = np.array([7.0, 5, 5, 1])  # its root mean square is 5
    reach, lift, drop = levelling([(offer, np.array([0, 1])), (2 * offer, np.array([0, 1]))], 4)
    assert reach == approx([1.4, 1, 1, 0.2])
    assert lift == approx([0, 0, 0, 0.6 * 0.8])
    assert drop == approx([0.3 * 0.4, 0, 0, 0])


def test_turning_it_up_evens_out_exposure(apps):
    def peak(diversity):
        listed = [item for _, own in apps.batch(diversity=diversity, k=3, explain="score") for item in own.items]
        return max(map(listed.count, set(listed))), len(set(listed))

    off, half, full = map(peak, (0, 0.5, 1))
    assert off[0] > half[0] > full[0]
    assert off[1] < half[1] <= full[1]


def test_it_is_in_the_ledger_in_the_models_words(apps):
    result = apps.recommend(user="acme", diversity=0.6, k=100)
    plain = scores(apps.recommend(user="acme", k=100))
    assert set(result.items) == set(plain)  # it supports nothing, and removes nothing
    for pick in result:
        own = lines(pick.why)
        assert pick.score - own.get("diversity", 0) - own.get("chance", 0) == approx(plain[pick.item], abs=1e-4)
    said = {(line.text, line.value > 0) for pick in result for line in pick.why.parts if line.ref == "diversity"}
    assert said == {("Moved down: already shown to many accounts", False), ("Moved up: shown to few accounts", True)}


def test_a_seed_repeats_and_another_explores(apps, tmp_path):
    asked = apps.recommend(user="acme", **STEERED)
    apps.save(tmp_path / "apps.whyrec")
    assert whyrec.load(tmp_path / "apps.whyrec").recommend(user="acme", **STEERED) == asked
    assert dict(apps.batch([apps.users[-1], "acme"], **STEERED))["acme"] == asked
    assert len({tuple(apps.recommend(user="acme", diversity=1, seed=seed).items) for seed in range(5)}) > 1
    assert apps.recommend(user="acme", seed=5) == apps.recommend(user="acme")


def test_draws_are_standard_and_differ_by_seed_and_user():
    drawn = np.array([draws(seed, user, 20_000) for seed in (0, 1) for user in ("a", "b", None)])
    assert np.cov(drawn) == approx(np.eye(6), abs=0.04)
    assert drawn.mean() == approx(0, abs=0.02)


def test_it_is_as_strong_under_any_scale_of_weights(apps):
    small = apps.recommend(user="acme", weights=dict.fromkeys(apps.engine.sources, 1), **STEERED)
    large = apps.recommend(user="acme", weights=dict.fromkeys(apps.engine.sources, 50), **STEERED)
    assert large.items == small.items


@pytest.mark.parametrize("seed", range(4))
def test_the_laws_hold(seed):
    model = whyrec.fit(**random_tables(seed))
    for asker in ({"user": model.users[0]}, {"similar_to": "i0"}, {"attributes": {"region": "north"}}, {}):
        query = whyrec.Query(**asker, diversity=1, seed=seed, spread="colour", k=50)
        whole = model.recommend(query)
        assert_sound(whole)
        assert model.recommend(query, k=2).items == whole.items[:2]
        filtered = model.recommend(query, where={"region": "south"}, exclude=whole.items[:1])
        assert scores(filtered).items() <= scores(whole).items()


def test_partners_have_it_too(partners):
    deals = partners.engine.corpus.deals.attributes
    needs = {deals.fields[0]: deals.exact(0, deals.fields[0])}
    result = partners.recommend(needs=needs, diversity=0.8, congestion=0.3)
    assert_sound(result)
    assert any(lines(pick.why).get("diversity", 0) < 0 for pick in result)


def test_rescoring_agrees_with_ranking(apps):
    engine, query = apps.engine, whyrec.Query(user="acme", **STEERED)
    ranking = engine.rank(query)
    own = ranking.request.block.histories.item
    rescored = scores_of_parts(engine, ranking, ~np.eye(len(own), dtype=bool))
    for row, item in zip(rescored, own, strict=True):
        without = query.model_copy(update={"without": (apps.items[item],)})
        assert row == approx(engine.rank(without).scores, abs=1e-3)


def test_questions_stay_right(apps):
    query = whyrec.Query(user="acme", k=3, **STEERED)
    longer = apps.recommend(query, k=6)
    missed = apps.why_not(longer[5].item, query)
    assert missed.rank == 6
    assert missed.gap.value == approx(longer[5].score - longer[2].score)
    assert_adds_up(missed.gap)
    assert_adds_up(apps.compare(longer[0].item, longer[5].item, query).why)
    off = apps.what_if({"diversity": 0}, query)
    assert off.after == apps.recommend(query, diversity=0)
    assert off.text.startswith("With diversity at 0:")
    assert off.changes.as_options() == "--with-diversity 0"


def test_spread_charges_for_better_items_of_the_same_category(bestsellers):
    plain = scores(bestsellers.recommend())
    result = bestsellers.recommend(spread="category", spread_strength=1)
    unit = 4 * np.std(list(plain.values()))
    moves = {pick.item: lines(pick.why).get("spread", 0) / -unit for pick in result}
    assert moves == approx(dict(zip("abcdef", np.log([1, 2, 3, 1, 2, 1]), strict=True)), abs=1e-3)
    assert result.items[:2] == ["a", "d"]
    # What ann has already is no rival.
    assert "spread" not in lines(bestsellers.why("b", user="ann", spread="category").why)


def test_spread_averages_several_values_and_groups_the_blank():
    items = table("item tags", ("a", "x;y"), ("b", "x;z"), ("c", None), ("d", None))
    model = whyrec.fit(events=baskets("p:a,b,c,d q:a,b,c r:a,b s:a"), items=items, sources=["popular"])
    moves = {pick.item: lines(pick.why).get("spread", 0) for pick in model.recommend(spread="tags")}
    assert moves["a"] == moves["c"] == 0
    assert moves["d"] == approx(2 * moves["b"], abs=1e-4)
    assert moves["d"] < 0


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"diversity": 1.5}, "diversity cannot be 1.5"),
        ({"diversity": -0.1}, "diversity cannot be -0.1"),
        ({"diversity": float("nan")}, "diversity cannot be nan"),
        ({"diversity": 0.5, "dial": "exposur"}, "no dial 'exposur'.*exposure"),
        ({"spread": "categry"}, "category"),
        ({"spread": "category", "spread_strength": 2}, "spread_strength cannot be 2"),
        ({"spread_strength": 1}, "Set `spread` to a field"),
        ({"dial": "exposur"}, "no dial 'exposur'"),
    ],
)
def test_mistakes(shop, fields, message):
    with pytest.raises(whyrec.QueryError, match=message):
        shop.recommend(**fields)


def test_a_comparison_gives_both_moves_where_both_items_have_one(apps):
    asked = {"user": "acme", "diversity": 0.8}
    first, second = apps.recommend(**asked, k=2)
    moves = [next(line.value for line in pick.why.lines if line.ref == "diversity") for pick in (first, second)]
    (part,) = (part for part in apps.compare(first.item, second.item, **asked).why.parts if part.ref == "diversity")
    assert part.text.startswith("Both: Moved") and part.text.endswith(f"({moves[0]:.2f} against {moves[1]:.2f})")
