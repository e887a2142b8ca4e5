"""Congestion-aware ranking: expected matches in a simulated market, and its price on real highway bids."""

from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

import whyrec
from benchmarks import common
from benchmarks.data_sets import texts
from benchmarks.scoring import by_user
from whyrec.ranking.congestion import equilibrium
from whyrec.runtime.arrays import Floats

ASKERS, PARTNERS, MARKETS, CROWDING = 150, 100, 10, 0.5
# The figures reported for Tomita and others (2023). The market below is our reconstruction of theirs.
PUBLISHED = {"the asker's liking": 106.45, "the product of both likings": 129.82, "equilibrium": 152.39}
TOLERANCE = 0.01
CONGESTION = (0, 0.1, 0.25, 0.5, 1)
NEEDS = ("county", "work", "main_work", "size")


def likings(dice: np.random.Generator, judges: int, judged: int) -> Floats:
    """Part private taste, part a popularity on which everyone agrees."""
    return (1 - CROWDING) * dice.random((judges, judged)) + CROWDING * np.linspace(1, 0, judged)


def expected_matches(scores: Floats, wants: Floats, wanted: Floats) -> float:
    """All are askers × partners. Each side looks at place k of its list with a chance of 1/k."""
    applies = wants / ((-scores).argsort(axis=1).argsort(axis=1) + 1)
    partners, attention = np.arange(PARTNERS), 1 / np.arange(1, ASKERS + 1)
    ahead = np.zeros((PARTNERS, ASKERS))  # the chance that so many better applicants came
    ahead[:, 0] = 1
    matches = 0.0
    for askers in (-wanted).argsort(axis=0):
        chance = applies[askers, partners]
        matches += float((chance * wanted[askers, partners]) @ (ahead @ attention))
        ahead += chance[:, None] * (np.roll(ahead, 1, axis=1) - ahead)
    return matches


def simulate(seed: int) -> list[float]:
    dice = np.random.default_rng(seed)
    wants, wanted = likings(dice, ASKERS, PARTNERS), likings(dice, PARTNERS, ASKERS).T
    affinity = np.exp((wants + wanted) / 2)
    rankings = (wants, wants * wanted, affinity * np.outer(*equilibrium(affinity)))
    return [expected_matches(scores, wants, wanted) for scores in rankings]


def report_market() -> bool:
    """Whether the published figures are reproduced."""
    ours = np.mean([simulate(seed) for seed in range(MARKETS)], axis=0)
    gaps = ours / list(PUBLISHED.values()) - 1
    rows = zip(PUBLISHED, PUBLISHED.values(), ours.round(2), (f"{gap:+.2%}" for gap in gaps), strict=True)
    common.print_table(("ranked by", "published", "here", "difference"), rows)
    return bool(np.abs(gaps).max() <= TOLERANCE)


def report_bids(sets: Path) -> None:
    folder = common.prepare(sets, "bids")
    common.log("Fitting bids")
    model, truth = whyrec.fit(folder / "data"), texts(folder / "truth.csv")
    requests = {
        row["request"]: {"needs": {name: row[name] for name in NEEDS if row[name]}}
        for row in texts(folder / "requests.csv").iter_rows(named=True)
    }
    rows = []
    for congestion in CONGESTION:
        answers = model.answer(requests, congestion=congestion, explain="score")
        picks = [(name, pick.item, pick.rank) for name, result in answers for pick in result]
        lists = pl.DataFrame(picks, schema=["user", "item", "rank"], orient="row")
        firsts = Counter(item for _, item, rank in picks if rank == 1)
        crowded = sum(count for _, count in firsts.most_common(3)) / firsts.total()
        ndcg = by_user(truth, lists)["ndcg"].mean()
        rows.append((congestion, f"{ndcg:.3f}", f"{crowded:.1%}", len(firsts), lists["item"].n_unique()))
    header = ("`congestion`", "NDCG@10", "first places of the top three firms", "firms first", "firms listed")
    common.print_table(header, rows)


def main() -> None:
    sets = common.parser(__doc__).parse_args().sets
    reproduced = report_market()
    print()
    report_bids(sets)
    if not reproduced:
        raise SystemExit(f"The simulated market is more than {TOLERANCE:.0%} from the published figures.")


if __name__ == "__main__":
    main()
