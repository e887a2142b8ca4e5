"""A request as pieces that can be left out: items of the history, attributes and needs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whyrec.corpus.attributes import spoken
from whyrec.corpus.needs import resolve_need
from whyrec.explain.naming import does
from whyrec.ranking.engine import Engine
from whyrec.ranking.prepare import Unavailable
from whyrec.ranking.ranking import Ranking
from whyrec.ranking.resolve import Request, feature_row
from whyrec.runtime.arrays import Floats, Ints, Mask, row_of
from whyrec.sources.base import Said
from whyrec.sources.wording import capital, listed, what_you_did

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
            return np.array([self._with_remotes(request, items) for request in self._requests(kept)])
        return np.array([_unpinned(own, items) for own in self.engine.rank_all(self._requests(kept), items)])

    @cached_property
    def remotes(self) -> list[str]:
        """Those that had a say in the ranking."""
        return [line.source.name for line in self.ranking.lines if line.source.name in self.engine.remotes]

    def say(self, piece: int) -> tuple[str, Said]:
        """A piece's name within a sentence, and its own line."""
        corpus, block = self.engine.corpus, self.ranking.request.block
        voice = block.voice
        if piece < len(self.entries):
            item = int(block.histories.item[self.entries[piece]])
            title = corpus.items.title(item)
            name = f"{voice.your} dislike of {title}" if block.histories.strength[self.entries[piece]] < 0 else title
            return name, Said(corpus.items.ids[item], what_you_did(corpus, block, int(self.entries[piece]), title))
        if (piece := piece - len(self.entries)) < len(self.fields):
            field, known = self.fields[piece], corpus.users.attributes
            held = [known.values[at] for at in row_of(block.features, 0)[0] if at in known.span(field)]
            value = _short(listed(held or list(self._stated(field))))
            own = f"{voice.your} {spoken(field)}"
            return f"{own} ({value})", Said(f"{field}={value}", f"{capital(own)} is {value}")
        field, value = self.needs[piece - len(self.fields)]
        phrase = f"{spoken(field)} {_short(value)}"
        return f"the need for {phrase}", Said(f"{field}={value}", f"{capital(does(voice, 'need'))} {phrase}")

    def _stated(self, field: str) -> list[str]:
        known, stated = self.engine.corpus.users.attributes, self.ranking.request.block.stated_attributes
        return [value for name, values in stated.items() if known.find_field(name) == field for value in values]

    def _requests(self, kept: Mask) -> Iterator[Request]:
        request, corpus, known = self.ranking.request, self.engine.corpus, self.engine.corpus.users.attributes
        # A remote that had no say in the ranking has none in its variants.
        idle = dict.fromkeys(set(self.engine.remotes) - set(self.remotes), 0.0)
        query = request.query.model_copy(update={"weights": request.query.weights | idle, "k": 1, "min_score": None})
        of_history, of_fields, of_needs = np.split(kept, np.cumsum([len(self.entries), len(self.fields)]), axis=1)
        entries = np.ones((len(kept), len(request.block.histories.item)), bool)
        entries[:, self.entries] = of_history
        histories = request.block.histories.subsets(entries)
        for row, (fields, needs) in enumerate(zip(of_fields, of_needs, strict=True)):
            block = replace(request.block, histories=histories.take(np.array([row])))
            if off := [field for field, on in zip(self.fields, fields, strict=True) if not on]:
                held = [
                    at for at in block.features.indices.tolist() if known.fields[known.field_numbers[at]] not in off
                ]
                # A remote reads attributes as they were stated, not as features.
                stated = {
                    name: own for name, own in block.stated_attributes.items() if known.find_field(name) not in off
                }
                features = feature_row(tuple(held), len(known.values))
                block = replace(block, features=features, stated_attributes=stated | dict.fromkeys(off, ()))
            if self.needs:
                block = replace(block, needs=(resolve_need(corpus, self._needs(needs), block.needs[0].visible, []),))
            yield replace(request, query=query, block=block)

    def _needs(self, on: Mask) -> dict[str, list[str]]:
        stated: dict[str, list[str]] = {}
        for field, value in (self.needs[at] for at in np.flatnonzero(on)):
            stated.setdefault(field, []).append(value)
        return stated

    def _with_remotes(self, request: Request, items: Ints) -> Floats:
        ranking = self.engine.rank(request)
        return (
            np.full(len(items), np.nan)
            if any(type(note) is Unavailable for note in ranking.policy.notes)
            else _unpinned(ranking, items)
        )


def _unpinned(ranking: Ranking, items: Ints) -> Floats:
    return ranking.scores_of(items) - sum(
        rule.values[items] for rule in ranking.adjustments if rule.rule in ("pin", "promote")
    )


def _short(value: str) -> str:
    return value if len(value) <= LONGEST_VALUE else value[: LONGEST_VALUE - 1] + "…"
