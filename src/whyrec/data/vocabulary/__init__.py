"""What the words of headers and cells mean. The words themselves are in the TOML files of this folder."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files
from itertools import accumulate, product
from typing import Any

UNKNOWN = "?"  # the meaning of any word that words.toml lacks
_SHORT_PARTS = ("id", "no", "nr", "s", "n", "en", "dt", "cd", "at", "on", "is", "kd")  # of compounds; others need 3
_ASIDE = re.compile(r"\(.*?\)|\[.*?\]")  # as in `Price (EUR)`


@cache
def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


def notation(name: str) -> Any:
    return _load("notation")[name]


def plain_words(text: str) -> str:
    """`Référence_Article` and `referenceArticle` as `reference article`."""
    decomposed = unicodedata.normalize("NFKD", text[:200].replace("°", "o").replace("#", " no ").replace("ł", "l"))
    bare = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", bare)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


@cache
def _dictionary() -> dict[str, str]:
    return {word.replace("_", ""): meaning for meaning, words in _load("words").items() for word in words.split()}


@lru_cache(10_000)
def meanings(header: str) -> frozenset[str]:
    """`Kundennummer` and `Code client` both mean {customer, id}. The reading with the fewest parts wins."""
    outer, _, inner = header[:200].partition(".")
    if (
        len(outer) > 3 and inner[:1].isalpha() and (outer == "data" or meanings(outer) == {UNKNOWN})
    ):  # as in `payload.sku`
        return meanings(inner)
    words = re.findall(r"[^\W\d]+", plain_words(_ASIDE.sub(" ", header[:200]).strip() or header))
    text, edges = "".join(words), [0, *accumulate(map(len, words))]
    best: dict[int, tuple[int, tuple[str, ...]]] = {0: (0, ())}
    for start in range(len(text)):
        if start not in best:
            continue
        (cost, found), word_end = best[start], next(edge for edge in edges if edge > start)
        steps = [(word_end, 4, UNKNOWN)] * (start in edges)
        for end in range(start + 1, min(start + 25, len(text)) + 1):
            part, is_whole = text[start:end], start in edges and end in edges
            meaning = _dictionary().get(part) or _dictionary().get(re.sub("([aou])e", r"\1", part) * (len(part) > 5))
            if meaning and (is_whole or (end <= word_end and (len(part) > 2 or part in _SHORT_PARTS))):
                steps.append((end, 1, "filler" if part == "n" and not is_whole else meaning))
        for end, price, meaning in steps:
            best[end] = min(best.get(end, (1000, ())), (cost + price, (*found, meaning)))
    said = frozenset(best[len(text)][1]) - {"filler"}
    if said == {"id"} and _ASIDE.search(header[:200]) and UNKNOWN not in (whole := meanings(plain_words(header))):
        return whole  # as in `Code (SKU)`
    return said


@cache
def _names(table: str, role: str) -> tuple[dict[frozenset[str], float], frozenset[str]]:
    stated = dict(_load("roles").get(table, {}).get(role, {}))
    beside = frozenset(stated.pop("beside", "").split())
    choices = {name: product(*(part.split("|") for part in name.split())) for name in stated}
    return {frozenset(choice): stated[name] for name in stated for choice in choices[name]}, beside


@lru_cache(100_000)
def name_score(table: str, role: str, header: str) -> float:
    """From 0 to 10, how usual this header is for the role."""
    (names, beside), found = _names(table, role), meanings(header)
    best = 0.0
    for name, score in names.items():
        if name <= found and (extra := found - name) <= beside | {UNKNOWN}:
            # An unknown word makes another thing of a bare noun: a `Customer cohort` is no customer.
            is_noun = len(name) == 1 and role in ("user", "item", "basket", "deal", "title") and "sku" not in name
            doubt = 1.0 if UNKNOWN not in extra else 0.15 if is_noun else 0.55
            best = max(best, (score - 0.2 * len(extra)) * doubt - 0.1 * ("(" in header))
    return best


@lru_cache(10_000)
def usual_roles(header: str) -> frozenset[str]:
    """The roles, in any table, for which this is a usual name. A cell with a figure in it is seldom a header."""
    if re.search(r"\d", header) or UNKNOWN in meanings(header):
        return frozenset()
    roles = ((table, role) for table, own in _load("roles").items() for role in own)
    return frozenset(role for table, role in roles if name_score(table, role, header) >= 5.4)


@cache
def any_of(*lists: str) -> str:
    """A pattern for any word of these lists in values.toml, as `plain_words` writes them."""
    words = sorted((word for name in lists for word in _load("values")[name].split()), key=len, reverse=True)
    return "(?:{})".format("|".join(word.replace("_", " ").replace("*", r"\w*") for word in words))


def mentions(text: str, *lists: str) -> bool:
    return bool(re.search(rf"\b{any_of(*lists)}\b", plain_words(text)))


def consists_of(text: str, *lists: str) -> bool:
    return bool(re.fullmatch(rf"(?>{any_of(*lists)}(?: |$))+", plain_words(text)))
