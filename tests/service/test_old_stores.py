"""A store of every earlier schema still opens. For a new one, add a migration and a dump of the same content."""

import json
import sqlite3
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import MetaData, NullPool, create_engine

from whyrec.feedback import Dismissal, Interaction, digest_of
from whyrec.service.store import Receipt, Store
from whyrec.service.store_errors import ConflictError
from whyrec.service.store_tables import REVISION, REVISION_TABLE, log, metadata

DUMPS = Path(__file__).with_name("old_stores")
FIRST = Interaction(
    user="ann", item="a", kind="purchase", rating=4, quantity=2, price=3, time=datetime(2026, 1, 1, tzinfo=UTC)
)


@pytest.fixture(params=range(1, int(REVISION) + 1))
def old(request, tmp_path, url):
    with closing(sqlite3.connect(file := tmp_path / "store.sqlite")) as connection:
        connection.executescript((DUMPS / f"{request.param}.sql").read_text())
    if not url.startswith("sqlite"):
        copy_tables(f"sqlite:///{file}", url)
    with Store(url) as opened:
        yield opened


def copy_tables(*urls):
    with ExitStack() as stack:
        source, target = (stack.enter_context(create_engine(url, poolclass=NullPool).begin()) for url in urls)
        (tables := MetaData()).reflect(source)
        for column in (column for table in tables.sorted_tables for column in table.columns):
            column.type = column.type.as_generic()
        tables.create_all(target)
        for table in tables.sorted_tables:
            for row in source.execute(table.select()).mappings():
                target.execute(table.insert(), dict(row))


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)  # a copy's column types are SQLite's
def test_migrations_lead_from_it_to_the_present_tables(old):
    with old.database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": REVISION_TABLE})
        assert compare_metadata(context, metadata) == [], "Add a migration; do not edit an old one."


def test_the_key_of_a_dismissal_from_before_undoing_still_matches(old):
    stated = json.dumps([{"item": "b", "type": "dismissal", "user": "ann"}, None])
    hashes = {"key": digest_of('"twice"', old.salt), "fingerprint": digest_of(stated, old.salt)}
    with old.database.writing() as writing:
        writing.execute(log.update().filter_by(number=2).values(hashes))
    assert old.append(Dismissal(user="ann", item="b"), "twice") == Receipt(2, replayed=True)


def test_all_that_it_holds_still_counts(old):
    first, *rest = old.records(0, old.head())
    assert first == FIRST
    assert [record.type for record in rest] == ["dismissal", "hiding", "profile", "form", "connection", "erasure"]
    assert old.append(FIRST, "once") == Receipt(1, replayed=True)
    assert [(link.partner, link.state) for link in old.connections.find("ann")] == [("d", "requested")]
    assert old.keys.find("not a secret").user == "ann"
    old.lists.days = 10**6
    assert old.lists.get("0" * 32).body == b'{"picks":[]}'
    with pytest.raises(ConflictError, match="erased"):
        old.append(Interaction(user="bob", item="a"))
    assert old.erase(["ann"]) == {"feedback": 4, "connections": 1, "lists": 1, "keys": 1, "assignments": 0}
