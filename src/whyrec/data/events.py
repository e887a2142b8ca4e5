"""Give each event a strength, from its kind and its rating."""

import polars as pl

from whyrec.data.signals import RETURN_KINDS, USUAL_KINDS, Signals, SignalSettings, kind_name, usual_scale
from whyrec.errors import ConfigError, suggestion

_OPTIONAL = {"rating": pl.Float64, "quantity": pl.Float64, "kind": pl.String, "basket": pl.String, "context": pl.Int32}


def seconds(table: pl.DataFrame) -> pl.Expr:
    """The table's times as seconds since 1970; 0 if it has none."""
    return pl.col("time").dt.epoch("us") / 1e6 if "time" in table.columns else pl.lit(0.0)


def weigh(events: pl.DataFrame, settings: SignalSettings) -> tuple[pl.DataFrame, Signals, list[str]]:
    """The events with all of user, item, time, kind, strength, rating, quantity, context and occasion; and notes."""
    events = events.with_columns(
        *(pl.lit(None, dtype).alias(name) for name, dtype in _OPTIONAL.items() if name not in events.columns),
        time=seconds(events),
    )
    spellings = {kind: kind_name(kind) for kind in events["kind"].drop_nulls().unique()}
    events = events.with_columns(pl.col("kind").replace(spellings).fill_null(""))
    signals, notes = _signals(events, settings)

    empty = (pl.col("quantity") == 0) & (pl.col("kind") == "") & pl.col("rating").is_null()
    if count := events.select(empty.sum()).item():
        notes.append(f"{count:,} events have a quantity of 0, and count for nothing.")
        events = events.filter(~empty.fill_null(False))

    strength = pl.col("kind").replace_strict(signals.kinds, signals.weights, return_dtype=pl.Float64)
    if signals.rating_scale:
        neutral, top = signals.neutral_rating, signals.rating_scale[1]
        strength = ((pl.col("rating") - neutral) / (top - neutral)).clip(-1, 1).fill_null(strength)
    quantity = pl.col("quantity").fill_null(1.0)
    weighed = events.select(
        "user",
        "item",
        "time",
        "rating",
        "context",
        strength=strength,
        kind=pl.col("kind").replace_strict(signals.kinds, range(len(signals.kinds)), return_dtype=pl.Int32),
        quantity=pl.when(pl.col("kind").is_in(RETURN_KINDS)).then(-quantity.abs()).otherwise(quantity),
        occasion=_occasions(events),
    )
    return weighed, signals, notes


def _occasions(events: pl.DataFrame) -> pl.Series:
    """A number for each basket or, without one, each moment; rising with the user and then with time."""
    keys = events.select("user", "time", pl.col("basket").fill_null(""))
    if events["basket"].is_not_null().any():
        opened = pl.col("time").min().over("user", "basket")
        keys = keys.with_columns(time=pl.when(pl.col("basket") != "").then(opened).otherwise("time"))
    numbered = keys.unique().sort("user", "time", "basket").with_row_index("occasion")
    return keys.join(numbered, on=keys.columns, how="left", maintain_order="left")["occasion"]


def _signals(events: pl.DataFrame, settings: SignalSettings) -> tuple[Signals, list[str]]:
    present = sorted(events["kind"].unique())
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
    ratings = events["rating"].drop_nulls().to_numpy()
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
