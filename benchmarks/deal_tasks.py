"""Tasks of naming a deal's winner, each a table of deals cut in time; and the plain method that whyrec must beat."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from math import log
from pathlib import Path

import numpy as np
import polars as pl

import whyrec
from benchmarks import common
from benchmarks.data_sets import texts as read
from whyrec.corpus.attributes import words_of
from whyrec.validation.ranking_metrics import ranking_metrics

K = 10
ROLES = ("deal", "item", "won", "time", "user")
FEW_DEALS = 300
Request = dict[str, str]


@dataclass(frozen=True)
class Task:
    deals: pl.DataFrame  # to fit on
    later: pl.DataFrame  # to name the winners of

    @property
    def asked(self) -> list[tuple[Request, set[str]]]:
        """Each later deal's fields and buyer, with its winners."""
        won = self.later.filter(pl.col("won") == "1").sort("time", "deal")
        return [
            ({name: own for name, own in rows.row(0, named=True).items() if own}, set(rows["item"]))
            for rows in won.partition_by("deal")
        ]

    def ndcg(self, ranked: Callable[[Request], list[str]]) -> np.ndarray:
        requests, winners = zip(*self.asked, strict=True)
        return ranking_metrics(list(map(ranked, requests)), list(winners), K, 1)["ndcg"]


def cut(deals: pl.DataFrame, start: float, end: float = 1.0, most: int | None = None) -> Task:
    """The deals between two shares of the way through are the later ones. At most so many precede them."""
    times = deals.unique("deal")["time"].sort()
    first = int(len(times) * start)
    time, last = pl.col("time"), times[int(len(times) * end) - 1]
    earliest = times[max(first - most, 0) if most else 0]
    return Task(deals.filter(time >= earliest, time < times[first]), deals.filter(time >= times[first], time <= last))


def tasks(sets: Path) -> Iterator[tuple[str, list[Task]]]:
    """None has a deal of the answers to `awards` and `bids`. A name with several tasks is scored over them all."""
    awards, bids = (read(common.prepare(sets, name) / "data" / "deals.csv") for name in ("awards", "bids"))
    yield "awards", [cut(awards, 0.6, 0.8), cut(awards, 0.8)]
    yield "bids", [cut(bids, 0.86)]
    yield "bids-300", [cut(bids, start, start + 0.04, FEW_DEALS) for start in (0.3, 0.6, 0.9)]
    folder = sets / "caltrans-bids"
    offers = read(folder / "bids.csv").join(read(folder / "contracts.csv"), on="contract_id")
    caltrans = offers.select(
        "county", "route", deal="contract_id", item="licence", won="low_bid", time="bid_date", description="work"
    ).with_columns(size=offers["engineer_estimate"])
    yield "caltrans-bids", [cut(caltrans.drop_nulls("item"), start, start + 0.2) for start in (0.4, 0.6, 0.8)]
    crm = read(sets / "crm-sales" / "sales_pipeline.csv").drop_nulls("close_date")
    won = (pl.col("deal_stage") == "Won").cast(int).cast(str)
    crm = crm.select("product", deal="opportunity_id", item="sales_agent", user="account", won=won, time="close_date")
    yield "crm-sales", [cut(crm, 0.85)]


def fields_of(request: Request) -> Request:
    return {name: value for name, value in request.items() if name not in ROLES}


def lister(model: whyrec.Model) -> Callable[[Request], list[str]]:
    users = set(model.users)

    def ranked(request: Request) -> list[str]:
        asker = {"user" if request.get("user") in users else "buyer": request.get("user")}
        return model.recommend(needs=fields_of(request), **asker, explain="score").items

    return ranked


def log_shares(deals: pl.DataFrame, prior: float = 3, half_life_days: float = 730) -> Callable[[Request], list[str]]:
    """A partner's log count of deals, plus the log of its smoothed share of each value. A loss counts half a win."""
    edges = np.nanquantile(deals["size"].cast(float).to_numpy(), (0.2, 0.4, 0.6, 0.8)) if "size" in deals else []

    def values_of(row: Request) -> Iterator[list[tuple[str, object]]]:
        for name, value in (fields_of(row) | {"user": row.get("user")}).items():
            if value and name == "size":
                yield [(name, np.searchsorted(edges, float(value)))]
            elif value:
                yield [(name, own) for own in (words_of(value) if name == "description" else value.split(";"))]

    totals, counts = Counter(), defaultdict(Counter)
    today = date.fromisoformat(deals["time"].max())
    for row in deals.to_dicts():
        weight = 0.5 ** ((today - date.fromisoformat(row["time"])).days / half_life_days + (row["won"] != "1"))
        totals[row["item"]] += weight
        for value in (value for values in values_of(row) for value in values):
            counts[value][row["item"]] += weight

    def ranked(request: Request) -> list[str]:
        scores = {item: log(total) for item, total in totals.items()}
        for values in values_of(request):
            for value in (known := [value for value in values if value in counts]):
                usual = counts[value].total() / totals.total()
                for item, total in totals.items():
                    scores[item] += log((counts[value][item] / usual + prior) / (total + prior)) / len(known) ** 0.5
        return sorted(scores, key=lambda item: (-scores[item], item))[:K]

    return ranked
