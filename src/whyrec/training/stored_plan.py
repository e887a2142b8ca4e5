"""A fitted model's plan, for a refit to reuse in place of the search."""

from dataclasses import dataclass

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.entities import Entities
from whyrec.corpus.histories import DAY
from whyrec.corpus.reindex import Moved, Reindex
from whyrec.data.indexing import Indexed
from whyrec.data.reading import Reading
from whyrec.data.schema import TABLES
from whyrec.ranking.engine import Engine
from whyrec.runtime.arrays import Ints
from whyrec.runtime.contents import fingerprint
from whyrec.sources.base import AnySource
from whyrec.training.config import Config
from whyrec.training.planning import Kinds, Plan
from whyrec.training.report import PlanBasis, Report

LONGEST_DAYS = 30  # that the data may move on
MOST_GROWTH = 1.25  # or shrinking, by the same factor
MOST_DRIFT = 0.05
LARGE = 400_000  # pairs; with fewer, every source is quick to learn


@dataclass(frozen=True)
class StoredPlan:
    engine: Engine
    report: Report
    relearn: bool = False  # every source, however little has changed

    def objection(self, basis: PlanBasis, kinds: Kinds) -> str | None:
        """Why it does not suit a fit of these sources on this basis."""
        own = self.report.basis
        if not own.layout:
            return "the model held no plan"
        if own.layout != basis.layout:
            return "the config or the columns changed"
        if kinds.keys() != self.engine.sources.keys() - self.engine.remotes:
            return "the data now suits other sources"
        if (days := abs(basis.now - own.now) / DAY) > LONGEST_DAYS:
            return f"the data has moved on by {days:,.0f} days"
        if not own.rows / MOST_GROWTH <= basis.rows <= own.rows * MOST_GROWTH:
            return f"they were for {own.rows:,} rows, and there are {basis.rows:,}"
        return None

    def plan(self, kinds: Kinds) -> Plan:
        blend, sources = self.engine.blend, self.engine.sources
        return Plan(
            settings={name: sources[name].settings for name in kinds},
            weights={when: {name: own[name] for name in own if name in kinds} for when, own in blend.weights.items()},
            knees={name: blend.scales[name].knee for name in kinds},
            accounts=[self.report.validation],
            hit_rates=self.report.hit_rates,
            usual_length=blend.usual_length,
        )

    def lasting(self, corpus: Corpus) -> tuple[dict[str, AnySource], float]:
        """The slow sources that can serve this corpus as they are, and how far it has drifted from what they learned.

        Nothing is kept that was learned from someone who has left, or from an item that has become sensitive.
        """
        old = self.engine.corpus
        if self.relearn or len(old.histories.item) < LARGE:
            return {}, 0.0
        users, items = _places(old.users, corpus.users), _places(old.items, corpus.items)
        was, now = old.histories, corpus.histories
        rows, columns = users[was.row], items[was.item]
        if min(rows.min(), columns.min()) < 0 or not np.diff(now.starts)[rows].all() or corpus.sensitive[columns].any():
            return {}, 0.0
        found = now.find(rows, columns)
        same = np.count_nonzero((found >= 0) & (now.last[found] == was.last) & (now.strength[found] == was.strength))
        drift = self.report.basis.drift + float(len(now.item) - same + np.count_nonzero(found < 0)) / len(now.item)
        if drift > MOST_DRIFT:
            return {}, 0.0
        reindex = Reindex({"item": Moved(items, len(corpus.items))})
        return {name: own.reindexed(corpus, reindex) for name, own in self.engine.sources.items() if own.lasts}, drift


def _places(old: Entities, new: Entities) -> Ints:
    """By old place, the new one, or -1."""
    places = {id_: at for at, id_ in enumerate(new.ids)}
    return np.array([places.get(id_, -1) for id_ in old.ids], np.int64)


def basis_of(indexed: Indexed, reading: Reading, config: Config) -> PlanBasis:
    """Where the tables lie makes no difference to a plan, nor does an experiment."""
    places = {table: {"file", "url", "url_env"} for table in TABLES}
    stated = config.model_dump(mode="json", exclude_defaults=True, exclude={**places, "experiment": True})
    columns = {own.table: (sorted(own.columns.items()), sorted(own.attributes.items())) for own in reading.tables}
    layout = fingerprint(({key: own for key, own in stated.items() if own != {}}, columns)) or ""
    return PlanBasis(layout, indexed.blank.period[1], indexed.events.height + len(indexed.blank.deals))
