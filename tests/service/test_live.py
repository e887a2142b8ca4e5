"""Feedback in every worker, new model files, and a database that is down."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest

import whyrec
from tests.service.stores import down
from tests.waiting import until
from whyrec.errors import ModelFileError, QueryError
from whyrec.feedback import Dismissal, Hiding, Interaction, LogPlace
from whyrec.service import live as live_module
from whyrec.service.live import Live
from whyrec.service.store_errors import StoreDownError
from whyrec.service.store_models import whole_log
from whyrec.service.store_tables import log, state


@pytest.fixture
def live(path, url):
    with closing(Live(path, url)) as made:
        yield made


def listed(live, user="ann"):
    return "".join(live.current().model.recommend(user=user, k=3).items)


def test_a_write_changes_the_next_answer_in_another_worker(live, path, url):
    with closing(Live(path, url)) as other:
        assert other.current() is other.current()
        seen = [listed(other)]
        for record in (Interaction(user="ann", item="Brush"), Dismissal(user="ann", item="c"), Hiding(item="d")):
            live.write(record)
            seen.append(listed(other)[0])
        live.write(Interaction(user="zoe", item="a"))
        assert (seen, listed(other, "zoe")) == (["bcd", "c", "d", "e"], "bce")
    with pytest.raises(QueryError, match="Give 1 to 5"):
        live.write(Interaction(user="zoe", item="a", rating=9))
    assert live.store.head() == 4


def test_a_model_is_tried_as_far_as_its_words(path, monkeypatch):
    monkeypatch.setattr("whyrec.ranking.ledger.shortlist", None)
    with pytest.raises(ModelFileError, match="cannot answer"):
        Live(path)


def test_a_refit_counts_each_record_once(live, path, shop_tables):
    live.write(Interaction(user="ann", item="b"))
    records, folded = whole_log(live.store)
    live.write(Interaction(user="ann", item="c"))  # during the fit
    whyrec.fit(**shop_tables, sources=["popular"], feedback=records, folded=folded).save(path)
    model = live.reload().model
    assert [event.item for event in model.engine.overlay.added["ann"]] == ["c"]
    assert model.engine.corpus.taker_counts[:3].tolist() == [6, 6, 4]
    assert listed(live) == "def"


def test_a_model_from_another_store_gets_the_whole_log(live, path, shop_tables):
    live.write(Hiding(item="b"))
    whyrec.fit(**shop_tables, sources=["popular"], folded=LogPlace(store="another", number=9)).save(path)
    assert live.reload().head == 1
    assert listed(live) == "cde"


def test_writes_count_after_the_database_is_restored_to_before_the_fit(live, path, shop_tables):
    live.write(Hiding(item="b"))
    records, folded = whole_log(live.store)
    whyrec.fit(**shop_tables, sources=["popular"], feedback=records, folded=folded).save(path)
    live.reload()
    with live.store.database.writing() as writing:
        writing.execute(log.delete())
        writing.execute(state.update().values(head=0))
    assert live.write(Hiding(item="c")).number == 2
    assert listed(live) == "def"


def test_new_files_swap_in_and_bad_ones_do_not_while_requests_go_on(live, path, shop, monkeypatch):
    monkeypatch.setattr(live_module, "WATCH_SECONDS", 0.02)
    live.start()
    live.write(Hiding(item="b"))
    first, whole, stop = live.current().version, path.read_bytes(), Event()

    def ask():
        shown = set()
        while not stop.wait(0.002):
            shown |= set(listed(live))
        return shown

    with ThreadPoolExecutor(2) as pool:
        asking = [pool.submit(ask) for _ in range(2)]
        try:
            path.write_bytes(whole[:200])  # in place, as `cp` would
            until(lambda: live.refusal, seconds=20)
            assert f"{path} is damaged" in live.refusal
            path.unlink()
            with pytest.raises(ModelFileError, match="Cannot read"):
                live.reload()
            assert live.current().version == first
            shop.save(path)
            until(lambda: live.current().version != first and not live.refusal, seconds=20)
        finally:
            stop.set()
    assert all("c" in own.result() and "b" not in own.result() for own in asking)
    assert list(live.current().model.engine.sources) == list(shop.engine.sources)


def test_a_bad_path_leaves_no_store(tmp_path):
    with pytest.raises(ModelFileError, match=r"Cannot read .*slip"):
        Live(tmp_path / "slip.whyrec")
    assert list(tmp_path.iterdir()) == []


def test_with_the_database_down_a_worker_that_is_behind_does_not_answer(live, path, url):
    with closing(Live(path, url)) as behind:
        assert listed(behind) == "bcd"
        live.write(Hiding(item="b"))
        with down(url):
            for attempt in (behind.current, lambda: live.write(Hiding(item="c")), lambda: live.store.keys.find("x")):
                with pytest.raises(StoreDownError):
                    attempt()
        assert listed(behind) == "cde"
    with down(url):
        pass
    assert live.write(Hiding(item="c")).number == 2  # the first call after a restart succeeds
