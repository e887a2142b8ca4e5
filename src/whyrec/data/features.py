"""Turn a table's attribute columns into features."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import polars as pl

from whyrec.corpus.attributes import FILLER_WORDS, WORD, Attributes, figure
from whyrec.runtime.arrays import Floats, sparse

BINS = 5


def encode(table: pl.DataFrame, kinds: Mapping[str, str]) -> Attributes:
    """Row r of the table becomes row r of the attributes. Fields are taken in order of name."""
    kinds = {field: kinds[field] for field in sorted(kinds) if table[field].is_not_null().any()}
    starts, rows, features = [0], [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    values: list[str] = []
    numbers, edges = {}, {}
    for field, kind in kinds.items():
        if kind == "number":
            numbers[field] = table[field].cast(pl.Float64).to_numpy()
            row = np.flatnonzero(~np.isnan(numbers[field]))
            edges[field], labels = _bins(numbers[field][row])
            code = np.searchsorted(edges[field], numbers[field][row], side="right")
        else:
            pairs = _values(table[field], kind)
            labels = pairs["value"].unique().sort().to_list()
            row, code = pairs["row"].to_numpy(), pairs["value"].rank("dense").to_numpy().astype(np.int64) - 1
        rows.append(row)
        features.append(code + starts[-1])
        values += labels
        starts.append(len(values))
    row = np.concatenate(rows)
    matrix = sparse(np.ones(len(row)), row, np.concatenate(features), (table.height, len(values)))
    return Attributes(kinds, starts, values, matrix, numbers, edges)


def _values(column: pl.Series, kind: str) -> pl.DataFrame:
    if kind == "text":
        column = column.str.to_lowercase().str.extract_all(WORD).list.set_difference(sorted(FILLER_WORDS))
    pairs = column.alias("value").to_frame().with_row_index("row")
    return (pairs if kind == "category" else pairs.explode("value")).drop_nulls()


def _bins(present: Floats) -> tuple[list[float], list[str]]:
    """Bins of about equal count, and their names. A few distinct numbers get a bin each."""
    distinct = np.unique(present)
    if len(distinct) <= BINS:
        return distinct[1:].tolist(), [figure(number) for number in distinct]
    cuts = np.quantile(present, np.arange(1, BINS) / BINS, method="higher")
    # Round edges read better, unless rounding would merge them (years, say).
    rounded = np.array([float(f"{cut:.2g}") for cut in cuts])
    if len(np.unique(rounded)) == len(np.unique(cuts)):
        cuts = rounded
    edges = np.unique(cuts[cuts > distinct[0]]).tolist() or [float(distinct[1])]
    between = [f"{figure(low)} to {figure(high)}" for low, high in pairwise(edges)]
    return edges, [f"under {figure(edges[0])}", *between, f"{figure(edges[-1])} or more"]
