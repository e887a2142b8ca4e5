"""`whyrec fit`."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import whyrec
from whyrec.cli.stored import StoreUrl

DataPath = Annotated[Path, Argument(metavar="DATA", help="A folder of tables, one events file, or a whyrec.toml.")]
ConfigPath = Annotated[Path | None, Option(help="A whyrec.toml that is not in the data's folder.")]
Holdout = Annotated[
    Literal["time", "tail"] | None, Option(help="Learn weights on the latest events, or on each user's latest.")
]
Sources = Annotated[str | None, Option(metavar="A,B", help="Fit only these sources. Add one as in default,relevance.")]
Dae = Annotated[str | None, Option(metavar="SCORER", help="Train DAE models: against blend or a source, or joint.")]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Do the heavy steps on a Dask cluster, as in tcp://HOST:8786.")
]


def source_names(sources: str | None) -> list[str] | None:
    return None if sources is None else [name.strip() for name in sources.split(",") if name.strip()]


def fit(
    data: DataPath,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    config: ConfigPath = None,
    holdout: Holdout = None,
    sources: Sources = None,
    dae: Dae = None,
    store: StoreUrl = None,
    cluster: Cluster = None,
    force: Annotated[bool, Option("--force", help="Replace MODEL even if its data seems to be cut short.")] = False,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Also print every note, weight and setting.")] = False,
) -> None:
    """Learn a model from data. The service's feedback counts too, if there is any."""
    from whyrec.cli.account import print_summary
    from whyrec.cli.terminal import progress_bar, say
    from whyrec.service.refitting import refit

    with whyrec.on_cluster(cluster), progress_bar() as progress:
        names = source_names(sources)
        model = refit(
            data, output, store, force=force, config=config, holdout=holdout, sources=names, dae=dae, progress=progress
        )
    print_summary(model, verbose)
    deals = model.engine.corpus.deals.attributes
    needs = [f"--need={name}={value}" for name in deals.fields for value in deals.exact(0, name)[:1]]
    example = ["whyrec", "recommend", str(output), *(needs[:2] or [f"--user={user}" for user in model.users[:1]])]
    say(f"Saved {output}. Try: {shlex.join(example)}", "bold")
