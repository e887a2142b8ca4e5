"""`whyrec recommend` and `whyrec why`."""

from typing import Annotated

from typer import Argument, Option

from whyrec.cli.query_options import AsJson, Fields, ModelPath, takes_query
from whyrec.cli.stored import current

Item = Annotated[str, Argument(metavar="ITEM", help="An item's id or title.")]


@takes_query()
def recommend(model: ModelPath, query: Fields, as_json: AsJson = False) -> None:
    """One list, with its reasons."""
    from whyrec.cli.ledgers import print_result
    from whyrec.cli.terminal import note, print_json

    result = current(model).recommend(**query)
    if as_json:
        print_json(result.to_dict())
        return
    read = result.notes[:1] if result.understood else ()  # what the text was taken to mean comes first
    note(read)
    print_result(result, query.get("explain", "short"))
    usual = ("seen", "disliked", "sensitive", "diversity", "chance", "spread")
    note([f"{action.text} ({action.count:,})." for action in result.actions if action.rule not in usual])
    note(result.notes[len(read) :])


@takes_query()
def why(
    model: ModelPath,
    item: Item,
    query: Fields,
    evidence: Annotated[bool, Option("--evidence", help="Show the rows and counts behind each reason.")] = False,
    as_json: AsJson = False,
) -> None:
    """One item's rank, reasons and ledger."""
    from whyrec.cli.ledgers import fullest, print_ledger
    from whyrec.cli.terminal import note, print_json

    standing = current(model).why(item, evidence=evidence, **query)
    if as_json:
        print_json(standing.to_dict())
        return
    place, level = f"{standing.rank:2}." if standing.rank else " - ", query.get("explain", "detailed")
    print_ledger(place, standing.item, standing.why, level, fullest([standing.why], level), standing.evidence)
    note(standing.notes)
