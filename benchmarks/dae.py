"""The DAE models: how far their reasons agree with LIME's, and what their dial trades for variety on two networks."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import whyrec
from benchmarks import common
from benchmarks.diversity import questions_of, slowdown
from whyrec.explain.pieces import Pieces
from whyrec.explain.styles.dae import of_features, of_history
from whyrec.explain.surrogate import lime
from whyrec.neural.dae import latest_entries
from whyrec.neural.dae_settings import DaeSettings
from whyrec.runtime.arrays import largest
from whyrec.runtime.parallel import single_threaded_blas
from whyrec.training.dae import with_dae
from whyrec.validation.variety import exposure, list_distance

TOP = 10
FEWEST_PIECES = 40
BLEND = ["popular", "bought_together", "similar_items", "demographic"]
SCORERS = {
    "blend, afterwards": {"sources": BLEND, "dae": "blend"},
    "relevance, jointly": {"sources": ["relevance"], "dae": "joint", "blend": "equal"},  # one source needs no weights
}
NETWORKS = ("relevance", "din")
SETTINGS = (0, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1)


@dataclass(frozen=True)
class NetworkPieces(Pieces):
    """LIME sees the network's own probability, as in the paper, and scores the listed items alone."""

    def scores(self, kept: np.ndarray, items: np.ndarray) -> np.ndarray:
        return self.engine.sources["relevance"].probabilities(self._askers(kept), items)


def pieces_of(model: whyrec.Model, user: str) -> Pieces:
    """A network reads only the latest items. The rest are cut, or they would move up as LIME takes others out."""
    engine, ranking = model.engine, model.engine.rank(whyrec.Query(user=user, k=TOP))
    asker, known, kind = ranking.request.block, engine.corpus.users.attributes, Pieces
    if "relevance" in engine.sources:
        entries, strengths = latest_entries(asker.histories, engine.sources["relevance"].settings.history)
        asker = replace(
            asker,
            histories=asker.histories.subsets(
                np.isin(np.arange(len(asker.histories.item)), entries[strengths != 0])[None]
            ),
        )
        ranking, kind = replace(ranking, request=replace(ranking.request, block=asker)), NetworkPieces
    fields = tuple(sorted({known.field_of(feature) for feature in asker.features.indices}))
    return kind(engine, ranking, np.arange(len(asker.histories.item)), fields)


def by_dae(pieces: Pieces) -> np.ndarray:
    """Picks × pieces."""
    engine, ranking = pieces.engine, pieces.ranking
    given = engine.blend.dials["dae"], engine.corpus, ranking.request.block, ranking.listed
    features, lifts = of_features(*given)
    fields = np.array([engine.corpus.users.attributes.field_of(feature) for feature in features])
    return np.vstack([of_history(*given), *(lifts[fields == field].sum(axis=0) for field in pieces.fields)]).T


def by_lime(pieces: Pieces, samples: int) -> np.ndarray:
    """Picks × pieces. One set of variants serves all the picks."""
    found = lime(lambda kept: pieces.scores(kept, pieces.ranking.listed), len(pieces), samples=samples, most=None)
    return np.array([surrogate.weights for surrogate in found])


def overlap(ours: np.ndarray, theirs: np.ndarray) -> tuple[float, float]:
    """The share of our top ten among LIME's ten largest positive weights, and what ten at random would get."""
    positive = [at for at in largest(theirs, TOP) if theirs[at] > 0]
    return np.isin(largest(ours, TOP), positive).sum() / TOP, len(positive) / len(theirs)


def agreement(model: whyrec.Model, users: int, samples: int, seed: int = 0) -> list[str]:
    rows, sizes, seconds = [], [], np.zeros(2)
    for user in np.random.default_rng(seed).permutation(model.users).tolist():
        if len(rows) == users:
            break
        if len(pieces := pieces_of(model, user)) < FEWEST_PIECES:
            continue
        started = time.process_time()
        ours, between = by_dae(pieces), time.process_time()
        theirs = by_lime(pieces, samples)
        seconds += between - started, time.process_time() - between
        rows.append(np.mean([overlap(*pair) for pair in zip(ours, theirs, strict=True)], axis=0))
        sizes.append(len(pieces))
    agreed, chance = np.array(rows).T
    margin = 1.96 * agreed.std(ddof=1) / len(agreed) ** 0.5
    speed = f"{float(f'{seconds[1] / seconds[0]:.2g}'):,.0f}×"
    return [f"{np.median(sizes):.0f}", f"{agreed.mean():.2f} ± {margin:.2f}", f"{chance.mean():.2f}", speed]


def grocery(folder: Path, items: int) -> dict[str, pl.DataFrame]:
    """The products with the most buyers, and everyone who bought them."""
    events, users = (pl.read_csv(folder / "data" / f"{name}.csv", infer_schema=False) for name in ("events", "users"))
    buyers = events.group_by("item").agg(pl.col("user").n_unique()).sort(["user", "item"], descending=True)
    return {"events": events.join(buyers.head(items), on="item", how="semi"), "users": users}


def curve(model: whyrec.Model, folder: Path) -> list[list[str]]:
    truth = pl.read_csv(folder / "truth.csv", infer_schema=False)
    truth, ids = truth.filter(pl.col("user").is_in(model.users)), np.array(model.items)
    lists, hits = [[] for _ in SETTINGS], np.zeros(len(SETTINGS))
    for user, wanted in truth.group_by("user").agg("item").iter_rows():
        turned = model.engine.dialled(whyrec.Query(user=user, k=TOP), [("dae", setting) for setting in SETTINGS])
        for at, ranking in enumerate(turned):
            lists[at].append(ranking.listed)
            hits[at] += not set(ids[ranking.listed]).isdisjoint(wanted)
    shown, count = [exposure(own, len(ids)) for own in lists], len(lists[0])
    distinct = [np.count_nonzero(own) for own in shown]
    return [
        [
            f"{setting:g}",
            f"{hits[at] / count:.3f} ({hits[at] / hits[0] - 1:+.0%})",
            f"{distinct[at]:,} ({distinct[at] / distinct[0]:.1f}×)",
            f"{list_distance(shown[at], count, TOP):.3f}",
        ]
        for at, setting in enumerate(SETTINGS)
    ]


def overhead(sets: Path, models: Path | None) -> str:
    """The time of a request depends on the models' size and not on what they learned, so they train only briefly."""
    folder = common.prepare(sets, "retail")
    model = kept_or_fitted(models, "retail", partial(whyrec.fit, folder / "data"))
    model = replace(model, engine=with_dae(model.engine, "blend", DaeSettings(samples=200, epochs=1)))
    questions = questions_of(folder, model)[:50]
    with single_threaded_blas():
        slower = [slowdown(model, questions, explain, "dae") for explain in ("short", "score")]
    return f"retail: the dial adds {slower[0]:.1%} to a request, and {slower[1]:.1%} to one for scores alone."


def kept_or_fitted(folder: Path | None, name: str, fit: Callable[[], whyrec.Model]) -> whyrec.Model:
    path = folder and folder / f"{name.replace(', ', '-')}.whyrec"
    if path and path.is_file():
        return whyrec.load(path)
    common.log(f"Fitting {name}")
    model = fit()
    if path:
        model.save(path)
    return model


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--only", choices=("agreement", "dial", "overhead"))
    parser.add_argument("--items", type=int, default=1000, help="how many of grocery's products to keep")
    parser.add_argument("--users", type=int, default=20, help="how many users' lists to explain")
    parser.add_argument("--samples", type=int, default=5000, help="LIME's variants of each request")
    parser.add_argument("--task", choices=common.TASKS, default="movies", help="for the dial")
    parser.add_argument("--models", type=Path, help="a folder that keeps the fitted models between runs")
    given = parser.parse_args()
    if given.only in (None, "agreement"):
        tables, rows = grocery(common.prepare(given.sets, "grocery"), given.items), []
        for name, config in SCORERS.items():
            model = kept_or_fitted(given.models, f"{given.items}, {name}", partial(whyrec.fit, **tables, **config))
            with single_threaded_blas():
                rows.append([name, *agreement(model, given.users, given.samples)])
            common.log(", ".join(rows[-1]))
        common.print_table(("scorer and training", "median pieces", "agreement", "chance", "speed over LIME"), rows)
    if given.only in (None, "dial"):
        folder, rows = common.prepare(given.sets, given.task), []
        holdout = "tail" if given.task == "movies" else None
        for name in NETWORKS:
            fit = partial(whyrec.fit, folder / "data", sources=[name], dae="joint", holdout=holdout)
            model = kept_or_fitted(given.models, f"{given.task}, {name}", fit)
            with single_threaded_blas():
                rows += [[name, *row] for row in curve(model, folder)]
            common.log("\n".join(", ".join(row) for row in rows[-len(SETTINGS) :]))
        common.print_table(("network", "diversity", "hit ratio", "distinct items", "list distance"), rows)
    if given.only in (None, "overhead"):
        print(overhead(given.sets, given.models))


if __name__ == "__main__":
    main()
