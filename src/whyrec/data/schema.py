"""The tables, their columns, and the names that those columns usually have in exports."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

AttributeKind = Literal["category", "list", "number", "text"]

ID_ROLES = ("user", "item", "contact", "basket", "deal")
NUMBER_ROLES = ("rating", "quantity", "price", "strength")
FLAG_ROLES = ("won", "private", "sensitive")


def name_key(name: str) -> str:
    """What `Customer ID`, `customerId` and `customer_id` have in common."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


def name_words(name: str) -> str:
    """`closeValue` and `Close_Value` as `close value`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return " ".join(re.findall(r"[^\W\d_]+", spaced.lower()))


def _usual(names: str) -> list[str]:
    return names.split()


def _ids(nouns: str) -> list[str]:
    """Codes come before bare nouns: where a file has both, the bare noun holds a name."""
    endings = ("id", "no", "number", "code", "key", "")
    return [noun + ending for noun in nouns.split() for ending in endings]


def _names(nouns: str) -> list[str]:
    return [noun + ending for ending in ("name", "title") for noun in nouns.split()]


_PEOPLE = "user customer cust household account client member buyer shopper reviewer visitor person company"
_GOODS = "item product article movie book app track song course artist"
_PARTNERS = "partner bidder vendor supplier reseller contractor"

_USER = ["user", *_ids(_PEOPLE), "uid"]
_USER_BY_NAME = [*_names(_PEOPLE), "customeremail", "email", "emailaddress"]
_ITEM_CODE = _usual("item itemid sku lineitemsku productsku stockcode materialnumber asin isbn")
_ITEM_TITLE = ["title", *_names(f"{_GOODS} lineitem"), "productdescription", "itemdescription"]
# A vendor is the item only where nothing names a product.
_ITEM = [*_ITEM_CODE, *_ids(_GOODS), *_ITEM_TITLE, *_ids(_PARTNERS), *_names(_PARTNERS)]
_SENSITIVE = _usual("sensitive issensitive sensitiveflag sensitiveitem")
_TIME = _usual("""time timestamp datetime eventtime transactiontimestamp invoicedate orderdate transactiondate
    purchasedate saledate eventdate createdat date unixreviewtime reviewtime reviewdate ordertime
    createddate installdate postingdate ts""")
# A deal's outcome is known only once it has closed, so that is when it enters the history.
_CLOSING_TIME = _usual("""actualclosedate closedate closeddate closingdate dateclosed closedat closedon
    closetime closedtime dealclosedon decisiondate""")


@dataclass(frozen=True)
class TableSchema:
    required: tuple[str, ...]
    roles: dict[str, list[str]]  # whyrec's name for a column -> keys of its usual names, likeliest first
    has_attributes: bool = True


TABLES = {
    "events": TableSchema(
        ("user", "item"),
        {
            "user": [*_USER, *_USER_BY_NAME],
            "item": [*_ITEM, "description"],
            "time": _TIME,
            "rating": _usual("rating stars starrating overall bookrating userrating"),
            "quantity": _usual("quantity qty lineitemquantity quantityordered orderquantity units playcount"),
            "price": _usual("price unitprice lineitemprice itemprice"),
            "kind": _usual("kind eventtype event action eventname interactiontype"),
            "basket": ["basket", *_ids("basket invoice order transaction receipt cart")],
            "review": _usual("review reviewtext reviewbody"),
            "title": [*_ITEM_TITLE, "description"],
            "sensitive": _SENSITIVE,
        },
    ),
    "users": TableSchema(
        ("user",),
        {
            "user": ["user", "id", *_USER, *_USER_BY_NAME, "name"],
            "title": ["title", "name", *_names(_PEOPLE), "displayname"],
            "private": _usual("private isprivate"),
        },
    ),
    "items": TableSchema(
        ("item",),
        {
            "item": ["item", "id", *_ITEM, "name"],
            "title": ["title", "name", *_ITEM_TITLE, "product", "partner", "partnername", "description"],
            "sensitive": _SENSITIVE,
        },
    ),
    "deals": TableSchema(
        ("item", "won"),
        {
            "item": ["item", *_ids(_PARTNERS), *_names(_PARTNERS), "itemid"],
            "won": _usual("won iswon win outcome result stage dealstage stagename status lowbid awarded"),
            "deal": ["deal", *_ids("deal opportunity proposal tender")],
            "user": [*_USER, *_names(_PEOPLE)],
            "time": ["time", *_CLOSING_TIME, "biddate", "lettingdate", *_TIME],
            "item_title": ["itemtitle"],
            "user_title": ["usertitle"],
        },
    ),
    "links": TableSchema(
        ("user", "contact"),
        {
            "user": [*_USER, "source", "from"],
            "contact": ["contact", *_ids("contact friend"), "target", "to"],
            "strength": _usual("strength weight trust"),
        },
        has_attributes=False,
    ),
    "tags": TableSchema(
        ("item", "tag"),
        {"item": _ITEM, "tag": _usual("tag tagvalue tagname label keyword tagid"), "user": _USER},
        has_attributes=False,
    ),
    "opinions": TableSchema(
        ("item", "feature", "sentiment"),
        {
            "item": _ITEM,
            "feature": _usual("feature aspect aspectterm featurename"),
            "sentiment": _usual("sentiment polarity sentimentscore"),
            "user": _USER,
        },
        has_attributes=False,
    ),
}

USUAL_NAMES = frozenset(key for table in TABLES.values() for keys in table.roles.values() for key in keys)
