"""Find the names, values and numbers in a text. What is left shapes the sentence."""

from collections.abc import Sequence
from dataclasses import dataclass

from whyrec.dialogue.english import SHAPING, ordinary_words
from whyrec.dialogue.lexicon import Fit, Lexicon, Term, mended
from whyrec.dialogue.tokens import NUMBER_WORDS, Token, number_at, ordinal, tokens_of

THING, NUMBER, RANK = "@", "9", "#"


@dataclass(frozen=True)
class Piece:
    word: str  # an ordinary word, or THING, NUMBER or RANK
    start: int
    end: int
    pause: bool
    terms: tuple[Term, ...] = ()  # of a number, those that have it as their id or value
    figure: float = 0
    scale: float = 1

    @property
    def number(self) -> float:
        return round(self.figure * self.scale, 6)

    def of(self, *kinds: str) -> list[Term]:
        return [term for term in self.terms if term.kind in kinds]


def pieces_of(text: str, lexicons: Sequence[Lexicon]) -> list[Piece]:
    tokens = [mended(token, lexicons) for token in tokens_of(text)]
    words = [token.word for token in tokens]
    pieces, at = [], 0
    while at < len(tokens):
        first = tokens[at]
        end, terms = _longest(tokens, at, lexicons)
        word, figure, scale = THING, 0.0, 1.0
        if (number := number_at(words, at)) and number[2] >= end:
            word, terms, (figure, scale, end) = NUMBER, terms if number[2] == end else [], number
        elif (place := ordinal(first.word)) and end <= at + 1:
            word, figure, end, terms = RANK, place, at + 1, []
        elif not terms:
            word, end = first.word, at + 1
        if first.word == "one" and scale == 1 and at and words[at - 1] not in ("number", "no", "and", "than", "just"):
            word = "one"  # "the second one"
        pieces.append(Piece(word, first.start, tokens[end - 1].end, first.pause, tuple(terms), figure, scale))
        at = end
    return pieces


def _longest(tokens: Sequence[Token], start: int, lexicons: Sequence[Lexicon]) -> tuple[int, list[Term]]:
    for end in range(min(len(tokens), start + max(lexicon.longest for lexicon in lexicons)), start, -1):
        run = tokens[start:end]
        phrase = tuple(token.word for token in run)
        terms = [term for lexicon in lexicons for term in lexicon.find(phrase)]
        if any(token.pause for token in run[1:]):
            terms = [term for term in terms if term.fit == Fit.WHOLE and term.kind in ("item", "user", "value")]
        if all(word in SHAPING or word in NUMBER_WORDS for word in phrase):
            terms = [term for term in terms if _meant(term, tokens, start, end)]
        elif len(run) == 3 and not any(token.pause for token in run[1:]) and all(t.fit < Fit.WHOLE for t in terms):
            terms = _by_initials(phrase, lexicons) or terms
        if terms:
            return end, terms
    return start, []


def _by_initials(phrase: Sequence[str], lexicons: Sequence[Lexicon]) -> list[Term]:
    """The data may say ERP for enterprise resource planning."""
    initials = "".join(word[0] for word in phrase)
    if initials in ordinary_words() or not all(word.isalpha() and len(word) > 2 for word in phrase):
        return []
    if sum(word in SHAPING for word in phrase) > 1 or phrase[1] in SHAPING:
        return []
    found = (term for lexicon in lexicons for term in lexicon.find((initials,)))
    return [term for term in found if term.kind == "value" and term.value.casefold() == initials]


def _meant(term: Term, tokens: Sequence[Token], start: int, end: int) -> bool:
    """Whether everyday words are a term after all: "US" and "the us" are a country, and "find us" is none."""
    token, before = tokens[start], tokens[start - 1].word if start else ""
    if term.kind in ("word", "field") or term.fit != Fit.WHOLE:
        return False
    if end > start + 1:
        return True
    shouting = len(tokens) > 1 and not any(letter.islower() for one in tokens for letter in one.raw)
    as_written = token.raw == term.value and not token.raw.islower() and len(token.raw) > 1
    if as_written and not shouting and (start > 0 or token.raw.isupper()):
        return True
    after = tokens[end].word if end < len(tokens) else ""
    country = token.word == "us" and (before in ("the", "a", "in") or after in ("based", "market"))
    return term.kind == "value" and (country or (len(token.word) > 3 and after in ("apps", "products", "tools")))
