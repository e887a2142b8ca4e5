"""Other ways to write the same id. Light to import: queries use it."""

import re

SALESFORCE = r"^[0-9A-Za-z]{15}(?:[A-Z0-5]{3})?$"
_CHECK_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ012345"


def salesforce_twin(id_: str) -> str | None:
    """The 18-character form of a 15-character id, or the reverse. The last three spell which are capitals."""
    if len(id_) not in (15, 18) or not re.match(SALESFORCE, id_):
        return None
    fives = (id_[start : start + 5] for start in (0, 5, 10))
    long = id_[:15] + "".join(_CHECK_LETTERS[sum(c.isupper() << at for at, c in enumerate(five))] for five in fives)
    return long if len(id_) == 15 else id_[:15] if id_ == long else None


def without_number_format(id_: str) -> str:
    """`17850.0` and `17,850` as `17850`."""
    match = re.fullmatch(r"(\d+|[1-9]\d{0,2}(?:[, ]\d{3})+)(?:[.,]00?)?", id_.strip())
    return re.sub(r"\D", "", match[1]) if match else id_.strip()
