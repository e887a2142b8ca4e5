"""Many users' lists, or given pairs' scores, as one frame."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from whyrec.batch.export import Row
from whyrec.batch.list_table import COLUMNS, as_rows
from whyrec.batch.lists import user_lists
from whyrec.batch.workers import Runner
from whyrec.data.columns import usual_column
from whyrec.data.formats.frames import as_polars, as_series
from whyrec.data.reading import Reading
from whyrec.data.values.cells import to_ids
from whyrec.errors import DataError, QueryError
from whyrec.explain.styled import ledgers
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.result import Pick
from whyrec.tabular import Cells, as_frame, with_typed_ids

_ROWS_AT_ONCE = 100_000  # as Python's objects, rows take several times the room
_SCORED = {"score": float, "reason": str, "removed_by": str}


def lists_frame(runner: Runner, query: Query, users: Sequence[str], reading: Reading) -> pl.DataFrame:
    columns, empty = {"user": str, **COLUMNS, "notes": str}, Counter[str]()

    def rows() -> Iterator[Row]:
        for own, notes in runner.map(partial(as_rows, partial(user_lists, query, True)), users):
            note = " ".join(notes) or None
            empty.update([note or ""] * (not own))
            yield from ((*row[:-1], row[-1] or None, note) for row in own)

    made, parts = rows(), [as_frame(Cells(columns, []), {})]
    while part := list(islice(made, _ROWS_AT_ONCE)):
        parts.append(as_frame(Cells(columns, part), {}))
    if empty:
        lacking = f"{empty.total():,} of the {len(users):,} users have no rows"
        warnings.warn(f"{lacking}. The commonest note: {empty.most_common(1)[0][0]}", stacklevel=4)
    return with_typed_ids(pl.concat(parts, rechunk=True), reading.id_types)


def scores_frame(runner: Runner, query: Query, pairs: object, reading: Reading) -> pl.DataFrame:
    """The ids are the caller's own columns, so the frame joins with whatever they came from."""
    given = _pairs(pairs, reading)
    ids = pl.DataFrame(map(to_ids, (as_series(column, "A column") for column in given))).with_row_index("row")
    if ids["user"].has_nulls() or ids["item"].has_nulls():
        raise DataError("Some pairs lack a user or an item. Drop those rows.")
    items = runner.engine.corpus.items
    place = items.place if query.strict else items.lookup
    places = {id_: place(id_) for id_ in ids["item"].unique(maintain_order=True)}
    ids = ids.with_columns(pl.col("item").replace_strict(places, return_dtype=pl.Int64))
    by_user = ids.group_by("user", maintain_order=True).all()
    made = runner.map(partial(_scores, query), by_user.select("user", "item").rows(), "Scoring pairs")
    scored = as_frame(Cells(_SCORED, [row for own in made for row in own]), {})
    return given.hstack(scored[by_user["row"].explode().arg_sort()] if len(given) else scored)


def _pairs(pairs: Any, reading: Reading) -> pl.DataFrame:
    if not (isinstance(pairs, pl.LazyFrame) or hasattr(pairs, "columns")):
        rows = list(pairs) if isinstance(pairs, Iterable) else [pairs]
        if not all(isinstance(row, tuple | list | np.ndarray) and len(row) == 2 for row in rows):
            raise DataError("`score` takes a frame with columns of users and items, or a list of (user, item).")
        return pl.DataFrame(
            {name: as_series([row[at] for row in rows], "A column") for at, name in enumerate(("user", "item"))}
        )
    frame, chosen = as_polars(pairs, "pairs"), {}
    for role in ("user", "item"):
        if (name := usual_column("events", role, frame.columns, reading.names_of(role))) is None:
            raise DataError(f"The pairs have no column of {role}s among {', '.join(frame.columns)}. Name it {role!r}.")
        chosen[role] = frame[name]
    return pl.DataFrame(chosen)


def _scores(common: Query, engine: Engine, jobs: Sequence[tuple[str, list[int | None]]]) -> Iterator[list[Row]]:
    if common.min_score is not None:
        raise QueryError("`score` gives a row for each pair. Leave `min_score` out, and filter the frame.")
    for user, asked in jobs:
        items = np.unique(np.array([item for item in asked if item is not None], int))
        query = common.model_copy(update={"user": user})
        (ranking,) = engine.rank_all([query], engine.every_item if query.style or query.needs or query.text else items)
        rows: dict[int | None, Row] = {None: (None, None, "unknown")}
        supported = ranking.supported[ranking.candidates.searchsorted(items)]
        for item, why, speaks in zip(items.tolist(), ledgers(engine, ranking, items, True), supported, strict=True):
            removal = next((own.rule for own in ranking.policy.removals if own.items[item]), None)
            reason = Pick("", why.text, 0, why.value, why).reason
            rows[item] = why.value if speaks or why.value else None, reason or None, removal
        yield [rows[item] for item in asked]
