"""The shared form of sources that answer a request's needs."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from whyrec.corpus.attributes import spoken
from whyrec.corpus.corpus import Corpus, Training
from whyrec.corpus.deals import Record
from whyrec.corpus.needs import Need
from whyrec.corpus.reindex import Axes
from whyrec.runtime.arrays import Floats
from whyrec.sources.base import Anonymity, Facts, Reads, S, Said, Source
from whyrec.sources.block import RequestBlock

ALSO_IN_DEALS = ("their record also has", "they are also weaker than usual in")
FEW = 3  # fewer deals than this are not compared with what is usual
_WORK = ("product", "products", "technology", "technologies", "work", "service", "services", "solution", "solutions")
_COMMON_WORD = 0.25  # of the partners; a word in the deals of more, such as "supply", names no line of work
_MANY_PARTNERS = 20
_EMPTY_WORDS = frozenset(  # of any tender, whatever its trade
    {"both", "other", "others", "various", "selected", "some", "lot", "lots", "item", "items", "product", "products"}
    | {
        "supply",
        "supplies",
        "delivery",
        "procure",
        "procurement",
        "provision",
        "purchase",
        "goods",
        "services",
        "works",
    }
)


@dataclass(frozen=True)
class NeedSource(Source[S]):
    """A source that reads a request's needs. Give it `score_need` and `explain`, and count only the first
    `need.visible` deals.
    """

    reads: ClassVar[Reads] = "needs"
    anonymity: ClassVar[Anonymity] = "always"  # a guarded corpus has only anonymous deals
    axes: ClassVar[Mapping[str, Axes] | None] = {}

    @abstractmethod
    def score_need(self, need: Need) -> Floats:
        """By item, its score for one request."""

    def counts(self, need: Need) -> Record:
        """Plain tallies of the deals that precede the request."""
        return self.corpus.deals.record(need.visible, 0)

    def score(self, block: RequestBlock) -> Floats:
        scores = np.zeros((len(block), len(self.corpus.items)), np.float32)
        for row, need in enumerate(block.needs):
            scores[row] = self.score_need(need)
        return scores


def lacks_deals(data: Training) -> str | None:
    return None if len(data.corpus.deals) else "deals"


def names_work(field: str) -> bool:
    """Whether a field says what kind of work a deal is."""
    return spoken(field).rpartition(" ")[2] in _WORK


def is_empty_word(word: str) -> bool:
    """Whether it says nothing of a deal's work, as a date, a measure or "supply" does."""
    return not word.isalpha() or word in _EMPTY_WORDS


def won_of(corpus: Corpus, won: int, pursued: int) -> str:
    if won == pursued and (won == 1 or corpus.deals.win_rate == 1):  # a list of awards has no losers
        return f"Won {corpus.words.count_deals(won)}"
    return f"Won {won:,} of {corpus.words.count_deals(pursued)}"


def experience(corpus: Corpus, won: int, pursued: int) -> str:
    """For deals that speak for a partner by their number, where a poor rate of wins would seem to say the opposite."""
    if won < pursued * corpus.deals.win_rate:
        return f"Won {corpus.words.count_deals(won)}" if won else f"Competed for {corpus.words.count_deals(pursued)}"
    return won_of(corpus, won, pursued)


def about_deals(corpus: Corpus, record: Record, feature: int, sentence: str, facts: Facts, side: int) -> Said:
    """A fact about a partner's deals that have a feature, which `sentence` has as {}."""
    key = f"subject {feature} {side}"  # a list says dozens of things about each
    if (subject := record.memo.get(key)) is None:
        subject = record.memo[key] = _subject(corpus, record, feature, side)
    known, text = corpus.deals.attributes, sentence.replace("{}", subject.text)
    # A word in a deal or two is an accident of wording, or else those deals are cited as precedents.
    is_stray = known.kinds[known.field_of(feature)] == "text" and float(facts["deals"]) < FEW
    side = 0 if is_stray else subject.side or 0
    return Said(subject.ref, text, facts, side, subject.mention, opening=subject.opening, leads=subject.leads)


def _subject(corpus: Corpus, record: Record, feature: int, side: int) -> Said:
    known = corpus.deals.attributes
    field, (opening, value) = known.field_of(feature), known.clause(feature)
    name, kind = spoken(field), known.kinds[field]
    is_work = names_work(field) and kind in ("category", "list")
    opening = "involving" if is_work and name in _WORK else opening
    text = f"{opening} {value}"
    opening = f"{corpus.words.deals} {opening}"
    if side > 0 and (is_work or kind == "text"):  # so one value of both "work" and "main work" is said once
        opening = f"{corpus.words.deals} involving" if is_work else "mentions of"
    partners = max(int(np.count_nonzero(record.total.pursued)), _MANY_PARTNERS)
    common = kind == "text" and np.count_nonzero(record.of(feature).pursued) > _COMMON_WORD * partners
    if kind == "text" and (side < 0 or is_empty_word(value.strip("“”"))):
        side = 0  # the lack of one word shows nothing, and nor does a date or a measure
    return Said(known.ref(feature), text, {}, side, value, opening=opening, leads=not common)
