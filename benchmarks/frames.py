"""`recommend_all` beside `whyrec batch` on `grocery`; and what a model from `implicit` does as a source on `retail`."""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from implicit.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix

import whyrec
from benchmarks.common import log, parser, place_model, prepare, print_table, run, run_whyrec

ALL = "import sys, whyrec; whyrec.load(sys.argv[1]).recommend_all()"


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("parts", nargs="*", metavar="speed|factors", help="by default both")
    arguments.add_argument("--model", type=Path, help="a default fit of grocery, if there is one")
    arguments.add_argument("--rounds", type=int, default=3)
    given = arguments.parse_args()
    if "speed" in (given.parts or ["speed"]):
        speed(given.sets, given.model, given.rounds)
    if "factors" in (given.parts or ["factors"]):
        factors(prepare(given.sets, "retail") / "data")


def speed(sets: Path, given: Path | None, rounds: int) -> None:
    """Whole processes, in turns, with every user's top 10 and its reasons."""
    with TemporaryDirectory() as scratch:
        place_model(sets, "grocery", given, model := Path(scratch, "grocery.whyrec"))
        costs = [
            (run_whyrec("batch", model, "-o", Path(scratch, "lists.parquet")), run("-c", ALL, model))
            for _ in range(rounds)
        ]
    rows = []
    for measure in ("seconds", "processor_seconds"):
        batch, frame = (median(getattr(cost, measure) for cost in own) for own in zip(*costs, strict=True))
        rows.append([measure, f"{batch:.2f}", f"{frame:.2f}", f"{frame / batch:.2f}"])
    print_table(["", "whyrec batch", "recommend_all", "ratio"], rows)


def train(matrix: csr_matrix) -> Any:
    als = AlternatingLeastSquares(64, regularization=20, alpha=4, iterations=8, random_state=0)
    als.fit(matrix, show_progress=False)
    return als


def factors(data: Path) -> None:
    """Each way is fitted on the training part, and its lists are compared with the default blend's."""
    part = whyrec.training_part(data)
    pairs, asked = part.to_frame().select("user", "item").unique(), part.questions["user"]
    users, items = (pairs[side].unique().sort() for side in pairs.columns)
    places = tuple(ids.search_sorted(pairs[ids.name]).to_numpy() for ids in (users, items))
    als = train(matrix := csr_matrix((np.ones(len(pairs), np.float32), places)))
    rows = users.search_sorted(asked).to_numpy()
    top = als.recommend(rows, matrix[rows], N=20)[0]
    lists = {"implicit": pl.DataFrame({"user": np.repeat(asked, 20), "item": items.gather(top.ravel())})}
    trained: dict[str, Any] = {"factors": als, "item_ids": items}
    ways = {
        "its factors alone": trained | {"sources": ["own_factors"]},
        "trained, with demand": trained | {"sources": ["popular", "rising"]},
        "a function, with demand": {"factors": train, "sources": ["popular", "rising"]},
        "trained, in the blend": trained,
    }
    for name, given in ways.items():
        log(f"Fitting {name}")
        lists[name] = whyrec.fit(**part.tables, **given).recommend_all(asked, explain="score")
    found = whyrec.evaluate(data, compare=lists).to_frame().filter(pl.col("role").is_in(["blend", "compared"]))
    columns = ["ndcg", "blend_lead", "blend_lead_low", "blend_lead_high"]
    print_table(["", *columns], [[row["name"], *(f"{row[name]:.4f}" for name in columns)] for row in found.to_dicts()])


if __name__ == "__main__":
    main()
