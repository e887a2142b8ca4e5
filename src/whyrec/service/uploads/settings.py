"""An upload's `whyrec.toml`: the model's own settings, with a person's corrections, which can name no path or query."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self, get_args

from pydantic import Field, model_validator

from whyrec.data.config import DateOrder, DecimalMark, TableConfig
from whyrec.data.formats.files import table_files
from whyrec.data.infer.places import Place, data_folder, places_at
from whyrec.data.schema import EVIDENCE, TABLES, AttributeKind
from whyrec.errors import DataError
from whyrec.model.toml_text import assignment
from whyrec.options import Options
from whyrec.runtime.atomic import replacing
from whyrec.training.config import FILE_NAME, stated_in
from whyrec.training.report import Origin

TableName = Literal["events", "users", "items", "deals", "links", "tags", "opinions"]
Settings = dict[str, Any]
UNUSED = "unused"
KINDS: tuple[str, ...] = get_args(AttributeKind)
_OF_READING = (*TABLES, "columns", "date_order", "decimal")


class Corrections(Options):
    holds: dict[str, TableName] = Field({}, description="By file or sheet, its table. If given, no other is read.")
    columns: dict[TableName, dict[str, str]] = Field({}, description="By table and column: a role, a kind, or unused.")
    date_order: DateOrder | None = Field(None, description="The order of day and month.")
    decimal: DecimalMark | None = Field(None, description="The decimal mark.")
    afresh: bool = Field(False, description="Set aside how the model's last export was read.")

    @model_validator(mode="after")
    def _known_uses(self) -> Self:
        for table, uses in self.columns.items():
            for use in set(uses.values()) - {*TABLES[table].roles, *KINDS, UNUSED, ""}:
                raise ValueError(f"A column of the {table} cannot be taken for {use!r:.40}. Choose from the list.")
        return self


def write_settings(folder: Path, origin: Origin, corrections: Corrections) -> Settings:
    """With it the folder is data like any other, which `whyrec refresh` and `whyrec effect` can read."""
    settings = _corrected(_standing(origin, folder, corrections.afresh), corrections, folder)
    with replacing(folder / FILE_NAME) as draft:
        draft.write_text("".join(f"{assignment(*pair)}\n" for pair in settings.items()), encoding="utf-8")
    return settings


def overrides_of(origin: Origin) -> Settings:
    found: Settings = _without_nulls(json.loads(origin.overrides))
    return found


def places_in(folder: Path) -> list[Place]:
    return places_at(folder, TableConfig())


def _standing(origin: Origin, folder: Path, afresh: bool) -> Settings:
    """Rules, words and discretion all stay. Where the tables were stays only if these files have the same names."""
    config, before = Path(origin.config), data_folder(Path(origin.data) if origin.data else None)
    settings = stated_in(config if config.is_file() else None) | overrides_of(origin)
    if afresh:
        settings = {key: value for key, value in settings.items() if key not in _OF_READING}
    is_alike = {file.name for file in table_files(folder)} == {file.name for file in table_files(before)}
    dropped = ("query", "url", "url_env", *(() if is_alike else ("file",)))
    for table in settings.keys() & TABLES.keys():
        settings[table] = {key: value for key, value in settings[table].items() if key not in dropped}
    if (aliases := settings.get("aliases")) and not (folder / aliases).is_file():
        settings["aliases"] = str((before / aliases).absolute())
    return settings


def _corrected(settings: Settings, corrections: Corrections, folder: Path) -> Settings:
    """A column that the person made a detail is used, though whyrec would hold it back."""
    for table, uses in corrections.columns.items():
        flags = settings.get("columns", {})
        own = {
            key: key.rpartition(".")[2] for key in flags if key.rpartition(".")[0] == table * (table not in EVIDENCE)
        }
        section = settings.get(table, {})
        section = section | {"columns": section.get("columns", {}) | {role: flags[key] for key, role in own.items()}}
        settings["columns"] = {key: names for key, names in flags.items() if key not in own}
        settings[table] = _section(section, uses)
        details = [name for name, use in uses.items() if use in KINDS]
        settings["allow_sensitive"] = [*_others(settings.get("allow_sensitive"), uses), *details]
        if table == "deals":
            settings[table]["keep_columns"] = [*_others(section.get("keep_columns"), uses), *details]
    if places := [place for place in places_in(folder) if place.label in corrections.holds]:
        for name in TABLES:
            held = [place for place in places if corrections.holds[place.label] == name]
            rest = {key: value for key, value in settings.get(name, {}).items() if key != "sheet"}
            settings[name] = rest | _placed(held) if held else {"file": []}
    return settings | corrections.model_dump(include={"date_order", "decimal"}, exclude_none=True)


def _section(section: Settings, uses: Mapping[str, str]) -> Settings:
    roles = {role: names for role, names in section["columns"].items() if role not in uses.values()}
    roles = {role: kept for role, names in roles.items() if (kept := _others(names, uses)) or not names}
    for name, use in uses.items():
        if use not in (*KINDS, UNUSED, ""):
            roles.setdefault(use, []).append(name)
    kinds = {name: kind for name, kind in section.get("attributes", {}).items() if name not in uses}
    return section | {
        "columns": roles,
        "attributes": kinds | {name: use for name, use in uses.items() if use in KINDS},
        "ignore": [*_others(section.get("ignore"), uses), *(name for name, use in uses.items() if use == UNUSED)],
    }


def _others(names: str | list[str] | None, uses: Mapping[str, str]) -> list[str]:
    return [name for name in ([names] if isinstance(names, str) else names or []) if name not in uses]


def _placed(places: list[Place]) -> Settings:
    files = list(dict.fromkeys(name for place in places for name in place.files))
    sheets = [name for place in places for name in place.sheets]
    if sheets and len(files) > 1:
        raise DataError(f"One table cannot be made of sheets of several files: {', '.join(files)}. Choose one file.")
    return {"file": files} | ({"sheet": sheets} if sheets else {})


def _without_nulls(value: Any) -> Any:
    """TOML has none."""
    if isinstance(value, dict):
        return {key: _without_nulls(own) for key, own in value.items() if own is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value
