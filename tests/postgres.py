"""A throwaway PostgreSQL server on 127.0.0.1. `postgres_url` gives a test an empty database of its own."""

import os
import shutil
import socket
import subprocess
import uuid
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

PASSWORD = "s3cret-of-the-tests"


def _programs() -> Path:
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    if initdb := debian[-1] if debian else shutil.which("initdb"):
        return Path(initdb).resolve().parent
    assert not os.environ.get("CI"), "CI needs PostgreSQL"
    raise pytest.skip.Exception("PostgreSQL is not installed")


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="session")
def postgres_server() -> Iterator[str]:
    """The server's URL, less the database."""
    programs, port = _programs(), _free_port()
    owner = {"user": "postgres", "group": "postgres", "extra_groups": []} if os.geteuid() == 0 else {}
    # Not under pytest's own folder, which only its owner may enter.
    with TemporaryDirectory(prefix="whyrec-postgres-") as folder:

        def run(program: str, *arguments: str) -> None:
            command = [programs / program, "--pgdata", "data", *arguments]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False, **owner)
            assert not done.returncode, done.stdout + done.stderr

        Path(folder, "password").write_text(PASSWORD)
        if owner:  # PostgreSQL refuses to run as root
            for path in (folder, Path(folder, "password")):
                shutil.chown(path, "postgres", "postgres")
        login = ["--username=whyrec", "--pwfile=password", "--auth=scram-sha-256"]
        run("initdb", *login, "--encoding=UTF8", "--no-locale", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -F -c unix_socket_directories=''"
        run("pg_ctl", "start", "--wait", "--log=log", "-o", options)
        try:
            yield f"postgresql+psycopg://whyrec:{PASSWORD}@127.0.0.1:{port}"
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")


@pytest.fixture
def postgres_url(postgres_server: str) -> str:
    import sqlalchemy

    name = f"test_{uuid.uuid4().hex}"
    engine = sqlalchemy.create_engine(
        f"{postgres_server}/postgres", isolation_level="AUTOCOMMIT", poolclass=sqlalchemy.NullPool
    )
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    return f"{postgres_server}/{name}"
