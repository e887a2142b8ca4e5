"""Choose which file is which table, and state every choice as a config."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from whyrec.data.aliases import Aliases, read_aliases
from whyrec.data.config import DataConfig, TableConfig, setting
from whyrec.data.formats.frames import read_frame
from whyrec.data.infer import joins
from whyrec.data.infer.evidence import SURE
from whyrec.data.infer.places import Place, data_folder, in_series, places_at, stated_table
from whyrec.data.infer.profile import MOST, Column
from whyrec.data.infer.tables import Draft, holds_deals
from whyrec.data.raw import RawTable
from whyrec.data.schema import EVIDENCE, TABLES
from whyrec.data.vocabulary import meanings, name_score
from whyrec.errors import DataError, suggestion

_TIE = 1.5
# What a file's name says for or against its holding the events or deals.
_BY_NAME = dict.fromkeys(("order", "sales", "invoice", "line", "deal", "pipeline", "bid", "award"), 4)
_BY_NAME |= {"event": 3, "rating": 2}
_BY_NAME |= dict.fromkeys(("returns", "cancelled", "tag", "friend", "request", "cart", "aside"), -10)


@dataclass
class Decision:
    config: DataConfig  # with nothing left to guess about tables, shapes, joins and columns
    raws: dict[str, RawTable]  # as that config reshapes them
    aliases: Aliases
    notes: list[str]
    kept_charges: list[str] = field(default_factory=list)  # that the config's own `not_products` lacks


def decide(path: Path | None, config: DataConfig, frames: Mapping[str, object]) -> Decision:
    """A frame comes before a file that the config names, that before one named after the table, and that before any."""
    for table in frames.keys() - TABLES.keys():
        raise DataError(f"There is no table called {table!r}. {suggestion(table, TABLES)}")
    given = {name: read_frame(it, name, config.section(name)) for name, it in frames.items() if it is not None}
    return _Reader(path, config, read_aliases(data_folder(path), config.aliases)).decide(given)


class _Reader:
    def __init__(self, path: Path | None, config: DataConfig, aliases: Aliases) -> None:
        self.path, self.folder, self.config, self.aliases = path, data_folder(path), config, aliases
        self.places = places_at(path, TableConfig())
        self.notes: list[str] = []

    def decide(self, given: dict[str, RawTable]) -> Decision:
        evidence = self._evidence(given)
        # Whoever names the files or the lookups has said what to read.
        is_open = not given and not any(_is_placed(self.config.section(draft.table)) for draft in evidence)
        known: dict[str, Column] = {}
        for draft in evidence:
            if draft.roles.problem:
                raise DataError(draft.roles.problem)
            known = {role: draft.roles.taken[role] for role in draft.roles.taken.keys() & {"user", "item"}} | known
            known |= {"won": draft.roles.taken["item"]} if draft.table == "deals" else {}
        drafts, sections = {draft.table: draft for draft in evidence}, {}
        others = [table for table in TABLES if table not in EVIDENCE]
        for table in others:
            if named := self._named(table, given.get(table), known, list(drafts.values())):
                drafts[table] = named
            elif any(place.name.lower() == table for place in self.places):
                sections[table] = self.config.section(table).updated({"file": ()})
        spare = in_series(self._unused(drafts)) if is_open and len(self.places) > 1 else []
        for table in others:
            if table not in drafts and not _is_placed(self.config.section(table)):
                drafts |= self._discovered(table, known, spare)
                spare = [place for place in spare if all(place not in draft.used for draft in drafts.values())]
        raws = {}
        for table in (table for table in TABLES if table in drafts):
            sections[table], raws[table] = drafts[table].finished(spare if TABLES[table].has_attributes else [])
            spare = [place for place in spare if place not in drafts[table].used]
        if spare := [place for place in spare if not any(note.startswith(place.label) for note in self.notes)]:
            self.notes.append(f"Not used, as no table that whyrec needs: {', '.join(map(_told, spare[:10]))}.")
        return Decision(self.config.model_copy(update=sections | {"columns": {}}), raws, self.aliases, self.notes)

    def _unused(self, drafts: Mapping[str, Draft]) -> list[Place]:
        read = {name for draft in drafts.values() for name in (draft.source.origin, *draft.source.files)}
        read |= {lookup.origin for draft in drafts.values() for lookup in draft.roles.raw.looked_up}
        read |= {label for draft in drafts.values() for place in draft.used for label in place.labels}
        read |= {self.config.aliases or ""}
        refused = [table for table in TABLES if _is_placed(self.config.section(table))]
        return [place for place in self.places if place.label not in read and place.name not in refused]

    def _evidence(self, given: dict[str, RawTable]) -> list[Draft]:
        is_lone = bool(self.path and not self.path.is_dir() and len(self.places) == 1)
        stated = [table for table in EVIDENCE if self.config.section(table) != type(self.config.section(table))()]
        of_deals = bool(self.config.columns.keys() & set(TABLES["deals"].roles) - set(TABLES["events"].roles))
        stated = ["deals"] if of_deals else stated
        drafts = {}
        if is_lone:
            place = self.places[0]
            own = [t for t in stated if (s := self.config.section(t)).file in ((), place.files) and not s.query]
            draft = self._chosen(place.name if place.name in EVIDENCE else next(iter(own), None))
            drafts = {} if draft.table in given else {draft.table: draft}
        for table in (table for table in EVIDENCE if table not in drafts):
            section = self.config.flagged(table, is_main=table == "deals" if of_deals else not drafts)
            if raw := given.get(table) or stated_table(table, self.path, section, self.places):
                drafts[table] = self._drafted(table, section, raw, {}, [] if table in given else self.places)
        return list(drafts.values()) or [self._chosen(next(iter(stated), None))]

    def _drafted(
        self, table: str, section: TableConfig, raw: RawTable, columns: dict[str, Column], places: list[Place]
    ) -> Draft:
        draft = Draft(table, section, raw, self.folder, self.aliases, columns=columns)
        if table == "events":
            draft.find_shape()
        may_join = draft.roles.problem or draft.roles.is_of_baskets or not _is_placed(self.config.section(table))
        if may_join and not section.lookups and len(places) > 1:
            others = [place for place in places if place.label not in (raw.origin, *raw.files)]
            draft.look_up(joins.parents(draft.roles, others))
            if draft.used:
                draft.look_up(joins.identities(draft.settle(), others))
        draft.settle()
        if table == "deals":
            draft.find_outcome()
        return draft

    def _chosen(self, table: str | None) -> Draft:
        """The likeliest of the files, as that table or else as whichever it seems to be."""
        if not self.places:
            raise DataError(
                f"{self.path} holds no tables. Put the export there, or name a file instead."
                if self.path
                else "There is no events or deals table. Pass one as a frame, or name a file or folder."
            )
        section = self.config.flagged(table or "events", is_main=True)
        places = self.places if section == TableConfig() else places_at(self.path, section)
        places = places if len(places) == 1 else in_series(places)
        tried = {place: self._tried(place, table, self.places) for place in places}
        faults = {place: fault for place, fault in tried.items() if isinstance(fault, DataError)}
        merits = {draft: _merit(draft, place) for place, draft in tried.items() if isinstance(draft, Draft)}
        largest = max(places, key=lambda place: place.size)
        # A fault in the main file must not let a lesser one take its place.
        if not merits or (largest in faults and not largest.sheets and not section.columns):
            raise faults[largest]
        best, *rivals = sorted(merits, key=lambda draft: -merits[draft])
        rivals = [draft for draft in rivals if not draft.roles.problem and merits[best] - merits[draft] < _TIE]
        if rivals and not best.roles.problem:
            raise DataError(_doubt(self.path, [best, *rivals]))
        return best

    def _tried(self, place: Place, table: str | None, others: list[Place]) -> Draft | DataError:
        if isinstance(raw := place.content, DataError):
            return raw
        kind = table or ("deals" if holds_deals(place.profile) else "events")
        try:
            section = self.config.flagged(kind, is_main=True).updated(place.settings)
            draft = self._drafted(kind, section, raw, place.profile, others)
            if not table and kind == "events" and draft.used and holds_deals(draft.roles.profile):
                return self._tried(place, "deals", others)
        except DataError as error:
            return error
        if draft.roles.problem and len(draft.roles.taken) < 2 and raw.separator and not section.column_order:
            # With no names of columns in sight, each line may be a basket.
            lines = section.updated({"column_order": ("Cells",)})
            if not isinstance(raw := Place(self.folder, place.files, section=lines).content, DataError):
                baskets = self._drafted(kind, lines, raw, {}, [])
                draft = baskets if baskets.section.shape and not baskets.roles.problem else draft
        draft.used.insert(0, place)
        return draft

    def _named(self, table: str, frame: RawTable | None, known: dict[str, Column], drafts: list[Draft]) -> Draft | None:
        """A file may be named like a table and hold something else."""
        section = self.config.flagged(table, is_main=False)
        raw = frame or stated_table(table, self.path, section, self.places)
        if raw is None or any(raw.origin in place.labels for draft in drafts for place in draft.used):
            return None
        draft = Draft(table, section, raw, self.folder, self.aliases, known)
        roles, role = draft.settle(), TABLES[table].required[0]
        key = roles.taken.get(role)
        if not frame and not (section.columns or _is_placed(section)) and len(raw.frame):
            if table not in ("users", "items") and not key:
                return None
            if table in ("users", "items") and role in known and (why := joins.why_not(roles, known[role])):
                self.notes.append(f"{raw.origin} is not read as the {table}: {why}.")
                return None
        if roles.problem:
            raise DataError(roles.problem)
        return self._with_names(draft, self.places)

    def _discovered(self, table: str, known: dict[str, Column], spare: list[Place]) -> dict[str, Draft]:
        section, merits = self.config.flagged(table, is_main=False), {}
        for place in spare:
            if not isinstance(raw := place.content, DataError):
                draft = Draft(
                    table, section.updated(place.settings), raw, self.folder, self.aliases, known, place.profile
                )
                draft.used.append(place)
                merits[draft] = joins.describes(draft.roles, known, place)
        best = max(merits, key=merits.__getitem__, default=None)
        if best is None or not merits[best]:
            return {}
        links = [column.name for column in best.roles.free() if column.share(lambda cell: "://" in cell) > MOST]
        best.add({"ignore": links})
        best.settle()
        return {table: self._with_names(best, spare)}

    def _with_names(self, draft: Draft, places: list[Place]) -> Draft:
        """Tags may be numbers, whose words are in another file."""
        tag = draft.roles.taken.get("tag")
        if tag and "id" in tag.meanings and "tag" not in draft.section.columns and not draft.section.lookups:
            draft.look_up(joins.details([tag], [place for place in places if place.label != draft.source.origin]))
            draft.settle()
        return draft


def _is_placed(section: TableConfig) -> bool:
    return bool({"file", "query", "sheet", "lookups"} & section.model_fields_set)


def _merit(draft: Draft, place: Place) -> float:
    """Well-named ids, more that is known of each row, more rows, and the file's name."""
    scores, names = draft.roles.scores, draft.roles.profile
    required = sum(min(scores.get(role, -SURE), SURE) for role in TABLES[draft.table].required)
    optional = len(scores.keys() & {"time", "basket", "deal", "quantity", "rating", "price", "kind"})
    is_tags = any(name_score("tags", "tag", name) >= 6 for name in names) and len(names) < 8
    is_ours = {"rank", "item", "score"} <= set(names)  # as `whyrec batch` writes
    by_name = [_BY_NAME[meaning] for meaning in meanings(place.name) & _BY_NAME.keys()]
    said = min(by_name) if by_name and min(by_name) < 0 else max(by_name, default=0)
    return required + optional + 3 * math.log10(len(draft.roles.raw.frame) + 1) + said - 10 * is_tags - 30 * is_ours


def _told(place: Place) -> str:
    return place.label + (f" ({place.content})" if isinstance(place.content, DataError) else "")


def _doubt(path: Path | None, drafts: list[Draft]) -> str:
    first, table = drafts[0].used[0], drafts[0].table
    readings = [
        f"{draft.source.origin} ({len(draft.source.frame):,} rows: {', '.join(list(draft.columns)[:6])})"
        for draft in drafts
    ]
    key, names = ("sheet", "sheets") if first.sheets else ("file", "files")
    every = [name for draft in drafts for name in getattr(draft.used[0], names)]
    return (
        f"In {path}, more than one table could hold the {table}: {'; or '.join(readings[:4])}. "
        + f"Give the right file in place of the folder, or set {setting(key, every[0], table)}. " * (key == "file")
        + f"Set {setting(key, every[0], table)}. " * (key == "sheet")
        + f"To read them as one table, write {key} = {json.dumps(every, ensure_ascii=False)}."
    )
