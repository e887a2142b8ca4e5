"""The figures that reasons quote, counted from the input tables in plain Polars. Nothing here comes from whyrec."""

from collections.abc import Mapping
from datetime import timedelta
from functools import cached_property

import polars as pl

NEUTRAL, TOP = 2.6, 5  # of five stars
PAIR = ("user", "item")


def _folded(values: pl.Expr) -> pl.Expr:
    """Spellings that differ only in case, spacing or a final full stop are one value."""
    return values.str.to_lowercase().str.replace_all(r"\s+", " ").str.replace_all(r"\.?(;|$)", "$1")


def having(table: pl.DataFrame, field: str, value: str, is_word: bool = False) -> pl.DataFrame:
    """The rows with a value, a word, a member of a list, or a number in a range such as `10 to 20`."""
    column = pl.col(field)
    if is_word:
        return table.filter(column.str.to_lowercase().str.extract_all(r"\w\w+").list.contains(value))
    members = _folded(column).str.replace_all(r"\|", ";").str.split(";")
    if (found := table.filter(members.list.contains(_folded(pl.lit(value))))).height:
        return found
    number = column.cast(float, strict=False)
    match value.replace(",", "").split():
        case ["under", high]:
            return table.filter(number < float(high))
        case [low, "or", "more"]:
            return table.filter(number >= float(low))
        case [low, "to", high]:
            return table.filter(number >= float(low), number < float(high))
    return found


class Counts:
    """From tables of text under whyrec's own names: `events` or `deals`, and maybe `users` and `items`."""

    def __init__(self, tables: Mapping[str, pl.DataFrame]) -> None:
        self.users, self.items = (tables.get(f"{name}s", pl.DataFrame(schema={name: str})) for name in ("user", "item"))
        rows = tables.get("deals", tables.get("events"))
        self.rows = rows.with_columns(pl.col("time").str.to_datetime())
        if "deals" in tables:
            self.rows = self.rows.with_columns(pl.col("won") == "1")

    @cached_property
    def events(self) -> pl.DataFrame:
        """A won deal is an event of its buyer."""
        rows = self.rows.filter("won").drop_nulls("user") if "won" in self.rows.columns else self.rows
        rating = pl.col("rating").cast(float) if "rating" in rows.columns else pl.lit(None, float)
        return rows.select(*PAIR, "time", rating=rating, occasion="basket" if "basket" in rows.columns else "time")

    @cached_property
    def pairs(self) -> pl.DataFrame:
        time, logs = pl.col("time"), pl.col("times").log1p()
        pairs = self.events.group_by(PAIR).agg(
            first=time.min(),
            last=time.max(),
            times=pl.col("occasion").n_unique(),
            orders=time.dt.date().n_unique(),
            rating=pl.col("rating").sort_by("time").last(),
        )
        return pairs.with_columns(
            strength=((pl.col("rating") - NEUTRAL) / (TOP - NEUTRAL)).clip(-1, 1).fill_null(1),
            intensity=logs / logs.mean().over("user"),
            newer=pl.col("last").rank("min", descending=True).over("user") - 1,
            gap=(pl.col("last").dt.date() - pl.col("first").dt.date()).dt.total_days() / (pl.col("orders") - 1),
            idle=(self.events["time"].max().date() - pl.col("last").dt.date()).dt.total_days(),
        )

    @cached_property
    def taken(self) -> pl.DataFrame:
        return self.pairs.filter(pl.col("strength") > 0)

    @cached_property
    def active(self) -> int:
        return self.taken["user"].n_unique()

    def pair(self, user: str, item: str) -> dict:
        return self.pairs.row(by_predicate=(pl.col("user") == user) & (pl.col("item") == item), named=True)

    def takers(self, item: str) -> pl.DataFrame:
        return self.taken.filter(item=item)

    def lately(self, pairs: pl.DataFrame, days: float, column: str = "last") -> pl.DataFrame:
        return pairs.filter(pl.col(column) > self.events["time"].max() - timedelta(days))

    def median_takers(self, days: float) -> float:
        recent = pl.col("last") > self.events["time"].max() - timedelta(days)
        return self.taken.group_by("item").agg(recent.sum())["last"].median()

    @cached_property
    def _profiles(self) -> pl.DataFrame:
        everyone = {*self.users["user"], *self.rows["user"].drop_nulls()}
        if "won" in self.rows.columns:  # partners are companies too
            everyone |= {*self.items["item"], *self.rows["item"]}
        like, rarity = pl.col("strength") * pl.col("intensity"), (len(everyone) / pl.len().over("item")).log1p()
        return self.taken.with_columns(rarity=rarity).select(
            *PAIR, value=like * pl.col("rarity") / (like**2 * pl.col("rarity")).sum().over("user").sqrt()
        )

    def closeness(self, user: str, emphasis: float, memory: float) -> pl.DataFrame:
        """Every other user with a positive similarity, the nearest first."""
        fading = 1 + pl.col("newer") / memory if memory else 1
        own = self.pairs.filter(user=user).select(
            "item", weight=pl.col("strength") * pl.col("intensity") ** emphasis / fading
        )
        others = self._profiles.join(own, on="item").filter(pl.col("user") != user)
        near = others.group_by("user").agg(near=(pl.col("value") * pl.col("weight")).sum())
        return near.filter(pl.col("near") > 0).sort("near", descending=True)
