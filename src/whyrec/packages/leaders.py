"""Opinion leaders: who knows a subject, is followed by those who like it, and came to it early."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from whyrec.corpus.corpus import Corpus
from whyrec.options import Options, Text, Texts
from whyrec.packages.company import closed
from whyrec.packages.people import People, UserPick
from whyrec.query import Level, Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.rerank import DECIMALS
from whyrec.ranking.resolve import resolve
from whyrec.ranking.selection import select
from whyrec.reason import Reason
from whyrec.result import one_sentence
from whyrec.rules import Condition, Selection
from whyrec.runtime.arrays import Floats, Ints, Mask, gather, largest, row_numbers, row_of
from whyrec.sources.base import SMALLEST_CROWD, Said
from whyrec.sources.social import NEUTRAL, opinions_of


class LeadersQuery(Options):
    """The subject is the items that are named, if any are, and that meet every condition.

    A score is the mean of up to three lines, each on a log scale from 0 to 1: `experience` of the subject, a
    `following` among those who like it, and being `early` to its items. It describes, and does not show that a leader
    caused anyone's choice.
    """

    items: Texts | None = Field(None, description="The items that make up the subject.")
    where: dict[str, Condition] = Field({}, description="Conditions on the items' attributes; `tag` is their tags.")
    user: Text | None = Field(None, description="List only this user's contacts. Without it, strangers are named.")
    k: int = Field(10, ge=1, description="The longest list wanted.")
    explain: Level = Field("short", description="How much of each ledger to return.")

    @model_validator(mode="after")
    def _has_a_subject(self) -> Self:
        if not (self.items or self.where):
            raise ValueError("Give a subject: an item, a tag, or a field's value such as category=sales.")
        return self


class Leader(UserPick):
    @property
    def reason(self) -> str:
        return one_sentence([line.text for line in self.why.parts])


@dataclass(frozen=True)
class _Measure:
    name: str
    amounts: Floats  # by user
    say: Callable[[int], Said]


def leaders(engine: Engine, query: LeadersQuery) -> People:
    corpus, words = engine.corpus, engine.corpus.words
    request = resolve(corpus, Query(user=query.user), engine.overlay)
    notes: list[str] = []
    subject = select(corpus, Selection(items=query.items or None, where=query.where), notes) & ~corpus.sensitive
    subject[request.hidden] = False
    if not subject.any():
        return People((), (*notes, "No item is in this subject. Hidden and sensitive items have no leaders."))
    counted = ~corpus.private
    counted[request.block.erased] = False

    measures = list(_measures(corpus, np.flatnonzero(subject), counted))
    table = np.array([np.log1p(measure.amounts) for measure in measures])
    table /= table.max(axis=1, keepdims=True).clip(1e-30) * len(measures)
    scores = table.sum(axis=0).round(DECIMALS)
    people = np.flatnonzero(scores)
    if query.user is not None:
        block = int(request.block.users[0])
        people = people[np.isin(people, row_of(corpus.links, block)[0] if block >= 0 else [])]

    picks = []
    for rank, user in enumerate(people[largest(scores[people], query.k)].tolist(), 1):
        lines = []
        for measure, value in zip(measures, table[:, user].tolist(), strict=True):
            if value and query.explain != "score":
                said = measure.say(user)
                lines.append(Reason("source", measure.name, value, said.text, facts=said.facts))
        why = closed(corpus.users.title(user), float(scores[user]), lines)
        picks.append(Leader(corpus.users.ids[user], why.text, rank, why.value, why))
    if len(picks) < query.k:
        who = words.users if query.user is None else f"contacts of {request.block.user_id!r}"
        notes.append(f"Of the {who} who may be named, {len(picks) or 'none'} {words.took} anything in this subject.")
    if picks and len(measures) == 1:
        notes.append("The data has no links between users and no times, so this list goes by experience alone.")
    return People(tuple(picks), tuple(notes))


def _measures(corpus: Corpus, items: Ints, counted: Mask) -> Iterator[_Measure]:
    """Those that the data can feed. A crowd too small to describe adds nothing, or the score would give it away."""
    words, size = corpus.words, len(corpus.users)
    if corpus.signals.rating_scale or corpus.lapsed.nnz:  # then not all who took a thing are counted here
        words = words.model_copy(update={"took": "liked"})
    places, starts = gather(corpus.takers.indptr, items)
    entries, users = corpus.taker_entries[places], corpus.takers.indices[places]
    opinions = opinions_of(corpus, corpus.histories, entries)
    liked = (opinions > NEUTRAL) & counted[users]
    entries, users, columns = entries[liked], users[liked], row_numbers(starts)[liked]
    counts, keenness = np.bincount(users, minlength=size), np.bincount(users, 2 * (opinions[liked] - NEUTRAL), size)
    it, them = ("it", "it") if len(items) == 1 else (f"such {words.items}", f"the same {words.items}")

    def experience(user: int) -> Said:
        what = "it" if len(items) == 1 else f"{counts[user]:,} of the {words.count_items(len(items))}"
        mean = float(keenness[user] / counts[user])
        text = f"{words.took.capitalize()} {what}, with {'a mean ' if counts[user] > 1 else 'a '}keenness of {mean:.0%}"
        return Said(None, text, {"items": int(counts[user]), "of": len(items), "keenness": mean})

    yield _Measure("experience", keenness, experience)

    if corpus.links.nnz:
        followers = np.bincount(corpus.links[np.flatnonzero(counts)].indices, minlength=size)

        def following(user: int) -> Said:
            count = int(followers[user])
            return Said(None, f"Is a contact of {words.count_users(count)} who {words.took} {it}", {"users": count})

        yield _Measure("following", followers * (followers >= SMALLEST_CROWD) * (counts > 0), following)

    if corpus.span_days:
        behind = _later_takers(columns, corpus.histories.first[entries])
        later = np.bincount(users, behind * (behind >= SMALLEST_CROWD), size)

        def early(user: int) -> Said:
            count = int(later[user])
            others = f"{words.count_users(count)} {words.took} it later"
            if len(items) > 1:
                others = f"others later {words.took} {them} {count:,} times"
            return Said(None, f"Came early: {others}", {"later": count})

        yield _Measure("early", later, early)


def _later_takers(items: Ints, times: Floats) -> Ints:
    """By entry, how many of the same item came strictly later. The entries are in order of item."""
    moments = np.unique(times, return_inverse=True)[1]
    keys = items.astype(np.int64) * len(times) + moments
    later: Ints = items.searchsorted(items, "right") - np.sort(keys).searchsorted(keys, "right")
    return later
