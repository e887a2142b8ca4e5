"""The service on `retail` with a million events and 240,000 lists stored: its start, and writes during erasures."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

import whyrec
from benchmarks import common
from benchmarks.service import Site, events, private_mib, request, serving
from whyrec.feedback import Interaction
from whyrec.service.store import Store
from whyrec.service.store_log import Entry

EVENTS, LISTS = 1_000_000, 240_000
ONE_USERS_SHARE = 10  # every tenth list goes to one user, as a crawler's would


def fill(model: Path) -> None:
    fitted = whyrec.load(model)
    users, stream = fitted.users, events(fitted, EVENTS)
    body = httpx.Response(200, json=fitted.recommend(user=users[0], k=3).to_dict()).content
    with Store.of(model) as store:
        while some := list(islice(stream, 20_000)):
            store.append_all([Entry(Interaction.model_validate(event)) for event in some])
        for at in range(LISTS):
            store.lists.add(users[at % len(users) if at % ONE_USERS_SHARE else 0], "old", body)
            if not at % 2000:
                store.lists.flush()


def first_list(port: int, secret: str, user: str) -> None:
    headers = {"Authorization": f"Bearer {secret}"}
    address = f"http://127.0.0.1:{port}/v1/recommend"
    httpx.post(address, json={"user": user}, headers=headers, timeout=120, trust_env=False).raise_for_status()


def measure_start(model: Path, workers: int) -> list[object]:
    with Store.of(model) as store:
        _, secret = store.keys.add(["read"])
    user, began = whyrec.load(model).users[-1], time.perf_counter()
    with serving(model, workers) as (port, server):
        first_list(port, secret, user)
        return [workers, f"{time.perf_counter() - began:.1f}", f"{private_mib(server):.0f}"]


def measure_erasure(model: Path, workers: int, seconds: float) -> None:
    with serving(model, workers) as (port, server), ThreadPoolExecutor() as pool:
        site = Site(model, port, server)
        first_list(port, site.secret, site.users[-1])
        writes = [
            request("/v1/events", site.secret, {"user": site.users[-1], "item": item}) for item in site.fitted.items
        ]
        load, end = pool.submit(site.run, writes, seconds, 4), time.perf_counter() + seconds * 0.7
        with httpx.Client(headers={"Authorization": f"Bearer {site.secret}"}, timeout=600, trust_env=False) as client:
            for user in site.fitted.users:
                if (began := time.perf_counter()) > end:
                    break
                gone = (
                    client.post(f"http://127.0.0.1:{port}/v1/erasures", json={"user": user}).raise_for_status().json()
                )
                took = time.perf_counter() - began
                print(f"Erased {gone['feedback']:,} events and {gone['lists']:,} lists in {took:.1f} s.")
        waits, errors = load.result().latencies, load.result().errors
    print(f"Of {len(waits):,} writes meanwhile, {errors} failed, and the slowest took {max(waits):.2f} s.")


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--part", choices=("start", "erasure"), action="append", help="by default both")
    parser.add_argument("--seconds", type=float, default=40, help="how long the writes last")
    parser.add_argument("--model", type=Path, help="a model of `retail`, in place of fitting one")
    parser.add_argument("--folder", type=Path, help="keep the filled store here for later runs; it takes 2 GB")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        model, empty = Path(arguments.folder or scratch, "retail.whyrec"), Path(scratch, "empty.whyrec")
        if not model.exists():
            common.place_model(arguments.sets, "retail", arguments.model, model)
            fill(model)
        if "start" in (parts := arguments.part or ("start", "erasure")):
            common.place_model(arguments.sets, "retail", model, empty)
            stores = {"empty": empty, "full": model}
            rows = [[name, *measure_start(file, workers)] for workers in (1, 2) for name, file in stores.items()]
            common.print_table(["store", "workers", "to the first list, s", "private memory, MiB"], rows)
        if "erasure" in parts:
            measure_erasure(model, 2, arguments.seconds)


if __name__ == "__main__":
    main()
