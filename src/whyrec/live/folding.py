"""Put feedback into the tables of a fit, with nothing counted twice and no erased user left."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf
from typing import Any

import polars as pl

from whyrec.corpus.attributes import as_number, plain
from whyrec.corpus.restating import form_fields, shop_fields
from whyrec.data.dataset import Dataset
from whyrec.data.indexing import is_two_sided
from whyrec.data.marking import mark
from whyrec.data.schema import TABLES
from whyrec.errors import DataError, QueryError
from whyrec.feedback import Dismissal, Erasure, Feedback, Hiding, OfferForm, Profile, digest_of
from whyrec.live.erasing import notes_without
from whyrec.live.new_events import with_events
from whyrec.ranking.carried import SALT, Carried
from whyrec.ranking.overlay import Overlay
from whyrec.training.config import Config


def fold_in(dataset: Dataset, records: Sequence[Feedback], config: Config) -> tuple[Dataset, Carried]:
    spellings = {noun: dataset.spellings(noun) for noun in ("user", "item")}
    records = [_renamed(record, spellings) for record in records]
    digests = _digests([own for own in records if isinstance(own, Erasure)], spellings["user"])
    forgets = Overlay(digests=digests).forgets
    records = [own for own in records if isinstance(own, Hiding | OfferForm) or (own.user and not forgets(own.user))]

    forms = [own for own in records if isinstance(own, OfferForm) and own.item not in (config.not_products or ())]
    profiles = [own for own in records if isinstance(own, Profile)]
    dataset, private = _with_profiles(_with_forms(dataset, forms, config), profiles)
    dataset, waiting, remarks = with_events(dataset, records, config, forgets)
    counts = {"event": dataset.feedback.height, "form": len(forms), "profile": len(profiles)}
    dataset, erased = _without_users(dataset, forgets) if digests else (dataset, 0)
    note = "Feedback adds {}, {} and {}.".format(*(f"{n:,} {noun}{'s' * (n != 1)}" for noun, n in counts.items()))
    remarks["Erased users whose rows were left out"] = erased
    note += "".join(f" {subject}: {count:,}." for subject, count in remarks.items() if count)
    dataset = replace(dataset, reading=replace(dataset.reading, notes=[*dataset.reading.notes, note]))

    hidden = {own.item: own.hidden for own in records if isinstance(own, Hiding)}
    standing = {(own.user, own.item): own.dismissed for own in records if isinstance(own, Dismissal)}
    dismissed = defaultdict[str, list[str]](list)
    for user, item in sorted(filter(standing.get, standing)):
        dismissed[user].append(item)
    by_salt = {salt: sorted(own) for salt, own in sorted(digests.items())}
    carried = Carried(sorted(filter(hidden.get, hidden)), dict(dismissed), by_salt, private=private, waiting=waiting)
    return dataset, carried


def _renamed(record: Feedback, spellings: Mapping[str, Mapping[str, str]]) -> Feedback:
    return record.changed(
        **{key: own[id_] for key, own in spellings.items() if (id_ := getattr(record, key, "")) in own}
    )


def _digests(erasures: list[Erasure], spellings: Mapping[str, str]) -> dict[str, frozenset[str]]:
    digests = defaultdict[str, set[str]](set)
    for erasure in erasures:
        salt = SALT if erasure.salt is None else erasure.salt
        digests[salt].add(erasure.digest or digest_of(erasure.user or "", salt))
    for salt, own in digests.items():  # someone may have been erased under an id that is now another spelling
        own |= {digest_of(id_, salt) for spelling, id_ in spellings.items() if digest_of(spelling, salt) in own}
    return {salt: frozenset(own) for salt, own in digests.items()}


def _with_forms(dataset: Dataset, forms: list[OfferForm], config: Config) -> Dataset:
    if not forms:
        return dataset
    kinds: dict[str, Any] = dict(dataset.attributes.get("items", {}))
    kinds |= form_fields(kinds, dataset.attributes.get("deals", {}))
    if not is_two_sided(dataset):
        own = shop_fields(kinds)
        named = ({own.get(plain(name), name): cells for name, cells in form.attributes.items()} for form in forms)
        forms = [form.changed(attributes=attributes) for form, attributes in zip(forms, named, strict=True)]
        kinds |= {name: "number" for name in own.values() if name not in kinds}
    titles = {form.item: form.title for form in forms if form.title}
    items = _restated(dataset.items, "item", kinds, forms, {"title": titles})
    kinds = {name: kind for name, kind in kinds.items() if name in items.columns}
    dataset = replace(dataset, attributes={**dataset.attributes, "items": kinds})
    # A form may make an item sensitive, but cannot lift the export's mark.
    marks, _ = mark(replace(dataset, items=pl.concat([dataset.items, items], how="diagonal")), config.sensitive)
    return replace(dataset, items=items, marks=marks)


def _with_profiles(dataset: Dataset, profiles: list[Profile]) -> tuple[Dataset, dict[str, float]]:
    """And since when each is private, of those whom only a profile has made so."""
    users = dataset.users
    since = dict.fromkeys(users.filter("private")["user"] if "private" in users.columns else (), inf)
    for profile in profiles:
        since[profile.user] = profile.private_since(since.get(profile.user, 0.0))
    private = {user: time for user, time in sorted(since.items()) if time and time != inf}
    users = _restated(
        users, "user", dataset.attributes.get("users", {}), profiles, {"private": dict.fromkeys(private, True)}
    )
    return replace(dataset, users=users), private


def _restated(
    table: pl.DataFrame,
    key: str,
    kinds: Mapping[str, str],
    records: Sequence[Profile | OfferForm],
    cells: dict[str, dict[str, Any]],
) -> pl.DataFrame:
    """What records state joins `cells`, by column and id, and replaces the table's. Other fields are passed over."""
    fields = {plain(name): name for name in kinds}
    for record in records:
        for name, values in record.attributes.items():
            if field := fields.get(plain(name)):
                with suppress(QueryError):
                    cells.setdefault(field, {})[getattr(record, key)] = _cell(field, kinds[field], values)
    ids = pl.DataFrame({key: list({getattr(record, key) for record in records})}, {key: pl.String})
    table = pl.concat([table, ids.join(table, on=key, how="anti")], how="diagonal").sort(key)
    for column in filter(cells.get, cells):
        if column not in table.columns and all(cell is None for cell in cells[column].values()):
            continue  # it was only ever cleared
        old = table.get_column(column, default=pl.Series([None] * table.height))
        new = [cells[column].get(id_, cell) for id_, cell in zip(table[key].to_list(), old.to_list(), strict=True)]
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
