"""Give each event a strength, from its kind and its rating."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from whyrec.corpus.bulk import RUN_USERS, rating_scale_of, strays
from whyrec.corpus.signals import RETURN_KINDS, USUAL_KINDS, USUAL_SCALE, Signals, SignalSettings, kind_name, usual_kind
from whyrec.corpus.user_blocks import by_user_blocks
from whyrec.errors import ConfigError, suggestion
from whyrec.runtime.arrays import Ints, Mask

_OPTIONAL = {"rating": pl.Float64, "quantity": pl.Float64, "basket": pl.String, "context": pl.Int32}


def seconds(table: pl.DataFrame) -> pl.Expr:
    """The table's times as seconds since 1970; 0 if it has none."""
    micro = pl.col("time").dt.epoch("us").fill_null(0)  # in two parts, as Polars divides inexactly
    return micro // 10**6 + micro % 10**6 / 1e6 if "time" in table.columns else pl.lit(0.0)


def has(events: pl.DataFrame, column: str) -> bool:
    """Whether more than a few stray rows fill it."""
    return column in events.columns and events[column].count() > strays(events.height)


def kinds_in(events: pl.DataFrame) -> Counter[str]:
    """How many events are of each kind; "" is no kind."""
    counts = Counter[str]()
    for kind, count in events["kind"].value_counts().rows() if "kind" in events.columns else [("", events.height)]:
        counts[kind_name(kind or "")] += count
    return +counts


def weigh(
    events: pl.DataFrame, settings: SignalSettings, exported: int | None = None
) -> tuple[pl.DataFrame, Signals, list[str]]:
    """The events with user, item, time, kind, strength, rating, quantity, context, occasion, logged and any price.

    The rows after the first `exported` are feedback, which is read in the terms of the others.
    A column that the data lacks is a literal, which Polars stores once and not for each row.
    """
    given, exported = set(events.columns), events.height if exported is None else exported
    signals, unrated, notes = signals_of(events[:exported], settings)
    signals = signals.including(sorted(kinds_in(events[exported:])))
    if unrated:
        events = events.with_columns(rating=pl.when(~pl.col("rating").is_in(unrated)).then("rating"))
    if has(events, "rating") and events["rating"].count() >= RUN_USERS:
        signals = replace(signals, rating_scale=signals.scale)
    logged = pl.int_range(pl.len()) >= exported if exported < events.height else pl.lit(False)

    kind, strength = pl.lit(0, pl.Int32), pl.lit(1.0, pl.Float64)
    if "kind" in given:
        places = {own: signals.kinds.index(kind_name(own)) for own in events["kind"].unique().fill_null("")}
        kind = pl.col("kind").fill_null("").replace_strict(places, default=0, return_dtype=pl.Int32)
        strength = pl.col("kind").replace_strict(dict(enumerate(signals.weights)), return_dtype=pl.Float64)
    absent = {name: pl.lit(None, dtype) for name, dtype in _OPTIONAL.items() if name not in given}
    events = events.with_columns(**absent, kind=kind, time=seconds(events), logged=logged)

    quantity = pl.lit(1.0, pl.Float64)
    if "quantity" in given:
        empty = (pl.col("quantity") == 0) & (pl.col("kind") == 0) & pl.col("rating").is_null()
        if count := events.select(empty.sum()).item():
            notes.append(f"{count:,} events have a quantity of 0, and count for nothing.")
            events = events.filter(~empty.fill_null(False))
        quantity = pl.col("quantity").fill_null(1.0)
    if returns := [at for at, name in enumerate(signals.kinds) if name in RETURN_KINDS]:
        quantity = pl.when(pl.col("kind").is_in(returns)).then(-quantity.abs()).otherwise(quantity)
    if "rating" in given:
        neutral, top = signals.neutral_rating, signals.scale[1]
        strength = ((pl.col("rating") - neutral) / (top - neutral)).clip(-1, 1).fill_null(strength)
    kept = "user", "item", "time", "rating", "context", "logged", *given & {"price"}
    weighed = events.select(*kept, strength=strength, kind="kind", quantity=quantity)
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


def signals_of(export: pl.DataFrame, settings: SignalSettings) -> tuple[Signals, list[float], list[str]]:
    """What its kinds and ratings mean; the values in its ratings that are none; and notes."""
    counts = kinds_in(export)
    kinds = ["", *sorted(filter(None, counts))]
    stated = {kind_name(kind): weight for kind, weight in settings.kinds.items()}
    for kind in stated.keys() - {*kinds, *USUAL_KINDS}:
        raise ConfigError(f"signals.kinds names {kind!r}, but no event is one. {suggestion(kind, kinds[1:])}")
    usual = {kind: weight for kind, (_, weight) in USUAL_KINDS.items()}
    known = {kind: usual_kind(kind) for kind in kinds}
    # Among views and purchases, any other kind is far likelier a step on the way than a sale.
    is_funnel = {"bought", "viewed"} <= {own[0] for own in known.values() if own}
    weights = (
        {kind: own[1] if own else 0.2 if is_funnel and kind else 1.0 for kind, own in known.items()} | usual | stated
    )
    # Where nothing is ever bought, a view is the real thing.
    common = [kind for kind, count in counts.items() if count > strays(export.height) and kind not in RETURN_KINDS]
    strongest = max((weights[kind] for kind in common), default=1.0)
    unit = strongest if strongest > 0 else 1.0
    weights = {kind: max(min(weight / unit, 1.0), -1.0) for kind, weight in weights.items()} | {"": 1.0}

    notes = []
    if named := [kind for kind in kinds[1:] if kind not in RETURN_KINDS]:
        listed = ", ".join(f"{kind} {weights[kind]:.2g}" for kind in named[:20])
        notes.append(f"Kinds of event weigh: {listed}. Change them under [signals.kinds].")
    ratings = export["rating"].drop_nulls().to_numpy() if "rating" in export.columns else np.zeros(0)
    scale, unrated = list(settings.rating_scale or []), list[float]()
    if not scale and has(export, "rating"):
        scale, unrated = rating_scale_of(ratings)
    elif not scale:
        unrated = np.unique(ratings[(ratings < USUAL_SCALE[0]) | (ratings > USUAL_SCALE[1])]).tolist()
    others = {kind: weights[kind] for kind in usual if kind not in kinds and weights[kind] != usual[kind]}
    verbs = [own[0] if own else "" for own in known.values()]
    signals = Signals(kinds, verbs, [weights[kind] for kind in kinds], scale, others)
    if len(ratings):
        low, high = signals.scale
        notes.append(
            f"Ratings are read as {low:g} to {high:g}, and those under {signals.neutral_rating:g} "
            "as dislikes. For another scale, set rating_scale under [signals]."
        )
    if count := int(np.isin(ratings, unrated).sum()):
        values = ", ".join(f"{value:g}" for value in unrated if value in ratings)
        notes.append(f"Events whose rating is none on that scale ({values}) count as not rated: {count:,}.")
    return signals, unrated, notes
