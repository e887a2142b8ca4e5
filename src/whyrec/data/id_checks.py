"""Warn of ids that were damaged, or that do not join one table to another."""

from collections.abc import Iterator, Mapping

import polars as pl

from whyrec.data.config import setting
from whyrec.data.table import Table
from whyrec.data.values.cells import examples


def id_notes(tables: Mapping[str, Table], in_events: Mapping[str, pl.Series]) -> Iterator[str]:
    """`in_events` has the distinct users and items of the events."""
    deals = tables.get("deals")
    for key in ("user", "item"):
        in_deals = [deals.frame[key].unique()] if deals and key in deals.columns else []
        ids = pl.concat([in_events[key], *in_deals]).drop_nulls()
        if rounded := examples(ids.filter(ids.str.contains(r"^\d[.,]\d+E\+\d\d$"))):
            yield (
                f"A spreadsheet seems to have rounded {key} ids ({rounded}), which merges different {key}s. "
                "Export that column as text."
            )
        if alike := _spelled_alike(ids):
            yield (
                f"Some {key}s differ only in case or a full stop ({', '.join(map(repr, alike))}), and were kept apart. "
                "`whyrec init` proposes aliases that merge them."
            )
        owner = tables.get(f"{key}s")
        if owner and len(owner.frame) and len(ids) and not owner.frame[key].is_in(ids.implode()).any():
            yield (
                f"No {key} in {owner.origin} ({examples(owner.frame[key])}) appears in the events or deals "
                f"({examples(ids)}). Export the same form of id in both, or set "
                f"{setting(f'columns.{key}', 'another column', owner.name)}."
            )


def _spelled_alike(ids: pl.Series) -> list[str]:
    """One pair of names. Codes are spared, since their case may matter."""
    names = ids.filter(~ids.str.contains(r"[\d@]")).unique().sort()
    keys = names.str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
    shared = keys.filter(keys.is_duplicated())
    return [name[:40] for name in names.filter(keys == shared[0]).head(2)] if len(shared) else []
