"""`whyrec demo`."""

import shlex
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import whyrec

if TYPE_CHECKING:
    from whyrec.model.model import Model

DIVERSITY = 0.8


def demo(
    save: Annotated[Path | None, Option(metavar="FOLDER", help="Also keep the data and the model here.")] = None,
    web: Annotated[bool, Option("--web", help="Explore it in the web console.")] = False,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="For --web; 0 takes any free port.")] = 8000,
) -> None:
    """Try whyrec on a generated software marketplace."""
    from whyrec import sample
    from whyrec.cli.terminal import progress_bar, say

    if save:
        sample.write(save)
    tables: dict[str, dict[str, Any]] = sample.marketplace()
    say("The data is generated: every company and product is invented.", "dim", stderr=True)
    with progress_bar() as progress:
        apps = whyrec.fit(progress=progress, **tables["apps"])
        partners = whyrec.fit(progress=progress, **tables["partners"])
    if save:
        apps.save(save / "apps.whyrec")
        partners.save(save / "partners.whyrec")
    if web:
        _serve({"partners": partners, "apps": apps}, port)
        return

    _show(apps, partners)
    if save:
        say(f"Next: whyrec why {shlex.quote(str(save / 'apps.whyrec'))} backup --user acme", stderr=True)
    else:
        say("Next: `whyrec demo --save demo` keeps the files to explore, and `whyrec fit` takes your own.", stderr=True)
    say("`whyrec demo --web` opens the same data in the web console.", stderr=True)


def _serve(models: "dict[str, Model]", port: int) -> None:
    from whyrec import sample
    from whyrec.cli.terminal import say
    from whyrec.service.console.trial import serve_trial

    def announce(address: str) -> None:
        say(f"Open {address} in a browser. Ctrl+C stops it, and forgets what you did there.", stderr=True)

    with TemporaryDirectory(prefix="whyrec-sample-") as data:
        sample.write(data)
        serve_trial(models, Path(data), port, announce)


def _show(apps: "Model", partners: "Model") -> None:
    from whyrec.cli.ledgers import print_result
    from whyrec.cli.terminal import say
    from whyrec.sources.wording import listed

    say()
    say("Which apps should we offer Acme Works?", "bold underline")
    say()
    print_result(apps.recommend(user="acme", k=3), "short")
    usual = apps.recommend(user="acme", explain="score").items
    varied = apps.recommend(user="acme", explain="score", diversity=DIVERSITY)
    if fresh := [pick.title for pick in varied if pick.item not in usual]:
        say(f"For less obvious picks, --diversity {DIVERSITY} brings {listed(fresh[:3])} into the top ten.")
        say()
    say("Who can help Acme Works win a cloud security deal with a German bank?", "bold underline")
    say()
    needs = {"technology": ["cloud", "security"], "industry": ["banking"], "country": ["DE"], "size": ["250000"]}
    print_result(partners.recommend(user="acme", needs=needs, k=3), "short")
