"""What `evaluate` takes beside the options of `fit`."""

from typing import Literal

from pydantic import Field

from whyrec.options import Options, Texts

SplitName = Literal["time", "tail", "last", "random", "cold", "deals"]


class EvaluationSettings(Options):
    split: SplitName | None = Field(None, description="What to hold out; by default, what suits the data.")
    k: int = Field(10, ge=1, le=1000, description="The length of the lists.")
    test_share: float = Field(0.2, gt=0, lt=1, description="The share to hold out.")
    max_users: int = Field(2000, ge=20, description="The most users, or deals, to score.")
    baselines: Texts = Field((), description="Sources to fit alone, and show as baselines.")
    seed: int = Field(0, ge=0, lt=2**32, description="Decides random splits, the sample and the intervals.")
