"""Cells as text and as ids."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from whyrec.data.vocabulary import notation
from whyrec.runtime.parallel import run_all

# What spreadsheets and databases write where a number or a date is missing.
_MISSING = r"(?i)^(?:n/?a|n\.a\.|nan|nat|null|none|[-+]?inf(?:inity)?|[-–—?]|\\N|#[a-z/0]+[!?]?|0000-00-00[ 0:]*)$"


def trimmed(text: pl.Expr) -> pl.Expr:
    stripped = text.str.strip_chars()
    return pl.when(stripped != "").then(stripped)


def by_chunk(values: pl.Series, read: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """On every core. The chunks stay as they are, or Polars would copy a frame's other columns to match them."""
    return pl.concat(run_all(read, chunks), rechunk=False) if len(chunks := values.get_chunks()) > 1 else read(values)


def by_distinct(values: pl.Series, read: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """What `read` makes of each cell. It sees each filled value once."""
    meant = read(distinct := values.drop_nulls().unique())
    return values.replace_strict(distinct, meant, default=None, return_dtype=meant.dtype).cast(meant.dtype)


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
    if values.dtype.is_integer() or not _may_be_dressed(text):
        return text
    # Exports write ="007" or '007 to make a spreadsheet keep the zeros.
    text = text.str.replace(r"""^="([^"]+)"$|^'(\d{3,})$""", "${1}${2}")
    if text.str.contains(r"^\d+[.,]\d*[1-9]\d*$").any():
        return text
    return text.str.replace(r"^(-?\d+)(?:\.0+|,00?)$", "$1")


def _may_be_dressed(text: pl.Series) -> bool:
    ends = text.filter(text.str.ends_with("0"))  # spares most cells the slower pattern
    return text.str.starts_with("=").any() or text.str.starts_with("'").any() or ends.str.contains("[.,]0+$").any()


def without_gaps(text: pl.Series) -> pl.Series:
    """Null where a database or a failed formula left a marker such as NULL or #N/A."""
    gaps = text.is_in(notation("gaps")).fill_null(False)
    return text.set(gaps, None) if gaps.any() else text


def is_missing(values: pl.Series) -> pl.Series:
    """Whether a cell that should hold a number or a date says that there is none."""
    return to_text(values).str.contains(_MISSING).fill_null(True)


def distinct_ids(values: pl.Series) -> pl.Series:
    """Without nulls. Hashes are four times quicker to compare; a million ids share none, but for 1 in 30 million."""
    return values.gather(by_chunk(values, pl.Series.hash).arg_unique()).drop_nulls()


def places_in(known: pl.Series | Sequence[str], ids: pl.Series) -> pl.Series:
    """The place of each id among the known ones, or null."""
    keys = np.append(pl.Series(known, dtype=pl.String).hash().to_numpy(), np.iinfo(np.uint64).max)
    order = keys.argsort().astype(np.int32)
    keys, bits = keys[order], len(keys).bit_length() + 2
    # The leading bits of a hash mostly lead straight to its key, and otherwise to one just before it.
    first = keys.searchsorted(np.arange(2**bits, dtype=np.uint64) << (64 - bits)).astype(np.int32)

    def places(some: pl.Series) -> pl.Series:
        hashes = some.cast(pl.String).hash().to_numpy()
        found = first.take((hashes >> (64 - bits)).view(np.int64))
        missed = np.flatnonzero(keys.take(found) < hashes)
        while len(missed := missed[keys[found[missed]] < hashes[missed]]):
            found[missed] += 1
        placed, is_known = pl.Series(ids.name, order.take(found)), keys.take(found) == hashes
        return placed if is_known.all() else placed.scatter(np.flatnonzero(~is_known), None)

    return by_chunk(ids, places)


def examples(values: pl.Series) -> str:
    """A few of the values for a message, the same whatever the row order."""
    return ", ".join(repr(value[:40]) for value in to_text(values).drop_nulls().unique().sort().head(3))
