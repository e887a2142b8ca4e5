"""Tell an export that was cut short from one that is smaller for a good reason."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from whyrec.corpus.corpus import Corpus
from whyrec.data.reading import Reading
from whyrec.feedback import Connection, Erasure, Feedback, Interaction
from whyrec.model.model import Model

_KEPT = {"events": 0.8, "deals": 0.8}  # the least share of its rows that a table must keep
_OTHERS_KEPT = 0.5  # catalogues and lists of customers are pruned now and then
_SHARED = 0.5  # with this share of its records in the old model, the data is the same
_REPEATED = 1.5
_KEY = ["who", "item"]
_SHRINKING = 10  # a window may lose this many days at its start for each day that it gains


def falls(old: Model, reading: Reading, new: Corpus, feedback: Sequence[Feedback]) -> list[str]:
    """Such as `events fell from 7,705 rows to 199`; none for other data, or for a window that has moved on."""
    found = _fallen_tables(old, reading)
    if not found:
        return []
    before, after = _records(old.engine.corpus), _records(new)
    pairs = [(own.user, own.item) for own in feedback if isinstance(own, Interaction | Connection)]
    fed = pl.DataFrame(pairs, {"who": pl.String, "item": pl.String}, orient="row")
    exported = after.join(fed, on=fed.columns, how="anti")
    if _share(exported, before) < _SHARED or _has_moved_on(old.engine.corpus, new, before, after):
        return []
    return found


def share_lost(old: Model, new: Corpus, feedback: Sequence[Feedback]) -> float:
    """Of the old model's records, those that the new data lacks, and not because of an erasure or a rolling window."""
    before = _records(old.engine.corpus)
    if _is_window(old.engine.corpus, new):
        before = before.filter(pl.col("time") > new.period[0])
    lost = before.join(_records(new), on=_KEY, how="anti")["who"]
    if lost.len() and (erasures := [own for own in feedback if isinstance(own, Erasure)]):
        lost = lost.filter(~lost.is_in(list(old.with_feedback(erasures).engine.overlay.erased)))
    return lost.len() / max(before.height, 1)


def repeats(old: Model, reading: Reading, new: Corpus) -> list[str]:
    """Far more rows of the same records over the same days: an export that was appended to the last, or a bad join."""
    before, rows = old.engine.corpus, {table.table: table.rows_kept for table in reading.tables}
    days = (np.ptp(new.period) or 1) / (np.ptp(before.period) or 1)
    grown = [
        f"{table.table} grew from {table.rows_kept:,} rows to {rows[table.table]:,}, with few new records"
        for table in old.report.reading.tables
        if table.table in _KEPT and rows.get(table.table, 0) > _REPEATED * max(days, 1) * table.rows_kept
    ]
    return grown if grown and _records(new).n_unique(_KEY) < 1.1 * _records(before).n_unique(_KEY) else []


def _fallen_tables(old: Model, new: Reading) -> list[str]:
    """Fewer rows read and fewer kept, since new settings lower only the second, and a cleaner export the first."""
    now, found = {table.table: table for table in new.tables}, []
    for table in old.report.reading.tables:
        own, least = now.get(table.table), _KEPT.get(table.table, _OTHERS_KEPT)
        if own is None and table.table not in _KEPT:
            continue
        read, kept = (own.rows_read, own.rows_kept) if own else (0, 0)
        if read < least * table.rows_read and kept < least * table.rows_kept:
            found.append(f"{table.table} fell from {table.rows_read:,} rows to {read:,}")
    return found


def _records(corpus: Corpus) -> pl.DataFrame:
    """Each user's items, and each partner's deals. A deal goes by its time, since it may name no user."""
    users, items = (pl.Series(entities.ids, dtype=pl.String) for entities in (corpus.users, corpus.items))
    past, deals = corpus.histories, corpus.deals
    takings = {"who": users.gather(past.row), "item": items.gather(past.item), "time": past.last.astype(np.float64)}
    times = pl.Series(deals.time, dtype=pl.Float64)
    pursuits = {"who": times.cast(pl.String), "item": items.gather(deals.partner), "time": times}
    return pl.concat([pl.DataFrame(takings), pl.DataFrame(pursuits)])


def _share(records: pl.DataFrame, others: pl.DataFrame) -> float:
    """Of `records`, those that `others` has too. All of none."""
    return records.join(others, on=_KEY, how="semi").height / records.height if records.height else 1.0


def _has_moved_on(old: Corpus, new: Corpus, before: pl.DataFrame, after: pl.DataFrame) -> bool:
    """It starts and ends later, and lacks little of the period that both cover."""
    return _is_window(old, new) and _share(before.filter(pl.col("time") > new.period[0]), after) >= _KEPT["events"]


def _is_window(old: Corpus, new: Corpus) -> bool:
    lost, gained = np.subtract(new.period, old.period)
    return bool(0 < lost <= _SHRINKING * gained)
