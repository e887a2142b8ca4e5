"""The settings of the DAE models."""

from typing import Literal

from pydantic import Field

from whyrec.options import Options

Part = Literal["hot", "features", "history", "continuous"]


class DaeSettings(Options):
    models: tuple[Part, ...] | None = Field(
        None, min_length=1, description="Which models to train; by default all that the data can feed."
    )
    embedding: int | None = Field(
        None, ge=1, le=1024, description="The length of the history model's vectors: 128 afterwards, 32 jointly."
    )
    gamma: float = Field(0.1, gt=0, le=0.5, description="The spread of the target, and so the least that a draw has.")
    detached: bool = Field(True, description="In joint training, whether the network is left as it would have been.")
    samples: int = Field(10_000, ge=1, le=1_000_000, description="How many requests are scored to learn from.")
    epochs: int = Field(15, ge=1, le=10_000, description="The most passes over those requests.")
    learning_rate: float = Field(0.01, gt=0, description="The size of Adam's steps over those requests.")
    seed: int = Field(0, ge=0, description="Decides the first parameters and the requests.")
