"""A store that cannot grow fails the health of every worker, says why, and recovers."""

import resource
from contextlib import contextmanager

from tests.service.serving import client_of, refused
from whyrec.service.app import create_app


@contextmanager
def no_file_beyond(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk_is_diagnosed_and_nothing_that_was_acknowledged_is_lost(path, caplog):
    app, event = create_app(path), {"user": "ann", "item": "b"}
    with client_of(app) as api, client_of(create_app(path)) as idle:
        assert api.get("/health").status_code == 200
        with no_file_beyond(800_000):
            answers = [api.post("/v1/events", json=event) for _ in range(40)]
            health = [worker.get("/health") for worker in (api, idle)]
            asked = api.post("/v1/recommend", json={"user": "ann"})
        assert all("disk is full" in refused(answer, 503) for answer in (answers[-1], *health))
        assert asked.status_code == 200
        assert '"store_failed", "cause": "disk I/O error (SQLITE_IOERR_WRITE)' in caplog.text

        assert [worker.get("/health").status_code for worker in (api, idle)] == [200, 200]
        written = sum(answer.status_code == 200 for answer in answers)
        assert api.post("/v1/events", json=event).json()["number"] == written + 1
