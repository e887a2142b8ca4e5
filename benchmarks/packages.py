"""The time of each kind of package, in units of one recommendation; and what a stated context does for accuracy."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import whyrec
from benchmarks import common

TASKS = ("retail", "movies", "bids")
HEADER = ("task", "query", "median time", "95th percentile", "÷ one recommendation", "answered", "proven best")
WARM_UP = 3
Asks = dict[str, Callable[[], Any]]
SLOTS = {
    "retail": [{"where": {"title": "bag"}}, {"where": {"title": "box"}}, {"where": {"title": "set"}, "count": 2}],
    "movies": [
        {"where": {"genres": "Drama"}},
        {"where": {"genres": "Action"}},
        {"where": {"genres": "Comedy"}, "count": 2},
    ],
}


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--task", choices=TASKS, action="append", help="repeatable; default: all")
    parser.add_argument("--askers", type=int, default=100, help="how many to draw; default: 100")
    given = parser.parse_args()
    if given.askers < 1:
        parser.error("--askers must be at least 1.")
    rows, accounts = [], []
    for task in given.task or TASKS:
        folder = common.prepare(given.shared, task)
        common.log(f"Fitting {task}")
        if task == "bids":
            askers = requests(whyrec.fit(folder / "data"), folder, given.askers + WARM_UP)
        else:
            events = pl.read_csv(folder / "data/events.csv", infer_schema=False)
            later = pl.col("time").rank("min") > (0.9 if task == "retail" else 1) * pl.len()
            items, holdout = priced_items(given.shared, folder, task), "tail" if task == "movies" else None
            model = whyrec.fit(folder / "data", events=events.filter(~later), items=items, holdout=holdout)
            askers = users(model, task, given.askers + WARM_UP)
            accounts += [gain_from_context(model, events.filter(later))] if task == "retail" else []
        rows += [(f"`{task}`", *row) for row in measure(askers)]
    common.print_table(HEADER, rows)
    print(*accounts, sep="\n")


def priced_items(shared: Path, folder: Path, task: str) -> pl.DataFrame:
    """`retail` has real prices in its source. Films have none, and get random ones."""
    items = pl.read_csv(folder / "data/items.csv", infer_schema=False)
    if task == "movies":
        return items.with_columns(price=np.random.default_rng(0).uniform(1, 20, items.height).round(2))
    sales = pl.read_csv(shared / "data/online-retail/online-retail.csv.gz", infer_schema=False)
    prices = sales.select(item="StockCode", price=pl.col("UnitPrice").cast(float)).filter(pl.col("price") > 0)
    return items.join(prices.group_by("item").median(), on="item", how="left")


def users(model: whyrec.Model, task: str, count: int) -> Iterator[Asks]:
    """Each budget is 60% of what the best bundle would cost without one, so it always binds."""
    for user in np.random.default_rng(0).permutation(model.users)[:count].tolist():
        asks: Asks = {
            "`recommend`": partial(model.recommend, user=user),
            "with `context`": partial(model.recommend, user=user, context={"weekday": "Sunday", "season": "summer"}),
            "`min_score`, 30 items": partial(
                model.recommend, user=user, min_score=model.recommend(user=user, k=30, explain="score")[-1].score
            ),
            "`sequence` of 5": partial(model.sequence, user=user),
        }
        for name, slots in (("4 in 3 slots", SLOTS[task]), ("any 10", [{"count": 10}])):
            unbound = model.bundle(user=user, slots=slots, budget=1e9, explain="score").cost or 0
            asks[f"`bundle` of {name}"] = partial(model.bundle, user=user, slots=slots, budget=0.6 * unbound)
        yield asks


def requests(model: whyrec.Model, folder: Path, count: int) -> Iterator[Asks]:
    """Real later requests; and the work of five of them at once."""
    rows = pl.read_csv(folder / "requests.csv", infer_schema=False).drop("request", "time").drop_nulls()
    dice = np.random.default_rng(0)
    for _ in range(count):
        drawn = rows[dice.integers(rows.height, size=5)]
        needs = drawn.row(0, named=True)
        yield {
            "`recommend`": partial(model.recommend, needs=needs),
            "`team`": partial(model.team, needs=needs),
            "`team` for five jobs": partial(
                model.team, needs={name: drawn[name].to_list() for name in ("county", "work")}
            ),
        }


def measure(askers: Iterator[Asks]) -> Iterator[tuple[str, ...]]:
    seconds, answers = defaultdict[str, list[float]](list), defaultdict[str, list[Any]](list)
    for done, asks in enumerate(askers):
        for name, ask in asks.items():
            started = time.process_time()
            answer = ask()
            if done >= WARM_UP:
                seconds[name].append(time.process_time() - started)
                answers[name].append(answer)
    for name, times in seconds.items():
        figures = (f"{1000 * figure:.1f} ms" for figure in np.percentile(times, [50, 95]))
        ratio, found = np.median(np.divide(times, seconds["`recommend`"])), [one for one in answers[name] if one]
        searched = name.startswith(("`bundle`", "`team`")) and found
        proven = f"{np.mean([one.proven for one in found]):.0%}" if searched else ""
        yield name, *figures, f"{ratio:.1f}", f"{len(found) / len(times):.0%}", proven


def gain_from_context(model: whyrec.Model, later: pl.DataFrame) -> str:
    """Precision at 10 on each known customer's first held-out basket, with and without its date."""
    first = later.filter(pl.col("time") == pl.col("time").min().over("user"), pl.col("user").is_in(model.users))
    baskets = first.group_by("user").agg("item", pl.col("time").first()).sort("user")
    hits = np.array(
        [
            [
                np.isin(model.recommend(user=user, context=context, explain="score").items, items).sum() / 10
                for context in ({}, {"date": when[:10]})
            ]
            for user, items, when in baskets.iter_rows()
        ]
    )
    gains = hits[:, 1] - hits[:, 0]
    return (
        f"On `retail`, context earned a weight of {model.weights['history']['context']:.2f}. For {len(hits):,} "
        f"later baskets, precision at 10 is {hits[:, 0].mean():.4f} without the date and {hits[:, 1].mean():.4f} "
        f"with it (difference {gains.mean():+.4f} ± {1.96 * gains.std() / len(gains) ** 0.5:.4f})."
    )


if __name__ == "__main__":
    main()
