"""`whyrec effect`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import whyrec
from whyrec.cli.evaluate import print_table
from whyrec.cli.fit import Columns, ConfigPath, DateOrder, Decimal, settled
from whyrec.cli.query_options import AsJson
from whyrec.errors import QueryError

if TYPE_CHECKING:
    from whyrec.lifecycle.planning import EffectPlan
    from whyrec.lifecycle.report import Effect


def effect(
    assignments: Annotated[
        str, Argument(metavar="ASSIGNMENTS", help="A table with user, group and time; or a store, or its model.")
    ],
    data: Annotated[Path | None, Argument(metavar="DATA", help="A later export, as `fit` takes it.")] = None,
    days: Annotated[
        int | None, Option(metavar="N", help="Count this many days of each account. [default: to the export's end]")
    ] = None,
    weeks: Annotated[
        int | None, Option(metavar="N", min=1, help="The same, in weeks. [default with --plan: 4]")
    ] = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Also write a page to forward.")] = None,
    experiment: Annotated[str | None, Option(metavar="NAME", help="Which one, if there are several.")] = None,
    control: Annotated[
        float | None, Option(metavar="SHARE", help="The share planned for control. [default with --plan: 0.1]")
    ] = None,
    plan: Annotated[bool, Option("--plan", help="From DATA alone, say what effect could be detected.")] = False,
    users: Annotated[Path | None, Option(metavar="FILE", help="With --plan: a call list or a table of ids.")] = None,
    top: Annotated[int | None, Option(metavar="N", help="With --plan: the N accounts that spent most.")] = None,
    cost: Annotated[str | None, Option(metavar="COLUMN", help="Of costs or margins. [default: by its name]")] = None,
    config: ConfigPath = None,
    column: Columns = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    as_json: AsJson = False,
) -> None:
    """What the lists earned, against a control group.

    Before an experiment, `whyrec effect --plan DATA` says what it could detect.
    """
    from whyrec.cli.terminal import print_json, say
    from whyrec.evaluation.page import check_target

    if days is not None and weeks is not None:
        raise QueryError("--days and --weeks say the same thing. Leave one out.")
    shared: dict[str, Any] = {"days": 7 * weeks if weeks else days, "control": control, "config": config}
    shared |= {"cost": cost} | settled(column, date_order, decimal)
    found: Effect | EffectPlan
    if plan:
        if data or report or experiment:
            raise QueryError("--plan takes the export alone, with no assignments, --report or --experiment.")
        found = whyrec.plan_effect(assignments, listed=users, top=top, **shared)
    else:
        if data is None:
            raise QueryError("Give the assignments and then a later export, or --plan and an export.")
        if users or top is not None:
            raise QueryError("--users and --top are for --plan. An effect is measured on everyone who was assigned.")
        if report:
            check_target(report)
        found = measured = whyrec.effect(assignments, data, experiment=experiment, **shared)
        if report:
            measured.write_report(report)
    if as_json:
        print_json(found.to_dict())
    else:
        _print(found)
    if report:
        say(f"Wrote the report to {report}.", stderr=True)


def _print(found: "Effect | EffectPlan") -> None:
    from whyrec.cli.terminal import note, say

    say(found.headline, "bold")
    for sentence in found.details:
        say(sentence)
    for table in found.tables:
        print_table(table)
    note(found.notes)
