"""The rows of a SQL query. Nothing is written, and no message shows the URL, since it may hold a password."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

import sqlalchemy
from sqlalchemy.exc import ArgumentError, NoSuchModuleError, SQLAlchemyError

from whyrec.data.config import TableConfig
from whyrec.data.formats.frames import from_columns
from whyrec.data.formats.limits import check_shape
from whyrec.data.raw import RawTable
from whyrec.errors import DataError

_READING = re.compile(r"(?:[\s(]|--[^\n]*|/\*.*?\*/)*+(?:select|with|values|table)\b", re.IGNORECASE | re.DOTALL)
_SECRET_KEY = re.compile(r"pass|pwd|secret|token|odbc", re.IGNORECASE)
_BATCH = 50_000


def read_query(config: TableConfig, table: str, folder: Path) -> RawTable:
    query, origin = (config.query or "").strip().rstrip(";"), f"the query for {table}"
    if not _READING.match(query):
        raise DataError(f"{table}.query must only read. Write one SELECT statement.")
    url = _url(config, table)
    try:
        names, columns = _fetch(_read_only(url, folder), query, origin)
    except (ImportError, NoSuchModuleError):
        needed = "pip install 'whyrec[postgres]'" if url.drivername.startswith("postgresql") else "install one"
        fault = f"There is no driver for the database of {table}. Check how its URL starts, or {needed}."
    except (SQLAlchemyError, ValueError, TypeError) as error:
        said = _without_secrets(str(getattr(error, "orig", None) or error), url).strip().partition("\n")[0]
        fault = f"The query for {table} failed: {said[:300].rstrip('.')}. Check `query` and the URL under [{table}]."
    else:
        return RawTable(origin, from_columns(names, columns, origin))
    raise DataError(fault)  # out here, so that it does not carry the driver's error along


def holds_secret(url: str) -> bool:
    try:
        parts = sqlalchemy.make_url(url.strip())
    except (ArgumentError, ValueError):
        return True  # there is no telling which part is what
    return parts.password is not None or any(map(_SECRET_KEY.search, parts.query))


def _url(config: TableConfig, table: str) -> sqlalchemy.URL:
    given = config.url.get_secret_value() if config.url else os.environ.get(config.url_env or "", "")
    if not given:
        raise DataError(f"The environment variable {config.url_env} is not set. Set it to the database's URL.")
    try:
        url = sqlalchemy.make_url(re.sub(r"^postgres:", "postgresql:", given.strip()))
    except (ArgumentError, ValueError):
        url = None
    # After a bare @ in a password, the rest of it would pass for the host.
    if url is None or (url.password is not None and "@" in f"{url.host}{url.database}{dict(url.query)}"):
        raise DataError(
            f"The database URL of {table} is malformed. Write it like postgresql://user:password@host/database "
            "or sqlite:///shop.db, with %40 for an @ in the password."
        )
    return url


def _read_only(url: sqlalchemy.URL, folder: Path) -> sqlalchemy.Engine:
    options: dict[str, Any] = {"stream_results": True, "no_parameters": True}
    if url.get_backend_name() == "sqlite":
        file = folder / (url.database or "").removeprefix("file:")
        if not file.is_file():
            raise DataError(f"There is no database file {file}. Check the URL; its path is from the data folder.")
        url = url.set(database=file.resolve().as_uri(), query={"mode": "ro", "uri": "true"})
    elif url.get_backend_name() == "postgresql":
        # Streaming makes the query a cursor, which admits no second statement to end the transaction.
        options["postgresql_readonly"] = True
        if url.get_driver_name().startswith("psycopg"):
            url = url.set(query={"connect_timeout": "15", **url.query})
    return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, execution_options=options)


def _fetch(engine: sqlalchemy.Engine, query: str, origin: str) -> tuple[list[str], list[list[Any]]]:
    with engine.connect() as connection:  # never committed
        result = connection.exec_driver_sql(query)
        names = list(result.keys())
        columns: list[list[Any]] = [[] for _ in names]
        for rows in result.partitions(_BATCH):
            check_shape(len(columns[0]) + len(rows), len(names), origin)
            for column, cells in zip(columns, zip(*rows, strict=True), strict=True):
                column.extend(cells)
    return names, columns


def _without_secrets(message: str, url: sqlalchemy.URL) -> str:
    secrets = [value for key, values in url.normalized_query.items() if _SECRET_KEY.search(key) for value in values]
    for secret in filter(None, [url.password, *secrets]):
        message = message.replace(secret, "***").replace(quote(secret, safe=""), "***")
    return message
