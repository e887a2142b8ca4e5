"""Phrases and what they may stand for, found despite slips and endings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Literal

from rapidfuzz import process
from rapidfuzz.distance import OSA

from whyrec.language.english import NOT, SHAPING, SHORT_FORMS, ordinary_words, stem
from whyrec.language.tokens import NUMBER_WORDS, Token, phrase_of

Kind = Literal["source", "field", "value", "item", "user", "word"]
Phrase = tuple[str, ...]
_LEGAL = frozenset(("inc", "incorporated", "corp", "corporation", "co", "company", "llc", "ltd", "limited", "gmbh"))
_LONGEST_PART = 4
_SHAPING, _NUMBER_WORDS = sorted(SHAPING), sorted(NUMBER_WORDS)


class Fit(IntEnum):
    FAINT = 0  # one ordinary word of a longer name
    PART = 1
    WHOLE = 2


@dataclass(frozen=True, slots=True)
class Term:
    kind: Kind
    value: str  # an id, a source, or a field's value
    field: str = ""
    count: int = 0  # the commoner are offered first
    fit: Fit = Fit.WHOLE


@dataclass
class Lexicon:
    exact: dict[Phrase, list[Term]] = field(default_factory=dict)
    stemmed: dict[Phrase, list[Term]] = field(default_factory=dict)
    words: set[str] = field(default_factory=set)
    longest: dict[str, int] = field(default_factory=dict)  # by the stem of a first word, the length of its phrases

    def add(self, text: str, term: Term) -> None:
        self._add(phrase_of(text), term)

    def add_with_parts(self, text: str, term: Term) -> None:
        """A user goes by the start of a name; an item or a value by any run of its words."""
        short = whole = phrase_of(text)
        self._add(whole, term)
        while len(short) > 1 and short[-1] in _LEGAL:
            self._add(short := short[:-1], term)
        part, faint = replace(term, fit=Fit.PART), replace(term, fit=Fit.FAINT)
        for start in range(1 if term.kind == "user" else len(short)):
            for end in range(start + 1, min(len(short), start + _LONGEST_PART) + 1):
                words = short[start:end]
                telling = [word not in SHAPING and word.isalpha() and len(word) > 2 for word in words]
                if words != short and any(telling) and (telling[0] or not start) and words[-1] not in _JOINING:
                    self._add(words, faint if len(words) == 1 and words[0] in ordinary_words() else part)

    def _add(self, phrase: Phrase, term: Term) -> None:
        if phrase:
            self.exact.setdefault(phrase, []).append(term)
            if term.kind not in ("item", "user"):
                self.stemmed.setdefault(tuple(map(stem, phrase)), []).append(term)
            self.words.update(phrase)
            self.longest[stem(phrase[0])] = max(self.longest.get(stem(phrase[0]), 0), len(phrase))
            vars(self).pop("spellings", None)

    @cached_property
    def spellings(self) -> list[str]:
        """The words that a slip may be taken for."""
        return sorted(word for word in self.words if word.isalpha() and len(word) > 2)

    def find(self, phrase: Phrase) -> list[Term]:
        """Another ending counts only where the very words name nothing whole of that kind."""
        found = self.exact.get(phrase, [])
        settled = {term.kind for term in found if term.fit == Fit.WHOLE} - {"word"}
        if SHAPING.issuperset(phrase):
            return found
        return found + [term for term in self.stemmed.get(tuple(map(stem, phrase)), ()) if term.kind not in settled]


_JOINING = frozenset(("and", "of", "the", "for", "in", "with", "to", "a", "or", "on"))


def mended(token: Token, lexicons: Sequence[Lexicon]) -> Token:
    """The token with a slip put right: one edit, or two in a long word."""
    word = token.word
    if any(word in lexicon.words for lexicon in lexicons) and (len(word) > 1 or token.raw.isupper()):
        return token
    if word in SHORT_FORMS:
        return replace(token, word=SHORT_FORMS[word])
    if (
        not 4 <= len(word) < 30
        or not word.isalpha()
        or word in ordinary_words()
        or word in NUMBER_WORDS
        or re.fullmatch(NOT, word)
    ):
        return token
    if any((stem(word),) in lexicon.stemmed for lexicon in lexicons):
        return token
    near = [
        (edits, known[0] != word[0], sorted(known) != sorted(word), rank, -len(known), known)
        for rank, words in enumerate((*(lexicon.spellings for lexicon in lexicons), _SHAPING, _NUMBER_WORDS))
        for known, edits, _ in process.extract(
            word, words, scorer=OSA.distance, score_cutoff=1 + (len(word) >= 8), limit=20
        )
        if known[0] == word[0] or (edits == 1 and len(word) > 5)
    ]
    return replace(token, word=min(near)[-1]) if near else token
