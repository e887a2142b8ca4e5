"""`whyrec keys`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from whyrec.cli.query_options import AsJson, Many, ModelPath
from whyrec.cli.stored import StoreUrl

if TYPE_CHECKING:
    from whyrec.service.store import Store

keys = Typer(name="keys", help="Add, list and revoke the service's keys.", no_args_is_help=True, rich_markup_mode=None)


@keys.command()
def add(
    model: ModelPath,
    scope: Annotated[Many, Option(metavar="NAME", help="read, write or admin. Repeatable. [default: read]")] = None,
    user: Annotated[str | None, Option(metavar="ID", help="The one user that the key may see and act as.")] = None,
    name: Annotated[str | None, Option(metavar="TEXT", help="What the key is for.")] = None,
    store: StoreUrl = None,
) -> None:
    """Make a key, and print its secret."""
    import whyrec
    from whyrec.cli.terminal import note, say
    from whyrec.live.checking import spelled
    from whyrec.service.store import Store
    from whyrec.service.store_place import has_store

    is_awaited = not user and not model.exists() and has_store(model, store)  # `serve` waits for an upload
    users = None if is_awaited else whyrec.load(model).engine.corpus.users
    user = spelled(users, user.strip()) if user and users is not None else user
    scopes = [own.strip() for given in scope or ["read"] for own in given.split(",")]
    with Store.of(model, store) as opened:
        key, secret = opened.keys.add(scopes, user, name)
    print(secret)
    if user and users is not None and users.find(user) is None:
        note([f"The model was fitted without a user {user!r}. If that is a slip or a title, revoke this key."])
    may = " and ".join(key.ordered_scopes) + f", as {user} alone" * bool(user)
    say(f"Added key {key.id}, for {may}. Keep its secret now: it cannot be shown again.", stderr=True)


@keys.command("list")
def list_keys(model: ModelPath, store: StoreUrl = None, as_json: AsJson = False) -> None:
    """Every key's id, scopes and user. Secrets are not kept."""
    from rich.table import Table

    from whyrec.cli.terminal import console, print_json, say, text

    with _existing(model, store) as opened:
        found = opened.keys.all()
    if as_json:
        print_json([key.to_dict() for key in found])
        return
    if not found:
        say("There are no keys. Make one with `whyrec keys add`.", stderr=True)
        return
    table = Table("id", "name", "scopes", "user", "created", "revoked", box=None, pad_edge=False)
    for key in found:
        days = [f"{time:%Y-%m-%d}" if time else "" for time in (key.created, key.revoked)]
        table.add_row(*map(text, (key.id, key.name or "", ",".join(key.ordered_scopes), key.user or "", *days)))
    console().print(table)


@keys.command()
def revoke(
    model: ModelPath,
    key: Annotated[str, Argument(metavar="ID", help="As `whyrec keys list` shows it.")],
    store: StoreUrl = None,
) -> None:
    """Stop a key from working, at once and in every worker."""
    from whyrec.cli.terminal import say

    with _existing(model, store) as opened:
        opened.keys.revoke(key)
    say(f"Revoked key {key}.", stderr=True)


def _existing(model: Path, url: str | None) -> "Store":
    from whyrec.service.store import Store

    return Store.of(model, url, create=False)
