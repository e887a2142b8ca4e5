"""What the benchmarks of chains and of cold start share: MovieLens with its tags, and the timing of requests."""

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

import whyrec
from benchmarks.data_sets import film_ratings, movielens_table

TIME_HEADER = ("request", "median", "95th percentile", "÷ one recommendation")
REPEATS = 3


def tables(sets: Path) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Events, items and tags."""
    items, tags = (movielens_table(sets, name) for name in ("movies.csv", "tags.csv"))
    return film_ratings(sets), items, tags.drop("timestamp")


def fitted(source: str, kept: Path | None, **data: pl.DataFrame) -> whyrec.Model:
    """The default sources and one more. `kept` is a file that saves fitting again."""
    if kept and kept.is_file():
        return whyrec.load(kept)
    model = whyrec.fit(**data, sources=["default", source], holdout="tail")
    if kept:
        model.save(kept)
    return model


def timings(requests: Mapping[str, Callable[..., object]], askers: Sequence[Mapping]) -> list[tuple[str, ...]]:
    """Processor time, after one round to warm up. The first request is the unit."""
    seconds = np.zeros((REPEATS + 1, len(askers), len(requests)))
    for round_, row, column in np.ndindex(seconds.shape):
        ask, started = list(requests.values())[column], time.process_time()
        ask(**askers[row])
        seconds[round_, row, column] = time.process_time() - started
    taken = 1000 * seconds[1:].reshape(-1, len(requests))
    return [
        (name, f"{np.median(own):.1f} ms", f"{np.percentile(own, 95):.1f} ms", f"{np.median(own / taken[:, 0]):.1f}")
        for name, own in zip(requests, taken.T, strict=True)
    ]
