"""The settings of the DAE models."""

from typing import Literal

from pydantic import Field

from whyrec.options import Options

Part = Literal["hot", "features", "history", "continuous"]


class DaeSettings(Options):
    """The diversity and explanation models of Yang et al. (CIKM 2021), which give the style and the dial `dae`.

    Each sees one kind of input, and learns how much of a scorer's verdict that accounts for: `hot` the item alone,
    `features` the asker's categories, `history` their items, and `continuous` their numbers. It learns a mean and a
    spread, by their KL divergence from a normal whose spread is `gamma`. Unlike the paper's, each has a level for every
    item, so that popularity is not credited to a feature.

    With `dae = "blend"` or a source's name they train afterwards, on sampled requests. With `joint` they train in the
    steps of the first neural source. The dial adds `diversity` × one draw, in units of a very good pick's score.
    """

    models: tuple[Part, ...] | None = Field(
        None, min_length=1, description="Which models to train; by default all that the data can feed."
    )
    embedding: int | None = Field(
        None, ge=1, le=1024, description="The length of the history model's vectors: 128 afterwards, 32 jointly."
    )
    gamma: float = Field(0.1, gt=0, le=0.5, description="The spread of the target, and so the least that a draw has.")
    detached: bool = Field(True, description="In joint training, whether the network is left as it would have been.")
    samples: int = Field(
        10_000,
        ge=1,
        le=1_000_000,
        description="How many requests are scored to learn from. Raise it for many thousands of items.",
    )
    epochs: int = Field(15, ge=1, le=10_000, description="The most passes over those requests.")
    learning_rate: float = Field(0.01, gt=0, description="The size of Adam's steps over those requests.")
    seed: int = Field(0, ge=0, description="Decides the first parameters and the requests.")
