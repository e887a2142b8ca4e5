"""`whyrec chances`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument

from whyrec.cli.batch import OutputPath
from whyrec.cli.call_files import check_apart
from whyrec.cli.query_options import ModelPath
from whyrec.cli.stored import current


def chances(
    model: ModelPath,
    deals: Annotated[Path, Argument(metavar="DEALS", help="A table with a partner and a deal's fields in each row.")],
    output: OutputPath,
) -> None:
    """The chance that each row's partner wins its deal. Rows of one deal are rivals."""
    from whyrec.batch.askers_file import read_bids
    from whyrec.batch.bids import chances_of
    from whyrec.batch.export import write_table
    from whyrec.cli.terminal import note, note_counts, progress_bar, say

    check_apart(output, model, deals)
    fitted = current(model)
    table, bids, unused = read_bids(deals, fitted.engine.corpus, fitted.report.reading)
    table = table.drop("win_chance", "baseline", strict=False)
    notes: Counter[str] = Counter()
    with progress_bar() as progress:

        def rows() -> Iterator[tuple[object, ...]]:
            for done, (row, chance) in enumerate(zip(table.iter_rows(), chances_of(fitted.engine, bids), strict=True)):
                progress("Scoring deals", done, len(bids))
                notes.update(chance.notes)
                yield (*row, chance.chance, chance.baseline)

        write_table(output, dict.fromkeys(table.columns, str) | {"win_chance": float, "baseline": float}, rows())
    note([f"Copied, and not used: {', '.join(unused)}."] * bool(unused))
    note_counts(notes, "row")
    say(f"Wrote the chances of {len(bids):,} rows to {output}.", stderr=True)
