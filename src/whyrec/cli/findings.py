"""An inspection, for the terminal."""

from collections.abc import Sequence

from whyrec.cli.terminal import say
from whyrec.data.joins import Join
from whyrec.data.reading import TableReading
from whyrec.model.inspection import Column, Inspection
from whyrec.model.survey import FileSurvey

_SHOWN = 8  # of any list; JSON has more


def print_findings(found: Inspection) -> None:
    for file in found.files:
        _print_file(file)
    if found.problem:
        return
    for table in found.tables:
        _print_table(table, found.columns[table.table])
    _print_part("Files not read", [", ".join(found.unread_files)] if found.unread_files else [])
    _print_part("Joins", [_told(join) for join in found.joins])
    groups = [f"{each.name}: {_some([repr(s.spelling) for s in each.spellings[1:]], 3)}" for each in found.duplicates]
    _print_part("Likely duplicates (`whyrec init` proposes aliases for them)", _first(groups))
    namesakes = [
        f"{each.table}: {_some([f'{title} ({id_})' for id_, title in each.titles.items()], 3)}"
        for each in found.namesakes
    ]
    _print_part("One name under several ids (`maps` can merge the ids)", _first(namesakes))
    _print_part("Notes", found.notes)
    lacking: dict[str | None, list[str]] = {}
    for name, lack in found.sources.items():
        lacking.setdefault(lack, []).append(name)
    fed = ", ".join(lacking.pop(None, ["none"]))
    unfed = [f"{', '.join(names)}: need{'s' * (len(names) == 1)} {lack}" for lack, names in lacking.items()]
    _print_part("Sources that the data can feed", [fed])
    _print_part("Sources that it cannot", unfed)


def _print_part(heading: str, lines: Sequence[str]) -> None:
    if lines:
        say(heading, "bold")
        for line in lines:
            say(f"  {line}")
        say()


def _print_file(file: FileSurvey) -> None:
    if file.problem:
        _print_part(file.file, [file.problem])
        return
    lines = _aligned([(name, ", ".join(values)) for name, values in file.values.items()])
    for table, columns in file.could_be.items():
        lines.append(f"could be {table}: {', '.join(f'{role} = {name}' for role, name in columns.items())}")
    _print_part(f"{file.file}: {file.rows:,} rows", lines)


def _print_table(table: TableReading, columns: list[Column]) -> None:
    used = [column for column in columns if column.role or column.kind]
    lines = _aligned([(column.name, _use(column), _contents(column)) for column in used])
    if unused := [column.name for column in columns if column not in used]:
        lines.append(f"not used: {', '.join(unused)}")
    for reason, count in table.left_out.items():
        first = table.lines.get(reason, [])[:_SHOWN]
        where = f", line{'s' * (count > 1)} {', '.join(map(str, first))}{', ...' * (count > len(first))}"
        lines.append(f"left out: {reason} ({count:,}){where if first else ''}")
    _print_part(f"{table.table}: {table.rows_kept:,} of {table.rows_read:,} rows, from {table.origin}", lines)


def _use(column: Column) -> str:
    return (column.role or f"({column.kind})") + (f", to {column.moved_to}" if column.moved_to else "")


def _contents(column: Column) -> str:
    values = ", ".join(column.values)
    if column.span:
        values = f"{''.join(column.values[:1])} ...; read as {' to '.join(column.span)}".lstrip()
    return values + f"; {column.empty:,} empty" * bool(column.empty)


def _told(join: Join) -> str:
    subject = f"{join.table}.{join.column}"
    if not join.unmatched_ids:
        return f"{subject}: all {join.ids:,} ids are in {join.target}"
    return (
        f"{subject}: {join.unmatched_ids:,} of {join.ids:,} ids, in {join.unmatched_rows:,} "
        f"row{'s' * (join.unmatched_rows > 1)}, missing from {join.target}: "
        f"{', '.join(map(repr, join.examples[:3]))}{', ...' * (join.unmatched_ids > 3)}"
    )


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [min(max(map(len, cells)), 30) for cells in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _some(words: Sequence[str], most: int) -> str:
    return ", ".join(words[:most]) + f" and {len(words) - most:,} more" * (len(words) > most)


def _first(lines: list[str]) -> list[str]:
    return lines[:_SHOWN] + [f"and {len(lines) - _SHOWN:,} more"] * (len(lines) > _SHOWN)
