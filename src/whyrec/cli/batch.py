"""`whyrec batch`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import whyrec
from whyrec.cli.query_options import Fields, ModelPath, takes_query
from whyrec.errors import DataError, QueryError

if TYPE_CHECKING:
    from whyrec.result import Result

OutputPath = Annotated[Path, Option("--output", "-o", help="A .csv, .tsv, .xlsx, .jsonl or .parquet file to write.")]


def check_apart(output: Path, *inputs: Path | None) -> None:
    if output.resolve() in (path.resolve() for path in inputs if path):
        raise DataError(f"{output} is also an input, and would be overwritten. Choose another name for -o.")


@takes_query("user", "similar_to", "without")
def batch(
    model: ModelPath,
    query: Fields,
    output: OutputPath,
    users: Annotated[Path | None, Option(help="A table of user ids. [default: all known users]")] = None,
    requests: Annotated[Path | None, Option(help="A table with a `request` column, and one for each need.")] = None,
) -> None:
    """A list for each of many users or requests, written to one table."""
    from whyrec.cli.terminal import note_counts, progress_bar, say
    from whyrec.model.askers_file import read_requests, read_users
    from whyrec.model.export import write_lists

    check_apart(output, model, users, requests)
    if users and requests:
        raise QueryError("--users and --requests do not go together. Give a `user` column in the requests instead.")
    fitted = whyrec.load(model)
    corpus, key = fitted.engine.corpus, "request" if requests else "user"
    notes: Counter[str] = Counter()
    if requests:
        asked = read_requests(requests, corpus, notes)
        count, answers = len(asked), fitted.answer(asked, **query)
    else:
        ids = read_users(users, corpus.users) if users else fitted.users
        count, answers = len(ids), fitted.batch(ids, **query)
    if not count:
        raise QueryError("This model knows no users. Give a file of requests with --requests.")

    with progress_bar() as progress:

        def lists() -> Iterator[tuple[str, "Result"]]:
            for done, (asker, result) in enumerate(answers):
                progress("Writing lists", done, count)
                notes.update(result.notes)
                yield asker, result

        write_lists(output, lists(), key)
    note_counts(notes, "list")
    say(f"Wrote the lists of {count:,} {key}{'s' * (count != 1)} to {output}.", stderr=True)
