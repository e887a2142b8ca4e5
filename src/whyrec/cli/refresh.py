"""`whyrec refresh`, `whyrec versions` and `whyrec rollback`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import whyrec
from whyrec.cli.fit import Cluster
from whyrec.cli.query_options import AsJson, ModelPath
from whyrec.cli.stored import StoreUrl


def refresh(
    model: ModelPath,
    data: Annotated[
        Path | None, Option("--data", metavar="DATA", help="Read the data from here, now and in later refreshes.")
    ] = None,
    config: Annotated[Path | None, Option(help="Use this whyrec.toml, now and in later refreshes.")] = None,
    store: StoreUrl = None,
    cluster: Cluster = None,
    force: Annotated[bool, Option("--force", help="Refit though nothing changed; swap though a check fails.")] = False,
    replan: Annotated[bool, Option("--replan", help="Choose the settings and weights anew, as a fit does.")] = False,
    as_json: AsJson = False,
) -> None:
    """Refit a model on its latest data and feedback, if they pass the checks.

    It exits with 0 if it refreshed or nothing had changed, 2 for a mistake in the setup, 3 if the export was refused,
    4 if the new model was worse, 5 if the disk or the store failed, and 75 if another refresh is running.
    """
    from whyrec.cli.terminal import complain, note, progress_bar, say

    with whyrec.on_cluster(cluster), progress_bar() as progress:
        outcome = whyrec.refresh(model, data, config=config, store=store, force=force, replan=replan, progress=progress)
    if as_json:
        _print_json(outcome)
    elif outcome.status == "refreshed":
        say(f"Refreshed {model} in {outcome.seconds:.0f} s. {outcome.reason}", "bold")
        for line in (*outcome.changes, *(check.detail for check in outcome.checks if check.passed)):
            say(f"  {line}")
        note(f"Forced past this: {check.detail}" for check in outcome.checks if not check.passed)
    elif outcome.status == "unchanged":
        say(f"{model} stays as it is. {outcome.reason}")
    if outcome.exit_code:
        complain(f"{model} stays as it was. {outcome.reason}")
        raise Exit(outcome.exit_code)


def versions(model: ModelPath, as_json: AsJson = False) -> None:
    """List a model's kept versions, and how its last refresh ended."""
    from whyrec.cli.terminal import say
    from whyrec.service.freshness import last_refresh

    found = whyrec.versions(model)
    if as_json:
        _print_json(found)
        return
    for own in found:
        until = f", data until {own.data_until:%Y-%m-%d}" if own.data_until else ""
        made = f"{own.made_by} of {own.time:%Y-%m-%d %H:%M} UTC"
        line = f"{own.number}{' (current)' * own.current}: {made}; {own.users:,} users, {own.items:,} items{until}"
        say(line, "bold" * own.current)
        for change in own.changes:
            say(f"    {change}")
    last, is_running = last_refresh(model)
    if last:
        say(f"Last refresh, {last.time:%Y-%m-%d %H:%M} UTC: {last.status}. {last.reason}")
    if is_running:
        say("A refresh is running.")


def rollback(
    model: ModelPath,
    to: Annotated[int | None, Option(metavar="N", help="The version to restore. [default: the one before]")] = None,
    store: StoreUrl = None,
) -> None:
    """Restore an earlier version of a model, under a running service too."""
    from whyrec.cli.terminal import say

    restored = whyrec.rollback(model, to, store=store)
    say(f"{model} is now version {restored.number}, of {restored.time:%Y-%m-%d %H:%M} UTC.", "bold")


def _print_json(records: object) -> None:
    from pydantic_core import to_jsonable_python

    from whyrec.cli.terminal import print_json

    print_json(to_jsonable_python(records))
