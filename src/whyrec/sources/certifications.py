"""What a partner is certified in."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from pydantic import Field

from whyrec.corpus.attributes import words_of
from whyrec.corpus.corpus import Corpus, Training
from whyrec.corpus.needs import Need
from whyrec.options import Options
from whyrec.runtime.arrays import Floats, Ints, row_of
from whyrec.sources.base import Said, Terms
from whyrec.sources.block import RequestBlock
from whyrec.sources.needs_base import NeedSource
from whyrec.sources.wording import listed


class CertificationSettings(Options):
    unrelated: float = Field(0.25, ge=0, le=1, description="What a certificate counts if it names no need.")


def certification_field(corpus: Corpus) -> str | None:
    kinds = corpus.items.attributes.kinds
    named = (name for name in kinds if re.search(r"(?i)certif|accredit|\bcerts?\b", name))
    return next((name for name in named if kinds[name] in ("category", "list")), None)


@dataclass(frozen=True)
class Certifications(NeedSource[CertificationSettings]):
    """A certificate counts in full if its name holds a wanted value, or if the request asks for it.

    It needs a column of the items named like certifications.
    """

    field: str

    name = "certifications"
    topic = "certificates"
    axes, anonymity = NeedSource.axes, NeedSource.anonymity
    also = ("it also holds", "")
    Settings = CertificationSettings
    heading = "Certified"
    scaling = "own"
    default_weight = 0.4
    least_weight = 0.1  # or asking for a certificate would do nothing

    @classmethod
    def missing(cls, data: Training) -> str | None:
        return None if certification_field(data.corpus) else "a column of items named like certifications"

    @classmethod
    def learn(cls, data: Training, settings: CertificationSettings) -> Self:
        return cls(data.corpus, settings, certification_field(data.corpus) or "")

    def _bearing(self, need: Need) -> dict[int, list[str]]:
        """By certificate, the wanted values that its name holds."""
        forms, deals = self.corpus.items.attributes, self.corpus.deals.attributes
        wanted = {value for values in need.form.values() for value in values}
        wanted |= {deals.values[at] for name, own in need.deal.items() if name not in need.numbers for at in own}
        words = {value.casefold(): words_of(value) for value in sorted(wanted)}
        return {
            feature: [value for value, own in words.items() if own and own <= words_of(forms.values[feature])]
            for feature in forms.span(self.field)
        }

    def _worth(self, bearing: dict[int, list[str]], feature: int) -> float:
        return 1.0 if bearing[feature] else self.settings.unrelated

    def score_need(self, need: Need) -> Floats:
        scores, bearing = np.zeros(len(self.corpus.items)), self._bearing(need)
        for feature in bearing:
            scores[row_of(self.corpus.items.attributes.holders, feature)[0]] += self._worth(bearing, feature)
        return scores

    def explain(self, block: RequestBlock, items: Ints) -> list[Terms]:
        bearing, forms = self._bearing(block.needs[0]), self.corpus.items.attributes
        held = [forms.of_row(item, self.field).tolist() for item in items]
        return [
            Terms("feature", np.array([self._worth(bearing, at) for at in own]), partial(self._say, bearing, own))
            for own in held
        ]

    def _say(self, bearing: dict[int, list[str]], held: list[int], term: int) -> Said:
        forms, needs = self.corpus.items.attributes, bearing[held[term]]
        title = forms.values[held[term]]
        why = f", which bears on {listed(needs)}" if needs and needs != [title.casefold()] else ""
        return Said(forms.ref(held[term]), f"Holds the certification “{title}”{why}", mention=f"“{title}”")
