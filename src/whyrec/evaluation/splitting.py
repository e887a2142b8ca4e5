"""Divide the records into what a fit may see and what it is tested on."""

from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import polars as pl

from whyrec.corpus.signals import SignalSettings
from whyrec.data.dataset import Dataset
from whyrec.data.events import seconds, weigh
from whyrec.data.leaks import with_deal_ids
from whyrec.data.pairs import histories_of, net_of_returns
from whyrec.errors import DataError
from whyrec.evaluation.records import Records
from whyrec.evaluation.settings import EvaluationSettings, SplitName
from whyrec.training.validation_sets import LIKED
from whyrec.validation.splits import PAIR, after_cutoff, each_last, each_tail, random_pairs, whole_groups

FEWEST_QUESTIONS = 20


class TooLittleDataError(DataError):
    """This split leaves too little to judge by; another may do."""


@dataclass(frozen=True)
class Split:
    name: SplitName
    held_out: str  # completes "Held out: "
    training: Dataset
    test: pl.DataFrame  # the held-out rows of the events or, numbered by deal, of the deals
    outcomes: pl.DataFrame  # asker (a user or a deal), item, whether it is `right`, and any rating
    notes: tuple[str, ...] = ()
    later: pl.DataFrame | None = None  # of a split by time: every event after the cutoff, weighed


def split_records(records: Records, settings: EvaluationSettings, signals: SignalSettings) -> Split:
    """The split asked for, or else the first that suits the data and leaves enough to test on."""
    events, has_deals = records.rows("events"), bool(records.rows("deals").height)
    suited: dict[SplitName, bool] = {"deals": has_deals, "time": _is_timed(events), "tail": bool(events.height)}
    faults: list[TooLittleDataError] = []
    for name in [settings.split] if settings.split else [name for name in suited if suited[name]]:
        try:
            split = _deals(records, settings) if name == "deals" else _events(records, name, settings, signals)
        except TooLittleDataError as fault:
            faults.append(fault)
            continue
        swap = (f"The usual split left too little to test on, so the {name} split was used.",)
        return replace(split, notes=split.notes + swap * bool(faults))
    raise faults[-1]


def _latest(table: pl.DataFrame) -> datetime:
    latest: datetime = table.select(pl.col("time").max()).item()
    return latest


def _is_timed(table: pl.DataFrame) -> bool:
    return "time" in table.columns and table["time"].n_unique() > 1


def _events(records: Records, name: SplitName, settings: EvaluationSettings, signals: SignalSettings) -> Split:
    events, deals = records.rows("events"), records.rows("deals")
    if events.is_empty():
        raise DataError(f"The {name} split needs events, and the data has only deals. Use the deals split.")
    held, held_out = _held_events(events, name, settings)
    training = events.filter(~held)
    test = events.filter(held).join(training, on=PAIR, how="anti")
    if name == "time" and "time" in deals.columns:
        deals = deals.filter(pl.col("time") <= _latest(training))
    elif "user" in deals.columns:  # a won deal counts as an event
        deals = deals.join(test, on=["user"] if name == "cold" else PAIR, how="anti")
    if name != "cold":
        test = test.join(training, on="user", how="semi")
    if {"user", "won"} <= set(deals.columns):
        test = test.join(deals.filter("won"), on=PAIR, how="anti")
    outcomes = _outcomes(events, test, signals)
    _require_enough(name, outcomes, training, "users with a new item that they liked")
    tags = _tags_without_hints(records.rows("tags"), events, training)
    opinions = _tags_without_hints(records.rows("opinions"), events, training)
    dataset = records.dataset(events=training, deals=deals, tags=tags, opinions=opinions)
    later = None
    if name == "time":
        later = weigh(events, signals)[0].filter(pl.col("time") > training.select(seconds(training).max()).item())
    return Split(name, held_out, dataset, test, outcomes, later=later)


def _held_events(events: pl.DataFrame, name: SplitName, settings: EvaluationSettings) -> tuple[pl.Series, str]:
    share, seed, timed = settings.test_share, settings.seed, _is_timed(events)
    match name:
        case "time" if timed:
            held = after_cutoff(events, share)
            return held, f"the events after {_latest(events.filter(~held)):%Y-%m-%d %H:%M}"
        case "time":
            raise DataError("The time split needs events at several times. Add times, or use the tail split.")
        case "tail":
            part = "the last" if timed else "a random"
            return each_tail(events, share, seed), f"{part} {100 * share:g}% of each user's items"
        case "last":
            return each_last(events, seed), "each user's last item" if timed else "one item of each user"
        case "random":
            return random_pairs(events, share, seed), f"a random {100 * share:g}% of the pairs of user and item"
        case _:
            return whole_groups(events["user"], share, seed), f"every event of {100 * share:g}% of the users"


def _outcomes(events: pl.DataFrame, test: pl.DataFrame, signals: SignalSettings) -> pl.DataFrame:
    """Each test pair's verdict, by the rule of the fit. All the events show what a kind or rating means."""
    users, items = (events[key].unique().sort() for key in PAIR)
    places = [pl.col(ids.name).cast(pl.Enum(ids)).to_physical().cast(pl.Int32) for ids in (users, items)]
    weighed = weigh(events.with_columns(places), signals)[0].join(test.select(places), on=PAIR, how="semi")
    pairs = histories_of(net_of_returns(weighed), len(users))
    return pl.DataFrame(
        {
            "asker": users.gather(pairs.row),
            "item": items.gather(pairs.item),
            "right": pairs.held & (pairs.strength >= LIKED),
            "rating": pl.Series(pairs.rating.astype(np.float64), nan_to_null=True),
        }
    )


def _tags_without_hints(tags: pl.DataFrame, events: pl.DataFrame, training: pl.DataFrame) -> pl.DataFrame:
    """People tag and judge what they took, so a user's tag or opinion stays only with the event that it goes with."""
    if "user" not in tags.columns:
        return tags
    return pl.concat([tags.join(events, on="user", how="anti"), tags.join(training, on=PAIR, how="semi")])


def _deals(records: Records, settings: EvaluationSettings) -> Split:
    events, deals, share = records.rows("events"), records.rows("deals"), settings.test_share
    if deals.is_empty():
        raise DataError("The deals split needs a table of deals. Add one, or choose another split.")
    numbered, earlier = with_deal_ids(deals), events.clear()
    if _is_timed(deals):
        settled = numbered.select(pl.col("time").max().over("deal"))
        held = after_cutoff(settled, share)
        cutoff = _latest(settled.filter(~held))
        held_out = f"the deals settled after {cutoff:%Y-%m-%d %H:%M}"
        if "time" in events.columns:
            earlier = events.filter(pl.col("time") <= cutoff)
    else:
        held, held_out = (
            whole_groups(numbered["deal"], share, settings.seed),
            f"a random {100 * share:g}% of the deals",
        )
    training, test = deals.filter(~held), numbered.filter(held)
    outcomes = test.select("item", asker="deal", right="won", rating=pl.lit(None, pl.Float64))
    _require_enough("deals", outcomes, training, "won deals")
    unordered = bool(events.height) and not (_is_timed(deals) and "time" in events.columns)
    notes = ("The events were left out: without times, they may tell how the held-out deals ended.",)
    tags = _tags_without_hints(records.rows("tags"), events, earlier)
    opinions = _tags_without_hints(records.rows("opinions"), events, earlier)
    dataset = records.dataset(events=earlier, deals=training, tags=tags, opinions=opinions)
    return Split("deals", held_out, dataset, test, outcomes, notes * unordered)


def _require_enough(name: SplitName, outcomes: pl.DataFrame, training: pl.DataFrame, what: str) -> None:
    count = outcomes.filter("right")["asker"].n_unique() if training.height else 0
    if count < FEWEST_QUESTIONS:
        raise TooLittleDataError(
            f"There is too little data to evaluate: a test needs {FEWEST_QUESTIONS} {what}, and the {name} "
            f"split leaves {count}. Add data, hold out a larger share, or choose another split. "
            "`whyrec fit` still works, with default weights where it cannot learn them."
        )
