"""The account that `fit` gives of itself. It is stored with the model."""

from dataclasses import dataclass, field

from whyrec.data.reading import Reading
from whyrec.ranking.carried import Carried


@dataclass(frozen=True)
class Origin:
    """Where the data came from, and digests by which a refresh tells whether it has changed."""

    data: str = ""  # whole paths; empty if there was none
    config: str = ""
    overrides: str = "{}"  # as JSON, the settings that were given beside the config file
    lack: str = "it is from a release that did not record that"  # why the data cannot be read again, if so
    export: str = ""  # of these places, the tables and the config
    feedback: str = ""  # of what the log added to them


@dataclass(frozen=True)
class PlanBasis:
    """What the settings, knees and weights were chosen for. They themselves are in the engine."""

    layout: str = ""  # a digest of the config and the columns
    now: float = 0.0  # the end of the data
    rows: int = 0  # events and deals
    # The share of the pairs that has changed since the lasting sources were learned; 1 after an erasure.
    drift: float = 0.0


@dataclass(frozen=True)
class Lineage:
    """The model's place among the versions of its file. A first fit states no time, so that it can be reproduced."""

    number: int = 1
    parent: int = 0
    time: float = 0.0
    made_by: str = "fit"
    changes: list[str] = field(default_factory=list)
    rejected: Origin | None = None  # of the version that a rollback put this one in place of


@dataclass(frozen=True)
class Report:
    reading: Reading
    validation: str  # how the weights were learned
    notes: list[str]
    # If asked for: by source, the blend's weights when they are learned without it.
    without: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)
    carried: Carried = field(default_factory=Carried)
    # For lists and for requests: how often the top k of the model, and of the best sellers, held a right answer.
    hit_rates: dict[str, dict[str, float]] = field(default_factory=dict)
    origin: Origin = field(default_factory=Origin)
    basis: PlanBasis = field(default_factory=PlanBasis)
    lineage: Lineage = field(default_factory=Lineage)
