"""`whyrec serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from whyrec.cli.query_options import Many, ModelPath, pairs
from whyrec.cli.stored import StoreUrl
from whyrec.errors import ConfigError


def serve(
    model: ModelPath,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen. Beyond loopback needs keys.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="0 takes any free port.")] = 8000,
    workers: Annotated[int, Option(metavar="N", help="Processes; one for each core is fastest.")] = 1,
    store: StoreUrl = None,
    limit: Annotated[Many, Option(metavar="NAME=N", help="Change a limit, such as k=500. Repeatable.")] = None,
    evaluation: Annotated[
        Path | None, Option(metavar="FILE.json", help="What `evaluate --json` printed, for the console's charts.")
    ] = None,
    config: Annotated[Path | None, Option(metavar="FILE.toml", help="A whyrec.toml whose experiment to run.")] = None,
) -> None:
    """Answer over HTTP and in a web console, and take feedback."""
    from whyrec.cli.terminal import say
    from whyrec.options import parse
    from whyrec.service import running

    given = {"model": model, "host": host, "port": port, "workers": workers, "store": store, "evaluation": evaluation}
    serving = parse(running.Serving, given | {"config": config, "limits": dict(pairs("--limit", limit))}, ConfigError)
    running.serve(serving, lambda address: say(f"Serving {model} at {address} (see {address}/docs).", stderr=True))
