"""What enters, leaves and moves when a request changes."""

from dataclasses import dataclass
from typing import Literal, TypeVar

from whyrec.corpus.attributes import plain, spoken
from whyrec.corpus.entities import Entities
from whyrec.errors import QueryError, suggestion
from whyrec.explain.answer import Answer
from whyrec.explain.changes import Changes
from whyrec.explain.compare import summing_to
from whyrec.explain.styled import ledgers
from whyrec.explain.why import rank_of
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.ranking.rerank import DECIMALS
from whyrec.reason import Kind, Reason
from whyrec.result import Result
from whyrec.sources.wording import capital
from whyrec.tabular import Cells

Shift = Literal["enters", "leaves", "rises", "falls", "stays"]
_Stated = TypeVar("_Stated", Query, Changes)


@dataclass(frozen=True)
class Move(Answer):
    """One item of either list. A rank is None where the item could not be listed at all."""

    item: str
    title: str
    shift: Shift
    before: int | None
    after: int | None
    text: str
    why: Reason  # the change in its score, by source and rule


@dataclass(frozen=True, repr=False)
class WhatIf(Answer):
    changes: Changes
    text: str
    moves: tuple[Move, ...]  # the new list in order, then the items that left
    before: Result
    after: Result

    derived = ("notes",)

    @property
    def entered(self) -> list[str]:
        return [move.item for move in self.moves if move.shift == "enters"]

    @property
    def left(self) -> list[str]:
        return [move.item for move in self.moves if move.shift == "leaves"]

    @property
    def moved(self) -> list[str]:
        return [move.item for move in self.moves if move.shift in ("rises", "falls")]

    @property
    def notes(self) -> tuple[str, ...]:
        gone = (f"Before the change: {note}" for note in self.before.notes if note not in self.after.notes)
        return (*gone, *self.after.notes)

    def _cells(self) -> Cells:
        return Cells.of(self.moves, item=str, title=str, shift=str, before=int, after=int, text=str)

    def rows(self) -> list[str]:
        rows = [f"{' -' if m.shift == 'leaves' else f'{m.after}.':>3} {m.title}  {m.text}" for m in self.moves]
        return [self.text, *rows]


def what_if(engine: Engine, changes: Changes, query: Query) -> WhatIf:
    if not changes.to_dict():
        raise QueryError(
            "Nothing is changed. Add or take out an item, or set an attribute, need, context, weight or dial."
        )
    query = engine.spelled_out(query)
    for name, values in changes.context.items():
        if not values and plain(name) not in map(plain, query.context):
            advice = suggestion(name, list(query.context)) if query.context else "State it in the request first."
            raise QueryError(f"The request has no context {name!r} to clear. {advice}")
    entities = engine.corpus.items
    query, changes = _by_id(entities, query), _by_id(entities, changes)
    ratings = {entities.ids[entities.place(name)]: rating for name, rating in query.ratings.items()}
    query = query.model_copy(update={"ratings": ratings})
    added, disliked, removed = set(changes.history), set(changes.dislikes), set(changes.without)
    if twice := added & disliked | (added | disliked) & removed:
        named = entities.named(entities.place(min(twice)))
        raise QueryError(f"{named} is changed in two ways. Add it, dislike it or take it out, but only one of them.")
    before, after = engine.rank(query), engine.rank(changes.applied_to(query))
    items = dict.fromkeys([*after.listed.tolist(), *before.listed.tolist()])
    moves = tuple(_move(engine, before, after, item) for item in items)
    shifts = [move.shift for move in moves]
    counts = (shifts.count("enters"), shifts.count("leaves"), shifts.count("rises") + shifts.count("falls"))
    outcome = "the list keeps its items and their order"
    if any(counts):
        enter, leave, move = (
            f"{count or 'none':} {verb}{'s' * (count <= 1)}"
            for count, verb in zip(counts, ("enter", "leave", "move"), strict=True)
        )
        outcome = f"{enter}, {leave} and {move}"
    text = f"{capital(changes.in_words(entities))}: {outcome}."
    results = [engine.result(ranking, ledgers(engine, ranking, ranking.listed)) for ranking in (before, after)]
    return WhatIf(changes, text, moves, *results)


def _by_id(items: Entities, stated: _Stated) -> _Stated:
    """A title and an id of one item must meet, for a change to undo what the query says."""
    fields = ("history", "dislikes", "without")
    ids = {field: tuple(items.ids[items.place(name)] for name in getattr(stated, field)) for field in fields}
    return stated.model_copy(update=ids)


def _move(engine: Engine, before: Ranking, after: Ranking, item: int) -> Move:
    (was, kept_out), (now, put_out) = rank_of(engine, before, item), rank_of(engine, after, item)
    shift: Shift
    if item not in before.listed:
        shift, text = "enters", f"Enters, from rank {was:,}" if was else "Enters; before, no evidence spoke for it"
        text = f"Enters; before, the list left out {kept_out.text}" if kept_out else text
    elif item not in after.listed:
        shift, text = "leaves", f"Leaves, from rank {was} to {now:,}" if now else "Leaves: no evidence speaks for it"
        text = f"Leaves: the list leaves out {put_out.text}" if put_out else text
    elif was == now:
        shift, text = "stays", "Stays"
    else:
        shift = "rises" if (now or 0) < (was or 0) else "falls"
        text = f"{capital(shift)} from rank {was}"
    old, new = _lines(before, item), _lines(after, item)
    parts = [
        Reason(kind, ref, value, capital(spoken(ref)))
        for kind, ref in old | new
        if (value := new.get((kind, ref), 0.0) - old.get((kind, ref), 0.0))
    ]
    title = engine.corpus.items.title(item)
    change = round(float(after.scores[item] - before.scores[item]), DECIMALS)
    return Move(engine.corpus.items.ids[item], title, shift, was, now, text, summing_to(change, title, parts))


def _lines(ranking: Ranking, item: int) -> dict[tuple[Kind, str], float]:
    lines: dict[tuple[Kind, str], float] = {
        ("source", line.source.name): float(line.values[item]) for line in ranking.lines
    }
    for rule in ranking.adjustments:
        lines["rule", rule.rule] = lines.get(("rule", rule.rule), 0.0) + float(rule.values[item])
    return lines
