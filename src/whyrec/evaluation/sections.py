"""The parts of the report. Each function gives one, or None if the evaluation has nothing for it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from markupsafe import Markup

from whyrec.evaluation import charts, tables
from whyrec.evaluation.charts import Bar
from whyrec.evaluation.results import Point, Results
from whyrec.validation.bootstrap import Estimate

_COLOURS = {"blend": charts.ACCENT, "compared": charts.WARM, "baseline": charts.WARM, "alone": charts.MUTED}


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    table: tables.Table
    figures: Mapping[str, Markup] = field(default_factory=dict)  # by caption


def _bar(label: str, figure: Estimate, colour: str) -> Bar:
    return Bar(label, figure.value, figure.low, figure.high, colour)


def _figures(bars: Mapping[str, list[Bar]]) -> dict[str, Markup]:
    return {caption: charts.bars(caption, own) for caption, own in bars.items() if own}


def _error_bars(errors: Mapping[str, Mapping[str, Estimate]], metric: str) -> list[Bar]:
    return [
        _bar(name, own[metric], charts.MUTED if place else charts.ACCENT)
        for place, (name, own) in enumerate(errors.items())
    ]


def _accuracy(evaluation: Results) -> Section:
    levels = [
        _bar(row.name, row.ranking["ndcg"], _COLOURS[row.role]) for row in evaluation.rows if row.role in _COLOURS
    ]
    losses = [
        _bar(row.name, lead, charts.GOOD if lead.low > 0 else charts.BAD if lead.high < 0 else charts.MUTED)
        for row in evaluation.rows
        for lead in [row.blend_lead]
        if row.role == "without"
    ]
    text = (
        "NDCG is 1 when the right answers head every list, and 0 when no list has one. The blend's lead is "
        "its NDCG less the row's, on the same questions; an interval that includes 0 could be chance."
    )
    figures = _figures({f"NDCG@{evaluation.setup.k}": levels, "NDCG lost without each source": losses})
    return Section("Accuracy", text, tables.ranking_table(evaluation.rows, evaluation.setup.k), figures)


def _reorders(evaluation: Results) -> Section | None:
    if not (reorders := evaluation.reorders):
        return None
    k = evaluation.setup.k
    levels = [_bar(row.name, row.ranking["ndcg"], _COLOURS[row.role]) for row in reorders.rows]
    text = (
        f"Lists of each user's own items, for {reorders.scored:,} of the {reorders.eligible:,} users who took one "
        "again. These are easier to get right, so the figures do not compare with those above, which are for new items."
    )
    return Section(
        "Reorders", text, tables.ranking_table(reorders.rows, k), _figures({f"NDCG@{k} on reorders": levels})
    )


def _variety(evaluation: Results) -> Section:
    text = (
        "Items, distance and Gini compare the lists with each other; a lower Gini is a more even spread. "
        "Diversity looks within a list, novelty at how rare its items are, and surprise at how far they are "
        "from what the user liked."
    )
    return Section("Variety", text, tables.variety_table(evaluation))


def _up_to_peak(points: list[Point], measure: str) -> list[charts.Point]:
    """Pushed too far, a re-ranker loses variety again. Nobody would choose those points, and they crowd the chart."""
    values = [getattr(point, measure) for point in points]
    return [(values[at], points[at].hit_ratio) for at in range(values.index(max(values)) + 1)]


def _tradeoff(evaluation: Results) -> Section | None:
    if not (tradeoff := evaluation.tradeoff):
        return None
    names = {
        curve.name: f"diversity ({curve.name})" if curve.kind == "dial" else curve.name for curve in tradeoff.curves
    }
    dial = tradeoff.curves[0]
    marks = {names[dial.name]: ["0", *(f"{point.setting:g}" for point in dial.points)]} if dial.kind == "dial" else {}
    figures = {}
    for measure, label in (("distinct_items", "distinct items listed"), ("list_distance", "distance between lists")):
        series = {names[curve.name]: _up_to_peak([tradeoff.start, *curve.points], measure) for curve in tradeoff.curves}
        caption = f"Hit ratio against {label}"
        figures[caption] = charts.lines(caption, series, label, f"hit ratio at {evaluation.setup.k}", marks=marks)
    text = tables.describe_tradeoff(tradeoff, evaluation.setup)
    return Section("The diversity dial", text, tables.tradeoff_table(tradeoff), figures)


def _ratings(evaluation: Results) -> Section | None:
    if not (ratings := evaluation.ratings):
        return None
    figures = _figures({tables.LABELS[metric]: _error_bars(ratings.errors, metric) for metric in ("mae", "rmse")})
    return Section("Ratings", tables.describe_ratings(ratings), tables.errors_table(ratings.errors), figures)


def _wins(evaluation: Results) -> Section | None:
    if not (wins := evaluation.wins):
        return None
    points = [(one.predicted, one.observed) for one in wins.calibration]
    figures = {
        "Calibration": charts.calibration("Calibration", {"win_chance": points}),
        **_figures({"Log loss": _error_bars(wins.errors, "log_loss")}),
    }
    return Section("Chances of winning", tables.describe_wins(wins), tables.errors_table(wins.errors), figures)


def _purchases(evaluation: Results) -> Section | None:
    if not (purchases := evaluation.purchases):
        return None
    figures, rows = {}, []
    for name, tally in purchases.tallies.items():
        caption = f"Calibration for {name}"
        points = [(one.predicted, one.observed) for one in tally.calibration]
        figures[caption] = charts.calibration(caption, {name: points})
        counts = (tally.top_predicted, tally.top_actual, tally.predicted, tally.actual)
        rows.append([name, *(f"{count:,.0f}" for count in counts)])
    text = (
        f"What {purchases.users:,} users took in the {purchases.days:,} days after the cutoff, beside the chances "
        "stated for them on every item. Each point holds a tenth of the purchases predicted. A season that is "
        "busier than the one before lifts all the points above the dashed line."
    )
    header = ["", "top tenth: predicted", "actual", "all pairs: predicted", "actual"]
    return Section("Chances of purchase", text, tables.Table(header, [rows]), figures)


def _fidelity(evaluation: Results) -> Section | None:
    if not (fidelity := evaluation.fidelity):
        return None
    k = evaluation.setup.k
    captions = {"deletion": "Deletion (lower is better)", "pos": f"POS@{k} (lower is better)"}
    figures = _figures({caption: _error_bars(fidelity.explainers, metric) for metric, caption in captions.items()})
    text = tables.describe_fidelity(fidelity, evaluation.setup)
    return Section("Fidelity", text, tables.fidelity_table(fidelity, k), figures)


SECTIONS: list[Callable[[Results], Section | None]] = [
    _accuracy,
    _reorders,
    _variety,
    _tradeoff,
    _ratings,
    _wins,
    _purchases,
    _fidelity,
]


def sections_of(evaluation: Results) -> list[Section]:
    return [section for build in SECTIONS if (section := build(evaluation))]
