"""The log, connections and served lists, on both databases."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from tests.postgres import PASSWORD
from tests.service.stores import down
from whyrec.errors import ConfigError, QueryError
from whyrec.feedback import Connection, Dismissal, Erasure, Hiding, Interaction, OfferForm, Profile
from whyrec.service import migrations, store_lists
from whyrec.service.store import Receipt, Store
from whyrec.service.store_errors import ConflictError, MissingError, StoreDownError
from whyrec.service.store_tables import REVISION, REVISION_TABLE, lists, metadata, named


def step(name, **fields):
    return Connection(**{"user": "acme", "item": "bolt", "step": name, **fields})


def test_migrations_make_exactly_the_tables(store):
    with store.database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": REVISION_TABLE})
        assert compare_metadata(context, metadata) == []
        assert context.get_current_revision() == REVISION
    assert ScriptDirectory(Path(migrations.__file__).parent).get_current_head() == REVISION


def test_processes_that_start_together_share_one_store(url):
    code = "import sys, alembic.command; from whyrec.service.store import Store; print(flush=True); input();"
    command = [sys.executable, "-c", code + "print(Store(sys.argv[1]).id)", url]
    started = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) for _ in range(3)]
    for process in started:
        process.stdout.readline()
    for process in started:
        process.stdin.write(b"\n")
    ids = {process.communicate()[0].decode().strip() for process in started}
    with Store(url) as opened:
        assert ids == {opened.id}


def test_a_newer_schema_is_refused(store, url):
    with store.database.writing() as writing:
        writing.exec_driver_sql(f"UPDATE {REVISION_TABLE} SET version_num = '999'")
    with pytest.raises(ConfigError, match=r"schema 999, from a newer whyrec.*Upgrade"):
        Store(url)


def test_the_default_store_lies_beside_the_model_for_its_owner_alone(tmp_path):
    with Store.of(tmp_path / "m?.whyrec") as opened:
        opened.append(Hiding(item="a"))
        modes = {file.name: file.stat().st_mode & 0o777 for file in tmp_path.iterdir()}
    assert modes == {f"m?.whyrec.sqlite{ending}": 0o600 for ending in ("", "-wal", "-shm")}


@pytest.mark.parametrize("given", ["nonsense", "mysql://x/y", "sqlite://", "postgresql://me:se@cret@127.0.0.1/db"])
def test_a_bad_url_is_refused_without_being_shown(given):
    with pytest.raises(ConfigError, match="URL is not one") as refused:
        Store(given)
    assert "cret" not in str(refused.value)


def test_a_store_that_cannot_be_opened_says_why(tmp_path, postgres_server):
    (file := tmp_path / "notes.txt").write_text(notes := "Not a database. " * 99)
    with pytest.raises(StoreDownError, match="not a database"):
        Store(file)
    assert file.read_text() == notes
    with pytest.raises(StoreDownError, match='"absent" does not exist') as refused:
        Store(f"{postgres_server}/absent")
    assert PASSWORD not in str(refused.value)


def test_records_come_back_as_they_went_in(store):
    records = [
        Interaction(user="o'hara; --", item="é😀", rating=4.5),
        Dismissal(user="u" * 9000, item="a"),
        Hiding(item="a", hidden=False),
        Profile(user="u", attributes={"region": ["north", "south"]}),
        OfferForm(item="p", title='%s "x"'),
        step("requested"),
    ]
    assert [store.append(record).number for record in records] == [1, 2, 3, 4, 5, 6]
    assert list(store.records(0, store.head())) == records
    assert list(store.records(2, 4)) == records[2:4]
    with pytest.raises(QueryError, match="whyrec forget"):
        store.append(Erasure(user="u"))


def test_a_key_makes_a_write_count_once(store):
    with ThreadPoolExecutor(6) as pool:
        receipts = list(pool.map(lambda _: store.append(Interaction(user="u", item="a"), "k"), range(6)))
    assert sorted(receipts, key=lambda own: own.replayed) == [Receipt(1), *[Receipt(1, True)] * 5]
    for other in (Interaction(user="u", item="b"), Interaction(user="u", item="a", time=datetime(2024, 1, 1))):
        with pytest.raises(ConflictError, match="its own key"):
            store.append(other, "k")
    assert store.head() == 1


def test_a_reader_that_follows_the_head_misses_nothing(store, url):
    with Store(url) as other, ThreadPoolExecutor(8) as pool:
        writes = [pool.submit((store, other)[n % 2].append, Hiding(item=str(n))) for n in range(120)]
        seen, read = [], 0
        while read < 120 and not any(write.done() and write.exception() for write in writes):
            head = store.head()
            seen += store.records(read, head)
            read = head
    assert [int(record.item) for record in seen] == sorted(range(120), key=lambda n: writes[n].result().number)


def test_a_connection_is_requested_answered_and_rated_by_both(store):
    id_ = store.append(step("requested"), "ask").connection
    assert store.append(step("requested"), "ask") == Receipt(1, True, id_)
    refused = {
        "requested": [step("requested"), step("rated", rating=3)],
        "accepted": [step("requested"), step("accepted"), step("declined")],
    }
    for record, state in [(None, "requested"), (step("accepted"), "accepted")]:
        if record:
            store.append(record, connection=id_)
        for wrong in refused[state]:
            with pytest.raises(ConflictError):
                store.append(wrong)
        assert store.connections.get(id_).state == state
    store.append(step("rated", rating=5))
    assert store.connections.get(id_).state == "accepted"
    with pytest.raises(ConflictError, match="Each side rates once"):
        store.append(step("rated", rating=1))
    store.append(step("rated", rating=2, rater="partner"))
    link = store.connections.get(id_)
    assert (link.state, link.company_rating, link.partner_rating) == ("rated", 5, 2)
    assert link.requested <= link.answered <= datetime.now(UTC)
    assert store.head() == 4


def test_connections_are_found_from_either_side(store):
    first = store.append(step("requested")).connection
    store.append(step("declined"))
    again = store.append(step("requested")).connection
    other = store.append(step("requested", user="bolt", item="cog")).connection

    def found(*given, **named):
        return [link.id for link in store.connections.find(*given, **named)]

    assert (found("bolt"), found("acme"), found("nobody")) == ([other, again, first], [again, first], [])
    assert (found(state="declined"), found(before=other, limit=1)) == ([first], [again])
    for id_ in (other, 10**30):
        with pytest.raises(MissingError):
            store.append(step("accepted"), connection=id_)
    with pytest.raises(MissingError):
        store.connections.get(10**30)


def test_a_served_list_can_be_fetched_from_any_worker_until_it_expires(store, url):
    body = json.dumps({"picks": [{"item": "é"}]}).encode()
    with Store(url) as other:
        served = other.lists.get(id_ := store.lists.add("ann", "v1", body))
    assert (served.id, served.owner, served.version, served.body) == (id_, "ann", "v1", body)
    store.lists.expire()
    assert store.lists.get(id_) == served
    store.lists.days = 0
    store.lists.expire()
    assert not any(row.owner.strip() or any(row.body) for row in store.database.read(lists.select()))
    assert store.database.read(named.select()) == []
    for unknown in ("0" * 32, "f" * 32, "'; --"):
        with pytest.raises(MissingError, match="kept for 0 days"):
            store.lists.get(unknown)


def test_lists_wait_for_a_database_that_is_down_in_a_bounded_queue(store, url, monkeypatch):
    monkeypatch.setattr(store_lists, "_MOST_QUEUED", 5)
    with down(url):
        ids = [store.lists.add(None, "v1", b"{}") for _ in range(3)]
        time.sleep(0.3)
        with pytest.raises(StoreDownError):
            store.lists.flush()
    store.lists.close()
    assert {row.id for row in store.database.read(lists.select())} == set(ids[:2])
