"""What to take next, in order: each step is the best item once the earlier ones are in the history."""

from dataclasses import replace

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.histories import Histories
from whyrec.errors import QueryError
from whyrec.packages.package import Package, Part
from whyrec.packages.package_queries import SequenceQuery
from whyrec.packages.packer import Packer
from whyrec.ranking.engine import Engine
from whyrec.ranking.resolve import Request
from whyrec.runtime.arrays import largest


def sequence(engine: Engine, query: SequenceQuery) -> Package:
    if query.similar_to is not None:
        raise QueryError("A sequence is for someone. To start from an item, give it as the history.")
    corpus, packer, taken, parts = engine.corpus, Packer(engine, query), list[int](), list[Part]()
    while (item := _next(packer, taken)) is not None:
        (part,) = packer.parts([item], [f"After {parts[-1].title}" if parts else "First"], len(parts) + 1)
        parts.append(part)
        taken.append(item)
        packer.caps.count(item, 1)
        if len(taken) == query.steps:
            break
        known = len(packer.notes)
        packer.go_by(engine.rank(_after(corpus, packer.ranking.request, item, len(taken))))
        # A pin that has had its step is no longer listed, which needs no note.
        packer.notes[known:] = [note for note in packer.notes[known:] if " is pinned, " not in note]
    else:
        left, supported = ~np.isin(np.arange(len(corpus.items)), taken), packer.ranking.supported
        further = ("items with no evidence in their favour", ~supported), ("items past a cap", supported)
        why_short = f" Left out: {causes}." if (causes := packer.removed(left, *further)) else ""
        if not parts:
            return packer.none(f"There is no sequence, as no item can come first.{why_short}")
        packer.notes.append(f"The sequence has {len(parts)} of the {query.steps} steps asked for.{why_short}")
    text = "One step." if len(parts) == 1 else f"{len(parts)} steps, each the best once those before it are taken."
    return Package(text, tuple(parts), tuple(packer.notes))


def _next(packer: Packer, taken: list[int]) -> int | None:
    eligible = packer.ranking.supported & packer.allowed
    eligible[taken] = False
    items = np.flatnonzero(eligible)
    best_first = items[largest(packer.ranking.scores[items], len(items) if packer.caps.caps else 1)]
    return next(filter(packer.caps.admit, best_first.tolist()), None)


def _after(corpus: Corpus, request: Request, item: int, number: int) -> Request:
    """The request once the item is the latest in its history. A sensitive one is never evidence."""
    if corpus.sensitive[item]:
        return request
    past = request.block.histories
    step = Histories.stated(np.array([item]), np.ones(1), np.array([past.last.max(initial=corpus.now) + 1]))
    planned = {**request.block.planned, item: number}
    return replace(
        request, block=replace(request.block, histories=past.edited(step, np.zeros(0, int)), planned=planned)
    )
