"""Whether every figure in a sample of reasons agrees with the input tables. A sentence of no known form fails."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl

import whyrec
from benchmarks import common
from benchmarks.claims import Claim, MiscountError, expect
from benchmarks.data_sets import texts
from benchmarks.raw_counts import Counts
from whyrec.reason import Entry

TASKS = ("retail", "grocery", "movies", "bids", "awards", "crm-sales")


def picks(model: whyrec.Model, requests: list[dict], seed: int) -> Iterator[tuple[str, dict, str | None, str, object]]:
    """Without end, and of each sort that the model serves: the sort, the query, the user, the item and the pick."""
    dice, users = np.random.default_rng(seed), model.users
    sorts = ["request"] if requests else ["new", "new", *["reorder", "audience"] * ("reorder" in model.settings)]
    while True:
        for sort in sorts:
            query = requests[dice.integers(len(requests))] if requests else {"user": users[dice.integers(len(users))]}
            query = query | {"offer": "reorders"} if sort == "reorder" else query
            if not (result := model.recommend(**query, k=5 if requests else 10)):
                continue
            pick = result[dice.integers(len(result))]
            if sort != "audience":
                yield sort, query, query.get("user"), pick.item, pick
            elif people := model.audience(pick.item, offer=(offer := str(dice.choice(["new", "both"])))):
                person = people[dice.integers(len(people))]
                yield sort, {"offer": offer}, person.user, pick.item, person


def evidence_of(model: whyrec.Model, query: dict, item: str, entry: Entry) -> Callable[[], Sequence[Mapping]]:
    standing = partial(model.why, item, evidence=True, **query)
    return cache(lambda: (own := standing()).evidence[[one.text for one in own.reasons].index(entry.text)].rows)


def recount(
    model: whyrec.Model, tables: Mapping[str, pl.DataFrame], requests: list[dict], reasons: int, seed: int = 0
) -> tuple[Counter, list[str]]:
    """How many reasons of each kind were checked, and those that failed. Charges such as postage are no items."""
    if "events" in tables:
        tables = {**tables, "events": tables["events"].filter(pl.col("item").is_in(model.items))}
    counts, settings, kinds, failures = Counts(tables), model.settings, Counter(), []
    for _, query, user, item, pick in picks(model, requests, seed):
        for entry in pick.reasons:
            if kinds.total() == reasons:
                return kinds, failures
            if entry.kind == "remainder":
                continue
            kinds[entry.kind] += 1
            try:
                expect([other.text for other in pick.reasons].count(entry.text) == 1, "it is said twice")
                Claim(counts, settings, user, item, entry, evidence_of(model, query, item, entry)).check()
            except MiscountError as error:
                failures.append(f"{user or 'A request'}, {item}: {entry.text}\n    {error}")
    raise AssertionError


def input_of(sets: Path, task: str) -> tuple[Path, dict[str, pl.DataFrame], pl.DataFrame | None]:
    """The folder to fit, its tables, and later requests."""
    if task != "crm-sales":
        folder = common.prepare(sets, task)
        later = texts(folder / "requests.csv") if (folder / "requests.csv").exists() else None
        return folder / "data", {path.stem: texts(path) for path in (folder / "data").iterdir()}, later
    folder = sets / task
    names = {"sales_agent": "item", "account": "user", "close_date": "time"}
    rows = (
        texts(folder / "sales_pipeline.csv").rename(names).with_columns(pl.col("product").replace("GTXPro", "GTX Pro"))
    )
    rows = rows.with_columns(won=pl.col("deal_stage").replace_strict({"Won": "1", "Lost": "0"}, default=None))
    users, items = (texts(folder / f"{name}.csv").rename(names, strict=False) for name in ("accounts", "sales_teams"))
    tables = {"deals": rows.drop_nulls("won"), "users": users, "items": items}
    return folder, tables, rows.filter(pl.col("won").is_null()).select("user", "product")


def requests_of(model: whyrec.Model, later: pl.DataFrame | None) -> list[dict]:
    known = set(model.users)
    return [
        {"needs": {name: value for name, value in row.items() if value and name not in ("request", "time", "user")}}
        | ({"user": row["user"]} if row.get("user") in known else {})
        for row in ([] if later is None else later.to_dicts())
    ]


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--task", action="append", choices=TASKS, help="repeatable; default: all")
    parser.add_argument("--reasons", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--models", type=Path, help="a folder of TASK.whyrec files to use, instead of fitting")
    given, rows = parser.parse_args(), []
    for task in given.task or TASKS:
        folder, tables, later = input_of(given.sets, task)
        model = common.fitted(task, folder, given.models)
        kinds, failures = recount(model, tables, requests_of(model, later), given.reasons, given.seed)
        common.log("\n".join([f"{task}: {len(failures)} failed", *failures[:10]]))
        rows.append([task, kinds.total(), len(failures), ", ".join(f"{kind} {n}" for kind, n in kinds.most_common())])
    common.print_table(("task", "reasons", "wrong", "by kind"), rows)
    if any(wrong for _, _, wrong, _ in rows):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
