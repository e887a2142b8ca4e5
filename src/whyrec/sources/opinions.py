"""What reviewers praise and fault in an item, against its alternatives."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar, Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Corpus, Training
from whyrec.corpus.reindex import Reindex
from whyrec.options import Options
from whyrec.runtime.arrays import Floats, Ints, Sparse, sparse
from whyrec.sources.base import SMALLEST_CROWD, Choices, Said, Source, Terms
from whyrec.sources.block import RequestBlock
from whyrec.sources.pros_and_cons import ProsAndCons, compare

_NONE = np.zeros(0, int)
_REMEMBERED = 8  # sets of erased users and hidden items


class OpinionsSettings(Options):
    focus: float = Field(0.5, ge=0, le=1, description="How far only the features that the asker mentions count.")
    threshold: float = Field(0.7, ge=0, lt=1, description="The share of praise above which a feature can be a pro.")
    compelling: bool = Field(False, description="Count only compelling pros and cons.")
    weighted: bool = Field(False, description="Weigh each feature by its share of the mentions.")


@dataclass(frozen=True)
class Opinions(Source[OpinionsSettings]):
    """The strength of an item's pros, less that of its cons. It keeps one vote a person, item and feature.

    After Muhammad, Lawlor and Smyth (2016). A feature counts once 3 people have voted on it, and needs two other items
    for which it counts. Its sentiment is the share of positive votes. Above `threshold` it is a pro, worth the share of
    those alternatives that do worse; otherwise a con, worth the share that do no worse. Either is compelling if that
    share is over a half.

    Reviews are mined by rule, in English, with the word lists of TextBlob and VADER. The miner misses irony, and does
    not join synonyms.
    """

    features: list[str]
    user: Ints  # by vote; -1 if the table names nobody
    item: Ints
    feature: Ints
    polarity: Ints  # 1, -1, or 0 for a mention with no verdict

    name = "opinions"
    topic = "reviews"
    also = ("it is also praised for its", "it is also faulted for its")
    anonymity = "always"
    axes: ClassVar = {}
    Settings = OpinionsSettings
    heading = "Reviewed better than its alternatives"
    heading_against = "Reviewed worse than its alternatives"
    reads = "asker"
    default_weight = 0.1
    per_person = ("user", "item", "feature", "polarity")
    query_settings = ("focus", "threshold", "compelling", "weighted")

    @classmethod
    def missing(cls, data: Training) -> str | None:
        return None if data.voices else "events with reviews, or an opinions table"

    @classmethod
    def choices(cls, data: Training) -> Choices:
        return {"focus": (0.5, [0, 0.5, 0.9])}

    @classmethod
    def learn(cls, data: Training, settings: OpinionsSettings) -> Self:
        import polars as pl

        assert data.voices is not None
        mentions, named = data.voices.mentions, pl.col("user").is_not_null()
        once = mentions.filter(named).group_by("user", "item", "feature").agg(pl.col("polarity").sum().sign())
        votes = pl.concat([once, mentions.filter(~named).select(once.columns)], how="vertical_relaxed")
        # Words that only one or two people used are not even stored.
        crowds = votes.filter(pl.col("polarity") != 0).group_by("item", "feature").len()
        told = mentions.join(crowds.filter(pl.col("len") >= SMALLEST_CROWD), on="feature", how="semi")
        names = data.voices.feature_names(told).with_row_index("place")
        votes = votes.join(names, on="feature").select(pl.col("user").fill_null(-1), "item", "place", "polarity")
        columns = (column.cast(pl.Int32).to_numpy() for column in votes.sort(pl.all()))
        return cls(data.corpus, settings, names["name"].to_list(), *columns)

    @cached_property
    def _compared(self) -> dict[tuple[bytes, bytes], ProsAndCons]:
        return {}

    def pros_and_cons(self, erased: Ints, hidden: Ints = _NONE) -> ProsAndCons:
        key = (np.sort(erased).tobytes(), np.sort(hidden).tobytes())
        if (known := self._compared.get(key)) is not None:
            return known
        counted = (self.polarity != 0) & ~np.isin(self.user, erased) & ~np.isin(self.item, hidden)
        width = max(len(self.features), 1)
        keys = (self.item.astype(np.int64) * width + self.feature)[counted]
        cells, cell, people = np.unique(keys, return_inverse=True, return_counts=True)
        sentiment = np.bincount(cell, self.polarity[counted] > 0) / people
        told = people >= SMALLEST_CROWD
        item, feature = np.divmod(cells[told], width)
        if len(self._compared) >= _REMEMBERED:
            self._compared.clear()
        self._compared[key] = known = compare(item, feature, people[told], sentiment[told], self.settings.threshold)
        return known

    @cached_property
    def _mentions(self) -> Sparse:
        """Users × features, with an empty last row for someone unknown."""
        named, shape = self.user >= 0, (len(self.corpus.users) + 1, len(self.features))
        return sparse(np.ones(named.sum()), self.user[named], self.feature[named], shape)

    def mentions(self, block: RequestBlock) -> Floats:
        """Rows × features: of how many items each has mentioned it."""
        counts: Floats = self._mentions[block.users].toarray()
        return counts

    def _weights(self, block: RequestBlock) -> tuple[Floats, Floats]:
        """By asker, the weight of each feature for having mentioned it, and the weight that every feature has."""
        counts = self.mentions(block)
        totals = counts.sum(axis=1, keepdims=True)
        own = counts / totals.clip(1) if self.settings.weighted else np.sign(counts)
        return self.settings.focus * own, 1 - self.settings.focus * (totals > 0)

    def _strengths(self, table: ProsAndCons) -> tuple[Floats, Floats]:
        """By entry, what each of those two weights multiplies."""
        strength = table.strength * table.compelling if self.settings.compelling else table.strength
        if not self.settings.weighted:
            return strength, strength
        return strength, strength * table.people / np.bincount(table.item, table.people)[table.item]

    def reindexed(self, corpus: Corpus, reindex: Reindex) -> Self:
        users = reindex.places("user", self.user)
        kept = (users >= 0) | (self.user < 0)
        mentioned = set(self.feature[kept].tolist())
        features = [name if at in mentioned else "" for at, name in enumerate(self.features)]
        votes = users[kept], reindex.places("item", self.item[kept]), self.feature[kept], self.polarity[kept]
        return type(self)(corpus, self.settings, features, *votes)

    def score(self, block: RequestBlock) -> Floats:
        table, size = self.pros_and_cons(block.erased), len(self.corpus.items)
        (own, common), (strength, general) = self._weights(block), self._strengths(table)
        personal = sparse(strength, table.item, table.feature, (size, len(self.features))) @ own.T
        # Pros and cons that cancel are no evidence, and must not leave a speck of rounding.
        scores: Floats = (personal.T + common * np.bincount(table.item, general, size)).astype(np.float32, order="C")
        scores[np.abs(scores) < 1e-6] = 0
        return scores

    def explain(self, block: RequestBlock, items: Ints) -> list[Terms]:
        table = self.pros_and_cons(block.erased)
        (own, common), (strength, general) = self._weights(block), self._strengths(table)
        values = own[0, table.feature] * strength + common[0] * general
        return [Terms("feature", values[at], partial(self._say, table, at)) for at in map(table.of, items)]

    def _say(self, table: ProsAndCons, entries: Ints, term: int) -> Said:
        return self.verdict(table, int(entries[term]))

    def verdict(self, table: ProsAndCons, entry: int) -> Said:
        """`Praised for its tone: 90% positive from 10 people, better than 80% of 45 alternatives`."""
        name, strength = self.features[table.feature[entry]], float(table.strength[entry])
        sentiment, people, others = float(table.sentiment[entry]), int(table.people[entry]), table.alternatives[entry]
        lead = "Praised for" if strength > 0 else "Faulted for" if sentiment < 0.5 else "Mixed reviews of"
        text = f"{lead} its {name}: {self.figures(table, entry)}"
        facts = {"sentiment": round(sentiment, 4), "users": people, "alternatives": int(others)}
        return Said(f"feature={name}", text, facts | {"better" if strength > 0 else "worse": round(abs(strength), 4)})

    def figures(self, table: ProsAndCons, entry: int) -> str:
        crowd = self.corpus.words.count_users(int(table.people[entry]))
        against = f"{standing(table.strength[entry])} {table.alternatives[entry]:,} alternatives"
        return f"{table.sentiment[entry]:.0%} positive from {crowd}, {against}"


def standing(strength: float) -> str:
    """What comes before "alternatives". A con's share includes its equals."""
    if abs(strength) == 1:
        return "better than all" if strength > 0 else "no better than any of the"
    share = f"{min(max(abs(strength), 0.01), 0.99):.0%} of"
    return f"{'better' if strength > 0 else 'no better'} than {share}"
