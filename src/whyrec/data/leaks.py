"""Leave out the columns of the deals that a request cannot know, or could make no use of."""

from collections.abc import Callable

import polars as pl

from whyrec.data.config import DealsConfig, setting
from whyrec.data.giveaways import giveaway
from whyrec.data.infer.profile import Column
from whyrec.data.schema import name_key
from whyrec.data.table import Table
from whyrec.data.vocabulary import meanings, mentions, plain_words

_SLIPS = 0.05  # of deals, whose rows may disagree through careless entry
_MOST = 0.8
_NEARLY_ALL = 0.9
_FEWEST_DEALS = 20
_FEWEST_UNUSUAL_DEALS = 5


def leave_out_leaks(deals: Table, section: DealsConfig) -> None:
    if not section.detect_leaks:
        return
    frame = with_deal_ids(deals.frame)
    kept = {name_key(column) for column in section.keep_columns}

    def leave_out(heading: str, judge: Callable[[str], str | None]) -> None:
        judged = {column: judge(column) for column in deals.attributes if name_key(column) not in kept}
        if reasons := {column: reason for column, reason in judged.items() if reason}:
            deals.frame = deals.frame.drop(list(reasons))
            deals.attributes = {name: kind for name, kind in deals.attributes.items() if name not in reasons}
            listed = "; ".join(f"{column} ({reason})" for column, reason in reasons.items())
            deals.notes.append(
                f"Left out of deals, as {heading}: {listed}. To use any of them, name it as in "
                f"{setting('keep_columns', [*section.keep_columns, *reasons], 'deals')}."
            )

    leave_out("a request cannot know them", lambda column: _leak(frame, column))
    leave_out("of no use in a request", lambda column: _uselessness(frame, column, deals.attributes[column]))


def with_deal_ids(frame: pl.DataFrame) -> pl.DataFrame:
    """A row that names no deal is a deal of its own."""
    row = pl.int_range(pl.len(), dtype=pl.Int64)
    if "deal" not in frame.columns:
        return frame.with_columns(deal=row)
    return frame.with_columns(deal=(-pl.col("deal").rank("dense").cast(pl.Int64)).fill_null(row))


def is_named_as_late(column: str) -> bool:
    words = plain_words(column)
    is_amount = mentions(words, "late") and mentions(words, "figure") and not mentions(words, "forecast")
    is_reason = "reason" in meanings(column) and mentions(words, "late", "won", "lost", "late_reason")
    return is_amount or is_reason or mentions(words, "known_late")


def differs_within_deals(frame: pl.DataFrame, column: str) -> bool:
    filled = frame.select("deal", value=pl.col(column)).drop_nulls()
    shared = filled.group_by("deal").agg(rows=pl.len(), values=pl.col("value").n_unique())
    values = shared.filter(pl.col("rows") > 1)["values"]
    return int((values > 1).sum()) > _SLIPS * len(values)


def _leak(frame: pl.DataFrame, column: str) -> str | None:
    if differs_within_deals(frame, column):
        return "it differs among the rows of one deal"
    if _counts_rows(frame, column):
        return "it counts the rows of its deal"
    named = "its name says that it is settled during or after the deal" if is_named_as_late(column) else None
    return giveaway(frame, column) or named


def _counts_rows(frame: pl.DataFrame, column: str) -> bool:
    if not frame[column].dtype.is_numeric() or not frame[column].count():
        return False
    deals = frame.group_by("deal").agg(rows=pl.len(), value=pl.col(column).max()).drop_nulls()
    # A quantity that is mostly 1 matches deals that mostly have one row; the other deals tell.
    unusual = deals.filter(pl.col("rows") != deals["rows"].mode().min())
    return len(unusual) >= _FEWEST_UNUSUAL_DEALS and any(
        all(int((part["value"] + own == part["rows"]).sum()) >= _MOST * len(part) for part in (deals, unusual))
        for own in (0, 1)  # a count of rivals leaves out the row's own partner
    )


def _uselessness(frame: pl.DataFrame, column: str, kind: str) -> str | None:
    if kind == "list":
        return None
    distinct = frame[column].drop_nulls().unique().sort()
    if Column(distinct, distinct).has_dates:
        return "it is a date other than the deal's time"
    deals = frame.drop_nulls(column)["deal"].n_unique()
    if kind == "category" and deals >= _FEWEST_DEALS and len(distinct) >= _NEARLY_ALL * deals:
        return "nearly every deal has a value of its own"
    return None
