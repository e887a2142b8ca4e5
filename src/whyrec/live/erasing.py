"""Take people out of everything that a fitted model holds of individuals."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.entities import Entities
from whyrec.corpus.reindex import Moved, Reindex
from whyrec.corpus.restating import without_rows
from whyrec.errors import ModelFileError
from whyrec.live.catalogue import reindexed
from whyrec.ranking.engine import Engine
from whyrec.runtime.arrays import Mask
from whyrec.training.report import Report


def erased(engine: Engine, report: Report, ids: frozenset[str]) -> tuple[Engine, Report]:
    """`ids` are spelled as the model has them. Some may be unknown but for open deals or dismissals."""
    old, kept = engine.corpus, np.ones(len(engine.corpus.users), bool)
    kept[old.users.known(ids)] = False
    for name, source in engine.sources.items():
        if source.axes is None and source.per_person and not kept.all():
            raise ModelFileError(
                f"The source {name} holds personal data in a form of its own. Fit again, with an erasure as feedback."
            )
    others = np.append(kept, True)[old.deals.user]
    users, deals = (
        _entities_without(old.users, kept),
        old.deals.only(others, without_rows(old.deals.attributes, others)),
    )
    titles = {old.users.titles[at] for at in np.flatnonzero(~kept)}.difference(users.titles)
    names = {*ids, *titles, *old.users.aliases.keys() - users.aliases.keys()} - {""}
    reindex = Reindex({"user": Moved.keeping(kept), "entry": Moved.keeping(kept[old.histories.row])})
    remaining = replace(old, deals=deals, open_deals=_open_deals_without(old, kept, names))
    engine = reindexed(engine, reindex.corpus(remaining, users, old.items), reindex)

    for before, after in ((old.users.attributes, users.attributes), (old.deals.attributes, deals.attributes)):
        names |= {value for value, left in zip(before.values, after.values, strict=True) if value != left}
    return engine, replace(
        report,
        notes=notes_without(report.notes, names),
        reading=replace(report.reading, notes=notes_without(report.reading.notes, names)),
        carried=report.carried.without(ids),
        basis=report.basis if kept.all() else replace(report.basis, drift=1.0),
    )


def notes_without(notes: list[str], names: Iterable[str]) -> list[str]:
    """A note may quote an id as an example, also in another spelling, such as 007 for 7."""
    spellings = [re.escape(name) if len(name) > 3 else rf"""['"]0*{re.escape(name)}(\.0)?['"]""" for name in names]
    return [note for note in notes if not any(re.search(spelling, note, re.IGNORECASE) for spelling in spellings)]


def _entities_without(users: Entities, kept: Mask) -> Entities:
    ids, titles = list(compress(users.ids, kept)), list(compress(users.titles, kept))
    remaining = {*ids, *titles}
    aliases = {spelling: name for spelling, name in users.aliases.items() if name in remaining}
    return replace(users, ids=ids, titles=titles, attributes=without_rows(users.attributes, kept), aliases=aliases)


def _open_deals_without(corpus: Corpus, kept: Mask, names: set[str]) -> dict[str, list[str]]:
    if "user" not in corpus.open_deals:
        return corpus.open_deals
    folded = {name.casefold() for name in names}
    stays = [
        cell.casefold() not in folded if (at := corpus.users.find(cell)) is None else kept[at]
        for cell in corpus.open_deals["user"]
    ]
    return {column: list(compress(cells, stays)) for column, cells in corpus.open_deals.items()}
