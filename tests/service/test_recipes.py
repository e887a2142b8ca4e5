"""The deployment page's proxy, backup and restore recipes, run as they are printed."""

import os
import re
import shutil
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import httpx
import pytest

from tests.service.serving import bearer, client_of, refused
from tests.waiting import until
from whyrec.service.app import create_app
from whyrec.service.console.setup import add_console

PAGE = Path(__file__).parents[2].joinpath("docs/deployment.md").read_text()


def block(opening):
    return re.search(rf"```{re.escape(opening)}\n(.*?)```", PAGE, re.DOTALL)[1]


def program(name):
    if found := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin"):
        return found
    assert not os.environ.get("CI"), f"CI needs {name}"
    raise pytest.skip.Exception(f"{name} is not installed")


def nginx_before(api, folder):
    """The process, and its port."""
    certificate = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout recommend.key -out recommend.pem"
    )
    named = "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *f"{certificate} {named}".split()], cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    site = block("nginx").replace(":8000", f":{api.base_url.port}").replace("listen 443", f"listen 127.0.0.1:{port}")
    scratch = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    around = f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ {scratch} %s }}"
    (folder / "nginx.conf").write_text(around % site.replace("/etc/ssl", str(folder)))
    return subprocess.Popen([program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]), port


def test_the_proxy_with_tls(path, tmp_path):
    with client_of(app := add_console(create_app(path), lambda: None)) as api:
        nginx, port = nginx_before(api, tmp_path)
        trusted = ssl.create_default_context(cafile=tmp_path / "recommend.pem")
        try:
            until(lambda: (tmp_path / "nginx.pid").exists())
            with httpx.Client(base_url=f"https://127.0.0.1:{port}", verify=trusted, trust_env=False) as proxied:
                assert "Without keys" in refused(proxied.post("/v1/recommend", json={}), 403)
                proxied.headers.update(bearer(app))
                rows = [{"user": "ann", "item": "b"}] * 1000
                assert proxied.post("/v1/events", json=rows).json()["written"] == 1000
                assert proxied.post("/v1/recommend", json={"user": "ann"}).json()["picks"][0]["item"] == "c"
                assert proxied.post("/v1/batch", json={}).text.splitlines()[-1] == '{"done":7}'
                assert proxied.post("/v1/events", json=rows * 20).status_code == 413
                assert proxied.get("/health").json()["status"] == "ok"
        finally:
            nginx.terminate()
            nginx.wait()


def test_a_backup_under_writes_restores_what_was_acknowledged(path, url):
    database, done, numbers = re.match(r"\w+", url)[0], Event(), []
    program("sqlite3" if database == "sqlite" else "pg_dump")
    env = os.environ | {"MODEL": "store", "WHYREC_STORE": url.replace("+psycopg", "")}

    def run(recipe):
        subprocess.run(["sh", "-ec", block(f'sh title="{recipe}-{database}.sh"')], cwd=path.parent, env=env, check=True)

    def write():
        while not done.is_set():
            numbers.append(api.post("/v1/events", json={"user": "ann", "item": "b"}).json()["number"])

    with client_of(app := create_app(path, store=url)) as api, ThreadPoolExecutor() as pool:
        api.headers.update(key := bearer(app))
        writing = pool.submit(write)
        try:
            until(lambda: numbers)
            acknowledged = numbers[-1]
            run("backup")
        finally:
            done.set()
        writing.result()
        api.post("/v1/hidden", json={"item": "c"})
    assert path.with_name("store.bak").stat().st_mode & 0o077 == 0
    run("restore")
    with client_of(create_app(path, store=url)) as api:
        api.headers.update(key)
        assert api.post("/v1/recommend", json={"user": "ann"}).json()["picks"][0]["item"] == "c"
        assert acknowledged < api.post("/v1/hidden", json={"item": "d"}).json()["number"] <= numbers[-1] + 1
