"""The tasks: what a fit may see of each data set, what the right answers are, and how lists are judged.

`python -m benchmarks.tasks SETS TASK FOLDER` writes the input to FOLDER/data and the answers to FOLDER/truth.csv.
"""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import partial
from hashlib import blake2b
from pathlib import Path

import polars as pl

from benchmarks import data_sets
from benchmarks.data_sets import first_of_each, following

PAIR = ["user", "item"]
RETAIL_CUTOFF, GROCERY_CUTOFF, BIDS_CUTOFF = datetime(2011, 11, 10), datetime(2017, 12, 4), "2024-01-01"
Files = dict[str, pl.DataFrame]  # by path in the task's folder, less the suffix


def new_to_known_users(events: pl.DataFrame, later: pl.DataFrame) -> Files:
    answers = later[PAIR].filter(pl.col("user").is_in(events["user"].implode())).join(events, on=PAIR, how="anti")
    return {"data/events": events, "truth": answers.unique().sort(PAIR)}


def by_time(events: pl.DataFrame, cutoff: datetime) -> Files:
    is_early = events["time"] < cutoff
    return new_to_known_users(events.filter(is_early), events.filter(~is_early))


def by_last_fifth(events: pl.DataFrame) -> Files:
    """Of each user's events. A hash orders those of one time; where there are ratings, an answer needs 4 or more."""
    hashes = [blake2b(f"{user}|{item}".encode()).hexdigest() for user, item in events[PAIR].iter_rows()]
    events = events.sort("user", *{"time"} & {*events.columns}, pl.Series("hash", hashes))
    is_early = pl.col("user").cum_count().over("user") <= pl.max_horizontal(pl.len().over("user") * 4 // 5, 1)
    is_liked = pl.col("rating") >= 4 if "rating" in events.columns else True
    return new_to_known_users(events.filter(is_early), events.filter(~is_early, is_liked))


def a_day_apart(steps: pl.DataFrame) -> pl.DataFrame:
    """For files that keep only the order: everyone's last step is put on one day, and each earlier one a day before."""
    return steps.select(*PAIR, time=date(2020, 1, 1) - pl.duration(days="following"))


def as_requests(earlier: pl.DataFrame, winners: pl.DataFrame) -> Files:
    requests = first_of_each(winners, "deal").drop("item", "won").rename({"deal": "request"})
    return {"data/deals": earlier, "requests": requests, "truth": winners.select(user="deal", item="item")}


def retail(sets: Path) -> Files:
    sales = data_sets.retail_sales(sets)
    earlier = sales.filter(pl.col("time") < RETAIL_CUTOFF)
    return by_time(sales.drop("title", "country"), RETAIL_CUTOFF) | {
        "data/users": first_of_each(earlier, "user")["user", "country"],
        "data/items": first_of_each(earlier, "item")["item", "title"],
    }


def grocery(sets: Path) -> Files:
    return by_time(data_sets.grocery_sales(sets), GROCERY_CUTOFF) | {
        "data/users": data_sets.grocery_table(sets, "demographics"),
        "data/items": data_sets.grocery_table(sets, "products"),
    }


def movies(sets: Path) -> Files:
    return by_last_fifth(data_sets.film_ratings(sets)) | {"data/items": data_sets.movielens_table(sets, "movies.csv")}


def music(sets: Path) -> Files:
    table = partial(data_sets.lastfm_table, sets)
    files = by_last_fifth(table("user_artists.dat", user="userID", item="artistID", quantity="weight"))
    # The file lists only artists that somebody played, so one with no events would be a known answer.
    is_played = pl.col("item").is_in(files["data/events"]["item"].implode())
    files["data/items"] = table("artists.dat", item="id", title="name").filter(is_played)
    return files | {"data/links": table("user_friends.dat", user="userID", contact="friendID")}


def instruments(sets: Path) -> Files:
    return by_last_fifth(data_sets.instrument_reviews(sets))


def as_published(folder: str, sets: Path) -> Files:
    train, test = (data_sets.item_lists(sets / folder / f"{part}.txt.gz") for part in ("train", "test"))
    return {"data/events": train, "truth": test}


def by_last_item(folder: str, sets: Path) -> Files:
    steps = data_sets.item_lists(sets / folder / "sequences.txt.gz").with_columns(following=following())
    return {"data/events": a_day_apart(steps.filter(pl.col("following") > 0)), "truth": steps.filter(following=0)[PAIR]}


def tafeng(sets: Path) -> Files:
    earlier = data_sets.tafeng_baskets(sets, "history").with_columns(pl.col("following") + 1)
    last = data_sets.tafeng_baskets(sets, "future")[PAIR]
    return {"data/events": a_day_apart(earlier), "truth": last.unique(maintain_order=True)}


def bids(sets: Path) -> Files:
    rows = data_sets.road_bids(sets)
    earlier, later = rows.filter(pl.col("time") < BIDS_CUTOFF), rows.filter(pl.col("time") >= BIDS_CUTOFF)
    return as_requests(earlier, first_of_each(later.filter(won="1"), "deal")) | {"later_deals": later}


def awards(sets: Path) -> Files:
    """The latest fifth of the tenders are the requests."""
    rows = data_sets.tender_awards(sets)
    days = first_of_each(rows, "deal")["time"]
    is_early = rows["time"] < days[len(days) * 4 // 5]
    return as_requests(rows.filter(is_early), rows.filter(~is_early))


@dataclass(frozen=True)
class Task:
    split: Callable[[Path], Files]
    metrics: tuple[str, ...] = ("ndcg",)
    k: int = 10
    fit_flags: tuple[str, ...] = ()
    batch_flags: tuple[str, ...] = ()
    published: Mapping[str, tuple[float, str]] = field(default_factory=dict)  # by metric, the best figure and whose


TAIL = ("--holdout", "tail")  # for a task that asks about the end of each history, not about one period for everyone
TASKS = {
    "retail": Task(retail),
    "grocery": Task(grocery),
    "movies": Task(movies, fit_flags=TAIL),
    "music": Task(music),
    "instruments": Task(instruments, fit_flags=TAIL),
    "gowalla": Task(
        partial(as_published, "gowalla"),
        ("recall", "ndcg"),
        k=20,
        published={"recall": (0.1941, "ChebyCF"), "ndcg": (0.1617, "NESCL")},
    ),
    "ml1m": Task(
        partial(as_published, "movielens-1m"),
        ("recall", "ndcg"),
        k=20,
        published={"recall": (0.2802, "SimpleX"), "ndcg": (0.2670, "SimpleX")},
    ),
    "beauty": Task(
        partial(by_last_item, "amazon-beauty"),
        ("hit_ratio", "ndcg"),
        fit_flags=TAIL,
        published={"hit_ratio": (0.1041, "WEARec"), "ndcg": (0.0614, "WEARec")},
    ),
    "sports": Task(
        partial(by_last_item, "amazon-sports"),
        ("hit_ratio", "ndcg"),
        fit_flags=TAIL,
        published={"hit_ratio": (0.0631, "WEARec"), "ndcg": (0.0367, "WEARec")},
    ),
    "tafeng": Task(tafeng, ("recall",), batch_flags=("--offer", "both"), published={"recall": (0.1526, "DNNTSP")}),
    "bids": Task(bids),
    "awards": Task(awards),
}


def write(files: Files, folder: Path) -> None:
    (folder / "data").mkdir(parents=True, exist_ok=True)
    for name, table in files.items():
        table.write_csv(folder / f"{name}.csv", datetime_format="%F %T")


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[2] not in TASKS:
        raise SystemExit(f"{__doc__}\nThe tasks are {', '.join(TASKS)}.")
    try:
        write(TASKS[sys.argv[2]].split(Path(sys.argv[1])), Path(sys.argv[3]))
    except FileNotFoundError as error:
        raise SystemExit(f"{error}\ndocs/results.md lists the files of each data set.") from None
