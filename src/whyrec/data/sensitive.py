"""Tell columns named like protected traits or personal identifiers, and categories named like private matters."""

import re

from whyrec.data.schema import name_words

_TRAITS = (
    r"race|racial|ethnic\w*|caste|religio\w+|faith|gender|sex|sexual\w*|transgender|pregnan\w+|disabilit\w+"
    r"|health|medical|diagnos[ie]s|genetic|biometric|political|union member\w*|marital|nationality"
    r"|citizenship|veteran|birth\w*|dateofbirth|dob"
)
_IDENTIFIERS = (
    r"e ?mail\w*|(?:tele|cell|mobile|home|work)?phone(?:number|no)?|fax|ssn|social security|passport"
    r"|national id|tax id|iban|(?:credit )?card (?:number|no)|credit card|password|address|street|ip"
    r"|(?:first|last|full|given|family|sur|billing|shipping|contact|reviewer) ?name"
)
# Sensitive alone, but not in `account age` or `mobile app`.
_WHOLE_NAMES = r"(?:(?:user|customer) )?(?:age(?: (?:group|band|range|bracket|desc))?|mobile(?: number| no)?|tel)"
_SENSITIVE = re.compile(rf"\b(?:{_TRAITS}|{_IDENTIFIERS})\b|^{_WHOLE_NAMES}$")
_HARMLESS = re.compile(r"\b(?:(?:account|customer|deal) health|health score|(?:email|phone) support)\b")
_TOPICS = re.compile(
    r"\b(?:pregnan\w+|maternity|prenatal|(?:in)?fertility|contracepti\w+|condoms?|family planning|abortion"
    r"|adult(?=$| (?:only|content|toys?|products?|films?|books?))"
    r"|erotic\w*|porn\w*|sex|sexual\w*|lgbt\w*|gay|lesbian|queer|transgender"
    r"|health|healthcare|medical|medicines?|medications?|pharmac\w+|prescriptions?|incontinence|disabilit\w+"
    r"|hiv|cancer|diabet\w+|mental illness|addiction|weight loss"
    r"|religio\w+|kosher|halal|politic\w+|gambling|payday|debt|bankruptcy|divorce)\b"
)
_HARMLESS_TOPICS = re.compile(r"\b(?:young adult|(?:technical|tech) debt)\b")


def is_sensitive(column: str) -> bool:
    return bool(_SENSITIVE.search(_HARMLESS.sub("_", name_words(column))))


def is_sensitive_topic(value: str) -> bool:
    return bool(_TOPICS.search(_HARMLESS_TOPICS.sub("_", _HARMLESS.sub("_", name_words(value)))))
