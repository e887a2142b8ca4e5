"""`whyrec why-not`, `compare`, `what-if` and `counterfactual`."""

from typing import Annotated

from typer import Argument, Option

from whyrec.cli.ask import Item
from whyrec.cli.query_options import AsJson, Fields, Many, ModelPath, grouped, pairs, takes_query
from whyrec.cli.stored import current


@takes_query("style")
def why_not(model: ModelPath, item: Item, query: Fields, as_json: AsJson = False) -> None:
    """Why an item is not listed, and what would bring it in."""
    from whyrec.cli.answers import print_why_not
    from whyrec.cli.terminal import print_json

    answer = current(model).why_not(item, **query)
    if as_json:
        print_json(answer.to_dict())
    else:
        print_why_not(answer, query.get("explain", "short"))


@takes_query("style")
def compare(
    model: ModelPath,
    a: Annotated[str, Argument(metavar="A", help="An item's id or title.")],
    b: Annotated[str, Argument(metavar="B", help="The item to set it against.")],
    query: Fields,
    as_json: AsJson = False,
) -> None:
    """Why one item is ahead of another."""
    from whyrec.cli.answers import print_comparison
    from whyrec.cli.terminal import print_json

    answer = current(model).compare(a, b, **query)
    if as_json:
        print_json(answer.to_dict())
    else:
        print_comparison(answer, query.get("explain", "short"))


@takes_query("without")
def what_if(
    model: ModelPath,
    query: Fields,
    added: Annotated[Many, Option("--with", metavar="ITEM", help="Change: add an item to the history.")] = None,
    without: Annotated[Many, Option(metavar="ITEM", help="Change: take an item out of the history.")] = None,
    with_dislike: Annotated[Many, Option(metavar="ITEM", help="Change: dislike an item.")] = None,
    with_attribute: Annotated[Many, Option(metavar="FIELD=VALUE", help="Change: set an attribute.")] = None,
    without_attribute: Annotated[Many, Option(metavar="FIELD", help="Change: clear an attribute.")] = None,
    with_need: Annotated[Many, Option(metavar="FIELD=VALUE", help="Change: set a need.")] = None,
    without_need: Annotated[Many, Option(metavar="FIELD[=VALUE]", help="Change: drop a need.")] = None,
    with_context: Annotated[Many, Option(metavar="FIELD=VALUE", help="Change: set a field of the context.")] = None,
    without_context: Annotated[Many, Option(metavar="FIELD", help="Change: clear a field of the context.")] = None,
    with_weight: Annotated[Many, Option(metavar="SOURCE=W", help="Change: set a weight's factor.")] = None,
    with_diversity: Annotated[float | None, Option(metavar="0..1", help="Change: set the dial.")] = None,
    as_json: AsJson = False,
) -> None:
    """What enters, leaves and moves if the request changes."""
    from whyrec.cli.answers import print_what_if
    from whyrec.cli.terminal import print_json

    values = grouped("--without-need", [need for need in without_need or () if "=" in need])
    changes: Fields = {
        "history": added or (),
        "dislikes": with_dislike or (),
        "without": without or (),
        "attributes": {name: [] for name in without_attribute or ()} | grouped("--with-attribute", with_attribute),
        "needs": grouped("--with-need", with_need),
        "without_needs": values | {need: [] for need in without_need or () if "=" not in need},
        "context": {name: [] for name in without_context or ()} | grouped("--with-context", with_context),
        "weights": dict(pairs("--with-weight", with_weight)),
        "diversity": with_diversity,
    }
    answer = current(model).what_if(changes, **query)
    if as_json:
        print_json(answer.to_dict())
    else:
        print_what_if(answer)


@takes_query("style", "explain")
def counterfactual(model: ModelPath, item: Item, query: Fields, as_json: AsJson = False) -> None:
    """The fewest actions without which an item would drop out."""
    from whyrec.cli.answers import print_counterfactual
    from whyrec.cli.terminal import print_json

    answer = current(model).counterfactual(item, **query)
    if as_json:
        print_json(answer.to_dict())
    else:
        print_counterfactual(answer)
