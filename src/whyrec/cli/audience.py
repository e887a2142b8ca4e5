"""`whyrec audience`."""

from typing import Annotated, Literal

from typer import Option

from whyrec.cli.ask import Item
from whyrec.cli.query_options import AsJson, Fields, Many, ModelPath, customer_conditions
from whyrec.cli.stored import current


def audience(
    model: ModelPath,
    item: Item,
    k: Annotated[int, Option("-k", metavar="N", help="The longest list wanted.")] = 10,
    offer: Annotated[
        Literal["new", "reorders", "both"], Option(help="Customers new to it, those who may reorder it, or both.")
    ] = "new",
    worth: Annotated[bool, Option("--worth", help="Rank by expected value. It needs prices.")] = False,
    where: Annotated[Many, Option(metavar="FIELD=VALUE", help="A condition on customers; also < <= > >=.")] = None,
    active_since: Annotated[str | None, Option(metavar="DATE", help="Only customers active since then.")] = None,
    exclude: Annotated[Many, Option(metavar="ID", help="Never list this customer. Repeatable.")] = None,
    explain: Annotated[Literal["score", "short", "detailed"], Option(help="How much to show.")] = "short",
    as_json: AsJson = False,
) -> None:
    """The customers to offer one item to, with their chances."""
    from whyrec.cli.call_files import note_controls
    from whyrec.cli.ledgers import fullest, print_ledger
    from whyrec.cli.terminal import note, print_json

    filters: Fields = {"where": customer_conditions(where), "active_since": active_since, "exclude": exclude or ()}
    fitted = current(model)
    answer = fitted.audience(item, k=k, offer=offer, worth=worth, explain=explain, **filters)
    if as_json:
        print_json(answer.to_dict())
        return
    full = fullest([pick.why for pick in answer], explain)
    for pick in answer:
        print_ledger(f"{pick.rank:2}.", pick.user, pick.why, explain, full)
    note(answer.notes)
    note_controls(model, None, fitted, (pick.user for pick in answer), "do not call the control group of {table}")
