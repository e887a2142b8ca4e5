"""Quotation marks as people type them (`12" pipe`, `a, "b"`, `"Morning tea`), rewritten as CSV has them."""

import re

import polars as pl

from whyrec.errors import DataError


def is_regular(text: str, separator: str, barred: str = "\n") -> bool:
    """Whether every mark opens a cell, closes it or is doubled, and no quoted cell holds a `barred` character."""
    cell = rf'(?:"(?:[^"{barred}]|"")*"|[^"{separator}\n]*)'
    return '"' not in text or bool(pl.Series([text]).str.contains(rf"\A{cell}(?:[{separator}\n]{cell})*\z")[0])


def requoted(text: str, separator: str, origin: str, first_line: int) -> str:
    """A mark that does not enclose its cell is part of it."""
    barred = _barred(text, separator)
    if is_regular(text, separator, barred):
        return text

    def mended(cell: re.Match[str]) -> str:
        typed = cell[0].strip()
        if not cell["quoted"] and not barred and typed.startswith('"') and typed.count('"') % 2:
            line = first_line + text.count("\n", 0, cell.start())
            raise DataError(
                f'{origin} has a quotation mark (") on line {line:,} that never closes. '
                "Mend it, or export the file again."
            )
        return cell["quoted"] or '"' + typed.replace('"', '""') + '"'

    inner, quoted = rf"[^{separator}\n]", rf'"[^"{barred}]*+(?:""[^"{barred}]*+)*"'
    return re.sub(rf'(?<!{inner})(?: *(?P<quoted>{quoted}) *(?!{inner})|[^"{separator}\n]*+"{inner}*)', mended, text)


def _barred(text: str, separator: str) -> str:
    """No cell runs on to the next line, or over a tab, if every line with an unpaired mark is a whole row as it is."""
    lines = pl.Series([text]).str.split("\n").explode()
    is_unpaired = lines.str.count_matches('"', literal=True) % 2 == 1

    def separators(some: pl.Series) -> pl.Series:
        bare = some.str.replace_all(rf'(^|[{separator}])"(?:[^"\t]|"")*"', "$1")
        return bare.str.replace_all(", ", "").str.count_matches(
            separator, literal=True
        )  # a comma and a space are prose

    whole = separators(lines.filter(~is_unpaired).head(1000)).max()
    return "\n\t" if whole and is_unpaired.any() and (separators(lines.filter(is_unpaired)) == whole).all() else ""
