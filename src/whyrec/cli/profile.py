"""`whyrec profile` and `whyrec similar`."""

from typing import Annotated, Literal

from typer import Argument, Option

from whyrec.cli.ask import Item
from whyrec.cli.query_options import AsJson, Many, ModelPath, customer_conditions
from whyrec.cli.stored import current


def profile(
    model: ModelPath,
    item: Item,
    k: Annotated[int, Option("-k", metavar="N", help="The most lines under each heading.")] = 5,
    as_json: AsJson = False,
) -> None:
    """What one partner pursues and wins, and whom it meets."""
    from whyrec.cli.terminal import note, print_json, say

    page = current(model).profile(item, k=k)
    if as_json:
        print_json(page.to_dict())
        return
    say(page.title, "bold")
    say(page.text)
    for heading, lines in page.sections():
        say()
        say(heading, "bold")
        for line in lines:
            say(f"  {line}")
    note(page.notes)


def similar(
    model: ModelPath,
    item: Annotated[str | None, Argument(metavar="[ITEM]", help="An item's id or title.")] = None,
    user: Annotated[str | None, Option(metavar="ID", help="List the users most like this one instead.")] = None,
    k: Annotated[int, Option("-k", metavar="N", help="The longest list wanted.")] = 10,
    where: Annotated[Many, Option(metavar="FIELD=VALUE", help="A condition on them; also < <= > >=.")] = None,
    exclude: Annotated[Many, Option(metavar="ID", help="Never list this one. Repeatable.")] = None,
    explain: Annotated[Literal["score", "short", "detailed"], Option(help="How much to show.")] = "short",
    as_json: AsJson = False,
) -> None:
    """The items most like one item, or the users most like one user."""
    from whyrec.cli.ledgers import fullest, print_ledger
    from whyrec.cli.terminal import note, print_json
    from whyrec.result import Pick

    conditions = customer_conditions(where)
    answer = current(model).similar(item, user=user, k=k, where=conditions, exclude=exclude or (), explain=explain)
    if as_json:
        print_json(answer.to_dict())
        return
    full = fullest([pick.why for pick in answer.picks], explain)
    for pick in answer.picks:
        print_ledger(f"{pick.rank:2}.", pick.item if isinstance(pick, Pick) else pick.user, pick.why, explain, full)
    note(answer.notes)
