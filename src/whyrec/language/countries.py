"""The names that people use for a country, however the data writes it."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache

import pycountry

from whyrec.corpus.attributes import plain

_ALSO = """AE emirates emirati uae, AR argentine argentinian, AT austrian, AU australian aussie, BE belgian,
BR brazilian brasil, CA canadian, CH swiss, CN chinese, CZ czech, DE german deutschland, DK danish, ES spanish,
FI finnish, FR french, GB uk britain great_britain british england english scotland scottish wales, GR greek,
IE irish eire, IL israeli, IN indian, IT italian, JP japanese, KR korea korean, MX mexican, NL dutch holland,
NO norwegian, PL polish, PT portuguese, RU russia russian, SE swedish, SG singaporean, TR turkey turkish,
US america american the_states u_s, ZA south_african"""
_OTHER_NAMES = {code: names for code, *names in map(str.split, _ALSO.split(","))}


def holds_countries(field: str, values: Collection[str]) -> bool:
    """By its name, or by most of its values. Codes alone say little, as states have the same ones."""
    is_named = re.search(r"countr(y|ies)|^nation(ality)?s?$|markets?$", plain(field))
    return bool(is_named) or 2 * sum(value.casefold() in _usual_names() for value in values) > len(values)


@cache
def _usual_names() -> frozenset[str]:
    return frozenset(getattr(country, "common_name", country.name).casefold() for country in pycountry.countries)


def country_names(values: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each name with the value that it stands for. A country that the data lacks stands for itself."""
    spelled = {value.casefold(): value for value in values}
    for country in pycountry.countries:
        usual = getattr(country, "common_name", country.name)
        names = [usual, country.name, getattr(country, "official_name", usual)]
        names += [name.replace("_", " ") for name in _OTHER_NAMES.get(country.alpha_2, ())]
        codes = [country.alpha_2, country.alpha_3]
        value = next((spelled[name.casefold()] for name in (*codes, *names) if name.casefold() in spelled), None)
        yield from ((name, value or usual) for name in dict.fromkeys([*names, *(codes if value else ())]))


def holds_states(field: str) -> bool:
    return plain(field).removesuffix("s") in ("state", "province", "region", "territory", "canton")


def state_names(values: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each state's name and code with its value, in the country whose states most of the values are."""
    spelled, found = {value.casefold(): value for value in values}, dict[str, list[tuple[str, str]]]()
    for state in pycountry.subdivisions:
        names = state.name, state.code.partition("-")[2], state.code
        if value := next((spelled[name.casefold()] for name in names if name.casefold() in spelled), None):
            found.setdefault(state.country_code, []).extend((name, value) for name in names if not name.isdigit())
    best = max(sorted(found), key=lambda code: (len({value for _, value in found[code]}), code == "US"), default="")
    if 2 * len({value for _, value in found.get(best, ())}) > len(values):
        yield from found[best]
