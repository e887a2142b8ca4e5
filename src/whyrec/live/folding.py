"""Put feedback into the tables of a fit, with nothing counted twice and no erased user left."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl

from whyrec.corpus.attributes import as_number, plain
from whyrec.data.dataset import Dataset
from whyrec.data.identity import on_both_sides
from whyrec.data.indexing import described_items
from whyrec.data.marking import mark
from whyrec.data.schema import TABLES
from whyrec.errors import DataError, QueryError
from whyrec.feedback import (
    Connection,
    Dismissal,
    Erasure,
    Feedback,
    Hiding,
    Interaction,
    OfferForm,
    Profile,
    as_event,
    digest_of,
)
from whyrec.live.erasing import notes_without
from whyrec.live.new_events import with_events
from whyrec.ranking.carried import SALT, Carried
from whyrec.ranking.overlay import Overlay
from whyrec.training.config import Config


def fold_in(dataset: Dataset, records: Sequence[Feedback], config: Config) -> tuple[Dataset, Carried]:
    spellings = {noun: dataset.spellings(noun) for noun in ("user", "item")}
    records = [_renamed(record, spellings) for record in records]
    digests: dict[str, set[str]] = {}
    for record in records:
        if isinstance(record, Erasure):
            salt = SALT if record.salt is None else record.salt
            digests.setdefault(salt, set()).add(record.digest or digest_of(record.user or "", salt))
    for salt, own in digests.items():  # someone may have been erased under an id that is now another spelling
        own |= {digest_of(id_, salt) for spelling, id_ in spellings["user"].items() if digest_of(spelling, salt) in own}
    forgets = Overlay(digests={salt: frozenset(own) for salt, own in digests.items()}).forgets
    records = [own for own in records if isinstance(own, Hiding | OfferForm) or (own.user and not forgets(own.user))]

    forms = [own for own in records if isinstance(own, OfferForm) and own.item not in config.not_products]
    items = _restated(dataset.items, "item", dataset.attributes.get("items", {}), forms)
    profiles = [own for own in records if isinstance(own, Profile)]
    users = _restated(dataset.users, "user", dataset.attributes.get("users", {}), profiles)
    dataset = replace(dataset, users=users, items=items)
    catalogue = described_items(dataset)[0]["item"]
    known, both = set(catalogue), set(on_both_sides(dataset, catalogue, True, config.same_ids))
    events = [as_event(own, both.__contains__) if isinstance(own, Connection) else own for own in records]
    usable = [own for own in events if isinstance(own, Interaction) and own.item in known]
    dataset, added = with_events(dataset, usable)
    dataset, erased = _without_users(dataset, forgets) if digests else (dataset, 0)

    counts = {"event": added, "form": len(forms), "profile": len(profiles)}
    note = "Feedback adds {}, {} and {}.".format(*(f"{n:,} {noun}{'s' * (n != 1)}" for noun, n in counts.items()))
    note += f" The data already holds {len(usable) - added:,} of its events." * (added < len(usable))
    note += f" Erased users whose rows were left out: {erased:,}." * bool(erased)
    dataset = replace(dataset, reading=replace(dataset.reading, notes=[*dataset.reading.notes, note]))
    if forms:
        dataset = replace(dataset, marks=mark(dataset, config.sensitive)[0])
    hidden = {own.item: own.hidden for own in records if isinstance(own, Hiding)}
    dismissed: dict[str, list[str]] = {}
    for user, item in sorted({(own.user, own.item) for own in records if isinstance(own, Dismissal)}):
        dismissed.setdefault(user, []).append(item)
    by_salt = {salt: sorted(own) for salt, own in sorted(digests.items())}
    return dataset, Carried(sorted(item for item in hidden if hidden[item]), dismissed, by_salt)


def _renamed(record: Feedback, spellings: Mapping[str, Mapping[str, str]]) -> Feedback:
    names = {key: own[id_] for key, own in spellings.items() if (id_ := getattr(record, key, "")) in own}
    return record.model_copy(update=names) if names else record


def _restated(
    table: pl.DataFrame, key: str, kinds: Mapping[str, str], records: Sequence[Profile | OfferForm]
) -> pl.DataFrame:
    """What a record states replaces the table's cell. A field that the table lacks is passed over."""
    fields, cells = {plain(name): name for name in kinds}, dict[str, dict[str, Any]]()
    for record in records:
        id_, own = getattr(record, key), "title" if isinstance(record, OfferForm) else "private"
        if (value := getattr(record, own)) is not None:
            cells.setdefault(own, {})[id_] = value
        for name, values in record.attributes.items():
            if field := fields.get(plain(name)):
                with suppress(QueryError):
                    cell = _cell(field, kinds[field], values)
                    cells.setdefault(field, {})[id_] = cell
    ids = pl.DataFrame({key: list({getattr(record, key) for record in records})}, {key: pl.String})
    table = pl.concat([table, ids.join(table, on=key, how="anti")], how="diagonal").sort(key)
    for column, stated in cells.items():
        old = table.get_column(column, default=pl.Series([None] * table.height))
        new = [stated.get(id_, cell) for id_, cell in zip(table[key].to_list(), old.to_list(), strict=True)]
        table = table.with_columns(pl.Series(column, new, table.schema.get(column)))
    return table


def _cell(field: str, kind: str, values: Sequence[str]) -> object:
    if not values:
        return None
    if kind == "list":
        return [member.strip() for value in values for member in value.replace("|", ";").split(";") if member.strip()]
    return as_number(field, values[0]) if kind == "number" else " ".join(values)


def _without_users(dataset: Dataset, forgets: Callable[[str], bool]) -> tuple[Dataset, int]:
    tables = {name: getattr(dataset, name) for name in (*TABLES, "open_deals")}
    columns = {name: [key for key in ("user", "contact") if key in table.columns] for name, table in tables.items()}
    everyone = {id_ for name, keys in columns.items() for key in keys for id_ in tables[name][key].unique() if id_}
    gone = sorted(filter(forgets, everyone))
    theirs = dataset.users.filter(pl.col("user").is_in(gone))
    names = [*gone, *(theirs["title"].drop_nulls() if "title" in theirs.columns else ())]
    for name, keys in columns.items():
        for key in keys:
            tables[name] = tables[name].filter(~pl.col(key).is_in(gone).fill_null(False))
    if tables["events"].is_empty() and tables["deals"].is_empty():
        raise DataError("Every event and deal belongs to an erased user, so there is nothing to learn. Add others'.")
    reading = replace(dataset.reading, notes=notes_without(dataset.reading.notes, names))
    return replace(dataset, reading=reading, **tables), len(gone)
