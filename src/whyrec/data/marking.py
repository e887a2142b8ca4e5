"""Work out which items and attributes are marked sensitive. A mark that matches nothing is an error."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from whyrec.corpus.attributes import plain
from whyrec.corpus.conditions import meeting
from whyrec.data.config import SensitiveConfig, setting
from whyrec.data.dataset import Dataset, Marks
from whyrec.data.indexing import described_items, entities_of
from whyrec.data.schema import name_key
from whyrec.data.sensitive import is_sensitive_topic
from whyrec.errors import ConfigError, QueryError, suggestion
from whyrec.rules import Range
from whyrec.runtime.arrays import Mask

MOST_HINTS = 8  # for each field


def mark(dataset: Dataset, config: SensitiveConfig) -> tuple[Marks, list[str]]:
    """The marks, and notes on what was marked and on what perhaps should be."""
    if not (config.where or config.attributes):  # usual prices are slow to work out, and only these can name them
        dataset = replace(dataset, events=dataset.events.drop("price", strict=False))
    table, kinds = described_items(dataset)
    flagged = [rows.filter("sensitive")["item"] for rows in (dataset.items, dataset.events) if "sensitive" in rows]
    ways = {"the sensitive column": table["item"].is_in(pl.concat(flagged).implode()).to_numpy()} if flagged else {}
    try:
        ways |= _configured(table, kinds, config, dataset.aliases)
    except QueryError as error:
        raise ConfigError(f"In [sensitive]: {error}") from None
    marked = np.logical_or.reduce([np.zeros(table.height, bool), *ways.values()])
    if marked.all():
        raise ConfigError("Every item is marked sensitive, which leaves nothing to learn from. Mark fewer.")
    attributes = _attributes({**dataset.attributes, "items": kinds}, config)

    notes = []
    if ways:
        counts = ", ".join(f"{np.count_nonzero(items):,} by {way}" for way, items in ways.items())
        notes.append(
            f"Marked sensitive: {np.count_nonzero(marked):,} of {table.height:,} items ({counts}). "
            "Their events are not evidence, and they are listed only on request."
        )
    if attributes:
        notes.append(f"Left out of every table, as marked sensitive: {', '.join(attributes)}.")
    others = table.filter(~marked)
    if "sensitive" in others and (rowless := others["sensitive"].null_count()):
        notes.append(f"Items with no row in items are not marked by its sensitive column: {rowless:,}. Check them.")
    for field in kinds:
        if kinds[field] != "list" and plain(field) in map(plain, config.where) and others[field].has_nulls():
            notes.append(f"Items with no {field} are not marked by it: {others[field].null_count():,}. Check them.")
    notes += _hints(others, kinds, config)
    return Marks(table["item"].filter(marked).to_list(), attributes), notes


def _configured(
    table: pl.DataFrame, kinds: Mapping[str, str], config: SensitiveConfig, aliases: Mapping[str, str]
) -> dict[str, Mask]:
    if not (config.items or config.where):
        return {}
    items, ways = entities_of("item", table, kinds, aliases), {}
    if config.items:
        ways["name"] = np.isin(np.arange(len(items)), [items.place(id_) for id_ in config.items])
    for name, condition in config.where.items():
        field = items.attributes.field(name, "items")
        unseen: list[str] = []
        met = meeting(items.attributes, field, condition, unseen)
        if unseen or not met.any():
            raise QueryError(unseen[0] if unseen else f"No item meets the condition on {field}. Mend or remove it.")
        ways[f"their {field}"] = met | ways.get(f"their {field}", False)
    return ways


def _attributes(kinds: Mapping[str, Mapping[str, str]], config: SensitiveConfig) -> list[str]:
    known = sorted({field for own in kinds.values() for field in own} - {"title"})
    for name in config.attributes:
        if name_key(name) not in map(name_key, known):
            raise ConfigError(
                f"In [sensitive]: no table has an attribute {name!r}. {suggestion(name, known)} "
                "A column that is already left out needs no mark."
            )
    return [field for field in known if name_key(field) in map(name_key, config.attributes)]


def _hints(unmarked: pl.DataFrame, kinds: Mapping[str, str], config: SensitiveConfig) -> Iterator[str]:
    stated = {plain(name): values for name, values in config.where.items() if not isinstance(values, Range)}
    for field in sorted(name for name, kind in kinds.items() if kind in ("category", "list")):
        values = unmarked[field].list.unique().explode() if kinds[field] == "list" else unmarked[field]
        counts = values.drop_nulls().alias("value").value_counts().sort("count", "value", descending=[True, False])
        if found := [value for value in counts["value"] if is_sensitive_topic(value)]:
            key = field if re.fullmatch(r"[A-Za-z0-9_-]+", field) else json.dumps(field, ensure_ascii=False)
            line = setting(f"where.{key}", [*stated.get(plain(field), ()), *found[:MOST_HINTS]], "sensitive")
            which = f"the commonest {MOST_HINTS} of {len(found):,}" if len(found) > MOST_HINTS else "them"
            yield f"Some values of {field} look sensitive, and are not marked. To mark {which}, set {line}."
