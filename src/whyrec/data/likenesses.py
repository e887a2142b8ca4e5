"""Find the spellings of one name. A wrong merge costs more than a missed one, so every rule is narrow."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import OSA

Words = tuple[str, ...]

# A firm may go from Inc to LLC, but its GmbH and its Ltd are two companies.
_FAMILIES = ("inc incorporated llc corp corporation lp llp", "ltd limited plc", "gmbh", "ag", "sa", "sarl", "bv", "nv")
_FAMILY = {form: family for family in (*_FAMILIES, "srl", "pty", "oy") for form in family.split()}
_ENDINGS = {*_FAMILY, "co", "company", "and"}
_SHORT_FORMS = {"bros": "brothers", "intl": "international", "mfg": "manufacturing", "svcs": "services"}
_NO_NAME = re.compile(r"@\S|://|^\S*\d\S*$")  # addresses and codes, where every character counts
# Signs and decimal points are kept, as in .5 gal, Grade A- and C++.
_WORD = re.compile(r"(?:(?<!\w)[.-])?\d+(?:[.,/-]\d+)*|[^\W\d_]+(?:(?<!\w\w)-$)?|[^\w\s.,;:!?()\[\]/\\\"*–—-]")
_RARITY = 5  # a slip has at most a fifth of the rows of the right spelling
_SHORTEST_SLIP = 6  # letters; shorter words differ by one letter all the time


@dataclass(frozen=True)
class Name:
    words: Words  # without legal form and punctuation
    family: str  # of its legal form
    is_continued: bool

    @property
    def key(self) -> str:
        return re.sub(r"(?<=\D) | (?=\D)", "", " ".join(self.words))


def parse_name(spelling: str) -> Name | None:
    if _NO_NAME.search(spelling):
        return None
    text = re.sub(r"[\u0300-\u036f'’`]", "", unicodedata.normalize("NFKD", spelling.casefold()))
    text = re.sub(r"\bl\. ?l\. ?c\b", "llc", text).replace("&", " and ")
    words = [_SHORT_FORMS.get(word, word) for word in _WORD.findall(text)]
    # Printed reports repeat a name with this word at the top of the next page.
    is_continued = len(words) > 1 and (words[-1] in ("cont", "contd") or OSA.distance(words[-1], "continued") <= 1)
    words, family = words[: len(words) - is_continued], ""
    while len(words) > 1 and words[-1] in _ENDINGS:
        family = _FAMILY.get(words.pop(), family)
    if len(words) > 1 and words[0] == "the":
        del words[0]
    return Name(tuple(words), family, is_continued) if sum(map(str.isalpha, "".join(words))) >= 3 else None


def alike(rows: Mapping[str, int], slips: bool) -> list[list[str]]:
    """Groups of spellings, given how many rows have each. With `slips`, typing mistakes count too."""
    names = {spelling: name for spelling in sorted(rows) if (name := parse_name(spelling))}
    by_key: dict[str, list[str]] = defaultdict(list)
    for spelling, name in names.items():
        by_key[name.key].append(spelling)
    if slips:
        totals = {key: sum(rows[spelling] for spelling in group) for key, group in by_key.items()}
        worded = {names[max(group, key=rows.__getitem__)].words: key for key, group in by_key.items()}
        meant: dict[str, set[str]] = defaultdict(set)
        for wrong, right in _slips({words: totals[key] for words, key in worded.items()}):
            meant[worded[wrong]].add(worded[right])
        for key, rights in meant.items():
            # A slip that could be either of two names, or of another slip, is left alone.
            if len(rights) == 1 and not rights & meant.keys():
                by_key[min(rights)] += by_key.pop(key)
    return [part for group in by_key.values() if len(group) > 1 for part in _by_family(group, names) if len(part) > 1]


def _by_family(group: list[str], names: Mapping[str, Name]) -> Iterable[list[str]]:
    parts: dict[str, list[str]] = defaultdict(list)
    for spelling in group:
        parts[names[spelling].family].append(spelling)
    return parts.values() if len(parts.keys() - {""}) > 1 else [group]


def _slips(rows: Mapping[Words, int]) -> Iterator[tuple[Words, Words]]:
    """Pairs of a mistyped name and the right one. Only names that agree in all but one word are compared."""
    usage = Counter(word for words in rows for word in set(words))
    blocks: dict[tuple[Words, Words, str], dict[str, Words]] = defaultdict(dict)
    for words in rows:
        for at, word in enumerate(words):
            if word.isalpha() and len(word) >= _SHORTEST_SLIP - 1:
                blocks[words[:at], words[at + 1 :], word[:2]][word] = words
    for (before, _, _), block in blocks.items():
        if len(block) == 1:
            continue
        long = [word for word in block if len(word) >= _SHORTEST_SLIP]
        for word, words in block.items():
            for right, _, _ in process.extract(word, long, scorer=OSA.distance, score_cutoff=1, limit=None):
                is_rare = _RARITY * rows[words] <= rows[block[right]]
                # Many names share a word of their trade, so its misspelling stands out.
                is_trade = bool(before) and usage[right] >= _RARITY * usage[word] and len(right) > _SHORTEST_SLIP
                # Hansen and Hanson are two families, but Hasnen is nobody.
                is_mistyped = usage[word] <= 2 and (len(word) != len(right) or sorted(word) == sorted(right))
                is_other_forename = not before and (word.startswith(right) or right.startswith(word))  # Daniel, Daniela
                if right != word and not is_other_forename and (is_trade or (is_rare and is_mistyped)):
                    yield words, block[right]
