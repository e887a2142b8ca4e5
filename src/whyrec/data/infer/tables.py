"""Settle one table's section: its shape, its lookups and its columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from whyrec.data.aliases import Aliases
from whyrec.data.config import TableConfig
from whyrec.data.infer import joins, shapes
from whyrec.data.infer.evidence import SURE, says_won, score
from whyrec.data.infer.places import Place
from whyrec.data.infer.profile import Column, profile
from whyrec.data.infer.roles import Roles, match_roles
from whyrec.data.raw import RawTable
from whyrec.data.reshape import reshape
from whyrec.data.sales import are_placeholders, is_nobody
from whyrec.data.schema import name_key
from whyrec.data.shapes import COUNT, ROW, unpacked
from whyrec.data.values.flags import to_flags
from whyrec.data.vocabulary import name_score


@dataclass(eq=False)
class Draft:
    """A section that is being filled in, and the table as it reads so far."""

    table: str
    section: TableConfig
    source: RawTable  # as its file gave it
    folder: Path
    aliases: Aliases
    known: Mapping[str, Column] = field(default_factory=dict)
    columns: dict[str, Column] = field(default_factory=dict)  # the profile of `source`
    used: list[Place] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.columns = self.columns or profile(self.source)
        self.roles = Roles(self.table, self.source, self.columns, {})
        self._look(unpacked(self.source, self.section, self.table))

    def _look(self, raw: RawTable, is_final: bool = False) -> None:
        """Until the table has all its columns, settings that name others must wait."""
        section, present = self.section, set(map(name_key, raw.frame.columns))
        if not is_final:
            stated = {role: names for role, names in section.columns.items() if set(map(name_key, names)) <= present}
            ignored = tuple(name for name in section.ignore if name_key(name) in present)
            section = section.model_copy(update={"columns": stated, "ignore": ignored})
        columns = self.roles.profile if raw.frame is self.roles.raw.frame else None
        self.roles = match_roles(self.table, raw, section, self.known, columns)

    def add(self, settings: Mapping[str, Any]) -> None:
        self.section = self.section.updated({key: value for key, value in settings.items() if value})

    def _reshape(self, settings: Mapping[str, Any]) -> None:
        self.add(settings)
        self._look(unpacked(self.source, self.section, self.table))

    def find_shape(self) -> None:
        if self.section.fill_down is None and (found := shapes.continued(self.roles)):
            self._reshape(found)
        if self.section.shape is None and (found := shapes.packed(self.roles)):
            # What a row said of all its items is not true of each.
            totals = {self.roles.taken[role].name for role in self.roles.taken.keys() & {"quantity", "price", "amount"}}
            self._reshape(found)
            totals = (totals & self.roles.profile.keys()) - {*self.section.unpack, *self.section.ignore}
            self.add({"ignore": sorted(totals)})
            self.add({"columns": {"quantity": (COUNT,)} if COUNT in self.roles.profile else {}})
        if ROW in self.roles.profile and not self.roles.taken.keys() & {"user", "basket"}:
            self.add({"columns": {"basket": (ROW,), "user": (ROW,)}})

    def find_outcome(self) -> None:
        """Where bids have only a rank, the first won."""
        if "won" not in self.roles.columns and (ranks := [own for own in self.roles.free() if _ranks_bids(own)]):
            outcomes = {place: "won" if place == "1" else "lost" for place in sorted(ranks[0].keys)}
            self.add({"columns": {"won": (ranks[0].name,)}, "maps": {ranks[0].name: outcomes}})
            self.settle()

    def look_up(self, links: list[joins.Link]) -> None:
        if settings := joins.as_settings(links, self.roles):
            self.add(settings)
            self.used += [place for place, _, _ in links]

    def settle(self) -> Roles:
        self._look(reshape(self.table, self.source, self.section, self.folder, self.aliases), is_final=True)
        return self.roles

    def finished(self, places: list[Place]) -> tuple[TableConfig, RawTable]:
        """With its columns stated, and with whatever `places` say of its attributes."""
        roles = self.roles
        self.add({"columns": roles.columns, "ignore": roles.line_ids, "attributes": dict.fromkeys(roles.texts, "text")})
        if self.section.no_user is None and self.table in ("events", "deals") and (nobody := _nobody(roles)):
            self.add({"no_user": nobody})
        if self.section.date_order is None and "time" in roles.taken:
            self.add({"date_order": _date_order(roles.taken["time"])})
        if not (links := joins.details(roles.free(), places) if self.section.only is None else []):
            return self.section, roles.raw
        self.look_up(links)
        return self.section, reshape(self.table, self.source, self.section, self.folder, self.aliases)


def _nobody(roles: Roles) -> list[str]:
    user, title = roles.taken.get("user"), roles.taken.get("user_title")
    if not user or roles.is_of_baskets or len(roles.columns["user"]) > 1:
        return []
    names = [name for name in list(title.counts)[:20] if is_nobody(name)] if title else []
    by_name = user.cells.filter(title.cells.is_in(names)).drop_nulls().to_list() if title else []
    emails = are_placeholders(roles.taken["email"].counts) if "email" in roles.taken else []
    return sorted({*are_placeholders(user.counts), *by_name, *emails})


def _date_order(column: Column) -> str | None:
    """Rows that are later left out may be the only ones to show it."""
    parts = column.cells.str.extract_groups(r"^(\d\d?)[-/.](\d\d?)[-/.]\d{4}").struct.unnest().cast(pl.Int8)
    shown = [order for order, part in zip(("day-first", "month-first"), parts, strict=True) if (part > 12).any()]
    return shown[0] if len(shown) == 1 and len(column.cells) == len(column.whole) else None


def _ranks_bids(column: Column) -> bool:
    return "rank" in column.meanings and bool(column.numbers) and next(iter(column.counts)) == "1"


def holds_deals(columns: dict[str, Column]) -> bool:
    """It has an outcome, or it lists awards to partners."""
    outcomes = {column: value for column in columns.values() if (value := score("deals", "won", column, {}))}
    if any(value >= SURE or says_won(column) for column, value in outcomes.items()):
        return True
    partner = max(
        (name_score("deals", "item", name) for name in columns if name_score("events", "item", name) < 4), default=0
    )
    if partner < 8:
        return False
    if any(name_score("events", "item", name) > 8 for name in columns):
        return False
    is_decided = any(to_flags(column.cells).drop_nulls().n_unique() == 2 for column in outcomes)
    is_decided = is_decided or any(map(_ranks_bids, columns.values()))
    return is_decided or any(column.meanings & {"award", "winner", "bidder"} for column in columns.values())
