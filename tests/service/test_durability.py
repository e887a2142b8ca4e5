"""The service when it is killed amid writes, and when its database is down."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import httpx

from tests.service.serving import client_of, refused, serving
from tests.service.stores import down
from whyrec.feedback import Hiding
from whyrec.service.app import create_app
from whyrec.service.live import Live

WRITERS, ENOUGH = 6, 120


def test_no_acknowledged_write_is_lost_to_a_kill(path, url):
    acknowledged = {}

    def keep_writing(writer):
        users = (f"new-{writer}-{n}" for n in count())
        while True:
            user = next(users)
            try:
                reply = client.post("/v1/events", json={"user": user, "item": "a"}, headers={"Idempotency-Key": user})
            except httpx.TransportError:
                return user
            assert reply.status_code == 200, reply.text
            acknowledged[user] = reply.json()["number"]
            if len(acknowledged) >= ENOUGH:
                kill()

    with serving(path, url) as (client, kill):
        assert client.post("/v1/hidden", json={"item": "b"}).status_code == 200
        with ThreadPoolExecutor(WRITERS) as pool:
            in_doubt = list(pool.map(keep_writing, range(WRITERS)))

    with closing(Live(path, url)) as restarted:
        head = restarted.store.head()
        logged = dict(enumerate(restarted.store.records(0, head), 1))
        assert len(logged) == head > len(acknowledged) >= ENOUGH
        assert {user: logged[number].user for user, number in acknowledged.items()} == {u: u for u in acknowledged}
        model = restarted.current().model
        assert all(model.recommend(user=user, k=1).items == ["c"] for user in acknowledged)
        assert {record.user for number, record in logged.items() if number > 1} <= {*acknowledged, *in_doubt}


def test_with_the_database_down_the_api_says_503_and_shows_nothing(path, url):
    with closing(Live(path, url)) as other, client_of(create_app(path, store=url)) as client:
        ask, write = ("/v1/recommend", {"user": "ann", "k": 1}), ("/v1/events", {"user": "ann", "item": "c"})
        assert client.post(ask[0], json=ask[1]).json()["picks"][0]["item"] == "b"
        other.write(Hiding(item="b"))
        with down(url):
            for reply in (client.get("/health"), *(client.post(route, json=body) for route, body in (ask, write))):
                assert "store" in refused(reply, 503)
        assert client.post(write[0], json=write[1]).json() == {"number": 2, "replayed": False, "notes": []}
        assert client.get("/health").status_code == 200
        assert client.post(ask[0], json=ask[1]).json()["picks"][0]["item"] == "d"
