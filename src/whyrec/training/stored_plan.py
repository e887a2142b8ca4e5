"""A fitted model's plan, for a refit to reuse in place of the search."""

from dataclasses import dataclass

from whyrec.corpus.histories import DAY
from whyrec.data.indexing import Indexed
from whyrec.data.reading import Reading
from whyrec.data.schema import TABLES
from whyrec.ranking.engine import Engine
from whyrec.runtime.contents import fingerprint
from whyrec.training.config import Config
from whyrec.training.planning import Kinds, Plan
from whyrec.training.report import PlanBasis, Report

LONGEST_DAYS = 30  # that the data may move on
MOST_GROWTH = 1.25  # or shrinking, by the same factor


@dataclass(frozen=True)
class StoredPlan:
    engine: Engine
    report: Report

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


def basis_of(indexed: Indexed, reading: Reading, config: Config) -> PlanBasis:
    """Where the tables lie makes no difference to a plan, nor does an experiment."""
    places = {table: {"file", "url", "url_env"} for table in TABLES}
    stated = config.model_dump(mode="json", exclude_defaults=True, exclude={**places, "experiment": True})
    columns = {own.table: (sorted(own.columns.items()), sorted(own.attributes.items())) for own in reading.tables}
    layout = fingerprint(({key: own for key, own in stated.items() if own != {}}, columns)) or ""
    return PlanBasis(layout, indexed.blank.now, indexed.events.height + len(indexed.blank.deals))
