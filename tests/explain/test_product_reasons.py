"""Which fact a product's reason quotes, and in what words."""

import pytest
from pytest import approx

import whyrec
from tests.helpers import baskets, table
from whyrec.testing import assert_reasons

AISLES = ["CHEESE", "BREAD", "MILK", "COUPON/MISC ITEMS", *(f"AISLE {letter}" for letter in "ABCDEFGHIJKL")]
OWN = [f"{aisle}{n}" for aisle in "0123" for n in "abc"]


def fitted(events, items, *sources):
    return whyrec.fit(events=events, items=items, sources=sources, blend="equal", words={"took": "bought"})


@pytest.fixture(scope="module")
def grocer():
    """Ann has three items of each of the first four aisles. So do four others, who also bought 0z and 4z."""
    rows = [("ann", item) for item in OWN] + [(f"like{n}", item) for n in range(4) for item in (*OWN, "0z", "4z")]
    rows += [(f"u{at}{n}", f"{at}{own}") for at in range(4, len(AISLES)) for n in range(3) for own in "abcde"]
    rows.append(("fifth", "0z"))
    items = [(item, AISLES[int(item[:-1])]) for item in sorted({item for _, item in rows})]
    return fitted(table("user item", *rows), table("item category", *items), "similar_items")


def reason(model, item, **asker):
    (pick,) = model.recommend(**asker, only=[item], explain="detailed")
    assert_reasons(pick)
    return pick, pick.reasons[0]


def test_the_pick_s_own_family_leads_and_a_catch_all_is_not_named(grocer):
    pick, entry = reason(grocer, "0z", user="ann")
    assert pick.title == "CHEESE"
    assert entry.text == (
        "This is in CHEESE, like 3 other items that you bought; "
        "you also bought items in BREAD and MILK, and so did 4 of the 5 users who bought this"
    )
    assert entry.refs == ("category=CHEESE", "category=BREAD", "category=MILK")
    assert entry.value == approx(pick.score * 9 / 12)  # all twelve items count alike


def test_unrelated_families_are_tied_to_the_pick_together(grocer):
    _, entry = reason(grocer, "4z", user="ann", voice="they")
    assert entry.text == "They bought items in BREAD, CHEESE and MILK, and so did all 4 users who bought this"
    support = grocer.why("4z", user="ann", evidence=True).evidence[0]
    assert len(support.rows) == 9 and [count.value for count in support.counts] == [3, 3, 3, 4, 4]


def test_the_pick_s_family_alone_quotes_those_who_took_its_example(grocer):
    _, entry = reason(grocer, "4b", history=[*OWN, "4a"])  # its takers took nothing else of these
    assert entry.text == (
        "This is in AISLE A, like another item that you bought, AISLE A (4a); "
        "all 3 users who bought that one also bought this"
    )


def test_in_a_short_history_an_item_of_the_pick_s_family_leads(grocer):
    _, entry = reason(grocer, "0z", history=["1a", "0c"])
    assert entry.text.startswith("You bought CHEESE (0c), and 4 of the 5 users who bought it also bought this")


def test_an_unsold_item_is_said_to_share_no_buyers():
    rows = [("ann", item) for item in OWN] + [(f"u{at}", f"{at}{own}") for at in range(16) for own in "abcdefgh"]
    ids = sorted({"0z", *(item for _, item in rows)})
    items = [(item, AISLES[int(item[:-1])], "Acme" if item[-1] in "az" else "Bolt") for item in ids]
    model = fitted(table("user item", *rows), table("item category maker", *items), "content")
    _, entry = reason(model, "0z", user="ann")
    assert entry.text == "This is in CHEESE, like 3 other items that you bought"


def test_a_likeness_quotes_no_code_and_no_size_where_there_are_words():
    rows = [
        ("a", "Alpha", "77", "12 OZ", "Cheddar"),
        ("b", "Beta", "77", "12 OZ", "Cheddar"),
        ("c", "Gamma", "77", "1 LB", "Rye"),
        *((f"x{n}", f"Other{n}", "5", "2 LB", "Cheddar" if n < 2 else "Oats") for n in range(9)),
    ]
    model = fitted(baskets("ann:a bob:x5"), table("item title manufacturer_id pack sort", *rows), "content")
    assert reason(model, "b", user="ann")[1].text == "You bought Alpha, and this shares sort Cheddar with it"
    assert reason(model, "c", user="ann")[1].text == "You bought Alpha, and this shares its manufacturer with it"
