"""Read which deals were won, and leave out those that are still open."""

import polars as pl

from whyrec.data.config import setting
from whyrec.data.schema import name_key
from whyrec.data.table import Table
from whyrec.data.values.cells import examples, to_ids
from whyrec.data.values.flags import to_flags
from whyrec.errors import DataError


def read_awards(table: Table) -> None:
    """Every row is a win, and a partner that won several lots of a tender won one deal, on the first lot's day."""
    table.frame = frame = table.frame.with_columns(won=True)
    table.notes.append(
        f"{table.origin} has no outcomes, and is read as a list of awards: every row is a win"
        + ", and a partner's lots of one tender count once" * ("deal" in frame.columns)
        + "."
    )
    if "deal" in frame.columns:
        is_later = pl.col("deal").is_not_null() & ~pl.struct("deal", "item").is_first_distinct()
        later = frame.with_row_index(" row").sort(frame.columns).filter(is_later)[" row"].sort()
        table.leave_out(pl.repeat(False, len(frame), eager=True).scatter(later, True), "another lot")


def read_outcomes(table: Table) -> None:
    column = table.columns["won"]
    for name in table.frame.columns:
        # Salesforce has IsWon false until a deal closes.
        if name_key(name) in ("isclosed", "closed") and (closed := to_flags(table.frame[name])).count():
            won = to_flags(table.frame["won"]).fill_null(False)
            table.leave_out(~closed & ~won, f"open deal ({name})")
    given = table.frame["won"]
    won = to_flags(given)
    undecided = to_ids(given.filter(won.is_null()).drop_nulls())
    by_map = f"under [{table.name}.maps] in whyrec.toml"
    if len(given) and not won.count():
        raise DataError(
            f"No deal in {table.origin} is won or lost: the column {column!r} holds {examples(given) or 'nothing'}. "
            f'Say which values mean "won" and "lost" {by_map}, or set '
            f"{setting('columns.won', 'another column', table.name)}."
        )
    if undecided.str.contains(r"^-?[\d.]+$").any() and given.filter(won.is_not_null()).str.contains(r"^-?\d").any():
        raise DataError(
            f"The column {column!r} of {table.origin} holds {examples(given)}, so 1 and 0 may not mean won and lost. "
            f'Say what each code means {by_map}, as in "{column}" = {{ 0 = "open", 1 = "won", 2 = "lost" }}.'
        )
    if given.has_nulls() and won.all() and undecided.is_empty():
        raise DataError(
            f"The column {column!r} of {table.origin} holds only {examples(given)} and empty cells, which could be "
            f'lost or open deals. Set "{column}" = {{ "" = "lost" }} {by_map}, or "open" in place of "lost".'
        )
    if len(undecided):
        table.notes.append(
            f"Deals marked like {examples(undecided)} count as open and were left out. "
            f'Map any that mean "won" or "lost" {by_map}. `whyrec batch --open-deals` lists partners for the rest.'
        )
    table.frame = table.frame.with_columns(won)
    table.leave_out(pl.col("won").is_null(), "open deal")
