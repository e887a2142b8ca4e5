"""A real scheduler and two workers give what this machine gives, even when a worker is killed."""

import importlib
import json
import operator
import socket
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import whyrec
from tests.dask_cluster import free_port, require_dask, running, until
from whyrec.batch import workers
from whyrec.cluster import connecting, roll
from whyrec.data.formats import partitions
from whyrec.data.formats.limits import Budget
from whyrec.runtime.backend import backend

SOURCES = "popular,bought_together,similar_items,taste"


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with running(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(started, monkeypatch):
    monkeypatch.setattr(workers, "CHUNK", 4)
    monkeypatch.setattr(connecting, "CONNECT_WAIT", 60)  # the machine may be busy
    monkeypatch.setattr(roll, "FIRST_WAIT", 60)
    started.staff(2)
    return started


@pytest.fixture
def parts(run, marketplace):
    events = marketplace["apps"]["events"].select("user", "item", "time")
    events.with_columns(shard=pl.int_range(pl.len()) % 6).write_parquet("parts/events.parquet", partition_by="shard")
    return "parts"


def same_files(*names):
    first, *others = (Path(name).read_bytes() for name in names)
    return all(other == first for other in others)


def refusal(outcome):
    assert (outcome.code, outcome.out) == (2, "") and len(outcome.err.splitlines()) == 1, outcome.err
    return outcome.err


def test_a_fit_is_the_local_one_even_if_a_worker_is_killed(cluster, run, parts, monkeypatch):
    from whyrec.cluster.dask_backend import DaskBackend

    fit = f"fit {parts} --sources {SOURCES} -o"
    assert run(f"{fit} local.whyrec").code == 0
    with cluster.recording() as ran:
        outcome = run(f"{fit} shared.whyrec --cluster {cluster.address}")
    assert (outcome.code, outcome.err) == (0, "")
    assert ran.pop("read_part") == cluster.workers.keys()
    assert len(ran.keys() - {"kept"}) >= 2  # co-occurrence and ALS

    begin = DaskBackend._begin

    def begin_and_kill(self, work, job, worker):
        begun = begin(self, work, job, worker)
        if work is not partitions._read_part and len(cluster.workers) == 2:
            cluster.kill(worker)
        return begun

    monkeypatch.setattr(DaskBackend, "_begin", begin_and_kill)
    assert run(f"{fit} bereft.whyrec --cluster {cluster.address}").code == 0
    assert len(cluster.workers) == 1
    assert same_files("local.whyrec", "shared.whyrec", "bereft.whyrec")


def test_a_batch_is_the_local_one_to_the_byte(cluster, run, apps):
    apps.save("apps.whyrec")
    for options, ending in (("-k 3", "parquet"), ("--by industry -k 2 --explain detailed", "csv")):
        local = run(f"batch apps.whyrec {options} -o local.{ending}")
        with cluster.recording() as ran:
            shared = run(f"batch apps.whyrec {options} -o shared.{ending} --cluster {cluster.address}")
        assert (shared.code, shared.err) == (0, local.err.replace("local.", "shared."))
        assert same_files(f"local.{ending}", f"shared.{ending}")
        assert ran["attempt"] == cluster.workers.keys()
    until(lambda: not cluster.held())
    assert not [file for file in (cluster.folder / "scratch").rglob("*") if file.is_file() and file.stat().st_size]


def test_requests_and_their_mistakes_come_in_order(cluster, partners):
    requests = {str(at): {"user": user, "needs": {"industry": "Retail"}} for at, user in enumerate(partners.users[:9])}
    local, shared = list(partners.answer(requests)), []
    with whyrec.on_cluster(cluster.address), pytest.raises(whyrec.QueryError, match="In request 'odd'"):
        for answer in partners.answer(requests | {"odd": {"user": "nobody"}}):
            shared.append(answer)
    assert shared == local


def test_an_evaluation_has_the_local_figures(cluster, run, parts):
    evaluate = f"evaluate {parts} --sources popular,bought_together --max-users 24 --json"
    local = run(evaluate)
    with cluster.recording() as ran:
        shared = run(f"{evaluate} --cluster {cluster.address}")
    assert shared == local and json.loads(shared.out)["rows"]
    assert ran["attempt"] == cluster.workers.keys()


def test_feedback_counts_and_a_worker_killed_midway_costs_no_list(cluster, apps):
    user, gone, hidden = apps.users[3], apps.users[5], apps.recommend(user=apps.users[0]).items[0]
    added = {user: [whyrec.Event(apps.recommend(user=user).items[0])]}
    live = apps.with_overlay(whyrec.Overlay(added=added, hidden=frozenset([hidden]), erased=frozenset([gone])))
    users = live.users[:60]
    with whyrec.on_cluster(cluster.address):
        lists = live.batch(users)
        first = next(lists)
        assert len([key for key in cluster.client.who_has() if "kept" in key]) == 1  # the model, for all the chunks
        cluster.kill(min(cluster.workers))
        shared = [first, *lists]
    assert shared == list(live.batch(users)) != list(apps.batch(users))


def test_a_call_list_is_the_local_one(cluster, apps):
    asked = {"users": apps.users[:9], "k": 2, "worth": True}
    with whyrec.on_cluster(cluster.address):
        shared = apps.call_list(**asked)
    assert shared.rows == apps.call_list(**asked).rows != []


def test_a_kept_value_outlives_the_only_worker_that_had_it(cluster):
    with whyrec.on_cluster(cluster.address):
        kept = backend().keep(np.arange(3_000_000))
        until(lambda: any(cluster.client.who_has().values()))
        ((holder,),) = cluster.client.who_has().values()
        cluster.kill(holder)
        assert list(backend().starmap(operator.getitem, [(kept, at) for at in range(20)])) == list(range(20))


def test_leaving_cancels_the_work(cluster, apps):
    with pytest.raises(KeyboardInterrupt), whyrec.on_cluster(cluster.address):
        lists = apps.batch()
        next(lists)
        raise KeyboardInterrupt
    until(lambda: not cluster.held())
    with pytest.raises(whyrec.ClusterError, match="inside the `with` block"):
        list(lists)


def test_what_workers_cannot_see_or_ask_is_refused(cluster, shop, tmp_path):
    part = tmp_path / "part-0.parquet"
    pl.DataFrame({"user": ["ann"]}).write_parquet(part)
    with whyrec.on_cluster(cluster.address):
        for path, fault in ((tmp_path / "absent", "cannot read"), (part, "finds other contents in")):
            with pytest.raises(whyrec.ClusterError, match=f"A worker {fault} .* same paths"):
                list(backend().starmap(partitions._read_part, [(path, "events", (1, 2), Budget(0))]))
        with pytest.raises(FileNotFoundError):  # a job's own fault, not a lost scheduler
            list(backend().starmap(Path.read_bytes, [(tmp_path / "absent",)]))
        with pytest.raises(whyrec.ClusterError, match="remote source legacy"):
            shop.with_remote("legacy", lambda question: []).batch()
        with pytest.raises(whyrec.ClusterError, match="lacks code"):
            list(backend().starmap(same_files, [("only this process has the tests",)]))


def test_paused_workers_get_no_jobs_and_are_not_awaited_for_ever(cluster, monkeypatch):
    monkeypatch.setattr(roll, "BEAT", 0.01)
    first, second = cluster.workers
    try:
        cluster.set_status("paused", first)
        with whyrec.on_cluster(cluster.address):
            assert list(backend().starmap(operator.neg, [(1,), (2,), (3,)])) == [-1, -2, -3]
            monkeypatch.setattr(roll, "PAUSE", 0.05)
            cluster.set_status("paused", second)
            with pytest.raises(whyrec.ClusterError, match="paused for want of memory"):
                list(backend().starmap(operator.neg, [(1,)]))
    finally:
        cluster.set_status("running", first, second)


def test_without_usable_workers_there_is_a_message_and_no_hang(cluster, run, apps, tmp_path, monkeypatch):
    monkeypatch.setattr(roll, "LATER_WAIT", 0.2)
    with whyrec.on_cluster(cluster.address), pytest.raises(whyrec.ClusterError, match="lost all its workers"):
        lists = apps.batch()
        next(lists)
        cluster.kill_workers()
        list(lists)
    with monkeypatch.context() as patch:
        patch.setattr(roll, "FIRST_WAIT", 0.2)
        assert "has no workers" in refusal(run(f"fit data -o new.whyrec --cluster {cluster.address}"))

    (record := tmp_path / "path" / "whyrec-0.0.1.dist-info").mkdir(parents=True)
    (record / "METADATA").write_text("Name: whyrec\nVersion: 0.0.1\n")
    (shadow := record.with_name("whyrec.py")).write_text("raise ModuleNotFoundError('whyrec')")
    cluster.staff(1, PYTHONPATH=str(record.parent))
    try:
        assert "lacks whyrec" in refusal(run(f"fit data -o new.whyrec --cluster {cluster.address}"))
        shadow.unlink()
        cluster.client.run(importlib.invalidate_caches)
        assert "has whyrec 0.0.1" in refusal(run(f"fit data -o new.whyrec --cluster {cluster.address}"))
    finally:
        cluster.kill_workers()
    assert not Path("new.whyrec").exists()


@pytest.mark.parametrize("command", ["fit data -o new.whyrec", "batch shop.whyrec -o new.csv", "evaluate data"])
def test_an_unreachable_scheduler_is_named(run, command, monkeypatch):
    require_dask()
    monkeypatch.setattr(connecting, "CONNECT_WAIT", 0.2)
    address, before = f"127.0.0.1:{free_port()}", set(Path().iterdir())
    assert f"No Dask scheduler answers at {address}" in refusal(run(f"{command} --cluster {address}"))
    assert set(Path().iterdir()) == before


def test_a_port_that_is_not_dask_is_given_up(run, monkeypatch):
    require_dask()
    monkeypatch.setattr(connecting, "CONNECT_WAIT", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "No Dask scheduler" in refusal(run(f"evaluate data --cluster 127.0.0.1:{silent.getsockname()[1]}"))


@pytest.mark.parametrize(
    "address", ["", "127.0.0.1", "127.0.0.1:0", "http://127.0.0.1:1", "tcp://a:secret@127.0.0.1:1"]
)
def test_a_malformed_address_is_refused_and_not_quoted(run, address, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    message = refusal(run(f"evaluate data --cluster '{address}'"))
    assert "tcp://HOST:PORT" in message and "secret" not in message


def test_a_missing_extra_and_two_kinds_of_worker_are_explained(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    option = f"--cluster 127.0.0.1:{free_port()}"
    assert "whyrec[cluster]" in refusal(run(f"evaluate data {option}"))
    assert "do not go together" in refusal(run(f"batch shop.whyrec -o new.csv --workers 2 {option}"))
