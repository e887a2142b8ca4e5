"""The account that `fit` gives of itself. It is stored with the model."""

from dataclasses import dataclass, field

from whyrec.data.reading import Reading
from whyrec.ranking.carried import Carried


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
