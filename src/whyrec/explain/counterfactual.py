"""The fewest of the asker's own actions without which an item would leave the list."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, islice, zip_longest
from math import comb

import numpy as np

from whyrec.corpus.entities import Entities
from whyrec.errors import QueryError
from whyrec.explain.answer import Answer
from whyrec.explain.changes import Changes, stated_needs
from whyrec.explain.shares import history_shares
from whyrec.explain.why import absence, rank_of, unfiltered
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.runtime.arrays import largest
from whyrec.sources.wording import abridged, listed

Actions = frozenset[int]  # entries of the history, then stated needs
_BATCH = 8
_MEASURED = 16  # actions that are tried alone before any set is
_NAMED = 5


@dataclass(frozen=True, repr=False)
class Counterfactual(Answer):
    item: str
    title: str
    rank: int | None
    text: str
    changes: Changes | None = None  # None if no set was found
    rank_after: int | None = None  # None if it could then not be listed at all
    entered: tuple[str, ...] = ()  # the items that would then be new to the list
    proven: bool = False  # every smaller set was tried; if none was found, every set
    notes: tuple[str, ...] = ()

    derived = ("size",)

    @property
    def size(self) -> int | None:
        """How many actions are taken out."""
        if self.changes is None:
            return None
        return len(self.changes.without) + sum(map(len, self.changes.without_needs.values()))

    def rows(self) -> list[str]:
        return [self.text]


class Trials:
    """The request without some of its actions. A margin is the item's lead over whatever would put it out."""

    def __init__(self, engine: Engine, ranking: Ranking, item: int) -> None:
        self.engine, self.ranking, self.item = engine, ranking, item
        self.history = ranking.request.block.histories.item
        self.needs = stated_needs(ranking.request.query)
        self.count = len(self.history) + len(self.needs)
        self.tried: dict[Actions, float] = {}
        self._dropped: set[Actions] = set()

    def changes(self, actions: Actions) -> Changes:
        ids, entries = self.engine.corpus.items.ids, len(self.history)
        needs: dict[str, tuple[str, ...]] = {}
        for name, value in (self.needs[at - entries] for at in sorted(actions) if at >= entries):
            needs[name] = (*needs.get(name, ()), value)
        without = tuple(ids[self.history[at]] for at in sorted(actions) if at < entries)
        return Changes(without=without, without_needs=needs)

    def query(self, actions: Actions) -> Query:
        return self.changes(actions).applied_to(self.ranking.request.query)

    def margins(self, sets: Sequence[Actions]) -> list[float]:
        new = [actions for actions in dict.fromkeys(sets) if actions not in self.tried]
        for actions, after in zip(new, self.engine.rank_all(map(self.query, new), np.array([self.item])), strict=True):
            waiting = after.supported & unfiltered(after)[after.candidates] & ~np.isin(after.candidates, after.listed)
            if self.item in after.listed:
                rival = after.scores[waiting].max(initial=after.request.query.min_score or 0)
            else:
                self._dropped.add(actions)
                rival = after.scores_of(after.listed[-1]) if len(after.listed) else 0
            self.tried[actions] = float(after.scores_of(np.array(self.item)) - rival)
        return [self.tried[actions] for actions in sets]

    def drops(self, actions: Actions) -> bool:
        self.margins([actions])
        return actions in self._dropped

    def first_that_drops(self, sets: Iterable[Actions]) -> Actions | None:
        stream = iter(sets)
        while some := list(islice(stream, 1 if self.needs else _BATCH)):
            self.margins(some)
            if found := next(filter(self.drops, sorted(some, key=lambda one: (len(one), self.tried[one]))), None):
                return found
        return None


def counterfactual(engine: Engine, item: str, query: Query) -> Counterfactual:
    items = engine.corpus.items
    place = items.place(item)
    if query.similar_to is not None:
        raise QueryError("A list of similar items rests on no actions. Ask about a user, a history or needs.")
    ranking = engine.rank(query)
    rank, removal = rank_of(engine, ranking, place)
    title, notes, trials = items.title(place), tuple(ranking.notes), Trials(engine, ranking, place)

    def none(text: str, proven: bool = False) -> Counterfactual:
        return Counterfactual(items.ids[place], title, rank, text, proven=proven, notes=notes)

    if place not in ranking.listed:
        return none(f"{absence(engine, ranking, place, rank, removal)} Ask why not, to see what would bring it in.")
    if not trials.count:
        return none(f"None found: there is no history and no need to take out, yet {title} is listed.", True)
    if not trials.needs and any(rule.rule == "pin" and rule.values[place] for rule in ranking.adjustments):
        return none(f"None found: a rule pins {title}, whatever the history.", True)
    actions, proven = _search(trials)
    if actions is None:
        whole = " and ".join(["the history"] * bool(len(trials.history)) + ["the needs"] * bool(trials.needs))
        if proven:
            return none(f"None found: {title} stays in the list whatever is taken out of {whole}.", True)
        tries = f"in {len(trials.tried):,} trials, one of them without all of {whole}"
        return none(f"None found: {title} stayed in the list {tries}.")

    after = engine.rank(trials.query(actions))
    changes, rank_after = trials.changes(actions), rank_of(engine, after, place)[0]
    entered = [other for other in after.listed.tolist() if other not in ranking.listed]
    fate = f"fall from rank {rank} to {rank_after:,}, out of the top {query.k:,}," if rank_after else "not be listed"
    phrases = [f"without {_titles(items, map(items.place, changes.without), _NAMED)}"] if changes.without else []
    phrases += [Changes(without_needs=changes.without_needs).in_words(items)] if changes.without_needs else []
    text = f"{title} would {fate} {' and '.join(phrases)}."
    if entered:
        text += f" In would come {_titles(items, entered)}."
    held = ranking.request.block.histories.item
    if freed := [other for other in entered if other in held and ranking.removal_of(other)]:
        text += f" Only being in the history keeps {_titles(items, freed)} out now."
    if not proven:
        text += " A smaller set may exist."
    ids = tuple(items.ids[other] for other in entered)
    return Counterfactual(items.ids[place], title, rank, text, changes, rank_after, ids, proven, notes)


def _titles(items: Entities, indexes: Iterable[int], most: int = 3) -> str:
    return listed(abridged([items.title(item) for item in indexes], most, "others"))


def _budget(actions: int) -> int:
    """In trials. A longer history makes each one dearer."""
    return 55 + 4000 // (25 + actions)


def _search(trials: Trials) -> tuple[Actions | None, bool]:
    """A greedy set first; then every smaller set, most promising first, for as long as the budget lasts."""
    count, budget = trials.count, _budget(trials.count)
    order, leaning = _orders(trials)
    if single := trials.first_that_drops(frozenset([action]) for action in order[:_MEASURED]):
        return single, True
    best = _shortest_prefix(trials, order, count)
    best = _shortest_prefix(trials, leaning, len(best) - 1 if best else count) or best
    if best:
        best = _pruned(trials, best, order, budget)

    sizes = range(1, len(best) if best else count + 1)
    if count <= _MEASURED and sum(comb(count, size) for size in sizes) <= budget:
        every = (frozenset(some) for size in sizes for some in combinations(order, size))
        return trials.first_that_drops(every) or best, True
    if not best and (best := trials.first_that_drops(islice(_parts(order), max(budget - len(trials.tried), 0)))):
        best = _pruned(trials, best, order, budget)
    while best and len(best) > 1 and (left := budget - len(trials.tried)) > 0:
        pool = list(dict.fromkeys([*(action for action in order if action in best), *order]))
        smaller = trials.first_that_drops(islice(_best_first(pool, len(best) - 1), left))
        if not smaller:
            return best, len(best) == 2 and all(frozenset([action]) in trials.tried for action in order)
        best = smaller
    return best, best is not None and len(best) == 1


def _orders(trials: Trials) -> tuple[list[int], list[int]]:
    """The actions by the harm that their loss does: as measured alone, and as the ledger's shares predict."""
    ranking, own = trials.ranking, trials.history
    waiting = ranking.supported & unfiltered(ranking)
    waiting[ranking.listed] = False
    below = ranking.listed[ranking.listed.tolist().index(trials.item) + 1 :]
    others = np.flatnonzero(waiting)
    rivals = [*below[:_MEASURED], *others[largest(ranking.scores[others], 3)]]
    shares = history_shares(ranking, np.array([trials.item, *rivals]))
    harm = shares[:, 0] - (shares[:, 1:].mean(axis=1) if rivals else 0)
    leaning = [*range(len(own), trials.count), *np.argsort(-harm, kind="stable").tolist()]
    # An item taken out of the history can be listed again, and so take a place itself.
    returning = largest(ranking.scores[own], _MEASURED // 4).tolist()
    measured = list(dict.fromkeys([*leaning[: _MEASURED - len(returning)], *returning, *leaning]))[:_MEASURED]
    margins = dict(zip(measured, trials.margins([frozenset([action]) for action in measured]), strict=True))
    return list(dict.fromkeys([*sorted(measured, key=margins.__getitem__), *leaning])), leaning


def _shortest_prefix(trials: Trials, order: list[int], most: int) -> Actions | None:
    """Sizes grow by half until the item drops; then the last step is halved."""
    safe, size = 1, 2
    while safe < most and not trials.drops(frozenset(order[: (size := min(size, most))])):
        safe, size = size, size + (size + 1) // 2
    if safe >= most:
        return None
    while size - safe > 1:
        middle = (safe + size) // 2
        safe, size = (safe, middle) if trials.drops(frozenset(order[:middle])) else (middle, size)
    return frozenset(order[:size])


def _pruned(trials: Trials, actions: Actions, order: list[int], budget: int) -> Actions:
    for action in reversed(order):
        if action in actions and len(actions) > 1 and len(trials.tried) < budget and trials.drops(actions - {action}):
            actions -= {action}
    return actions


def _parts(order: list[int]) -> Iterator[Actions]:
    """A popular item can survive the loss of everything, yet not of a part: of the few actions that do most for it,
    or of all but the few that do most for its rivals."""
    everything = frozenset(order)
    streams: list[Iterator[Actions]] = [_best_first(order[:_MEASURED], size) for size in (2, 3)]
    streams += [(everything - kept for kept in _best_first(order[::-1][:_MEASURED], size)) for size in (1, 2, 3)]
    return filter(None, chain.from_iterable(zip_longest(*streams)))


def _best_first(pool: list[int], size: int) -> Iterator[Actions]:
    """Every set of a size, all those from the first n actions before any with the next."""
    for end in range(size - 1, len(pool)):
        for some in combinations(pool[:end], size - 1):
            yield frozenset([*some, pool[end]])
