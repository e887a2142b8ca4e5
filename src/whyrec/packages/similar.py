"""The items most like one item, or the users most like one user, each with what the two have in common."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from whyrec.corpus.attributes import Attributes, spoken
from whyrec.corpus.conditions import meeting
from whyrec.corpus.corpus import Corpus
from whyrec.errors import QueryError
from whyrec.explain.styled import recommend
from whyrec.options import Options, Text, Texts
from whyrec.packages.company import closed
from whyrec.packages.people import People, UserPick
from whyrec.query import Level, Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.policy import policy_for
from whyrec.ranking.rerank import DECIMALS
from whyrec.reason import Reason
from whyrec.result import Pick, Result
from whyrec.rules import Condition
from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse, largest, row_numbers, row_of, sparse, with_values
from whyrec.sources.base import Said
from whyrec.sources.wording import abridged, listed

NAMED = 3  # things in common, in one reason
SLIGHT = 0.5  # the weight of a number's bands, which many share by chance


class SimilarQuery(Options):
    item: Text | None = Field(None, description="An item's id or title.")
    user: Text | None = Field(None, description="A user, in place of an item. The answer names other users.")
    k: int = Field(10, ge=1, description="The longest list wanted.")
    where: dict[str, Condition] = Field({}, description="Conditions on those who are listed.")
    exclude: Texts = Field((), description="Ids never to list.")
    explain: Level = Field("short", description="How much of each ledger to return.")

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        if (self.item is None) == (self.user is None):
            raise ValueError("Name either an item or a user to find the like of.")
        return self


@dataclass(frozen=True)
class _Aspect:
    name: str
    counts: Sparse  # everyone × what they may have in common
    say: Callable[[Ints, Floats, Floats], Said]  # what two share, most telling first, with both their counts
    weight: float = 1.0


def similar(engine: Engine, query: SimilarQuery) -> Result | People:
    if query.user is not None:
        return _users(engine, query, query.user)
    corpus = engine.corpus
    asked = Query(similar_to=query.item, k=query.k, where=query.where, exclude=query.exclude, explain=query.explain)
    if not len(corpus.deals):
        return recommend(engine, asked)
    item = corpus.items.place(query.item or "")
    policy = policy_for(corpus, engine.resolve(asked), engine.rules)
    aspects = list(_of_partners(corpus, engine.is_guarded, _counted(engine), corpus.items.title(item)))
    whys = _nearest(aspects, item, ~policy.removed(), query, corpus.items.title)
    picks = (Pick(corpus.items.ids[at], why.text, rank, why.value, why) for rank, (at, why) in enumerate(whys, 1))
    return Result(tuple(picks), (*policy.notes, *_short(len(whys), query.k, corpus.words.items)))


def _users(engine: Engine, query: SimilarQuery, name: str) -> People:
    if engine.is_guarded:
        raise QueryError("That would name other users, which a guarded model may not do. Ask for an item's like.")
    corpus, users, notes = engine.corpus, engine.corpus.users, list[str]()
    user, allowed = users.place(name, absent=engine.overlay.erased), corpus.on_record & ~corpus.private
    allowed[[*engine.overlay.absent(users), *map(users.place, query.exclude)]] = False
    for field, condition in query.where.items():
        allowed &= meeting(users.attributes, users.attributes.field(field, "users"), condition, notes)
    whys = _nearest(list(_of_users(engine, users.title(user))), user, allowed, query, users.title)
    picks = (UserPick(users.ids[at], why.text, rank, why.value, why) for rank, (at, why) in enumerate(whys, 1))
    return People(tuple(picks), (*notes, *_short(len(whys), query.k, corpus.words.users)))


def _short(count: int, k: int, plural: str) -> list[str]:
    return [f"Of the {plural} that may be listed, {count or 'none'} had anything in common with it."] * (count < k)


def _nearest(
    aspects: list[_Aspect], subject: int, allowed: Mask, query: SimilarQuery, title: Callable[[int], str]
) -> list[tuple[int, Reason]]:
    """The score is a weighted mean of cosines, over the aspects that the subject has. Rare things count for more."""
    aspects = [aspect for aspect in aspects if len(row_of(aspect.counts, subject)[0])]
    whole, units, table = sum(aspect.weight for aspect in aspects), [], np.zeros((len(aspects), len(allowed)))
    for aspect, line in zip(aspects, table, strict=True):
        counts, rows = aspect.counts, row_numbers(aspect.counts.indptr)
        values = np.sqrt(counts.data) * np.log1p(len(allowed) / np.bincount(counts.indices).clip(1))[counts.indices]
        units.append(unit := with_values(counts, values / np.sqrt(np.bincount(rows, values**2))[rows]))
        line[:] = unit @ unit[[subject]].toarray()[0] * aspect.weight / whole
    scores = table.sum(axis=0).round(DECIMALS) * allowed
    scores[subject], found = 0, []
    for other in (other for other in largest(scores, query.k).tolist() if scores[other] > 0):
        lines = []
        for aspect, unit, value in zip(aspects, units, table[:, other].tolist(), strict=True):
            if value and query.explain != "score":
                (own, own_values), (theirs, their_values) = row_of(unit, subject), row_of(unit, other)
                shared, mine, yours = np.intersect1d(own, theirs, return_indices=True)
                order = largest((own_values[mine] * their_values[yours]).round(6), len(shared))
                times = row_of(aspect.counts, subject)[1][mine], row_of(aspect.counts, other)[1][yours]
                said = aspect.say(shared[order], times[0][order], times[1][order])
                lines.append(Reason("source", aspect.name, value, said.text, facts=said.facts))
        found.append((other, closed(title(other), float(scores[other]), lines)))
    return found


def _counted(engine: Engine) -> Ints:
    """The rows of the deals, less those of people erased since the fit."""
    return np.flatnonzero(~np.isin(engine.corpus.deals.user, engine.overlay.absent(engine.corpus.users)))


def _of_partners(corpus: Corpus, is_guarded: bool, rows: Ints, subject: str) -> Iterator[_Aspect]:
    deals, words, size = corpus.deals, corpus.words, len(corpus.items)
    yield from _of_deals(corpus, rows, deals.partner[rows], size, subject)
    yield _of_attributes(corpus.items.attributes, "form", "Both forms list", 2)
    if is_guarded:  # what follows counts single deals and customers
        return
    deal = np.unique(deals.deal[rows], return_inverse=True)[1]

    def met(shared: Ints, own: Floats, theirs: Floats) -> Said:
        return Said(None, f"Both took part in {_same(len(shared), words.deal, words.deals)}", {"deals": len(shared)})

    def served(shared: Ints, own: Floats, theirs: Floats) -> Said:
        return Said(None, f"Both dealt with {_same(len(shared), words.user, words.users)}", {"users": len(shared)})

    if len(deal) > deal.max(initial=0) + 1:
        yield _Aspect("same_deals", _pairs(deals.partner[rows], deal, size), met)
    named = rows[deals.user[rows] >= 0]
    yield _Aspect("same_users", _pairs(deals.partner[named], deals.user[named], size), served, SLIGHT)


def _of_users(engine: Engine, subject: str) -> Iterator[_Aspect]:
    corpus, rows = engine.corpus, _counted(engine)
    quotable = ~corpus.unquoted
    quotable[engine.overlay.absent(corpus.items)] = False
    item, user = corpus.takers.tocoo().coords

    def took(shared: Ints, own: Floats, theirs: Floats) -> Said:
        titles = abridged([corpus.described(at) for at in shared.tolist()], NAMED, "more")
        return Said(None, f"Both {corpus.words.took} {listed(titles)}", {"items": len(shared)})

    yield _Aspect("history", _pairs(user[quotable[item]], item[quotable[item]], len(corpus.users)), took, 3)
    yield _of_attributes(corpus.users.attributes, "attributes", "Both have", 1)
    rows = rows[np.unique(corpus.deals.deal[rows], return_index=True)[1]]
    rows = rows[corpus.deals.user[rows] >= 0]
    for aspect in _of_deals(corpus, rows, corpus.deals.user[rows], len(corpus.users), subject):
        yield replace(aspect, weight=aspect.weight * SLIGHT)


def _of_deals(corpus: Corpus, rows: Ints, owners: Ints, size: int, subject: str) -> Iterator[_Aspect]:
    """One for each field: how often each owner's deals have each value."""
    known = corpus.deals.attributes
    place, features = known.of_rows(rows)

    def both(shared: Ints, own: Floats, theirs: Floats) -> Said:
        opening, first = known.clause(shared[0])
        text = f"Has {corpus.words.count_deals(int(theirs[0]))} {opening} {first}, where {subject} has {own[0]:,.0f}"
        others = [known.clause(at)[1] for at in shared[1:NAMED].tolist()]
        return Said(None, f"{text}; both also have {listed(others)}" if others else text, {"deals": int(theirs[0])})

    for number, (name, kind) in enumerate(known.kinds.items()):
        own = (known.field_numbers[features] == number) & ~np.isin(features, known.unspoken)
        counts = sparse(np.ones(own.sum()), owners[place[own]], features[own], (size, len(known.values)))
        yield _Aspect(spoken(name), counts, both, SLIGHT if kind == "number" else 1)


def _of_attributes(known: Attributes, name: str, opening: str, weight: float) -> _Aspect:
    def both(shared: Ints, own: Floats, theirs: Floats) -> Said:
        phrases = abridged([known.phrase(at) for at in shared.tolist()], NAMED, "more")
        return Said(None, f"{opening} {listed(phrases)}", {"values": len(shared)})

    rows, features = known.unit_rows.tocoo().coords
    kept = (known.unit_rows.data > 0) & ~np.isin(features, known.unspoken)
    return _Aspect(name, _pairs(rows[kept], features[kept], known.matrix.shape[0]), both, weight)


def _pairs(rows: Ints, columns: Ints, size: int) -> Sparse:
    return sparse(np.ones(len(rows)), rows, columns, (size, int(columns.max(initial=0)) + 1))


def _same(count: int, one: str, several: str) -> str:
    return f"the same {one}" if count == 1 else f"the same {count:,} {several}"
