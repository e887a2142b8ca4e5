"""Plain figures about an asker and an item, counted from the data, for a decision tree to ask about."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from whyrec.corpus.attributes import spoken
from whyrec.corpus.histories import DAY
from whyrec.explain.naming import nameable, yours
from whyrec.ranking.engine import Engine
from whyrec.runtime.arrays import Floats, Ints, Sparse, largest, row_numbers, row_of, with_values
from whyrec.sources.base import SMALLEST_CROWD
from whyrec.sources.block import YOU, RequestBlock, Voice
from whyrec.sources.wording import period, round_period

LATEST = 5
LONGEST_HISTORY = 200
RECENT_SHARE = 1 / 12  # of the time that the data covers


@dataclass(frozen=True)
class Clue:
    name: str
    wording: str  # a clause; {} stands for an amount such as "40 or more"
    unit: Literal["count", "crowd", "share", "ratio"] = "count"
    one: str = ""  # the clause for a count of 1

    def figure(self, value: float) -> str:
        value *= 100 if self.unit == "share" else 1
        return (f"{value:,.0f}" if value >= 100 else f"{value:.3g}") + "%" * (self.unit == "share")

    def words(self, amount: str) -> str:
        return self.wording.replace("{}", amount, 1)

    def between(self, least: float | None, limit: float | None) -> str:
        """The clause for values from `least` up to, but without, `limit`."""
        whole = self.unit in ("count", "crowd")
        if whole and limit == 1:
            return self.exactly(0)
        if limit is None:
            return self.words(f"{self.figure(least or 0)} or more")
        if least is None:
            return self.words(f"under {self.figure(limit)}")
        if least == limit - whole:
            return self.exactly(least)
        return self.words(f"{self.figure(least)} to {self.figure(limit - whole)}")

    def exactly(self, value: float) -> str:
        """0 may stand for a crowd too small to describe, so it is not quoted as such."""
        if value == 1 and self.unit == "count" and self.one:
            return self.one
        nothing = {"count": "no", "crowd": f"fewer than {SMALLEST_CROWD}", "share": "few or none", "ratio": "about 0"}
        return self.words(self.figure(value) if value else nothing[self.unit])


@dataclass(frozen=True)
class Clues:
    """Erased users count nowhere, and a crowd of fewer than 3 counts as none."""

    engine: Engine
    voice: Voice = YOU

    def of(self, block: RequestBlock, items: Ints) -> dict[Clue, Floats]:
        """The same clues for every asker in one situation."""
        return self._of_partners(block, items) if block.needs else self._of_products(block, items)

    @cached_property
    def erased(self) -> Ints:
        users = self.engine.corpus.users
        return np.array([at for id_ in self.engine.overlay.erased if (at := users.find(id_)) is not None], int)

    @cached_property
    def takers(self) -> Sparse:
        """Items × users: 1, or 0 for someone erased."""
        takers = self.engine.corpus.quoted.takers
        return with_values(takers, ~np.isin(takers.indices, self.erased))

    @cached_property
    def counts(self) -> Floats:
        return _crowd(self.takers.sum(axis=1))

    @cached_property
    def _active(self) -> int:
        return max(int(np.count_nonzero(self.takers.sum(axis=0))), 1)

    @cached_property
    def _recent(self) -> tuple[str, Floats]:
        corpus = self.engine.corpus.quoted
        days = round_period(max(corpus.span_days * RECENT_SHARE, 1))
        lately = corpus.histories.last[corpus.taker_entries] >= corpus.now - days * DAY
        counts = np.bincount(row_numbers(self.takers.indptr), lately * self.takers.data, len(corpus.items))
        return period(days), _crowd(counts * (corpus.span_days > days))

    def both(self, own: Ints, items: Ints) -> Floats:
        """Own × items: how many took the two."""
        return _crowd((self.takers[own] @ self.takers[items].T).toarray())

    def _of_products(self, block: RequestBlock, items: Ints) -> dict[Clue, Floats]:
        corpus, past, words = self.engine.corpus, block.histories, self.engine.corpus.words
        liked = np.flatnonzero((past.strength > 0) & nameable(self.engine)[past.item])
        own = past.item[liked[largest(past.last[liked], LONGEST_HISTORY)]]
        shares = self.both(own, items) / self.counts[own, None].clip(1)
        usual = self.counts[items].clip(1) / self._active
        mean = shares.sum(axis=0) / max(len(own), 1)
        latest = shares[:LATEST].mean(axis=0) if len(own) and corpus.span_days else np.zeros(len(items))
        when, recent = self._recent
        took, fellows = f"{words.took} it", f"{words.users} who {words.took}"
        you, your = self.voice.you, self.voice.your
        typical, newest = f"a typical {words.item} of {yours(self.voice)}", f"one of {your} latest {words.items}"
        profile, alike = self._profile(block, items), self._alike(own, items)
        return {
            Clue("takers", f"{{}} {words.users} {took}", "crowd"): self.counts[items],
            Clue("recent_takers", f"{{}} {words.users} {took} in the last {when}", "crowd"): recent[items],
            Clue("overlap", f"{{}} of the {fellows} {typical} {took}", "share"): mean,
            Clue("latest_overlap", f"{{}} of the {fellows} {newest} {took}", "share"): latest,
            Clue("lift", f"{fellows} {your} {words.items} {took} at {{}} times the usual rate", "ratio"): mean / usual,
            Clue("profile", f"{{}} of the {words.users} with {your} profile {took}", "share"): profile,
            Clue("likeness", f"{{}} of its attributes are found in {your} {words.items}", "share"): alike,
            _count("history", f"{you} {words.took}", words.item, words.items): np.full(len(items), len(liked)),
        }

    def _profile(self, block: RequestBlock, items: Ints) -> Floats:
        groups = self.engine.corpus.users.attributes.holders[row_of(block.features, 0)[0]]
        present = ~np.isin(groups.indices, self.erased)
        groups = with_values(groups, present)
        shares = _crowd((groups @ self.takers[items].T).toarray()) / groups.sum(axis=1).clip(1)[:, None]
        mean: Floats = shares.sum(axis=0) / max(len(shares), 1)
        return mean

    def _alike(self, own: Ints, items: Ints) -> Floats:
        attributes = self.engine.corpus.items.attributes
        rows, features = attributes.of_rows(items)
        found = np.bincount(rows, np.isin(features, attributes.of_rows(own)[1]), len(items))
        shares: Floats = found / np.bincount(rows, minlength=len(items)).clip(1)
        return shares

    def _of_partners(self, block: RequestBlock, items: Ints) -> dict[Clue, Floats]:
        corpus, need = self.engine.corpus, block.needs[0]
        deals, forms, nouns = corpus.deals, corpus.items.attributes, (corpus.words.deal, corpus.words.deals)
        record, counted = deals.record(need.visible, 0), ~np.isin(deals.user[: need.visible], self.erased)
        total, days = record.tally(np.flatnonzero(counted)), round_period(max(deals.span_days * RECENT_SHARE, 1))
        times = deals.time[: need.visible]
        lately = counted & (times >= times.max(initial=0) - days * DAY) & (deals.span_days > days)
        recent = record.tally(np.flatnonzero(lately))
        offers = [forms.rows_near(field, value)[items] for field, values in need.form.items() for value in values]
        clues = {
            _count("won", "it won", *nouns): total.won[items],
            _count("pursued", "it pursued", *nouns): total.pursued[items],
            Clue("win_rate", f"it won {{}} of its {nouns[1]}", "share"): (total.won / total.pursued.clip(1))[items],
            _count("recent_wins", "it won", *nouns, f" in the last {period(days)}"): recent.won[items],
            Clue("offered", "its form offers {} of the needs", "share"): np.mean(offers or [np.zeros(len(items))], 0),
        }
        for field in deals.attributes.fields:
            alike = record.tally(np.flatnonzero(counted & record.having_any(need.deal.get(field, []))))
            same = "the same" if deals.attributes.kinds[field] == "category" else "similar"
            such = f" with {same} {spoken(field)}"
            clues[_count(f"won:{field}", "it won", *nouns, such)] = alike.won[items]
            clues[_count(f"pursued:{field}", "it pursued", *nouns, such)] = alike.pursued[items]
        return clues


def _count(name: str, before: str, one: str, many: str, after: str = "") -> Clue:
    return Clue(name, f"{before} {{}} {many}{after}", one=f"{before} 1 {one}{after}")


def _crowd(counts: Floats) -> Floats:
    return np.where(counts >= SMALLEST_CROWD, counts, 0).astype(float)
