"""What the benchmarks share: prepared tasks, measured processes and the printed table."""

import argparse
import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import whyrec
from benchmarks import data_sets, tasks
from whyrec.runtime.parallel import cores

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / ".benchmarks"
TASKS = ("retail", "grocery", "movies", "music", "instruments")  # events that this project splits itself


@dataclass(frozen=True)
class Cost:
    """What one process used, from its start to its exit."""

    seconds: float
    processor_seconds: float
    peak_bytes: int
    output: str


def parser(description: str | None) -> argparse.ArgumentParser:
    """A command line that starts with SETS."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("sets", metavar="SETS", type=_sets_folder, help="a folder with a folder for each data set")
    return arguments


def _sets_folder(given: str) -> Path:
    if not (folder := Path(given).resolve()).is_dir():
        raise argparse.ArgumentTypeError(f"{given} is no folder. docs/results.md says what it should hold.")
    return folder / "data" if (folder / "data").is_dir() else folder


def prepare(sets: Path, task: str) -> Path:
    """A folder with the task's `data/` and `truth.csv`. It is made again when the splitting code changes."""
    code = b"".join(Path(module.__file__).read_bytes() for module in (data_sets, tasks))
    folder = CACHE / f"{task}-{hashlib.sha256(bytes(sets) + code).hexdigest()[:8]}"
    if not folder.is_dir():
        log(f"Preparing {task}")
        CACHE.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=CACHE) as scratch:
            draft = Path(scratch, task)
            # In a process of its own: on Linux a child's peak memory starts from its parent's.
            run("-m", "benchmarks.tasks", sets, task, draft)
            draft.rename(folder)
    return folder


def run(*arguments: object) -> Cost:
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


def run_whyrec(*arguments: object) -> Cost:
    return run("-m", "whyrec", *arguments)


def fit(task: str, folder: Path, model: Path) -> Cost:
    """`whyrec fit` on a prepared task, with no settings but the holdout that suits it."""
    log(f"Fitting {task}")
    return run_whyrec("fit", folder / "data", "-o", model, *tasks.TASKS[task].fit_flags)


def fitted(task: str, data: Path, models: Path | None) -> "whyrec.Model":
    """The task's model in the folder `models` or, without one, a new fit."""
    if models:
        return whyrec.load(models / f"{task}.whyrec")
    with TemporaryDirectory() as scratch:
        log(f"Fitting {task}")
        flags = tasks.TASKS[task].fit_flags if task in tasks.TASKS else ()
        run_whyrec("fit", data, "-o", path := Path(scratch, "model.whyrec"), *flags)
        return whyrec.load(path)


def place_model(sets: Path, task: str, given: Path | None, model: Path) -> None:
    """A model of the task that a benchmark may write beside: a copy of the one given, or a new fit."""
    if given:
        shutil.copyfile(given, model)
    else:
        fit(task, prepare(sets, task), model)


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
