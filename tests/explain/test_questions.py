"""Why not, compare and what if."""

import json

import pytest

import whyrec
from tests.helpers import assert_adds_up, lines, random_tables, scores, table
from tests.partners.partner_data import DEALS, FORMS
from whyrec import Changes, Overlay, Query, QueryError

CAP = {"rule": "cap", "field": "category", "most": 1}


@pytest.fixture(scope="module")
def builders():
    return whyrec.fit(deals=DEALS, items=FORMS)


def assert_remedies_work(model, answer, **query):
    json.dumps(answer.to_dict(), allow_nan=False)
    for remedy in answer.remedies:
        after = model.recommend(remedy.changes.applied_to(Query(**query)))
        assert after.items.index(answer.item) + 1 == remedy.rank


def test_an_outranked_item_gets_its_gap_to_the_last_place(bestsellers):
    answer, every = bestsellers.why_not("Elm", k=2), scores(bestsellers.recommend())
    assert (answer.cause, answer.rank, answer.rival.item, answer.rival.rank) == ("outranked", 5, "b", 2)
    assert answer.gap.value == pytest.approx(every["e"] - every["b"])
    assert not answer.remedies
    assert "No small change was found" in repr(answer)


@pytest.mark.parametrize(
    ("item", "query", "cause", "rule", "words"),
    [
        ("b", {}, "listed", None, "Brush is in the list, at rank 2."),
        ("z", {}, "no_evidence", None, "no evidence speaks for it"),
        ("a", {"user": "ann"}, "rule", "seen", "Among both new items and reorders, it would rank 1."),
        ("a", {"dislikes": "a"}, "rule", "disliked", "disliked"),
        ("d", {"where": {"category": "tools"}}, "rule", "only", "all but items with category tools"),
        ("b", {"rules": [CAP]}, "rule", "cap", "behind Anvil, which holds rank 1."),
        ("e", {"rules": [CAP], "k": 1}, "rule", "cap", "past the first 1 of each category"),
        ("a", {"rules": [{"rule": "pin", "items": "f"}], "k": 1}, "outranked", None, "Fudge, which is pinned"),
    ],
)
def test_why_not_names_the_cause(bestsellers, item, query, cause, rule, words):
    answer = bestsellers.why_not(item, **query)
    assert (answer.cause, answer.rule) == (cause, rule)
    assert words in answer.text


@pytest.mark.parametrize("seed", range(6))
def test_answers_agree_with_the_engine(seed):
    model = whyrec.fit(**random_tables(seed))
    rules = [[], [{"rule": "cap", "field": "colour", "most": 2}], [{"rule": "boost", "items": "i1", "by": 0.3}]]
    for user, rule in zip(model.users, rules, strict=False):
        query = {"user": user, "k": 2, "rules": rule}
        whole = model.recommend(**query | {"k": 100}).items
        for item in model.items[:8]:
            answer = model.why_not(item, **query)
            assert answer.rank == (whole.index(item) + 1 if item in whole else None)
            assert_remedies_work(model, answer, **query)
            if answer.gap:
                assert answer.gap.value == pytest.approx(answer.score - answer.rival.score)
                assert_adds_up(answer.gap)
        a, b = model.items[1:3]
        compared = model.compare(a, b, **query)
        first, second = (lines(model.why(item, **query).why) for item in (a, b))
        assert_adds_up(compared.why)
        assert compared.gap == pytest.approx(compared.a.score - compared.b.score)
        for ref, value in lines(compared.why).items():
            assert value == pytest.approx(first.get(ref, 0) - second.get(ref, 0), abs=1e-4)


def test_remedies_come_in_every_kind_and_name_no_hidden_item(apps):
    kinds = set()
    for user in apps.users[:12]:
        item = apps.recommend(user=user).items[4]
        answer = apps.why_not(item, user=user, k=3)
        assert_remedies_work(apps, answer, user=user, k=3)
        kinds |= {kind for remedy in answer.remedies for kind in remedy.changes.to_dict()}
        added = {one for remedy in answer.remedies for one in remedy.changes.history}
        hiding = apps.with_overlay(Overlay(hidden=added)).why_not(item, user=user, k=1)
        assert not added & {one for remedy in hiding.remedies for one in remedy.changes.history}
    assert kinds == {"history", "without", "weights"}


def test_no_answer_names_a_sensitive_item(shop, shop_tables):
    assert "Brush" in repr(shop.compare("c", "d", user="bob"))
    model = whyrec.fit(**shop_tables, sensitive={"items": "b"})
    for user in ("ann", "bob"):
        answers = [model.why_not(item, user=user, k=1) for item in "cdef"]
        answers += [model.counterfactual("c", user=user, k=1), model.compare("c", "d", user=user)]
        answers += [model.what_if({"without": "a"}, user=user)]
        told = json.dumps([answer.to_dict() for answer in answers])
        assert "Brush" not in told
    asked = [model.why_not("b", user=user) for user in ("ann", "bob")]
    assert [(answer.rule, answer.text) for answer in asked] == [("sensitive", asked[0].text)] * 2


def test_a_partner_is_told_which_need_would_bring_it_in(builders):
    query = {"needs": {"work": "bridges"}, "k": 1}
    answer = builders.why_not("ash", **query)
    assert Changes(needs={"work": "paving"}) in [remedy.changes for remedy in answer.remedies]
    assert_remedies_work(builders, answer, **query)
    assert_adds_up(answer.gap)


def test_a_need_can_lift_a_rule_that_asks_for_a_shared_value(builders):
    query = {"needs": {"country": "GB"}, "rules": [{"rule": "share", "field": "country"}]}
    answer = builders.why_not("cedar", **query)
    assert answer.rule == "share"
    assert [remedy.changes.needs for remedy in answer.remedies] == [{"country": ("FR",)}]


def test_compare_pairs_off_history_items(shop):
    query = {"user": "bob", "explain": "detailed"}
    compared = shop.compare("c", "e", **query)
    (line,) = [part for part in compared.why.parts if part.ref == "bought_together"]
    c, e = (next(lines(p) for p in shop.why(item, **query).why.parts if p.ref == line.ref) for item in "ce")
    assert lines(line) == pytest.approx({own: c.get(own, 0) - e.get(own, 0) for own in "ab"}, abs=1e-4)
    assert shop.compare("e", "c", **query).gap == -compared.gap
    assert not shop.compare("c", "e", user="bob", explain="score").why.parts


def test_what_if_says_what_enters_leaves_and_moves(bestsellers):
    answer = bestsellers.what_if({"history": "b"}, user="ann", k=2)
    assert [(m.item, m.shift, m.before, m.after) for m in answer.moves] == [
        ("c", "rises", 2, 1),
        ("d", "enters", 3, 2),
        ("b", "leaves", 1, None),
    ]
    assert answer.text == "With Brush in the history: 1 enters, 1 leaves and 1 moves."
    assert (answer.entered, answer.left, answer.moved) == (["d"], ["b"], ["c"])
    assert bestsellers.recommend(user="ann", k=2) == answer.before


def test_what_if_is_the_changed_request(shop, builders):
    changes = Changes(without="b", dislikes="f", attributes={"region": "north"}, weights={"popular": 3})
    answer = shop.what_if(changes, user="bob")
    assert answer.after == shop.recommend(user="bob", **changes.to_dict())
    for move in answer.moves:
        assert_adds_up(move.why)
    json.dumps(answer.to_dict(), allow_nan=False)

    changed = {"needs": {"County": "Essex"}, "without_needs": {"work": "Paving"}}
    answer = builders.what_if(changed, needs={"county": "Kent", "work": ["paving", "bridges"]})
    assert scores(answer.after) == scores(builders.recommend(needs={"county": "Essex", "work": "bridges"}))


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda shop: shop.why_not("Chisle"), r"Did you mean 'c' \(Chisel\)"),
        (lambda shop: shop.compare("a", "Chisle"), r"Did you mean 'c' \(Chisel\)"),
        (lambda shop: shop.counterfactual("Chisle"), r"Did you mean 'c' \(Chisel\)"),
        (lambda shop: shop.what_if({"history": "Chisle"}), r"Did you mean 'c' \(Chisel\)"),
        (lambda shop: shop.compare("a", "Anvil"), "two different items"),
        (lambda shop: shop.what_if({}), "Nothing is changed"),
        (lambda shop: shop.what_if({"withuot": "a"}), "Did you mean 'without'"),
        (lambda shop: shop.what_if({"without": "f"}, user="ann"), "not in the history"),
        (lambda shop: shop.what_if({"without_needs": {"region": []}}), "has no need 'region'"),
        (lambda shop: shop.counterfactual("b", similar_to="a"), "rests on no actions"),
    ],
)
def test_mistakes(shop, ask, words):
    with pytest.raises(QueryError, match=words):
        ask(shop)


def test_a_difference_says_whose_evidence_it_is_and_which_way_it_counts():
    ratings = [("me", "a", 5), ("pal", "a", 5), ("pal", "x", 5), ("pal", "y", 1), ("kin", "y", 4), ("kin", "a", 1)]
    ratings.append(("stranger", "unmet", 5))
    links = table("user contact", ("me", "pal"), ("me", "kin"))
    model = whyrec.fit(events=table("user item rating", *ratings), links=links, sources=["social"])
    (line,) = model.compare("x", "y", user="me").why.parts
    assert line.text == "Your contacts like it (true of x)"
    against = line.parts[1]
    assert (against.text, against.value > 0) == ("Against y", True)
    assert [term.text for term in against.parts] == [
        "Your contact pal disliked this",
        "For it: Your contact kin liked this",
    ]
    (line,) = model.compare("y", "unmet", user="me").why.parts
    assert (line.text, line.value < 0) == ("Your contacts dislike it (true of y)", True)


def test_a_change_meets_the_query_by_id_or_title(bestsellers):
    assert bestsellers.what_if({"history": "Anvil"}, user="ann", without="a").left == ["a"]
    with pytest.raises(QueryError, match="changed in two ways"):
        bestsellers.what_if({"history": "Anvil", "without": "a"}, user="ann")
