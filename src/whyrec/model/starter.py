"""`init`: write the reading down as a commented config, and propose an alias table."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from os.path import relpath
from pathlib import Path
from typing import Any

from whyrec.data.aliases import read_aliases, write_aliases
from whyrec.data.infer.places import data_folder
from whyrec.data.reading import TableReading
from whyrec.data.schema import TABLES
from whyrec.errors import ConfigError
from whyrec.model.fit import Location
from whyrec.model.inspection import Column, Inspection, inspect_with
from whyrec.model.survey import UNKNOWN, FileSurvey
from whyrec.model.toml_text import assignment, comment, written
from whyrec.runtime.atomic import replacing
from whyrec.training.config import FILE_NAME, load_config, locate, stated_in

ALIASES_NAME = "aliases.csv"
Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Starter:
    config: Path
    aliases: Path | None  # the proposal, if one was written
    inspection: Inspection
    variables: tuple[str, ...]  # of the environment, which stand in for URLs with a password


def init(
    data: Location, *, config: Location | None = None, output: Location | None = None, force: bool = False, **given: Any
) -> Starter:
    """Write `whyrec.toml` beside the data, or to `output`. It keeps every setting of the config in use.

    Other keywords are settings, such as `columns`.

    An alias table is never replaced: a new one is numbered, and includes the rows in use. A database's URL with a
    password is not copied; the new config names a variable, such as `EVENTS_DATABASE_URL`, in its place.
    """
    given = {key: value for key, value in given.items() if value is not None}
    path, in_use = locate(Path(data), None if config is None else Path(config))
    folder, settings = data_folder(path), load_config(in_use, given)
    target = folder if output is None else Path(output)
    target = target if target.suffix.lower() == ".toml" else target / FILE_NAME
    if target.exists() and not force:
        raise ConfigError(f"{target} exists. Add --force to write it anew, or -o with another place.")
    found = inspect_with(path, settings, {})

    proposal = _free_name(target.with_name(ALIASES_NAME)) if found.duplicates else None
    if proposal:
        standing = read_aliases(folder, settings.aliases)
        _write(proposal, lambda draft: write_aliases(draft, _alias_rows(found, standing)))
    stated = stated_in(in_use)
    # A password stays in the file that has it, which may be its only copy, and goes to no other.
    is_in_place = in_use is not None and target.resolve() == in_use.resolve()
    variables = () if is_in_place else _move_secrets_out(stated)
    text = "\n".join(_lines(found, _completed(stated | given, found), folder, proposal)) + "\n"

    _write(target, lambda draft: draft.write_text(text, encoding="utf-8"), private=False)
    return Starter(target, proposal, found, variables)


def _completed(stated: Settings, found: Inspection) -> dict[str, Any]:
    """What was worked out, with the user's own words wherever they say the same."""
    completed = {**found.config, **stated}
    for table in found.config.keys() & TABLES.keys():
        own, decided = stated.get(table, {}), found.config[table]
        grown = {key: decided[key] for key in ("columns", "ignore", "maps") if key in decided}
        completed[table] = _singly({**decided, **own, **grown})
    return completed if found.problem else {key: value for key, value in completed.items() if key != "columns"}


def _singly(settings: Settings) -> dict[str, Any]:
    """One file, sheet or column needs no brackets."""
    plain: dict[str, Any] = {
        key: _one(value) if key in ("file", "sheet", "unpack", "fill_down") else value
        for key, value in settings.items()
    }
    plain |= {"columns": {role: _one(names) for role, names in plain["columns"].items()}} if "columns" in plain else {}
    for key in plain.keys() & {"on", "bring"}:
        is_same = isinstance(pairs := plain[key], dict) and list(pairs) == list(pairs.values())
        plain[key] = _one(list(pairs)) if is_same else pairs
    return plain | ({"lookups": [_singly(lookup) for lookup in plain["lookups"]]} if "lookups" in plain else {})


def _one(names: object) -> object:
    return names[0] if isinstance(names, list) and len(names) == 1 else names


def _move_secrets_out(stated: dict[str, Any]) -> tuple[str, ...]:
    """Put `url_env` in place of each `url` with a password. Returns the variables' names."""
    variables: dict[str, str] = {}
    for table in TABLES:
        if url := stated.get(table, {}).get("url"):
            from whyrec.data.formats.sql import holds_secret  # SQLAlchemy is slow to import

            if holds_secret(url):
                del stated[table]["url"]
                stated[table]["url_env"] = variables.setdefault(url, f"{table.upper()}_DATABASE_URL")
    return tuple(variables.values())


def _free_name(wanted: Path) -> Path:
    """An alias table holds the user's work, so not even `force` replaces one."""
    path, number = wanted, 1
    while path.exists():
        number += 1
        path = wanted.with_stem(f"{wanted.stem}-{number}")
    return path


def _write(path: Path, write: Callable[[Path], object], private: bool = True) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, private=private) as draft:
            write(draft)
    except OSError as error:
        raise ConfigError(
            f"Cannot write {path}: {error.strerror}. Give -o with a place that you may write to."
        ) from None


def _alias_rows(found: Inspection, standing: Mapping[str, str]) -> list[tuple[str, str, int | None, str]]:
    rows: list[tuple[str, str, int | None, str]] = [
        (each.spelling, group.name, each.rows, each.difference)
        for group in found.duplicates
        for each in group.spellings[1:]
    ]
    names = {spelling: name for spelling, name, _, _ in rows}
    return rows + [(spelling, names.get(name, name), None, "in use") for spelling, name in standing.items()]


def _lines(found: Inspection, stated: Settings, folder: Path, proposal: Path | None) -> Iterator[str]:
    yield from comment("How whyrec reads this data. File names are relative to the data folder.")
    yield from comment("After a change, `whyrec inspect` shows its effect.")
    for words in [f"The reading stopped. {found.problem}"] if found.problem else found.notes:
        yield "#"
        yield from comment(words)
    yield ""
    yield from (assignment(key, value) for key, value in stated.items() if not isinstance(value, dict))
    if proposal:
        is_inside = proposal.resolve().is_relative_to(folder.resolve())
        place = relpath(proposal.resolve(), folder.resolve()) if is_inside else str(proposal.resolve())
        step = "put this line in place of the one above" if "aliases" in stated else "remove the # below"
        yield from comment(f"Some names seem to have several spellings. Check {proposal.name}, then {step}.")
        yield f"# {assignment('aliases', place)}"
    for table in found.tables:
        yield from _table(table, found.columns[table.table], stated.get(table.table, {}), folder)
    for name, section in stated.items():
        if isinstance(section, dict) and name not in found.columns:
            yield from _section(name, section)
    is_open, has_likely = stated.keys().isdisjoint(("events", "deals")), any(file.could_be for file in found.files)
    for file in found.files:
        yield from _candidate(file, is_offered=is_open and (bool(file.could_be) or not has_likely))


def _section(name: str, settings: Settings) -> Iterator[str]:
    yield from ("", f"[{name}]")
    for key, value in settings.items():
        if key in ("lookups", "filters"):
            yield from (f"{key} = [", *(f"  {written(part)}," for part in value), "]")
        else:
            yield assignment(key, value)


def _table(table: TableReading, columns: list[Column], stated: Settings, folder: Path) -> Iterator[str]:
    # To name events-1.csv would shut out the parts that come later.
    is_part = table.origin.lower().startswith(table.table) and any(map(str.isdigit, table.origin))
    found = {"file": table.origin} if (folder / table.origin).is_file() and not is_part else {}
    yield from _section(
        table.table, {k: v for k, v in {**found, **stated}.items() if k not in ("columns", "attributes")}
    )
    lost = "".join(f"; {reason}: {rows:,}" for reason, rows in table.left_out.items())
    yield from comment(f"{table.rows_kept:,} of {table.rows_read:,} rows are kept{lost}.")
    if unused := [column.name for column in columns if not column.role and not column.kind]:
        yield from comment(f"Not used: {', '.join(unused)}.")

    shown = {column.name: ", ".join(column.values) for column in columns}
    yield from ("", f"[{table.table}.columns]  # whyrec's name = the file's")
    for role, name in sorted(stated["columns"].items(), key=lambda pair: TABLES[table.table].roles.index(pair[0])):
        yield assignment(role, name, shown.get(table.columns.get(role, ""), ""))
    declared = stated.get("attributes", {})
    kinds = {column.name: column.kind for column in columns if column.kind} | declared
    if kinds:
        yield from ("", f"[{table.table}.attributes]  # category, list, number or text")
        yield from (assignment(name, kind, shown.get(name, "")) for name, kind in kinds.items())


def _candidate(file: FileSurvey, is_offered: bool) -> Iterator[str]:
    """What there is to choose from, and a section that is ready to turn on."""
    yield ""
    yield from comment(file.problem or f"{file.file} has {file.rows:,} rows, and these columns:")
    for column, values in file.values.items():
        yield from comment(f"{column}: {', '.join(values)}")
    if file.values and is_offered:
        table, columns = next(iter(file.could_be.items()), ("events", {"user": UNKNOWN, "item": UNKNOWN}))
        yield from comment(f"If it holds the {table}, remove the # from these lines and check the columns:")
        yield from (f"# [{table}]", f"# {assignment('file', file.file)}", f"# {assignment('columns', columns)}")
