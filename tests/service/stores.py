"""A store on each database, a model file to go with it, and ways to take the database down and to look inside it."""

import subprocess
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex

import pytest
import sqlalchemy

from whyrec.service.store import Store
from whyrec.service.store_tables import metadata


@pytest.fixture(scope="session")
def one_database(postgres_server):
    """Emptied for each test, which is far quicker than making and removing a database."""
    with _connected(f"{postgres_server}/postgres") as run:
        run.exec_driver_sql(f"CREATE DATABASE {(name := f'store_{token_hex(4)}')}")
    return f"{postgres_server}/{name}"


def _connected(url):
    return sqlalchemy.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sqlalchemy.NullPool).connect()


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'store.sqlite'}"
    with _connected(url := request.getfixturevalue("one_database")) as run:
        run.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return url


@pytest.fixture
def store(url):
    with Store(url) as opened:
        yield opened


@pytest.fixture
def path(bestsellers, tmp_path):
    bestsellers.save(tmp_path / "model.whyrec")
    return tmp_path / "model.whyrec"


@contextmanager
def down(url):
    place = sqlalchemy.make_url(url)
    if place.drivername == "sqlite":
        away = Path(place.database).rename(f"{place.database}.away")
        yield
        away.rename(place.database)
        return
    with _connected(place.set(database="postgres")) as run:
        run.exec_driver_sql(f"ALTER DATABASE {place.database} ALLOW_CONNECTIONS false")
        run.exec_driver_sql(
            f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{place.database}'"
        )
        try:
            yield
        finally:
            run.exec_driver_sql(f"ALTER DATABASE {place.database} ALLOW_CONNECTIONS true")


def content(store):
    """Every byte of a SQLite store's files, or every row of another."""
    if file := store.database.file:
        # By another process, since closing a file here would drop the store's locks on it.
        return subprocess.run(["cat", *file.parent.glob(f"{file.name}*")], capture_output=True, check=True).stdout
    return str([tuple(row) for table in metadata.sorted_tables for row in store.database.read(table.select())]).encode()
