"""The candidates among which a validation set's right answers are to be found, and each source's scores for them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from whyrec.corpus.histories import Histories
from whyrec.ranking.combine import Scale
from whyrec.ranking.resolve import known_users
from whyrec.runtime.arrays import Floats, Ints, scramble
from whyrec.runtime.parallel import Outcome, run_all, spans
from whyrec.runtime.softmax import SoftmaxLoss
from whyrec.sources.base import AnySource
from whyrec.sources.block import RequestBlock
from whyrec.sources.evidence import Pairs
from whyrec.sources.strongest_links import best_of_rows
from whyrec.training.validation_sets import FEWEST_QUESTIONS, ValidationSet

EACH_SOURCE = 60  # each source's best, which together are a question's candidates
CELLS_AT_ONCE = 4_000_000
PROBES = 32


def scale_of(source: AnySource, knee: float = 1.0) -> Scale:
    """The floor is half the usual rms of the source's scores for a history of one item."""
    corpus = source.corpus
    if source.scaling != "spread" or source.reads in ("nothing", "needs") or not len(corpus.taker_entries):
        return Scale(source.scaling, 0.0, knee)
    entries = np.sort(corpus.taker_entries[(scramble(np.arange(PROBES)) * len(corpus.taker_entries)).astype(int)])
    single = Histories.stated(corpus.histories.item[entries], np.ones(PROBES), np.zeros(PROBES))
    block = known_users(corpus, corpus.histories.row[entries])
    rms = source.prepare(replace(block, histories=replace(single, starts=np.arange(PROBES + 1)))).rms()
    return Scale("spread", float(f"{np.median(rms[rms > 0]) / 2:.4g}") if rms.any() else 0.0, knee)


@dataclass(frozen=True)
class Candidates:
    """For each question with a right answer among them, the candidates that the sources put forward."""

    block: RequestBlock
    items: Ints
    loss: SoftmaxLoss

    def standard_scores(self, source: AnySource, scale: Scale) -> Floats:
        """By candidate, the source's score in the units of its scale."""
        starts = self.loss.starts
        size = len(source.corpus.items)

        def gather(span: tuple[int, int]) -> Floats:
            evidence, own = source.prepare(self.block.take(np.arange(*span))), starts[span[0] : span[1] + 1]
            scores = evidence.scores(Pairs.of(np.split(self.items[own[0] : own[-1]], own[1:-1] - own[0]), size))
            factors = np.broadcast_to(
                np.array(scale.standard(evidence, evidence.rms().tolist()), np.float32), len(own) - 1
            )
            standard: Floats = scores * np.repeat(factors, np.diff(own))
            return standard

        return np.concatenate(_in_batches(gather, self.block, size))


def candidates_of(held_out: ValidationSet, sources: Mapping[str, AnySource]) -> Candidates | None:
    """Each source's best or, for a reorder, all that the user has. None if they hold too few right answers."""
    size, had, own = len(held_out.corpus.items), held_out.had, held_out.block.histories
    if held_out.block.offer == "reorders":
        return _answerable(held_out, own.row[own.taken], own.item[own.taken])
    seated = [held_out.seat(source) for source in sources.values()]

    def candidates(span: tuple[int, int]) -> tuple[Ints, Ints]:
        block = held_out.block.take(np.arange(*span))
        past = block.histories if had is None else had.take(np.arange(*span))
        allowed = np.tile(held_out.pool, (len(block), 1))
        if not block.needs:  # a request may go to a partner that the asker already knows
            allowed[past.row[past.held], past.item[past.held]] = False
        chosen = np.zeros_like(allowed)
        for source in seated:
            best_of_rows(source.score(block), allowed, EACH_SOURCE, chosen)
        rows, items = np.divmod(np.flatnonzero(chosen), size)
        return rows + span[0], items

    rows, items = (np.concatenate(side) for side in zip(*_in_batches(candidates, held_out.block, size), strict=True))
    return _answerable(held_out, rows, items)


def _answerable(held_out: ValidationSet, rows: Ints, items: Ints) -> Candidates | None:
    """`rows` and `items` are the candidates, in order of question."""
    if not len(rows):
        return None
    right = held_out.answers[rows, items]
    found = np.bincount(rows, right, len(held_out.block))
    kept, answered = found[rows] > 0, np.flatnonzero(found)
    if len(answered) < FEWEST_QUESTIONS // 2:
        return None
    starts = np.append(np.searchsorted(rows[kept], answered), kept.sum())
    # Someone with many right answers counts for more, but far from in proportion.
    worth = found / np.diff(held_out.answers.indptr).clip(1) ** 0.5
    targets = (right * (worth / worth[answered].mean() / found.clip(1))[rows])[kept]
    return Candidates(held_out.block.take(answered), items[kept], SoftmaxLoss(starts, targets.astype(np.float32)))


def _in_batches(work: Callable[[tuple[int, int]], Outcome], block: RequestBlock, items: int) -> list[Outcome]:
    batches = spans(len(block), min(max(CELLS_AT_ONCE // items, 8), 256))
    # Requests are scored one by one in Python, where threads would only queue for the GIL.
    return [work(span) for span in batches] if block.needs else run_all(work, batches)
