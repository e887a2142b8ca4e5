"""Values that a text describes without naming them: "pavement markings" for `Pavt Mrkg`, "repaving" for `HMA`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import log

from whyrec.language.english import SHAPING, ordinary_words, stem
from whyrec.language.lexicon import Term
from whyrec.language.tokens import Token, phrase_of
from whyrec.language.trades import GENERAL_WORK, trade_words
from whyrec.runtime.memo import Memo

SAID, SHORTENED, ALIKE = 1.0, 0.95, 0.8  # how surely a word of the text stands for a word of a value
# The log-odds that a run of words means a value: for each of its words that is there or not, and for its commonness.
PRESENT, ABSENT, COMMON, LEAST = 3.0, 1.3, 0.55, 2.9
AGAIN, JOINED = 0.7, 2.5  # for a second word for one thing, as in "asphalt paving"; against an "and" within a run
LONGEST_RUN, MOST_CANDIDATES, TIED = 8, 8, 0.97
MANY = 40  # values; a word of so many goes without saying
_SKIPPED = frozenset(("of", "and", "the", "for", "with", "a", "an", "on", "to", "in", "or"))


@dataclass(frozen=True, slots=True)
class Described:
    start: int
    end: int
    score: float
    terms: tuple[Term, ...]  # the best, and those that are about as likely


@dataclass(frozen=True, slots=True)
class _Link:
    word: str  # of the values, as a stem
    strength: float
    length: int = 1  # words of the text
    telling: bool = True  # whether it may be all that points to a value


@dataclass
class Glossary:
    fields: set[str] = field(default_factory=set)
    _values: list[tuple[Term, frozenset[str]]] = field(default_factory=list)
    _holders: dict[str, list[int]] = field(default_factory=dict)  # by stem, the values that have it; commonest first
    _short: dict[str, set[str]] = field(default_factory=dict)  # by first letter, the words that may be abbreviations
    _capitals: set[str] = field(default_factory=set)  # those that may be initials

    def __post_init__(self) -> None:
        self._spelled = Memo(self._spellings)

    def add(self, term: Term) -> None:
        """The commonest values should come first."""
        words = [word for word in phrase_of(term.value) if word not in _SKIPPED]
        for word in words:
            self._holders.setdefault(stem(word), []).append(len(self._values))
            if 2 <= len(word) <= 6 and word.isalpha() and (len(word) < 4 or word not in ordinary_words()):
                self._short.setdefault(word[0], set()).add(word)
        self._capitals.update(re.findall(r"\b[A-Z]{2,4}\b", term.value))
        self._values.append((term, frozenset(map(stem, words))))

    def find(self, tokens: Sequence[Token], taken: Sequence[bool], in_prose: bool) -> list[Described]:
        """The likeliest runs that do not overlap, among the tokens that are not `taken`."""
        if not self._values:
            return []
        links = [[] if taken[at] else list(self._links(tokens, at, in_prose)) for at in range(len(tokens))]
        runs = [run for at, own in enumerate(links) if own for run in self._runs(tokens, links, taken, at)]
        # The best of all ways to cut the text: a long value must not swallow two short ones that fit better.
        best: list[tuple[float, tuple[Described, ...]]] = [(0.0, ())]
        by_end: dict[int, list[Described]] = {}
        for run in runs:
            by_end.setdefault(run.end, []).append(run)
        for end in range(1, len(tokens) + 1):
            ways = [(best[run.start][0] + run.score, (*best[run.start][1], run)) for run in by_end.get(end, ())]
            best.append(max([best[-1], *ways], key=lambda way: way[0]))
        return list(best[-1][1])

    def _is_general(self, word: str) -> bool:
        return word in GENERAL_WORK or len(self._holders[word]) >= MANY

    def knows(self, word: str) -> bool:
        return bool(self._values and (self._spelled[word] or (stem(word),) in trade_words()))

    def _spellings(self, word: str) -> tuple[tuple[str, float], ...]:
        """The values' words that are this one, or short for it."""
        same = [(stem(word), SAID)] * (stem(word) in self._holders)
        return *same, *((stem(own), SHORTENED) for own in sorted(self._short.get(word[0], ())) if _shortens(own, word))

    def _links(self, tokens: Sequence[Token], at: int, in_prose: bool) -> Iterator[_Link]:
        word, trades = tokens[at].word, trade_words()
        if word in _SKIPPED or not word.isalpha():
            return
        telling, is_trade = word not in SHAPING and stem(word) not in GENERAL_WORK, (stem(word),) in trades
        for own, strength in self._spelled[word]:
            # Talk has many more words that are about something else than a description has.
            sure = (
                (strength == SAID and in_prose) or is_trade or word not in ordinary_words()
            )  # "conc" begins "concern" too
            yield _Link(own, strength, telling=telling and sure)
        for length in range(1, min(4, len(tokens) - at) + 1):
            run = tokens[at : at + length]
            if length > 1 and run[-1].pause:
                break
            initials = "".join(token.word[0] for token in run).upper()
            if length > 2 and initials in self._capitals and all(_may_begin(token.word) for token in run):
                yield _Link(stem(initials.lower()), SAID, length)
            for alike in sorted(trades.get(tuple(stem(token.word) for token in run), ())):
                strength = SAID if alike == initials else ALIKE
                spelled = [stem(alike.lower())] * (alike in self._capitals)
                for own in spelled if alike.isupper() else (own for own, _ in self._spelled[alike]):
                    yield _Link(own, strength, length, telling or length > 1)

    def _runs(
        self, tokens: Sequence[Token], links: list[list[_Link]], taken: Sequence[bool], start: int
    ) -> Iterator[Described]:
        """For each length, the value that a run from here describes best."""
        last = min(len(tokens), start + LONGEST_RUN)
        end = next((at for at in range(start + 1, last) if taken[at] or tokens[at].pause), last)
        first = {link.word for link in links[start]}
        later = {link.word for own in links[start + 1 : end] for link in own} - first
        holders = [self._holders[word] for word in sorted(first)]
        # A value that has only this word of the run can win only by being common, or by having no other word.
        likely = {at for own in holders for at in own[:MOST_CANDIDATES]}
        likely.update(at for own in holders for at in own if len(words := self._values[at][1]) == 1 or words & later)
        by_end: dict[int, dict[Term, float]] = {}
        for term, words in map(self._values.__getitem__, sorted(likely)):
            for length, score in self._scores(term, words, tokens[start:end], links[start:end]):
                by_end.setdefault(start + length, {})[term] = score
        for end, scores in by_end.items():
            top = max(scores.values())
            ranked = sorted((term for term in scores if scores[term] >= top * TIED), key=lambda term: -scores[term])
            yield Described(start, end, top, tuple(ranked))

    def _scores(
        self, term: Term, words: frozenset[str], tokens: Sequence[Token], links: list[list[_Link]]
    ) -> Iterator[tuple[int, float]]:
        """For each run of the first tokens that may mean the value: its length, and what it is worth."""
        found, at, telling, score = dict[str, float](), 0, False, COMMON * log(term.count or 1)
        # Each value that is found costs something, or two words would always be two values.
        cost = LEAST + COMMON * log(self._values[0][0].count or 1) / 2
        while at < len(tokens):
            if own := [link for link in links[at] if link.word in words]:
                link = max(own, key=lambda link: (link.length, link.word not in found, link.strength))
                score += AGAIN * (link.length - (link.word not in found))
                found[link.word] = max(link.strength, found.get(link.word, 0))
                at, telling = at + link.length, telling or link.telling
                lacking = sum(0.5 if self._is_general(word) else 1 for word in words - found.keys())
                total = score + PRESENT * sum(found.values()) - ABSENT * lacking
                if (telling or (len(found) > 1 and lacking < 1)) and (total > LEAST or not lacking):
                    yield at, max(total - cost, total / 100)
            elif (word := tokens[at].word) in _SKIPPED and word != "or":
                score -= JOINED * (word not in ("of", "the") and word not in term.value.lower().split())
                at += 1
            else:
                return


def _may_begin(word: str) -> bool:
    return word.isalpha() and len(word) > 2 and word not in SHAPING


def _shortens(short: str, word: str) -> bool:
    """Whether it is the word's start, as `conc` is, or its outline, as `pavt` and `mrkg` are."""
    word = word.removesuffix("s")
    if len(word) < len(short) + 2:
        return False
    if word.startswith(short):
        return True
    letters = iter(word)
    ends_alike = short[-1] == word[-1] or not set(short[1:]) & set("aeiou")
    return len(short) > 2 and ends_alike and all(letter in letters for letter in short)
