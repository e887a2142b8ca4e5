"""How commands find a model's store. Without one, no database library is loaded."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import whyrec
from whyrec.service.store_place import STORE_VARIABLE, has_store

if TYPE_CHECKING:
    from whyrec.model.model import Model

_HELP = "The database for feedback and keys, such as postgresql://host/name. [default: SQLite beside the model]"
StoreUrl = Annotated[str | None, Option(metavar="URL", envvar=STORE_VARIABLE, help=_HELP)]


def current(path: Path) -> "Model":
    """The model as the service would answer from it. A store that cannot be read is an error, not passed over."""
    from whyrec.cli.terminal import note

    model, url = whyrec.load(path), os.environ.get(STORE_VARIABLE)
    if not has_store(path, url):
        if model.folded:
            note([f"This model's store was not found, so feedback since the fit does not count. Set {STORE_VARIABLE}."])
        return model
    from whyrec.service.store import Store
    from whyrec.service.store_models import with_log

    with Store.of(path, url, create=False) as store:
        return with_log(model, store)
