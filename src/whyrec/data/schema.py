"""The tables, and the roles that their columns play."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

AttributeKind = Literal["category", "list", "number", "text"]

ID_ROLES = ("user", "item", "contact", "basket", "deal")
NUMBER_ROLES = ("rating", "quantity", "price", "strength", "amount", "value", "refunded")
SALE_TESTS = ("status", "taken", "cancelled")  # each may be several columns
EVIDENCE = ("events", "deals")


def name_key(name: str) -> str:
    """What `Customer ID`, `customerId` and `customer_id` have in common."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


@dataclass(frozen=True)
class TableSchema:
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    passing: tuple[str, ...] = ()  # read for what they say of the other columns, and then dropped
    has_attributes: bool = True

    @property
    def roles(self) -> tuple[str, ...]:
        return (*self.required, *self.optional, *self.passing)


TABLES = {
    "events": TableSchema(
        ("user", "item"),
        ("time", "rating", "quantity", "price", "kind", "basket", "review", "title", "sensitive"),
        ("user_title", "email", "amount", "strength", "value", "refunded", "currency", *SALE_TESTS),
    ),
    "users": TableSchema(("user",), ("title", "private")),
    "items": TableSchema(("item",), ("title", "sensitive")),
    "deals": TableSchema(("item", "won"), ("deal", "user", "time", "item_title", "user_title"), ("currency",)),
    "links": TableSchema(("user", "contact"), ("strength",), has_attributes=False),
    "tags": TableSchema(("item", "tag"), ("user",), has_attributes=False),
    "opinions": TableSchema(("item", "feature", "sentiment"), ("user",), has_attributes=False),
}
