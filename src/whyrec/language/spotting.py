"""Find the names, values and numbers in a text. What is left shapes the sentence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from whyrec.language.english import SHAPING, ordinary_words, stem
from whyrec.language.glossary import Glossary
from whyrec.language.lexicon import Fit, Lexicon, Term, mended
from whyrec.language.tokens import NUMBER_WORDS, Token, number_at, ordinal, phrase_of, tokens_of

THING, NUMBER, RANK = "@", "9", "#"
_LONGEST_NAME = 16  # words
_STRAY = 20
MOST_MENDED = 200  # words of a text; looking for a slip is slow


@dataclass(frozen=True, eq=False)
class Piece:
    word: str  # an ordinary word, or THING, NUMBER or RANK
    start: int
    end: int
    pause: bool
    terms: tuple[Term, ...] = ()  # of a number, those that have it as their id or value
    figure: float = 0
    scale: float = 1
    said: str = ""  # its own words, folded
    stop: bool = False
    is_capital: bool = False
    is_money: bool = False

    @property
    def number(self) -> float:
        return round(self.figure * self.scale, 6)

    def of(self, *kinds: str) -> list[Term]:
        return [term for term in self.terms if term.kind in kinds]


def pieces_of(text: str, lexicons: Sequence[Lexicon], glossary: Glossary, in_prose: bool = False) -> list[Piece]:
    tokens, left = tokens_of(text), MOST_MENDED
    for at, token in enumerate(tokens):
        if left and not glossary.knows(token.word):
            tokens[at] = mended(token, lexicons[:1] if in_prose else lexicons)
            left -= token.word not in ordinary_words()
    spans = list(_spans(tokens, lexicons))
    taken = [False] * len(tokens)
    for start, end, piece in spans:
        taken[start:end] = [_is_settled(piece, tokens[start:end], glossary)] * (end - start)
    described = {}
    for run in glossary.find(tokens, taken, in_prose):
        exact = next((piece for start, end, piece in spans if (start, end) == (run.start, run.end)), None)
        named = max((term.count for term in exact.of("value") if term.fit == Fit.WHOLE), default=0) if exact else 0
        # "culvert" is a stray spelling of `Culv`, unless it is written just as the data has it.
        as_written = exact and any(term.value == text[exact.start : exact.end] for term in exact.terms)
        if named * (_STRAY if as_written else 1) < run.terms[0].count or not named:
            described[run.start] = run.end, [replace(term, fit=Fit.PART) for term in run.terms]
    return [piece for _, _, piece in (_spans(tokens, lexicons, described) if described else spans)]


def _spans(
    tokens: Sequence[Token], lexicons: Sequence[Lexicon], described: Mapping[int, tuple[int, list[Term]]] = {}
) -> Iterator[tuple[int, int, Piece]]:
    words, at = [token.word for token in tokens], 0
    while at < len(tokens):
        first = tokens[at]
        limit = next((start for start in range(at + 1, at + _LONGEST_NAME) if start in described), at + _LONGEST_NAME)
        end, terms = described.get(at) or _longest(tokens, at, min(limit, len(tokens)), lexicons)
        word, figure, scale = THING, 0.0, 1.0
        within = next((own for own in range(at + 1, min(at + 9, len(tokens))) if tokens[own].pause), at + 9)
        if (number := number_at(words[at:within], 0)) and at + number[2] >= end:
            word, terms, (figure, scale), end = (
                NUMBER,
                terms if at + number[2] == end else [],
                number[:2],
                at + number[2],
            )
        elif (place := ordinal(first.word)) and end <= at + 1 and "thought" not in "".join(words[at + 1 : at + 2]):
            word, figure, end, terms = RANK, place, at + 1, []
        elif not terms or (first.word in ("north", "south") and words[at + 1 : at + 2] == ["of"]):  # of an amount
            word, end, terms = first.word, at + 1, []
        if (
            first.word == "one"
            and scale == 1
            and at
            and words[at - 1] not in ("number", "and", "than", "just", "least")
        ):
            word = "one"  # "the second one"
        said, last = " ".join(words[at:end]), tokens[end - 1]
        piece = Piece(
            word,
            first.start,
            last.end,
            first.pause,
            tuple(terms),
            figure,
            scale,
            said,
            first.stop,
            first.raw[:1].isupper(),
        )
        yield at, end, replace(piece, is_money=True) if word == NUMBER and (first.is_money or last.is_money) else piece
        at = end


def _is_settled(piece: Piece, tokens: Sequence[Token], glossary: Glossary) -> bool:
    """Whether these words are surely something other than the description of a value."""
    others = [term for term in piece.terms if term.field not in glossary.fields and term.kind != "word"]
    if piece.word in (NUMBER, RANK) or any(term.fit == Fit.WHOLE for term in others):
        is_a_trade = all(glossary.knows(token.word) for token in tokens) and tokens[-1].raw.islower()
        return piece.word != THING or not is_a_trade or any(term.kind == "value" for term in others)
    return len(tokens) > 1 and bool(others) and not all(glossary.knows(token.word) for token in tokens)


def _longest(tokens: Sequence[Token], start: int, limit: int, lexicons: Sequence[Lexicon]) -> tuple[int, list[Term]]:
    longest = max(3, *(lexicon.longest.get(stem(tokens[start].word), 0) for lexicon in lexicons))
    for end in range(min(limit, start + longest), start, -1):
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
    if end > start + 1 or (token.raw == term.value and token.raw.isupper() and (before,) == phrase_of(term.field)[-1:]):
        return True  # as in "class B"
    shouting = len(tokens) > 1 and not any(
        letter.islower() for one in tokens[max(start - 9, 0) : end + 9] for letter in one.raw
    )
    as_written = token.raw == term.value and not token.raw.islower() and len(token.raw) > 1
    if as_written and not shouting and (start > 0 or token.raw.isupper()):
        return True
    after = tokens[end].word if end < len(tokens) else ""
    country = token.word == "us" and (before in ("the", "a", "in") or after in ("based", "market"))
    return term.kind == "value" and (country or (len(token.word) > 3 and after in ("apps", "products", "tools")))
