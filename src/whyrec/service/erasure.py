"""Forget a person: in the store, in every answer, in the model file, and in later fits."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from whyrec.batch.assignments import erase_from, marked
from whyrec.batch.calls.spelled_ids import Finder, bare
from whyrec.batch.unfinished import discard_interrupted
from whyrec.errors import ModelFileError, QueryError
from whyrec.feedback import Erasure
from whyrec.live.checking import spelled
from whyrec.model.model import Model, load
from whyrec.options import parse
from whyrec.service.store import Store
from whyrec.service.store_models import rewriting, with_log, without_erased
from whyrec.service.uploads.folder import Uploads
from whyrec.service.versions import erase_from_versions
from whyrec.storage.archive import discard_leftovers


@dataclass(frozen=True)
class Forgotten:
    """How many records of each kind were deleted."""

    feedback: int
    connections: int
    lists: int
    keys: int
    in_model: bool  # whether the model file held the person
    partner: bool  # whether they were also on offer as a partner, which is now hidden
    assignments: int = 0  # to an experiment's group, in the store and in the tables of call lists


def forget(path: str | PathLike[str], store: Store, user: str, model: Model | None = None) -> Forgotten:
    """Safe to repeat, which also finishes an erasure that failed part of the way. `model` is the one that serves."""
    path, user = Path(path), str(parse(Erasure, {"user": user}, QueryError).user)
    model = model or with_log(load(path, mapped=False), store)
    id_, users = _id_of(model, user), model.engine.corpus.users
    spellings = {user, id_, *(spelling for spelling in users.aliases if spelled(users, spelling) == id_)}
    partner = _is_partner(model, id_)
    counts = store.erase(spellings, id_ if partner else None)  # from here on, no answer shows them
    try:
        held = _rewrite(path, id_, store)
        for variant in store.experiments.models():
            if variant.exists():
                _rewrite(variant, id_, store)
    except ModelFileError as error:
        raise ModelFileError(
            f"The person is out of the store and all answers, but not the file. {error} Then erase them again."
        ) from None
    finally:
        discard_interrupted(path)
        Uploads(path, None).erase()
        if partner:
            counts["lists"] += store.lists.erase_showing(id_)
        store.database.empty_log()
    finder, place = Finder(users), users.find(id_)

    def is_theirs(cell: str) -> bool:  # a spreadsheet may have changed the id, and the model may have lost it
        return cell in spellings or (bare(cell) == bare(id_) and finder.find(cell) in (place, None))

    for table in filter(Path.exists, marked(path)):
        counts["assignments"] += erase_from(table, is_theirs, id_ if partner else None)
    return Forgotten(**counts, in_model=held, partner=partner)


def _rewrite(path: Path, id_: str, store: Store) -> bool:
    """Whether the file held the person."""
    with rewriting(path):
        discard_leftovers(path)
        erase_from_versions(path, store, [id_])
        fitted = load(path, mapped=False)
        without_erased(fitted.without_users([id_]), store).save(path)
    return fitted.engine.corpus.users.find(id_) is not None


def _id_of(model: Model, user: str) -> str:
    """Elsewhere a title will do for an id. Here it would erase nobody, and seem to have worked."""
    users = model.engine.corpus.users
    id_ = spelled(users, user)
    if users.find(id_) is None and user in users.titles and not model.engine.overlay.knows(user):
        ids = [repr(own) for own, title in zip(users.ids, users.titles, strict=True) if title == user]
        raise QueryError(f"{user!r} is a title, and erasing cannot be undone. Give the id: {' or '.join(ids[:5])}.")
    return id_


def _is_partner(model: Model, id_: str) -> bool:
    corpus = model.engine.corpus
    if (user := corpus.users.find(id_)) is not None:
        return bool(corpus.as_item[user] >= 0)
    return corpus.shares_ids and corpus.items.find(id_) is not None
