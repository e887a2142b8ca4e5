"""Which models' batches may run in several processes."""

from collections.abc import Callable, Iterator, Sequence

from whyrec.parallel import Job, Outcome
from whyrec.ranking.engine import Engine
from whyrec.sources.registry import BUILT_IN


def share_out(engine: Engine, workers: int, work: Callable[[Job], Outcome], jobs: Sequence[Job]) -> Iterator[Outcome]:
    """`map`, for work that asks this engine. Outcomes are pickled, so the smaller they are the better."""
    from whyrec.forking import in_order

    # Remotes and other packages' sources may hold threads or connections, which a fork would break.
    forkable = all(type(source) in BUILT_IN for source in engine.sources.values())
    return in_order(work, jobs, workers if forkable else 1)
