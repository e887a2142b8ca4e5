"""An evaluation as tables of text, for the terminal and the page alike."""

from collections.abc import Mapping
from dataclasses import dataclass

from whyrec.evaluation.results import Fidelity, Point, Ratings, Results, Row, Setup, Tradeoff, Wins
from whyrec.tabular import Cells, table_as_html
from whyrec.validation.bootstrap import Estimate

LABELS = {
    "ndcg": "NDCG",
    "hit_ratio": "hit",
    "precision": "prec.",
    "f1": "F1",
    "accuracy": "acc.",
    "mrr": "MRR",
    "map": "MAP",
    "distinct_items": "items",
    "list_distance": "distance",
    "gini": "Gini",
    "mae": "MAE",
    "rmse": "RMSE",
    "log_loss": "log loss",
    "brier": "Brier",
    "cdcg": "CDCG",
}


@dataclass(frozen=True)
class Table:
    header: list[str]
    groups: list[list[list[str]]]  # of rows, of cells; the first row is whyrec's own

    def to_html(self) -> str:
        rows = [row for group in self.groups for row in group]
        return table_as_html(Cells(dict.fromkeys(self.header, str), rows), len(rows))


def describe(setup: Setup) -> str:
    rows = "rows of deals" if setup.askers == "deals" else "events"
    scored = f"all {setup.eligible:,} {setup.askers}"
    if setup.scored < setup.eligible:
        scored = f"a random {setup.scored:,} (seed {setup.seed}) of the {setup.eligible:,} {setup.askers}"
    return (
        f"Held out: {setup.held_out}. Fitted on {setup.training_rows:,} {rows} and tested on "
        f"{setup.test_rows:,}. Scored {scored} with a right answer, on lists of {setup.k} from "
        f"{setup.catalogue:,} items."
    )


def _label(metric: str) -> str:
    return LABELS.get(metric, metric)


def _span(figure: Estimate, sign: str = "") -> str:
    return f"{figure.value:{sign}z.3f} ({figure.low:{sign}z.3f}, {figure.high:{sign}z.3f})"


def _by_role(rows: list[Row]) -> list[list[Row]]:
    """Rows that would only repeat the blend's are left to the verdict."""
    shown = [row for row in rows if not (row.role == "without" and row.same_as_blend)]
    groups = (
        [row for row in shown if row.role in roles]
        for roles in (("blend", "compared", "baseline"), ("alone",), ("without",))
    )
    return [group for group in groups if group]


def ranking_table(rows: list[Row], k: int) -> Table:
    others = [metric for metric in rows[0].ranking if metric != "ndcg"]

    def cells(row: Row) -> list[str]:
        lead = "" if row.role == "blend" else _span(row.blend_lead, "+")
        return [row.name, _span(row.ranking["ndcg"]), lead, *(f"{row.ranking[m].value:.3f}" for m in others)]

    header = ["", f"NDCG@{k} (95%)", "blend's lead (95%)", *map(_label, others)]
    return Table(header, [list(map(cells, group)) for group in _by_role(rows)])


def variety_table(evaluation: Results) -> Table:
    metrics = [metric for metric, value in evaluation.rows[0].variety.items() if value is not None]

    def cell(value: float | None) -> str:
        return "-" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.3f}"

    groups = [
        [[row.name, *(cell(row.variety[metric]) for metric in metrics)] for row in group]
        for group in _by_role(evaluation.rows)
        if group[0].role != "without"
    ]
    return Table(["", *map(_label, metrics)], groups)


def tradeoff_table(tradeoff: Tradeoff) -> Table:
    start = tradeoff.start

    def cells(name: str, point: Point) -> list[str]:
        change = f"{point.hit_ratio / start.hit_ratio - 1:+z.1%}" if start.hit_ratio else "-"
        items = f"{point.distinct_items:,}", f"{point.distinct_items / start.distinct_items:.2f}"
        return [name, f"{point.hit_ratio:.3f}", change, f"{point.ndcg:.3f}", *items, f"{point.list_distance:.3f}"]

    several = sum(curve.kind == "dial" for curve in tradeoff.curves) > 1
    groups = []
    for curve in tradeoff.curves:
        dial = f"{curve.name}, " * several + "diversity {:g}"
        label = dial if curve.kind == "dial" else f"{curve.name} above {{:.2f}}"
        groups.append([cells(label.format(point.setting), point) for point in curve.points])
    groups[0].insert(0, cells("diversity 0", start))
    return Table(["", "hit", "change", "NDCG", "items", "times", "distance"], groups)


def describe_tradeoff(tradeoff: Tradeoff, setup: Setup) -> str:
    return (
        f"What each setting of `diversity` costs and brings, in the lists of {tradeoff.askers:,} {setup.askers}. "
        "Items counts the distinct items listed, and distance is how much two lists differ. For comparison, three "
        "re-rankers reorder the items above a score: lowest score first (RPR), least taken first (RCC), or by how "
        "unusually well they suit the asker (5D)."
    )


def errors_table(errors: Mapping[str, Mapping[str, Estimate]]) -> Table:
    header = ["", *(f"{_label(metric)} (95%)" for metric in next(iter(errors.values())))]
    return Table(header, [[[name, *map(_span, own.values())] for name, own in errors.items()]])


def fidelity_table(fidelity: Fidelity, k: int) -> Table:
    table = errors_table(fidelity.explainers)
    return Table([label.replace("pos ", f"POS@{k} ") for label in table.header], table.groups)


def describe_fidelity(fidelity: Fidelity, setup: Setup) -> str:
    causes = f"{fidelity.named} items of the history" if fidelity.causes == "history" else "one field of the needs"
    sought = fidelity.counterfactuals
    sizes = f", taking out a median of {sought.median_size:g} (mean {sought.mean_size:.1f})" if sought.found else ""
    return (
        f"Each explainer names {causes}, for {fidelity.picks:,} picks of {fidelity.askers:,} {setup.askers}. "
        "Soundness is the share of those that really raise the score, completeness their share of the evidence, and "
        "insertion the share of the score that they give alone: higher is better. Without them, POS is the share of "
        "picks still listed, CDCG their discounted rank and deletion the share of the score left: lower is better. "
        f"A counterfactual was found for {sought.found} of {sought.tried} first picks{sizes}."
    )


def describe_ratings(ratings: Ratings) -> str:
    share = ratings.from_neighbours / ratings.count
    return (
        f"Errors on {ratings.count:,} held-out ratings; lower is better. {share:.0%} of the predictions came "
        "from neighbours, and the rest from damped means."
    )


def describe_wins(wins: Wins) -> str:
    return (
        f"Errors on {wins.count:,} held-out bids; lower is better. On average, a stated chance is "
        f"{100 * wins.calibration_error:.1f} points from the share that was won."
    )
