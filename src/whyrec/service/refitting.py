"""Fit a model file that may be in service: fold its store in, and bring back nobody who was erased."""

from os import PathLike
from pathlib import Path
from typing import Any

from whyrec.errors import DataError, ModelFileError
from whyrec.feedback import Feedback, LogPlace
from whyrec.model.fit import Location, fit
from whyrec.model.model import Model, load
from whyrec.service.cut_short import falls
from whyrec.service.store_place import has_store
from whyrec.storage.archive import check_target


def refit(
    data: Location, output: str | PathLike[str], store: str | None = None, *, force: bool = False, **settings: Any
) -> Model:
    """`whyrec.fit` and `Model.save`. `store` is a URL; by default it is the SQLite file beside `output`, if any.

    Without `force`, it does not replace a model with one from the same data cut short.
    """

    def fitted(feedback: list[Feedback], folded: LogPlace | None = None) -> Model:
        model = fit(data, feedback=feedback, folded=folded, **settings)
        if not force:
            _check_whole(path, model, feedback)
        return model

    path = Path(output)
    check_target(path)
    erasures, before = _left_by(path)
    model = None
    if not has_store(path, store):
        if before is not None:
            raise ModelFileError(
                f"{path} was fitted with a store that is not beside it, and would lose that feedback. "
                "Give the store's URL as --store, or delete the file to start afresh."
            )
        model = fitted(erasures)
        if not has_store(path, store):  # else someone was erased, or the service started, during the fit
            model.save(path)
            return model
    from whyrec.service.store import Store
    from whyrec.service.store_models import rewriting, whole_log, without_erased

    with Store.of(path, store, create=False) as opened:
        if model is None:
            records, folded = whole_log(opened)
            model = fitted([*erasures, *records], folded)
        with rewriting(path):
            model = without_erased(model, opened)
            model.save(path)
    return model


def _check_whole(path: Path, model: Model, feedback: list[Feedback]) -> None:
    if (old := _old_model(path)) is not None and (fallen := falls(old, model, feedback)):
        raise DataError(
            f"This looks like the data of {path} cut short: {', and '.join(fallen)}. That model stays as it was. "
            "Export the data again, or pass --force if it is meant to be smaller."
        )


def _old_model(path: Path) -> Model | None:
    try:
        return load(path, mapped=False)
    except ModelFileError:
        return None


def _left_by(path: Path) -> tuple[list[Feedback], LogPlace | None]:
    """The erasures that the file about to be replaced knows of, and the log that it was fitted with."""
    if (old := _old_model(path)) is None:
        return [], None
    return [*old.report.carried.erasures()], old.folded
