"""`whyrec inspect` and `whyrec init`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

import whyrec
from whyrec.cli.fit import Columns, ConfigPath, DataPath, DateOrder, Decimal, settled


def inspect(
    data: DataPath,
    config: ConfigPath = None,
    column: Columns = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show how data is read, without a fit."""
    from whyrec.cli.findings import print_findings
    from whyrec.cli.terminal import print_json

    found = whyrec.inspect(data, config=config, **settled(column, date_order, decimal))
    if as_json:
        print_json(found.to_dict())
    else:
        print_findings(found)
    if found.problem:
        raise whyrec.DataError(found.problem)


def init(
    data: DataPath,
    config: ConfigPath = None,
    column: Columns = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="PLACE", help="A .toml file or a folder. By default, the data's.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace the config if it exists.")] = False,
) -> None:
    """Write a commented whyrec.toml, and propose aliases."""
    from whyrec.cli.terminal import note, say

    written = whyrec.init(data, config=config, **settled(column, date_order, decimal), output=output, force=force)
    found = written.inspection
    say(f"Wrote {written.config}.")
    if written.aliases:
        others = sum(len(group.spellings) - 1 for group in found.duplicates)
        say(f"Wrote {written.aliases}: {others:,} spelling{'s' * (others != 1)} to merge.")
        say("Nothing in it is merged until you have checked it and turned on `aliases` in the config.")
    if written.variables:
        say(f"No password was copied. Put the database's URL in the environment: {', '.join(written.variables)}.")
    tables = data.parent if data.suffix.lower() == ".toml" else data
    given = [str(tables), *([] if output is None else ["--config", str(written.config)])]
    if found.problem:
        note([f"The reading stopped, so the config is unfinished. {found.problem}"])
        say(f"Edit it, then try: {shlex.join(['whyrec', 'inspect', *given])}", "bold")
    else:
        say(f"Try: {shlex.join(['whyrec', 'fit', *given, '-o', 'model.whyrec'])}", "bold")
