"""A first look at the files, which needs no reading to have succeeded."""

from dataclasses import dataclass, field
from pathlib import Path

from whyrec.data.config import DataConfig, TableConfig
from whyrec.data.infer.places import Place, places_at
from whyrec.data.infer.roles import match_roles
from whyrec.data.infer.tables import holds_deals
from whyrec.data.schema import TABLES
from whyrec.errors import DataError

UNKNOWN = "?"  # in place of a column
_MOST_FILES = 20


@dataclass(frozen=True)
class FileSurvey:
    file: str
    rows: int = 0
    values: dict[str, list[str]] = field(default_factory=dict)  # column -> a few of its values
    could_be: dict[str, dict[str, str]] = field(default_factory=dict)  # table -> whyrec's name -> the file's
    problem: str | None = None


def survey(path: Path, config: DataConfig) -> list[FileSurvey]:
    places = places_at(path, TableConfig())[:_MOST_FILES]
    for place in places:
        place.section = _section_of(place, config, alone=len(places) == 1)
    return [_survey(place) for place in places]


def _section_of(place: Place, config: DataConfig, alone: bool) -> TableConfig:
    for table in TABLES:
        section = config.section(table)
        is_its = table == place.name or (alone and section.model_fields_set and not section.query)
        if any(map(Path(place.files[0]).match, section.file)) or (not section.file and is_its):
            return section
    return TableConfig()


def _survey(place: Place) -> FileSurvey:
    if isinstance(raw := place.content, DataError):
        return FileSurvey(place.label, problem=str(raw))
    table = "deals" if holds_deals(place.profile) else "events"
    roles = match_roles(table, raw, TableConfig(), columns=place.profile)
    found = {role: names[0] for role, names in roles.columns.items() if names}
    unknown = dict.fromkeys(set(TABLES[table].required) - roles.columns.keys(), UNKNOWN)
    could_be = {table: found | unknown} if not unknown or (table == "deals" and "won" in found) else {}
    return FileSurvey(place.label, len(raw.frame), {name: own.shown() for name, own in place.profile.items()}, could_be)
