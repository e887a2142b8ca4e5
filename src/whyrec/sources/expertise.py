"""Experience in what is asked for, by TF-IDF: the Expert Recommender of Alkan and others (2021).

A partner's deals are one document, a deal's field is a field of it, and a value is a term. The paper names
Lucene's scoring without giving a formula; both of Lucene's are here, with an exact length norm.
"""

from dataclasses import dataclass
from functools import partial
from typing import Literal, Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Training
from whyrec.corpus.deals import Record, Tally
from whyrec.corpus.needs import Need
from whyrec.options import Options
from whyrec.runtime.arrays import Floats, Ints
from whyrec.sources.base import Choices, Said, Terms
from whyrec.sources.block import RequestBlock
from whyrec.sources.needs_base import ALSO_IN_DEALS, about_deals, experience, lacks_deals
from whyrec.sources.newcomers import RecordSource, usual_standing


class ExpertiseSettings(Options):
    formula: Literal["classic", "current"] = Field("classic", description="Lucene's, up to release 5 or since.")
    norm: bool = Field(True, description="Divide by the number of deals, which rewards specialists over volume.")
    wins_only: bool = Field(False, description="Count only the deals that were won.")
    main_field: str | None = Field(None, description="The field that names a line of work; by default the likeliest.")


_LINES_OF_WORK = ("product", "technology", "work", "service", "category", "sector", "industry")


@dataclass(frozen=True)
class Expertise(RecordSource[ExpertiseSettings]):
    """It needs deals with fields."""

    name = "expertise"
    topic = "deals"
    also = ALSO_IN_DEALS
    Settings = ExpertiseSettings
    heading = "Experienced"
    least_weight = 0.05  # its line tells a reader what the partner mainly does
    query_settings = ("norm", "wins_only")

    @classmethod
    def missing(cls, data: Training) -> str | None:
        return lacks_deals(data) or (None if data.corpus.deals.attributes.fields else "deals with attributes")

    @classmethod
    def choices(cls, data: Training) -> Choices:
        return {"norm": (True, [False, True]), "wins_only": (False, [False, True])}

    @classmethod
    def learn(cls, data: Training, settings: ExpertiseSettings) -> Self:
        return cls(data.corpus, settings, standing=usual_standing(data.corpus))

    def _terms(self, need: Need) -> Floats:
        """Wanted values × partners."""
        record, counted = self.counts(need), "won" if self.settings.wins_only else "pursued"
        wanted = [(name, feature) for name, features in need.deal.items() for feature in features]
        if not wanted:
            return np.zeros((0, len(self.corpus.items)))
        counts = np.array([getattr(record.of(feature), counted) for _, feature in wanted])
        lengths = np.array([getattr(record.field_totals[name], counted) for name, _ in wanted])
        terms: Floats = np.sqrt(counts / lengths.clip(1) if self.settings.norm else counts)
        holders = np.count_nonzero(counts, axis=1)[:, None]
        if self.settings.formula == "current":
            terms *= 1 + np.log((np.count_nonzero(lengths, axis=1)[:, None] + 1) / (holders + 1))
        else:
            idf = 1 + np.log(max(np.count_nonzero(getattr(record.total, counted)), 1) / (holders + 1))
            terms *= idf**2 / np.sqrt(np.sum(idf**2)) * np.mean(counts > 0, axis=0)
        return terms

    def score_need(self, need: Need) -> Floats:
        scores: Floats = self._terms(need).sum(axis=0)
        return scores

    def _main_field(self) -> str:
        attributes = self.corpus.deals.attributes
        if stated := attributes.find_field(self.settings.main_field or ""):
            return stated
        fields = [name for name in attributes.fields if name not in attributes.numbers] or attributes.fields
        likely = (name for word in _LINES_OF_WORK for name in fields if word in name.casefold())
        return next(likely, fields[0])

    def explain_earned(self, block: RequestBlock, items: Ints) -> list[Terms]:
        need = block.needs[0]
        main, record = self._main_field(), self.counts(need)
        # The wanted lines of work or, if none is stated, the values of another field.
        others = (features for name, features in need.deal.items() if name not in need.numbers)
        asked = need.deal.get(main) or next(others, [])
        headline = partial(self._headline, record, main, asked, record.of_any(asked) if asked else record.total)
        return [
            Terms("feature", values, partial(self._say, need, item), headline=headline(item))
            for item, values in zip(items.tolist(), self._terms(need)[:, items].T, strict=True)
        ]

    def _headline(self, record: Record, main: str, asked: list[int], in_line: Tally, item: int) -> Said:
        names, words, count = self.corpus.deals.attributes.values, self.corpus.words, round(in_line.pursued[item])
        text = f"{count:,} past {words.deal if count == 1 else words.deals}"
        if asked:
            wanted = " or ".join(names[feature] for feature in asked)
            text = f"{text} in {wanted}" if count else f"Has {words.deals} like this one, though none in {wanted}"
        commonest = record.commonest(item, main)
        if commonest is None or not (
            self.settings.main_field or any(word in main.casefold() for word in _LINES_OF_WORK)
        ):
            return Said(None, text, {"deals": count})
        text += ", its main line of work" if asked == [commonest] else f", and works mainly in {names[commonest]}"
        return Said(None, text, {"deals": count, "main": names[commonest]})

    def _say(self, need: Need, item: int, term: int) -> Said:
        record, feature = self.counts(need), need.features[term]
        won, pursued = round(record.of(feature).won[item]), round(record.of(feature).pursued[item])
        text = f"{experience(self.corpus, won, pursued)} {{}}"
        return about_deals(self.corpus, record, feature, text, {"won": won, "deals": pursued}, 1)
