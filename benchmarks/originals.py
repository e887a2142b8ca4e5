"""Fit every public set of events or deals from its original files, with its config in `configs/`."""

from pathlib import Path

import whyrec
from benchmarks import common

CONFIGS = Path(__file__).with_name("configs")
SETS = (
    "amazon-musical-instruments",
    "caltrans-bids",
    "complete-journey",
    "crm-sales",
    "lastfm-2k",
    "mdot-bids",
    "movielens-small",
    "msweb",
    "online-retail",
    "speed-dating",
)
HEADER = ("data set", "lines of config", "rows kept", "users", "items", "sources fitted", "picks", "aliases proposed")


def measure(sets: Path, name: str, sources: list[str] | None) -> list[object]:
    common.log(f"Fitting {name}")
    folder, config = sets / name, CONFIGS / f"{name}.toml"
    lines = [line for line in config.read_text().splitlines() if line and not line.startswith("#")]
    proposed = sum(len(group.spellings) - 1 for group in whyrec.inspect(folder, config=config).duplicates)
    model = whyrec.fit(folder, config=config, sources=sources)
    table = next(table for table in model.report.reading.tables if table.table in ("events", "deals"))
    picks = model.recommend(user=model.users[0]) if table.table == "events" else model.recommend()
    counts = (len(model.users), len(model.items), len(model.engine.sources), len(picks), proposed)
    return [f"`{name}`", len(lines), f"{table.rows_kept:,} of {table.rows_read:,}", *(f"{n:,}" for n in counts)]


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--set", action="append", choices=SETS, help="repeatable; default: all")
    parser.add_argument("--sources", type=lambda names: names.split(","), help="as for `whyrec fit`")
    given = parser.parse_args()
    common.print_table(HEADER, [measure(given.sets, name, given.sources) for name in given.set or SETS])


if __name__ == "__main__":
    main()
