"""The account that `fit` gives of itself. It is stored with the model."""

from dataclasses import dataclass

from whyrec.data.reading import Reading


@dataclass(frozen=True)
class Report:
    reading: Reading
    validation: str  # how the weights were learned
    notes: list[str]
