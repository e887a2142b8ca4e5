"""A test's questions are answered as a batch is: in this process, or on the cluster in use."""

from collections.abc import Iterator, Sequence

from whyrec.model.workers import Work, share_out
from whyrec.parallel import Job, Outcome
from whyrec.progress import Progress
from whyrec.ranking.engine import Engine


def each(
    task: str, engine: Engine, work: Work[Job, Outcome], jobs: Sequence[Job], progress: Progress
) -> Iterator[Outcome]:
    for done, outcome in enumerate(share_out(engine, 1, work, jobs)):
        progress(task, done, len(jobs))
        yield outcome
