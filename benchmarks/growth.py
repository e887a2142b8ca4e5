"""How the default fit and a request grow with the data, on generated events, beside implicit's ALS."""

import argparse
import hashlib
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil  # type: ignore[import-untyped]

from benchmarks import common

SIZES = (1_000_000, 10_000_000, 50_000_000)
FEWEST_EVENTS = 50_000
BATCH_USERS = 20_000  # at most; the other batch has a tenth as many
Row = tuple[str, ...]


@dataclass(frozen=True)
class Measures:
    events: int
    fit: common.Cost
    file_bytes: int
    asking: dict[str, float]  # see `growth_asking`
    peer: common.Cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=_count, nargs="+", default=SIZES, metavar="N", help="default: 1M 10M 50M")
    sizes = sorted(set(parser.parse_args().events))
    if not find_spec("implicit"):
        parser.error("implicit is not installed. Run: .venv/bin/pip install -c constraints.txt implicit")

    measured, batches = [], list[Row]()
    for events in sizes:
        folder = _generated(events)
        with TemporaryDirectory(dir=common.CACHE) as scratch:  # not in /tmp, which may lie in memory
            model = Path(scratch, "model.whyrec")
            measured.append(_measure(events, folder, model))
            batches = batches or list(_batches(model))
    common.print_table(("events", *(f"{events:,}" for events in sizes)), _rows(measured))
    print()
    common.print_table((f"`whyrec batch` at {sizes[0]:,} events", "file", "peak memory, less mapped files"), batches)


def _count(given: str) -> int:
    with suppress(ValueError, OverflowError):
        if (count := int(float(given.upper().replace("K", "e3").replace("M", "e6")))) >= FEWEST_EVENTS:
            return count
    raise argparse.ArgumentTypeError(f"{given} is no count of {FEWEST_EVENTS:,} or more. Write it like 500K or 10M.")


def _generated(events: int) -> Path:
    """It is made again when the generator changes."""
    version = hashlib.sha256(Path(__file__).with_name("growth_data.py").read_bytes()).hexdigest()[:8]
    folder = common.CACHE / f"growth-{events}-{version}"
    if not folder.is_dir():
        common.log(f"Generating {events:,} events")
        common.CACHE.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=common.CACHE) as scratch:
            common.run("-m", "benchmarks.growth_data", str(events), Path(scratch, "data"))
            Path(scratch, "data").rename(folder)
    return folder


def _measure(events: int, folder: Path, model: Path) -> Measures:
    common.log(f"Fitting {events:,} events")
    fit = common.run_whyrec("fit", folder, "-o", model)
    common.log(f"Fitted in {fit.seconds:.0f} s and {fit.peak_bytes / 1e9:.1f} GB. Asking, then fitting implicit's ALS")
    asking = json.loads(common.run("-m", "benchmarks.growth_asking", model).output)
    peer = common.run("-m", "benchmarks.implicit_als", folder / "events.parquet")
    return Measures(events, fit, model.stat().st_size, asking, peer)


def _rows(measured: Sequence[Measures]) -> Iterator[Row]:
    def row(name: str, form: str, figure: Callable[[Measures], float], growth: bool = False) -> Row:
        cells = [form.format(figure(one)) for one in measured]
        for at, (smaller, larger) in enumerate(pairwise(measured) if growth else (), 1):
            cells[at] += f" (× {figure(larger) / figure(smaller):.1f})"
        return name, *cells

    yield row("users", "{:,}", lambda one: one.asking["users"], growth=True)
    yield row("items", "{:,}", lambda one: one.asking["items"])
    yield row("pairs of user and item", "{:,}", lambda one: one.asking["pairs"], growth=True)
    yield row("`whyrec fit`, wall time", "{:.1f} s", lambda one: one.fit.seconds, growth=True)
    yield row("`whyrec fit`, processor time", "{:.1f} s", lambda one: one.fit.processor_seconds, growth=True)
    yield row("`whyrec fit`, peak memory", "{:.2f} GB", lambda one: one.fit.peak_bytes / 1e9, growth=True)
    yield row("implicit's ALS, fit call alone", "{:.1f} s", lambda one: float(one.peer.output), growth=True)
    yield row("`whyrec fit` ÷ implicit's fit call", "{:.1f}", lambda one: one.fit.seconds / float(one.peer.output))
    yield row("model file", "{:,.0f} MB", lambda one: one.file_bytes / 1e6)
    yield row("loading it", "{:.0f} ms", lambda one: one.asking["load"] * 1e3)
    yield row("the first explained top 10", "{:.1f} ms", lambda one: one.asking["first"] * 1e3)
    yield row("an explained top 10, median", "{:.1f} ms", lambda one: one.asking["median"] * 1e3, growth=True)
    yield row("an explained top 10, 95th percentile", "{:.1f} ms", lambda one: one.asking["p95"] * 1e3)
    yield row("a second process: its own memory (USS)", "{:,.0f} MB", lambda one: one.asking["uss"] / 1e6)
    yield row("a second process: its share of all (PSS)", "{:,.0f} MB", lambda one: one.asking["pss"] / 1e6)


def _batches(model: Path) -> Iterator[Row]:
    from whyrec import load

    users, listed, output = load(model).users[:BATCH_USERS], model.with_name("users.csv"), model.with_name("lists.csv")
    for count in (len(users) // 10, len(users)):
        common.log(f"Writing the lists of {count:,} users")
        listed.write_text("\n".join(["user", *users[:count]]))
        peak = _peak_unmapped("batch", model, "--users", listed, "-o", output)
        yield f"{count:,} users", f"{output.stat().st_size / 1e6:.0f} MB", f"{peak / 1e6:.0f} MB"


def _peak_unmapped(*arguments: str | Path) -> int:
    """Of the command's largest process. Its peak RSS would also count whatever it read of the mapped model."""
    command, peak = [sys.executable, "-m", "whyrec", *map(str, arguments)], 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                used = [one.memory_info() for one in (process, *process.children(recursive=True))]
                peak = max(peak, *(memory.rss - memory.shared for memory in used))
            time.sleep(0.05)
    if process.returncode:
        raise SystemExit(f"{' '.join(command)} exited with {process.returncode}.")
    return peak


if __name__ == "__main__":
    main()
