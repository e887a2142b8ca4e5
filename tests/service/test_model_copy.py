"""The service maps a nameless copy of the model file, and its workers share it."""

import gc
import os
import re
import sys
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import whyrec
from tests.service.serving import saved, serving
from tests.waiting import until
from whyrec.errors import ModelFileError
from whyrec.service import model_copy
from whyrec.service.live import Live
from whyrec.service.model_copy import OFFERS, load_copy

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="copies are shared through /proc")


def copies(process, folder):
    """The inodes of the nameless files in this folder that a process maps."""
    lines = []
    with suppress(OSError):  # it has ended, or is another test's server
        lines = Path(f"/proc/{process.pid}/maps").read_text().splitlines()
    return frozenset(line.split()[4] for line in lines if re.search(rf"{folder}/[^/]+ \(deleted\)$", line))


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))


@pytest.fixture
def offers(tmp_path, monkeypatch):
    (folder := tmp_path / "offers").mkdir()
    monkeypatch.setenv(OFFERS, str(folder))
    return folder


def test_workers_share_one_copy_across_a_swap_and_a_restart(bestsellers, shop, tmp_path):
    path = saved(bestsellers, tmp_path)

    def holders():
        mapped = {child: copies(child, tmp_path) for child in psutil.Process().children(recursive=True)}
        return {child: own for child, own in mapped.items() if own}

    def settled(old=None):
        until(lambda: sum(len(own) == 1 and own != old for own in holders().values()) == 2)
        (shared,) = set(holders().values())
        return shared

    with serving(path, f"sqlite:///{tmp_path}/store") as (api, _):
        first = settled()
        shop.save(tmp_path / "next.whyrec")
        path.write_bytes((tmp_path / "next.whyrec").read_bytes())  # over the file, as `cp` does
        second = settled(old=first)
        lost = min(holders(), key=lambda child: child.pid)
        (watcher := lost.parent()).suspend()  # or it may ask the dying worker how it is, and wait a minute to hear
        try:
            api.get("/health")
            lost.kill()
            until(lambda: lost.status() == psutil.STATUS_ZOMBIE and lost.num_threads() == 1)
        finally:
            watcher.resume()
        until(lambda: not lost.is_running())
        assert settled() == second
        picks = api.post("/v1/recommend", json={"user": "ann"}).json()["picks"]
        assert [pick["item"] for pick in picks] == list(shop.recommend(user="ann").items)


def test_only_a_copy_with_the_same_content_is_borrowed(bestsellers, shop, tmp_path, offers):
    path = saved(bestsellers, tmp_path)
    (lender, version), (borrower, same) = load_copy(path), load_copy(path)
    assert version == same
    assert len(copies(psutil.Process(), tmp_path)) == 1

    shop.save(path)
    other, later = load_copy(path)
    assert later != version
    assert other.recommend(user="ann") == shop.recommend(user="ann")

    del lender, other
    gc.collect()
    assert borrower.recommend(user="ann") == bestsellers.recommend(user="ann")
    assert len(list(offers.iterdir())) == 1


def test_a_change_that_keeps_the_size_and_time_is_seen(bestsellers, tmp_path, offers):
    path = saved(bestsellers, tmp_path)
    held, before = [load_copy(path), load_copy(path)], path.stat()
    path.write_bytes(bytes(before.st_size))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(ModelFileError, match="damaged"):
        load_copy(path)
    assert len(list(offers.iterdir())) == len(held)


def test_the_copy_has_no_name_even_while_it_loads(bestsellers, tmp_path, monkeypatch):
    path, seen = saved(bestsellers, tmp_path), []
    monkeypatch.setattr(model_copy, "load", lambda copy, **_: seen.extend(tmp_path.rglob("*")) or whyrec.load(copy))
    load_copy(path)
    assert seen == [path]


def test_off_linux_the_copy_loses_its_name_once_it_is_loaded(bestsellers, tmp_path, offers, monkeypatch):
    path = saved(bestsellers, tmp_path)
    monkeypatch.setattr(model_copy, "sys", SimpleNamespace(platform="darwin"))
    model, _ = load_copy(path)
    path.write_bytes(b"")
    assert set(tmp_path.rglob("*")) == {path, offers}
    assert model.recommend(user="ann") == bestsellers.recommend(user="ann")


def test_needless_reloads_and_slow_requests_leave_no_copy(bestsellers, shop, tmp_path, monkeypatch):
    path, looks = saved(bestsellers, tmp_path), []
    monkeypatch.setattr("whyrec.service.live.WATCH_SECONDS", 0.02)
    monkeypatch.setattr("whyrec.service.live.gc", SimpleNamespace(collect=lambda: looks.append(gc.collect())))
    with closing(Live(path)) as live:
        for _ in range(3):
            live.reload()
        live.start()
        until(lambda: looks and len(copies(psutil.Process(), tmp_path)) == 1)

        slow_request, before = live.current(), len(looks)
        shop.save(path)
        until(lambda: len(looks) > before + 1)
        assert len(copies(psutil.Process(), tmp_path)) == 2
        del slow_request
        until(lambda: len(copies(psutil.Process(), tmp_path)) == 1)


def test_a_refused_file_is_not_left_on_offer(tmp_path, offers):
    (path := tmp_path / "bad.whyrec").write_bytes(b"not a model")
    with pytest.raises(ModelFileError, match=r"bad\.whyrec is damaged"):
        load_copy(path)
    assert not list(offers.iterdir())


def test_a_dead_workers_offer_is_passed_over(bestsellers, tmp_path, offers):
    path = saved(bestsellers, tmp_path)
    (offers / "0-0.gone.offer").symlink_to(tmp_path / "gone")
    (offers / "0-0.reused.offer").symlink_to(path)
    model, _ = load_copy(path)
    assert len(copies(psutil.Process(), tmp_path)) == 1
    path.write_bytes(b"")
    assert model.recommend(user="ann") == bestsellers.recommend(user="ann")
