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

ROLES = {
    "user": "The customer or person. In deals, the company that asked.",
    "item": "The product or, in deals, the partner.",
    "time": "When it happened. For a deal, when it closed.",
    "rating": "Stars or a score. It overrules the event's kind.",
    "quantity": "Units. A negative one is a return.",
    "price": "The price of one unit.",
    "kind": "What happened, such as a view or a purchase.",
    "basket": "The number of the order or receipt. Where no column has customers, each basket is a user of its own.",
    "review": "English text, which is mined for pros and cons.",
    "title": "The name to show: the user's in the table of users, and otherwise the item's.",
    "item_title": "The partner's name, beside its id.",
    "user_title": "The user's name, beside their id.",
    "sensitive": "Yes or no: whether the item is sensitive. One yes is enough.",
    "private": "Yes or no: whether the user is never named to their contacts. One yes is enough.",
    "email": "It gives the user of a row that has no id: the id that the address has elsewhere, or else the address.",
    "amount": "A line's total. It gives the price, if there is none. An order's total on each line is not used.",
    "strength": "In events, a weight whose negative values are dislikes. In links, how close the two are.",
    "value": "The rating, on events of the kind `rating`.",
    "refunded": "Units to take off the quantity. A line that is refunded in full is no sale.",
    "currency": "Only the amounts in the commonest currency are kept.",
    "status": "A row that is cancelled, refunded, failed, a draft or a quote is no sale. It may be several columns.",
    "taken": "A row on which this flag is off is no sale.",
    "cancelled": "A row on which this flag or date is set is no sale.",
    "won": "Yes or no, Won or Lost, or a bid's rank; anything else is open. `won = []` says that all were won.",
    "deal": "The deal's id. Rows that share one are rivals.",
    "contact": "The user whom `user` links to. A link runs one way.",
    "tag": "A word put on the item.",
    "feature": "What is judged, such as breakfast. This table takes the place of mining reviews.",
    "sentiment": "`positive`, `negative` or `neutral`, or a number from −1 to 1, of which only the sign counts.",
}
