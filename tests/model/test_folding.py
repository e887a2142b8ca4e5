"""A fit takes in the log of feedback."""

from datetime import datetime, timedelta

import pytest

import whyrec
from tests.helpers import table
from whyrec.feedback import Dismissal, Erasure, Hiding, Interaction, LogPlace, OfferForm, Profile

ORDERS = table("user item day", ("ann", "a", 0), ("ann", "b", 5), ("bob", "a", 2), ("bob", "c", 9))


def times_bought(model, user, item):
    corpus = model.engine.corpus
    past = corpus.histories
    return past.times[(past.row == corpus.users.place(user)) & (past.item == corpus.items.place(item))].tolist()


def on_day(day, **fields):
    return Interaction(time=datetime(2024, 1, 1) + timedelta(day), **fields)


def test_an_event_that_the_export_holds_counts_once():
    log = [
        on_day(5.6, user="ann", item="b", kind="purchase"),  # the export has its date alone
        on_day(5.7, user="ann", item="b"),
        on_day(8, user="ann", item="b"),
        on_day(9, user="cy", item="c"),
        on_day(9, user="cy", item="delisted"),
    ]
    model = whyrec.fit(events=ORDERS, feedback=log)
    assert (times_bought(model, "ann", "b"), times_bought(model, "cy", "c")) == ([3], [1])
    assert model.items == ["a", "b", "c"]
    assert "adds 3 events" in model.report.reading.notes[-1]


def test_hidings_dismissals_and_the_place_in_the_log_are_kept_in_the_file(shop_tables, tmp_path):
    log = [Hiding(item="b"), Hiding(item="c"), Hiding(item="c", hidden=False), Dismissal(user="guest", item="a")]
    place = LogPlace(store="main", number=4)
    whyrec.fit(**shop_tables, sources=["popular"], feedback=log, folded=place).save(tmp_path / "m.whyrec")
    model = whyrec.load(tmp_path / "m.whyrec")
    assert model.folded == place
    assert model.recommend(user="guest", k=2).items == ["c", "d"]
    assert model.with_feedback([Hiding(item="b", hidden=False)]).recommend(user="guest", k=2).items == ["b", "c"]


def test_profiles_and_forms_replace_only_the_cells_that_they_state(shop_tables):
    log = [
        Profile(user="ann", attributes={"Region": "west"}, private=True),
        Profile(user="guest", attributes={"region": "south", "gone": "x"}),
        OfferForm(item="a", attributes={"weight": 1}),
        OfferForm(item="y", title="Yew", attributes={"category": "pills"}),
    ]
    corpus = whyrec.fit(**shop_tables, feedback=log, sensitive={"where": {"category": "food"}}).engine.corpus
    users, items = corpus.users, corpus.items
    regions = [users.attributes.exact(users.place(user), "region") for user in ("ann", "bob", "guest")]
    assert regions == [["west"], ["south"], ["south"]]
    assert corpus.private.tolist() == [user == "ann" for user in users.ids]
    assert [items.attributes.exact(0, field) for field in ("weight", "category")] == [["1"], ["tools"]]
    assert items.title(items.place("y")) == "Yew"


@pytest.mark.parametrize("erasure", [Erasure(user="zelda"), Erasure.hashed("zelda", "salt")])
def test_an_erased_user_stays_out_although_the_export_has_their_rows(erasure, tmp_path):
    tables = {
        "events": ORDERS.vstack(table("user item day", ("zelda", "a", 3))),
        "users": table("user town", ("ann", "Ely"), ("bob", "Ely"), ("zelda", "Zennor")),
        "links": table("user contact", ("ann", "zelda"), ("ann", "bob")),
    }
    log = [Dismissal(user="zelda", item="b"), erasure, Profile(user="zelda")]
    whyrec.fit(**tables, feedback=log).save(path := tmp_path / "m.whyrec")
    assert b"zelda" not in path.read_bytes()
    assert b"Zennor" not in path.read_bytes()
    model = whyrec.load(path).with_feedback([Interaction(user="zelda", item="a")])
    assert model.engine.corpus.taker_counts.tolist() == [2, 1, 1]
    with pytest.raises(whyrec.QueryError, match="no user 'zelda'"):
        model.recommend(user="zelda")


def test_a_fit_with_everyone_erased_is_refused():
    with pytest.raises(whyrec.DataError, match="erased"):
        whyrec.fit(events=ORDERS, feedback=[Erasure(user="ann"), Erasure(user="bob")])
