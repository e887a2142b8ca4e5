"""Fit a model file that may be in service: fold its store in, and bring back nobody who was erased."""

from os import PathLike
from pathlib import Path
from typing import Any

from whyrec.errors import ModelFileError
from whyrec.feedback import Erasure, Feedback, LogPlace
from whyrec.model.fit import Location, fit
from whyrec.model.model import Model, load
from whyrec.service.store_place import has_store
from whyrec.storage.archive import check_target


def refit(data: Location, output: str | PathLike[str], store: str | None = None, **settings: Any) -> Model:
    """`whyrec.fit` and `Model.save`. `store` is a URL; by default it is the SQLite file beside `output`, if any."""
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
        model = fit(data, feedback=erasures, **settings)
        if not has_store(path, store):  # else someone was erased, or the service started, during the fit
            model.save(path)
            return model
    from whyrec.service.store import Store
    from whyrec.service.store_models import rewriting, whole_log, without_erased

    with Store.of(path, store, create=False) as opened:
        if model is None:
            records, folded = whole_log(opened)
            model = fit(data, feedback=[*erasures, *records], folded=folded, **settings)
        with rewriting(path):
            model = without_erased(model, opened)
            model.save(path)
    return model


def _left_by(path: Path) -> tuple[list[Feedback], LogPlace | None]:
    """The erasures that the file about to be replaced knows of, and the log that it was fitted with."""
    try:
        old = load(path)
    except ModelFileError:
        return [], None
    digests = old.report.carried.digests
    return [Erasure(salt=salt, digest=digest) for salt in digests for digest in digests[salt]], old.folded
