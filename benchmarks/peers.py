"""Other recommenders on a prepared task: best sellers, `implicit`'s kNN and ALS, and EASE, plain and normalised.

A peer's setting is chosen on the test answers, which flatters it. The search is slow, so its lists are kept.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from benchmarks import common
from benchmarks.data_sets import texts
from benchmarks.scoring import by_user
from whyrec.runtime.arrays import Floats, Ints
from whyrec.runtime.parallel import single_threaded_blas, spans

K = 10
EASE_HEAD = 12_000  # the most popular items; its cost is cubic
Scores = Callable[[Ints], Floats]  # from users to their scores


def best_lists(folder: Path) -> dict[str, pl.DataFrame]:
    if not (kept := folder / "peers.parquet").is_file():
        common.log(f"Tuning the peers on {folder.name}")
        common.run("-m", "benchmarks.peers", folder)
    return {str(peer): lists for (peer,), lists in pl.read_parquet(kept).group_by("peer", maintain_order=True)}


def matrices(events: pl.DataFrame, half_lives: tuple[int, ...]) -> Iterator[csr_matrix]:
    """Users × items: what was taken; the same aged, if there are times; and what was liked, if there are ratings."""
    weights = [pl.lit(1.0)]
    if "time" in events.columns:
        time = pl.col("time").str.to_datetime()
        weights += [0.5 ** ((time.max() - time).dt.total_seconds() / 86_400 / days) + 1e-6 for days in half_lives]
    if "rating" in events.columns:
        weights.append((pl.col("rating").cast(float) >= 4).cast(float))
    for weight in weights:
        pairs = events.select("row", "column", weight=weight).group_by("row", "column").max()
        rows, columns, values = (column.to_numpy() for column in pairs)
        matrix = csr_matrix((values, (rows, columns)), dtype=np.float32)
        matrix.eliminate_zeros()
        yield matrix


def eases(taken: csr_matrix, users_power: float, items_power: float) -> Iterator[Scores]:
    """EASE's links are −P_ji / P_ii, where P is the inverse of XᵀX + ridge. One SVD gives P for every ridge.

    The normalised form (Park et al., 2025) weighs users and items down by these powers of their degrees.
    """
    sales = taken.sum(axis=0).A1
    head = np.argsort(-sales, kind="stable")[: min(EASE_HEAD, np.count_nonzero(sales))]
    dense, damping = taken[:, head].toarray(), sales[head] ** items_power
    weights = taken.sum(axis=1).A1.clip(1) ** -users_power
    _, values, axes = np.linalg.svd(dense * np.sqrt(weights / weights.mean())[:, None], full_matrices=False)
    for ridge in (20, 100, 500, 2500):
        shrunk = axes * (values**2 / (values**2 + ridge))[:, None]
        diagonal = 1 - np.einsum("fi,fi->i", shrunk, axes)

        def scores(rows: Ints, shrunk: Floats = shrunk, diagonal: Floats = diagonal) -> Floats:
            table = np.full((len(rows), taken.shape[1]), -np.inf, np.float32)
            table[:, head] = (dense[rows] * damping) @ axes.T @ shrunk / (diagonal * damping)
            return table

        yield scores


def contenders(events: pl.DataFrame) -> Iterator[tuple[str, Scores]]:
    from implicit import als, nearest_neighbours

    for taken in matrices(events, (7, 30)):
        sales = taken.sum(axis=0).A
        yield "best sellers", lambda rows, sales=sales: sales.repeat(len(rows), axis=0)
    for taken in matrices(events, (30, 120)):
        for form, count in product(("CosineRecommender", "BM25Recommender"), (20, 100, 400)):
            (near := getattr(nearest_neighbours, form)(K=count)).fit(taken.astype(float), show_progress=False)
            yield "implicit kNN", lambda rows, taken=taken, near=near: (taken[rows] @ near.similarity).toarray()
        for size, ridge, confidence in product((32, 128), (5, 30, 100), (2, 10)):
            with single_threaded_blas():
                (own := als.AlternatingLeastSquares(size, ridge, confidence, random_state=0)).fit(taken, False)
            yield "implicit ALS", lambda rows, own=own: own.user_factors[rows] @ own.item_factors.T
        for powers in ((0, 0), (0.5, 0), (0.5, 0.2)):
            yield from (("normalised EASE" if any(powers) else "EASE", scores) for scores in eases(taken, *powers))


def search(folder: Path) -> pl.DataFrame:
    events, truth = texts(folder / "data" / "events.csv"), texts(folder / "truth.csv")
    events = events.with_columns(row=pl.col("user").rank("dense") - 1, column=pl.col("item").rank("dense") - 1)
    users, items = (events[side].unique().sort() for side in ("user", "item"))
    asked, had = users.is_in(truth["user"].implode()).arg_true().to_numpy(), next(matrices(events, ()))
    best: dict[str, tuple[float, pl.DataFrame]] = {}
    for peer, scores in contenders(events):
        tops = []
        for start, stop in spans(len(asked), 256):
            table = np.where(had[asked[start:stop]].toarray() > 0, np.inf, -scores(asked[start:stop]))
            tops.append(np.argpartition(table, range(K))[:, :K].ravel())
        lists = pl.DataFrame({"user": users[asked.repeat(K)], "item": items[np.concatenate(tops)], "peer": peer})
        lists = lists.with_columns(rank=pl.int_range(pl.len()) % K + 1)
        if (ndcg := by_user(truth, lists, K)["ndcg"].mean()) > best.get(peer, (-1,))[0]:
            best[peer] = ndcg, lists
    return pl.concat(lists for _, lists in best.values())


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # implicit's, about the forms of matrices
    search(Path(sys.argv[1])).write_parquet(Path(sys.argv[1], "peers.parquet"))
