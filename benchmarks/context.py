"""What a stated context does for accuracy on `retail`."""

import numpy as np
import polars as pl

import whyrec
from benchmarks import common


def main() -> None:
    folder = common.prepare(common.parser(__doc__).parse_args().sets, "retail")
    events = pl.read_csv(folder / "data/events.csv", infer_schema=False)
    later = pl.col("time").rank("min") > 0.9 * pl.len()
    print(gain_from_context(whyrec.fit(folder / "data", events=events.filter(~later)), events.filter(later)))


def gain_from_context(model: whyrec.Model, later: pl.DataFrame) -> str:
    """Precision at 10 on each known customer's first held-out basket, with and without its date."""
    first = later.filter(pl.col("time") == pl.col("time").min().over("user"), pl.col("user").is_in(model.users))
    baskets = first.group_by("user").agg("item", pl.col("time").first()).sort("user")
    hits = np.array(
        [
            [
                np.isin(model.recommend(user=user, context=context, explain="score").items, items).sum() / 10
                for context in ({}, {"date": when[:10]})
            ]
            for user, items, when in baskets.iter_rows()
        ]
    )
    gains = hits[:, 1] - hits[:, 0]
    return (
        f"On `retail`, context earned a weight of {model.weights['history']['context']:.2f}. For {len(hits):,} "
        f"later baskets, precision at 10 is {hits[:, 0].mean():.4f} without the date and {hits[:, 1].mean():.4f} "
        f"with it (difference {gains.mean():+.4f} ± {1.96 * gains.std() / len(gains) ** 0.5:.4f})."
    )


if __name__ == "__main__":
    main()
