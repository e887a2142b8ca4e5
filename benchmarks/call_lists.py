"""Time for all customers' call lists on online-retail, and for the open deals of crm-sales."""

from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.common import ROOT, log, parser, print_table, run, run_whyrec

CALLS = ("--worth", "--offer", "both", "--by", "Country")
UNIT = "import sys, polars; polars.read_csv(sys.argv[1], infer_schema=False, encoding='utf8-lossy')"


def fitted(shared: Path, name: str, folder: Path) -> Path:
    model = folder / f"{name}.whyrec"
    if not model.exists():
        log(f"Fitting {name}")
        config = ROOT / "benchmarks" / "configs" / f"{name}.toml"
        run_whyrec("fit", shared / "data" / name, "--config", config, "-o", model)
    return model


def size_of(path: Path) -> tuple[int, int]:
    """Lists and rows."""
    sheets = pl.read_excel(path, sheet_id=0, infer_schema_length=0) if path.suffix == ".xlsx" else {}
    table = pl.concat(sheets.values()) if sheets else pl.read_csv(path, infer_schema=False)
    return table.to_series().n_unique(), len(table)


def measure(shared: Path, models: Path, folder: Path, repeats: int) -> list[list[object]]:
    retail, crm = fitted(shared, "online-retail", models), fitted(shared, "crm-sales", models)
    export = shared / "data" / "online-retail" / "online-retail.csv.gz"
    last_week = ("--previous", folder / "calls.xlsx")
    runs: dict[str, tuple[str, tuple[str | Path, ...]]] = {
        "plain lists, CSV": ("plain.csv", (retail,)),
        "call lists, a sheet for each country": ("calls.xlsx", (retail, *CALLS)),
        "the same with `--previous`": ("next.xlsx", (retail, *CALLS, *last_week)),
        "the same with `--top 200`": ("top.xlsx", (retail, *CALLS, "--top", "200")),
        "open deals, 3 agents each": ("deals.xlsx", (crm, "--open-deals", "-k", "3")),
    }
    unit = min(run("-c", UNIT, export).seconds for _ in range(3))
    table: list[list[object]] = [["unit: Polars reads the export", "", "", f"{unit:.1f}", "1", ""]]
    for name, (output, options) in runs.items():
        log(name)
        costs = [run_whyrec("batch", *options, "-o", folder / output) for _ in range(repeats)]
        cost = min(costs, key=lambda cost: cost.seconds)
        sizes = [f"{count:,}" for count in size_of(folder / output)]
        table.append([name, *sizes, f"{cost.seconds:.1f}", f"{cost.seconds / unit:.0f}", cost.peak_bytes // 2**20])
    return table


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--repeats", type=int, default=2, help="the best run counts")
    arguments.add_argument("--models", type=Path, help="a folder that keeps the fitted models between runs")
    given = arguments.parse_args()
    with TemporaryDirectory() as folder:
        table = measure(given.shared, (given.models or Path(folder)).resolve(), Path(folder), given.repeats)
    print_table(["run", "lists", "rows", "seconds", "× unit", "peak MiB"], table)


if __name__ == "__main__":
    main()
