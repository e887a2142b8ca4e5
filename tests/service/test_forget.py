"""Erasure, and how fits and other commands use the store."""

import errno
import json
from contextlib import closing
from pathlib import Path

import pytest
from pydantic_core import to_json

import whyrec
from tests.helpers import baskets, table
from tests.service.stores import content, down
from tests.waiting import until
from whyrec.errors import QueryError
from whyrec.feedback import Connection, Hiding, Interaction, OfferForm, Profile
from whyrec.service.erasure import Forgotten, forget
from whyrec.service.live import Live
from whyrec.service.refitting import refit
from whyrec.service.store import Store
from whyrec.service.store_errors import ConflictError
from whyrec.service.store_tables import lists

SHE = "zoë-quux"


@pytest.fixture(scope="module")
def friends():
    events = baskets(f"ann:a bob:a,b cy:a,c,d,e {SHE}:a,b,c,d")
    users = table("user title", (SHE, "Mrs Xyzzy"))
    links = table("user contact", ("ann", SHE), ("bob", "cy"))
    return whyrec.fit(events=events, users=users, links=links, sources=["popular", "social"], blend="equal")


def kept(store):
    return {row.id for row in store.database.read(lists.select()) if row.version.strip()}


def test_a_person_goes_from_the_store_the_file_and_every_answer(friends, path, url):
    friends.save(path)
    with closing(Live(path, url)) as live, closing(Live(path, url)) as other:
        store, answer = live.store, to_json(friends.recommend(user="ann", explain="detailed").to_dict())
        assert b"Xyzzy" in answer
        for n in range(60):  # enough to split pages
            live.write(Interaction(user=(SHE, "bob")[n % 2], item="d"), f"{SHE}-{n}")
        store.append(Profile(user=SHE, attributes={"note": "plugh " * 2000}))
        store.append(Connection(user=SHE, item="b", step="requested"))
        _, secret = store.keys.add(["read"], SHE, "plugh")
        group = to_json(friends.for_group(members=["bob", SHE]).to_dict())
        for owner, body in ((SHE, b"{}"), ("ann", answer), (None, group)):
            store.lists.add(owner, "v", body)
        others = store.lists.add("bob", "v", to_json(friends.recommend(user="bob").to_dict()))
        store.lists.flush()
        assert all(word in content(store) for word in (b"quux", b"plugh"))

        assert forget(path, store, SHE, live.current().model) == Forgotten(32, 1, 3, 1, True, False)
        other.store.lists.add("ann", "v", answer)  # it was on its way
        other.store.lists.flush()
        assert not any(word in content(store) + path.read_bytes() for word in (b"quux", b"plugh", b"Xyzzy"))
        assert (kept(store), store.keys.find(secret), store.keys.required()) == ({others}, None, True)
        assert len(list(store.records(0, store.head(), only="event"))) == 30
        for model in (other.current().model, other.reload().model, whyrec.load(path)):
            assert b"Xyzzy" not in to_json(model.recommend(user="ann", explain="detailed").to_dict())
            with pytest.raises(QueryError, match="no user"):
                model.recommend(user=SHE)
        for late in (lambda: store.append(Interaction(user=SHE, item="a")), lambda: store.keys.add(["read"], SHE)):
            with pytest.raises(ConflictError, match="erased"):
                late()
        assert forget(path, store, SHE) == Forgotten(0, 0, 0, 0, False, False)


def test_a_model_that_is_moved_in_is_rewritten_without_the_erased(friends, path, url):
    friends.save(path)
    with closing(Live(path, url)) as live, closing(Live(path, url)) as other:
        forget(path, live.store, SHE)
        friends.save(path)
        version, written = live.reload().version, path.stat().st_ino
        assert not any(word in path.read_bytes() for word in (b"quux", b"Xyzzy"))
        assert (other.reload().version, path.stat().st_ino) == (version, written)
    friends.save(path)  # while the service is stopped
    with closing(Live(path, url)) as live:
        assert whyrec.load(path).users == live.current().fitted.users == ["ann", "bob", "cy"]


def test_an_erasure_that_only_the_old_file_knows_of_holds_too(friends, path):
    friends.without_users([SHE]).save(path)
    with closing(Live(path)) as live:
        friends.save(path)
        assert live.reload().model.users == whyrec.load(path).users == ["ann", "bob", "cy"]


def test_a_model_that_cannot_be_rewritten_is_refused_until_it_can(friends, path, monkeypatch, caplog):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("whyrec.service.live.WATCH_SECONDS", 0.02)
    monkeypatch.setattr("whyrec.service.live.RETRY_SECONDS", 0)
    with closing(Live(path)) as live:
        forget(path, live.store, SHE)
        friends.save(path)
        with monkeypatch.context() as patch:
            patch.setattr("whyrec.storage.archive.save_file", full)
            with pytest.raises(whyrec.ModelFileError, match=r"holds erased people.*No space"):
                live.reload()
            with closing(Live(path)) as restarted:
                assert restarted.current().model.users == ["ann", "bob", "cy"] and "model_not_erased" in caplog.text
        live.start()
        until(lambda: not live.refusal)
        assert whyrec.load(path).users == ["ann", "bob", "cy"]


def test_a_title_is_not_taken_for_an_id(friends, path):
    friends.save(path)
    with Store.of(path) as opened:
        with pytest.raises(QueryError, match=f"Give the id: '{SHE}'"):
            forget(path, opened, "Mrs Xyzzy")
        assert opened.head() == 0


def test_a_company_that_is_also_a_partner_is_offered_no_more(partners, path, store):
    partners.save(path)
    corpus = partners.engine.corpus
    both = corpus.users.ids[int(corpus.as_item.argmax())]
    asker = next(user for user in partners.users if user != both)
    store.append(OfferForm(item=both, title="Plugh Ltd"))
    store.append(Connection(user=asker, item=both, step="requested"))
    store.lists.add(asker, "v", to_json({"picks": [{"item": both}]}))
    assert forget(path, store, both) == Forgotten(2, 1, 1, 0, True, True)
    assert b"Plugh" not in content(store)
    assert [record.item for record in store.records(0, store.head(), only="hiding")] == [both]


def test_fit_folds_the_store_in_and_commands_obey_it(run, url, monkeypatch):
    def listed():
        return "".join(
            pick["item"] for pick in json.loads(run("recommend m.whyrec --user ann -k 3 --json").out)["picks"]
        )

    monkeypatch.setenv("WHYREC_STORE", url)
    with Store(url) as opened:
        opened.append(Interaction(user="ann", item="b"))
        for _ in range(2):
            assert run("fit data -o m.whyrec --sources popular").code == 0
            assert whyrec.load("m.whyrec").engine.corpus.taker_counts[:3].tolist() == [6, 6, 4]
        opened.append(Hiding(item="c"))
    assert listed() == "def"
    with down(url):
        refused = run("recommend m.whyrec --user ann")
        assert (refused.code, refused.out) == (2, "")
    monkeypatch.delenv("WHYREC_STORE")
    assert "store was not found" in run("recommend m.whyrec --user ann").err
    for command in ("fit data -o m.whyrec", "forget m.whyrec ann"):
        assert "as --store" in run(command).err


def test_forget_keeps_a_person_out_of_later_fits_even_without_the_store(run):
    (draft := Path(".shop.whyrec.0123abcd.part")).write_bytes(Path("shop.whyrec").read_bytes())
    assert run("forget shop.whyrec bob").out == "Erased bob: their data in shop.whyrec. Later fits leave them out.\n"
    assert not draft.exists()
    assert "Found nothing of bob" in run("forget shop.whyrec bob").out
    assert "no user 'bob'" in run("recommend shop.whyrec --user bob").err
    Path("other.whyrec").write_bytes(Path("shop.whyrec").read_bytes())
    for name in ("shop", "other"):
        assert run(f"fit data -o {name}.whyrec --sources popular").code == 0
        assert "bob" not in whyrec.load(f"{name}.whyrec").engine.corpus.users.ids


@pytest.mark.parametrize("had_store", [True, False])
def test_an_erasure_during_a_fit_is_not_undone(run, had_store):
    if had_store:
        Store.of("shop.whyrec").close()
    waiting = ["bob"]

    def meanwhile(*_):
        if waiting:
            with Store.of("shop.whyrec") as opened:
                forget("shop.whyrec", opened, waiting.pop())

    refit("data", "shop.whyrec", sources=["popular"], progress=meanwhile)
    assert "bob" not in whyrec.load("shop.whyrec").engine.corpus.users.ids
