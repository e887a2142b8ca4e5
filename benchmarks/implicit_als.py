"""Fit implicit's ALS on an events file, and print the seconds that the fit call took.

`benchmarks.speed` and `benchmarks.growth` run this as a process, so that its memory is measured as whyrec's is.
"""

import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
from implicit.als import AlternatingLeastSquares  # type: ignore[import-untyped]
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

FACTORS, SWEEPS = 64, 15


def _taken(events: Path) -> "csr_matrix[np.float32]":
    table = pl.scan_parquet(events) if events.suffix == ".parquet" else pl.scan_csv(events, infer_schema=False)
    users, items = (
        ids.cast(pl.Enum(ids.unique().sort())).to_physical() for ids in table.select("user", "item").collect()
    )
    taken = csr_matrix((np.ones(len(users), np.float32), (users.to_numpy(), items.to_numpy())))
    taken.data[:] = 1  # repeats have added up
    return taken


def fit_seconds(events: Path) -> float:
    taken = _taken(events)
    with threadpool_limits(1, "blas"):  # implicit runs its own threads, and asks for this
        als = AlternatingLeastSquares(factors=FACTORS, iterations=SWEEPS, random_state=0, use_gpu=False)
        started = time.perf_counter()
        als.fit(taken, show_progress=False)
        return time.perf_counter() - started


if __name__ == "__main__":
    print(fit_seconds(Path(sys.argv[1])))
