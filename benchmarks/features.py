"""What each feature costs through the library, HTTP and the command line, in plain lists of the same run."""

import argparse
import json
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlencode

import whyrec
from benchmarks import common
from benchmarks.feature_asks import PLAIN, Ask, draws, options_of
from benchmarks.service import serving
from whyrec.service.store import Store

WAYS = LIBRARY, HTTP, COMMAND = "library", "HTTP", "command"
BATCH = 2000  # users; a batch is charged by the list
Call = Callable[[], Any]
Send = Callable[..., bytes]


@dataclass
class Feature:
    """For each way of asking, the calls to time: one a drawn user, or one in all."""

    calls: dict[str, Sequence[Call]]
    lists: int = 1  # that one call makes
    success: str = ""
    seconds: dict[str, list[float]] = field(default_factory=dict)
    successes: list[bool] = field(default_factory=list)

    def measure(self, way: str, budget: float) -> None:
        """It stops when the budget is spent, but not at a first call, which may have filled a cache."""
        times = self.seconds[way] = []
        for call in self.calls[way]:
            started = time.perf_counter()
            answer = call()
            times.append((time.perf_counter() - started) / self.lists)
            if self.success and way == LIBRARY:
                self.successes.append(bool(answer[self.success]))
            if len(times) > 1 and sum(times[1:]) > budget:
                break

    def typical(self, way: str) -> float:
        return median(self.seconds[way][1:] or self.seconds[way])


@contextmanager
def service(model: Path) -> Iterator[Send]:
    """On a copy, so that what is written to its store does not slow the commands."""
    (folder := model.parent / "served").mkdir()
    with Store.of(copy := Path(shutil.copy(model, folder))) as store:
        headers = {"Authorization": f"Bearer {store.keys.add(['read', 'write'])[1]}"}
    with serving(copy, 1) as (port, _):

        def send(route: str, body: object = None) -> bytes:
            method, text = ("GET", None) if body is None else ("POST", json.dumps(body))
            with closing(HTTPConnection("127.0.0.1", port)) as line:  # one kept open would time out between features
                line.request(method, f"/v1/{route}", text, headers | {"Content-Type": "application/json"})
                answer = (response := line.getresponse()).read()
            if response.status >= 400:
                raise whyrec.QueryError(f"HTTP {response.status}: {answer.decode()}")
            return answer

        yield send


def read(model: whyrec.Model, ask: Ask) -> Any:
    """As JSON, so that reasons count even where they are worded only when read."""
    return getattr(model, ask.method)(*ask.leading.values(), **ask.fields).to_dict()


def requests(model: whyrec.Model, path: Path, send: Send, count: int) -> dict[str, Feature]:
    if not (drawn := list(draws(model, count))):
        raise SystemExit("The data has too few items: no list is longer than ten.")
    features = {}
    for name, first in drawn[0].items():
        asks = [own[name] for own in drawn]
        calls: dict[str, Sequence[Call]] = {
            LIBRARY: [partial(read, model, ask) for ask in asks],
            HTTP: [partial(send, ask.command, ask.leading | ask.fields) for ask in asks],
            COMMAND: [partial(common.run_whyrec, ask.command, path, *ask.words()) for ask in asks],
        }
        if first.method == "win_chance":  # its command takes a file of deals
            del calls[COMMAND]
        features[name] = Feature(calls, success=first.success)

    plain, items = [own[PLAIN] for own in drawn], [own["`why`"].leading["item"] for own in drawn]
    events = [{"user": ask.fields.get("user", "new"), "item": item} for ask, item in zip(plain, items, strict=True)]

    def after(event: dict[str, str], ask: Ask) -> Any:
        return read(model.with_feedback([{"type": "event", **event}]), ask)

    def after_posting(event: dict[str, str], ask: Ask) -> bytes:
        return send("events", event) + send("recommend", ask.fields)

    def turn(ask: Ask) -> Any:
        return whyrec.Conversation(model, ask.fields.get("user")).say("show the list").to_dict()

    def each(call: Callable[..., Any], *columns: Iterable[Any]) -> list[Call]:
        return [partial(call, *arguments) for arguments in zip(*columns, strict=True)]

    chats = [{"text": "show the list", "state": {"query": ask.fields}} for ask in plain]
    searches = [f"items?{urlencode({'q': item[:3]})}" for item in items]
    return features | {
        "a turn of chat": Feature({LIBRARY: each(turn, plain), HTTP: each(partial(send, "chat"), chats)}),
        "searching items": Feature({HTTP: each(send, searches)}),
        "an event, then a list": Feature(
            {LIBRARY: each(after, events, plain), HTTP: each(after_posting, events, plain)}
        ),
    }


def batches(model: whyrec.Model, path: Path) -> dict[str, Feature]:
    users, listed, output = model.users[:BATCH], path.with_name("users.csv"), path.with_name("lists")
    listed.write_text("\n".join(["user", *('"' + user.replace('"', '""') + '"' for user in users)]), encoding="utf-8")
    shared, worth = model.with_workers(), {"worth": True, "offer": "both"}

    def batch(call: Call, ending: str, *options: str | Path, lists: int = len(users)) -> Feature:
        command = partial(common.run_whyrec, "batch", path, *options, "-o", output.with_suffix(ending))
        return Feature({LIBRARY: [call], COMMAND: [command]}, max(lists, 1))

    def sentences(**fields: Any) -> list[str]:
        return [pick.reason for _, result in shared.batch(users, brief=True, **fields) for pick in result]

    def calls(**fields: Any) -> None:
        shared.call_list(users=users, **fields).write(output.with_suffix(".xlsx"))

    deals = len(next(iter(model.engine.corpus.open_deals.values()), ()))
    chosen = ("--users", listed)
    return {
        "a batch, by the list": batch(sentences, ".csv", *chosen),
        "a batch of scores, by the list": batch(
            lambda: list(shared.batch(users, explain="score")), ".csv", *chosen, "--explain", "score"
        ),
        "call lists in a workbook, by the list": batch(partial(calls, **worth), ".xlsx", *chosen, *options_of(worth)),
        "open deals, by the row": batch(shared.open_deals, ".csv", "--open-deals", lists=deals),
    }


def jobs(model: whyrec.Model, path: Path, send: Send, data: Path, with_fits: bool) -> dict[str, Feature]:
    other, command = path.with_name("other.whyrec"), partial(partial, common.run_whyrec)
    someone = next(iter(model.users), "nobody")
    once: dict[str, dict[str, Call]] = {
        "`describe`": {LIBRARY: model.describe, HTTP: partial(send, "describe"), COMMAND: command("describe", path)},
        "`load`": {LIBRARY: partial(whyrec.load, path)},
        "`save`": {LIBRARY: partial(model.save, other)},
        "`forget`": {LIBRARY: partial(model.without_users, [someone]), COMMAND: command("forget", other, someone)},
        "`inspect`": {LIBRARY: partial(whyrec.inspect, data), COMMAND: command("inspect", data)},
    }
    if with_fits:
        once["`fit`"] = {LIBRARY: partial(whyrec.fit, data), COMMAND: command("fit", data, "-o", other)}
        once["`evaluate`"] = {LIBRARY: partial(whyrec.evaluate, data), COMMAND: command("evaluate", data)}
    return {name: Feature({way: [call] for way, call in calls.items()}) for name, calls in once.items()}


def measured(features: dict[str, Feature], ways: Sequence[str], budget: float) -> dict[str, Feature]:
    """Without those that the data cannot feed."""
    kept = {}
    for name, feature in features.items():
        common.log(name)
        try:
            for way in (way for way in feature.calls if way in ways):
                feature.measure(way, budget)
            kept[name] = feature
        except (whyrec.QueryError, whyrec.DataError) as refusal:
            common.log(f"  left out ({way}): {refusal}")
    return {name: feature for name, feature in kept.items() if feature.seconds}


def table(features: dict[str, Feature], plain: Feature) -> list[list[str]]:
    """Worst gaps first. A batch's command is set against the library's plain list, as it starts only once."""
    rows = {}
    for name, feature in features.items():
        times = {way: feature.typical(way) for way in feature.seconds}
        gaps = {way: times[way] / plain.typical(LIBRARY if feature.lists > 1 else way) for way in times}
        cells = [f"{shown(times[way])} (×{gaps[way]:,.1f})" if way in gaps else "" for way in WAYS]
        first = shown(feature.seconds[LIBRARY][0]) if len(feature.seconds.get(LIBRARY, ())) > 1 else ""
        success = f"{mean(feature.successes):.0%}" if feature.successes else ""
        rows[max(gaps.values()), name] = [name, *cells, first, success]
    return [rows[key] for key in sorted(rows, reverse=True)]


def shown(seconds: float) -> str:
    return f"{seconds * 1000:.2f} ms" if seconds < 0.1 else f"{seconds:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path, help="whatever `whyrec fit` takes")
    parser.add_argument("--model", type=Path, help="a model of DATA; then `fit` and `evaluate` are not timed")
    parser.add_argument("--users", type=int, default=30, help="how many to draw; default: 30")
    parser.add_argument("--seconds", type=float, default=0.5, help="for each feature and way; default: 0.5")
    parser.add_argument("--skip", action="append", choices=WAYS[1:], default=[], help="a way not to time; repeatable")
    given = parser.parse_args()
    data, ways = given.data.resolve(), [way for way in WAYS if way not in given.skip]
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "model.whyrec")
        (whyrec.load(given.model) if given.model else whyrec.fit(data)).save(path)
        model = whyrec.load(path)
        with service(path) as send:
            asked = measured(requests(model, path, send, given.users) | batches(model, path), ways, given.seconds)
            whole = measured(jobs(model, path, send, data, with_fits=not given.model), ways, given.seconds)
    print(f"{model!r}\n")
    rows = [*table(asked, asked[PLAIN]), ["**on all the data**", *[""] * 5], *table(whole, asked[PLAIN])]
    common.print_table(["feature", *WAYS, "first call", "success"], rows)


if __name__ == "__main__":
    main()
