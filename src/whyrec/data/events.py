"""Give each event a strength, from its kind and its rating."""

import numpy as np
import polars as pl

from whyrec.corpus.signals import RETURN_KINDS, USUAL_KINDS, Signals, SignalSettings, kind_name, usual_scale
from whyrec.corpus.user_blocks import by_user_blocks
from whyrec.errors import ConfigError, suggestion
from whyrec.runtime.arrays import Floats, Ints, Mask

_OPTIONAL = {"rating": pl.Float64, "quantity": pl.Float64, "basket": pl.String, "context": pl.Int32}


def seconds(table: pl.DataFrame) -> pl.Expr:
    """The table's times as seconds since 1970; 0 if it has none."""
    return pl.col("time").dt.epoch("us") / 1e6 if "time" in table.columns else pl.lit(0.0)


def weigh(events: pl.DataFrame, settings: SignalSettings) -> tuple[pl.DataFrame, Signals, list[str]]:
    """The events with all of user, item, time, kind, strength, rating, quantity, context and occasion; and notes.

    A column that the data lacks is a literal, which Polars stores once and not for each row.
    """
    given = set(events.columns)
    spelled = events["kind"].unique().fill_null("") if "kind" in given else [""] * bool(events.height)
    names = {kind: kind_name(kind) for kind in spelled}
    ratings = events["rating"].drop_nulls() if "rating" in given else pl.Series(dtype=pl.Float64)
    signals, notes = _signals(sorted(set(names.values())), ratings.to_numpy(), settings)

    kind, strength = pl.lit(0, pl.Int32), pl.lit(1.0, pl.Float64)
    if "kind" in given:
        places = {kind: signals.kinds.index(name) for kind, name in names.items()}
        kind = pl.col("kind").fill_null("").replace_strict(places, default=0, return_dtype=pl.Int32)
        strength = pl.col("kind").replace_strict(dict(enumerate(signals.weights)), return_dtype=pl.Float64)
    absent = {name: pl.lit(None, dtype) for name, dtype in _OPTIONAL.items() if name not in given}
    events = events.with_columns(**absent, kind=kind, time=seconds(events))

    quantity = pl.lit(1.0, pl.Float64)
    if "quantity" in given:
        empty = (pl.col("quantity") == 0) & (pl.col("kind") == 0) & pl.col("rating").is_null()
        if count := events.select(empty.sum()).item():
            notes.append(f"{count:,} events have a quantity of 0, and count for nothing.")
            events = events.filter(~empty.fill_null(False))
        quantity = pl.col("quantity").fill_null(1.0)
    if returns := [at for at, name in enumerate(signals.kinds) if name in RETURN_KINDS]:
        quantity = pl.when(pl.col("kind").is_in(returns)).then(-quantity.abs()).otherwise(quantity)
    if signals.rating_scale and "rating" in given:
        neutral, top = signals.neutral_rating, signals.rating_scale[1]
        strength = ((pl.col("rating") - neutral) / (top - neutral)).clip(-1, 1).fill_null(strength)
    weighed = events.select(
        "user", "item", "time", "rating", "context", strength=strength, kind="kind", quantity=quantity
    )
    return weighed.with_columns(occasion=_occasions(events)), signals, notes


def _occasions(events: pl.DataFrame) -> pl.Series:
    """A number for each basket or, without one, each moment; rising with the user and then with time."""
    user = pl.col("user") if events.schema["user"].is_integer() else pl.col("user").rank("dense")
    rows, opens = by_user_blocks(events.select(user, "time", "basket").with_row_index("row"), _by_occasion)
    numbers = np.empty(len(rows), np.uint32)
    numbers[rows] = opens.cumsum(dtype=np.uint32) - 1
    return pl.Series(numbers)


def _by_occasion(events: pl.DataFrame) -> tuple[Ints, Mask]:
    """The rows in order of occasion, and whether each is the first of its own."""
    basket = pl.col("basket").fill_null("")
    grouped = events.group_by("user", basket, moment=pl.when(basket == "").then("time").otherwise(0.0))
    rows = grouped.agg(pl.col("time").min(), "row").sort("user", "time", "basket")["row"]
    sizes, opens = rows.list.len().to_numpy(), np.zeros(events.height, bool)
    opens[sizes.cumsum() - sizes] = True
    return rows.explode().to_numpy(), opens


def _signals(present: list[str], ratings: Floats, settings: SignalSettings) -> tuple[Signals, list[str]]:
    kinds = ["", *filter(None, present)]
    stated = {kind_name(kind): weight for kind, weight in settings.kinds.items()}
    for kind in stated.keys() - {*kinds, *USUAL_KINDS}:
        raise ConfigError(f"signals.kinds names {kind!r}, but no event is one. {suggestion(kind, kinds[1:])}")
    weights = {kind: stated.get(kind, USUAL_KINDS.get(kind, ("", 1.0))[1]) for kind in kinds}
    # Where nothing is ever bought, a view is the real thing.
    strongest = max((weights[kind] for kind in present if kind not in RETURN_KINDS), default=1.0)
    if strongest > 0:
        weights = {kind: max(min(weight / strongest, 1.0), -1.0) for kind, weight in weights.items()}
    weights[""] = 1.0

    notes = []
    if named := [kind for kind in kinds[1:] if kind not in RETURN_KINDS]:
        listed = ", ".join(f"{kind} {weights[kind]:.2g}" for kind in named[:20])
        notes.append(f"Kinds of event weigh: {listed}. Change them under [signals.kinds].")
    scale = list(settings.rating_scale or [])
    if len(ratings) and not scale:
        scale = usual_scale(float(ratings.min()), float(ratings.max()))
    verbs = [USUAL_KINDS.get(kind, ("", 1.0))[0] for kind in kinds]
    signals = Signals(kinds, verbs, list(weights.values()), scale)
    if len(ratings):
        notes.append(
            f"Ratings are read as {scale[0]:g} to {scale[1]:g}, and those under {signals.neutral_rating:g} "
            "as dislikes. For another scale, set rating_scale under [signals]."
        )
    return signals, notes
