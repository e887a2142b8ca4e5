"""`whyrec bundle`, `whyrec team` and `whyrec sequence`."""

import re
from typing import TYPE_CHECKING, Annotated

from typer import Option

from whyrec.cli.query_options import BOUNDS, AsJson, Fields, Many, ModelPath, takes_query
from whyrec.cli.stored import current
from whyrec.errors import QueryError

if TYPE_CHECKING:
    from whyrec.packages.package import Package

Budget = Annotated[float | None, Option(metavar="AMOUNT", help="The most that all the parts may cost together.")]
Cost = Annotated[str | None, Option(metavar="FIELD", help="The items' field for costs. [default: their price]")]
_SLOT_HELP = "Such as kind=hotel, 2:kind=sight|park or 'kind=hotel,stars>=4'; N alone takes any items. Repeatable."
_COUNTED = re.compile(r"\s*(\d{1,9})\s*(?::|$)(.*)", re.DOTALL)
_NEXT_CONDITION = re.compile(r",(?=[^,=<>]+[=<>])")  # any other comma is part of a value
_CONDITION = re.compile(r"\s*([^=<>!]+?)\s*(<=|>=|<|>|=)\s*(.+?)\s*", re.DOTALL)


@takes_query("k")
def bundle(
    model: ModelPath,
    query: Fields,
    slot: Annotated[Many, Option(metavar="[N:]FIELD=VALUE", help=_SLOT_HELP)] = None,
    budget: Budget = None,
    cost: Cost = None,
    as_json: AsJson = False,
) -> None:
    """The best items for some slots, within a budget."""
    if not slot:
        raise QueryError("A bundle needs slots. Give some, as in --slot kind=hotel --slot 2:kind=sight.")
    slots = [_slot(written) for written in slot]
    _print(current(model).bundle(**query, slots=slots, budget=budget, cost=cost), query, as_json)


@takes_query("k", "similar_to")
def team(
    model: ModelPath,
    query: Fields,
    cover: Annotated[Many, Option(metavar="FIELD", help="Cover only this field's needs. Repeatable.")] = None,
    most: Annotated[int | None, Option(metavar="N", help="The largest team wanted.")] = None,
    least_wins: Annotated[int, Option(metavar="N", help="Won deals that it takes to cover a need.")] = 1,
    budget: Budget = None,
    cost: Cost = None,
    as_json: AsJson = False,
) -> None:
    """The fewest partners that together cover a request's needs."""
    asked: Fields = {"cover": cover or None, "least_wins": least_wins, "budget": budget, "cost": cost}
    asked |= {} if most is None else {"most": most}
    _print(current(model).team(**query, **asked), query, as_json)


@takes_query("k", "similar_to")
def sequence(
    model: ModelPath,
    query: Fields,
    steps: Annotated[int, Option(metavar="N", help="The longest sequence wanted.")] = 5,
    as_json: AsJson = False,
) -> None:
    """What to take next, in order."""
    _print(current(model).sequence(**query, steps=steps), query, as_json)


def _slot(written: str) -> Fields:
    counted = _COUNTED.fullmatch(written)
    count, conditions = (int(counted[1]), counted[2]) if counted else (1, written)
    where: Fields = {}
    for condition in _NEXT_CONDITION.split(conditions) if conditions or not counted else ():
        if not (match := _CONDITION.fullmatch(condition)):
            raise QueryError(f"--slot cannot read {written!r}. Write it like kind=hotel or '2:kind=sight,price<20'.")
        field, sign, value = match.groups()
        if field in where and (sign == "=" or isinstance(where[field], list)):
            raise QueryError(f"--slot {written!r} names {field} twice. For either of two values, write {field}=a|b.")
        where[field] = value.split("|") if sign == "=" else where.get(field, {}) | {BOUNDS[sign]: value}
    return {"where": where, "count": count}


def _print(package: "Package", query: Fields, as_json: bool) -> None:
    from whyrec.cli.ledgers import fullest, print_ledger
    from whyrec.cli.terminal import note, print_json, say
    from whyrec.packages.package import amount

    if as_json:
        print_json(package.to_dict())
        return
    say(package.text, "bold")
    level = query.get("explain", "short")
    full = fullest([pick.why for pick in package.picks], level)
    for at, pick in enumerate(package.picks):
        if not at:
            say()
        say(pick.role + ("" if pick.cost is None else f"; costs {amount(pick.cost)}"), "magenta")
        print_ledger(f"{pick.rank:2}.", pick.item, pick.why, level, full)
    note(package.notes)
