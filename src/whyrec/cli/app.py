"""The commands, by job, in the order that `--help` lists them. Each imports the library only when it runs."""

from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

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
from whyrec.cli.mcp import mcp
from whyrec.cli.packages import bundle, sequence, team
from whyrec.cli.people import group, leaders, together
from whyrec.cli.profile import profile, similar
from whyrec.cli.questions import compare, counterfactual, what_if, why_not
from whyrec.cli.ratings import ask_about, predict
from whyrec.cli.refresh import refresh, rollback, versions
from whyrec.cli.serve import serve

JOBS: dict[str, tuple[Callable[..., None] | typer.Typer, ...]] = {
    "Start here": (demo, fit, recommend, batch, serve),
    "Check the data and the model": (inspect, init, evaluate, describe),
    "Question a list": (why, why_not, compare, what_if, counterfactual),
    "Ask in words": (chat, mcp),
    "Customers and products": (accounts, audience, similar, bundle, sequence),
    "Partners and deals": (profile, chances, team),
    "People and ratings": (together, group, leaders, predict, ask_about),
    "Run it in production": (refresh, versions, rollback, keys, effect, forget),
}


class _ByJob(TyperGroup):
    """Typer itself groups commands only in Rich's panels, which are slow to load and read brackets as markup."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for job in JOBS:
            rows = [
                (name.ljust(width), command.get_short_help_str(formatter.width - width - 4))
                for name, command in self.commands.items()
                if getattr(command, "rich_help_panel", None) == job
            ]
            with formatter.section(job):
                formatter.write_dl(rows)


app = typer.Typer(cls=_ByJob, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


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


for _job, _commands in JOBS.items():
    for _command in _commands:
        if isinstance(_command, typer.Typer):
            app.add_typer(_command, rich_help_panel=_job)
        else:
            app.command(rich_help_panel=_job)(_command)
