"""Keys in the store and on the command line."""

import json

import pytest

from tests.service.stores import content
from whyrec.errors import ConfigError
from whyrec.service.store import Store
from whyrec.service.store_errors import MissingError


def test_a_key_is_found_by_its_secret_until_it_is_revoked(store):
    assert not store.keys.required()
    key, secret = store.keys.add(["write", "read"], "acme", "portal")
    assert store.keys.find(secret) == key
    assert (key.scopes, key.user, key.name) == ({"read", "write"}, "acme", "portal")
    assert secret[-20:].encode() not in content(store)
    assert [store.keys.find(wrong) for wrong in (secret[:-1], key.id, "", "\0\ud800")] == [None] * 4
    store.keys.revoke(key.id)
    assert store.keys.find(secret) is None
    assert store.keys.all()[0].revoked is not None
    assert store.keys.required()
    with pytest.raises(MissingError):
        store.keys.revoke("nothing")


@pytest.mark.parametrize(
    ("scopes", "user", "message"),
    [
        (["raed"], None, "Did you mean 'read'"),
        ([], None, "no scope"),
        (["admin"], "a", "bound"),
        (["read"], "", "blank"),
    ],
)
def test_a_key_that_makes_no_sense_is_refused(tmp_path, scopes, user, message):
    with Store(tmp_path / "s") as opened, pytest.raises(ConfigError, match=message):
        opened.keys.add(scopes, user)


def test_the_commands(run, url):
    assert "There is no store" in run("keys list shop.whyrec").err
    assert "Cannot read" in run("keys add slip.whyrec").err
    added = run(f"keys add shop.whyrec --scope read --scope write --user ann --name '[b]app' --store {url}")
    with Store(url) as opened:
        key = opened.keys.find(added.out.strip())
    assert f"Added key {key.id}, for read and write, as ann alone." in added.err
    assert run(f"keys list shop.whyrec --store {url}").out.split()[6:10] == [key.id, "[b]app", "read,write", "ann"]
    assert "without a user 'anne'" in run(f"keys add shop.whyrec --user anne --store {url}").err
    assert run(f"keys revoke shop.whyrec {key.id} --store {url}").code == 0
    listed = json.loads(run(f"keys list shop.whyrec --json --store {url}").out)
    assert [(own["scopes"], bool(own["revoked"])) for own in listed] == [(["read", "write"], True), (["read"], False)]
