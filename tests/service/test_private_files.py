"""Files with personal data are for their owner alone, and erasure leaves none behind."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from threading import Thread

import pytest

from whyrec.feedback import Hiding
from whyrec.runtime.atomic import replacing
from whyrec.service.store import Store
from whyrec.storage import archive


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return Path(path).stat().st_mode & 0o777


@pytest.mark.parametrize(
    "command",
    [
        "fit data --sources popular -o out.whyrec",
        *(f"batch shop.whyrec -o out.{ending}" for ending in ("csv", "jsonl", "parquet", "xlsx")),
        "batch shop.whyrec --by region -o out.xlsx",
    ],
)
def test_a_new_file_and_one_that_replaces_an_open_one_are_private(run, command):
    output = Path(command.split()[-1])
    for _ in ("new", "replacing"):
        assert run(command).code == 0
        assert mode(output) == 0o600
        output.chmod(0o644)


def test_a_folder_of_call_lists_is_private(shop, tmp_path):
    shop.call_list(by="region").write_each(tmp_path / "calls", "csv")
    assert (mode(tmp_path / "calls"), set(map(mode, (tmp_path / "calls").iterdir()))) == (0o700, {0o600})


def test_a_draft_is_private_while_it_is_written_but_a_config_stays_as_it_was(tmp_path):
    with replacing(tmp_path / "lists.csv") as draft:
        assert mode(draft) == 0o600
    for expected in (0o644, 0o640):
        with replacing(tmp_path / "whyrec.toml", private=False):
            pass
        assert mode(tmp_path / "whyrec.toml") == expected
        (tmp_path / "whyrec.toml").chmod(0o640)


def test_a_store_that_was_restored_open_to_all_is_closed(tmp_path):
    with closing(sqlite3.connect(tmp_path / "store.sqlite")) as other:
        other.executescript("PRAGMA journal_mode = WAL; CREATE TABLE other (n)")
        assert list(map(mode, tmp_path.iterdir())) == [0o644] * 3
        with Store(tmp_path / "store.sqlite") as store:
            store.append(Hiding(item="a"))
            assert list(map(mode, tmp_path.iterdir())) == [0o600] * 3


def holding(name):
    return [
        file for file in Path().rglob("*") if file.is_file() and file.suffix != ".csv" and name in file.read_bytes()
    ]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["shop", "next"])
def test_erasure_removes_what_a_killed_save_left(run, name):
    script = """
import os, signal, sys, whyrec
from whyrec.storage import archive
def killed(arrays, path, metadata, save=archive.save_file):
    save(arrays, path.with_name(".tmpAb12Cd"), metadata)  # where safetensors has it until it is whole
    os.kill(os.getpid(), signal.SIGKILL)
archive.save_file = killed
whyrec.load("shop.whyrec").save(sys.argv[1])
"""
    before = set(Path().iterdir())
    assert subprocess.run([sys.executable, "-B", "-c", script, f"{name}.whyrec"]).returncode < 0
    assert set(Path().iterdir()) > before
    assert run("forget shop.whyrec bob").code == 0
    assert set(Path().iterdir()) == before | {Path("shop.whyrec.sqlite")}


def test_erasure_lets_the_save_of_another_model_end(shop, tmp_path, monkeypatch):
    clearing = Thread(target=archive.discard_leftovers, args=[tmp_path / "shop.whyrec"])

    def save(*arguments, save=archive.save_file):
        save(*arguments)
        clearing.start()
        clearing.join(0.2)

    monkeypatch.setattr(archive, "save_file", save)
    shop.save(tmp_path / "other.whyrec")
    clearing.join()
    assert list(tmp_path.iterdir()) == [tmp_path / "other.whyrec"]


def test_erasure_removes_a_nameless_draft_of_a_model_and_no_other_file(run):
    Path(".tmpAb12Cd").write_bytes(Path("shop.whyrec").read_bytes())
    Path(".tmpEf34Gh").write_text("another program's")
    assert run("forget shop.whyrec bob").code == 0
    assert (holding(b'"bob"'), Path(".tmpEf34Gh").exists()) == ([], True)


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
@pytest.mark.parametrize("command", ["forget shop.whyrec bob", "fit data -o shop.whyrec --sources popular"])
def test_a_model_is_not_mapped_when_it_is_replaced(run, command, monkeypatch):
    """Windows would refuse."""
    mapped, rename, model = [], os.replace, Path("shop.whyrec").resolve()

    def replace(draft, target):
        mapped.append(f"{model}\n" in Path("/proc/self/maps").read_text())
        rename(draft, target)

    monkeypatch.setattr(os, "replace", replace)
    assert run(command).code == 0
    assert set(mapped) == {False}
