"""Fit implicit's ALS on an events file, and print the seconds that the fit call took.

`benchmarks.fit_cost` runs this as a process, so that its memory is measured as whyrec's is.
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


def fit_seconds(events: Path) -> float:
    pairs = pl.read_csv(events, columns=["user", "item"], infer_schema=False).unique()
    users, items = (pairs[name].rank("dense").to_numpy() - 1 for name in ("user", "item"))
    taken = csr_matrix((np.ones(pairs.height, np.float32), (users, items)))
    with threadpool_limits(1, "blas"):  # implicit runs its own threads, and asks for this
        als = AlternatingLeastSquares(factors=FACTORS, iterations=SWEEPS, random_state=0, use_gpu=False)
        started = time.perf_counter()
        als.fit(taken, show_progress=False)
        return time.perf_counter() - started


if __name__ == "__main__":
    print(fit_seconds(Path(sys.argv[1])))
