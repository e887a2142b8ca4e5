"""The quick ways give what the plain ways give."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.sparse import random_array
from threadpoolctl import threadpool_info, threadpool_limits

import whyrec
from tests.helpers import asker_for, assert_sound, baskets, learn
from whyrec.batch import workers
from whyrec.ranking.combine import Scale, Weighted, upper_bounds
from whyrec.runtime import arrays, forking, memo
from whyrec.runtime.linear import Mix, add_dense_block, largest_positive, mixed, row_products, sparse_dots, submatrix
from whyrec.runtime.parallel import one_blas_thread
from whyrec.sources.evidence import Pairs, Table

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")


@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("count", [0, 1, 5, 40])
def test_row_operations_equal_dense_arithmetic(index, count):
    dice = np.random.default_rng(count)
    matrix = random_array((30, 20), density=0.15, format="csr", dtype=np.float32, random_state=dice)
    matrix.indices, matrix.indptr = matrix.indices.astype(index), matrix.indptr.astype(index)
    dense, rows, weights = matrix.toarray(), dice.integers(30, size=count), dice.normal(size=count).astype(np.float32)
    columns = np.array([7, 19, 0, 7])
    assert np.array_equal(submatrix(matrix, rows, columns), dense[rows][:, columns])
    mix = Mix.of([0, 0, count], rows, weights)
    assert np.allclose(mixed(mix, matrix), [np.zeros(20), weights @ dense[rows]], atol=1e-5)
    assert np.allclose(row_products(matrix, rows, columns), dense[rows] @ dense[columns].T, atol=1e-5)
    assert np.allclose(sparse_dots(dense[:1], matrix, np.array([0, count]), rows), dense[rows] @ dense[0], atol=1e-5)
    members, places, sums = (
        np.arange(0, 20, 2),
        np.where(np.arange(30) < 20, np.arange(30) // 2, -1),
        np.ones((2, 20), "f"),
    )
    places[1::2] = -1
    add_dense_block(mix, np.ascontiguousarray(dense[members][:, members]), members, places, sums)
    inside = dense * (places >= 0)[:, None] * (places[:20] >= 0)
    assert np.allclose(sums - 1, [np.zeros(20), weights @ inside[rows]], atol=1e-5)


@pytest.mark.parametrize("size", [70, 1025, 30_001])
@pytest.mark.parametrize("count", [1, 10, 300])
def test_the_top_is_exact(size, count):
    dice = np.random.default_rng(size)
    for values in (dice.normal(size=size), dice.integers(5, size=size), np.arange(size), np.arange(size) % 256):
        assert np.array_equal(arrays.largest(values, count), np.argsort(-values, kind="stable")[:count])
        best = [at for at in np.argsort(-values, kind="stable")[:count] if values[at] > 0]
        assert largest_positive(values.astype(np.float32), count).tolist() == sorted(best)


def test_arcsinh_keeps_the_faintest_evidence_and_ignores_its_company():
    values = np.float32([0, *np.geomspace(1e-25, 3e3, 500), *-np.geomspace(1e-25, 3e3, 500)])
    bent = Scale("spread").line(values)
    assert np.allclose(bent, np.arcsinh(values.astype(float)), rtol=3e-7, atol=3e-7)
    assert np.array_equal(np.sign(bent), np.sign(values))
    assert np.array_equal(Scale("spread").line(values[:501]), bent[:501])
    assert np.array_equal(Scale("spread").line(np.pad(values, (3, 30_000)))[3 : 3 + len(values)], bent)


def test_a_bound_is_never_below_its_line():
    values = np.float32([0, *np.geomspace(1e-25, 1e12, 50_000), *-np.geomspace(1e-25, 1e12, 50)])
    (bounds,) = upper_bounds([Weighted(None, Table(values[None]), [(1, 1, 1)])], 1, len(values))
    slack = bounds - Scale("spread").line(values)
    assert slack.min() >= 0 and slack[values > 0].max() < 0.3


def test_twin_items_have_one_taste_score_wherever_they_lie():
    dice = np.random.default_rng(0)
    events = " ".join(f"u{n}:{','.join(f'i{at}' for at in dice.choice(131, 30))}" for n in range(60))
    taste = learn("taste", {"ridge": 1}, events=baskets(events))
    taste.factors[:] = taste.factors[0]
    size = len(taste.factors)
    assert len(set(taste.prepare(asker_for(taste, user="u1")).scores(Pairs.of([np.arange(size)], size)))) == 1


def test_a_memo_stays_within_its_budget(monkeypatch):
    monkeypatch.setattr(memo, "BUDGET", 50_000)
    zeros = memo.Memo(lambda size: np.zeros(size))
    assert [len(zeros[size]) for size in range(1000, 1100)] == list(range(1000, 1100))
    assert zeros[1099] is zeros[1099] and 1 <= len(zeros) <= 6


def test_blas_gets_its_threads_back_when_the_last_request_ends():
    def counts():
        return {blas["num_threads"] for blas in threadpool_info() if "numpy" in blas["filepath"]}

    with threadpool_limits(2, "blas"):
        before = counts()
        with one_blas_thread:
            with one_blas_thread:
                pass
            assert counts() <= {1}
        assert counts() == before

        def limited():
            with one_blas_thread:
                return counts()

        with ThreadPoolExecutor(1) as other:
            assert other.submit(limited).result() <= {1}
            assert counts() == before and limited() <= {1}


@pytest.mark.parametrize("fields", [{}, {"diversity": 0.5}, {"offer": "both"}, {"dislikes": ["backup"]}])
def test_a_brief_list_has_the_same_lines_and_sentences(apps, fields):
    def outline(result):
        return [(p.item, p.score, p.reason, [(line.text, line.value) for line in p.why.parts]) for p in result]

    sizes = {True: 0, False: 0}
    for user, brief in apps.batch(apps.users[:25], brief=True, **fields):
        whole = apps.recommend(user=user, **fields)
        assert outline(brief) == outline(whole)
        assert_sound(brief)
        for key, result in ((True, brief), (False, whole)):
            sizes[key] += sum(len(list(pick.why.walk())) for pick in result)
    assert sizes[True] < sizes[False]


def test_threads_answer_as_one_does(apps):
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda user: apps.recommend(user=user), apps.users[:40]))
    assert together == [apps.recommend(user=user) for user in apps.users[:40]]


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(workers, "CHUNK", 2)
    monkeypatch.setattr(workers, "FEWEST", 8)


@on_linux
def test_workers_are_other_processes_and_keep_the_order(small_chunks):
    done = list(forking.in_order(lambda job: (job, os.getpid()), range(41), 2))
    assert [job for job, _ in done] == list(range(41)) and os.getpid() not in {pid for _, pid in done}


def test_workers_answer_as_one_process_does(apps, small_chunks):
    users = apps.users[:30]
    assert list(apps.with_workers(2).batch(users)) == list(apps.batch(users))
    requests = {user: {"user": user, "k": 1 + at % 3} for at, user in enumerate(users)}
    assert list(apps.with_workers(2).answer(requests)) == list(apps.answer(requests))


def test_a_mistake_in_a_worker_comes_in_its_turn(apps, small_chunks):
    done = []
    with pytest.raises(whyrec.QueryError, match="no user 'nobody'"):
        for user, _ in apps.with_workers(2).batch([*apps.users[:21], "nobody", *apps.users[:9]], k=1):
            done.append(user)
    assert done == apps.users[:21]
    with pytest.raises(whyrec.ConfigError, match="from 1 up"):
        apps.with_workers(0)


@on_linux
def test_a_lost_worker_is_reported(small_chunks):
    with pytest.raises(whyrec.WhyrecError, match="worker process was stopped"):
        list(forking.in_order(lambda job: os._exit(1) if job == 20 else job, range(40), 2))


def test_answering_loads_no_heavy_library(apps, tmp_path):
    apps.save(tmp_path / "apps.whyrec")
    script = "import sys, whyrec; whyrec.load(sys.argv[1]).recommend(user='acme'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "apps.whyrec"], text=True).split()
    assert not {"polars", "lightgbm", "scipy.optimize"}.intersection(loaded)
