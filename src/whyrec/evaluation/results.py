"""What an evaluation found, as plain data."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from whyrec.evaluation.settings import SplitName
from whyrec.validation.bootstrap import Difference, Estimate
from whyrec.validation.forecasts import CalibrationBin

Role = Literal["blend", "compared", "baseline", "alone", "without"]


@dataclass(frozen=True)
class Setup:
    split: SplitName
    held_out: str
    k: int
    seed: int
    training_rows: int
    test_rows: int
    catalogue: int
    askers: Literal["users", "deals"]
    eligible: int  # with a right answer
    scored: int


@dataclass(frozen=True)
class Row:
    """One way of making lists."""

    name: str
    role: Role
    source: str | None
    ranking: dict[str, Estimate]
    variety: dict[str, int | float | None]  # None where there is nothing to measure
    blend_lead: Difference  # the blend's NDCG less this row's
    empty_lists: int
    same_as_blend: bool  # in every list


@dataclass(frozen=True)
class Reorders:
    eligible: int  # users who took again something that they had
    scored: int
    rows: list[Row]  # the blend, then their most frequent items


@dataclass(frozen=True)
class Ratings:
    count: int
    from_neighbours: int  # the rest fell back on means
    errors: dict[str, dict[str, Estimate]]  # by predictor, then by metric


@dataclass(frozen=True)
class Wins:
    count: int  # bids, won or lost
    errors: dict[str, dict[str, Estimate]]
    calibration: list[CalibrationBin]
    calibration_error: float


@dataclass(frozen=True)
class Tally:
    """Purchases predicted and made: among all pairs of a user and an item, and the tenth with the best chances."""

    predicted: float
    actual: int
    top_predicted: float
    top_actual: int
    calibration: list[CalibrationBin]


@dataclass(frozen=True)
class Purchases:
    days: int
    users: int
    tallies: dict[str, Tally]  # for new items, and for reorders


@dataclass(frozen=True)
class Counterfactuals:
    tried: int  # first picks
    found: int
    mean_size: float | None  # of those found
    median_size: float | None


@dataclass(frozen=True)
class Fidelity:
    causes: Literal["history", "needs"]  # what the explanations name
    named: int  # how many of them
    askers: int
    picks: int
    explainers: dict[str, dict[str, Estimate]]  # by explainer, then by metric
    counterfactuals: Counterfactuals


@dataclass(frozen=True)
class Point:
    setting: float  # of a dial; for a re-ranker, its threshold
    hit_ratio: float
    ndcg: float
    distinct_items: int
    list_distance: float


@dataclass(frozen=True)
class Curve:
    name: str
    kind: Literal["dial", "reranker"]
    points: list[Point]  # from the mildest to the strongest


@dataclass(frozen=True)
class Tradeoff:
    """What more varied lists cost in accuracy."""

    askers: int
    start: Point  # the blend as it is
    curves: list[Curve]


@dataclass(frozen=True, repr=False)
class Results:
    setup: Setup
    rows: list[Row]  # the blend first
    best_baseline: str  # the name of a row
    verdict: list[str]
    reorders: Reorders | None
    tradeoff: Tradeoff | None
    ratings: Ratings | None
    wins: Wins | None
    purchases: Purchases | None
    fidelity: Fidelity | None
    weights: dict[str, dict[str, float]]  # of the model that was tested
    notes: list[str]

    def row(self, name: str) -> Row:
        """One row of the table by its name, such as `blend`, `most popular`, `taste alone` or `without taste`."""
        return {row.name: row for row in self.rows}[name]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return asdict(self)
