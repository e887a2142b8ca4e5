"""What to take next, in order: each step is the best item once the earlier ones are in the history."""

from dataclasses import replace

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.histories import Histories
from whyrec.errors import QueryError
from whyrec.explain.why import unfiltered
from whyrec.packages.limits import Caps, costs_of, removed
from whyrec.packages.package import Package, Part, general_notes, ledgers_of, scored
from whyrec.packages.package_queries import SequenceQuery
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.ranking.resolve import Request
from whyrec.reason import Reason
from whyrec.runtime.arrays import largest
from whyrec.sources.wording import what_you_did


def sequence(engine: Engine, query: SequenceQuery) -> Package:
    if query.similar_to is not None:
        raise QueryError("A sequence is for someone. To start from an item, give it as the history.")
    corpus, items = engine.corpus, engine.corpus.items
    ranking, costs = scored(engine, query), costs_of(items.attributes, None, None)
    caps = Caps(items.attributes, ranking.policy.caps)
    notes, taken, parts = general_notes(engine, ranking), list[int](), list[Part]()
    while (item := _next(ranking, taken, caps)) is not None:
        why = _as_planned(corpus, ranking.request, ledgers_of(engine, ranking, [item])[0], taken)
        role = f"After {parts[-1].title}" if parts else "First"
        parts.append(Part(items.ids[item], why.text, len(parts) + 1, why.value, why, role, costs.of(item)))
        taken.append(item)
        caps.count(item, 1)
        if len(taken) == query.steps:
            break
        ranking = engine.rank(_after(corpus, ranking.request, item))
        # A pin that has had its step is no longer listed, which needs no note.
        notes += [note for note in general_notes(engine, ranking) if note not in notes and " is pinned, " not in note]
    else:
        left = ~np.isin(np.arange(len(items)), taken)
        causes, left = removed(ranking, left, costs), left & unfiltered(ranking)
        for text, mask in (("with no evidence in their favour", ~ranking.supported), ("past a cap", ranking.supported)):
            causes += [f"items {text} ({np.count_nonzero(left & mask):,})"] * bool((left & mask).any())
        why_short = f" Left out: {'; '.join(causes)}." * bool(causes)
        if not parts:
            return Package(f"There is no sequence, as no item can come first.{why_short}", notes=tuple(notes))
        notes.append(f"The sequence has {len(parts)} of the {query.steps} steps asked for.{why_short}")
    text = "One step." if len(parts) == 1 else f"{len(parts)} steps, each the best once those before it are taken."
    return Package(text, tuple(parts), tuple(notes))


def _next(ranking: Ranking, taken: list[int], caps: Caps) -> int | None:
    eligible = ranking.supported & unfiltered(ranking)
    eligible[taken] = False
    items = np.flatnonzero(eligible)
    best_first = items[largest(ranking.scores[items], len(items) if caps.caps else 1)]
    return next(filter(caps.admit, best_first.tolist()), None)


def _after(corpus: Corpus, request: Request, item: int) -> Request:
    """The request once the item is the latest in its history. A sensitive one is never evidence."""
    if corpus.sensitive[item]:
        return request
    past = request.asker.histories
    step = Histories.stated(np.array([item]), np.ones(1), np.array([past.last.max(initial=corpus.now) + 1]))
    return replace(request, asker=replace(request.asker, histories=past.edited(step, np.zeros(0, int))))


def _as_planned(corpus: Corpus, request: Request, why: Reason, taken: list[int]) -> Reason:
    """A ledger says "You bought X" of the history, which is not yet true of an earlier step."""
    asker, wording = request.asker, {}
    for step, item in enumerate(taken, 1):
        if not corpus.sensitive[item]:
            title, entry = corpus.items.title(item), int(asker.histories.item.searchsorted(item))
            wording[corpus.items.ids[item]] = what_you_did(corpus, asker, entry, title), f"Step {step} is {title}"

    def reworded(reason: Reason) -> Reason:
        if (reason.kind, reason.ref) == ("rule", "activity"):
            return replace(reason, text="How active you would be after the earlier steps")
        done, planned = wording.get(reason.ref or "", ("", ""))
        return replace(reason, text=reason.text.replace(done, planned, 1), parts=tuple(map(reworded, reason.parts)))

    return reworded(why) if wording else why
