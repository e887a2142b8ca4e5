"""Experiments: a real one, many simulated ones on real customers, and a very large one."""

import gzip
import json
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from scipy.special import ndtri

import whyrec
from benchmarks import common
from whyrec.lifecycle.cohort import Cohort
from whyrec.lifecycle.intervals import boundary, interval, is_enough, standard_error
from whyrec.lifecycle.planning import PlanSettings, listed, plan
from whyrec.lifecycle.sales import Sales, sales_of
from whyrec.model.fit import prepare
from whyrec.runtime.parallel import single_threaded_blas

PARTS = ("hillstrom", "simulated", "million")
WEEKS, PLANNED_WEEKS, RISE, STARTS = 12, 4, 0.2, 5
DAY_ONE = datetime(2026, 1, 1)
HEADER = (
    *("data", "accounts", "control", "false verdicts", "with plain intervals", "coverage", "narrower by"),
    *("planned gain, of the usual", "its power", "planned rise", "its power"),
)


def hillstrom(data: Path) -> None:
    """It has no ids or dates, so each row is a customer, and each event falls on some day of the fortnight."""
    table = pl.read_csv(data / "hillstrom/hillstrom.csv.gz", infer_schema_length=None).with_row_index("user")
    groups = table.select("user", group=pl.col("segment").replace("No E-Mail", "control"), time=DAY_ONE)
    time, rows = pl.lit(DAY_ONE) + pl.duration(days=pl.col("user") % 14), []
    for column, outcome in (("visit", "buyers"), ("conversion", "buyers"), ("spend", "revenue")):
        events = table.filter(pl.col(column) > 0).select("user", item=pl.lit("goods"), time=time, price="spend")
        found = whyrec.effect(groups, events=events, days=14, control=1 / 3)
        for own in (one for one in found.effects if one.outcome == outcome):
            ranges = (f"{one.low:.4f} to {one.high:.4f}" for one in (own.plain, own))
            rows.append((column, own.group, f"{own.difference:.4f}", *ranges))
    common.print_table(("outcome", "group", "difference", "plain interval", "for any number of looks"), rows)


def data_sets(data: Path) -> Iterator[tuple[str, Sales]]:
    files = {"retail": "online-retail/online-retail.csv.gz", "grocery": "complete-journey/transactions.parquet"}
    for name, file in files.items():
        dataset, config = prepare(data / file, None, {})
        yield name, sales_of(dataset, config.signals)
    dataset, config = prepare(None, None, {"events": tafeng(data)})
    yield "tafeng", sales_of(dataset, config.signals)


def tafeng(data: Path) -> pl.DataFrame:
    """It has no dates or prices. Each basket gets a random day of a year, and is worth its number of items."""
    baskets = json.loads(gzip.decompress((data / "tafeng/history.json.gz").read_bytes()))
    rows = [(user, "goods", float(len(basket))) for user, own in baskets.items() for basket in own[1:-1]]
    days = np.random.default_rng(0).integers(365, size=len(rows)).tolist()
    table = pl.DataFrame(rows, ["user", "item", "price"], orient="row")
    return table.with_columns(time=pl.Series([DAY_ONE + timedelta(days=day) for day in days]))


def simulate(sales: Sales, top: int | None, control: float, count: int) -> list[str]:
    """The experiments start on several days from mid-year on. Each draws its own groups among the real customers."""
    dice, trials, plans, sizes = np.random.default_rng(0), [], [], []
    for start in np.linspace(sales.start + 182, sales.end - 7 * WEEKS, STARTS).round():
        users = listed(sales, start, top)
        cohort = Cohort(sales, users, np.full(len(users), start))
        looks = [cohort.outcome("revenue", np.full(len(users), 7.0 * week)) for week in range(1, WEEKS + 1)]
        before = replace(sales, lines=sales.lines.filter(pl.col("time") < start), end=start)
        planned = plan(before, PlanSettings(control=control, top=top, days=7 * PLANNED_WEEKS))
        promise = next(own for own in planned.detectable if own.outcome == "revenue")
        plans.append((promise.difference / promise.usual, promise.rise or np.nan))
        sizes.append(len(users))
        for _ in range(count // STARTS):
            if is_enough(treated := dice.random(len(users)) >= control, boundary(7)):
                trials.append(trial(looks, treated, promise.difference, promise.rise))
    false, plain, covered, narrower, even, rising = (own[~np.isnan(own)] for own in np.array(trials, float).T)
    gain, rise = (own[~np.isnan(own)] for own in np.array(plans).T)
    shares = [f"{own.mean():.1%}" for own in (false, plain, covered)] + [f"{narrower.mean():.0%}"]
    promised = [f"{own.mean():.0%}" if len(own) else "none" for own in (gain, even, rise, rising)]
    return [f"{np.mean(sizes):,.0f}", f"{control:.0%}", *shares, *promised]


def trial(looks: list, treated: np.ndarray, gain: float, rise: float | None) -> list[float]:
    def found(week: int, factor: float = 0.0, added: float = 0.0, past: bool = True):
        own = looks[week - 1]
        if factor or added:
            own = replace(own, values=own.values * (1 + factor * treated) + added * treated)
        return interval(own.adjusted if past else own.values, treated, boundary(7 * week), own.unit)

    def is_plainly_clear(values: np.ndarray) -> bool:
        own, control = values[treated], values[~treated]
        return abs(own.mean() - control.mean()) > ndtri(0.975) * standard_error(own, control)

    def truths(values: np.ndarray) -> tuple[float, float]:  # over all accounts, and over those who got the rise
        return RISE * values.mean(), RISE * values[treated].mean()

    weeks = range(1, WEEKS + 1)
    risen, raw = {week: found(week, RISE) for week in weeks}, found(PLANNED_WEEKS, RISE, past=False)
    return [
        any(found(week).sign for week in weeks),
        any(is_plainly_clear(own.values) for own in looks),
        all(own.low <= true <= own.high for week, own in risen.items() for true in truths(looks[week - 1].values)),
        1 - (risen[PLANNED_WEEKS].high - risen[PLANNED_WEEKS].low) / (raw.high - raw.low),
        found(PLANNED_WEEKS, added=gain).sign > 0,
        found(PLANNED_WEEKS, rise).sign > 0 if rise else np.nan,
    ]


def write_million(folder: Path, users: int = 10**6, lines: int = 3 * 10**6) -> None:
    dice = np.random.default_rng(0)
    day = pl.lit(DAY_ONE.date()) + pl.duration(days=pl.Series(dice.integers(-180, 56, lines)))
    pl.select(
        user="C" + pl.lit(pl.Series(dice.integers(users, size=lines))).cast(pl.String),
        item=pl.Series(dice.integers(1000, size=lines)),
        time=day,
        quantity=pl.Series(dice.integers(1, 5, lines)),
        price=pl.Series(dice.lognormal(2, 1.2, lines).round(2)),
    ).write_csv(folder / "events.csv")
    pl.select(
        user="C" + pl.int_range(users).cast(pl.String),
        group=pl.Series(np.where(dice.random(users) < 0.1, "control", "treated")),
        time=DAY_ONE.date(),
        item=pl.Series(dice.integers(1000, size=(users, 4))),
        owner="rep " + pl.lit(pl.Series(dice.integers(20, size=users))).cast(pl.String),
    ).explode("item").write_csv(folder / "assignments.csv")


def million() -> None:
    with TemporaryDirectory() as scratch:
        # In a process of its own: on Linux a child's peak memory starts from its parent's.
        common.run("-c", f"from benchmarks.effect import *; write_million(Path({scratch!r}))")
        files = (Path(scratch, name) for name in ("assignments.csv", "events.csv"))
        cost = common.run_whyrec("effect", *files, "--control=0.1", "--report", Path(scratch, "effect.html"))
    row = (f"{cost.seconds:.1f}", f"{cost.processor_seconds:.1f}", f"{cost.peak_bytes / 1e9:.2f}")
    common.print_table(("seconds", "processor seconds", "peak GB"), [row])


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--experiments", type=int, default=1000, help="for each row")
    arguments = parser.parse_args()
    data, parts = arguments.sets, [arguments.only] if arguments.only else PARTS
    if "million" in parts:
        million()
    if "hillstrom" in parts:
        hillstrom(data)
    if "simulated" in parts:
        rows = []
        with single_threaded_blas():
            for name, sales in data_sets(data):
                for top, control in product((None, 300), (0.1, 0.5)):
                    rows.append([name, *simulate(sales, top, control, arguments.experiments)])
                    common.log(" | ".join(rows[-1]))
        common.print_table(HEADER, rows)


if __name__ == "__main__":
    main()
