"""A plain batch as one table. Its rows are made where the lists are, and written as they come."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from whyrec.batch.checkpoint import Checkpoint
from whyrec.batch.export import Row, list_columns, list_rows, write_table
from whyrec.batch.workers import Work, share_out
from whyrec.model.model import Model
from whyrec.ranking.engine import Engine
from whyrec.result import Result
from whyrec.runtime.parallel import Job
from whyrec.runtime.progress import Progress


def write_batch(
    model: Model,
    lists: Work[Job, tuple[str, Result]],
    askers: Sequence[Job],
    path: Path,
    key: str,
    progress: Progress,
    checkpoint: Checkpoint | None,
) -> Counter[str]:
    """`key` heads the askers' column. Returns the lists' notes, and how many had each."""
    notes: Counter[str] = Counter()
    made = share_out(model.engine, model.workers, partial(_as_rows, lists), askers, checkpoint)

    def rows() -> Iterator[Row]:
        for done, (own_rows, own_notes) in enumerate(made):
            progress("Writing lists", done, len(askers))
            notes.update(own_notes)
            yield from own_rows

    write_table(path, list_columns(key), rows())
    return notes


def _as_rows(
    lists: Work[Job, tuple[str, Result]], engine: Engine, askers: Sequence[Job]
) -> Iterator[tuple[list[Row], Sequence[str]]]:
    return ((list_rows(asker, result), result.notes) for asker, result in lists(engine, askers))
