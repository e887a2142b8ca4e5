"""A request as pieces that can be left out: items of the history, attributes and needs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whyrec.corpus.attributes import spoken
from whyrec.corpus.needs import resolve_need
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.ranking.rescoring import rescore
from whyrec.runtime.arrays import Floats, Ints, Mask, row_of, sparse
from whyrec.sources.base import RequestBlock, Said
from whyrec.sources.remote import Remote
from whyrec.sources.remote_calls import Call
from whyrec.sources.remote_messages import RemoteError
from whyrec.sources.wording import listed, what_you_did

CELLS = 2_000_000  # the most scores held at once
LONGEST_VALUE = 60


@dataclass(frozen=True)
class Pieces:
    """In this order: some entries of the history, fields of the asker, and needs. All else stays as it is."""

    engine: Engine
    ranking: Ranking
    entries: Ints
    fields: tuple[str, ...] = ()
    needs: tuple[tuple[str, str], ...] = ()

    def __len__(self) -> int:
        return len(self.entries) + len(self.fields) + len(self.needs)

    def scores(self, kept: Mask, items: Ints) -> Floats:
        """Variants × items. A variant that a remote failed to answer scores NaN."""
        if self.remotes:
            return np.array([self._with_remotes(row)[items] for row in kept])
        step = max(1, CELLS // len(self.ranking.scores))
        chunks = (self._askers(kept[at : at + step]) for at in range(0, len(kept), step))
        return np.concatenate([rescore(self.engine, self._without_idle, askers)[:, items] for askers in chunks])

    @cached_property
    def remotes(self) -> list[Remote]:
        """Those that had a say in the ranking."""
        return [line.source for line in self.ranking.lines if isinstance(line.source, Remote)]

    def say(self, piece: int) -> tuple[str, Said]:
        """A piece's name within a sentence, and its own line."""
        corpus, asker = self.engine.corpus, self.ranking.request.asker
        if piece < len(self.entries):
            item = int(asker.histories.item[self.entries[piece]])
            title = corpus.items.title(item)
            name = f"your dislike of {title}" if asker.histories.strength[self.entries[piece]] < 0 else title
            return name, Said(corpus.items.ids[item], what_you_did(corpus, asker, int(self.entries[piece]), title))
        if (piece := piece - len(self.entries)) < len(self.fields):
            field, known = self.fields[piece], corpus.users.attributes
            held = [known.values[at] for at in row_of(asker.features, 0)[0] if at in known.span(field)]
            value = _short(listed(held or list(self._stated(field))))
            return f"your {spoken(field)} ({value})", Said(f"{field}={value}", f"Your {spoken(field)} is {value}")
        field, value = self.needs[piece - len(self.fields)]
        phrase = f"{spoken(field)} {_short(value)}"
        return f"the need for {phrase}", Said(f"{field}={value}", f"You need {phrase}")

    def _stated(self, field: str) -> list[str]:
        known, stated = self.engine.corpus.users.attributes, self.ranking.request.asker.stated_attributes
        return [value for name, values in stated.items() if known.find_field(name) == field for value in values]

    @cached_property
    def _without_idle(self) -> Ranking:
        """A remote that had no say in the ranking has none in its variants."""
        request, speaking = self.ranking.request, {remote.name for remote in self.remotes}
        idle = {name for name, own in self.engine.sources.items() if isinstance(own, Remote)}
        weights = request.query.weights | dict.fromkeys(idle - speaking, 0.0)
        query = request.query.model_copy(update={"weights": weights})
        return replace(self.ranking, request=replace(request, query=query))

    def _askers(self, kept: Mask) -> RequestBlock:
        corpus, asker = self.engine.corpus, self.ranking.request.asker
        of_history, of_fields, of_needs = np.split(kept, np.cumsum([len(self.entries), len(self.fields)]), axis=1)
        entries = np.ones((len(kept), len(asker.histories.item)), bool)
        entries[:, self.entries] = of_history
        askers = asker.keeping(entries)
        if self.fields:
            known, features = corpus.users.attributes, row_of(asker.features, 0)[0]
            on = np.ones((len(kept), len(known.fields)), bool)
            on[:, [known.fields.index(field) for field in self.fields]] = of_fields
            rows, held = np.nonzero(on[:, known.field_numbers[features]])
            askers = replace(askers, features=sparse(np.ones(len(rows)), rows, features[held], askers.features.shape))
        if self.needs:
            visible = asker.needs[0].visible
            askers = replace(askers, needs=tuple(resolve_need(corpus, self._needs(on), visible, []) for on in of_needs))
        return askers

    def _needs(self, on: Mask) -> dict[str, list[str]]:
        stated: dict[str, list[str]] = {}
        for field, value in (self.needs[at] for at in np.flatnonzero(on)):
            stated.setdefault(field, []).append(value)
        return stated

    def _with_remotes(self, kept: Mask) -> Floats:
        asker, known = self._askers(kept[None]), self.engine.corpus.users.attributes
        # A remote reads attributes as they were stated, not as features.
        off = [field for field, on in zip(self.fields, kept[len(self.entries) :], strict=False) if not on]
        stated = {name: own for name, own in asker.stated_attributes.items() if known.find_field(name) not in off}
        asker = replace(asker, stated_attributes=stated | dict.fromkeys(off, ()))
        calls: dict[str, dict[str, Call]] = {remote.name: {} for remote in self.remotes}
        watched = {remote.name: replace(remote, kept=calls[remote.name]) for remote in self.remotes}
        watching = replace(self.engine, sources={**self.engine.sources, **watched})
        scores: Floats = rescore(watching, self._without_idle, asker)[0]
        try:
            for call in (call for own in calls.values() for call in own.values()):
                call.offers()
        except RemoteError:
            return np.full(len(scores), np.nan)
        return scores


def _short(value: str) -> str:
    return value if len(value) <= LONGEST_VALUE else value[: LONGEST_VALUE - 1] + "…"
