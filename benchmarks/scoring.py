"""Lists against a task's answers, over the whole catalogue."""

import polars as pl

from whyrec.runtime.arrays import Floats
from whyrec.validation.bootstrap import Estimate
from whyrec.validation.ranking_metrics import ranking_metrics

NAMES = {"ndcg": "NDCG", "recall": "recall", "hit_ratio": "hit rate"}


def by_user(truth: pl.DataFrame, lists: pl.DataFrame, k: int = 10) -> dict[str, Floats]:
    """By metric, a value for each user (or request) with an answer, in order of id. One with no list scores 0."""
    asker = "request" if "request" in lists.columns else "user"
    if lists.select(asker, "item").is_duplicated().any():
        raise SystemExit("A list repeats an item, so it cannot be scored.")
    listed = dict(lists.sort(pl.col("rank").cast(int)).group_by(asker).agg("item").iter_rows())
    users, answers = truth.group_by("user").agg("item").sort("user").to_dict(as_series=False).values()
    found = ranking_metrics([listed.get(user, []) for user in users], list(map(set, answers)), k, catalogue=1)
    return {name: found[name] for name in NAMES}


def with_interval(figure: Estimate, sign: str = "") -> str:
    return f"{figure.value:{sign}.4f} ({figure.low:{sign}.4f} to {figure.high:{sign}.4f})"
