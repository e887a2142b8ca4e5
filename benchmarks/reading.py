"""Time and memory to read a large CSV file of events, beside a bare `polars.read_csv`."""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.common import log, print_table, run
from whyrec.data.config import DataConfig, TableConfig
from whyrec.data.formats.files import read_file
from whyrec.data.read import read

READERS = {
    "`polars.read_csv`": pl.read_csv,
    "file to table": lambda path: read_file(path, TableConfig()).frame,
    "file to checked, typed and sorted events": lambda path: read(path, DataConfig()).events,
}


def write_events(path: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    seconds = np.sort(random.integers(1_700_000_000, 1_760_000_000, rows))
    pl.DataFrame(
        {
            "user": random.integers(0, max(rows // 50, 1), rows),
            "item": "SKU-" + pl.Series(random.integers(0, 20_000, rows)).cast(pl.String),
            "time": pl.from_epoch(pl.Series(seconds)),
            "quantity": random.integers(1, 10, rows),
            "price": random.integers(100, 10_000, rows) / 100,
        }
    ).write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S")


def measure(rows: int, repeats: int) -> list[list[object]]:
    """Each step has a process of its own, so that peak memory is its own."""
    table = []
    with TemporaryDirectory() as folder:
        path = Path(folder, "events.csv")
        log(f"Reading {rows:,} rows")
        command = ("-m", "benchmarks.reading", "--rows", str(rows), "--file", path)
        run(*command)
        costs = {name: [run(*command, "--reader", name) for _ in range(repeats)] for name in READERS}
        seconds = {
            name: np.min([np.array(cost.output.split(), float) for cost in costs[name]], axis=0) for name in READERS
        }
        for name, runs in costs.items():
            ratios = [f"{ratio:.1f}" for ratio in seconds[name] / seconds["`polars.read_csv`"]]
            peak = min(cost.peak_bytes for cost in runs) / 2**20
            size = path.stat().st_size / 2**20
            table.append([f"{rows:,}", f"{size:,.0f}", name, f"{seconds[name][0]:.2f}", *ratios, f"{peak:,.0f}"])
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--repeats", type=int, default=2, help="the best run counts")
    parser.add_argument("--file", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--reader", choices=READERS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.reader:
        started, used = time.perf_counter(), time.process_time()
        frame = READERS[arguments.reader](arguments.file)
        print(time.perf_counter() - started, time.process_time() - used)
        assert len(frame) == arguments.rows[0]
    elif arguments.file:
        write_events(arguments.file, arguments.rows[0])
    else:
        header = ["rows", "file MiB", "step", "seconds", "× Polars", "× its CPU time", "peak MiB"]
        print_table(header, [row for rows in arguments.rows for row in measure(rows, arguments.repeats)])


if __name__ == "__main__":
    main()
