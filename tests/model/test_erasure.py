"""A model without a user holds nothing of them."""

from dataclasses import fields, is_dataclass

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

import whyrec
from tests.helpers import alone, assert_sound, baskets, scores, table
from tests.partners.partner_data import DEALS
from whyrec.feedback import Dismissal, Erasure, Hiding, Interaction, OfferForm, digest_of
from whyrec.sources.registry import BUILT_IN


def saved(model, folder):
    model.save(folder / "m.whyrec")
    return whyrec.load(folder / "m.whyrec"), (folder / "m.whyrec").read_bytes()


def sizes(value):
    """Of every side of every array within."""
    if isinstance(value, np.ndarray | csr_array):
        return set(value.shape)
    if is_dataclass(value):
        value = {own.name: getattr(value, own.name) for own in fields(value) if own.name != "starts"}
    return set().union(*map(sizes, value.values())) if isinstance(value, dict) else set()


@pytest.fixture(scope="module")
def models(apps, partners, marketplace):
    extra = whyrec.fit(**marketplace["apps"], sources=["walks", "chains"], blend="equal")
    return {"apps": apps, "partners": partners, "extra": extra}


@pytest.mark.parametrize("name", ["apps", "partners", "extra"])
def test_no_source_keeps_a_trace_and_others_are_served_as_under_a_live_erasure(models, name, tmp_path):
    model = models[name]
    corpus = model.engine.corpus
    at = int(np.argmax(np.diff(corpus.histories.starts) * (corpus.as_item < 0)))
    user, title = corpus.users.ids[at], corpus.users.title(at)
    erased, content = saved(model.without_users([user]), tmp_path)
    assert f'"{user}"'.encode() in saved(model, tmp_path)[1]
    assert f'"{user}"'.encode() not in content
    assert f'"{title}"'.encode() not in content
    assert erased.users == [other for other in model.users if other != user]
    assert not {len(corpus.users), len(corpus.histories.item)} & sizes(erased.engine)
    assert len(erased.engine.corpus.deals) == np.count_nonzero(corpus.deals.user != at)

    live = model.with_feedback([Erasure(user=user)])
    for source in model.engine.sources:
        for other in erased.users[:: len(erased.users) // 2]:
            query = {"user": other, "weights": alone(model, source), "explain": "detailed", "k": 100}
            assert_sound(result := erased.recommend(**query))
            if source not in ("walks", "reciprocal"):  # these count the data afresh, now without the user
                assert scores(result) == pytest.approx(scores(live.recommend(**query)), abs=1e-3), source


def test_every_source_with_personal_fields_says_where_the_users_are():
    for kind in BUILT_IN:
        for name in kind.per_person if kind.name != "opinions" else ():
            assert {"user", "entry"} & set(kind.axes[name]), (kind.name, name)


def test_a_network_loses_a_user_and_refuses_a_new_item(shop_tables, tmp_path):
    model = whyrec.fit(**shop_tables, sources=["logistic"], blend="equal", settings={"logistic": {"epochs": 1}})
    erased, content = saved(model.without_users(["ann"]), tmp_path)
    assert b'"ann"' not in content
    assert scores(erased.recommend(user="bob")) == scores(model.recommend(user="bob"))
    with pytest.raises(whyrec.QueryError, match="fit again"):
        model.check_feedback(OfferForm(item="y"))


def test_values_deals_and_verdicts_that_were_theirs_alone_go_too(tmp_path):
    deals = DEALS.with_columns(user=pl.lit("acme"), won=pl.col("won").replace_strict({True: "won", False: "lost"}))
    theirs = table(
        "deal item won day county work user",
        ("d7", "ash", "won", 6, "Zetland", "paving", "zelda"),
        ("zdeal", "ash", "open", 7, "Kent", "paving", "zelda"),
    )
    model = whyrec.fit(
        deals=deals.vstack(theirs.select(deals.columns)),
        events=table("user item day", ("zelda", "pills", 1), ("acme", "ash", 1)),
        users=table("user title town", ("acme", "Acme", "Ely"), ("zelda", "Z. Fitz", "Zennor"), ("bo", "Bo", "Ely")),
        links=table("user contact", ("acme", "zelda")),
        sensitive={"items": ["pills"]},
        feedback=[Dismissal(user="zelda", item="birch")],
    )
    traces = [b"zelda", b"Z. Fitz", b"Zennor", b"Zetland", b"zdeal"]
    before, (erased, after) = saved(model, tmp_path)[1], saved(model.without_users("zelda"), tmp_path)
    assert [trace for trace in traces if trace in before] == traces
    assert [trace for trace in traces if trace in after] == []
    assert (erased.engine.corpus.withheld.nnz, erased.engine.corpus.links.nnz) == (0, 0)
    assert erased.recommend(user="acme", needs={"county": "Kent"}).items
    with pytest.raises(whyrec.QueryError, match="was erased"):
        erased.check_feedback(Interaction(user="zelda", item="ash"))
    for nobody in (model.without_users(["acme", "zelda"]), model.without_users(["acme", "zelda", "bo"])):
        assert_sound(saved(nobody, tmp_path)[0].recommend(needs={"work": "paving"}, explain="detailed"))


def test_others_feedback_outlasts_an_erasure(shop):
    live = shop.with_feedback([OfferForm(item="y"), Hiding(item="b"), Interaction(user="ann", item="y")])
    erased = live.without_users(["bob", "never seen"])
    assert "y" in erased.items
    assert not {"b", "y"} & set(erased.recommend(user="ann").items)


def test_audiences_go_on_without_the_user(apps):
    before = [pick.user for pick in apps.audience(apps.items[0], k=6).picks]
    assert [pick.user for pick in apps.without_users(before[:1]).audience(apps.items[0], k=5).picks] == before[1:]


@pytest.mark.parametrize("at_the_fit", [True, False])
@pytest.mark.parametrize("erasure", [Erasure(user="17"), Erasure(digest=digest_of("17", "pepper"), salt="pepper")])
def test_feedback_follows_an_id_that_gained_its_zeros(erasure, at_the_fit):
    tables = {
        "events": baskets("17:1,2 18:1 19:1,2,3 20:1,2,3,4"),
        "users": table("user", ("00017",), ("00018",), ("00019",), ("00020",)),
        "items": table("item", ("01",), ("02",), ("03",), ("04",)),
    }
    log = [erasure, Dismissal(user="18", item="2"), Hiding(item="3")]
    model = whyrec.fit(**tables, sources=["popular"], feedback=log if at_the_fit else ())
    model = model if at_the_fit else model.with_feedback(log)
    assert model.users == ["00018", "00019", "00020"]
    assert model.recommend(user="18").items == ["04"]
