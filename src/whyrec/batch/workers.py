"""Who makes a batch's lists: this process, its forks or a cluster. Each takes a chunk of the jobs at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, starmap

from whyrec.batch.checkpoint import Checkpoint
from whyrec.errors import ClusterError, WhyrecError
from whyrec.ranking.engine import Engine
from whyrec.runtime.backend import Backend, backend
from whyrec.runtime.parallel import Job, Outcome, spans
from whyrec.runtime.progress import Progress, silent
from whyrec.sources.registry import BUILT_IN

Work = Callable[[Engine, Sequence[Job]], Iterable[Outcome]]
"""Gives one outcome for each job of a chunk. It may travel, so it is a module's function, or a `partial` of one."""

CHUNK = 64
FEWEST = 128  # jobs, for a fork to be worth starting


@dataclass(frozen=True)
class Runner:
    engine: Engine
    workers: int = 1
    progress: Progress = silent
    checkpoint: Checkpoint | None = None  # with one, outcomes must be plain JSON

    def map(self, work: Work[Job, Outcome], jobs: Sequence[Job], task: str = "Making lists") -> Iterator[Outcome]:
        """The outcomes in order, made only a little ahead of their reader."""
        team, remotes = backend(), self.engine.remotes
        if remotes and not team.is_local:
            raise ClusterError(
                f"The remote source {remotes[0]} is asked from this machine, so this model's lists cannot be made on "
                "a cluster. Make them without one."
            )
        chunks = partial(self._chunks, team, work, jobs)
        # A remote may answer otherwise by now, which no key could show.
        if self.checkpoint and len(jobs) > CHUNK and not remotes and (key := _key(self.engine, work, jobs)):
            return self._reported(task, len(jobs), self.checkpoint.step(key, len(jobs), chunks))
        return self._reported(task, len(jobs), chunks(0))

    def _reported(self, task: str, total: int, chunks: Iterable[Iterable[Outcome]]) -> Iterator[Outcome]:
        for done, outcome in enumerate(chain.from_iterable(chunks)):
            self.progress(task, done, total)
            yield outcome

    def _chunks(
        self, team: Backend, work: Work[Job, Outcome], jobs: Sequence[Job], done: int
    ) -> Iterator[Iterable[Outcome]]:
        from whyrec.runtime.forking import in_order

        bound, left = partial(work, self.engine), spans(len(jobs), CHUNK)[done:]
        # Remotes and other packages' sources may hold threads or connections, which a fork would break.
        forkable = all(type(source) in BUILT_IN for source in self.engine.sources.values())
        workers = min(self.workers if forkable else 1, (len(jobs) - done * CHUNK) // FEWEST)
        if not team.is_local and left:
            kept = team.keep(bound)
            return starmap(_ending_in, team.starmap(_attempt, ((kept, jobs[slice(*span)]) for span in left)))
        if workers > 1:
            return starmap(_ending_in, in_order(lambda span: _attempt(bound, jobs[slice(*span)]), left, workers))
        return (bound(jobs[slice(*span)]) for span in left)


def _attempt(
    work: Callable[[Sequence[Job]], Iterable[Outcome]], chunk: Sequence[Job]
) -> tuple[list[Outcome], WhyrecError | None]:
    """What came before a mistake still counts, as it would in one process."""
    outcomes = []
    try:
        for outcome in work(chunk):
            outcomes.append(outcome)
    except WhyrecError as error:
        return outcomes, error
    return outcomes, None


def _ending_in(outcomes: list[Outcome], mistake: WhyrecError | None) -> Iterator[Outcome]:
    yield from outcomes
    if mistake:
        raise mistake


def _key(engine: Engine, work: object, jobs: Sequence[object]) -> str | None:
    """Of all that decides the outcomes. The engine stands for the model's file, which may have been replaced since."""
    from importlib.metadata import entry_points, version

    from whyrec.runtime.contents import fingerprint
    from whyrec.runtime.release import release

    added = {point.name: point.dist and point.dist.version for point in entry_points(group="whyrec.sources")}
    return fingerprint((release(), version("numpy"), version("scipy"), added, CHUNK, engine, work, jobs))
