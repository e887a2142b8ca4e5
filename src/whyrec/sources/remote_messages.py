"""What a remote source is asked, and what it may answer."""

import math
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.entities import Entities
from whyrec.options import as_text
from whyrec.sources.block import RequestBlock

LONGEST_HISTORY = 1_000
MOST_ITEMS = 10_000
LONGEST_TEXT = 300

Question = dict[str, Any]
Recommender = Callable[[Question], object]


class RemoteError(Exception):
    """Its message completes "The remote source NAME …", and quotes nothing that the remote sent."""


@dataclass(frozen=True, order=True)
class Offer:
    score: float
    text: str


Offers = dict[int, Offer]  # by item


def question_of(corpus: Corpus, block: RequestBlock) -> Question:
    """Nothing here depends on filters or on k, so neither can change a score."""
    past = block.histories
    latest = np.argsort(past.last, kind="stable")[-LONGEST_HISTORY:]
    needs = block.needs[0].stated if block.needs else {}
    return {
        "user": block.user_id,
        "history": [
            {"item": corpus.items.ids[past.item[at]], "strength": round(float(past.strength[at]), 4)} for at in latest
        ],
        "attributes": _attributes(corpus, block),
        "needs": {name: list(needs[name]) for name in sorted(needs)},
    }


def _attributes(corpus: Corpus, block: RequestBlock) -> dict[str, list[str]]:
    """Not from the features: those bin numbers, and drop values that only the remote may know."""
    known, user = corpus.users.attributes, int(block.users[0])
    values = {name: known.exact(user, name) for name in known.fields} if user >= 0 else {}
    values |= {known.field(name, "users"): list(own) for name, own in block.stated_attributes.items()}
    return {name: values[name] for name in sorted(values) if values[name]}


def read_offers(answer: object, items: Entities) -> Offers:
    """Unknown items are passed over, since a live service's catalogue runs ahead of the model's."""
    entries = answer.get("items") if isinstance(answer, Mapping) else None
    if not isinstance(entries, list | tuple):
        raise RemoteError('answered without a list of "items"')
    if len(entries) > MOST_ITEMS:
        raise RemoteError(f"answered with more than {MOST_ITEMS:,} items")
    offers: Offers = {}
    for id_, offer in map(_entry, entries):
        if (item := items.find(id_)) is not None:
            offers[item] = max(offer, offers.get(item, offer))
    if entries and not offers:
        raise RemoteError("named only items that the model does not know")
    return offers


def _entry(entry: object) -> tuple[str, Offer]:
    if not isinstance(entry, Mapping) or not isinstance(id_ := as_text(entry.get("item")), str):
        raise RemoteError('answered with an entry that has no "item"')
    text = entry.get("text")
    if not isinstance(text, str | None):
        raise RemoteError('answered with a "text" that is not a string')
    return id_, Offer(_finite(entry.get("score")), _one_short_line(text or ""))


def _finite(score: object) -> float:
    try:
        number = float(score) if isinstance(score, Real) and not isinstance(score, bool) else math.nan
    except OverflowError:
        number = math.inf
    if not math.isfinite(number):
        raise RemoteError('answered with a "score" that is not a finite number')
    return number


def _one_short_line(text: str) -> str:
    """Control characters could drive a terminal, and lone surrogates cannot be written to a file."""
    line = " ".join(text.split())[: LONGEST_TEXT + 1]
    if len(line) > LONGEST_TEXT:
        line = line[: LONGEST_TEXT - 1] + "…"
    if line.isprintable():
        return line
    return "".join(letter for letter in line if unicodedata.category(letter) not in ("Cc", "Cs"))
