"""`whyrec serve`."""

import gc
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from whyrec.cli.query_options import Many, pairs
from whyrec.cli.stored import StoreUrl
from whyrec.errors import ConfigError

USUAL_MODEL = Path("model.whyrec")
_MODEL = f"A file that `whyrec fit` wrote. [default: {USUAL_MODEL}, which the console makes from a dropped export]"


def serve(
    model: Annotated[Path | None, Argument(metavar="[MODEL]", help=_MODEL)] = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen. Beyond loopback needs keys.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="0 takes any free port.")] = 8000,
    workers: Annotated[int, Option(metavar="N", help="Processes; one for each core is fastest.")] = 1,
    store: StoreUrl = None,
    limit: Annotated[Many, Option(metavar="NAME=N", help="Change a limit, such as k=500. Repeatable.")] = None,
    evaluation: Annotated[
        Path | None, Option(metavar="FILE.json", help="What `evaluate --json` printed, for the console's charts.")
    ] = None,
    config: Annotated[Path | None, Option(metavar="FILE.toml", help="A whyrec.toml whose experiment to run.")] = None,
    refresh: Annotated[
        str | None, Option(metavar="PERIOD", help="Run `whyrec refresh` this often, as in 30m, 6h or 1d.")
    ] = None,
) -> None:
    """Answer over HTTP and in a web console, and take feedback."""
    from whyrec.cli.terminal import say
    from whyrec.options import parse

    gc.disable()  # imports make no garbage, and looking through them takes a tenth of a second each time
    from whyrec.service import running

    gc.enable()

    path = model or USUAL_MODEL
    given = {"model": path, "host": host, "port": port, "workers": workers, "store": store, "evaluation": evaluation}
    given |= {"config": config, "refresh": refresh}
    serving = parse(running.Serving, given | {"limits": dict(pairs("--limit", limit))}, ConfigError)

    def announce(address: str) -> None:
        say(f"Serving {path} at {address} (see {address}/docs).", stderr=True)

    def invite(address: str) -> None:
        say(f"There is no {path} here yet. Open {address} in a browser, and drop your export on the page.", stderr=True)

    if model or path.exists():
        running.serve(serving, announce)
    else:
        running.serve_from_upload(serving, invite, announce)
