"""The data's own words: its names, fields and values, less those that may not be spoken."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Literal
from weakref import finalize

import numpy as np
from rapidfuzz import fuzz, process

from whyrec.corpus.attributes import TRADES, Attributes, plain, words_of
from whyrec.corpus.corpus import Corpus
from whyrec.corpus.entities import Entities
from whyrec.language.countries import country_names, holds_countries, holds_states, state_names
from whyrec.language.english import SOURCE_NAMES, synonyms
from whyrec.language.glossary import Glossary
from whyrec.language.implications import implications
from whyrec.language.lexicon import Fit, Kind, Lexicon, Term
from whyrec.runtime.arrays import Ints
from whyrec.sources.needs_base import names_work

Target = Literal["needs", "where", "attributes", "context"]
_MONEY = ("amount", "value", "price", "cost", "budget", "estimate", "size")  # the surest first
_RARE, _MANY = 5, 30
_built: dict[int, tuple[object, "Vocabulary"]] = {}  # by the id of a living corpus


class Vocabulary:
    def __init__(self, corpus: Corpus, hidden: Iterable[int], erased: Iterable[int], sources: Collection[str]) -> None:
        self.lexicon, self.users = Lexicon(), Lexicon()  # apart, since not every speaker may name users
        self.for_requests = bool(len(corpus.deals) or corpus.two_sided)
        self.targets: dict[str, Target] = {}  # by field, the part of a query that takes it
        self.examples: dict[str, list[str]] = {}  # by field, its commonest values
        self.glossary, self.has_deals = Glossary(), bool(len(corpus.deals))
        self.texts: list[str] = []  # the fields of deals and forms that a request's other words are matched with
        self.places: set[str] = set()  # fields whose values may be everyday words, as Lake County is
        self._words: set[str] = set()  # of those texts
        self._has_meanings = bool(len(corpus.deals.meanings))
        self._implied = implications(corpus.deals)
        self.numbers: list[str] = []
        self.echoes: set[tuple[str, str]] = set()  # a field's value that says no more than another field's
        self._shared: Counter[tuple[str, str]] = Counter()  # by pair of fields, how many values echo
        self.on_forms = set(corpus.items.attributes.fields)
        if self.for_requests:
            self._add_fields(corpus.deals.attributes, "needs")
        self._add_fields(corpus.items.attributes, "needs" if self.for_requests else "where")
        self._add_fields(corpus.users.attributes, "attributes")
        self._add_fields(corpus.contexts, "context")
        for word, implied in self._implied.items():
            for _, term in implied:
                if len(term.value) > 1 and word.isalpha() and word.startswith(term.value.casefold()):
                    self.lexicon.add(word, term)  # the data's code for it, as HUM is for Humboldt
        self._add_names(corpus.items, "item", {*hidden, *np.flatnonzero(corpus.sensitive)})
        self._add_names(corpus.users, "user", {*erased, *np.flatnonzero(~corpus.on_record)})
        for source in {*sources, *SOURCE_NAMES}:
            for name in (source, *filter(None, SOURCE_NAMES.get(source, "").split(", "))):
                self.lexicon.add(name, Term("source", source))

    @property
    def money(self) -> str | None:
        """The field that an amount fills, unless it names another."""
        fields = [field for field in self.numbers if self.targets[field] in ("needs", "where")]
        likely = [field for field in fields if plain(field) in _MONEY]
        likely += [field for word in _MONEY for field in fields if word in plain(field)]
        return next(iter(likely or fields[: len(fields) == 1 and self.for_requests]), None)

    def twins(self, field: str) -> list[str]:
        """The needs that say the same kind of thing, as a deal's main work and all its work do."""
        pairs = (pair for pair, count in self._shared.items() if count >= _RARE and field in pair)
        return sorted({other for pair in pairs for other in pair} - {field})

    def is_main(self, field: str) -> bool:
        """Whether it holds one of the values that its twin lists."""
        return any(count >= _RARE and pair[0] == field for pair, count in self._shared.items())

    def known_words(self, text: str) -> list[str]:
        known = words_of(text) & self._words
        return [word for word in dict.fromkeys(text.split()) if word in known]

    def may_match(self, text: str) -> bool:
        """Whether the data's texts have one of these words in any spelling, or a model can tell their meaning."""
        if self.known_words(text) or (text and self._has_meanings):
            return True
        return any(
            process.extractOne(word, self._words, scorer=fuzz.ratio, score_cutoff=75) for word in text.split()[:10]
        )

    def implied(self, words: Iterable[str]) -> list[Term]:
        """For each field, the value that past deals with these words most surely had."""
        found = sorted((pair for word in words for pair in self._implied.get(word, ())), key=lambda pair: pair[0])
        return list({term.field: term for _, term in found}.values())

    def _add_fields(self, known: Attributes, target: Target) -> None:
        counts, unspoken = np.diff(known.holders.indptr), set(known.unspoken)
        homes: dict[str, list[int]] = {}
        described: dict[str, dict[str, Term]] = {}
        for field, kind in known.kinds.items():
            if kind == "text" and target == "needs" and (field != "title" or field not in self.on_forms):
                self.targets[field] = target
                self.texts += [field] * (field not in self.texts)
                self._words.update(known.values[at] for at in known.span(field) if counts[at] and at not in unspoken)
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
            if holds_countries(field, terms):
                self._add_countries(field, terms)
            elif features and known.is_place(features[0]):
                self.places |= set() if plain(field) in TRADES else {field}
            elif target == "needs" and (names_work(field) or len(terms) >= _MANY):
                described[field] = terms
            self._add_values(
                field, terms, known.aliases, by_parts=field not in described and field not in self.glossary.fields
            )
            for feature in features:
                homes.setdefault(known.values[feature], []).append(feature)
        for value, features in homes.items():
            widest, *others = sorted(
                features, key=lambda at: (-counts[at], target == "needs" and known.kinds[known.field_of(at)] != "list")
            )
            for other in others:
                if 2 * known.holders[[widest]].multiply(known.holders[[other]]).nnz > counts[other]:
                    self.echoes.add((known.field_of(other), value))
                    self._shared[known.field_of(other), known.field_of(widest)] += target == "needs"
        terms_of = (term for terms in described.values() for term in terms.values())
        for term in sorted(terms_of, key=lambda term: -term.count):
            self.glossary.fields.add(term.field)
            if (term.field, term.value) not in self.echoes:
                self.glossary.add(term)

    def _add_values(self, field: str, terms: dict[str, Term], aliases: dict[str, str], by_parts: bool) -> None:
        for value, term in terms.items():
            # A few words of a long and rare value seldom mean it.
            obscure = not by_parts or (term.count < _RARE and len(value.split()) > 2)
            (self.lexicon.add if obscure else self.lexicon.add_with_parts)(value, term)
            for synonym in synonyms(value):
                self.lexicon.add(synonym, replace(term, fit=Fit.PART))
        for spelling, value in aliases.items():
            if value in terms:
                self.lexicon.add(spelling, terms[value])
        for name, value in state_names(list(terms)) if holds_states(field) else ():
            self.lexicon.add(name, terms[value])

    def _add_countries(self, field: str, terms: dict[str, Term]) -> None:
        self.lexicon.add("country", Term("field", field, fit=Fit.PART))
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


def vocabulary_of(corpus: Corpus, hidden: Ints, erased: Ints, sources: Collection[str]) -> Vocabulary:
    """Built once for a corpus, and again when an item is hidden or a user erased."""
    key = (hidden.tobytes(), erased.tobytes(), tuple(sources))
    kept = _built.get(id(corpus))
    if kept is None:
        finalize(corpus, _built.pop, id(corpus), None)
    if kept is None or kept[0] != key:
        kept = _built[id(corpus)] = key, Vocabulary(corpus, hidden.tolist(), erased.tolist(), sources)
    return kept[1]
