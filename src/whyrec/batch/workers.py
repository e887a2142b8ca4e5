"""Who makes a batch's lists: this process, its forks or a cluster. Each takes a chunk of the jobs at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from whyrec.errors import ClusterError, WhyrecError
from whyrec.ranking.engine import Engine
from whyrec.runtime.backend import Backend, backend
from whyrec.runtime.parallel import Job, Outcome, spans
from whyrec.sources.registry import BUILT_IN
from whyrec.training.remotes import remotes_of

if TYPE_CHECKING:
    from whyrec.batch.checkpoint import Checkpoint

Work = Callable[[Engine, Sequence[Job]], Iterable[Outcome]]
"""Gives one outcome for each job of a chunk. It may travel, so it is a module's function, or a `partial` of one."""

CHUNK = 64
FEWEST = 128  # jobs, for a fork to be worth starting


def share_out(
    engine: Engine,
    workers: int,
    work: Work[Job, Outcome],
    jobs: Sequence[Job],
    checkpoint: "Checkpoint | None" = None,
) -> Iterator[Outcome]:
    """The outcomes in order, made only a little ahead of their reader. For a checkpoint they must be plain JSON."""
    team, remotes = backend(), list(remotes_of(engine))
    if remotes and not team.is_local:
        raise ClusterError(
            f"The remote source {remotes[0]} is asked from this machine, so this model's lists cannot be made on a "
            "cluster. Make them without one."
        )
    # Remotes and other packages' sources may hold threads or connections, which a fork would break.
    forkable = all(type(source) in BUILT_IN for source in engine.sources.values())
    chunks = partial(_chunks, team, workers if forkable else 1, partial(work, engine), jobs)
    # A remote may answer otherwise by now, which no key could show.
    if checkpoint and len(jobs) > CHUNK and not remotes and (key := _key(engine, work, jobs)):
        return chain.from_iterable(checkpoint.step(key, len(jobs), lambda done: map(list, chunks(done))))
    return (outcome for chunk in chunks(0) for outcome in chunk)


def _chunks(
    team: Backend, workers: int, work: Callable[[Sequence[Job]], Iterable[Outcome]], jobs: Sequence[Job], skipped: int
) -> Iterator[Iterable[Outcome]]:
    from whyrec.runtime.forking import in_order

    left = spans(len(jobs), CHUNK)[skipped:]
    workers = min(workers, (len(jobs) - skipped * CHUNK) // FEWEST)
    if not team.is_local and left:
        kept = team.keep(work)
        attempts = team.starmap(_attempt, ((kept, jobs[first:last]) for first, last in left))
    elif workers > 1:
        attempts = in_order(lambda span: _attempt(work, jobs[slice(*span)]), left, workers)
    else:
        yield from (work(jobs[first:last]) for first, last in left)
        return
    for outcomes, mistake in attempts:
        yield _ending_in(outcomes, mistake)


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
