"""Read `Germany`, `GERMANY` and `germany.` as one category."""

import polars as pl

from whyrec.data.aliases import Aliases
from whyrec.data.kinds import names_a_code
from whyrec.data.table import Table, commonest
from whyrec.data.values.cells import examples


def unify_spellings(table: Table) -> None:
    """Each category takes its commonest spelling. Codes are spared, since their case may matter."""
    for column, kind in table.attributes.items():
        if kind not in ("category", "list") or names_a_code(column):
            continue
        values = table.frame[column]
        usual = _usual_spellings((values.explode() if kind == "list" else values).drop_nulls())
        if not usual:
            continue
        if kind == "list":
            values = values.list.eval(pl.element().replace(usual)).list.unique().list.sort()
        else:
            values = values.replace(usual)
        table.frame = table.frame.with_columns(values)
        table.notes.append(
            f"In the column {column!r} of {table.origin}, spellings such as "
            f"{examples(pl.Series(list(usual)))} were read as their commonest form."
        )


def rename_members(table: Table, aliases: Aliases) -> None:
    """Whole cells took their names when they were read; the members of a list exist only now."""
    lists = [column for column, kind in table.attributes.items() if kind == "list"]
    if aliases and lists:
        renamed = pl.element().replace(aliases)
        table.frame = table.frame.with_columns(
            table.frame[c].list.eval(renamed).list.unique().list.sort() for c in lists
        )


def _usual_spellings(values: pl.Series) -> dict[str, str]:
    key = pl.col("given").str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    rivals = (
        values.unique()
        .to_frame("given")
        .filter(~pl.col("given").str.contains(r"\d"))
        .with_columns(key=key.str.strip_suffix("."))
        .filter(pl.col("key").is_duplicated())
    )
    if rivals.is_empty():
        return {}
    usual = commonest(values.to_frame("given").join(rivals, on="given"), "key", "given")
    pairs = rivals.join(usual.rename({"given": "usual"}), on="key").select("given", "usual")
    return {given: usual for given, usual in pairs.iter_rows() if given != usual}
