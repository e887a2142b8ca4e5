"""Pairs in which each side suits the other, after RECON (Pizzato and others, 2010).

The smoothing, the use of deals and the fallbacks for missing forms are whyrec's own.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import ClassVar, Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Training
from whyrec.options import Options
from whyrec.runtime.arrays import Floats, Ints, Sparse, row_of, sparse, with_values
from whyrec.sources.base import SMALLEST_CROWD, Facts, Said, Source, Terms
from whyrec.sources.block import RequestBlock, Voice
from whyrec.sources.they_want import ChosenCompanies, Likeness, appetite, like_the_deal
from whyrec.sources.you_want import FormTaste, contacts, described_fields


class ReciprocalSettings(Options):
    prior: float = Field(
        10, ge=0, description="Typical choices added to each side's. With 0, one share of 0 rules a pair out."
    )
    one_sided: bool = Field(False, description="Score only how well the partner suits the asker.")


def harmonic_mean(first: Floats, second: Floats) -> Floats:
    """0 where either is."""
    mean: Floats = 2 * first * second / np.maximum(first + second, 1e-30)
    return mean


@dataclass(frozen=True)
class Sides:
    """One asker and every partner."""

    you_want: Floats
    they_want: Floats
    score: Floats
    evidence: list[Likeness]  # for `they_want`
    personal: bool  # `you_want` comes from the asker's own contacts


@dataclass(frozen=True)
class Reciprocal(Source[ReciprocalSettings]):
    """The harmonic mean of how well the partner suits the asker, and the asker the partner.

    Each is a mean of shares by field, and is in the line's `facts`. `you_want` is the share of the partners that the
    asker contacted which have this partner's value. `they_want` is the share of the companies that it accepted, and the
    deals that it pursued, which have the asker's. It needs deals with fields, or requests to connect and users with
    attributes.

    An asker who has contacted nobody takes everyone's contacts, and a blank field the other partners' mean. With no
    forms, `you_want` is the partner's smoothed win rate.
    """

    chosen: Sparse  # users × partners: 1 if the partner accepted the company or itself asked it
    approaches: Ints  # by partner, how many companies contacted it

    name = "reciprocal"
    topic = "interest"
    anonymity = "never"  # a partner may have chosen one company
    axes: ClassVar = {"chosen": ["user", "item"], "approaches": ["item"]}
    Settings = ReciprocalSettings
    heading = "They may want it too"
    reads = "asker"
    least_weight = 0.05
    per_person = ("chosen",)
    query_settings = ("prior", "one_sided")

    @classmethod
    def missing(cls, data: Training) -> str | None:
        corpus = data.corpus
        has_deals = len(corpus.deals) and corpus.deals.attributes.fields
        has_companies = len(data.connections.user) and described_fields(corpus.users.attributes)
        if corpus.two_sided and (has_deals or has_companies):
            return None
        return "deals with attributes, or requests to connect and users with attributes"

    @classmethod
    def learn(cls, data: Training, settings: ReciprocalSettings) -> Self:
        corpus, asked = data.corpus, data.connections
        size, on_offer = len(corpus.items), np.flatnonzero(corpus.as_item >= 0)
        as_user = np.full(size, -1)
        as_user[corpus.as_item[on_offer]] = on_offer
        companies = np.concatenate((asked.user[asked.answer > 0], as_user[asked.item]))
        partners = np.concatenate((asked.item[asked.answer > 0], corpus.as_item[asked.user]))
        known = (companies >= 0) & (partners >= 0)
        pairs = sparse(np.ones(known.sum()), companies[known], partners[known], (len(corpus.users), size))
        contacted = corpus.histories.item[contacts(corpus.histories, corpus.signals)]
        chosen = with_values(pairs, np.ones(pairs.nnz))  # both accepted and asked is still one company
        return cls(corpus, settings, chosen, np.bincount(contacted, minlength=size))

    @cached_property
    def _taste(self) -> FormTaste:
        return FormTaste(self.corpus.items.attributes, self.approaches, self.settings.prior)

    @cached_property
    def _companies(self) -> Callable[[tuple[int, ...]], ChosenCompanies]:
        """The tallies without these erased users."""
        tally = partial(ChosenCompanies.tally, self.corpus.users.attributes, self.chosen)
        return lru_cache(2)(lambda erased: tally(np.array(erased, int)))

    def _standing(self, visible: int) -> Floats:
        """What askers in general make of each partner, for when there are no forms to compare."""
        if not visible:
            return np.asarray((self.approaches + 1) / (self.approaches.max() + 1), np.float32)
        total, prior = self.corpus.deals.record(visible, 0).total, self.settings.prior
        usual = (total.won.sum() + 1) / (visible + 2)
        return np.asarray((total.won + prior * usual) / np.maximum(total.pursued + prior, 1e-30), np.float32)

    def _sides(self, block: RequestBlock, row: int) -> Sides:
        past = block.histories.take(np.array([row]))
        contacted = past.item[contacts(past, self.corpus.signals)]
        need = block.needs[row] if block.needs else None
        features = row_of(block.features, row)[0]
        found = (
            self._companies(tuple(block.erased.tolist())).like(features) if len(features) else None,
            like_the_deal(self.corpus.deals, need) if need else None,
        )
        evidence = [likeness for likeness in found if likeness]
        personal = bool(self._taste.fields and len(contacted))
        nothing = np.zeros(len(self.approaches), np.float32)
        if not evidence and not (personal and self.settings.one_sided):
            return Sides(nothing, nothing, nothing, evidence, personal)
        you = self._taste.of(contacted) if self._taste.fields else self._standing(need.visible if need else 0)
        they = appetite(evidence, self.settings.prior) if evidence else nothing
        return Sides(you, they, you if self.settings.one_sided else harmonic_mean(you, they), evidence, personal)

    def score(self, block: RequestBlock) -> Floats:
        return np.array([self._sides(block, row).score for row in range(len(block))], np.float32)

    def explain(self, block: RequestBlock, items: Ints) -> list[Terms]:
        sides = self._sides(block, 0)
        figures = (side[items].tolist() for side in (sides.you_want, sides.they_want))
        reasons = [None] * len(items) if self.settings.one_sided else self._their_reasons(sides, items)
        return [
            self._terms(score, you, they, reason, sides.personal, block.voice)
            for score, you, they, reason in zip(sides.score[items, None], *figures, reasons, strict=True)
        ]

    def _terms(
        self, score: Floats, you: float, they: float, reason: Said | None, personal: bool, voice: Voice
    ) -> Terms:
        words = self.corpus.words
        facts: Facts = {"you_want": round(you, 4)}
        figures = f"They suit {voice.them if personal else f'{words.users} in general'} by {you:.0%}"
        if self.settings.one_sided:
            text = f"Like the {words.items} {f'{voice.you} contacted' if personal else 'that others go to'}"
        else:
            facts["they_want"] = round(they, 4)
            figures += f", and the fit the other way is {they:.0%}"
            text = reason.text if reason else f"{self.heading}, though the evidence is too thin to quote"
        side = 1 if self.settings.one_sided else (reason and reason.side) or 0
        headline = Said(None, text, {**facts, **(reason.facts if reason else {})}, side)
        return Terms("feature", score, lambda _: Said(None, figures, facts), headline=headline)

    def _their_reasons(self, sides: Sides, items: Ints) -> list[Said | None]:
        """For each partner, the value that it chose most beyond the usual, if enough choices share one."""
        values = [(likeness, at) for likeness in sides.evidence for at in range(len(likeness.features))]
        if not values:
            return [None] * len(items)
        excess = []
        for likeness in sides.evidence:
            counts, totals = likeness.counts[:, items], likeness.totals[items]
            beyond = (counts - likeness.usual[:, None] * totals) / (totals + SMALLEST_CROWD)
            excess.append(np.where(counts >= SMALLEST_CROWD, beyond, -np.inf))
        best = [values[at] for at in np.vstack(excess).argmax(axis=0)]
        return [self._quote(own, at, item) for (own, at), item in zip(best, items.tolist(), strict=True)]

    def _quote(self, likeness: Likeness, at: int, item: int) -> Said | None:
        count, total = int(likeness.counts[at, item]), int(likeness.totals[item])
        if count < SMALLEST_CROWD:
            return None
        words, usual = self.corpus.words, float(likeness.usual[at])
        if likeness.attributes is self.corpus.deals.attributes:
            noun, choices = "deals", f"{words.count_deals(total)} they pursued"
        else:
            verb = "accepted or asked" if self._asks[item] else "accepted"
            noun, choices = "users", f"{words.count_users(total)} they {verb}"
        known, feature = likeness.attributes, likeness.features[at]
        verb = "mention" if known.kinds[known.field_of(feature)] == "text" else "have"
        predicate = f"are {known.qualifier(feature)}" if known.is_place(feature) else f"{verb} {known.phrase(feature)}"
        text = f"{self.heading}: {count:,} of the {choices} {predicate}"
        side = int(noun == "users")  # the track record counts the same deals
        if round(count / total, 2) < round(usual, 2):
            side = -1
            text = f"They may be less keen: {count:,} of the {choices} {predicate}, where {usual:.0%} is usual"
        return Said(None, text, {noun: count, "of": total, "usual": round(usual, 4)}, side)

    @cached_property
    def _asks(self) -> Ints:
        """By partner, whether it is also a user, and so may have asked others."""
        return np.bincount(
            self.corpus.as_item[(self.corpus.as_item >= 0) & self.corpus.on_record], minlength=len(self.approaches)
        )
