"""Which ids name the same company as a user and as an item."""

import polars as pl

from whyrec.data.dataset import Dataset


def on_both_sides(dataset: Dataset, item_ids: pl.Series, two_sided: bool, stated: bool | None) -> pl.Series:
    """User 7 and film 7 have nothing to do with each other, but a name on both sides is one firm.

    Among partners a code is one firm too, unless the data shows that the sides are numbered apart.
    """
    if stated is not None:
        return item_ids if stated else item_ids.clear()
    is_name = item_ids.str.contains(r"\p{L}{3}")
    return (
        item_ids if two_sided and not _numbered_apart(dataset, item_ids.filter(~is_name)) else item_ids.filter(is_name)
    )


def _numbered_apart(dataset: Dataset, codes: pl.Series) -> bool:
    """Nobody is their own partner, and one firm has one name."""
    coded = pl.col("item").is_in(codes.implode())
    dealings = [table for table in (dataset.events, dataset.deals) if "user" in table.columns]
    if any(table.filter(coded, pl.col("user") == pl.col("item")).height for table in dealings):
        return True
    if "title" not in dataset.users.columns or "title" not in dataset.items.columns:
        return False
    both = dataset.items.filter(coded).join(dataset.users.select(item="user", other="title"), on="item")
    alike = pl.col("title").str.to_lowercase() == pl.col("other").str.to_lowercase()
    return bool(both.select(alike.mean() < 0.5).item())
