"""Exports that come through the console: who may send them, what they can name, and what a failure leaves."""

import html
import sys
import time
import tomllib
from contextlib import closing

import pytest

import whyrec
from tests.cli.conftest import run  # noqa: F401
from tests.service.serving import bearer, client_of, refused
from tests.service.uploading import CUSTOMERS, HEADER, in_thread, orders  # noqa: F401
from whyrec.service.console.lobby import Lobby
from whyrec.service.erasure import forget
from whyrec.service.limits import Limits
from whyrec.service.store import Store
from whyrec.service.uploads import folder, jobs
from whyrec.service.uploads.reading import look
from whyrec.service.uploads.settings import Corrections
from whyrec.training.report import Origin

UPLOAD = "/v1/console/upload"


@pytest.fixture
def api(tmp_path):
    lobby = Lobby(tmp_path / "model.whyrec", None, Limits(upload_bytes=100_000))
    with closing(lobby), client_of(app := lobby.app(lambda: None)) as client:
        client.app, client.uploads = app, lobby.uploads
        yield client


def send(api, name, content, offset=0, size=None, **more):
    given = {"name": name, "offset": offset, "size": size or len(content)}
    return api.put(f"{UPLOAD}/piece", params=given, content=content, **more)


def done(api, work, **body):
    api.post(f"{UPLOAD}/{work}", json=body).raise_for_status()
    while api.get(f"{UPLOAD}/job").json():
        time.sleep(0.02)
    return api.uploads.current()


def uses(findings):
    return {column.name: column.use for column in findings.sheets[0].columns}


def test_without_keys_only_this_machine_and_this_site_may_upload_and_with_keys_only_an_admin(api, tmp_path):
    strangers = {"Origin": "http://shop.example"}, {"Sec-Fetch-Site": "cross-site"}, {"Host": "shop.example"}
    for headers in (*strangers, {"X-Forwarded-For": "203.0.113.9"}):
        refused(send(api, "orders.csv", b"a,b", headers=headers), 403)
        refused(api.post(f"{UPLOAD}/fit", json={}, headers=headers), 403)
        assert api.get("/console/data", headers=headers).status_code == 403
    writer, admin = bearer(api.app), bearer(api.app, "read admin")
    refused(send(api, "orders.csv", b"a,b"), 401)
    assert "admin" in refused(send(api, "orders.csv", b"a,b", headers=writer), 403)
    assert not list(tmp_path.rglob("*.csv*"))
    assert send(api, "secret.csv", b"a,b", headers=admin).is_success
    assert ["secret.csv" in api.get("/console/data", headers=own).text for own in (admin, writer)] == [True, False]
    assert "no model yet" in refused(api.post("/v1/recommend", json={}), 503)


def test_an_upload_can_name_no_path_url_or_query(api, tmp_path):
    for name in ("../model.csv", "..\\model.csv", "/tmp/a.csv", "whyrec.toml", "whyrec.toml.gz", "..", "run.py"):
        refused(send(api, name, b"a,b"), 422)
    send(api, ".Week 1?.CSV.gz", b"a,b")
    assert [file.name for file in tmp_path.rglob("*.gz")] == ["Week 1.csv.gz"]
    for stated in ({"events": {"query": "SELECT 1"}}, {"aliases": "/etc"}, {"columns": {"events": {"a": "url"}}}):
        refused(api.post(f"{UPLOAD}/read", json={"corrections": stated}), 422)
    refused(api.post(f"{UPLOAD}/remove", json={"name": "../upload.json"}), 404)

    (tmp_path / "other.csv").write_bytes(orders())
    (own := tmp_path / "own").mkdir()
    (own / "few.csv").write_bytes(orders(4))
    found = look(own, Origin(), Corrections(holds={"../other.csv": "events", str(tmp_path / "other.csv"): "users"}))
    assert found.holds == {"few.csv": "events"}


def test_a_file_counts_once_it_is_whole_and_within_the_limit(api):
    send(api, "a.csv", b"abc", size=6)
    assert api.uploads.sizes(api.uploads.current()) == {}
    assert "went missing" in refused(send(api, "a.csv", b"f", offset=5, size=6), 409)
    refused(send(api, "a.csv", b"defg", offset=3, size=6), 409)
    for _ in "twice":  # as when an answer is lost on its way
        assert send(api, "a.csv", b"de", offset=3, size=6).is_success
    for _ in "twice":
        assert send(api, "a.csv", b"f", offset=5, size=6).is_success
    assert (api.uploads.folder(api.uploads.current()) / "a.csv").read_bytes() == b"abcdef"
    assert "0.1 MB" in refused(send(api, "b.csv", b"x", size=99_995), 413)
    assert send(api, "a.csv", b"x", size=99_995).is_success


def test_a_reading_that_stops_asks_in_plain_words_and_takes_the_answer(tmp_path):
    (tmp_path / "export.csv").write_text("Aa,Bb,Cc,Date\nx1,p1,7,03/04/2026\nx2,p1,8,05/04/2026\nx2,p2,9,06/04/2026\n")
    columns = {"events": {"Aa": "user", "Bb": "item", "Cc": "unused"}}
    for corrections, cause in ((Corrections(), "no column for"), (Corrections(columns=columns), "day or the month")):
        found = look(tmp_path, Origin(), corrections)
        assert cause in found.problem
        assert not any(word in found.problem for word in ("--", "toml", str(tmp_path)))
        assert found.sheets[0].columns[0].values == ["x1", "x2"]
    found = look(tmp_path, Origin(), Corrections(columns=columns, date_order="day-first"))
    assert uses(found) == {"Aa": "user", "Bb": "item", "Cc": "unused", "Date": "time"}
    assert found.sheets[0].columns[3].span == ["2026-04-03", "2026-04-06"]


def test_a_doubt_between_columns_names_them_and_no_flag(api, in_thread):  # noqa: F811
    send(api, "a.csv", b"Customer,Kunde,Product\nc1,k1,p1\nc1,k2,p2\nc2,k1,p1\nc2,k2,p1\n")
    done(api, "read")
    said = html.unescape(api.get("/console/data").text)
    assert "could be the “Customer”. Say which. 'Customer' (2 values, such as 'c1', 'c2'); or 'Kunde' (" in said
    assert "--column" not in said


def test_an_upload_keeps_the_rules_of_a_model_from_elsewhere_but_not_its_database(tmp_path):
    (config := tmp_path / "old.toml").write_text(
        'rules = [{ rule = "exclude", items = ["P1"] }]\n'
        '[events]\nquery = "SELECT 1"\nurl = "sqlite:///old.db"\ncolumns = { item = "Invoice", quantity = "Quantity" }'
    )
    (new := tmp_path / "new").mkdir()
    (new / "orders.csv").write_bytes(orders(4))
    origin = Origin(str(tmp_path), str(config), '{"columns": {"user": ["Kunde"]}}')
    assert "'Kunde'" in look(new, origin, Corrections()).problem
    found = look(new, origin, Corrections(columns={"events": {"Customer": "user", "Product": "item"}}))
    assert uses(found).items() >= {"Customer": "user", "Product": "item", "Invoice": "basket"}.items()
    assert look(new, origin, Corrections(afresh=True)).problem is None
    assert tomllib.loads((new / "whyrec.toml").read_text()) == {"rules": [{"rule": "exclude", "items": ["P1"]}]}


def test_a_job_that_dies_is_stopped_or_loses_its_server_loses_nothing(api, monkeypatch):
    send(api, "orders.csv", orders(2))
    monkeypatch.setattr(jobs, "COMMAND", [sys.executable, "-S", "-c", "input(); print('no news'); exit(9)"])
    assert "ended unexpectedly" in done(api, "read").failure
    monkeypatch.setattr(jobs, "COMMAND", [sys.executable, "-S", "-c", "import time; time.sleep(60)"])
    api.post(f"{UPLOAD}/read", json={})
    for busy in (send(api, "b.csv", b"a"), api.post(f"{UPLOAD}/read", json={}), api.delete(UPLOAD)):
        assert "being worked on" in refused(busy, 409)
    with monkeypatch.context() as silent:
        silent.setattr(folder, "SILENT_SECONDS", -1)
        assert "service stopped" in api.uploads.current().failure
    api.delete(f"{UPLOAD}/job")
    assert api.get(f"{UPLOAD}/job").json() is None
    assert list(api.uploads.sizes(api.uploads.current())) == ["orders.csv"]
    assert "not been read" in refused(api.post(f"{UPLOAD}/fit", json={}), 409)


@pytest.mark.slow
@pytest.mark.usefixtures("in_thread")
def test_next_weeks_export_keeps_the_other_files_and_the_corrections_until_an_erasure(api):
    path = api.uploads.model
    send(api, "orders.csv", orders(8))
    send(api, "customers.csv", CUSTOMERS)
    done(api, "read", corrections={"columns": {"events": {"Quantity": "unused"}}})
    first = done(api, "fit")
    before = path.read_bytes()

    send(api, "orders.csv", orders(9, HEADER.replace("Unit price", "Zz")))
    upload = done(api, "read")
    assert (upload.kept, uses(upload.findings)["Quantity"]) == (["customers.csv"], "unused")
    upload = done(api, "fit")
    assert upload.doubted and "'Unit price'" in upload.failure and "--force" not in upload.failure
    assert path.read_bytes() == before
    assert (api.uploads.folder(first) / "orders.csv").read_bytes() == orders(8)

    api.delete(UPLOAD)
    send(api, "final.csv", orders(7))
    done(api, "read")
    assert "just added final.csv, but it is not used" in api.get("/console/data").text
    api.delete(UPLOAD)
    send(api, "orders-2.csv", orders(9))
    assert done(api, "read").findings.sheets[0].kept == orders(9).count(b"\n") - 1  # the weeks in both count once
    assert done(api, "fit").fitted
    assert [str(own.data_until.date()) for own in whyrec.versions(path)] == ["2026-03-02", "2026-02-23"]
    assert whyrec.refresh(path).status == "unchanged"
    assert sum(own.is_dir() for own in api.uploads.root.iterdir()) == 2

    with Store.of(path) as store:
        forget(path, store, "C17")
    assert not list(api.uploads.root.iterdir())
    send(api, "orders.csv", orders(9))
    assert api.uploads.current().kept == []


def test_a_service_with_no_model_listens_beyond_loopback_only_with_a_key(run):  # noqa: F811
    adding = "keys add model.whyrec --scope read,write,admin"
    assert run(adding).code == 2  # no service waits for that model, so its name may be a slip
    assert adding in " ".join(run("serve --host=0.0.0.0").err.split())
    assert run(adding).out.startswith("whyrec_")
