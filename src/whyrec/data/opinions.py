"""Who said what of which item's features: from the opinions table, or else from the events' reviews."""

from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl
import polars.selectors as cs

from whyrec.data.events import seconds
from whyrec.data.pairs import PAIR
from whyrec.data.reviews.review_mining import mine, of_features
from whyrec.data.table import commonest
from whyrec.data.values.cells import examples
from whyrec.errors import DataError
from whyrec.runtime.arrays import Mask

_POLARITIES = {
    **dict.fromkeys(("positive", "pos", "pro", "good", "true", "+"), 1.0),
    **dict.fromkeys(("negative", "neg", "con", "bad", "false", "-"), -1.0),
    **dict.fromkeys(("neutral", "neu", "mixed", "conflict"), 0.0),
}
_COLUMNS = ("user", "item", "feature", "name", "polarity")


@dataclass(frozen=True)
class Reviews:
    rows: pl.DataFrame  # user, item, time and review

    @cached_property
    def phrases(self) -> pl.DataFrame:
        """Mined once for all splits, and only if a source asks."""
        mined = mine(self.rows["review"])
        return mined.hstack(self.rows.drop("review")[mined["text"]])


@dataclass(frozen=True)
class Voices:
    """What people said, with users and items as places. `user` is null where the table names nobody."""

    stated: pl.DataFrame
    reviews: Reviews
    events: pl.DataFrame  # all of them
    seen: pl.DataFrame | None = None  # the events that may be learned from, if some are held out

    def __bool__(self) -> bool:
        return bool(self.stated.height or self.reviews.rows.height)

    @staticmethod
    def feature_names(mentions: pl.DataFrame) -> pl.DataFrame:
        """Each feature, in order, with its commonest spelling."""
        return commonest(mentions, "feature", "name").sort("feature")

    def within(self, seen: pl.DataFrame | None) -> "Voices":
        return replace(self, seen=seen.select(*PAIR, "time")) if self and seen is not None else self

    @cached_property
    def mentions(self) -> pl.DataFrame:
        """User, item, feature (a key), name (a spelling of it) and polarity. Held-out reviews have no say at all."""
        if self.stated.height and self.seen is not None:
            held = self.events.join(self.seen, on=[*PAIR, "time"], how="anti")
            went_with = self.stated.join(self.seen, on=PAIR, how="semi").join(held, on=PAIR, how="anti")
            return pl.concat([self.stated.join(self.events, on="user", how="anti"), went_with])
        if self.stated.height:
            return self.stated
        phrases = self.reviews.phrases
        if self.seen is not None:
            phrases = phrases.join(self.seen, on=[*PAIR, "time"], how="semi")
        return of_features(phrases).select(_COLUMNS)


def voices_of(
    table: pl.DataFrame, placed: pl.DataFrame, events: pl.DataFrame, sensitive: Mask
) -> tuple[Voices, list[str]]:
    """From the opinions table, the events as read and the weighed ones, which lack sensitive items already."""
    placed = placed.select(cs.by_name(*PAIR, "time", "review", require_all=False))
    placed = (
        placed.drop_nulls("review") if "review" in placed.columns else placed.clear().with_columns(review=pl.lit(""))
    )
    table, placed = (rows.filter(~sensitive[rows["item"].to_numpy()]) for rows in (table, placed))
    events = events.select(*PAIR, "time")
    name = pl.col("feature").str.replace_all(r"[\s_]+", " ").str.strip_chars()
    polarity = _polarities(table["sentiment"])
    stated = table.with_columns(name=name, feature=name.str.to_lowercase(), polarity=polarity)
    written = placed.with_columns(time=seconds(placed))
    notes = []
    if table.height and written.height:
        notes.append("Opinions come from the opinions table, so the events' reviews are not mined.")
    if table.height and not (polarity < 0).any():
        notes.append("No sentiment in the opinions table is negative. A number is read from -1 to 1, and 0 as neutral.")
    return Voices(stated.filter(pl.col("name") != "").select(_COLUMNS), Reviews(written), events), notes


def _polarities(sentiments: pl.Series) -> pl.Series:
    words = sentiments.str.strip_chars().str.to_lowercase()
    numbers = words.str.replace("−", "-").str.replace(",", ".").cast(pl.Float64, strict=False)
    values = words.replace_strict(_POLARITIES, default=None, return_dtype=pl.Float64).fill_null(numbers)
    if unclear := examples(sentiments.filter(~values.is_between(-1, 1).fill_null(False))):
        raise DataError(
            f"The sentiment column of the opinions table holds {unclear}. "
            "Write positive, negative or neutral there, or a number from -1 to 1."
        )
    return values.sign().cast(pl.Int8)
