import numpy as np
import pytest

import whyrec
from tests.helpers import asker_for, assert_sound, baskets, learn, raw_scores, table

LIKED = ["abcx", "cdxy", "eyz", "ab"]
STRICT = {"least_link": 0.1, "least_reward": 0.1}


def described(names):
    """Each item has the letters of its name as keywords."""
    return table("item letters", *((name, "|".join(name) + "|") for name in names))


@pytest.fixture(scope="module")
def tables():
    return {"events": baskets(f"me:{','.join(LIKED)} other:q"), "items": described([*LIKED, "abcdef", "q"])}


@pytest.fixture(scope="module")
def model(tables):
    return whyrec.fit(**tables, sources=["chains", "popular"], settings={"chains": STRICT})


def test_the_worked_example(tables):
    source = learn("chains", STRICT, **tables)
    asker, items = asker_for(source, user="me"), source.corpus.items
    (members,), (rewards,) = source.grown(asker, np.array([items.place("abcdef")]))
    assert [items.ids[item] for item in asker.histories.item[members]] == ["ab", "abcx", "cdxy", "eyz"]
    assert rewards == pytest.approx([1.3333, 0.4167, 0.4167, 0.5], abs=1e-4)
    scores = raw_scores(source, user="me")
    assert (scores["abcdef"], scores["q"]) == (pytest.approx(1.3333, abs=1e-4), 0)


def test_the_chain_is_the_reason_and_the_style(model):
    result = model.recommend(user="me", rank_by="chains", style="chain", explain="detailed")
    chain = "From what you chose: eyz → [y] → cdxy → [c, x] → abcx → [a, b] → ab → [a, b] → this"
    (pick,) = result
    assert sorted(pick.why.lines[0].text) == sorted(chain)  # the rarest keyword of a link comes first
    assert pick.why.retelling.text == pick.why.lines[0].text == pick.reason
    assert [part.ref for part in pick.why.retelling.parts] == ["eyz", "cdxy", "abcx", "ab"]
    assert "You chose cdxy, and it also shares d with this" in [part.text for part in pick.why.lines[0].parts]
    assert_sound(model.recommend(user="me", explain="detailed"))


def by_the_book(likes, candidates, longest, least):
    """The method on sets, with every pick made in turn."""
    chains = {}
    for name in candidates:
        wanted, last, chain = set(name), set(name), {}
        while len(chain) < longest:
            linked = [like for like in likes if len(last & set(like)) / len(last | set(like)) > least]
            rewards = {like: len(wanted & set(like)) * (1 / len(name) + 1 / len(like)) for like in linked}
            best = max(rewards, key=lambda like: round(rewards[like], 9), default=None)
            if best is None or rewards[best] <= least:
                break
            chain[best], wanted, last = rewards[best], wanted - set(best), set(best)
        chains[name] = chain
    scores, used = {}, set()
    while chains:
        worth = {name: (sum(own.values()) + len(own.keys() - used)) / (len(own) + 1) for name, own in chains.items()}
        best = max(worth, key=lambda name: round(worth[name], 9))
        scores[best] = worth[best]
        used |= set(chains.pop(best))
    return scores


@pytest.mark.parametrize("seed", range(5))
def test_scores_are_those_of_picking_every_chain_in_turn(seed):
    dice = np.random.default_rng(seed)
    names = sorted({"".join(sorted(dice.choice(list("abcdefghijkl"), dice.integers(1, 7), False))) for _ in range(60)})
    likes = names[seed::5]
    settings = {"longest": 3, "least_link": 0.21, "least_reward": 0.21}
    source = learn("chains", settings, events=baskets(f"me:{','.join(likes)}"), items=described(names))
    expected = by_the_book(likes, [name for name in names if name not in likes], 3, 0.21)
    found = raw_scores(source, user="me")
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-5)


def test_a_long_history_gives_only_its_strongest_and_latest_likes():
    rows = [("me", f"i{n}", 5 if n % 2 else 4 if n % 4 else 1, n) for n in range(2000)]
    items = table("item genre", *((f"i{n}", f"g{n % 7}|h{n % 11}") for n in range(2100)))
    source = learn("chains", events=table("user item rating day", *rows), items=items)
    asker = asker_for(source, user="me")
    used = [source.corpus.items.ids[item] for item in asker.histories.item[source.likes(asker)]]
    assert used == [f"i{n}" for n in range(1999, 1799, -2)]
    (terms,) = source.explain(asker, np.array([source.corpus.items.place("i2050")]))
    assert 1 <= np.count_nonzero(terms.values) <= 4


def test_hidden_and_disliked_items_join_no_chain(model):
    hidden = model.with_overlay(whyrec.Overlay(hidden=frozenset({"ab"})))
    for standing in (
        hidden.why("abcdef", user="me", rank_by="chains", style="chain"),
        model.why("abcdef", user="me", dislikes=["ab"], rank_by="chains", style="chain"),
    ):
        assert {part.ref for part in standing.why.walk() if part.kind == "item"} == {"abcx", "cdxy", "eyz"}


def test_the_style_needs_no_fitted_source(bestsellers):
    told = {pick.item: pick.why.retelling.text for pick in bestsellers.recommend(user="ann", style="chain")}
    assert told["b"] == "From what you chose: Anvil → [category tools] → this"
    assert told["d"] == "Too little links this to what you chose, so it has no chain"
    assert "no likes" in bestsellers.recommend(user="new", style="chain")[0].why.retelling.text


def test_what_cannot_support_chains_is_told_why(tables):
    bare = {"events": baskets("ann:a bob:a,b")}
    with pytest.raises(whyrec.DataError, match="attributes or tags that items share"):
        whyrec.fit(**bare, sources=["chains"])
    with pytest.raises(whyrec.QueryError, match="attributes or tags that items share"):
        whyrec.fit(**bare, sources=["popular"]).recommend(user="ann", style="chain")
    with pytest.raises(whyrec.ConfigError, match="Did you mean 'letters'"):
        whyrec.fit(**tables, sources=["chains"], settings={"chains": {"fields": ["leters"]}})
