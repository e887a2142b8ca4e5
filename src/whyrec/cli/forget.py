"""`whyrec forget`."""

from typing import Annotated

from typer import Argument

import whyrec
from whyrec.cli.query_options import ModelPath
from whyrec.cli.stored import StoreUrl
from whyrec.errors import ConfigError


def forget(
    model: ModelPath,
    user: Annotated[str, Argument(metavar="USER", help="The person's or company's id.")],
    store: StoreUrl = None,
) -> None:
    """Erase a person from the store, the model and later fits. It cannot be undone."""
    from whyrec.batch.assignments import marked
    from whyrec.batch.unfinished import unfinished
    from whyrec.cli.terminal import note, say
    from whyrec.service import erasure
    from whyrec.service.store import Store
    from whyrec.service.store_models import with_log
    from whyrec.service.store_place import has_store

    fitted = whyrec.load(model, mapped=False)
    if fitted.folded and not has_store(model, store):
        raise ConfigError(f"{model} was fitted with a store that is not beside it. Give its URL as --store.")
    batches = unfinished(model)
    with Store.of(model, store, create=not store) as opened:
        gone = erasure.forget(model, opened, user, with_log(fitted, opened))
    counts = {
        "feedback record": gone.feedback,
        "connection": gone.connections,
        "served list": gone.lists,
        "key": gone.keys,
        "assignment": gone.assignments,
    }
    removed = [f"their data in {model}"] * gone.in_model
    removed += [f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items() if count]
    if removed:
        say(f"Erased {user}: {', '.join(removed)}. Later fits leave them out.")
    else:
        say(f"Found nothing of {user}; check the id, unless they were erased before. Later fits leave it out.")
    note(["They were also on offer as a partner. That item is now hidden; take it out of your data."] * gone.partner)
    left = unfinished(model)
    note(f"Cleared away an interrupted batch to {batches[marker]}." for marker in batches if marker not in left)
    note(
        f"A batch to {output} is running or out of reach, and its files may hold this person's lists. "
        f"If they are gone, delete {marker}."
        for marker, output in left.items()
    )
    note(
        f"The assignments at {table} are gone. If they were moved, take this person out."
        for table in marked(model)
        if not table.exists()
    )
    note(["Totals that were learned from them last until the next fit."] * gone.in_model)
