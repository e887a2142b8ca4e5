"""Fit a model file that may be in service: fold its store in, and bring back nobody who was erased."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from whyrec.corpus.corpus import Corpus
from whyrec.errors import DataError
from whyrec.feedback import Feedback, LogPlace
from whyrec.model.fit import Location, inputs_of, intake
from whyrec.model.model import Model
from whyrec.runtime.progress import Progress, silent
from whyrec.service.cut_short import falls
from whyrec.service.store_place import has_store
from whyrec.service.version_changes import changes
from whyrec.service.versions import opened, publish, replaced, require_store
from whyrec.storage.archive import check_target


def refit(
    data: Location,
    output: str | PathLike[str],
    store: str | None = None,
    *,
    force: bool = False,
    config: Location | Mapping[str, Any] | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Model:
    """`whyrec.fit` and `Model.save`. `store` is a URL; by default it is the SQLite file beside `output`, if any.

    The model that it replaces is kept as a version. Without `force`, it refuses that model's data cut short.
    """
    path = Path(output)
    check_target(path)
    feedback, folded = feedback_for(path, opened(path), store)
    taken = intake(inputs_of(data, config, settings), feedback, folded, progress)

    def check(corpus: Corpus) -> None:
        if not force and (old := opened(path)) and (fallen := falls(old, taken.material.reading, corpus, feedback)):
            raise DataError(
                f"This looks like the data of {path} cut short: {', and '.join(fallen)}. That model stays as it was. "
                "Export the data again, or pass --force if it is meant to be smaller."
            )

    model = taken.fitted(progress, check=check)
    with replaced(path) as old:
        return publish(path, model, old, store, "fit", changes(old, model) if old else [])


def feedback_for(path: Path, old: Model | None, store: str | None) -> tuple[list[Feedback], LogPlace | None]:
    """The erasures that the file knows of, then the store's whole log; and where that ends."""
    require_store(path, old, store)
    erasures: list[Feedback] = [*old.report.carried.erasures()] if old else []
    if not has_store(path, store):
        return erasures, None
    from whyrec.service.store import Store
    from whyrec.service.store_models import whole_log

    with Store.of(path, store, create=False) as log:
        records, folded = whole_log(log)
    return [*erasures, *records], folded
