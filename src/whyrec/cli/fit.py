"""`whyrec fit`."""

import shlex
from pathlib import Path
from typing import Annotated, Any, Literal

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
TextModel = Annotated[
    str | None, Option(metavar="ID|FOLDER", help="Read what texts mean with this model, as Xenova/all-MiniLM-L6-v2.")
]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Do the heavy steps on a Dask cluster, as in tcp://HOST:8786.")
]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="ROLE=NAME", help="Say which column is which, as in item=SKU or users.title=Firm."),
]
DateOrder = Annotated[
    Literal["day-first", "month-first", "year-first"] | None, Option(help="How to read dates such as 03/04/2026.")
]
Decimal = Annotated[Literal[".", ","] | None, Option(help="The decimal mark in numbers such as 1,200.")]


def settled(flags: list[str] | None, date_order: str | None, decimal: str | None) -> dict[str, Any]:
    """As settings. A role given twice has both columns; one given with no name has none."""
    columns: dict[str, list[str]] = {}
    for flag in flags or ():
        role, equals, name = flag.partition("=")
        if not equals:
            raise whyrec.ConfigError(f"--column takes a role and a column, as in item={flag}.")
        columns.setdefault(role.strip(), []).extend([name] if name else [])
    return {"columns": columns or None, "date_order": date_order, "decimal": decimal}


def source_names(sources: str | None) -> list[str] | None:
    return None if sources is None else [name.strip() for name in sources.split(",") if name.strip()]


def fit(
    data: DataPath,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    config: ConfigPath = None,
    column: Columns = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    holdout: Holdout = None,
    sources: Sources = None,
    dae: Dae = None,
    text_model: TextModel = None,
    store: StoreUrl = None,
    cluster: Cluster = None,
    force: Annotated[bool, Option("--force", help="Replace MODEL even if its data seems to be cut short.")] = False,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Also print every note, weight and setting.")] = False,
) -> None:
    """Learn a model from data. The service's feedback counts too, if there is any."""
    from whyrec.cli.account import print_summary
    from whyrec.cli.terminal import progress_bar, say
    from whyrec.model.model import warm_up
    from whyrec.service.refitting import refit

    with whyrec.on_cluster(cluster), progress_bar() as progress:
        given = {"holdout": holdout, "sources": source_names(sources), "dae": dae, "text_model": text_model}
        given |= settled(column, date_order, decimal)
        model = refit(data, output, store, force=force, config=config, progress=progress, **given)
        warm_up(model)
    print_summary(model, verbose)
    deals = model.engine.corpus.deals.attributes
    needs = [f"--need={name}={value}" for name in deals.fields for value in deals.exact(0, name)[:1]]
    example = ["whyrec", "recommend", str(output), *(needs[:2] or [f"--user={user}" for user in model.users[:1]])]
    say(f"Saved {output}. Try: {shlex.join(example)}", "bold")
