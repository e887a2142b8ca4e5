"""`whyrec batch`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import whyrec
from whyrec.cli.query_options import Fields, ModelPath, takes_query
from whyrec.errors import DataError

if TYPE_CHECKING:
    from whyrec.result import Result


@takes_query("user", "similar_to")
def batch(
    model: ModelPath,
    query: Fields,
    output: Annotated[Path, Option("--output", "-o", help="A .csv, .tsv, .jsonl or .parquet file to write.")],
    users: Annotated[Path | None, Option(help="A table of user ids. [default: all known users]")] = None,
) -> None:
    """A list for each of many users, written to one table."""
    from whyrec.cli.terminal import note_counts, progress_bar, say
    from whyrec.model.askers_file import read_users
    from whyrec.model.export import write_lists

    if output.resolve() in (path.resolve() for path in (model, users) if path):
        raise DataError(f"{output} is also an input, and would be overwritten. Choose another name for -o.")
    fitted = whyrec.load(model)
    ids = read_users(users, fitted.engine.corpus.users) if users else fitted.users
    notes: Counter[str] = Counter()

    with progress_bar() as progress:

        def lists() -> Iterator[tuple[str, "Result"]]:
            for done, (user, result) in enumerate(fitted.batch(ids, **query)):
                progress("Writing lists", done, len(ids))
                notes.update(result.notes)
                yield user, result

        write_lists(output, lists())
    note_counts(notes)
    say(f"Wrote the lists of {len(ids):,} {'user' if len(ids) == 1 else 'users'} to {output}.", stderr=True)
