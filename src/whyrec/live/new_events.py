"""Find the events of feedback that an export does not hold as well."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from whyrec.corpus.lines import Event, undo, unexported
from whyrec.corpus.signals import Signals, kind_name
from whyrec.data.dataset import Dataset
from whyrec.data.deal_indexing import with_won_deals
from whyrec.data.events import seconds, signals_of
from whyrec.data.identity import on_both_sides
from whyrec.data.indexing import described_items, is_two_sided
from whyrec.data.pairs import PAIR
from whyrec.errors import QueryError
from whyrec.feedback import Connection, Feedback, Retraction, as_event
from whyrec.live.checking import event_of, in_terms
from whyrec.training.config import Config

ByPair = defaultdict[tuple[str, str], list[Event]]
_COLUMNS = dict.fromkeys((*PAIR, "kind"), pl.String) | dict.fromkeys(("rating", "quantity", "time"), pl.Float64)


def with_events(
    dataset: Dataset, records: Sequence[Feedback], config: Config, forgets: Callable[[str], bool]
) -> tuple[Dataset, dict[str, list[str]], Counter[str]]:
    """And `Carried.waiting`; and what became of the events that were not added."""
    export, two_sided = with_won_deals(dataset.events, dataset.deals), is_two_sided(dataset)
    signals, unrated, _ = signals_of(export, config.signals)
    ratings = set(export["rating"].drop_nulls().unique()).difference(unrated) if "rating" in export.columns else set()
    catalogue = described_items(dataset)[0]["item"]
    known, both = set(catalogue), set(on_both_sides(dataset, catalogue, True, config.same_ids))
    logged, others = ByPair(list), Counter[str]()
    for record in records:
        if (dealing := as_event(record, both.__contains__)) and not forgets(dealing.user):
            try:
                if isinstance(record, Connection):
                    in_terms(record, signals, two_sided, ratings.__contains__)
                event = event_of(signals, in_terms(dealing, signals, two_sided, ratings.__contains__))
            except QueryError:
                others["Events of a kind or with a rating that the data has no place for"] += 1
                continue
            if event:
                (undo if isinstance(dealing, Retraction) else list.append)(logged[dealing.user, dealing.item], event)

    exported, rows, waiting = _exported(export, logged, signals, ratings), [], dict[str, list[str]]()
    for (user, item), events in sorted(logged.items()):
        new = unexported(signals, exported[user, item], events, "time" in export.columns)
        others["Events that the data already holds"] += len(events) - len(new)
        for event in new:
            cells = item, signals.widest.kinds[event.kind], event.rating, event.quantity, event.time
            if item in known:
                rows.append((user, *cells))
            else:
                waiting.setdefault(user, []).append(json.dumps(cells))
                others["Events that are kept until the data has their item"] += 1
    time, quantity = (pl.col("time") * 1e6).round().cast(pl.Datetime("us")), pl.col("quantity").replace(1, None)
    added = pl.DataFrame(rows, _COLUMNS, orient="row").with_columns(time, quantity, pl.col("kind").replace("", None))
    added = added.select(column.name for column in added if column.count())
    return replace(dataset, feedback=added), waiting, others


def _exported(export: pl.DataFrame, logged: ByPair, signals: Signals, ratings: set[float]) -> ByPair:
    """The export's events of the same pairs."""
    pairs, events = pl.DataFrame(list(logged), dict.fromkeys(PAIR, pl.String), orient="row"), ByPair(list)
    for row in export.join(pairs, on=PAIR, how="semi").with_columns(time=seconds(export)).iter_rows(named=True):
        rating, kind = row["rating"] if row.get("rating") in ratings else None, kind_name(row.get("kind") or "")
        event = Event.read(signals, row["item"], kind, rating, row.get("quantity") or 1.0, row["time"])
        events[row["user"], row["item"]].append(event)
    return events
