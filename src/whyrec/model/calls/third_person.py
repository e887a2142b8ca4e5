"""A reason speaks to the customer. On a call list it is read by someone else."""

import re
from collections.abc import Callable

from whyrec.data.corpus import Corpus

_PRONOUN = r"\b(?:(?<=like )you|(?<=suit )you|(?<=with )you|[Yy]our?)\b"
_THIRD = {"You": "They", "you": "they", "Your": "Their", "your": "their"}


def third_person(corpus: Corpus) -> Callable[[str], str]:
    if corpus.two_sided:  # there, "they" are the partners already
        return str
    names = {*corpus.items.titles, *corpus.items.ids, *corpus.items.attributes.values, *corpus.users.titles}
    pronoun = re.compile(_PRONOUN)
    kept = sorted((name for name in names if pronoun.search(name) and name not in _THIRD), key=len, reverse=True)
    pattern = re.compile("|".join([*map(re.escape, kept), "“[^”]*”", _PRONOUN]))

    def turned(match: re.Match[str]) -> str:
        is_object = match[0] == "you" and match.string.endswith(("like ", "suit ", "with "), 0, match.start())
        return "them" if is_object else _THIRD.get(match[0], match[0])

    return lambda reason: pattern.sub(turned, reason)
