"""What a source of evidence is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

import numpy as np

from whyrec.corpus.corpus import Corpus, Training
from whyrec.corpus.histories import Histories
from whyrec.corpus.lines import Event
from whyrec.corpus.needs import Need
from whyrec.corpus.recent import Change
from whyrec.options import Options
from whyrec.query import Offer
from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse
from whyrec.runtime.progress import Progress

SMALLEST_CROWD = 3

Reads = Literal["nothing", "history", "attributes", "asker", "needs", "request", "context", "orders"]
Scaling = Literal["spread", "top", "own"]
Facts = dict[str, float | str]
Choices = Mapping[str, tuple[float, Sequence[float]]]
S = TypeVar("S", bound=Options)
T = TypeVar("T")


@dataclass(frozen=True)
class RequestBlock:
    """Resolved requests, one a row. Sources read these, never a stored vector for the user."""

    users: Ints  # -1 for someone whom the model does not know
    histories: Histories
    features: Sparse  # rows × the users' features
    erased: Ints  # users whose data may not be used
    about_item: bool = False  # the history is one item, and the question is what resembles it
    in_the_past: bool = False  # the request's as-of date comes before the end of the data
    needs: tuple[Need, ...] = ()  # one a row if these are requests, else none
    user_id: str | None = None  # of a single asker, even one whom only the overlay knows
    stated_attributes: Mapping[str, Sequence[str]] = field(default_factory=dict)  # as that asker put them
    hidden: Ints = field(default_factory=lambda: np.zeros(0, int))  # items hidden since the fit
    answers: Mapping[int, int] = field(default_factory=dict)  # by partner, to a single asker since the fit: 1 or -1
    changes: Mapping[int, Change] = field(default_factory=dict)  # by item, to a single asker's orders since the fit
    added: Mapping[str, Sequence[Event]] = field(default_factory=dict)  # by id, everyone's events since the fit
    context: "Sparse | None" = None  # rows × the features of `Corpus.contexts`, if a context is stated
    offer: Offer = "new"  # whether items new to them are wanted, those that they have, or both
    begun: dict[str, Any] = field(default_factory=dict, init=False, compare=False)  # see `Source.begin`

    def __len__(self) -> int:
        return len(self.users)

    def once(self, name: str, owner: object, work: Callable[[], T]) -> T:
        """What `work` gives. A single asker keeps it for this owner, so `explain` need not repeat `score`."""
        if len(self.users) > 1:
            return work()
        kept: tuple[object, T] | None = self.begun.get(name)
        if kept is None or kept[0] is not owner:
            kept = self.begun[name] = owner, work()
        return kept[1]

    def lacking(self) -> dict[str, bool]:
        """By what a source reads, whether these askers give it nothing to go on."""
        lacking = {
            "nothing": self.about_item,
            "attributes": not self.features.nnz,
            "history": not self.histories.strength.any(),
            "asker": self.about_item,
            "needs": not self.needs,
            "request": self.about_item,
            "context": self.context is None,
            "orders": self.offer != "reorders" or bool(self.needs),
        }
        if self.in_the_past:  # only deals can be wound back; what was learned from events knows the future
            lacking |= dict.fromkeys(("nothing", "attributes", "history", "asker", "context"), True)
        return lacking

    def take(self, rows: Ints) -> "RequestBlock":
        return replace(
            self,
            users=self.users[rows],
            histories=self.histories.take(rows),
            features=self.features[rows],
            context=None if self.context is None else self.context[rows],
            needs=tuple(self.needs[row] for row in rows) if self.needs else (),
        )

    def keeping(self, kept: Mask) -> "RequestBlock":
        """This one asker many times over. `kept` is rows × the entries of its history."""
        return replace(self.take(np.zeros(len(kept), int)), histories=self.histories.subsets(kept))


@dataclass(slots=True)  # not frozen, as a list makes hundreds and freezing triples their cost
class Said:
    """A term in words. `facts` holds the figures that the text quotes."""

    ref: str | None
    text: str
    facts: Mapping[str, float | str] = field(default_factory=dict)


@dataclass(slots=True)
class Terms:
    """One item's score from one source, split exactly. Only the terms that are shown get worded.

    A score that does not split has no values, and a headline.
    """

    kind: Literal["item", "users", "feature"]
    values: Floats
    say: Callable[[int], Said]
    crowds: Ints | None = None  # by term, how many people it describes; too few, and it is not shown
    headline: Said | None = None  # words for the whole line, in place of the source's heading
    background: int = 0  # how many of the first terms are too general to lead, if another can
    noun: str = ""  # what one term is, if the remainder should count them by that name


@dataclass(frozen=True)
class Source(ABC, Generic[S]):
    """One kind of evidence. The fields that a subclass adds are what it learned; the model saves them.

    Terms of kind "item" line up with the asker's history.
    """

    corpus: Corpus
    settings: S

    name: ClassVar[str]
    Settings: ClassVar[type[Options]] = Options
    heading: ClassVar[str]  # the text of its ledger line; may use {yours} and the names in `Words`
    heading_against: ClassVar[str] = ""  # the same when the line is negative
    reads: ClassVar[Reads]  # the part of a request that its scores depend on
    default_weight: ClassVar[float] = 0.3  # for data too small to learn weights from
    least_weight: ClassVar[float] = 0.0  # kept even if it earns less
    scaling: ClassVar[Scaling] = "spread"  # see `Scale`
    per_person: ClassVar[tuple[str, ...]] = ()  # fields that hold individuals' data
    query_settings: ClassVar[tuple[str, ...]] = ()  # settings that `learn` does not read
    opt_in: ClassVar[bool] = False  # fitted only if `sources` names it
    serves_newcomers: ClassVar[bool] = False  # it reads a history, but can do without; see `reading`

    @classmethod
    def check_installed(cls) -> None:
        """Raise a `ConfigError` if `learn` needs a package that is absent. It is called before the long work."""

    @classmethod
    @abstractmethod
    def missing(cls, data: Training) -> str | None:
        """What the data lacks for this source, if anything."""

    @classmethod
    def choices(cls, data: Training) -> Choices:
        """For each setting that suits itself to the data: where to start, and a rising ladder to try."""
        return {}

    @classmethod
    @abstractmethod
    def learn(cls, data: Training, settings: S) -> Self: ...

    @classmethod
    def learn_aloud(cls, data: Training, settings: S, progress: Progress) -> Self:
        """What `fit` calls. A source that is slow to learn overrides it, to report how far it has got."""
        return cls.learn(data, settings)

    def reading(self, askers: RequestBlock) -> Reads:
        """What it reads of these askers. It is not asked to score if they lack that."""
        return self.reads

    def begin(self, asker: RequestBlock) -> None:
        """Start slow work before any source scores. `asker.begun` can hold it, under the source's name."""

    @abstractmethod
    def score(self, askers: RequestBlock) -> Floats:
        """Rows × items, or one row if it reads nothing. Exactly 0 means no evidence."""

    def spreads(self, askers: RequestBlock) -> Floats | None:
        """By asker, the root mean square of their scores, if there is a quicker way to it than the scores."""
        return None

    @abstractmethod
    def explain(self, asker: RequestBlock, items: Ints) -> list[Terms]:
        """For one asker, the terms of each item's score."""

    def facts(self, asker: RequestBlock, items: Ints) -> list[Facts]:
        """By item, figures worth showing beside the score at every level of detail."""
        return [{} for _ in items]


class UnavailableError(Exception):
    """A source cannot answer this request. The list comes from the others, with this message as a note."""


AnySource = Source[Any]


def one_term_each(items: Ints, values: Floats, crowds: Ints, say: Callable[[int, int], Said]) -> list[Terms]:
    """For a source whose score is one figure about a crowd. `values` and `crowds` line up with `items`."""
    each = zip(items.tolist(), values[:, None], crowds[:, None], strict=True)
    return [Terms("users", value, partial(say, item), crowd) for item, value, crowd in each]


def lacks_likes(data: Training) -> str | None:
    return None if data.occasions.items.nnz else "events"


def lacks_times(data: Training) -> str | None:
    return lacks_likes(data) or (None if data.corpus.span_days > 0 else "events with times")


def lacks_overlap(data: Training) -> str | None:
    """Links between items or users come from someone having two items."""
    liked = data.corpus.histories.row[data.corpus.histories.strength > 0]
    return lacks_likes(data) or (None if (liked[1:] == liked[:-1]).any() else "users with several items")


def half_lives(data: Training, start: float, shares: Sequence[float]) -> Choices:
    """Half-lives to try, as shares of the time that the data covers."""
    span = data.corpus.span_days
    if span < 1:
        return {}

    def days(share: float) -> float:
        return float(f"{span * share:.2g}")

    return {"half_life_days": (days(start), [days(share) for share in shares])}
