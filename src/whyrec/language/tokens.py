"""Cut text into words, and read the numbers among them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

_GROUPED = r"\d{1,3}(?:\.\d{3}){2,}|\d{1,3}(?: 000)+(?!\d)|\d+,\d\d?(?= ?[mMkK])"  # 2.000.000, 2 000 000, 1,5m
_WORD = re.compile(
    _GROUPED + r"|\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d)|\d*\.\d+[^\W_]*|[^\W_]+(?:['’][^\W\d_]+)?"
    r"|[&#<>≤≥]|(?:(?<=\d)|(?<=\d[kKmM]))\+"
)
_SIGNS = {"&": "and", "#": "number", "<": "under", ">": "over", "≤": "max", "≥": "min", "+": "min"}
_PAUSE = re.compile(r"[,;.!?()—–…\n]|\s-+\s|--")
_STOP = re.compile(r"[;.!?]|\n\s*\n")
# The points of a list go with the line that heads them, as in "Must have:".
_POINT = re.compile(r"[ \t]*(:?)[ \t\r]*\n[ \t]*[-*•][ \t]*")
_ABBREVIATED = frozenset(("st", "no", "approx", "est", "co", "mt", "ft", "vs", "incl", "excl", "min", "max", "ca"))
_CURRENCY = re.compile(r"([$€£¥₹₵]|\b(usd|eur|gbp|chf|cad|aud))\s?$", re.IGNORECASE)
_FIGURE = re.compile(r"(\d{0,15}\.?\d{1,9})([a-z]*)")
_SCALES = {
    **dict.fromkeys(("k", "thousand", "grand"), 1e3),
    **dict.fromkeys(("m", "mm", "mn", "mil", "mill", "mio", "million", "millions"), 1e6),
    **dict.fromkeys(("b", "bn", "billion"), 1e9),
    "hundred": 1e2,
}
_UNITS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_COUNTS = {word: at + 1.0 for at, word in enumerate(_UNITS.split())} | {"dozen": 12.0}
_COUNTS |= {word: 10.0 * (at + 2) for at, word in enumerate(_TENS.split())}
_SHARES = {"half": 0.5, "quarter": 0.25, "couple": 2.0, "few": 3.0, "a": 1.0}
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
ORDINALS = {word: at + 1 for at, word in enumerate(_ORDINALS.split())}
NUMBER_WORDS = frozenset((*_SCALES, *_COUNTS, *_SHARES, *ORDINALS))


@dataclass(frozen=True, slots=True)
class Token:
    word: str  # lower case, without accents or a possessive
    raw: str
    start: int
    pause: bool  # whether punctuation comes before it
    stop: bool = False  # whether that ends a sentence
    is_money: bool = False  # whether a currency is written beside it

    @property
    def end(self) -> int:
        return self.start + len(self.raw)


def tokens_of(text: str) -> list[Token]:
    tokens: list[Token] = []
    headed = False
    for found in _WORD.finditer(text):
        word, (start, end) = _folded(found[0]), found.span()
        gap = text[tokens[-1].end : start][:80] if tokens else ""
        point = _POINT.fullmatch(gap)
        if point and (point[1] or headed):
            tokens += [] if point[1] else [Token("and", "", start, False)]
            gap = " "
        elif tokens and (
            (gap == ". " and tokens[-1].word in _ABBREVIATED and (tokens[-1].word != "no" or word[:1].isdigit()))
            or (gap.strip(" $€£") in ("–", "-") and word[:1].isdigit() and tokens[-1].word[:1].isdigit())
        ):
            gap = " "
        headed = bool(point[1] or headed) if point else headed and "\n" not in gap
        is_money = bool(_CURRENCY.search(text[max(start - 5, 0) : start])) or text[end : end + 2].strip()[:1] == "€"
        tokens.append(Token(word, found[0], start, bool(_PAUSE.search(gap)), bool(_STOP.search(gap)), is_money))
    return tokens


def phrase_of(text: str) -> tuple[str, ...]:
    return tuple(map(_folded, _WORD.findall(text)))


def _folded(raw: str) -> str:
    word = raw.casefold()
    if word.isascii() and word.isalnum():
        return word
    if re.fullmatch(r"\d+,\d\d?", word):
        return word.replace(",", ".")
    if re.fullmatch(_GROUPED, word):
        return re.sub(r"\D", "", word)
    word = "".join(letter for letter in unicodedata.normalize("NFKD", word) if not unicodedata.combining(letter))
    return _SIGNS.get(word) or re.sub(r"['’]s$|['’,]", "", word) or "_"


def ordinal(word: str) -> int | None:
    found = re.fullmatch(r"([1-9]\d{0,3})(st|nd|rd|th)", word)
    return int(found[1]) if found else ORDINALS.get(word)


def number_at(words: Sequence[str], start: int) -> tuple[float, float, int] | None:
    """`2.5m`, `half a million`, `two hundred thousand`: the figure, the scale that it is in, and where it ends."""
    word, at, scale = words[start], start + 1, 1.0
    if (found := _FIGURE.fullmatch(word)) and (not found[2] or found[2] in _SCALES):
        figure, scale = float(found[1]), _SCALES.get(found[2], 1.0)
    elif tuple(words[start : start + 5]) == ("three", "quarters", "of", "a", "million"):
        figure, at = 0.75, start + 4
    elif word in _COUNTS:
        figure, at = _count_at(words, start)
    elif word in _SHARES:
        while at < len(words) and words[at] in ("of", "a"):
            at += 1
        if at == len(words) or words[at] not in _SCALES:
            return None
        figure = _SHARES[word]
    else:
        return None
    for _ in range(3):
        if tuple(words[at : at + 3]) in (("and", "a", "half"), ("and", "a", "quarter")):
            figure, at = figure + _SHARES[words[at + 2]], at + 3
        elif at < len(words) and words[at] in _SCALES:
            scale, at = scale * _SCALES[words[at]], at + 1
    return figure, scale, at


def _count_at(words: Sequence[str], start: int) -> tuple[float, int]:
    """`twenty five`, `six hundred and fifty`, `one point two`."""
    figure, at = _COUNTS[words[start]], start + 1
    first, second, third = [*words[at : at + 3], "", "", ""][:3]
    if first == "hundred" and figure < 10 and (second in _COUNTS or (second == "and" and third in _COUNTS)):
        rest, end = _count_at(words[at + 1 + (second == "and") :][:2], 0)
        return 100 * figure + rest, at + 1 + (second == "and") + end
    if first == "point" and _COUNTS.get(second, 10) < 10:
        return figure + _COUNTS[second] / 10, at + 2
    return (figure + _COUNTS[first], at + 1) if figure >= 20 and _COUNTS.get(first, 10) < 10 else (figure, at)
