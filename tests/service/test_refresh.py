"""A refresh swaps in a sound model, or leaves the old one serving and says why."""

import errno
import json
import logging
import os
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import whyrec
from tests.service.serving import bearer, client_of, refused
from tests.service.test_full_disk import no_file_beyond
from tests.waiting import until
from whyrec.feedback import Interaction
from whyrec.service import schedule
from whyrec.service.app import create_app
from whyrec.service.erasure import forget
from whyrec.service.freshness import last_refresh, turn
from whyrec.service.refitting import refit
from whyrec.service.store import Store
from whyrec.training import stored_plan
from whyrec.training.fitting import NEW_PLAN

MODEL, EVENTS, ITEMS = Path("m.whyrec"), Path("export/events.csv"), Path("export/items.csv")
SOURCES = ["popular", "similar_items"]
START = datetime(2025, 1, 1)


def orders(days):
    """Twelve lines a day. Each of 80 users keeps to one of four ranges of 40 items."""
    random = np.random.default_rng(0)
    users, picks = random.integers(0, 80, 4000), (40 * random.random(4000) ** 2).astype(int)
    columns = {"user": [f"user-{user:02}" for user in users], "item": [f"i{at}" for at in users % 4 * 40 + picks]}
    times = [START + timedelta(hours=2 * row) for row in range(4000)]
    return pl.DataFrame(columns | {"time": times, "quantity": 1 + picks % 3}).head(12 * days)


def catalogue(stock=lambda at: 1 + at % 9):
    return pl.DataFrame([{"item": f"i{at}", "range": f"r{at // 40}", "stock": stock(at)} for at in range(160)])


@pytest.fixture
def fitted(run):
    EVENTS.parent.mkdir()
    orders(100).write_csv(EVENTS)
    catalogue().write_csv(ITEMS)
    return refit("export", MODEL, sources=SOURCES)


def next_export(days=107):
    orders(days).write_csv(EVENTS)
    return whyrec.refresh(MODEL)


def numbers():
    return [f"{own.number}{'*' * own.current}" for own in whyrec.versions(MODEL)]


def test_it_learns_the_new_data_with_the_old_plan(fitted, run, monkeypatch):
    orders(107).write_csv(EVENTS)
    monkeypatch.chdir("data")  # as under cron
    steps = []
    outcome = whyrec.refresh(".." / MODEL, progress=lambda task, *_: steps.append(task))
    assert (outcome.status, outcome.version, outcome.exit_code) == ("refreshed", 2, 0)
    assert [(check.name, check.passed) for check in outcome.checks] == [("columns", 1), ("rows", 1), ("accuracy", 1)]
    assert {"events: 1,200 to 1,284 rows", "data until 2025-04-17 22:00"} <= set(outcome.changes)
    assert not [step for step in steps if "earlier" in step or "Choosing" in step]
    new = whyrec.load(".." / MODEL)
    assert (new.weights, new.settings) == (fitted.weights, fitted.settings)
    fixed = whyrec.fit("../export", sources=SOURCES, settings=fitted.settings, blend="equal")
    for name in SOURCES:
        asked = whyrec.Query(user="user-01", rank_by=name)
        assert new.recommend(asked).items == fixed.recommend(asked).items


def test_it_does_nothing_until_the_data_the_config_or_the_feedback_changes(fitted, run):
    before = MODEL.read_bytes()
    orders(100).reverse().write_csv(EVENTS)
    with Store.of(MODEL) as store:
        assert "stays as it is" in run(f"refresh {MODEL}").out and MODEL.read_bytes() == before
        store.append(Interaction(user="newcomer", item="i1"))
        assert "feedback: 1 more record" in run(f"refresh {MODEL}").out
    assert "newcomer" in whyrec.load(MODEL).users
    assert json.loads(run(f"refresh {MODEL} --json").out)["status"] == "unchanged"
    Path("export/whyrec.toml").write_text("[weights]\npopular = 2")
    assert f"{NEW_PLAN}, since the config".lower() in " ".join(whyrec.refresh(MODEL).changes)
    assert list(whyrec.load(MODEL).engine.sources) == SOURCES


def test_a_plan_is_made_again_once_the_data_has_outgrown_it(fitted):
    chosen = [any("chosen anew" in own for own in next_export(days).changes) for days in (115, 128, 135)]
    assert chosen == [False, True, False]


def test_large_data_keeps_its_slow_sources_until_it_has_drifted_or_lost_someone(fitted, monkeypatch):
    def links():
        model = whyrec.load(MODEL, mapped=False)
        own = np.array([model.items.index(f"i{at}") for at in range(40)])
        return model.engine.sources["bought_together"].links_between(own, own).tolist()

    monkeypatch.setattr(stored_plan, "LARGE", 0)
    refit("export", MODEL, sources=["popular", "bought_together"])
    first, new = links(), {"item": "a-new-one", "range": "r0", "stock": 3}
    pl.concat([catalogue(), pl.DataFrame([new])]).write_csv(ITEMS)
    assert "kept the links of bought_together" in next_export(102).changes[-1] and links() == first
    next_export(104)
    assert (second := links()) != first
    with Store.of(MODEL) as store:
        forget(MODEL, store, "user-04")
    whyrec.refresh(MODEL)
    assert (third := links()) != second
    orders(104).filter(pl.col("user") != "user-08").write_csv(EVENTS)
    assert whyrec.refresh(MODEL).status == "refreshed" and links() != third


def test_a_rolling_window_is_no_cut(fitted):
    orders(110).tail(1200).write_csv(EVENTS)
    assert whyrec.refresh(MODEL).status == "refreshed"


BAD_EXPORTS = {
    "truncated": (lambda: orders(107).head(1100).write_csv(EVENTS), 3, "rows", "is of 2025-04-02"),
    "truncated by user": (
        lambda: orders(107).sort("user").head(1150).write_csv(EVENTS),
        3,
        "rows",
        "records are missing",
    ),
    "twice": (lambda: pl.concat([orders(100), orders(101)]).write_csv(EVENTS), 3, "rows", "grew from 1,200"),
    "empty": (lambda: EVENTS.write_text(""), 3, "unreadable", "events.csv"),
    "no rows": (lambda: orders(0).write_csv(EVENTS), 3, "unreadable", "no rows"),
    "renamed": (lambda: orders(107).rename({"quantity": "mng"}).write_csv(EVENTS), 3, "columns", "'quantity'"),
    "renamed id": (lambda: orders(107).rename({"user": "client"}).write_csv(EVENTS), 3, "columns", "'client'"),
    "no catalogue": (ITEMS.unlink, 3, "columns", "items.csv"),
    "stock lost": (lambda: catalogue(lambda at: 5 * (at % 40 > 36)).write_csv(ITEMS), 4, "worse", "NDCG"),
}


@pytest.fixture
def api(fitted, caplog, monkeypatch):
    monkeypatch.setattr(schedule, "WATCH_SECONDS", 0.02)
    caplog.set_level(logging.INFO, "whyrec.service")
    with client_of(app := create_app(MODEL)) as client, schedule.refreshing(MODEL, None, None):
        client.app = app
        yield client


def test_a_bad_export_leaves_the_old_model_serving_and_says_why(api, run, caplog):
    before, served = MODEL.read_bytes(), api.get("/health").json()["model"]
    for name, (spoil, code, cause, words) in BAD_EXPORTS.items():
        orders(107).write_csv(EVENTS)
        catalogue().write_csv(ITEMS)
        spoil()
        ran, health = run(f"refresh {MODEL}"), api.get("/health").json()
        assert (name, ran.code, health["last_refresh"]["cause"], health["model"]) == (name, code, cause, served)
        assert words in ran.err and words in health["last_refresh"]["reason"]
        until(lambda last=health["last_refresh"]: json.dumps(last["reason"]) in caplog.text)
    assert (MODEL.read_bytes(), numbers()) == (before, ["1*"])
    assert 'whyrec_last_refresh_failed{cause="worse",status="refused"} 1.0' in api.get("/metrics").text
    assert "Forced past this" in run(f"refresh {MODEL} --force").err and numbers() == ["2*", "1"]


def test_a_full_disk_leaves_the_old_model_serving_and_says_why(api, run, caplog):
    before = MODEL.read_bytes()
    orders(107).write_csv(EVENTS)
    with no_file_beyond(len(before) // 2):
        outcome = whyrec.refresh(MODEL)
    assert (outcome.exit_code, MODEL.read_bytes(), numbers()) == (5, before, ["1*"])
    assert "Cannot write m.whyrec" in api.get("/health").json()["last_refresh"]["reason"]
    until(lambda: '"cause": "cannot_write"' in caplog.text)
    assert not list(Path().glob(".*.part"))


def test_an_erasure_that_cannot_rewrite_the_file_asks_to_be_repeated(api, monkeypatch, caplog):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("whyrec.storage.archive.save_file", full)
        assert "erase them again" in refused(api.post("/v1/erasures", json={"user": "user-07"}), 503)
    assert "model_not_erased" in caplog.text and b"user-07" in MODEL.read_bytes()
    assert api.post("/v1/erasures", json={"user": "user-07"}).json()["in_model"]
    assert b"user-07" not in MODEL.read_bytes()


def test_health_gives_the_age_of_the_data_and_tells_strangers_nothing_of_it(api):
    EVENTS.write_text("")
    whyrec.refresh(MODEL)
    admin = bearer(api.app, "admin read")
    health, latest = api.get("/health").json(), datetime(2025, 4, 10, 22, tzinfo=UTC)
    assert health["data_until"] == "2025-04-10T22:00:00Z"
    assert health["data_age_seconds"] == pytest.approx((datetime.now(UTC) - latest).total_seconds(), abs=60)
    assert "whyrec_data_age_seconds" in api.get("/metrics", headers=admin).text
    assert health["last_refresh"]["cause"] == "unreadable" and "events.csv" not in json.dumps(health)
    assert "events.csv" in api.get("/v1/model/versions", headers=admin).json()["last_refresh"]["reason"]


def test_one_refresh_runs_at_a_time_and_one_that_never_ended_is_reported(api, run):
    with turn(MODEL):
        assert run(f"refresh {MODEL}").code == 75
        assert api.get("/health").json()["refreshing"]
        assert "running" in refused(api.post("/v1/model/refresh"), 409)
    assert last_refresh(MODEL)[0].cause == "interrupted"


@pytest.mark.slow
def test_the_route_refreshes_in_another_process(api):
    orders(107).write_csv(EVENTS)
    assert api.post("/v1/model/refresh").status_code == 202
    until(lambda: last_refresh(MODEL)[0], 300)
    until(lambda: api.get("/health").json()["version"] == 2)


def test_three_versions_are_kept_and_each_can_be_restored(fitted, run):
    assert "no other version" in run(f"rollback {MODEL}").err
    lists = {}
    for days in (102, 104, 106, 108):
        number = next_export(days).version
        lists[number] = whyrec.load(MODEL).recommend(user="user-01")
    assert numbers() == ["5*", "4", "3", "2"]
    for command, number in (("", 4), ("", 3), ("--to 5", 5), ("--to 2", 2)):
        assert f"now version {number}" in run(f"rollback {MODEL} {command}").out
        assert whyrec.load(MODEL).recommend(user="user-01") == lists[number]
    assert "no earlier version. Choose from 3, 4, 5" in run(f"rollback {MODEL}").err
    assert run(f"fit export -o {MODEL} --sources popular").code == 0
    assert numbers() == ["6*", "5", "4", "2"]
    assert "sources dropped: similar_items" in run(f"versions {MODEL}").out
    fitted.save(MODEL)
    assert (numbers()[0], whyrec.rollback(MODEL).number, numbers()[:2]) == ("6*", 5, ["6", "5*"])
    MODEL.write_text("damaged")
    assert whyrec.rollback(MODEL).number == 6


def test_a_rollback_under_a_service_keeps_the_feedback_and_is_not_undone(api):
    api.post("/v1/events", json={"user": "newcomer", "item": "i1"})
    assert next_export().version == 2
    assert api.post("/v1/model/rollback", json={}).json()["number"] == api.get("/health").json()["version"] == 1
    assert api.post("/v1/recommend", json={"user": "newcomer"}).status_code == 200
    api.post("/v1/events", json={"user": "newcomer", "item": "i2"})
    assert "rolled back" in whyrec.refresh(MODEL).reason
    assert next_export(108).version == 3


def test_two_steps_back_are_not_undone_either(fitted):
    assert [next_export(days).version for days in (104, 108)] == [2, 3]
    assert [whyrec.rollback(MODEL).number for _ in range(2)] == [2, 1]
    assert "rolled back" in whyrec.refresh(MODEL).reason


def test_a_rollback_during_a_refresh_stands(fitted):
    next_export()
    orders(110).write_csv(EVENTS)
    outcome = whyrec.refresh(MODEL, progress=lambda task, *_: task == "Saving" and whyrec.rollback(MODEL))
    assert (outcome.status, numbers()) == ("busy", ["2", "1*"])


def test_erasure_reaches_every_version_and_a_refresh_that_is_running(fitted):
    def erase(user):
        with Store.of(MODEL) as store:
            forget(MODEL, store, user)

    next_export()
    first = whyrec.versions(MODEL)[-1].time
    erase("user-07")
    Path("m.whyrec.versions/0.whyrec").write_text("damaged, with user-08")
    assert whyrec.refresh(MODEL, progress=lambda task, *_: task == "Saving" and erase("user-08")).version == 3
    files = [MODEL, *Path("m.whyrec.versions").iterdir()]
    assert len(files) == 4 and whyrec.versions(MODEL)[-1].time == first
    assert [[user in file.read_bytes() for user in (b"user-07", b"user-08")] for file in files] == [[False] * 2] * 4


def test_a_rollback_brings_back_nobody_who_was_erased_by_other_means(fitted):
    next_export()
    whyrec.load(MODEL, mapped=False).without_users(["user-07"]).save(MODEL)
    whyrec.rollback(MODEL)
    assert b"user-07" not in MODEL.read_bytes()


@pytest.mark.parametrize("made", ["from frames", "from a release"])
def test_a_model_that_does_not_know_its_data_is_told_once(run, made):
    if made == "from a release":
        Path("shop.whyrec").write_bytes((Path(__file__).parents[1] / "model/formats/1-wholesale.whyrec").read_bytes())
    for command in ("refresh shop.whyrec", "serve shop.whyrec --refresh 6h"):
        ran = run(command)
        assert ran.code == 2 and made in ran.err and "--data" in ran.err
    assert run("refresh shop.whyrec --data data" + " --force" * (made == "from a release")).code == 0
    assert whyrec.refresh("shop.whyrec").status == "unchanged"


def test_settings_given_in_python_are_remembered(fitted):
    rules = [whyrec.rules.Exclude(where={"range": "r0"})]
    whyrec.fit("export", sources=["popular"], rules=rules, config={"items": {"ignore": "stock"}}).save(MODEL)
    assert whyrec.refresh(MODEL).status == "unchanged"


def test_a_database_is_read_again_but_its_password_is_not_stored(run, postgres_url):
    query = "SELECT 'u' || n % 9 AS user, 'i' || n % 7 AS item FROM generate_series(1, 40) n"
    whyrec.fit(config={"events": {"query": query, "url": postgres_url}}, sources=["popular"]).save(MODEL)
    assert b"s3cret" not in MODEL.read_bytes() and "url_env" in run(f"refresh {MODEL}").err
    Path("db").mkdir()
    Path("db/whyrec.toml").write_text(f'[events]\nquery = "{query}"\nurl = "{postgres_url}"')
    assert [whyrec.refresh(MODEL, data).status for data in ("db", None)] == ["refreshed", "unchanged"]
    assert b"s3cret" not in MODEL.read_bytes()


@pytest.mark.parametrize("period", ["6", "soon", "0h", "-1h"])
def test_a_period_needs_a_unit(run, period):
    assert "as in 6h" in run(f"serve shop.whyrec --refresh={period}").err


def test_a_schedule_counts_from_the_last_refresh_or_fit(fitted, monkeypatch):
    started = []

    def start(path, store):
        started.append(whyrec.refresh(path, store=store).status)
        return SimpleNamespace(pid=0, poll=lambda: 0)

    monkeypatch.setattr(schedule, "WATCH_SECONDS", 0.01)
    monkeypatch.setattr(schedule, "start_refresh", start)
    orders(107).write_csv(EVENTS)
    os.utime(MODEL, (0, 0))
    for every, expected in ((3600, ["refreshed"]), (3600, ["refreshed"]), (0.2, ["refreshed", "unchanged"])):
        with schedule.refreshing(MODEL, None, every):
            time.sleep(0.05)
            until(lambda expected=expected: len(started) >= len(expected))
        assert started[: 2 if every < 1 else None] == expected
