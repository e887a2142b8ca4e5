"""What the benchmarks share: the yardstick, prepared tasks, measured processes and the printed table."""

import argparse
import hashlib
import importlib.util
import os
import platform
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from types import ModuleType

import whyrec
from whyrec.runtime.parallel import cores

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / ".benchmarks"
TASKS = ("retail", "grocery", "movies", "music", "instruments")
_YARDSTICK = Path("yardstick", "yardstick.py")
# These tasks ask about the end of each user's own history, not about one period for everyone.
_FIT_OPTIONS = {"movies": ("--holdout", "tail"), "instruments": ("--holdout", "tail")}


@dataclass(frozen=True)
class Cost:
    """What one process used, from its start to its exit."""

    seconds: float
    processor_seconds: float
    peak_bytes: int
    output: str


def parser(description: str | None) -> argparse.ArgumentParser:
    """A command line that starts with SHARED."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument(
        "shared", metavar="SHARED", type=_shared_folder, help="a folder that holds data/ and yardstick/"
    )
    return arguments


def _shared_folder(given: str) -> Path:
    folder = Path(given).resolve()
    if not (folder / _YARDSTICK).is_file() or not (folder / "data").is_dir():
        raise argparse.ArgumentTypeError(f"{given} lacks data/ or {_YARDSTICK}. Give the folder with both.")
    return folder


@cache
def yardstick(shared: Path) -> ModuleType:
    """The module that splits the data sets and scores lists."""
    spec = importlib.util.spec_from_file_location("yardstick", shared / _YARDSTICK)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def prepare(shared: Path, task: str) -> Path:
    """A folder with the task's `data/` and `truth.csv`. It is made again when the yardstick changes."""
    script = shared / _YARDSTICK
    version = hashlib.sha256(bytes(script) + script.read_bytes()).hexdigest()[:8]
    folder = CACHE / f"{task}-{version}"
    if not folder.is_dir():
        log(f"Preparing {task}")
        CACHE.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=CACHE) as scratch:
            draft = Path(scratch, task)
            # In a process of its own: on Linux a child's peak memory starts from its parent's.
            run(script, "prepare", task, draft)
            draft.rename(folder)
    return folder


def score(shared: Path, folder: Path, lists: Path) -> dict[str, float]:
    """The yardstick's measures of a CSV file of lists, for a prepared task."""
    judge = yardstick(shared)
    measures: dict[str, float] = judge.score(judge.text_csv(folder / "truth.csv"), judge.text_csv(lists))
    return measures


def run(*arguments: str | Path) -> Cost:
    """Run Python with these arguments. If it fails, stop and show what it said."""
    command = [sys.executable, *map(str, arguments)]
    with TemporaryFile() as output, TemporaryFile() as errors:
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=output, stderr=errors, cwd=ROOT) as process:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            said = errors.read().decode(errors="replace")
            raise SystemExit(f"{shlex.join(command)} exited with {process.returncode}:\n{said}")
        unit = 1 if sys.platform == "darwin" else 1024
        return Cost(
            seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit, output.read().decode(errors="replace")
        )


def run_whyrec(*arguments: str | Path) -> Cost:
    return run("-m", "whyrec", *arguments)


def fit(task: str, folder: Path, model: Path) -> Cost:
    """`whyrec fit` on a prepared task, with no settings but the holdout that suits it."""
    log(f"Fitting {task}")
    return run_whyrec("fit", folder / "data", "-o", model, *_FIT_OPTIONS.get(task, ()))


def fitted(task: str, data: Path, models: Path | None) -> "whyrec.Model":
    """The task's model in the folder `models` or, without one, a new fit."""
    if models:
        return whyrec.load(models / f"{task}.whyrec")
    with TemporaryDirectory() as scratch:
        log(f"Fitting {task}")
        run_whyrec("fit", data, "-o", path := Path(scratch, "model.whyrec"), *_FIT_OPTIONS.get(task, ()))
        return whyrec.load(path)


def place_model(shared: Path, task: str, given: Path | None, model: Path) -> None:
    """A model of the task that a benchmark may write beside: a copy of the one given, or a new fit."""
    if given:
        shutil.copyfile(given, model)
    else:
        fit(task, prepare(shared, task), model)


def log(words: str) -> None:
    print(words, file=sys.stderr, flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, then the hardware that it was measured on."""
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    print(f"\nMeasured on {hardware()}.")


def hardware() -> str:
    processor = platform.processor() or platform.machine()
    if (info := Path("/proc/cpuinfo")).is_file():
        names = (line for line in info.read_text().splitlines() if line.startswith("model name"))
        processor = next((line.partition(":")[2].strip() for line in names), processor)
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    software = f"{platform.system()}, Python {platform.python_version()}"
    return f"{cores()} cores ({processor}), {memory:.0f} GiB, {software}"
