"""The only records that a model file can hold: each one's tag and fields, which outlive Python's names for them.

To add a field, list it and give it a default. To drop one, or store it by another name, convert the older files.
"""

from dataclasses import fields
from typing import Any

from whyrec.corpus.attributes import Attributes
from whyrec.corpus.corpus import Corpus
from whyrec.corpus.deals import Deals
from whyrec.corpus.entities import Entities
from whyrec.corpus.histories import Histories
from whyrec.corpus.lines import Lines
from whyrec.corpus.orders import OrderLines
from whyrec.corpus.signals import Signals
from whyrec.corpus.words import Words
from whyrec.data.reading import Reading, TableReading
from whyrec.options import Options
from whyrec.ranking.blend import Blend
from whyrec.ranking.carried import Carried
from whyrec.ranking.chances import Chances, Customers, LogisticModel
from whyrec.ranking.combine import Scale
from whyrec.ranking.dae import Dae
from whyrec.ranking.exposure import Exposure
from whyrec.sources.rivalry import Rivalry
from whyrec.sources.win_choice import WinModel
from whyrec.sources.win_models import OwnModel, PooledModel, Trees
from whyrec.training.report import Lineage, Origin, PlanBasis, Report


def given_fields(kind: Any) -> list[str]:
    """Those that the class is made from. A field with `init=False` is derived, and is not stored."""
    return list(kind.model_fields) if issubclass(kind, Options) else [one.name for one in fields(kind) if one.init]


class Layout:
    """`alike` lists the fields that the file and the class call by one name. The rest are given as stored=Python."""

    def __init__(self, kind: type, alike: str, /, **unlike: str) -> None:
        self.kind = kind
        self.names = {name: name for name in alike.split()} | unlike
        if stray := set(given_fields(kind)) ^ set(self.names.values()):
            raise TypeError(f"{kind.__name__} and its layout in {__name__} disagree about {sorted(stray)}.")


LAYOUTS = {
    "attributes": Layout(Attributes, "kinds starts values matrix numbers edges unspoken aliases"),
    "blend": Layout(Blend, "scales weights averaged demand dials usual_length"),
    "carried_feedback": Layout(Carried, "hidden dismissed digests store number private waiting"),
    "chances": Layout(Chances, "days new again lack item_values item_sizes price_field prices_paid"),
    "corpus": Layout(
        Corpus,
        """users items histories links private unquoted deals two_sided as_item on_record signals words start now
        sensitive withheld contexts open_deals lines orders lapsed text_model""",
        users_by_item="takers",
        entries_by_item="taker_entries",
    ),
    "customers": Layout(Customers, "sizes factors tastes own_sizes"),
    "dae": Layout(Dae, "models against reach unit"),
    "deals": Layout(Deals, "partner won time moment deal user attributes partner_count texts meanings"),
    "entities": Layout(Entities, "noun ids titles attributes unspoken aliases"),
    "exposure": Layout(Exposure, "for_users for_needs"),
    "histories": Layout(Histories, "starts item strength intensity held first last later times rating kind"),
    "lineage": Layout(Lineage, "number parent time made_by changes rejected"),
    "lines": Layout(Lines, "starts item kind rating quantity time logged"),
    "logistic_model": Layout(LogisticModel, "base sources activity niche sales habit knots levels"),
    "order_lines": Layout(OrderLines, "starts item day quantity price"),
    "origin": Layout(Origin, "data config overrides lack export feedback"),
    "partner_win_model": Layout(OwnModel, "features trees"),
    "plan_basis": Layout(PlanBasis, "layout now rows drift"),
    "pooled_win_model": Layout(PooledModel, "centres slopes level trees"),
    "reading": Layout(Reading, "tables notes suspect_items id_types"),
    "report": Layout(Report, "reading validation notes without carried hit_rates origin basis lineage"),
    "rivalry": Layout(Rivalry, "values scales strengths line"),
    "scale": Layout(Scale, "method floor knee"),
    "signals": Layout(Signals, "kinds verbs weights rating_scale others"),
    "table_reading": Layout(TableReading, "table origin rows_read rows_kept columns attributes left_out lines"),
    "trees": Layout(Trees, "text"),
    "win_model": Layout(WinModel, "pooled own line rivalry"),
    "words": Layout(Words, "user users item items deal deals took"),
}
TAGS = {layout.kind: tag for tag, layout in LAYOUTS.items()}
