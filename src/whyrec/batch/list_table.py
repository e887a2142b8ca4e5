"""Plain lists as one table. Its rows are made where the lists are, and written as they come."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from whyrec.batch.export import Row, write_table
from whyrec.batch.workers import Runner, Work
from whyrec.ranking.engine import Engine
from whyrec.result import Result
from whyrec.runtime.parallel import Job

if TYPE_CHECKING:
    from whyrec.batch.holdback import Holdback

Lists = Work[Job, tuple[str, Result]]
COLUMNS = {"item": str, "title": str, "rank": int, "score": float, "reason": str}


def write_batch(
    runner: Runner, lists: Lists[Job], jobs: Sequence[Job], path: Path, key: str, holdback: "Holdback | None" = None
) -> Counter[str]:
    """`key` heads the column that says whose list it is. Returns the lists' notes, and how many had each."""
    notes, made = Counter[str](), runner.map(partial(as_rows, lists), jobs, "Writing lists")

    def rows() -> Iterator[Row]:
        for own_rows, own_notes in made:
            if holdback and own_rows and holdback.withholds(str(own_rows[0][0]), [str(row[1]) for row in own_rows]):
                continue
            notes.update(own_notes)
            yield from own_rows
        if holdback:  # before the list takes its place, so that none goes out without its assignments
            holdback.keep(path)

    write_table(path, {key: str, **COLUMNS}, rows())
    return notes


def as_rows(lists: Lists[Job], engine: Engine, jobs: Sequence[Job]) -> Iterator[tuple[list[Row], Sequence[str]]]:
    return ((_rows(name, result), result.notes) for name, result in lists(engine, jobs))


def _rows(name: str, result: Result) -> list[Row]:
    return [(name, pick.item, pick.title, pick.rank, pick.score, pick.reason) for pick in result]
