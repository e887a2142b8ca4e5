"""Where a model's store lies. This loads no database library, so a command without a store pays nothing."""

from os import PathLike
from pathlib import Path

STORE_VARIABLE = "WHYREC_STORE"


def beside(model: str | PathLike[str]) -> Path:
    """The SQLite file that serves when no URL is given. Links are not followed: a model may be a link that moves."""
    path = Path(model).absolute()
    return path.parent / f"{path.name}.sqlite"


def has_store(model: str | PathLike[str], url: str | None) -> bool:
    return bool(url) or beside(model).exists()
