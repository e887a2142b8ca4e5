"""Accounts and call lists against what customers went on to do, on `retail` and `grocery`; and their speed."""

from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from scipy.stats import rankdata

import whyrec
from benchmarks import data_sets
from benchmarks.common import log, parser, print_table, run_whyrec
from benchmarks.tasks import GROCERY_CUTOFF, RETAIL_CUTOFF
from whyrec.runtime.arrays import Floats, Mask

CUTOFFS = {"retail": RETAIL_CUTOFF, "grocery": GROCERY_CUTOFF}
LAPSES = ((90, 90), (150, 90), (120, 90), (60, 60), (30, 30))  # days before the task's end, and days ahead
DAYS = 28
QUICK = ["popular", "similar_items", "reorder"]
DAY = pl.col("time").dt.date()


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("parts", nargs="*", metavar="lapse|purposes|speed", help="by default all")
    arguments.add_argument("--models", type=Path, help="a folder that keeps the default fits between runs")
    arguments.add_argument("--back", type=int, default=0, help="move the purposes' cutoff back by this many days")
    given = arguments.parse_args()
    parts = {"lapse": lapse, "purposes": partial(purposes, back=given.back), "speed": speed}
    with TemporaryDirectory() as scratch:
        for part in given.parts or parts:
            parts[part](given.sets, given.models or Path(scratch))
            print()


def sales(sets: Path, task: str) -> pl.DataFrame:
    """The task's lines, with their quantities and prices."""
    if task == "retail":
        return data_sets.retail_lines(sets).drop("country")
    lines = data_sets.grocery_table(sets, "transactions").filter(pl.col("quantity") > 0)
    return lines.select("user", "item", "time", "basket", "quantity", price=pl.col("sales_value") / pl.col("quantity"))


def auc(scores: Floats, outcomes: Mask) -> float:
    return float((rankdata(scores)[outcomes].mean() - (outcomes.sum() + 1) / 2) / (~outcomes).sum())


def lapse(sets: Path, _: Path) -> None:
    """Among customers with two order days or more, the last within 180 days. The chance reads no source."""
    rows = []
    for task, end in CUTOFFS.items():
        lines = sales(sets, task)
        for back, days in LAPSES:
            log(f"Lapses on {task}, {back} days back")
            cutoff = end - timedelta(back)
            past = lines.filter(pl.col("time") < cutoff)
            came = lines.filter(pl.col("time").is_between(cutoff, cutoff + timedelta(days), "left"))["user"].implode()
            asked = past.group_by("user").agg(orders=DAY.n_unique(), idle=(cutoff.date() - DAY.max()).dt.total_days())
            asked = asked.filter(pl.col("orders") > 1, pl.col("idle") <= 180).sort("user")
            silent, chances = ~asked["user"].is_in(came).to_numpy(), []
            for events in (past.drop("quantity", "price"), past):
                table = whyrec.fit(events=events, sources=["popular"]).accounts(days=days).to_frame()
                chances.append(asked.join(table, on="user", how="left", maintain_order="left")["lapse_chance"])
            plain, priced = (own.fill_null(strategy="mean").to_numpy() for own in chances)
            aucs = (f"{auc(scores, silent):.3f}" for scores in (plain, priced, asked["idle"].to_numpy()))
            rows.append([task, back, days, f"{len(asked):,}", *aucs, f"{plain.mean():.1%}", f"{silent.mean():.1%}"])
    header = [
        "task",
        "days back",
        "days ahead",
        "customers",
        "AUC",
        "with prices",
        "days idle",
        "mean chance",
        "silent",
    ]
    print_table(header, rows)


def _fitted(sets: Path, task: str, folder: Path, back: int = 0) -> Path:
    if not (path := folder / f"{task}-priced-{back}.whyrec").exists():
        log(f"Fitting {task}")
        items = data_sets.grocery_table(sets, "products") if task == "grocery" else None
        events = sales(sets, task).filter(pl.col("time") < CUTOFFS[task] - timedelta(back))
        whyrec.fit(events=events, items=items, chance_days=DAYS).save(path)
    return path


def purposes(sets: Path, folder: Path, back: int) -> None:
    rows = []
    for task, cutoff in CUTOFFS.items():
        model = whyrec.load(_fitted(sets, task, folder, back)).with_workers()
        earlier, later = _order_lines(sales(sets, task), cutoff - timedelta(back))
        medians = earlier.group_by("item").agg(pl.col("units", "paid").median().name.prefix("usual_"))
        log(f"Listing {task}")
        lists = {"default": {"worth": True}, "by chance": {}, "due": {"worth": True, "purpose": "due"}}
        made = [model.call_list(k=5, **own).to_frame().with_columns(list=pl.lit(name)) for name, own in lists.items()]
        pitches = pl.concat(made, how="diagonal").join(medians, on="item", how="left")
        pitches = pitches.join(later, on=["user", "item"], how="left")
        default = pitches.filter(list="default")
        groups = {name: default.filter(purpose=name) for name in ("win back", "overdue", "cross-sell")}
        groups |= {"those three": default, "the same without `--worth`": pitches.filter(list="by chance")}
        rows += [[task, name, *_outcomes(own)] for name, own in (groups | {"due": pitches.filter(list="due")}).items()]
    errors = ["quantity: mean error", "of the item's median", "value: median error", "of the item's median", "ratio"]
    print_table(["task", "purpose", "rows", "bought", "chances add up to", *errors], rows)


def _order_lines(lines: pl.DataFrame, cutoff: datetime) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A day's purchases of an item before the cutoff, and each pair's first in the period after it."""
    paid = (pl.col("quantity") * pl.col("price")).sum()
    days = lines.group_by("user", "item", DAY).agg(units=pl.col("quantity").sum(), paid=paid).sort("time")
    later = days.filter(pl.col("time").is_between(cutoff.date(), cutoff.date() + timedelta(DAYS), "left"))
    return days.filter(pl.col("time") < cutoff.date()), later.unique(["user", "item"], keep="first")


def _outcomes(pitches: pl.DataFrame) -> list[str]:
    bought = pitches.drop_nulls(["paid", "usual_paid"])
    units = [np.abs(bought[own] - bought["units"]).mean() for own in ("quantity", "usual_units")]
    values = (bought["quantity"] * bought["price"], bought["usual_paid"])
    ours, usual = (np.median(np.abs(own - bought["paid"])) for own in values)
    counts = len(pitches), pitches["paid"].count(), pitches["chance"].sum()
    return [*(f"{count:,.0f}" for count in counts), *(f"{one:.2f}" for one in (*units, ours, usual, ours / usual))]


def speed(sets: Path, folder: Path) -> None:
    """The larger model has each customer ten times. Both sizes are also fitted with three sources, to compare alike."""
    lines, rows = sales(sets, "retail").filter(pl.col("time") < RETAIL_CUTOFF), []
    models = {"default fit": _fitted(sets, "retail", folder)}
    for copies in (1, 10):
        models[f"three sources, customers × {copies}"] = path = folder / f"retail-{copies}.whyrec"
        if not path.exists():
            log(f"Fitting retail with {copies} copies of each customer")
            parts = [lines.with_columns(pl.col("user", "basket") + f"-{at}") for at in range(copies)]
            whyrec.fit(events=pl.concat(parts), sources=QUICK, chance_days=DAYS).save(path)
    for name, model in models.items():
        briefs = 3000 if name.endswith("10") else 300
        with TemporaryDirectory() as out:
            files = ("-o", Path(out, "accounts.xlsx"), "--briefs", Path(out, "briefs"))
            cost = run_whyrec("accounts", model, *files, "--briefs-top", briefs)
        rows.append([name, f"{briefs:,}", f"{cost.seconds:.1f} s", f"{cost.processor_seconds:.1f} s"])
    print_table(["`retail`, all accounts to a workbook", "briefs", "time", "processor time"], rows)


if __name__ == "__main__":
    main()
