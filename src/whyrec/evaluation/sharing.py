"""A test's questions are answered as a batch is: in this process, or on the cluster in use."""

from collections.abc import Iterator, Sequence

from whyrec.batch.workers import Work, share_out
from whyrec.ranking.engine import Engine
from whyrec.runtime.parallel import Job, Outcome
from whyrec.runtime.progress import Progress


def each(
    task: str, engine: Engine, work: Work[Job, Outcome], jobs: Sequence[Job], progress: Progress
) -> Iterator[Outcome]:
    for done, outcome in enumerate(share_out(engine, 1, work, jobs)):
        progress(task, done, len(jobs))
        yield outcome
