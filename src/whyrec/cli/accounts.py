"""`whyrec accounts`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from whyrec.cli import call_files
from whyrec.cli import call_options as calls
from whyrec.cli.query_options import AsJson, Fields, Many, ModelPath
from whyrec.cli.stored import current
from whyrec.errors import QueryError

if TYPE_CHECKING:
    from whyrec.batch.calls.accounts import Accounts

PRINTED = 20
_STATES = "Only new, growing, steady, slipping or lapsed accounts. Repeatable."


def accounts(
    model: ModelPath,
    output: Annotated[Path | None, Option("--output", "-o", help=call_files.OUTPUT_HELP)] = None,
    days: Annotated[int, Option(metavar="N", help="A lapse is this many days without an order.")] = 90,
    state: Annotated[Many, Option("--state", metavar="STATE", help=_STATES)] = None,
    users: Annotated[Path | None, Option(help="A table of user ids. [default: all known users]")] = None,
    customers: calls.Customers = None,
    carry: calls.Carry = None,
    by: calls.By = None,
    file_format: calls.Format = None,
    customer_where: calls.CustomerWhere = None,
    active_since: calls.ActiveSince = None,
    top: calls.Top = None,
    top_each: calls.TopEach = None,
    briefs: calls.Briefs = None,
    briefs_top: calls.BriefsTop = None,
    stock: calls.Stock = None,
    assignments: Annotated[
        Path | None, Option(metavar="FILE", help="An experiment's table. Its control group is left out.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Which customers are slipping away, and what is at stake."""
    from whyrec.cli.terminal import note, print_json, say

    call_files.check_briefs(briefs, briefs_top)
    if stock and not briefs:
        raise QueryError("--stock is for the pitches in briefs. Give --briefs too, or leave it out.")
    if file_format and not output:
        raise QueryError("--format is for a folder of files. Give -o a folder's name.")
    for written in filter(None, (output, briefs)):
        call_files.check_apart(written, model, users, customers, stock, assignments)
    to_folder = output is not None and call_files.is_folder(output, file_format, by)
    stated: Fields = {"customers": customers, "carry": carry, "by": by, "customer_where": customer_where}
    stated |= {"users": users, "active_since": active_since, "top": top, "top_each": top_each, "state": state}
    stated |= {"assignments": assignments}
    fitted = current(model)
    given = call_files.of_customers({name: own for name, own in stated.items() if own is not None}, fitted)
    table = fitted.accounts(days=days, **given)
    pages = None if briefs is None else fitted.with_workers().briefs(table, top=briefs_top, stock=stock)
    if as_json:
        print_json(table.to_dict())
    elif not (output or briefs):
        _print(table)
    note(table.notes)
    call_files.note_controls(model, output, fitted, (row[0] for row in table.rows), "give --assignments {table}")
    if output:
        parts = call_files.write(table, output, to_folder, file_format)
        say(f"Wrote {table.lists:,} account{'s' * (table.lists != 1)} to {output}{parts}.", stderr=True)
    if briefs and pages is not None:
        call_files.write_briefs(pages, briefs)


def _print(table: "Accounts") -> None:
    from whyrec.cli.terminal import say

    rows = [own[0] for own in table.by_user().values()]
    for row in rows[:PRINTED]:
        figures = [row["state"] or "no orders"]
        figures += [f"{name} {row[name]}" for name in table.carried if row[name]]
        if row["lapse_chance"] is not None:
            figures.append(f"{row['lapse_chance']:.0%} chance of no order in {table.days:,} days")
        if row.get("value_at_stake") is not None:
            figures.append(f"{row['value_at_stake']:,.0f} at stake")
        name = f" {row['name']}" if row.get("name") else ""
        say(f"{row['user']}{name}: {', '.join(figures)}", "bold")
        say(f"  {row['reason']}.")
        if row["stopped_buying"]:
            say(f"  Stopped buying: {row['stopped_buying']}")
    if len(rows) > PRINTED:
        say(f"These are the first {PRINTED} of {len(rows):,} accounts. Write them all with -o accounts.xlsx.")
