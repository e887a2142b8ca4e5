"""A long log starts from columns, an erasure leaves no trace without rebuilding the store, and lists share a turn."""

import asyncio
import random
import threading
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from tests.helpers import table
from tests.service.serving import bearer, client_of, saved
from tests.service.stores import content
from whyrec import fit
from whyrec.feedback import Connection, Dismissal, Interaction, OfferForm, Retraction
from whyrec.service import store_database, store_lists, store_log, store_packs
from whyrec.service.access import LOCAL
from whyrec.service.answering import Job, ListQuery, replies
from whyrec.service.app import create_app
from whyrec.service.lanes import GroupLane
from whyrec.service.questions import RECOMMEND
from whyrec.service.store_experiments import Exposure
from whyrec.service.store_log import Entry
from whyrec.service.store_models import with_log
from whyrec.service.store_tables import lists, packs

on_sqlite = pytest.mark.parametrize("url", ["sqlite"], indirect=True)


@pytest.fixture(scope="module")
def rated():
    rows = [
        (f"u{user}", f"i{item}", 1 + user * item % 5) for user in range(8) for item in range(8) if (user + item) % 3
    ]
    return fit(events=table("user item rating", *rows), sources=["popular", "well_rated"])


def random_log(model, length=150):
    draw, log = random.Random(0), []
    users, items = [*model.users[:5], "newcomer", model.items[0]], [*model.items[:6], "added", "unknown"]
    for _ in range(length):
        pair = {"user": draw.choice(users), "item": draw.choice(items)}
        pair["time"] = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=draw.randrange(20))
        kind = draw.choice(
            [None, None, None, "View", "return", "nonsense", *["accepted"] * (pair["user"] in users[::3])]
        )
        amounts = {"rating": draw.choice([None, None, 2, 5, 99]), "quantity": draw.choice([None, None, 0, 3, -1])}
        log.append(Dismissal(**pair) if draw.random() < 0.05 else Interaction(**pair, kind=kind, **amounts))
    return [*log, *(Retraction.of(own) for own in log[::9] if own.type == "event"), OfferForm(item="added")]


@pytest.mark.parametrize(("name", "url"), [("rated", "postgresql"), ("partners", "sqlite")], indirect=["url"])
def test_a_start_from_columns_gives_what_the_records_give(name, store, request, monkeypatch):
    monkeypatch.setattr(store_packs, "SPAN", 32)
    model = request.getfixturevalue(name)
    store.append_all([Entry(record) for record in random_log(model)])
    store.erase([model.users[1]])
    store.packs.mend(0)
    assert 0 < len(store.database.read(select(packs.c.span))) < store.head() // 32
    started, replayed = with_log(model, store), model.with_feedback(store.records(0, store.head()))
    added = [{user: list(own) for user, own in one.engine.overlay.added.items()} for one in (started, replayed)]
    assert added[0] == added[1]
    for query in ({"user": "newcomer"}, {"user": model.users[0]}, {"rank_by": "well_rated"}):
        ours, theirs = ({pick.item: pick.score for pick in one.recommend(**query)} for one in (started, replayed))
        assert ours == pytest.approx(theirs, abs=1e-4)


@on_sqlite
def test_erasures_one_after_another_leave_no_byte_of_anyone(store, monkeypatch):
    """Deleting one person's rows would move their neighbours', and leave copies that a later erasure cannot reach."""
    monkeypatch.setattr(store_packs, "SPAN", 256)
    for module in (store_database, store_lists, store_log):
        monkeypatch.setattr(module, "STEP", 40)
    monkeypatch.setattr(store_database, "_BRIEFLY", 0)
    draw, people = random.Random(0), [f"person-{number}-" for number in range(24)]
    visits = [draw.choice(people) for _ in range(150)]
    store.append_all(
        [Entry(Interaction(user=user, item=str(at))) for user in visits for at in range(draw.randrange(20))]
    )
    for step in ("requested", "accepted"):
        store.append_all([Entry(Connection(user=user, item=str(at), step=step)) for user in people for at in range(9)])
    for at, user in enumerate(visits * 3):
        store.lists.add(
            user, "v", draw.randbytes(draw.randrange(3000)), exposure=Exposure(f"trial {at % 9}", "control")
        )
    store.lists.flush()
    store.lists.days = (
        datetime.now(UTC).timestamp() - sorted(store.database.read(select(lists.c.time)))[300][0]
    ) / 86400
    while store.lists.expire():
        pass
    store.lists.days = 1
    assert len(store.database.read(select(lists.c.id))) < 400
    for user in people:
        store.erase([user])
        store.database.empty_log()
        assert user.encode() not in content(store)
    assert {record.type for record in store.records(0, store.head())} == {"erasure"}


def test_jobs_that_wait_are_done_together_and_fail_alone():
    groups, busy = [], threading.Event()

    def work(jobs):
        groups.append(jobs)
        busy.wait()
        return [ValueError() if job == 2 else -job for job in jobs]

    async def outcomes():
        lane = GroupLane("jobs", most=4)
        first = asyncio.create_task(lane.run(work, 0))
        while not groups:
            await asyncio.sleep(0.001)
        later = asyncio.gather(first, *(lane.run(work, job) for job in range(1, 5)), return_exceptions=True)
        asyncio.get_running_loop().call_soon(busy.set)
        return [getattr(own, "status", own if isinstance(own, int) else type(own)) for own in await later]

    assert asyncio.run(outcomes()) == [0, -1, ValueError, -3, 429]
    assert groups == [[0], [1, 2, 3]]


def test_lists_made_together_are_those_made_alone_and_need_no_audit(apps, tmp_path):
    asked = [{"user": user, "k": 2} for user in apps.users[:3]]
    asked += [{"user": "acme", "k": 2, "without": ["nope"]}, {"user": "acme", "weights": {"nope": 1}}, {"k": 25}]
    with client_of(app := create_app(saved(apps, tmp_path))) as api:
        together = replies(app.state.desk, [Job(LOCAL, RECOMMEND, ListQuery(**own)) for own in asked])
        assert "nope" in str(together.pop(4))
        assert [own.body for own in together] == [
            api.post("/v1/recommend", json=asked[at]).content for at in (0, 1, 2, 3, 5)
        ]
        api.headers.update(bearer(app, user="acme"))
        full, lean = (api.post("/v1/recommend", json={"user": "acme", "audit": own}).json() for own in (True, False))
    for bare, whole in zip(lean["picks"], full["picks"], strict=True):
        assert bare.pop("why")["parts"] == [] != whole.pop("why")["parts"]
        assert bare == whole
