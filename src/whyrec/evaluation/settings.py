"""What `evaluate` takes beside the options of `fit`."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from pydantic import Field

from whyrec.errors import ConfigError
from whyrec.model.keywords import FitFields
from whyrec.options import Options, Texts, parse

SplitName = Literal["time", "tail", "last", "random", "cold", "deals"]


class EvaluationSettings(Options):
    split: SplitName | None = Field(None, description="What to hold out; by default, what suits the data.")
    k: int = Field(10, ge=1, le=1000, description="The length of the lists.")
    test_share: float = Field(0.2, gt=0, lt=1, description="The share to hold out.")
    max_users: int = Field(2000, ge=20, description="The most users, or deals, to score.")
    baselines: Texts = Field((), description="Sources to fit alone, and show as baselines.")
    seed: int = Field(0, ge=0, lt=2**32, description="Decides random splits, the sample and the intervals.")


class SplitFields(FitFields, total=False):
    """The same as keywords, after those of `fit`."""

    split: SplitName | None
    k: int | None
    test_share: float | None
    max_users: int | None
    baselines: str | Iterable[str] | None
    seed: int | None


def take_settings(given: Mapping[str, Any]) -> tuple[EvaluationSettings, dict[str, Any]]:
    """The evaluation's own keywords, and the rest."""
    names = EvaluationSettings.model_fields
    own = {name: given[name] for name in names if given.get(name) is not None}
    return parse(EvaluationSettings, own, ConfigError), {name: given[name] for name in given if name not in names}
