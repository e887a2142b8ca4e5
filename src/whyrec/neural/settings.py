"""The settings of the networks."""

from typing import Annotated

from pydantic import Field

from whyrec.options import Options

Layers = Annotated[tuple[Annotated[int, Field(ge=1, le=4096)], ...], Field(min_length=1)]


class TrainingSettings(Options):
    history: int = Field(50, ge=0, le=1000, description="How many of the latest items are read; 0 reads none.")
    negatives: int = Field(4, ge=1, le=100, description="Items sampled as not taken, for each one taken.")
    learning_rate: float = Field(0.01, gt=0, description="The size of Adam's steps.")
    weight_decay: float = Field(0.05, ge=0, le=10, description="How strongly parameters shrink towards 0.")
    ridge: float = Field(3, ge=0, description="The penalty on large parameters, against the summed loss.")
    dropout: float = Field(0.3, ge=0, lt=1, description="The share of a history that each step hides.")
    batch: int = Field(256, ge=1, le=65_536, description="The most histories in one step.")
    epochs: int = Field(10, ge=1, le=10_000, description="The most passes over the data.")
    patience: int = Field(2, ge=1, description="Passes without a lower held-out loss, after which training stops.")
    seed: int = Field(0, ge=0, description="Decides the first parameters, the order and the samples.")


class LogisticSettings(TrainingSettings):
    """Each cross is met rarely, so it needs longer steps and a lighter penalty than a shared weight does."""

    learning_rate: float = Field(0.05, gt=0, description="The size of Adam's steps.")
    ridge: float = Field(0.3, ge=0, description="The penalty on large parameters, against the summed loss.")


class DeepSettings(TrainingSettings):
    embedding: int = Field(16, ge=1, le=1024, description="The size of each embedding.")
    hidden: Layers = Field((50, 50), description="The sizes of the hidden layers.")


class RelevanceSettings(DeepSettings):
    names: bool = Field(True, description="Whether the words of an item's title are read.")


class DinSettings(DeepSettings):
    attention: Layers = Field((8,), description="The sizes of the attention's hidden layers.")
