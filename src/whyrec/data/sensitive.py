"""Tell columns of protected traits or personal details, and categories named like private matters."""

import re

import polars as pl

from whyrec.data.vocabulary import UNKNOWN, any_of, consists_of, meanings, mentions, plain_words

_EMAIL = r"[^\s@]+@[^\s@]+\.\w\w"
_PHONE = r"^(?:\+\d[\d ()./-]{7,18}|\(\d{3}\) ?\d{3}-\d{4}|\d{3}-\d{3}-\d{4})$"
_NAME = r"^(?:\p{Lu}[\p{L}'’.-]*,? (?:(?:de|van|von|der|den|da|di|dos|la|le) )*){1,3}\p{Lu}(?:[\p{L}'’-]+|\.)$"
_OF_A_PERSON = frozenset(("user", "customer", "person", "name", "bill_to", "ship_to"))
_TRIED = 200


def is_sensitive(column: str) -> bool:
    words = _without_harmless(column)
    return mentions(words, "personal") or consists_of(re.sub("^(?:user|customer) ", "", words), "personal_alone")


def is_sensitive_topic(value: str) -> bool:
    words = _without_harmless(value)
    return mentions(words, "private_topic") or words.split()[-1:] == ["adult"]


def _without_harmless(text: str) -> str:
    return re.sub(rf"\b{any_of('harmless')}\b", "x", " ".join(re.findall(r"[^\W\d]+", plain_words(text))))


def holds_personal_details(values: pl.Series, of_people: bool, staff_too: bool = False) -> bool:
    """E-mail addresses and phone numbers; and in a table `of_people`, their names and street addresses."""
    if values.dtype != pl.String or not values.count():
        return False
    cells = values.drop_nulls().unique().sort()
    cells = cells.gather_every(len(cells) // _TRIED + 1)
    if 3 * cells.str.contains(f"{_EMAIL}|{_PHONE}").sum() >= len(cells):
        return True
    said = meanings(values.name)
    # Call lists go by owner, and an author is public.
    if not of_people or "creator" in said or ("staff" in said and not staff_too):
        return False
    streets = [cell for cell in cells if re.search(r"\d", cell) and len(cell) < 120 and mentions(cell, "street")]
    names = cells.filter(cells.str.contains(_NAME))
    if said & {"staff", "clerk"} and "user" not in said and len(cells) > 2:  # colleagues go by one name, or a login
        names = cells.filter(cells.str.contains(rf"{_NAME}|^\p{{L}}[\p{{L}}._]+$"))
    is_named_so = bool(said & {"contact", "staff", "clerk"}) or (bool(said) and said <= _OF_A_PERSON)
    words = names.str.split(" ").explode()
    # The names of regions and tiers share words, and their columns have usual names.
    are_unlike = said == {UNKNOWN} and len(names) == len(cells) >= 4 and words.is_unique().all()
    people = [name for name in names if is_named_so or are_unlike or mentions(name, "given_name")]
    people = [name for name in people if not mentions(name, "of_a_firm")]
    return len(streets) >= max(2, 0.5 * len(cells)) or len(people) >= max(2 - is_named_so, 0.4 * len(cells))
