"""`whyrec batch`."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import whyrec
from whyrec.cli import call_files
from whyrec.cli import call_options as calls
from whyrec.cli.call_files import check_apart
from whyrec.cli.fit import Cluster
from whyrec.cli.query_options import Fields, ModelPath, takes_query
from whyrec.cli.stored import current
from whyrec.errors import QueryError

if TYPE_CHECKING:
    from whyrec.batch.holdback import Holdback

OutputPath = Annotated[Path, Option("--output", "-o", help=call_files.OUTPUT_HELP)]
_HOLD_BACK = "give --experiment {name} --assignments {table}"
_OF_CUSTOMERS = (
    "users",
    "active_since",
    "top",
    "top_each",
    "no_rest",
    "rest_days",
    "purpose",
    "stock",
    "cost",
    "briefs",
)


@takes_query("user", "similar_to", "without")
def batch(
    model: ModelPath,
    query: Fields,
    output: OutputPath,
    users: Annotated[Path | None, Option(help="A table of user ids. [default: all known users]")] = None,
    requests: Annotated[Path | None, Option(help="A table with a `request` column, and one for each need.")] = None,
    customers: calls.Customers = None,
    carry: calls.Carry = None,
    by: calls.By = None,
    file_format: calls.Format = None,
    customer_where: calls.CustomerWhere = None,
    active_since: calls.ActiveSince = None,
    top: calls.Top = None,
    top_each: calls.TopEach = None,
    previous: calls.Previous = None,
    no_rest: calls.NoRest = False,
    rest_days: calls.RestDays = None,
    purpose: calls.Purpose = None,
    stock: calls.Stock = None,
    cost: calls.Cost = None,
    briefs: calls.Briefs = None,
    briefs_top: calls.BriefsTop = None,
    experiment: calls.Experiment = None,
    control: calls.Control = None,
    assignments: calls.Assignments = None,
    open_deals: calls.OpenDeals = False,
    workers: Annotated[int | None, Option(help="Processes that make lists. [default: one a core]")] = None,
    cluster: Cluster = None,
) -> None:
    """A list for each of many users, requests or open deals.

    It writes one table, or call lists by owner. If it is interrupted, run it again: it goes on from where it stopped.
    """
    check_apart(output, model, users, requests, customers, stock, *previous or ())
    call_files.check_briefs(briefs, briefs_top)
    options = {"customers": customers, "carry": carry, "by": by, "customer_where": customer_where}
    stated = options | {"active_since": active_since, "top": top, "top_each": top_each, "previous": previous}
    stated |= {"format": file_format, "no_rest": no_rest or None, "open_deals": open_deals or None, "users": users}
    stated |= {"rest_days": rest_days, "purpose": purpose, "stock": stock, "cost": cost}
    stated |= {"briefs": briefs, "briefs_top": briefs_top}
    given: Fields = {name: value for name, value in stated.items() if value is not None}
    if users and requests:
        raise QueryError("--users and --requests do not go together. Give a `user` column in the requests instead.")
    for name in given:
        if requests or (open_deals and name in _OF_CUSTOMERS):
            other = "--requests" if requests else "--open-deals"
            raise QueryError(f"--{name.replace('_', '-')} and {other} do not go together. Leave one out.")
    if (no_rest or rest_days is not None) and not previous:
        option = "--no-rest" if no_rest else "--rest-days"
        raise QueryError(f"{option} has no effect alone. Give the earlier lists as --previous.")
    if workers is not None and cluster is not None:
        raise QueryError("--workers and --cluster do not go together. A cluster has its own workers.")
    if experiment is not None and (requests or open_deals):
        raise QueryError("--experiment holds back customers, not requests or deals. Leave one of the options out.")
    held = _holdback(model, output, {"experiment": experiment, "control": control, "assignments": assignments})
    with whyrec.on_cluster(cluster):
        if given.keys() - {"users"} or (query.get("worth") and not requests):
            _write_calls(model, query, output, given | held, workers)
        else:
            _write_plain(model, query, output, users, requests, workers, held)


def _holdback(model: Path, output: Path, given: Fields) -> Fields:
    """The options of an experiment, with its table's place; or none."""
    if all(value is None for value in given.values()):
        return {}
    from whyrec.batch.assignments import beside, control_of, known_tables
    from whyrec.experiment import HoldbackQuery
    from whyrec.options import parse

    asked = parse(HoldbackQuery, given, QueryError)
    table = asked.assignments or beside(output, str(asked.experiment))
    check_apart(table, model, output)
    if asked.control is None and not table.exists():  # it may have begun in another folder
        begun = (control_of(own) for _, own in known_tables(model) if own["experiment"][0] == asked.experiment)
        given = given | {"control": next(begun, None)}
    return given | {"assignments": table}


def _tell_held(model: Path, holdback: "Holdback", table: Path) -> None:
    from whyrec.batch.assignments import known_tables, mark
    from whyrec.cli.terminal import note

    if table.exists():
        _tell(f"Held back {holdback.withheld:,} more as the control group. Keep {table} from the callers.")
        if not mark(model, table):
            note([f"{model.parent} cannot be written, so `whyrec forget` will not find {table}."])
        tables = {
            path: set(own["user"]) for path, own in known_tables(model) if own["experiment"][0] == holdback.experiment
        }
        note(
            f"{path} has accounts of this experiment that {table} lacks. To keep one table, name it as --assignments."
            for path, users in tables.items()
            if users - tables.get(table.resolve(), users)
        )


def _write_plain(
    model: Path,
    query: Fields,
    output: Path,
    users: Path | None,
    requests: Path | None,
    workers: int | None,
    held: Fields,
) -> None:
    from whyrec.batch.askers_file import read_requests, read_users
    from whyrec.batch.checkpoint import resuming
    from whyrec.batch.export import format_of
    from whyrec.batch.list_table import write_batch
    from whyrec.batch.lists import request_lists, user_lists
    from whyrec.batch.workers import Runner
    from whyrec.cli.terminal import note_counts, progress_bar, say
    from whyrec.model.model import as_query

    fitted, notes = current(model).with_workers(workers), Counter[str]()
    corpus, key = fitted.engine.corpus, "request" if requests else "user"
    askers: list[Any]
    if requests:
        askers = list(read_requests(requests, corpus, notes, fitted.report.reading).items())
    else:
        askers = read_users(users, corpus.users, fitted.report.reading) if users else fitted.users
    lists = partial(request_lists if requests else user_lists, as_query(None, query), True)
    if not (count := len(askers)):
        raise QueryError("This model knows no users. Give a file of requests with --requests.")
    format_of(output)
    holdback = None
    if held:
        from whyrec.batch.holdback import Holdback
        from whyrec.experiment import HoldbackQuery

        holdback = Holdback(fitted.engine, held["experiment"], HoldbackQuery(**held))
    with resuming(model, output, _tell) as checkpoint, progress_bar() as progress:
        runner = Runner(fitted.engine, fitted.workers, progress, checkpoint)
        notes.update(write_batch(runner, lists, askers, output, key, holdback))
    count -= holdback.withheld if holdback else 0
    note_counts(notes, "list")
    say(f"Wrote the lists of {count:,} {key}{'s' * (count != 1)} to {output}.", stderr=True)
    if holdback:
        _tell_held(model, holdback, held["assignments"])
    elif not requests:
        call_files.note_controls(model, output, fitted, askers, _HOLD_BACK)


def _write_calls(model: Path, query: Fields, output: Path, given: Fields, workers: int | None) -> None:
    from whyrec.batch.calls.previous import files_of
    from whyrec.batch.checkpoint import resuming
    from whyrec.cli.terminal import note, note_counts, progress_bar, say

    file_format, of_deals = given.pop("format", None), given.pop("open_deals", False)
    briefs, briefs_top = given.pop("briefs", None), given.pop("briefs_top", None)
    to_folder = call_files.is_folder(output, file_format, given.get("by"))
    for earlier in files_of(given.get("previous", ())):
        check_apart(output, earlier, earlier.parent)
    fitted = current(model).with_workers(workers)
    given = call_files.of_customers(given, fitted)
    if given.pop("no_rest", False):
        given["rest"] = False
    make = fitted.open_deals if of_deals else fitted.call_list
    with resuming(model, output, _tell, to_folder) as checkpoint:
        with progress_bar() as progress:
            table = make(progress=progress, checkpoint=checkpoint, **query, **given)
        parts = call_files.write(table, output, to_folder, file_format)
    note(table.notes)
    note_counts(table.list_notes, "list", most=5)
    subject = f"{table.lists:,} {'open deal' if of_deals else 'customer'}{'s' * (table.lists != 1)}"
    say(f"Wrote the lists of {subject} to {output}{parts}.", stderr=True)
    if table.holdback:
        _tell_held(model, table.holdback, given["assignments"])
    if not of_deals:
        call_files.note_controls(model, output, fitted, (row[0] for row in table.rows), _HOLD_BACK)
    if briefs:
        call_files.write_briefs(fitted.briefs(table, top=briefs_top), briefs)


def _tell(words: str) -> None:
    from whyrec.cli.terminal import say

    say(words, stderr=True)
