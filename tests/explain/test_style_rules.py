from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

import whyrec
from tests.helpers import assert_sound, baskets, table
from whyrec.explain.styles.rules import Miner


def miner(like_sets, least):
    likes = csr_array(np.array([[letter in own for letter in "ABC"] for own in like_sets], float))
    return Miner(likes, likes.T.tocsr(), np.array(["Y" in own for own in like_sets]), len(like_sets), least)


def test_the_worked_case():
    found = miner(["ABY", "ABY", "AY", "A", "B", "C"], least=2)
    assert (found.rule((0,)).accuracy, found.rule((0,)).coverage) == (3 / 4, 4 / 6)
    assert found.rule((1,)).accuracy == 2 / 3
    best = found.best([0, 1, 2])
    assert (best.conditions, best.accuracy, best.coverage) == ((0, 1), 1, 2 / 6)
    assert found.best([2]).conditions == (0,)  # only what a partner shares can be a condition


def test_a_rule_rests_on_a_crowd_and_beats_no_rule():
    assert miner(["ABY", "ABY", "AY", "A", "B", "C"], least=3).best([0]).conditions == (0,)
    assert miner(["AY"] * 3 + ["A"] * 3 + ["CY"] * 4, least=3).best([0]) is None
    assert miner(["ABY"] * 3 + ["AY"] * 87 + ["A"] * 10 + ["C"] * 99, least=3).best([0]).conditions == (0,)


def fitted(**tables):
    crowds = {"a,b,y": 6, "a,y": 1, "a": 3, "b": 5, "c": 5}
    people = [f"u{own.replace(',', '')}{at}:{own}" for own, count in crowds.items() for at in range(count)]
    return whyrec.fit(events=baskets(" ".join(["me:a,b", *people])), sources=["similar_users", "popular"], **tables)


@pytest.fixture(scope="module")
def model():
    return fitted()


def told(model, item="y", **query):
    return model.why(item, style="rules", **query).why.retelling


def test_the_rule_in_words_leaves_the_asker_out(model):
    retold = told(model, user="me")
    assert retold.text == "All 6 users who chose a and b also chose this"
    assert retold.facts == {"users": 6, "of": 6, "accuracy": 1, "coverage": 0.3}
    assert [(part.ref, part.facts["accuracy"]) for part in retold.parts] == [(None, 0.35), ("a", 0.7), ("b", 1)]
    assert told(model, similar_to="a").text == "7 of the 11 users who chose a also chose this"
    assert not told(model, "c", user="me").parts
    assert "a" not in [part.ref for part in told(model, "a", user="me").parts]


def test_sensitive_and_unquoted_items_are_never_conditions(model):
    corpus = replace(model.engine.corpus, unquoted=np.array(model.items) == "a")
    unquoting = replace(model, engine=replace(model.engine, corpus=corpus))
    for discreet in (unquoting, fitted(items=table("item sensitive", ("a", True)))):
        assert told(discreet, user="me").text == "6 of the 11 users who chose b also chose this"
        assert [part.ref for part in told(discreet, history=["a", "b"]).parts] == [None, "b"]


def test_the_overlay_counts(model):
    hiding = model.with_overlay(whyrec.Overlay(hidden=frozenset("a"), erased=frozenset({"uaby0"})))
    assert told(hiding, user="me").text == "5 of the 10 users who chose b also chose this"
    emptied = model.with_overlay(whyrec.Overlay(erased=frozenset(f"uaby{at}" for at in range(5))))
    assert not told(emptied, user="me").parts


def test_quoted_counts_are_those_of_the_data(apps):
    corpus, checked = apps.engine.corpus.quoted, 0
    for user, result in apps.batch(apps.users[:15], style="rules", k=4):
        assert_sound(result)
        for pick in result:
            if parts := pick.why.retelling.parts:
                takers = [set(corpus.takers_of(corpus.items.place(part.ref))) for part in parts[1:]]
                assert all(corpus.users.place(user) in each for each in takers)
                covered = set.intersection(*takers) - {corpus.users.place(user)}
                right = covered & set(corpus.takers_of(corpus.items.place(pick.item)))
                facts = pick.why.retelling.facts
                assert (facts["of"], facts["users"]) == (len(covered), len(right))
                assert len(right) >= 3
                checked += 1
    assert checked > 10


def test_what_it_needs(model, bestsellers):
    with pytest.raises(whyrec.QueryError, match="needs similar_users"):
        bestsellers.recommend(user="ann", style="rules")
    with pytest.raises(whyrec.QueryError, match="Give a user or a history"):
        model.recommend(style="rules")
