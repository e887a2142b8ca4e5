"""`whyrec together`, `group` and `leaders`."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from whyrec.cli.query_options import AsJson, Fields, Many, ModelPath, grouped, takes_query
from whyrec.cli.stored import current

if TYPE_CHECKING:
    from whyrec.packages.company import GroupResult

_METHODS = "balanced, equal, item-first or group-first"
_NEVER = ("similar_to", "style", "sensitive")
_USUAL = ("seen", "disliked", "sensitive", "diversity", "chance", "spread", "group", "min_size", "including")


@takes_query(*_NEVER, "need", "text", "text_file", "rival", "buyer", "as_of")
def together(
    model: ModelPath,
    query: Fields,
    method: Annotated[str | None, Option(metavar="NAME", help=f"{_METHODS}. [default: balanced]")] = None,
    balance: Annotated[
        float | None, Option(metavar="0..1", help="1 is the item alone, 0 the group. [default: 0.5]")
    ] = None,
    min_size: Annotated[int | None, Option(metavar="N", help="The fewest contacts who must like an item.")] = None,
    max_size: Annotated[int | None, Option(metavar="N", help="The most contacts in a group.")] = None,
    including: Annotated[Many, Option(metavar="ID", help="A contact who must be in the group. Repeatable.")] = None,
    as_json: AsJson = False,
) -> None:
    """Items, each with the user's contacts to enjoy it with."""
    own = _given(method=_spelled(method), balance=balance, min_size=min_size, max_size=max_size, including=including)
    _print(current(model).together(**query, **own), query, as_json)


@takes_query(*_NEVER, "user", "history", "dislike", "rating", "attribute", "without")
def group(
    model: ModelPath,
    members: Annotated[list[str], Argument(metavar="USER...", help="Two or more users.")],
    query: Fields,
    method: Annotated[str | None, Option(metavar="NAME", help="average or least-misery. [default: average]")] = None,
    reveal: Annotated[
        Many, Option(metavar="USER", help="Show this member's reasons, which quote their history.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Items for several users at once, with each one's share."""
    own = _given(members=members, method=_spelled(method), reveal=reveal)
    _print(current(model).for_group(**query, **own), query, as_json)


def leaders(
    model: ModelPath,
    item: Annotated[Many, Option("--item", metavar="ITEM", help="An item of the subject. Repeatable.")] = None,
    tag: Annotated[Many, Option("--tag", metavar="TAG", help="The items with this tag. Repeatable.")] = None,
    where: Annotated[Many, Option(metavar="FIELD=VALUE", help="The items with this value. Repeatable.")] = None,
    user: Annotated[str | None, Option(metavar="ID", help="List only this user's contacts.")] = None,
    k: Annotated[int | None, Option("-k", metavar="N", help="The longest list wanted. [default: 10]")] = None,
    explain: Annotated[Literal["score", "short", "detailed"], Option(help="How much to show.")] = "short",
    as_json: AsJson = False,
) -> None:
    """The opinion leaders for an item, a tag or a category."""
    from whyrec.cli.ledgers import print_ledger
    from whyrec.cli.terminal import note, print_json
    from whyrec.reason import widest

    conditions = grouped("--where", [*(where or ()), *(f"tag={one}" for one in tag or ())])
    answer = current(model).leaders(**_given(items=item, where=conditions, user=user, k=k, explain=explain))
    if as_json:
        print_json(answer.to_dict())
        return
    full = max((widest(leader.why) for leader in answer), default=0.0)
    for leader in answer:
        print_ledger(f"{leader.rank:2}.", leader.user, leader.why, explain, full)
    note(answer.notes)


def _given(**fields: object) -> Fields:
    return {name: value for name, value in fields.items() if value is not None}


def _spelled(method: str | None) -> str | None:
    return method and method.replace("-", "_")


def _print(result: "GroupResult", query: Fields, as_json: bool) -> None:
    from whyrec.cli.ledgers import fullest, ledger_rows, print_ledger, print_rows
    from whyrec.cli.terminal import note, print_json, say

    if as_json:
        print_json(result.to_dict())
        return
    level = query.get("explain", "short")
    full = fullest([pick.why for pick in result], level)
    for pick in result:
        print_ledger(f"{pick.rank:2}.", pick.item, pick.why, "score", full)
        say(f"    {pick.reason}", "italic")
        if level != "score":
            print_rows(ledger_rows(pick.why, level), full)
            say()
    note([f"{action.text} ({action.count:,})." for action in result.actions if action.rule not in _USUAL])
    note(result.notes)
