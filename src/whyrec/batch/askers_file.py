"""The files that say whom a batch is for."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.entities import Entities
from whyrec.corpus.needs import need_fields
from whyrec.data.columns import usual_column
from whyrec.data.config import TableConfig
from whyrec.data.formats.files import as_text_table, read_file, read_text_table
from whyrec.data.raw import RawTable
from whyrec.data.reading import Reading
from whyrec.data.schema import TABLES, name_key
from whyrec.data.values.cells import examples, is_missing, to_ids
from whyrec.data.values.dates import parse_dates
from whyrec.data.values.numbers import parse_numbers
from whyrec.data.vocabulary import meanings
from whyrec.errors import DataError, QueryError, suggestion

_UNREAD = Reading()
_OF_A_QUERY = {"request": "request", "user": "user", "time": "as_of", "text": "text"}


class Bid(NamedTuple):
    partner: str
    query: dict[str, Any]
    deal: str | None  # what the rows of rivals share


def read_users(path: Path, known: Entities, reading: Reading = _UNREAD) -> list[str]:
    """The ids in a table's user column, or in a bare list of ids; each once, in the file's order."""
    table = read_text_table(path)
    column = usual_column("users", "user", table.columns, reading.names_of("user"))
    if column is None and table.width > 1:
        raise DataError(f"{path.name} has no column of user ids among {', '.join(table.columns)}. Name it 'user'.")
    ids = table[column or table.columns[0]].drop_nulls().to_list()
    if column is None:
        ids.insert(0, table.columns[0])
    if not ids:
        raise DataError(f"{path.name} lists no users. Add their ids, or leave --users out to serve all.")
    places: list[int] = []
    faults: list[str] = []
    for id_ in dict.fromkeys(ids):
        if known.find(id_) is None and faults:  # one suggestion is enough, and each takes a search
            faults.append(id_)
            continue
        try:
            places.append(known.place(id_))
        except QueryError as error:
            faults.append(str(error))
    if faults:
        more = f" {len(faults) - 1:,} more of its ids are unknown too." * (len(faults) > 1)
        raise QueryError(f"In {path.name}: {faults[0]}{more}")
    return [known.ids[place] for place in dict.fromkeys(places)]


def read_requests(
    path: Path, corpus: Corpus, notes: Counter[str], reading: Reading = _UNREAD
) -> dict[str, dict[str, Any]]:
    """By request, the fields of its query: `user`, `time` (the as-of date) and `text`; other columns are needs."""
    raw = read_file(path, TableConfig())
    roles = _roles(raw, corpus, reading)
    named = (name for name in raw.frame.columns if meanings(name) - {"id", "name"} == {"request"})
    if not (request := next(named, roles.get("deal"))):
        raise DataError(f"{path.name} has no column named 'request'. Add one that names each row.")
    # An export of the pipeline has its partner and its stage too, which a request does not state.
    unasked = {roles[role] for role in roles.keys() - _OF_A_QUERY.keys()} - {request}
    used = [name for name in raw.frame.columns if name not in unasked]
    fields = set(map(name_key, need_fields(corpus)))
    if text := next((name for name in used if name_key(name) == name_key("text") not in fields), None):
        roles["text"] = text
    rows = _rows(raw, used, roles | {"request": request}, corpus, path)
    names = [row.pop("request", None) for row in rows]
    if None in names:
        raise DataError(f"Row {names.index(None) + 1} of {path.name} has no name under 'request'. Give it one.")
    if len(set(names)) < len(names):
        twice = Counter(names).most_common(1)[0][0]
        raise DataError(f"{path.name} has several rows named {twice!r}. Give each request its own name.")
    for row in rows:
        try:
            if "user" in row:
                corpus.users.place(row["user"])
        except QueryError as unknown:  # a new company's request still has an answer
            notes[f"{unknown} The request is answered as for a new one of that name."] += 1
            row["buyer"] = row.pop("user")
    return dict(zip(names, rows, strict=True))


def read_bids(path: Path, corpus: Corpus, reading: Reading = _UNREAD) -> tuple[pl.DataFrame, list[Bid], list[str]]:
    """The table as it is; each row's bid; and the columns that play no part."""
    raw = read_file(path, TableConfig())
    table = as_text_table(raw)
    roles = _roles(raw, corpus, reading)
    column = roles.get("item")
    if column is None or table[column].has_nulls():
        raise DataError(f"{path.name} must name a partner in every row. Put them in a column named 'item'.")
    known = set(map(name_key, [*need_fields(corpus), *(roles[role] for role in roles.keys() & _OF_A_QUERY.keys())]))
    used = [name for name in table.columns if name_key(name) in known]
    if not used:
        raise DataError(f"{path.name} has no field of a deal. Add some of {', '.join(need_fields(corpus))}.")
    queries = _rows(raw, used, roles, corpus, path)
    deal = roles.get("deal")
    deals = table[deal] if deal else [None] * table.height
    unused = [name for name in table.columns if name not in (*used, column, deal)]
    return table, list(map(Bid, to_ids(table[column]), queries, deals)), unused


def _roles(raw: RawTable, corpus: Corpus, reading: Reading) -> dict[str, str]:
    """The columns that `fit` would take for a deal's own. A field of the model stays a field."""
    fields, roles = set(map(name_key, need_fields(corpus))), dict[str, str]()
    for role in TABLES["deals"].roles:
        free = [name for name in raw.frame.columns if name == role or name_key(name) not in fields]
        if column := usual_column("deals", role, set(free) - set(roles.values()), reading.names_of(role)):
            roles[role] = column
    return roles


def _rows(raw: RawTable, columns: list[str], roles: dict[str, str], corpus: Corpus, path: Path) -> list[dict[str, Any]]:
    table, point_is_usual = as_text_table(raw).select(columns), raw.separator != ";"
    if table.is_empty():
        raise DataError(f"{path.name} has column names but no rows. Add the requests.")
    own = {roles[role]: field for role, field in _OF_A_QUERY.items() if role in roles}
    rows: list[dict[str, Any]] = [{"needs": {}} for _ in range(table.height)]
    for column in table:
        role = own.get(column.name)
        for row, value in zip(rows, _read_column(column, role, corpus, path, point_is_usual), strict=True):
            if value is not None:
                (row if role else row["needs"])[role or column.name] = value
    return rows


def _read_column(column: pl.Series, role: str | None, corpus: Corpus, path: Path, point_is_usual: bool) -> pl.Series:
    """Dates and numbers are read as in the data, and must be readable."""
    holders = (corpus.deals.attributes, corpus.items.attributes)
    kinds = [holder.kinds[field] for holder in holders if (field := holder.find_field(column.name))]
    if not role and not kinds:
        advice = suggestion(column.name, need_fields(corpus))
        raise DataError(f"{path.name} has a column {column.name!r}, but no deal or form has that field. {advice}")
    if role != "as_of" and (role or kinds[0] != "number"):
        return column if role in ("request", "text") else to_ids(column)
    what, example = ("date", "2026-03-31") if role else ("number", "1200.5")
    try:
        parsed = parse_dates(column) if role else parse_numbers(column, point_is_usual=point_is_usual)
        unreadable = column.filter(parsed.is_null() & ~is_missing(column))
    except DataError:
        unreadable = column
    if len(unreadable):
        fault = f"The column {column.name!r} of {path.name} holds {examples(unreadable)}"
        raise DataError(f"{fault}, which is not clearly a {what}. Write it like {example}.")
    return parsed
