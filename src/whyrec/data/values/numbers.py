"""Numbers as people write them: `$12,500.00`, `1.200,5`, `2-`, `(3)`."""

import re
import unicodedata
from collections.abc import Iterable

import polars as pl

from whyrec.data.config import DecimalMark, setting
from whyrec.data.values.cells import by_chunk, by_distinct, examples, to_text
from whyrec.data.vocabulary import notation
from whyrec.errors import DataError

_CODES = "|".join(notation("currency_codes").split())
_CURRENCY = rf"(?:[A-Z]{{0,2}}[$€£¥₹₩₽₺₪₫₴₦₱฿]|{_CODES}|(?:kr|Fr|Rs)\.?|zł|Kč|Ft|円|元|\([A-Z]{{3}}\))"
_WRITTEN = re.compile(
    rf"(?P<before>[-+(]?) ?(?P<currency>{_CURRENCY})? ?(?P<sign>[-(]?)(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)(?:[.,]--?)?"
    rf"(?P<exponent>[eE][-+]?\d+)? ?(?P<scale>[kKM]|bn|B)? ?(?:(?P<unit>{_CURRENCY})|%)? ?(?P<after>[-)]?)"
)
_SCALES = {None: 1, "k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "bn": 1e9}
_DIGITS: dict[DecimalMark, re.Pattern[str]] = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?"),
}
_TYPOGRAPHY = str.maketrans("−–’", "--'")


def parse_number(text: str, decimal: DecimalMark = ".") -> float | None:
    """The number that `text` spells with this decimal mark, or None."""
    match = _WRITTEN.fullmatch(unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).strip())
    if not match or not _DIGITS[decimal].fullmatch(match["digits"]):
        return None
    signs = (match["before"] + match["sign"] + match["after"]).removeprefix("+")
    if signs not in ("", "-", "()"):
        return None
    if match["scale"] and not (match["currency"] or match["unit"]):  # 3M and 4K are names
        return None
    digits = re.sub(rf"[^\d{decimal}]", "", match["digits"]).replace(",", ".")
    size = float(digits + (match["exponent"] or "")) * _SCALES[match["scale"]]
    if size == float("inf"):
        return None
    return -size if signs else size


def is_number(text: str) -> bool:
    return parse_number(text, ".") is not None or parse_number(text, ",") is not None


def shown_decimal(columns: Iterable[pl.Series]) -> DecimalMark | None:
    """The decimal mark of most of the cells that can be read in only one way."""
    lead = 0
    for values in columns:
        if values.dtype == pl.String:
            marked = values.filter(values.str.contains("[.,]")).unique().sort()
            for text in marked.gather_every(len(marked) // 500 + 1):
                lead += (parse_number(text, ".") is not None) - (parse_number(text, ",") is not None)
    return None if lead == 0 else "." if lead > 0 else ","


def parse_numbers(
    values: pl.Series, decimal: DecimalMark | None = None, *, table: str = "events", point_is_usual: bool = True
) -> pl.Series:
    """Finite floats, with null where a cell holds no number.

    If the cells fit both decimal marks, a DataError names the setting in the section `table`.
    A plain `1.234` raises no doubt where `point_is_usual`, unless the column looks like whole numbers.
    """
    if values.dtype.is_numeric():
        return _finite(values.cast(pl.Float64))
    text = to_text(values)
    return _read(text, decimal or settled_decimal(text.unique(), table, point_is_usual))


def settled_decimal(values: pl.Series, table: str, point_is_usual: bool) -> DecimalMark:
    """The mark to read a column with, for which its distinct values are enough."""
    decimal = shown_decimal([values])
    if decimal is None and not values.dtype.is_numeric():
        _refuse_doubt(to_text(values), table, point_is_usual)
    return decimal or "."


def currencies(values: pl.Series) -> pl.Series:
    """The currency that each cell names, or null."""
    usual = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£"}
    return by_distinct(
        to_text(values), lambda text: text.str.extract(f"({_CURRENCY})").str.strip_chars("()").replace(usual)
    )


def _finite(numbers: pl.Series) -> pl.Series:
    is_finite = numbers.is_finite()
    return numbers if is_finite.all() else numbers.set(~is_finite.fill_null(True), None)


def _read(text: pl.Series, decimal: DecimalMark) -> pl.Series:
    plain = _finite(by_chunk(text, lambda some: some.cast(pl.Float64, strict=False)))
    if decimal == ",":
        plain = plain.set(text.str.contains(".", literal=True).fill_null(False), None)
    if plain.null_count() == text.null_count():
        return plain
    written = text.filter(plain.is_null()).drop_nulls().unique()
    numbers = pl.Series([parse_number(cell, decimal) for cell in written], dtype=pl.Float64)
    return plain.fill_null(text.replace_strict(written, numbers, default=None))


def _look_whole(marked: pl.Series, text: pl.Series) -> bool:
    """Money has no three decimals, and a program that writes `1.200` does not also write `15`."""
    if marked.is_empty():
        return False
    if marked.str.contains(_CURRENCY).any() or marked.str.ends_with("00").sum() * 2 > len(marked):
        return True
    return text.str.contains(r"^-?\d{1,3}$").any() and (len(marked) >= 3 or marked.str.ends_with("0").any())


def _refuse_doubt(text: pl.Series, table: str, point_is_usual: bool) -> None:
    marked = text.filter(text.str.contains("[.,]")).unique()
    if point_is_usual and not _look_whole(marked, text):
        marked = marked.filter(marked.str.contains(",", literal=True))
    doubtful = [cell for cell in marked if parse_number(cell, ".") != parse_number(cell, ",")]
    if doubtful:
        raise DataError(
            f"The column {text.name!r} has numbers such as {examples(pl.Series(doubtful))}, where the mark "
            f"could be a decimal mark or a thousands separator. Set {setting('decimal', '.', table)} if "
            'one and a half is written 1.5, or decimal = "," if it is written 1,5.'
        )
