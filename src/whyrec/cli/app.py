"""The commands, in the order that `--help` lists them. Each imports the library only when it runs."""

from typing import Annotated

import typer

from whyrec.cli.accounts import accounts
from whyrec.cli.ask import recommend, why
from whyrec.cli.audience import audience
from whyrec.cli.batch import batch
from whyrec.cli.chances import chances
from whyrec.cli.chat import chat
from whyrec.cli.demo import demo
from whyrec.cli.describe import describe
from whyrec.cli.effect import effect
from whyrec.cli.evaluate import evaluate
from whyrec.cli.fit import fit
from whyrec.cli.forget import forget
from whyrec.cli.inspect import init, inspect
from whyrec.cli.keys import keys
from whyrec.cli.packages import bundle, sequence, team
from whyrec.cli.people import group, leaders, together
from whyrec.cli.profile import profile, similar
from whyrec.cli.questions import compare, counterfactual, what_if, why_not
from whyrec.cli.ratings import ask_about, predict
from whyrec.cli.serve import serve

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"whyrec {version('whyrec')}")
        raise typer.Exit


@app.callback()
def _whyrec(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Recommendations that show their work. Start with `whyrec demo`."""


for command in (
    demo,
    inspect,
    init,
    fit,
    recommend,
    batch,
    accounts,
    audience,
    why,
    why_not,
    compare,
    what_if,
    counterfactual,
    bundle,
    team,
    sequence,
    together,
    group,
    leaders,
    predict,
    ask_about,
    chances,
    profile,
    similar,
    describe,
    evaluate,
    effect,
    chat,
    serve,
    forget,
):
    app.command()(command)
app.add_typer(keys, name="keys")
