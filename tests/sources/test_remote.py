"""Remote sources, against little servers that the tests start."""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import whyrec
from whyrec import ConfigError, Event, ModelFileError, Overlay
from whyrec.sources import remote_calls
from whyrec.sources.remote_http import MOST_BYTES
from whyrec.sources.remote_messages import LONGEST_TEXT, MOST_ITEMS
from whyrec.storage.archive import read_archive, write_archive

ANSWER = {"items": [{"item": "z", "score": 8, "text": "In bloom"}, {"item": "f", "score": 2}]}
AMPLE = 30  # seconds, so that a busy machine cannot make a good remote late
SHORT = 0.2


def reply(body, status=200, headers=""):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    head = f"HTTP/1.1 {status} X\r\nContent-Length: {len(body)}\r\n{headers}\r\n"
    return lambda out, _: out.write(head.encode() + body)


def drip(start):
    def respond(out, over):
        out.write(start)
        while not over.wait(0.02):
            out.write(b" ")

    return respond


@pytest.fixture
def over():
    event = threading.Event()
    yield event
    event.set()


@pytest.fixture
def serve(over):
    servers = []

    def start(respond):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                server.questions.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                server.headers = self.headers
                with suppress(OSError):
                    respond(self.wfile, over)
                server.done.set()

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.questions, server.done = [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/rank"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def fit(shop_tables):
    def with_service(url, config=None, **settings):
        remotes = {"old": {"url": url, "timeout": AMPLE, **settings}}
        return whyrec.fit(**shop_tables, sources=["popular"], remotes=remotes, config=config)

    return with_service


def scores(result):
    return {pick.item: pick.score for pick in result.picks}


def lines(result):
    return {pick.item: part for pick in result.picks for part in pick.why.parts if part.ref == "old"}


def assert_does_without(model, plain, fault):
    result = model.recommend(user="ann")
    assert scores(result) == scores(plain.recommend(user="ann"))
    assert [note for note in result.notes if note.startswith("The remote source old") and fault in note]


def test_one_line_in_its_own_words_from_one_call(serve, fit):
    server = serve(reply(ANSWER))
    model = fit(server.url, weight=2)
    assert server.questions == []
    result = model.recommend(user="ann", explain="detailed")
    assert {item: (line.text, line.parts) for item, line in lines(result).items()} == {
        "z": ("In bloom", ()),
        "f": ("Suggested by old", ()),
    }
    assert [lines(result)[item].value for item in "zf"] == pytest.approx([2, 0.5], abs=1e-4)
    assert "In bloom" in repr(result)
    history = [{"item": "a", "strength": 1}]
    assert server.questions == [{"user": "ann", "history": history, "attributes": {"region": ["north"]}, "needs": {}}]


def test_filters_change_neither_the_question_nor_a_score(serve, fit):
    server = serve(reply(ANSWER))
    model = fit(server.url)
    whole, filtered = model.recommend(user="ann"), model.recommend(user="ann", only=["f"], k=1)
    assert scores(filtered) == {"f": scores(whole)["f"]}
    assert server.questions[0] == server.questions[1]


def test_weights_steer_it_and_zero_does_not_call(serve, fit):
    server = serve(reply(ANSWER))
    model = fit(server.url, {"weights": {"old": 0}})
    assert not lines(model.recommend(user="ann"))
    assert not lines(fit(server.url).recommend(user="ann", weights={"old": 0}))
    assert server.questions == []
    assert scores(model.recommend(user="ann", weights={"old": 3, "popular": 0})) == {"z": 3, "f": 0.75}


def test_why_asks_once(serve, fit):
    server = serve(reply(ANSWER))
    assert fit(server.url).why("f", user="ann", k=1).rank > 1
    assert len(server.questions) == 1


def test_a_function_gets_live_users_stated_values_and_needs(bestsellers):
    asked = []
    model = bestsellers.with_remote("old", lambda question: asked.append(question) or ANSWER, timeout=AMPLE)
    live = model.with_overlay(Overlay(added={"zed": [Event("c"), Event("b", -1)]}))
    assert lines(live.recommend(user="zed", attributes={"Region": "west"}, needs={"category": "plants"}))
    history = [{"item": "c", "strength": 1}, {"item": "b", "strength": -1}]
    assert asked == [
        {"user": "zed", "history": history, "attributes": {"region": ["west"]}, "needs": {"category": ["plants"]}}
    ]


@pytest.mark.parametrize("unit", [1e-300, np.float32(1), 1e300])
def test_any_unit_unknown_items_and_unruly_text(bestsellers, unit):
    items = [
        {"item": "unknown", "score": 9 * unit},
        {"item": "z", "score": 2 * unit, "text": "\x1b\ud800Long\n" * 500},
        {"item": "z", "score": unit},
        {"item": "b", "score": -unit},
    ]
    model = bestsellers.with_remote("old", lambda _: {"items": items}, timeout=AMPLE)
    found = lines(model.recommend(user="ann"))
    assert [found[item].value for item in "zb"] == pytest.approx([1, -0.5], abs=1e-4)
    assert found["z"].text.isprintable()
    assert len(found["z"].text) <= LONGEST_TEXT


@pytest.mark.parametrize(
    ("respond", "fault"),
    [
        (reply(b"<html>"), "other than JSON"),
        (reply(b"[" * 100_000), "other than JSON"),
        (reply(b" " * (MOST_BYTES + 1)), "bytes"),
        (reply(ANSWER, 500), "status 500"),
        (reply([1]), "without a list"),
        (reply({"items": ["z"]}), 'no "item"'),
        (reply({"items": [{"item": "z", "score": 1, "text": []}]}), "not a string"),
        (reply({"items": [{"item": "q", "score": 1}]}), "does not know"),
        (reply({"items": [{"item": "z", "score": 1}] * (MOST_ITEMS + 1)}), "more than 10,000"),
        (lambda out, _: out.write(b"hello\r\n"), "no whole HTTP"),
        *[
            (reply({"items": [{"item": "z", "score": score}]}), "finite")
            for score in (float("nan"), float("inf"), 10**400, "1", True, None)
        ],
    ],
)
def test_nonsense(serve, fit, bestsellers, respond, fault):
    assert_does_without(fit(serve(respond).url), bestsellers, fault)


def test_down(serve, fit, bestsellers):
    server = serve(reply(ANSWER))
    server.shutdown()
    server.server_close()
    assert_does_without(fit(server.url), bestsellers, "could not be reached")


def test_redirects_are_not_followed(serve, fit, bestsellers):
    elsewhere = serve(reply(ANSWER))
    server = serve(reply(b"", 307, f"Location: {elsewhere.url}\r\n"))
    assert_does_without(fit(server.url), bestsellers, "redirects are not followed")
    assert elsewhere.questions == []


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nSlow:", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_a_drip_is_cut_off(serve, fit, bestsellers, start):
    server = serve(drip(start))
    assert_does_without(fit(server.url, timeout=0.5), bestsellers, "did not answer within 0.5 s")
    assert server.done.wait(AMPLE)


def test_a_batch_waits_once_and_the_remote_is_tried_again_later(bestsellers, over, monkeypatch):
    model = bestsellers.with_remote("old", lambda _: over.wait() and ANSWER, timeout=0.5)
    notes = [note for _, result in model.batch() for note in result.notes]
    assert sum("did not answer" in note for note in notes) == 1
    assert sum("too slow a moment ago" in note for note in notes) == len(model.users) - 1
    over.set()
    clock = remote_calls.monotonic
    monkeypatch.setattr(remote_calls, "monotonic", lambda: clock() + remote_calls.SHORTEST_REST)
    assert lines(model.recommend(user="ann"))


def test_one_quick_failure_spoils_no_other_list(bestsellers):
    def recommend(question):
        if question["user"] == "ann":
            raise KeyError("a password")
        return ANSWER

    model = bestsellers.with_remote("old", recommend, timeout=AMPLE)
    assert_does_without(model, bestsellers, "raised KeyError, so")
    assert lines(model.recommend(user="bob"))


def test_remotes_are_asked_at_the_same_time(bestsellers):
    both = threading.Barrier(2, timeout=AMPLE)

    def meet(_):
        both.wait()
        return ANSWER

    model = bestsellers.with_remote("old", meet, timeout=AMPLE).with_remote("older", meet, timeout=AMPLE)
    assert scores(model.recommend(user="ann"))["z"] == 2


def test_a_hanging_function_lets_the_process_exit(bestsellers, tmp_path):
    bestsellers.save(tmp_path / "model")
    script = (
        "import sys, threading, whyrec; hang = lambda _: threading.Event().wait(); "
        f"print(whyrec.load(sys.argv[1]).with_remote('old', hang, timeout={SHORT}).recommend().notes)"
    )
    command = [sys.executable, "-c", script, tmp_path / "model"]
    assert "did not answer" in subprocess.check_output(command, text=True, timeout=120)


def test_a_service_is_saved_and_its_secret_is_not(serve, fit, tmp_path, monkeypatch):
    server = serve(reply(ANSWER))
    monkeypatch.setenv("WHYREC_REMOTE_OLD", "Bearer sesame")
    monkeypatch.setenv("WHYREC_REMOTE_OLD_URL", server.url)
    model = fit(server.url, secret_env="WHYREC_REMOTE_OLD", weight=2)
    model.save(tmp_path / "model")
    assert b"sesame" not in (tmp_path / "model").read_bytes()
    loaded = whyrec.load(tmp_path / "model").recommend(user="ann")
    assert server.headers["Authorization"] == "Bearer sesame"
    assert loaded.to_dict() == model.recommend(user="ann").to_dict()


def test_a_secret_goes_only_where_the_environment_says(serve, fit, bestsellers, monkeypatch):
    own, other = serve(reply(ANSWER)), serve(reply(ANSWER))
    monkeypatch.setenv("WHYREC_REMOTE_OLD_URL", own.url)
    assert_does_without(fit(own.url, secret_env="WHYREC_REMOTE_OLD"), bestsellers, "OLD is not set")
    monkeypatch.setenv("WHYREC_REMOTE_OLD", "sesame")
    assert_does_without(fit(other.url, secret_env="WHYREC_REMOTE_OLD"), bestsellers, "OLD_URL is not set")
    assert own.questions == other.questions == []


@pytest.mark.parametrize(
    "settings",
    [
        {"url": "ftp://127.0.0.1/sesame"},
        {"url": "http://ann:sesame@127.0.0.1/"},
        {"url": "http://127.0.0.1:sesame/"},
        {"url": "http://127.0.0.1/open sesame"},
        {"secret_env": "OTHER_TOKEN"},
        {"secret_env": "sesame"},
        {"secret_header": "Host"},
        {"timeout": 0},
        {"weight": -1},
    ],
)
def test_bad_settings_are_refused_in_a_config_and_in_a_file(serve, fit, tmp_path, settings):
    url = serve(reply(ANSWER)).url
    with pytest.raises(ConfigError) as refusal:
        fit(**{"url": url, **settings})
    assert "sesame" not in str(refusal.value)
    fit(url).save(tmp_path / "model")
    manifest, arrays = read_archive(tmp_path / "model")
    manifest["remotes"]["old"].update(settings)
    write_archive(tmp_path / "edited", manifest, arrays)
    with pytest.raises(ModelFileError, match="not allowed"):
        whyrec.load(tmp_path / "edited")


@pytest.mark.parametrize("name", ["popular", "taste", "old", "", "a=b"])
def test_names_are_plain_and_free(bestsellers, name):
    with pytest.raises(ConfigError):
        bestsellers.with_remote("old", dict).with_remote(name, dict)


def test_a_function_cannot_be_saved(bestsellers, tmp_path):
    with pytest.raises(ModelFileError, match="Python function"):
        bestsellers.with_remote("old", dict).save(tmp_path / "model")
    assert not (tmp_path / "model").exists()
