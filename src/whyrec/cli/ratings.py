"""`whyrec predict` and `whyrec ask-about`."""

from whyrec.cli.ask import Item
from whyrec.cli.query_options import AsJson, Fields, ModelPath, takes_only
from whyrec.cli.stored import current

_ASKER = ("user", "rating", "history", "dislike", "without", "voice", "explain")


@takes_only(*_ASKER)
def predict(model: ModelPath, item: Item, query: Fields, as_json: AsJson = False) -> None:
    """The rating that someone would give an item, and why."""
    from whyrec.cli.ledgers import print_ledger
    from whyrec.cli.terminal import note, print_json
    from whyrec.reason import widest

    found = current(model).predict_rating(item, **query)
    if as_json:
        print_json(found.to_dict())
        return
    print_ledger("   ", found.item, found.why, "detailed" if found.why.parts else "score", widest(found.why))
    note(found.notes)


@takes_only(*_ASKER, "k", "where", "exclude", "only")
def ask_about(model: ModelPath, query: Fields, as_json: AsJson = False) -> None:
    """The items most worth asking a newcomer to rate."""
    from whyrec.cli.ledgers import print_result
    from whyrec.cli.terminal import note, print_json

    result = current(model).ask_about(**query)
    if as_json:
        print_json(result.to_dict())
        return
    print_result(result, query.get("explain", "short"))
    note(result.notes)
