"""Judge whether a column of the deals all but gives their outcome."""

import polars as pl

from whyrec.data.values.cells import to_text

_FEWEST_OF_EACH = 15  # with fewer wins or losses, a perfect split may be luck
_NEAR_CERTAIN = 0.95  # accuracy, with wins and losses weighing the same
_FEWEST_EXPECTED = 10
_STRAY_SHARE = 0.03


def giveaway(deals: pl.DataFrame, column: str) -> str | None:
    """How the column gives the outcome, or None. `deals` has an id in every row of `deal`."""
    values = deals[column] if deals[column].dtype.is_numeric() else to_text(deals[column])
    # Rows of one deal are one witness, or a deal's own id would seem to predict its other rows.
    rows = deals.select("deal", "won", value=values).unique()
    wins = int(rows["won"].sum())
    if min(wins, len(rows) - wins) < _FEWEST_OF_EACH:
        return None
    if outcome := _filled_only_when(rows):
        return f"it is filled almost only when a deal is {outcome}"
    if _accuracy_by_value(rows.with_columns(pl.col("value").is_null())) >= _NEAR_CERTAIN:
        return "whether it is empty all but gives the outcome"
    accuracy = _accuracy_by_value(rows)
    if values.dtype.is_numeric() and not _are_row_numbers(values):
        accuracy = max(accuracy, _accuracy_by_threshold(rows))
    return "its values all but give the outcome" if accuracy >= _NEAR_CERTAIN else None


def _filled_only_when(rows: pl.DataFrame) -> str | None:
    """A loss reason gives the outcome even if most losses lack one."""
    filled = rows.drop_nulls("value")["won"]
    for outcome, won in (("won", True), ("lost", False)):
        expected = len(filled) * int((rows["won"] != won).sum()) / len(rows)
        if expected >= _FEWEST_EXPECTED and int((filled != won).sum()) <= _STRAY_SHARE * expected:
            return outcome
    return None


def _accuracy_by_value(rows: pl.DataFrame) -> float:
    """Each row is guessed from the other rows with its value, so a value seen once proves nothing."""
    wins, losses = pl.col("wins"), pl.col("losses")
    counts = rows.group_by("value").agg(
        wins=pl.col("won").sum().cast(pl.Float64), losses=(~pl.col("won")).sum().cast(pl.Float64)
    )

    def recall(own: pl.Expr, other: pl.Expr) -> pl.Expr:
        lead = (own - 1) / own.sum() - other / other.sum()
        return (own * (lead.sign() + 1) / 2).sum() / own.sum()

    return float(counts.select((recall(wins, losses) + recall(losses, wins)) / 2).item())


def _accuracy_by_threshold(rows: pl.DataFrame) -> float:
    counts = rows.group_by("value").agg(wins=pl.col("won").sum(), losses=(~pl.col("won")).sum())
    wins, losses = (pl.col(name).cum_sum() / pl.col(name).sum() for name in ("wins", "losses"))
    return float(counts.sort("value").select(0.5 + (wins - losses).abs().max() / 2).item())


def _are_row_numbers(values: pl.Series) -> bool:
    """These follow the outcome in any export that is sorted by it."""
    return values.n_unique() == len(values) and bool((values.sort().diff().drop_nulls() == 1).all())
