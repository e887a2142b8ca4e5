"""How well an offer form matches the request: the Similarity-Based Recommender of Alkan and others (2021)."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
from pydantic import Field

from whyrec.corpus.attributes import spoken
from whyrec.corpus.corpus import Corpus, Training
from whyrec.corpus.needs import Need
from whyrec.errors import ConfigError, QueryError
from whyrec.options import Options, Texts
from whyrec.runtime.arrays import Floats, Ints, Mask
from whyrec.sources.base import Facts, Said, Terms
from whyrec.sources.block import RequestBlock
from whyrec.sources.certifications import certification_field
from whyrec.sources.needs_base import NeedSource, is_empty_word
from whyrec.sources.wording import listed

MOST_WORDS = 8


class ProfileSettings(Options):
    fields: Texts = Field((), description="The form's fields; by default all but certifications and titles.")


def matched_fields(corpus: Corpus) -> list[str]:
    forms = corpus.items.attributes
    plain = [name for name, kind in forms.kinds.items() if kind != "text" and name != certification_field(corpus)]
    return plain + [
        name for name, kind in forms.kinds.items() if kind == "text" and name != "title" and corpus.two_sided
    ]


@dataclass(frozen=True)
class ProfileMatch(NeedSource[ProfileSettings]):
    """The cosine of the two forms, each a set of chosen values.

    A text is one value, shared as far as it has the request's eight rarest words.
    """

    fields: list[str]

    name = "profile_match"
    topic = "form"
    axes, anonymity = NeedSource.axes, NeedSource.anonymity
    also = ("it also covers", "")
    Settings = ProfileSettings
    heading = "Matches the request"
    scaling = "own"
    default_weight = 4.0
    least_weight = 1.0  # past deals cannot show its worth for a partner that has none

    @classmethod
    def missing(cls, data: Training) -> str | None:
        return None if matched_fields(data.corpus) else "attributes of items, such as partners' offer forms"

    @classmethod
    def learn(cls, data: Training, settings: ProfileSettings) -> Self:
        try:
            chosen = [data.corpus.items.attributes.field(name, "items") for name in settings.fields]
        except QueryError as error:
            raise ConfigError(f"In settings.profile_match: {error}") from None
        return cls(data.corpus, settings, chosen or matched_fields(data.corpus))

    @cached_property
    def _lengths(self) -> Floats:
        """A text counts as one value."""
        forms = self.corpus.items.attributes
        counts = [
            own > 0 if forms.kinds[name] == "text" else own
            for name, own in forms.value_counts.items()
            if name in self.fields
        ]
        lengths: Floats = np.sqrt(np.sum(counts, axis=0).clip(1))
        return lengths

    def _offers(self, need: Need) -> dict[str, dict[str, Mask]]:
        """By field and wanted value, the items that offer it."""
        forms = self.corpus.items.attributes
        return {
            name: {value: forms.rows_near(name, value) for value in self._wanted(name, values)}
            for name, values in need.form.items()
            if name in self.fields and self._wanted(name, values)
        }

    def _wanted(self, name: str, values: list[str]) -> list[str]:
        """Of a text, the rarest words that some form has."""
        forms = self.corpus.items.attributes
        if forms.kinds[name] != "text":
            return values
        holders, words = np.diff(forms.holders.indptr), forms.find(name, " ".join(values))
        words = sorted(words, key=lambda at: (is_empty_word(forms.values[at]), holders[at], at))
        return [forms.values[at] for at in words[:MOST_WORDS]]

    def _terms(self, offers: dict[str, dict[str, Mask]]) -> Floats:
        """Fields × items."""
        kinds = self.corpus.items.attributes.kinds
        sizes = {name: len(own) if kinds[name] == "text" else 1 for name, own in offers.items()}  # of one value
        shared = np.array([np.sum(list(own.values()), axis=0) / sizes[name] for name, own in offers.items()])
        wanted = sum(len(own) // sizes[name] for name, own in offers.items())
        terms: Floats = shared.reshape(-1, len(self._lengths)) / (self._lengths * max(wanted, 1) ** 0.5)
        return terms

    def score_need(self, need: Need) -> Floats:
        scores: Floats = self._terms(self._offers(need)).sum(axis=0)
        return scores

    def facts(self, block: RequestBlock, items: Ints) -> list[Facts]:
        matches = self.score_need(block.needs[0])[items].tolist()
        return [{"match": round(match, 4)} if match else {} for match in matches]

    def explain(self, block: RequestBlock, items: Ints) -> list[Terms]:
        offers = self._offers(block.needs[0])
        explained = []
        for item, values in zip(items, self._terms(offers)[:, items].T, strict=True):
            overlaps = {name: float(np.mean([at[item] for at in wanted.values()])) for name, wanted in offers.items()}
            text = f"Its profile matches the request by {values.sum():.0%}"
            if lacking := [spoken(name) for name, overlap in overlaps.items() if not overlap]:
                text += f", with nothing in common on {listed(lacking)}"
            facts = {"match": round(float(values.sum()), 4)} | {f"overlap:{k}": v for k, v in overlaps.items()}
            explained.append(
                Terms("feature", values, partial(self._say, offers, item), headline=Said(None, text, facts))
            )
        return explained

    def _say(self, offers: dict[str, dict[str, Mask]], item: int, term: int) -> Said:
        name = list(offers)[term]
        offered = [value for value, holders in offers[name].items() if holders[item]]
        overlap = len(offered) / len(offers[name])
        text = f"Its profile covers {'' if overlap == 1 else 'part of '}the {spoken(name)} wanted: {listed(offered)}"
        if self.corpus.items.attributes.kinds[name] == "text":
            words = listed([f"“{word}”" for word in offered])
            return Said(
                f"{name}={';'.join(offered)}", f"Its profile mentions {words}", {"overlap": overlap}, mention=words
            )
        return Said(
            f"{name}={';'.join(offered)}", text, {"overlap": overlap}, mention=f"{spoken(name)} {listed(offered)}"
        )
