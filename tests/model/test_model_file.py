"""Saving and loading, and what happens when either goes wrong."""

import errno
import json
import subprocess
import sys

import pytest
from safetensors.numpy import load_file

import whyrec
from whyrec.storage import archive


@pytest.fixture
def saved(shop, tmp_path):
    shop.save(tmp_path / "shop.whyrec")
    return tmp_path / "shop.whyrec"


def test_a_model_comes_back_whole(shop, saved):
    loaded = whyrec.load(saved)
    assert (loaded.weights, loaded.settings, loaded.report) == (shop.weights, shop.settings, shop.report)
    assert dict(loaded.batch()) == dict(shop.batch())


def test_the_file_is_safetensors_with_peoples_arrays_apart(saved):
    arrays = load_file(saved)
    assert "popular" in json.loads(arrays["manifest"].tobytes())["sources"]
    personal = [name for name in arrays if "similar_users" in name or "histories" in name]
    assert personal and all(name.startswith("people/") for name in personal)


def test_a_loaded_model_survives_its_file_being_replaced(shop, bestsellers, saved):
    loaded = whyrec.load(saved)
    bestsellers.save(saved)
    assert loaded.recommend(user="ann") == shop.recommend(user="ann")
    loaded.save(saved)
    assert whyrec.load(saved).recommend(user="ann") == shop.recommend(user="ann")


def test_a_failed_save_leaves_the_old_model_and_no_litter(bestsellers, saved, monkeypatch):
    def fill_the_disk(arrays, path, metadata):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(archive, "save_file", fill_the_disk)
    with pytest.raises(whyrec.ModelFileError, match="No space left"):
        bestsellers.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_killed_save_leaves_the_old_model(saved):
    script = """
import os, sys, whyrec
from whyrec.storage import archive
def die(arrays, path, metadata):
    path.write_bytes(b"half")
    os._exit(9)
archive.save_file = die
whyrec.load(sys.argv[1]).save(sys.argv[1])
"""
    before = saved.read_bytes()
    assert subprocess.run([sys.executable, "-c", script, saved]).returncode == 9
    assert saved.read_bytes() == before


def test_a_cut_file_is_refused(saved):
    whole = saved.read_bytes()
    for length in (0, 5, 8, 100, len(whole) // 2, len(whole) - 1):
        saved.write_bytes(whole[:length])
        with pytest.raises(whyrec.ModelFileError, match="damaged"):
            whyrec.load(saved)


def test_one_changed_bit_anywhere_is_noticed(saved):
    whole = saved.read_bytes()
    for at in range(0, len(whole), len(whole) // 150):
        saved.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        with pytest.raises(whyrec.ModelFileError):
            whyrec.load(saved)


def test_a_newer_file_asks_for_an_upgrade(shop, saved, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(archive, "FORMAT", archive.FORMAT + 1)
        shop.save(saved)
    with pytest.raises(whyrec.ModelFileError, match="Upgrade whyrec"):
        whyrec.load(saved)


def test_a_source_with_a_setting_from_another_version_gets_a_clear_error(saved):
    manifest, arrays = archive.read_archive(saved)
    manifest["sources"]["popular"]["settings"]["added_later"] = 1
    archive.write_archive(saved.with_name("other.whyrec"), manifest, arrays)
    with pytest.raises(whyrec.ModelFileError, match="fit again"):
        whyrec.load(saved.with_name("other.whyrec"))


@pytest.mark.parametrize("content", [b"user,item\nu1,a\n", b"\x80\x04N.", b"\x02" + bytes(7) + b"{}"])
def test_another_kind_of_file_is_neither_loaded_nor_overwritten(shop, tmp_path, content):
    path = tmp_path / "precious"
    path.write_bytes(content)
    with pytest.raises(whyrec.ModelFileError, match="not a whyrec model"):
        whyrec.load(path)
    with pytest.raises(whyrec.ModelFileError, match="not a whyrec model"):
        shop.save(path)
    assert path.read_bytes() == content
