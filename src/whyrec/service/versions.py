"""The one way to replace a model file, which keeps the last few versions in a folder beside it; and the way back."""

import os
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from whyrec.errors import ModelFileError
from whyrec.model.model import Model, load
from whyrec.runtime.atomic import OWNER_ONLY, OWNER_ONLY_FOLDER, alone_in, replacing
from whyrec.service.freshness import data_until, folder_of, forget_reason
from whyrec.service.store_place import has_store
from whyrec.storage.archive import discard_leftovers
from whyrec.training.report import Lineage

if TYPE_CHECKING:
    from whyrec.service.store import Store

KEPT = 3  # beside the current one


@dataclass(frozen=True)
class Version:
    """One model that a file holds or has held."""

    number: int
    time: datetime  # when it was fitted
    current: bool
    made_by: str  # "fit" or "refresh"
    parent: int | None  # the version that it replaced
    data_until: datetime | None  # its latest event; None without times
    users: int
    items: int
    changes: list[str]  # from its parent


def versions(path: str | PathLike[str]) -> list[Version]:
    """The current model and those that `rollback` can restore, newest first."""
    path, found = Path(path), []
    with _alone(path):
        if current := opened(path, mapped=True):
            found.append(_version(current, lineage_of(path, current), True))
        for number, file in _kept(path).items():
            if not any(own.number == number for own in found) and (model := opened(file, mapped=True)):
                found.append(_version(model, _dated(model, file, number), False))
    if not found:
        load(path)  # to say why
    return sorted(found, key=lambda own: -own.number)


def rollback(path: str | PathLike[str], to: int | None = None, *, store: str | None = None) -> Version:
    """Restore a kept version, by default the one before the current. A running service swaps it in.

    Feedback and erasures since then still count. The version that it replaces is kept, and a refresh will not bring
    it back from the same export. `store` is a URL; by default it is the SQLite file beside the model, if any.
    """
    path = Path(path)
    with _alone(path):
        current, kept = opened(path), _kept(path)
        outgoing = lineage_of(path, current) if current else None
        to = _chosen(path, to, outgoing, kept)
        model = load(kept[to], mapped=False)
        require_store(path, current or model, store)
        # After two steps back, the export on disk is still that of the version which was left first.
        rejected = (current.report.lineage.rejected or current.report.origin) if current else None
        lineage = replace(_dated(model, kept[to], to), rejected=rejected)
        model = _swap(path, _without_erased(path, model, current, store), lineage, outgoing)
        kept[to].unlink()
    return _version(model, lineage, True)


@contextmanager
def replaced(path: Path) -> Iterator[Model | None]:
    """Gives the model that the file holds. No other fit, rollback or erasure changes it until the block ends."""
    with _alone(path):
        yield opened(path)


def publish(path: Path, model: Model, old: Model | None, store: str | None, made_by: str, changes: list[str]) -> Model:
    """Save it in place of `old`, which `replaced` gave. It loses whoever was erased while it was being fitted."""
    outgoing, kept = lineage_of(path, old) if old else None, _kept(path)
    lineage = Lineage()
    if numbers := [*kept, *([outgoing.number] if outgoing else [])]:
        lineage = Lineage(max(numbers) + 1, outgoing.number if outgoing else 0, time.time(), made_by, changes)
    model = _swap(path, _without_erased(path, model, old, store), lineage, outgoing)
    others = [file for number, file in kept.items() if number != lineage.parent]
    for file in others[: max(len(others) + bool(outgoing) - KEPT, 0)]:
        file.unlink(missing_ok=True)
    return model


def erase_from_versions(path: Path, store: "Store", ids: Collection[str] = ()) -> None:
    """Take these people, and all whom the store has erased, out of every kept version. Call it inside `rewriting`."""
    from whyrec.service.store_models import erased_in

    if not folder_of(path).is_dir():
        return
    forget_reason(path, ids)
    discard_leftovers(folder_of(path) / path.name)
    for file in _kept(path).values():
        if path.exists() and file.samefile(path):  # left by a killed swap
            file.unlink()
            continue
        try:
            model, fitted = load(file, mapped=False), file.stat()
            if gone := erased_in(model, store).union(ids):
                model.without_users(gone).save(file)
                os.utime(file, ns=(fitted.st_atime_ns, fitted.st_mtime_ns))
        except ModelFileError:  # it is damaged, or there is no room: the erasure matters more than the way back
            try:
                file.unlink()
            except OSError as error:
                raise ModelFileError(f"Cannot rewrite or delete {file}: {error.strerror}. Delete it.") from None


def require_store(path: Path, model: Model | None, store: str | None) -> None:
    if model and model.folded and not has_store(path, store):
        raise ModelFileError(
            f"{path} was fitted with a store that is not beside it, and would lose that feedback. "
            "Give the store's URL as --store, or delete the file to start afresh."
        )


def opened(path: Path, mapped: bool = False) -> Model | None:
    try:
        return load(path, mapped=mapped)
    except ModelFileError:
        return None


def lineage_of(path: Path, current: Model) -> Lineage:
    """A model that was put there by other means, as by `Model.save`, is the newest."""
    own, kept = current.report.lineage, _kept(path)
    twin = kept.get(own.number)
    is_taken = twin is not None and not twin.samefile(path)  # a killed swap leaves one file under both names
    if kept and (is_taken or (not own.time and twin is None)):
        return Lineage(max(kept) + 1, max(kept), path.stat().st_mtime)
    return _dated(current, path, own.number)


def _dated(model: Model, file: Path, number: int) -> Lineage:
    own = model.report.lineage
    if own.number != number:
        own = Lineage(number)
    return replace(own, time=own.time or file.stat().st_mtime)


def _chosen(path: Path, to: int | None, current: Lineage | None, kept: Collection[int]) -> int:
    others = [number for number in kept if not current or number != current.number]
    earlier = [number for number in others if not current or number < current.number]
    if to is None and earlier:
        return current.parent if current and current.parent in earlier else max(earlier)
    if to is not None and to in others:
        return to
    if not others:
        load(path)  # the path may be a slip
        raise ModelFileError(f"{path} has no other version. One is kept each time that a fit or a refresh replaces it.")
    lack = "no earlier version" if to is None else f"no version {to} to restore"
    raise ModelFileError(f"{path} has {lack}. Choose from {', '.join(map(str, others))}, as in --to {others[-1]}.")


def _without_erased(path: Path, model: Model, old: Model | None, store: str | None) -> Model:
    known = old.report.carried.erasures() if old else []
    if not has_store(path, store):
        gone = [
            id_ for id_ in model.with_feedback(known).engine.overlay.erased if not model.engine.overlay.forgets(id_)
        ]
        return model.without_users(gone) if gone else model
    from whyrec.service.store import Store
    from whyrec.service.store_models import without_erased

    with Store.of(path, store, create=False) as log:
        return without_erased(model, log, known)


def _swap(path: Path, model: Model, lineage: Lineage, outgoing: Lineage | None) -> Model:
    model = replace(model, report=replace(model.report, lineage=lineage))
    discard_leftovers(path)
    kept = outgoing and _keep(path, outgoing.number)
    try:
        model.save(path)
    except ModelFileError:
        if kept:
            kept.unlink()
        raise
    return model


def _keep(path: Path, number: int) -> Path:
    """A second name for the file takes no room, and no time."""
    kept = folder_of(path) / f"{number}.whyrec"
    try:
        kept.parent.mkdir(OWNER_ONLY_FOLDER, exist_ok=True)
        kept.unlink(missing_ok=True)
        if not path.is_symlink():  # whoever moves a link may write over what it led to
            with suppress(OSError):  # not every file system has them
                kept.hardlink_to(path)
                kept.chmod(OWNER_ONLY)
                return kept
        with replacing(kept) as draft:
            shutil.copy2(path, draft)
    except OSError as error:
        raise ModelFileError(f"Cannot keep the old model in {kept.parent}: {error.strerror}. Make room.") from None
    return kept


def _kept(path: Path) -> dict[int, Path]:
    """By number, rising."""
    return dict(sorted((int(file.stem), file) for file in folder_of(path).glob("*.whyrec") if file.stem.isdecimal()))


@contextmanager
def _alone(path: Path) -> Iterator[None]:
    """The lock that `rewriting` takes, without the store's imports."""
    if not (folder := path.resolve().parent).is_dir():
        load(path)  # to say why
    with alone_in(folder):
        yield


def _version(model: Model, lineage: Lineage, current: bool) -> Version:
    when, parent = datetime.fromtimestamp(lineage.time, UTC), lineage.parent or None
    sizes = len(model.users), len(model.engine.corpus.items)
    return Version(lineage.number, when, current, lineage.made_by, parent, data_until(model), *sizes, lineage.changes)
