"""The best lists of each peer on a prepared task, from the yardstick's search over their settings.

A peer's setting is chosen on the test answers, which flatters it. The search is slow, so its lists are kept.
"""

import importlib
import sys
import warnings
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import common

K = 10


def best_lists(shared: Path, folder: Path) -> dict[str, pl.DataFrame]:
    kept = folder / "peers.parquet"
    if not kept.is_file():
        common.log(f"Tuning the peers on {folder.name}")
        common.run("-m", "benchmarks.peers", shared, folder)
    return {str(peer): lists for (peer,), lists in pl.read_parquet(kept).group_by("peer", maintain_order=True)}


def search(shared: Path, folder: Path) -> pl.DataFrame:
    sys.path.insert(0, str(shared / "yardstick"))
    peers = importlib.import_module("peers")
    task, best = peers.Task(folder), {}
    asked = np.searchsorted(task.users, task.truth["user"].unique().to_numpy().astype(str))
    for peer, _, scorer in peers.settings(task):
        tops = []
        for rows in np.array_split(asked, len(asked) // 256 + 1):
            scores = np.array(scorer(rows), np.float32)
            scores[task.seen[rows].nonzero()] = -np.inf
            top = np.argpartition(-scores, K)[:, :K]
            tops.append(np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, 1)), 1))
        places = {"user": task.users[asked].repeat(K), "item": task.items[np.concatenate(tops).ravel()]}
        lists = pl.DataFrame(places).with_columns(rank=pl.int_range(pl.len()) % K + 1, peer=pl.lit(peer))
        ndcg = peers.score(task.truth, lists)["ndcg"]
        if peer not in best or ndcg > best[peer][0]:
            best[peer] = (ndcg, lists)
    return pl.concat(lists for _, lists in best.values())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    search(Path(sys.argv[1]), Path(sys.argv[2])).write_parquet(Path(sys.argv[2], "peers.parquet"))
