"""The files that `batch` and `accounts` read their customers from, and write their tables to."""

from collections.abc import Iterable
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING

from whyrec.cli.query_options import Fields, conditions
from whyrec.errors import DataError, QueryError

if TYPE_CHECKING:
    from whyrec.batch.calls.briefs import Briefs
    from whyrec.batch.calls.table import CallList
    from whyrec.model.model import Model

OUTPUT_HELP = "A .csv, .tsv, .xlsx, .jsonl or .parquet file to write."


def check_apart(output: Path, *inputs: Path | None) -> None:
    if output.resolve() in (path.resolve() for path in inputs if path):
        raise DataError(f"{output} is also an input, and would be overwritten. Choose another name for it.")


def check_briefs(briefs: Path | None, top: int | None) -> None:
    if top is not None and not briefs:
        raise QueryError("--briefs-top has no effect alone. Give a folder or an .html file as --briefs.")
    if briefs and not briefs.is_dir() and briefs.suffix.lower() not in ("", ".html", ".htm"):
        raise QueryError(f"Briefs are HTML, and {briefs} is not. Give a folder, or a name like briefs.html.")


def is_folder(output: Path, file_format: str | None, by: str | None) -> bool:
    from whyrec.batch.export import SUFFIXES, format_of

    if not output.is_dir() and (output.suffix.lower() in SUFFIXES or not (file_format or (by and not output.suffix))):
        format_of(output)
        if file_format:
            raise QueryError("--format is for a folder of files. Leave it out, or give -o a folder's name.")
        return False
    if not by:
        raise QueryError("A folder gets a file for each owner. Name the owner's column with --by, or give -o a file.")
    return True


def of_customers(given: Fields, model: "Model") -> Fields:
    """The options as the library takes them: conditions parsed, and a file of users read."""
    from whyrec.batch.askers_file import read_users
    from whyrec.data.formats.files import read_text_table

    where, rules = conditions(given.get("customer_where"), "--customer-where")
    fields = given | {"customer_where": where, "customer_rules": rules}
    if users := given.get("users"):
        fields["users"] = read_users(users, model.engine.corpus.users, model.report.reading)
        if "customers" not in given and read_text_table(users).width > 1:
            fields["customers"] = users
    return fields


def write(table: "CallList", output: Path, to_folder: bool, file_format: str | None) -> str:
    """Returns how it was parted, to end a sentence with."""
    from whyrec.cli.terminal import note

    if not to_folder:
        table.write(output)
    elif others := [file.name for file in table.write_each(output, file_format or "xlsx")]:
        note([f"{output} also holds tables that this run did not write, such as {', '.join(others[:5])}."])
    is_parted = bool(table.by) and (to_folder or output.suffix.lower() == ".xlsx")
    return f", a {'file' if to_folder else 'sheet'} for each {table.by}" * is_parted


def note_controls(path: Path, output: Path | None, model: "Model", listed: Iterable[object], advice: str) -> None:
    """Say so if the `listed` users include a control group. `advice` may have its {name} and its {table}."""
    from whyrec.batch.assignments import control_group, known_tables
    from whyrec.cli.terminal import note

    if not (tables := list(known_tables(path, output))):
        return
    users = model.engine.corpus.users
    places = {users.find(str(user)) for user in listed}
    found = {
        rows["experiment"][0]: (len(places & control_group(rows, users)), table)
        for table, rows in sorted(tables, key=lambda own: own[1].height)  # an experiment's longest table stands for it
    }
    note(
        f"This names {count:,} of the accounts that the experiment {name} holds back. While it runs, "
        f"{advice.format(name=quote(name), table=quote(str(table)))}."
        for name, (count, table) in found.items()
        if count
    )


def write_briefs(pages: "Briefs", path: Path) -> None:
    from whyrec.cli.terminal import note, say

    pages.write(path)
    note(pages.notes)
    if path.is_dir() and (stale := len(list(path.glob("*.html"))) - len(pages)) > 0:
        note([f"{path} also holds {stale:,} older page{'s' * (stale != 1)}, of accounts that are not among these."])
    say(f"Wrote {len(pages):,} brief{'s' * (len(pages) != 1)} to {path}.", stderr=True)
