"""The settings that every trained network has."""

from pydantic import Field

from whyrec.options import Options


class TrainingSettings(Options):
    history: int = Field(50, ge=0, le=1000, description="How many of the latest items are read; 0 reads none.")
    negatives: int = Field(4, ge=1, le=100, description="Items sampled as not taken, for each one taken.")
    learning_rate: float = Field(0.01, gt=0, allow_inf_nan=False, description="The size of Adam's steps.")
    weight_decay: float = Field(0.05, ge=0, le=10, description="How strongly parameters shrink towards 0.")
    dropout: float = Field(0.3, ge=0, lt=1, description="The share of a history that each step hides.")
    batch: int = Field(256, ge=1, le=65_536, description="The most histories in one step.")
    epochs: int = Field(15, ge=1, le=10_000, description="The most passes over the data.")
    patience: int = Field(2, ge=1, description="Passes without a lower held-out loss, after which training stops.")
    seed: int = Field(0, ge=0, description="Decides the first parameters, the order and the samples.")
