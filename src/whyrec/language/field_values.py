"""What is typed into one field of a form: an amount such as `250k`, or a value by another of its names."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress

from whyrec.errors import QueryError
from whyrec.language.countries import country_names, holds_countries, holds_states, state_names
from whyrec.language.english import synonyms
from whyrec.language.tokens import number_at, phrase_of

_CURRENCIES = frozenset(("usd", "eur", "gbp", "chf", "cad", "aud", "dollars", "euro", "euros", "pounds"))


def amount_in(text: str) -> float:
    """The whole text must be one amount: a range or a limit would lose its meaning."""
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    words = [word for word in phrase_of(text) if word not in _CURRENCIES]
    found = number_at(words, 0) if words and not {*"-−–%"} & {*text} else None
    if found is None or found[2] < len(words):
        raise QueryError(f"“{text}” is not one amount. Write it like 1200, 0.5, 250k or 1.5 million.")
    return round(found[0] * found[1], 9)


def other_names(field: str, values: Sequence[str], aliases: Mapping[str, str]) -> dict[str, list[str]]:
    """By value: a country's or a state's names, everyday synonyms, and the spellings that the reader merged."""
    names = {value: synonyms(value) for value in values}
    countries = country_names(values) if holds_countries(field, values) else ()
    states = state_names(values) if holds_states(field) else ()
    for name, value in (*countries, *states, *aliases.items()):
        if value in names and name != value:
            names[value].append(name)
    return names
