"""Ratings and lists for MovieLens users whom the fit never saw, by how many of their ratings are known."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

import whyrec
from benchmarks import common, movielens
from whyrec.explain.rating import RatingTable, rater_for
from whyrec.runtime.arrays import Floats

PARTS = ("settings", "ratings", "lists", "questions", "speed")
KNOWN = (1, 2, 3, 5, 10)
TARGETS = 50  # the most ratings predicted for one user
QUESTIONS = 10
Ratings = dict[str, float]
Guess = Callable[[Ratings, list[str]], list[float]]


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--part", choices=PARTS, action="append", help="repeatable; default: all")
    parser.add_argument("--model", type=Path, help="a file to keep the model in between runs")
    given = parser.parse_args()
    parts = given.part or PARTS
    events, items, tags = movielens.tables(given.sets)
    training, newcomers = set_aside(events, 4)
    if "settings" in parts:
        common.print_table(("stop", "caution", "MAE with 3 known"), settings(training, items))
    tags = tags.join(training, on="user", how="semi")
    model = movielens.fitted("walks", given.model, events=training, items=items, tags=tags)
    common.log(f"{len(newcomers)} newcomers. Weights: {model.weights['history']}")
    sizes = [f"{count} known" for count in KNOWN]
    if "ratings" in parts:
        common.print_table(("MAE", *sizes), ratings(model, newcomers))
    if "lists" in parts:
        common.print_table(("precision@10", *sizes), lists(model, newcomers))
    if "questions" in parts:
        common.print_table(("asked about", "answered", "no answer", "MAE"), questions(model, newcomers))
    if "speed" in parts:
        common.print_table(("known ratings", *movielens.TIME_HEADER), speed(model, newcomers))


def set_aside(events: pl.DataFrame, every: int) -> tuple[pl.DataFrame, list[Ratings]]:
    """The events of the other users; and the ratings of every so-manyth, in a random order."""
    aside = pl.col("user").cast(int) % every == 0
    shuffled = events.filter(aside).sample(fraction=1, shuffle=True, seed=0)
    groups = shuffled.group_by("user", maintain_order=True).agg("item", "rating").rows()
    return events.filter(~aside), [dict(zip(items, given, strict=True)) for _, items, given in groups]


def first(own: Ratings, count: int) -> Ratings:
    return dict(list(own.items())[:count])


def predicting(model: whyrec.Model, method: str = "model", **changed: object) -> Guess:
    """`changed` are settings of `walks` that need no new walks."""
    engine, table, walks = model.engine, RatingTable(model.engine.corpus), model.engine.sources["walks"]
    walks = replace(walks, settings=walks.settings.model_copy(update=changed))
    engine = replace(engine, sources={"walks": walks} if method == "model" else {})
    raters = np.diff(table.by_item.indptr)
    item_means = np.where(raters, table.by_item.sum(axis=1) / raters.clip(1), table.mean)

    def guess(known: Ratings, targets: list[str]) -> list[float]:
        rater, places = rater_for(engine, table, whyrec.Query(ratings=known)), map(engine.corpus.items.place, targets)
        if method == "item means":
            offset = np.mean(rater.ratings - item_means[rater.items])
            return [table.on_scale(item_means[place] + offset) for place in places]
        if method == "damped":
            return [rater.from_means(place) for place in places]
        predictor = rater.at_best(engine)
        return [predictor.rating(place)[0] for place in places]

    return guess


def errors(guess: Guess, newcomers: list[Ratings], count: int) -> Floats:
    """By user, the mean absolute error. The ratings to predict are the same whatever the count."""
    targets = [list(own)[KNOWN[-1] :][:TARGETS] for own in newcomers]
    pairs = zip(newcomers, targets, strict=True)
    return np.array([error(guess, own, first(own, count), asked) for own, asked in pairs])


def error(guess: Guess, own: Ratings, known: Ratings, targets: list[str]) -> float:
    return float(np.abs(np.subtract(guess(known, targets), [own[item] for item in targets])).mean())


def settings(training: pl.DataFrame, items: pl.DataFrame) -> Iterator[tuple[object, ...]]:
    """On a third of the training users. The test users play no part."""
    rest, judges = set_aside(training, 3)
    for stop in (0.1, 0.5, 0.9):
        model = whyrec.fit(
            events=rest, items=items, sources=["walks"], blend="equal", settings={"walks": {"stop": stop}}
        )
        for caution in (0.1, 0.5, 2):
            yield stop, caution, f"{errors(predicting(model, caution=caution), judges, 3).mean():.4f}"


def ratings(model: whyrec.Model, newcomers: list[Ratings]) -> Iterator[tuple[str, ...]]:
    guesses = {
        "item mean + user's offset": predicting(model, "item means"),
        "the same, both damped": predicting(model, "damped"),
        "neighbours (a fit without `walks`)": predicting(model, "neighbours"),
        "`walks`, `plain`": predicting(model, formula="plain"),
        "`adjusted`, without its walk term": predicting(model, caution=1e9),
        "`walks`, `adjusted`": predicting(model),
    }
    found = np.array([[errors(guess, newcomers, count) for count in KNOWN] for guess in guesses.values()])
    for name, own in zip(guesses, found, strict=True):
        yield name, *(f"{mean:.3f}" for mean in own.mean(axis=1))
    for name, gaps in (("the damped means", found[-1] - found[1]), ("no walk term", found[-1] - found[-2])):
        margins = 1.96 * gaps.std(axis=1, ddof=1) / np.sqrt(len(newcomers))
        yield f"`adjusted` less {name}", *map("{:+.4f} ± {:.4f}".format, gaps.mean(axis=1), margins)


def lists(model: whyrec.Model, newcomers: list[Ratings]) -> Iterator[tuple[str, ...]]:
    usual = replace(model, engine=replace(model.engine, blend=replace(model.engine.blend, usual_length=0)))
    rankers = {f"`{name}`": partial(model.recommend, rank_by=name) for name in ("walks", "similar_users", "popular")}
    rankers["the blend"] = partial(model.recommend)
    rankers["the blend, `walks` off"] = partial(model.recommend, weights={"walks": 0})
    rankers["the blend, without its `short` weights"] = partial(usual.recommend)
    for label, recommend in rankers.items():
        yield label, *(f"{mean:.3f}" for mean in precisions(recommend, newcomers))


def precisions(recommend: Callable[..., whyrec.Result], newcomers: list[Ratings]) -> Floats:
    hits = np.zeros((len(KNOWN), len(newcomers)))
    for (row, count), (column, own) in product(enumerate(KNOWN), enumerate(newcomers)):
        result = recommend(ratings=first(own, count), exclude=list(own)[: KNOWN[-1]], explain="score")
        hits[row, column] = sum(own.get(item, 0) >= 4 for item in result.items) / 10
    return hits.mean(axis=1)


def questions(model: whyrec.Model, newcomers: list[Ratings]) -> Iterator[tuple[str, ...]]:
    """A newcomer can answer only about the films that they rated."""
    raters, ids, guess = np.diff(model.engine.corpus.ratings.indptr), np.array(model.items), predicting(model)
    choices = {
        "`ask-about`": model.ask_about(k=QUESTIONS).items,
        "the most rated": ids[np.argsort(-raters, kind="stable")[:QUESTIONS]].tolist(),
        "random films": np.random.default_rng(0).choice(ids, QUESTIONS, replace=False).tolist(),
    }
    asked = {item for own in choices.values() for item in own}
    targets = [[item for item in own if item not in asked][:TARGETS] for own in newcomers]
    for name, items in choices.items():
        answers = [{item: own[item] for item in items if item in own} for own in newcomers]
        counts, mae = (
            np.array(list(map(len, answers))),
            np.mean(list(map(partial(error, guess), newcomers, answers, targets))),
        )
        yield name, f"{counts.mean():.1f} of {QUESTIONS}", f"{np.mean(counts == 0):.0%}", f"{mae:.3f}"


def speed(model: whyrec.Model, newcomers: list[Ratings]) -> Iterator[tuple[str, ...]]:
    raters = np.diff(model.engine.corpus.ratings.indptr)
    most_rated = [model.items[at] for at in np.argsort(-raters, kind="stable")[:2001]]
    requests = {
        "the blend without walks": partial(model.recommend, weights={"walks": 0}),
        "`--rank-by walks`": partial(model.recommend, rank_by="walks"),
        "`predict`": partial(model.predict_rating, most_rated[0]),
        "`ask-about`": model.ask_about,
    }
    long = {item: 1 + at % 5 for at, item in enumerate(most_rated[1:])}
    for name, stated in {"3": [first(own, 3) for own in newcomers[:50]], "2,000": [long] * 10}.items():
        yield from ((name, *row) for row in movielens.timings(requests, [{"ratings": own} for own in stated]))


if __name__ == "__main__":
    main()
