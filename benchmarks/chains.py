"""Chains beside content ranking on MovieLens with genres and tags: precision, diversity, surprise and time."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import whyrec
from benchmarks import common, movielens
from whyrec.runtime.arrays import Ints
from whyrec.sources.chains import keywords_of
from whyrec.validation.variety import diversity_and_surprise

PARTS = ("all", "tagged", "speed")
HEADER = ("ranked by", "precision@10", "diversity", "surprise", "median takers")
WELL_TAGGED = 3
LONG_HISTORY = 2000


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--part", choices=PARTS, action="append", help="repeatable; default: every part")
    parser.add_argument("--model", type=Path, help="a file to keep the model in between runs")
    given = parser.parse_args()
    folder = common.prepare(given.sets, "movies")
    events = pl.read_csv(folder / "data" / "events.csv", infer_schema=False)
    truth = pl.read_csv(folder / "truth.csv", infer_schema=False)
    _, items, tags = movielens.tables(given.sets)
    tags = tags.join(events, on=["user", "item"], how="semi")  # a tag on a held-out film would give it away
    # Without titles, so that `content` reads the same keywords as chains.
    data = {"events": events, "items": items.drop("title"), "tags": tags}
    model = movielens.fitted("chains", given.model, **data)
    common.log(f"Weights: {model.weights['history']}")

    parts = given.part or PARTS
    answers = {user: set(own) for user, own in truth.group_by("user").agg("item").rows()}
    if "all" in parts:
        common.print_table(HEADER, quality(model, answers, None))
    if "tagged" in parts:
        tagged = tags.group_by("item").agg(pl.col("tag").n_unique()).filter(pl.col("tag") >= WELL_TAGGED)["item"]
        common.log(f"Among the {len(tagged)} films with {WELL_TAGGED} or more tags")
        common.print_table(HEADER, quality(model, answers, tagged.to_list()))
    if "speed" in parts:
        common.print_table(("items in the history", *movielens.TIME_HEADER), speed(model, events))


def speed(model: whyrec.Model, events: pl.DataFrame) -> list[tuple[str, ...]]:
    requests = {
        "the blend without chains": partial(model.recommend, weights={"chains": 0}),
        "the blend with chains": partial(model.recommend, weights={"chains": 1}),
        "`--rank-by chains`": partial(model.recommend, rank_by="chains"),
        "`--style chain`": partial(model.recommend, weights={"chains": 0}, style="chain"),
    }
    longest = events["user"].value_counts().filter(pl.col("count") >= LONG_HISTORY)["user"]
    groups = {"any": model.users[::30], f"{LONG_HISTORY:,} or more": longest.to_list() * 5}
    return [
        (name, *row)
        for name, users in groups.items()
        for row in movielens.timings(requests, [{"user": u} for u in users])
    ]


def quality(model: whyrec.Model, answers: dict[str, set[str]], only: list[str] | None) -> list[tuple[str, ...]]:
    corpus, rankers = model.engine.corpus, ("chains", "content", "popular", None)
    keywords, measures = keywords_of(corpus), []

    def places(ids: list[str]) -> Ints:
        return np.array([corpus.items.place(id_) for id_ in ids], int)

    for user in sorted(answers):
        past = corpus.histories.take(np.array([corpus.users.place(user)]))
        lists = [model.recommend(user=user, rank_by=name, only=only, explain="score").items for name in rankers]
        variety = diversity_and_surprise(keywords, list(map(places, lists)), past.item[past.rating >= 4])
        hits = [len(answers[user].intersection(own)) / 10 for own in lists]
        takers = [np.median(corpus.taker_counts[places(own)]) if own else np.nan for own in lists]
        measures.append(np.column_stack((hits, variety, takers)))
    return [
        (f"`{name}`" if name else "the blend", *(f"{mean:.3f}" for mean in means[:3]), f"{means[3]:.0f}")
        for name, means in zip(rankers, np.nanmean(measures, axis=0), strict=True)
    ]


if __name__ == "__main__":
    main()
