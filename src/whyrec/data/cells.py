"""Cells as text, ids, and yes or no."""

import polars as pl

# What spreadsheets and databases write where a number or a date is missing.
_MISSING = r"(?i)^(?:n/?a|n\.a\.|nan|nat|null|none|[-+]?inf(?:inity)?|[-–—?]|\\N|#[a-z/0]+[!?]?)$"
_YES = ["1", "yes", "y", "true", "t"]
_NO = ["0", "no", "n", "false", "f"]
_WON = ["won", "win", "closed won", "closedwon", "awarded"]
_LOST = ["lost", "loss", "lose", "closed lost", "closedlost", "not awarded"]


def trimmed(text: pl.Expr) -> pl.Expr:
    stripped = text.str.strip_chars()
    return pl.when(stripped != "").then(stripped)


def to_text(values: pl.Series) -> pl.Series:
    """Any column as text; a whole float loses its `.0`."""
    if isinstance(values.dtype, pl.List):
        return values.cast(pl.List(pl.String)).list.join(";").replace("", None)
    if values.dtype.is_float():
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return values.cast(pl.String)


def to_ids(values: pl.Series) -> pl.Series:
    """Ids as text. `17850.0` is an integer that passed through a float, unless others are like `1.5`."""
    text = to_text(values)
    if text.str.contains(".", literal=True).any() and not text.str.contains(r"^\d+\.\d*[1-9]\d*$").any():
        whole = text.str.strip_chars_end("0").str.strip_suffix(".")
        return whole.zip_with(text.str.contains(r"^-?\d+\.0+$").fill_null(False), text)
    return text


def is_missing(values: pl.Series) -> pl.Series:
    """Whether a cell that should hold a number or a date says that there is none."""
    return to_text(values).str.contains(_MISSING).fill_null(True)


def to_flags(values: pl.Series) -> pl.Series:
    """True for yes or won, false for no or lost, null for anything else."""
    words = to_ids(values).str.to_lowercase().str.replace_all(r"[\W_]+", " ")
    # CRMs number their stages, as in "6 - Closed Won".
    words = words.str.replace(r"^\d+ ([a-z])", "$1").str.strip_chars_end()
    meanings = dict.fromkeys(_YES + _WON, True) | dict.fromkeys(_NO + _LOST, False)
    return words.replace_strict(meanings, default=None, return_dtype=pl.Boolean)


def names_outcomes(values: pl.Series) -> bool:
    """Whether any cell says "won". "Lost" proves less, since parcels get lost too."""
    return bool(to_text(values).str.contains(r"(?i)(?:\b|_|closed)won$").any())


def examples(values: pl.Series) -> str:
    """A few of the values for a message, the same whatever the row order."""
    return ", ".join(repr(value[:40]) for value in to_text(values).drop_nulls().unique().sort().head(3))
