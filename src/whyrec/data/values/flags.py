"""Cells as yes or no, won or lost."""

import re

import polars as pl

from whyrec.data.values.cells import by_distinct, to_ids
from whyrec.data.vocabulary import any_of, plain_words

_SIGNS = {"1": True, "-1": True, "✓": True, "✔": True, "0": False, "✗": False, "✘": False}
_MOST_WORDS = 2000  # distinct values; a column with more holds no flags


def to_flags(values: pl.Series) -> pl.Series:
    """True for yes or won, false for no or lost, null for anything else."""
    return by_distinct(to_ids(values), _flags)


def _flags(distinct: pl.Series) -> pl.Series:
    signs = _SIGNS | {"-1": None} if "1" in distinct else _SIGNS  # -1 is true in Access, but a loss beside 1
    few = len(distinct) <= _MOST_WORDS
    return pl.Series(
        [signs[cell] if cell in signs else flag_of(cell) if few else None for cell in distinct], dtype=pl.Boolean
    )


def flag_of(cell: str, outcomes_only: bool = False) -> bool | None:
    """CRMs number their stages and give causes, as in "6 - Closed Lost - Price"."""
    words = re.sub(r"^\d+ (?=\D)", "", plain_words(re.sub("['’#]", "", cell.lower())))
    for flag, plain, outcome in ((True, "yes", "won"), (False, "no", "lost")):
        if re.fullmatch(f"(?:{any_of('closed')} ?)?{any_of(outcome)}(?: .*)?", words):
            return flag
        if not outcomes_only and re.fullmatch(any_of(plain), words):
            return flag
    return None
