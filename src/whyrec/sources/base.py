"""What a source of evidence is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from inspect import get_annotations
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar, cast

import numpy as np

from whyrec.corpus.corpus import Corpus, Training
from whyrec.corpus.reindex import Axes, Reindex
from whyrec.options import Options
from whyrec.runtime.arrays import Floats, Ints
from whyrec.runtime.progress import Progress
from whyrec.sources.block import RequestBlock
from whyrec.sources.evidence import Evidence, Table

SMALLEST_CROWD = 3
SPARSE = 0.003  # see `density`

Reads = Literal["nothing", "history", "attributes", "asker", "needs", "request", "context", "orders"]
Anonymity = Literal["always", "never", "by term"]
Scaling = Literal["spread", "top", "own"]
Facts = dict[str, float | str]
Link = tuple[str, Facts]  # a clause, and the figures that it quotes
Choices = Mapping[str, tuple[float, Sequence[float]]]
S = TypeVar("S", bound=Options)


@dataclass(slots=True)  # not frozen, as a list makes hundreds and freezing triples their cost
class Said:
    """A term in words. `facts` holds the figures that the text quotes."""

    ref: str | None
    text: str
    facts: Mapping[str, float | str] = field(default_factory=dict)
    side: int | None = None  # 1 if the text speaks for the item, -1 against, 0 neither; by default as its term does
    mention: str = ""  # its subject among others, after the source's `also`; by default the value in `ref`
    topic: str = ""  # if not the source's; such terms pool whatever their `ref`
    opening: str = ""  # what comes before `mention`; said once for all the subjects that share it
    leads: bool = True  # if not, it is a weak fact, quoted only for want of any other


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
    topic: ClassVar[str] = "other"  # the kind of reason that its terms pool into, unless they are the history's
    also: ClassVar[tuple[str, str]] = ("also", "also")  # introduces a reason's further subjects: for, and against
    default_weight: ClassVar[float] = 0.3  # for data too small to learn weights from
    least_weight: ClassVar[float] = 0.0  # kept even if it earns less
    scaling: ClassVar[Scaling] = "spread"  # see `Scale`
    per_person: ClassVar[tuple[str, ...]] = ()  # fields that hold individuals' data
    query_settings: ClassVar[tuple[str, ...]] = ()  # settings that `learn` does not read
    opt_in: ClassVar[bool] = False  # fitted only if `sources` names it
    is_network: ClassVar[bool] = False  # it has `train`, so other models can learn jointly with it
    serves_newcomers: ClassVar[bool] = False  # it reads a history, but can do without; see `reading`
    scores_users: ClassVar[bool] = False  # it has `columns`, and so can be part of a chance
    # It reads only a block's arrays and words no line as a whole, so it scores many requests at once.
    stock: ClassVar[bool] = False
    # What the rows and columns of its fields stand for, so that items can join and users leave. None: not known.
    axes: ClassVar[Mapping[str, Axes] | None] = None
    # Whether its scores rest on crowds: "always", "never", or as far as the crowds of its terms say. See `Guarded`.
    anonymity: ClassVar[Anonymity] = "by term"
    tallies: ClassVar[tuple[str, ...]] = ()  # fields that anyone's feedback moves; a guard keeps them as fitted
    grows: ClassVar[bool] = True  # given `axes`, whether it can take a new item without learning again
    # It is slow to learn, and its fields are by item alone. A refresh of large data keeps them while little changes.
    lasts: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        """What a form declares is true of its own fields and methods. Whoever adds to those must declare it again."""
        super().__init_subclass__()
        form, stated, defaults = cls.__mro__[1], vars(cls).keys(), dict[str, object]()
        if any(not hasattr(form, name) for name in get_annotations(cls)):
            defaults |= {"axes": None, "lasts": False, "anonymity": "never" if cls.anonymity == "never" else "by term"}
        if (stated & {"begin", "score", "explain"}) - getattr(form, "__abstractmethods__", set()):
            defaults |= {"stock": False, "scores_users": False}
        for name in defaults.keys() - stated:
            setattr(cls, name, defaults[name])

    @classmethod
    def among(cls, sources: Mapping[str, "AnySource"]) -> Self | None:
        """The model's source of this kind, if it has one."""
        return cast(Self | None, sources.get(cls.name))

    @classmethod
    def check_installed(cls) -> None:
        """Raise a `ConfigError` if `learn` needs a package that is absent. It is called before the long work."""

    @classmethod
    @abstractmethod
    def missing(cls, data: Training) -> str | None:
        """What the data lacks for this source, in words that complete "it needs"; None if the data will do."""

    @classmethod
    def suits(cls, data: Training) -> bool:
        """Whether a fit of this data includes it without being asked."""
        return not cls.opt_in

    @classmethod
    def choices(cls, data: Training) -> Choices:
        """For each setting that suits itself to the data: where to start, and a rising ladder to try."""
        return {}

    @classmethod
    @abstractmethod
    def learn(cls, data: Training, settings: S) -> Self:
        """The fitted source. Its fields may be NumPy arrays, SciPy `csr_array`s and JSON values."""

    @classmethod
    def learn_aloud(cls, data: Training, settings: S, progress: Progress) -> Self:
        """What `fit` calls. A source that is slow to learn overrides it, to report how far it has got."""
        return cls.learn(data, settings)

    def reading(self, block: RequestBlock) -> Reads:
        """What it reads of these askers. It is not asked to score if they lack that."""
        return self.reads

    def begin(self, block: RequestBlock) -> None:
        """Start slow work before any source scores. `block.begun` can hold it, under the source's name."""

    @abstractmethod
    def score(self, block: RequestBlock) -> Floats:
        """Rows × items, or one row if it reads nothing. Exactly 0 means no evidence."""

    def spreads(self, block: RequestBlock) -> Floats | None:
        """By asker, the root mean square of their scores, if there is a quicker way to it than the scores."""
        return None

    def prepare(self, block: RequestBlock) -> Evidence:
        """What the engine asks for. Override it if bounds can spare the scoring of every item."""
        if self.stock or not block.parts:
            return self._scored(block)
        table, rms = np.zeros((len(block), len(self.corpus.items)), np.float32), np.zeros(len(block))
        for row, part in enumerate(block.parts):
            if not part.lacking()[self.reading(part)]:
                own = self._scored(part)
                table[row], rms[row] = own.values[0], own.rms()[0]
        return Table(table, rms)

    def _scored(self, block: RequestBlock) -> Table:
        scores = np.ascontiguousarray(self.score(block), np.float32)  # kernels trust its shape
        scores = scores if scores.flags.writeable else scores.copy()  # or they would compile anew for a mapped file
        return Table(scores.reshape(len(scores), len(self.corpus.items)), self.spreads(block))

    def columns(self, everyone: RequestBlock, profiles: Floats) -> Callable[[int], Floats]:
        """A function from an item to every user's score. `profiles` are theirs, if its evidence is `Factors`."""
        raise NotImplementedError

    def reindexed(self, corpus: Corpus, reindex: Reindex) -> Self:
        """For a corpus that has lost users, gained items or changed forms. A new item gets zeros: no evidence."""
        if self.axes is None and not reindex.moved:  # what it learned may refer to the features of the old forms
            return self
        moved = {name: reindex.table(getattr(self, name), axes) for name, axes in (self.axes or {}).items()}
        return replace(self, corpus=corpus, **moved)

    @abstractmethod
    def explain(self, block: RequestBlock, items: Ints) -> list[Terms]:
        """For one asker, the terms of each item's score."""

    def history_terms(self, block: RequestBlock, items: Ints) -> Floats | None:
        """History × items, if its scores split that way."""
        explained = self.explain(block, items) if self.reads == "history" and len(items) else []
        if not explained or any(
            own.kind != "item" or len(own.values) != len(block.histories.item) for own in explained
        ):
            return None
        hidden = any(own.crowds is not None for own in explained)  # then its terms are about crowds, some too small
        return None if hidden else np.array([own.values for own in explained]).T

    def ingredients(self) -> Mapping[str, Floats]:
        """Figures by item, if its score is their sum under the setting `weights`. `fit` learns those, of any sign."""
        return {}

    def connection(self, own: int, item: int, it: str) -> Link | None:
        """How a history item, here called `it`, leads to this item; if a fact shows that."""
        return None

    def facts(self, block: RequestBlock, items: Ints) -> list[Facts]:
        """By item, figures worth showing beside the score at every level of detail."""
        return [{} for _ in items]


class UnavailableError(Exception):
    """A source cannot answer this request. The list comes from the others, with this message as a note."""


AnySource = Source[Any]


def by_item(*names: str) -> dict[str, Axes]:
    return {name: ["item"] for name in names}


def lacks_likes(data: Training) -> str | None:
    return None if data.occasions.items.nnz else "events"


def lacks_times(data: Training) -> str | None:
    return lacks_likes(data) or (None if data.corpus.span_days > 0 else "events with times")


def lacks_overlap(data: Training) -> str | None:
    """Links between items or users come from someone having two items."""
    liked = data.corpus.histories.row[data.corpus.histories.strength > 0]
    return lacks_likes(data) or (None if (liked[1:] == liked[:-1]).any() else "users with several items")


def density(data: Training) -> float:
    """The share of the pairs of an active user and a taken item that happened."""
    corpus = data.corpus
    return corpus.takers.nnz / max(corpus.active_users * int(np.count_nonzero(corpus.taker_counts)), 1)


def is_sparse(data: Training) -> bool:
    return density(data) < SPARSE


def half_lives(data: Training, start: float, shares: Sequence[float]) -> Choices:
    """Half-lives to try, as shares of the time that the data covers."""
    span = data.corpus.span_days
    if span < 1:
        return {}

    def days(share: float) -> float:
        return float(f"{span * share:.2g}")

    return {"half_life_days": (days(start), [days(share) for share in shares])}
