"""Small data written by hand, and the checks that every list must pass."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

import whyrec
from whyrec.explain.pieces import Pieces
from whyrec.model.fit import prepare
from whyrec.ranking.resolve import resolve
from whyrec.testing import assert_adds_up as assert_adds_up
from whyrec.testing import assert_sound as assert_sound


def baskets(text):
    """`u1:a,b u2:b` is three events."""
    owned = (part.split(":") for part in text.split())
    rows = [(user, item) for user, items in owned for item in items.split(",")]
    return pl.DataFrame(rows, schema=["user", "item"], orient="row")


def table(columns, *rows):
    """A `day` column becomes `time`, in days from 1 January 2024."""
    frame = pl.DataFrame(list(rows), schema=columns.split(), orient="row", infer_schema_length=None)
    if "day" not in frame.columns:
        return frame
    times = [datetime(2024, 1, 1) + timedelta(days=day) for day in frame["day"]]
    return frame.drop("day").with_columns(time=pl.Series(times))


def learn(name, settings=None, **tables):
    """One source with exactly these settings, and the class's defaults for the rest."""
    from whyrec.data.indexing import index
    from whyrec.sources.registry import source_kinds

    dataset, config = prepare(None, None, tables)
    kind = source_kinds()[name]
    return kind.learn(index(dataset, config.signals, config.words).training(), kind.Settings(**settings or {}))


def asker_for(source, **query):
    return resolve(source.corpus, whyrec.Query(**query), whyrec.Overlay()).block


def raw_scores(source, **query):
    scores = source.score(asker_for(source, **query))[0]
    return dict(zip(source.corpus.items.ids, scores.tolist(), strict=True))


def sentences(source, item, **query):
    """The wording of each term of an item's score that is not zero."""
    (terms,) = source.explain(asker_for(source, **query), np.array([source.corpus.items.place(item)]))
    return [terms.say(int(at)).text for at in np.flatnonzero(terms.values)]


def alone(model, name):
    """The weights that turn every other source off."""
    return {other: float(other == name) for other in model.engine.sources}


def scores(result):
    return {pick.item: pick.score for pick in result}


def lines(reason):
    return {line.ref: line.value for line in reason.parts}


def random_tables(seed):
    """A small shop. The seed also decides which optional columns it has, and whether weights are learned."""
    dice = np.random.default_rng(seed)
    users, items = (90, 30) if seed % 4 == 3 else (int(dice.integers(4, 25)), int(dice.integers(6, 20)))
    size = users * 9 if seed % 4 == 3 else users * 4
    events = {
        "user": [f"u{n}" for n in dice.integers(users, size=size)],
        "item": [f"i{n}" for n in (items * dice.random(size) ** 1.5).astype(int)],
    }
    if seed % 2:
        events["day"] = dice.integers(90, size=size).tolist()
    if seed % 3 == 0:
        events["rating"] = dice.choice([1, 2, 3, 4, 5, 5, None], size).tolist()
    if seed % 3 == 1:
        events["kind"] = dice.choice(["view", "purchase", "purchase", "dislike"], size).tolist()
    if seed % 3 == 2:
        events["quantity"] = dice.choice([-1, 1, 1, 2, 6], size).tolist()
    regions, colours = ["north", "south"], ["red", "green", "blue"]
    return {
        "events": table(" ".join(events), *zip(*events.values(), strict=True)),
        "users": table("user region", *((f"u{n}", regions[n % 2]) for n in range(users + 1))),
        "items": table(
            "item colour region weight",
            *((f"i{n}", colours[n % 3], regions[n % 2], int(dice.integers(50))) for n in range(items + 1)),
        ),
    }


def scores_of_parts(engine, ranking, kept=None):
    """Every item's score for each part of the history; `kept` is parts × entries, and by default keeps all."""
    entries = np.arange(len(ranking.request.block.histories.item))
    return Pieces(engine, ranking, entries).scores(
        np.ones((1, len(entries)), bool) if kept is None else kept, engine.every_item
    )
