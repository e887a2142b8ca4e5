"""Sensitive items and attributes are not evidence, are not named, and are listed only on request."""

import json
from contextlib import suppress
from typing import get_args

import numpy as np
import polars as pl
import pytest

import whyrec
from tests.helpers import alone, assert_sound, baskets, random_tables, scores, table
from whyrec.cli.query_options import query_fields
from whyrec.corpus.lines import Event
from whyrec.errors import ConfigError, DataError, QueryError
from whyrec.query import Style
from whyrec.sources.registry import source_kinds

ITEMS = table(
    "item title category price",
    ("a", "Apron", "home", 5),
    ("b", "Broom", "home", 6),
    ("c", "Candle", "home", 7),
    ("p", "Pregnancy test", "pregnancy", 8),
    ("v", "Pregnancy vitamins", "pregnancy", 9),
)
EVENTS = baskets("ann:a,p bea:a cy:a,b,p,v di:a,b,c,p,v ed:b,c,v flo:a,c,p")
MARKED = {"where": {"category": "pregnancy"}}


@pytest.fixture(scope="module")
def chemist():
    return whyrec.fit(events=EVENTS, items=ITEMS, sensitive=MARKED)


def marked(model):
    return np.array(model.items)[model.engine.corpus.sensitive].tolist()


def told(model, **query):
    return model.recommend(**query, explain="detailed", k=40).to_dict()


def quick(**given):
    return whyrec.fit(**{"events": EVENTS, "items": ITEMS, "sources": ["popular"], **given})


@pytest.fixture(scope="module", params=["apps", "partners"])
def worlds(request, marketplace):
    """Two fits of one sample, which differ in who took the sensitive items."""
    tables = dict(marketplace[request.param])
    events = tables["events"]
    secret = events["item"].value_counts().sort("count", "item")["item"].tail(9)[::3].to_list()
    theirs = events.filter(pl.col("item").is_in(secret))
    moved = theirs.with_columns(pl.col("user").shuffle(seed=1))
    other = pl.concat([events.filter(~pl.col("item").is_in(secret)), moved])
    given = {"sensitive": {"items": secret}, "blend": "equal"}
    return [whyrec.fit(**{**tables, "events": own}, **given) for own in (events, other)], secret, theirs["user"]


def test_no_source_can_tell_who_took_a_sensitive_item(worlds):
    (one, other), secret, takers = worlds
    titles = [one.engine.corpus.items.title(one.items.index(item)) for item in secret]
    needs = {"needs": {"country": "DE"}} if len(one.engine.corpus.deals) else {}
    for name in one.engine.sources:
        stated = needs if source_kinds()[name].reads == "needs" else {}
        for user in takers.unique().sort()[:3]:
            answers = [told(model, user=user, weights=alone(one, name), **stated) for model in (one, other)]
            assert answers[0] == answers[1], name
            assert not [title for title in titles if title in json.dumps(answers[0], ensure_ascii=False)], name


def test_no_style_or_question_can_tell_either(worlds):
    models, secret, takers = worlds
    corpus = models[0].engine.corpus
    titles = [corpus.items.title(corpus.items.place(item)) for item in secret]
    query = {"user": takers.min(), "k": 1, **({"needs": {"country": "DE"}} if len(corpus.deals) else {})}
    first, *_, missed = models[0].recommend(**query | {"k": 6}).items

    def answers(model):
        for style in get_args(Style):
            with suppress(QueryError):  # no data set supports them all
                yield model.recommend(**query, style=style)
        yield from (model.why_not(missed, **query), model.compare(first, missed, **query))
        yield from (model.counterfactual(first, **query), model.describe())

    one, other = ([json.dumps(own.to_dict(), ensure_ascii=False) for own in answers(model)] for model in models)
    assert one == other
    assert len(one) > 5
    assert not [title for title in titles if title in " ".join(one)]


@pytest.mark.parametrize("seed", [0, 1, 2, 3])
def test_sensitive_events_change_no_weight_list_or_reason(seed):
    tables, secret = random_tables(seed), ["i0", "i4"]
    bare = {**tables, "events": tables["events"].filter(~pl.col("item").is_in(secret))}
    one, other = (whyrec.fit(**own, sensitive={"items": secret}) for own in (tables, bare))
    assert (one.weights, one.settings) == (other.weights, other.settings)
    for user in other.users[:8]:
        assert told(one, user=user) == told(other, user=user)
        asked = one.recommend(user=user, k=40, sensitive=True)
        assert_sound(asked)
        assert {i: score for i, score in scores(asked).items() if i not in secret} == scores(
            one.recommend(user=user, k=40)
        )


def test_twins_get_the_same_answers_however_the_item_arrives(chemist):
    plain = told(chemist, user="bea")
    assert plain["picks"]
    assert "regnancy" not in json.dumps(plain)
    assert told(chemist, user="ann") == plain
    assert told(chemist, user="bea", history=["p"], dislikes=["v"]) == plain
    assert told(chemist.with_overlay(whyrec.Overlay(added={"bea": [Event("v")]})), user="bea") == plain
    assert told(chemist, user="ann", without=["p"]) == told(chemist, user="bea", without=["p"]) == plain
    assert told(chemist, history=["p"]) == told(chemist)
    assert chemist.why("p", user="ann").to_dict() == chemist.why("p", user="bea").to_dict()
    (_, ann), (_, bea) = chemist.batch(["ann", "bea"])
    assert ann.to_dict() == bea.to_dict()


def test_only_the_switch_lists_them(chemist):
    for ask in ({"only": ["p", "b"]}, {"where": {"price": {"above": 5}}}, {"rules": [{"rule": "pin", "items": "p"}]}):
        assert "p" not in chemist.recommend(user="bea", **ask).items
        assert "p" in chemist.recommend(user="bea", sensitive=True, **ask).items
    assert "v" not in chemist.recommend(similar_to="p").items
    assert chemist.recommend(similar_to="p", sensitive=True).items[0] == "v"
    assert "sensitive items, which were not asked for" in chemist.why("p", user="bea").notes[-1]
    assert query_fields(sensitive=True)["sensitive"] is True


def test_when_asked_for_they_go_by_demand_and_are_not_offered_twice(chemist):
    def offered(model=chemist, **query):
        return model.recommend(sensitive=True, only=["p", "v"], **query)

    demand = {pick.item: part.value for pick in offered() for part in pick.why.parts if part.ref == "sensitive"}
    assert demand == pytest.approx({"p": 4 / 5, "v": 3 / 5})
    assert list(offered(user="ann").items) == ["v"]
    assert list(offered(user="bea", dislikes=["v"], offer="both").items) == ["p"]
    assert len(offered(user="ann", offer="both")) == len(offered(user="ann", without=["p"])) == 2
    assert list(offered(chemist.with_overlay(whyrec.Overlay(added={"bea": [Event("p")]})), user="bea").items) == ["v"]


def test_a_standing_pin_does_not_name_one():
    notes = " ".join(quick(sensitive=MARKED, rules=[{"rule": "pin", "items": "p"}]).recommend().notes)
    assert "An item is pinned" in notes
    assert "regnancy" not in notes


def test_a_contact_is_never_named_beside_one():
    links = table("user contact", ("bea", "di"))
    model = quick(sources=["social"], links=links, sensitive=MARKED)
    reasons = {pick.item: json.dumps(pick.why.to_dict()) for pick in model.recommend(user="bea", sensitive=True)}
    assert "Your contact di" in reasons["b"]
    assert "contact" not in reasons["p"] + reasons["v"]


def test_a_remote_is_not_sent_them_and_cannot_list_them(chemist):
    questions = []

    def remote(question):
        questions.append(question)
        return {"items": [{"item": "v", "score": 2}, {"item": "c", "score": 1}]}

    assert "v" not in chemist.with_remote("other", remote).recommend(user="ann", dislikes=["p"]).items
    assert [entry["item"] for entry in questions[0]["history"]] == ["a"]


def test_their_ratings_predict_nothing():
    model = quick(events=EVENTS.with_columns(rating=pl.int_range(pl.len()) % 5 + 1), sensitive=MARKED)
    assert model.predict_rating("b", user="ann", ratings={"p": 5, "v": 5}) == model.predict_rating("b", user="ann")


def test_advice_does_not_offer_them_even_after_loading(chemist, tmp_path):
    chemist.save(tmp_path / "m.whyrec")
    model = whyrec.load(tmp_path / "m.whyrec")
    with pytest.raises(QueryError) as refusal:
        model.recommend(history=["Pregnan"])
    assert "Pregnancy" not in str(refusal.value)
    notes = model.recommend(where={"category": "pregnanc", "title": "vitamin"}).notes
    assert not [note for note in notes if "'pregnancy'" in note or "'vitamins'" in note]
    assert told(model, user="ann", sensitive=True) == told(chemist, user="ann", sensitive=True)


def test_every_way_of_marking_adds_up():
    flags = ITEMS.with_columns(is_sensitive=pl.Series(["no", None, "no", "yes", "no"]))
    assert marked(quick(items=flags)) == ["p"]
    assert marked(quick(items=pl.concat([flags, flags.with_columns(is_sensitive=pl.lit("no"))]))) == ["p"]
    assert marked(quick(items=None, events=EVENTS.with_columns(sensitive=pl.col("item") == "v"))) == ["v"]
    tags = table("item tag", ("c", "Religion"), ("a", "cotton"))
    model = quick(items=flags, tags=tags, sensitive={"items": "b", "where": {"tag": "religion", "price": {"above": 8}}})
    assert marked(model) == ["b", "c", "p", "v"]
    assert any(note.startswith("Marked sensitive: 4 of 5 items") for note in model.report.reading.notes)


def test_fit_counts_the_items_that_could_not_be_marked():
    known = ITEMS.head(4).with_columns(sensitive=pl.col("item") == "p")
    notes = " ".join(quick(items=known, sensitive=MARKED).report.reading.notes)
    assert "no row in items are not marked by its sensitive column: 1" in notes
    assert "no category are not marked by it: 1" in notes
    assert not marked(quick(items=ITEMS.with_columns(sensitive=pl.lit(None, pl.String))))


def test_fit_points_out_a_category_with_a_line_that_marks_it(tmp_path):
    model = quick()
    (hint,) = (note for note in model.report.reading.notes if "look sensitive" in note)
    assert not marked(model)
    (tmp_path / "whyrec.toml").write_text("[sensitive]\n" + hint.split("set ")[1].split(" under")[0])
    model = quick(config=tmp_path / "whyrec.toml")
    assert marked(model) == ["p", "v"]
    assert not [note for note in model.report.reading.notes if "look sensitive" in note]


@pytest.mark.parametrize(
    ("marks", "message"),
    [
        ({"item": ["p"]}, "Did you mean 'items'"),
        ({"items": ["Pregnancy tst"]}, "There is no item"),
        ({"where": {"categry": "pregnancy"}}, "Did you mean 'category'"),
        ({"where": {"category": ["pregnancy", "hom"]}}, "Did you mean 'home'"),
        ({"where": {"category": []}}, "No item meets"),
        ({"where": {"price": {"above": 99}}}, "No item meets"),
        ({"where": {"price": {"above": 0}}}, "Every item"),
        ({"attributes": ["prise"]}, "Did you mean 'price'"),
    ],
)
def test_a_slip_in_the_config_is_an_error(marks, message):
    with pytest.raises(ConfigError, match=message):
        quick(sensitive=marks)


@pytest.mark.parametrize(("column", "cell"), [("sensitive", "yse"), ("sensitve", "yes"), ("Is Senstive", "yes")])
def test_a_slip_in_the_column_is_an_error(column, cell):
    with pytest.raises(DataError, match=column):
        quick(items=ITEMS.with_columns(pl.lit(cell).alias(column)))


def test_a_marked_attribute_can_mark_items_and_is_then_gone(tmp_path):
    model = quick(
        users=table("user creed", ("ann", "quaker"), ("bea", "quaker")),
        deals=table("item won creed", ("a", "yes", "quaker"), ("b", "no", "baptist")),
        tags=table("item tag", ("a", "quaker"), ("b", "quaker")),
        sensitive={**MARKED, "attributes": ["Creed", "category", "tag"]},
    )
    assert marked(model) == ["p", "v"]
    model.save(tmp_path / "m.whyrec")
    assert b"quaker" not in (tmp_path / "m.whyrec").read_bytes()
    with pytest.raises(QueryError, match="no field 'category'"):
        model.recommend(where={"category": "home"})


@pytest.mark.slow
def test_evaluation_neither_learns_from_them_nor_asks_for_them():
    tables = random_tables(3)
    bare = {**tables, "events": tables["events"].filter(pl.col("item") != "i0")}
    given = {"sensitive": {"items": "i0"}, "sources": ["popular", "similar_items"], "split": "last"}
    one, other = (whyrec.evaluate(**own, **given) for own in (tables, bare))
    assert one.setup == other.setup
    assert one.verdict == other.verdict
