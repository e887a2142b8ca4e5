"""Lists of items that nobody has taken yet, known only by their titles: with and without a text model."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array

import whyrec
from benchmarks import common, data_sets, tasks
from benchmarks.scoring import by_user, with_interval
from whyrec.runtime.encoder import EXAMPLE
from whyrec.validation.bootstrap import estimate, paired, resampled_means

K = 10
PLAIN, WITHOUT, WITH = "plain TF-IDF neighbours", "whyrec", "whyrec with the text model"
HEADER = ("task", "new items", "askers", "lists", f"recall@{K}", "lead over TF-IDF", "gain from the text model")


def retail(sets: Path, back: int) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Earlier events, later ones, and titles. Each step back is a period of 30 days."""
    cutoff = tasks.RETAIL_CUTOFF - timedelta(days=30 * back)
    sales = data_sets.retail_sales(sets).filter(pl.col("time") < cutoff + timedelta(days=30))
    events, is_early = sales.drop("title", "country"), sales["time"] < cutoff
    return events.filter(is_early), events.filter(~is_early), data_sets.first_of_each(sales, "item")["item", "title"]


def movies(sets: Path, back: int) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Few people span any one date, so a tenth of the films lose all their ratings. Each step back is another tenth."""
    ratings, films = data_sets.film_ratings(sets), data_sets.movielens_table(sets, "movies.csv")["item", "title"]
    is_new = pl.col("item").cast(int) % 10 == back
    return ratings.filter(~is_new), ratings.filter(is_new, pl.col("rating") >= 4), films


SPLITS = {"retail": retail, "movies": movies}


def tf_idf_lists(events: pl.DataFrame, titles: pl.DataFrame, users: list[str], new: list[str]) -> pl.DataFrame:
    """The sum of a title's cosines with those of the items that the user took, or rated 4 or more."""
    titles, word = titles.with_row_index("place"), pl.col("title").str.to_lowercase().str.extract_all(r"\w\w+")
    counts = titles.select("place", word=word).explode("word").drop_nulls().group_by("place", "word").len()
    weight = pl.col("len") * (1 + ((1 + titles.height) / (1 + pl.len().over("word"))).log())
    counts = counts.with_columns(weight=weight, column=pl.col("word").rank("dense") - 1)
    unit = counts.select(pl.col("weight") / (pl.col("weight") ** 2).sum().over("place").sqrt(), "place", "column")
    values, rows, columns = (own.to_numpy() for own in unit)
    vectors = csr_array((values, (rows, columns)), shape=(titles.height, columns.max() + 1))
    places = dict(titles["item", "place"].iter_rows())
    cosines = (vectors @ vectors[[places[item] for item in new]].T).toarray()
    liked = events.filter(pl.col("rating") >= 4) if "rating" in events.columns else events
    histories = dict(liked.group_by("user").agg(pl.col("item").unique().sort()).iter_rows())
    scores = np.array([cosines[[places[item] for item in histories.get(user, [])]].sum(axis=0) for user in users])
    best = np.argsort(-scores, axis=1, kind="stable")[:, :K]
    picks = [(users[row], new[column], rank + 1) for (row, rank), column in np.ndenumerate(best)]
    return pl.DataFrame(picks, ["user", "item", "rank"], orient="row")


def lists_of(model: whyrec.Model, users: list[str], new: list[str]) -> pl.DataFrame:
    answers = model.batch(sorted({*users} & {*model.users}), only=new, k=K, explain="score")
    picks = [(user, pick.item, pick.rank) for user, result in answers for pick in result]
    return pl.DataFrame(picks, ["user", "item", "rank"], orient="row")


def measure(sets: Path, task: str, back: int, text_model: str) -> Iterator[list[str]]:
    events, later, titles = SPLITS[task](sets, back)
    later = later.join(events, on="item", how="anti")
    truth = tasks.new_to_known_users(events, later)["truth"]
    users, new = truth["user"].unique().sort().to_list(), later["item"].unique().sort().to_list()
    lists = {PLAIN: tf_idf_lists(events, titles, users, new)}
    for name, named in ((WITHOUT, None), (WITH, text_model)):
        common.log(f"Fitting {task}: {name}")
        model = whyrec.fit(events=events, items=titles, holdout="tail" if task == "movies" else None, text_model=named)
        lists[name] = lists_of(model, users, new)
    recalls = resampled_means(np.array([by_user(truth, own, K)["recall"] for own in lists.values()]))
    for at, (name, own) in enumerate(zip(lists, recalls, strict=True)):
        leads = [with_interval(paired(own, recalls[rival]), "+") if rival < at else "" for rival in (0, 1)]
        yield [f"`{task}`", f"{len(new):,}", f"{len(users):,}", name, with_interval(estimate(own)), *leads]


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--task", action="append", choices=SPLITS, help="repeatable; default: both")
    parser.add_argument("--back", type=int, default=0, help="1 to 9: another split, for making choices")
    parser.add_argument("--text-model", default=EXAMPLE, help=f"a hub id or a folder; default: {EXAMPLE}")
    given = parser.parse_args()
    names = given.task or SPLITS
    common.print_table(
        HEADER, [row for name in names for row in measure(given.sets, name, given.back, given.text_model)]
    )


if __name__ == "__main__":
    main()
