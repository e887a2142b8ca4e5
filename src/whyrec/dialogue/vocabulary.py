"""The data's own words: its names, fields and values, less those that may not be spoken."""

from collections import Counter
from dataclasses import replace
from typing import Literal
from weakref import finalize

import numpy as np

from whyrec.corpus.attributes import Attributes, plain
from whyrec.corpus.entities import Entities
from whyrec.dialogue.countries import country_names, holds_countries
from whyrec.dialogue.english import SOURCE_NAMES, synonyms
from whyrec.dialogue.lexicon import Fit, Kind, Lexicon, Term
from whyrec.ranking.engine import Engine

Target = Literal["needs", "where", "attributes", "context"]
_MONEY = ("size", "amount", "value", "price", "cost", "budget")
_RARE = 5
_built: dict[int, tuple[object, "Vocabulary"]] = {}  # by the id of a living corpus


class Vocabulary:
    def __init__(self, engine: Engine) -> None:
        corpus, overlay = engine.corpus, engine.overlay
        self.lexicon, self.users = Lexicon(), Lexicon()  # apart, since not every speaker may name users
        self.for_requests = bool(len(corpus.deals) or corpus.two_sided)
        self.targets: dict[str, Target] = {}  # by field, the part of a query that takes it
        self.examples: dict[str, list[str]] = {}  # by field, its commonest values
        self.numbers: list[str] = []
        self.echoes: set[tuple[str, str]] = set()  # a field's value that says no more than another field's
        self._shared: Counter[tuple[str, str]] = Counter()  # by pair of fields, how many values echo
        if self.for_requests:
            self._add_fields(corpus.deals.attributes, "needs")
        self._add_fields(corpus.items.attributes, "needs" if self.for_requests else "where")
        self._add_fields(corpus.users.attributes, "attributes")
        self._add_fields(corpus.contexts, "context")
        self._add_names(corpus.items, "item", {*overlay.absent(corpus.items), *np.flatnonzero(corpus.sensitive)})
        self._add_names(corpus.users, "user", {*overlay.absent(corpus.users), *np.flatnonzero(~corpus.on_record)})
        for source in {*engine.sources, *SOURCE_NAMES}:
            for name in (source, *filter(None, SOURCE_NAMES.get(source, "").split(", "))):
                self.lexicon.add(name, Term("source", source))

    @property
    def money(self) -> str | None:
        """The field that an amount fills, unless it names another."""
        fields = [field for field in self.numbers if self.targets[field] in ("needs", "where")]
        likely = [field for field in fields if any(word in plain(field) for word in _MONEY)]
        return next(iter(likely or fields[: len(fields) == 1 and self.for_requests]), None)

    def twins(self, field: str) -> list[str]:
        """The needs that say the same kind of thing, as a deal's main work and all its work do."""
        pairs = (pair for pair, count in self._shared.items() if count >= _RARE and field in pair)
        return sorted({other for pair in pairs for other in pair} - {field})

    def _add_fields(self, known: Attributes, target: Target) -> None:
        counts, unspoken = np.diff(known.holders.indptr), set(known.unspoken)
        homes: dict[str, list[int]] = {}
        for field, kind in known.kinds.items():
            if self.targets.get(field, target) != target or (kind == "text" and target != "where"):
                continue
            self.targets[field] = target
            features = sorted(set(known.span(field)) - unspoken, key=lambda feature: (-counts[feature], feature))
            if kind == "text":
                for feature in features:
                    self.lexicon.add(known.values[feature], Term("word", known.values[feature], field))
                continue
            for name in (field, *synonyms(field)):
                self.lexicon.add(name, Term("field", field))
            if kind == "number":
                self.numbers.append(field)
                self.lexicon.add(field.replace("_", " ").split()[-1], Term("field", field))
                continue
            terms = {known.values[at]: Term("value", known.values[at], field, int(counts[at])) for at in features}
            self.examples.setdefault(field, list(terms)[:3])
            self._add_values(field, terms, known.aliases)
            for feature in features:
                homes.setdefault(known.values[feature], []).append(feature)
        for value, features in homes.items():
            widest, *others = sorted(features, key=lambda feature: -counts[feature])
            for other in others:
                if 2 * known.holders[[widest]].multiply(known.holders[[other]]).nnz > counts[other]:
                    self.echoes.add((known.field_of(other), value))
                    self._shared[known.field_of(other), known.field_of(widest)] += target == "needs"

    def _add_values(self, field: str, terms: dict[str, Term], aliases: dict[str, str]) -> None:
        for value, term in terms.items():
            # A few words of a long and rare value seldom mean it.
            obscure = term.count < _RARE and len(value.split()) > 2
            (self.lexicon.add if obscure else self.lexicon.add_with_parts)(value, term)
            for synonym in synonyms(value):
                self.lexicon.add(synonym, replace(term, fit=Fit.PART))
        for spelling, value in aliases.items():
            if value in terms:
                self.lexicon.add(spelling, terms[value])
        if holds_countries(field):
            for name, value in country_names(list(terms)):
                self.lexicon.add(name, terms.get(value) or Term("value", value, field, fit=Fit.PART))

    def _add_names(self, entities: Entities, kind: Kind, absent: set[int]) -> None:
        for place in sorted(set(range(len(entities))) - absent - set(entities.unspoken)):
            add_name(self.users if kind == "user" else self.lexicon, entities, place, kind)


def add_name(lexicon: Lexicon, entities: Entities, place: int, kind: Kind) -> None:
    term = Term(kind, entities.ids[place])
    if entities.titles[place]:
        lexicon.add(entities.ids[place], term)
    lexicon.add_with_parts(entities.title(place), term)


def vocabulary_of(engine: Engine) -> Vocabulary:
    """Built once for a corpus, and again when an item is hidden or a user erased."""
    corpus, overlay = engine.corpus, engine.overlay
    key = (frozenset(overlay.hidden), frozenset(overlay.erased), tuple(engine.sources))
    kept = _built.get(id(corpus))
    if kept is None:
        finalize(corpus, _built.pop, id(corpus), None)
    if kept is None or kept[0] != key:
        kept = _built[id(corpus)] = key, Vocabulary(engine)
    return kept[1]
