"""The ways of asking, and what comes back."""

import pytest

import whyrec
from tests.helpers import assert_sound, baskets, scores, table


def test_a_new_user_needs_no_refit(shop):
    result = shop.recommend(history=["a", "b"])
    assert result.items[0] == "c"
    assert result == shop.recommend(history=["b", "Anvil", "a"])


def test_stated_attributes_replace_a_users_own(apps):
    def refs(**query):
        result = apps.recommend(user="acme", weights={"demographic": 5}, explain="detailed", **query)
        return {r.ref for pick in result for r in pick.why.walk() if (r.ref or "").startswith("industry=")}

    assert refs() == {"industry=manufacturing"}
    assert refs(attributes={"industry": "retail"}) == {"industry=retail"}


def test_an_item_taken_out_of_the_history_can_be_listed_and_is_no_reason(shop):
    result = shop.recommend(user="bob", without="b", explain="detailed")
    assert result.items[0] == "b"
    assert {r.ref for pick in result for r in pick.why.walk() if r.kind == "item"} == {"a"}


def test_similar_items_leave_out_the_item_and_speak_of_no_user(shop):
    result = shop.recommend(similar_to="a", explain="detailed")
    assert result.items[0] in "bc" and "a" not in result.items
    assert not any("you" in r.text.lower() or r.ref == "popular" for pick in result for r in pick.why.walk())


@pytest.mark.parametrize(("level", "shown"), [("short", 3), ("detailed", 10)])
def test_a_shortened_list_of_terms_ends_in_a_remainder(level, shown):
    history = ",".join(f"i{n}" for n in range(12))
    model = whyrec.fit(events=baskets(f"me:{history} u1:{history},x"), sources=["similar_items"])
    terms = model.recommend(user="me", explain=level)[0].why.parts[0].parts
    assert [term.kind for term in terms] == ["item"] * shown + ["remainder"]
    assert terms[-1].text == f"{12 - shown} other items in the history"
    assert terms[-1].value == pytest.approx((12 - shown) * terms[0].value)


@pytest.mark.parametrize(
    ("item", "rank", "verdict"),
    [("e", 3, "ranks 3, so it is not among the top 2"), ("a", None, "already has"), ("z", None, "no evidence")],
)
def test_why_says_where_an_unlisted_item_stands(bestsellers, item, rank, verdict):
    standing = bestsellers.why(item, user="bob", k=2)
    assert standing.rank == rank
    assert verdict in standing.notes[-1]


def test_why_answers_when_no_source_has_anything_to_say(bestsellers):
    standing = bestsellers.why("b", similar_to="a")
    assert (standing.rank, standing.score, standing.why.parts) == (None, 0, ())


def test_a_user_with_no_history_does_not_stop_a_batch_of_personal_sources(shop_tables):
    lists = dict(whyrec.fit(**shop_tables, sources=["bought_together"]).batch())
    assert lists["ann"].items[0] == "b"
    assert not lists["new"] and lists["new"].notes


def test_an_empty_list_does_not_claim_to_be_a_fallback(shop):
    result = shop.recommend(user="new", weights={"popular": 0, "taste": 1})
    assert not result
    assert not any("does well with everyone" in note for note in result.notes)


def test_a_query_object_and_keywords_ask_the_same(shop):
    query = whyrec.Query(user="ann", k=2)
    assert shop.recommend(query) == shop.recommend(user="ann", k=2)
    assert scores(shop.recommend(query, k=1)) == scores(shop.recommend(query)[:1])


def test_titles_stay_text_in_a_notebook_and_a_terminal():
    items = table("item title", ("a", "<script>x</script>\x1b[31m{yours}"), ("b", "<script>y</script>\x1b[0m"))
    result = whyrec.fit(events=baskets("u1:a,b u2:a,b u3:a"), items=items).recommend(similar_to="a")
    assert_sound(result)
    assert "<script>" not in result._repr_html_() and "&lt;script&gt;" in result._repr_html_()
    assert "\x1b" not in repr(result) + repr(result[0].why)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"k": 0}, "k cannot be 0"),
        ({"usr": "ann"}, "Did you mean 'user'"),
        ({"history": "Anvl"}, r"Did you mean 'a' \(Anvil\)"),
        ({"user": "ann", "similar_to": "a"}, "not both"),
        ({"user": "ann", "without": "b"}, "not in the history"),
        ({"attributes": {"regio": "north"}}, "Did you mean 'region'"),
        ({"explain": "long"}, "explain cannot be 'long'"),
    ],
)
def test_a_bad_query_is_refused(shop, query, message):
    with pytest.raises(whyrec.QueryError, match=message):
        shop.recommend(**query)


def test_a_batch_does_not_split_one_id_into_letters():
    model = whyrec.fit(events=baskets("1:a 2:a,b 12:a,c"))
    assert [user for user, _ in model.batch("12")] == ["12"]
