"""The data in indexed form: what every source learns from, and what a model keeps to answer queries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np
from scipy.sparse import csr_array

from whyrec.corpus.attributes import Attributes
from whyrec.corpus.context import Takings, no_contexts
from whyrec.corpus.crowds import Crowds
from whyrec.corpus.deals import Deals
from whyrec.corpus.entities import Entities
from whyrec.corpus.families import Families, families_of
from whyrec.corpus.histories import DAY, Histories
from whyrec.corpus.lines import Event, Lines
from whyrec.corpus.orders import OrderLines
from whyrec.corpus.own_model import OwnModel
from whyrec.corpus.resemblance import Resemblance
from whyrec.corpus.signals import Signals
from whyrec.corpus.stock import out_of_stock
from whyrec.corpus.words import Words
from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse, only_entries, row_of, sparse, with_values

if TYPE_CHECKING:
    import polars as pl


def _nothing(rows: int, columns: int) -> Sparse:
    return sparse(np.zeros(0), np.zeros(0), np.zeros(0), (rows, columns))


@dataclass(frozen=True)
class Corpus:
    users: Entities
    items: Entities
    histories: Histories  # a row for each user
    takers: Sparse  # items × users who took and did not dislike
    taker_entries: Ints  # for each entry of `takers`, its place in `histories`
    links: Sparse  # users × contacts: the strength of the link
    private: Mask  # by user
    unquoted: Mask  # by item: evidence, but not worth naming in a reason (postage, fees)
    deals: Deals
    two_sided: bool  # the items are partners, who have a say
    as_item: Ints  # by user, the item that is the same company; -1 if none is
    on_record: Mask  # by user; the others are partners who have never asked
    signals: Signals
    words: Words
    start: float  # the period of the bulk of the data, in seconds since 1970; 0 without times
    now: float  # stray rows and feedback may be later, and then count as of now
    # By item: never evidence, never named, and listed only on request. Left empty, it marks none.
    sensitive: Mask = field(default_factory=lambda: np.zeros(0, bool))
    # Users × sensitive items: 1 had, -1 disliked. Their events are in no other field, so no source can learn from them.
    withheld: Sparse = field(default_factory=lambda: _nothing(0, 0))
    contexts: Attributes = field(default_factory=no_contexts)  # the fields and values of events' contexts; no rows
    open_deals: dict[str, list[str]] = field(default_factory=dict)  # by column, the pipeline's open rows; no evidence
    lines: Lines | None = None  # None in an old model
    orders: OrderLines | None = None  # None in an old model, and without times or purchases
    # Users × items that they took, and rated low or turned against. They are no takers, but a reason counts them.
    lapsed: Sparse = field(default_factory=lambda: _nothing(0, 0))
    text_model: str = ""  # what `runtime.encoder.meanings` takes; empty unless the user named one

    PER_PERSON: ClassVar = (
        "users",
        "histories",
        "takers",
        "taker_entries",
        "withheld",
        "links",
        "private",
        "as_item",
        "on_record",
        "deals",
        "open_deals",
        "lines",
        "orders",
        "lapsed",
    )

    def __post_init__(self) -> None:
        if not len(self.sensitive):
            object.__setattr__(self, "sensitive", np.zeros(len(self.items), bool))
        for name in ("withheld", "lapsed"):
            if not getattr(self, name).nnz:
                object.__setattr__(self, name, _nothing(len(self.users), len(self.items)))

    @property
    def period(self) -> tuple[float, float]:
        """`start` and `now` or, where no event has a time, those of the deals."""
        times = self.deals.time
        return (self.start, self.now) if self.now or not len(times) else (float(times[0]), float(times[-1]))

    @property
    def span_days(self) -> float:
        return (self.now - self.start) / DAY

    @cached_property
    def families(self) -> Families | None:
        return families_of(self.items.attributes, self.taker_counts)

    @cached_property
    def resemblance(self) -> Resemblance:
        return Resemblance(self.items.attributes)

    @cached_property
    def out_of_stock(self) -> Ints:
        """Items. Partners have no stock, whatever their fields are called."""
        return np.flatnonzero(out_of_stock(self.items.attributes) & (not self.two_sided))

    @cached_property
    def this(self) -> str:
        """What a reason calls its pick. A firm or a person is no bare "this"."""
        return f"this {self.words.item}" if self.two_sided else "this"

    @cached_property
    def it(self) -> str:
        """What a reason calls an item that it has just named."""
        return "them" if self.two_sided else "it"

    def title(self, item: int) -> str:
        """Its own or, since a code alone tells a reader nothing, its kind; failing both, its id."""
        if (title := self.items.titles[item]) or not self.families or (kind := self.families.kinds.item(item)) < 0:
            return title or self.items.ids[item]
        return self.items.attributes.values[int(kind)]

    def described(self, item: int) -> str:
        """What a sentence calls it. Many items share a kind, so that comes with the id."""
        if own := self.items.titles[item]:
            return own
        return id_ if (kind := self.title(item)) == (id_ := self.items.ids[item]) else f"{kind} ({id_})"

    @cached_property
    def verbs(self) -> list[str]:
        """Three for each kind of event: taken, glanced at and disliked. The last is for a rating."""
        plain = self.words.took, "looked at", "disliked"
        return [verb or own for verb in self.signals.widest.verbs for own in plain] + ["rated"]

    @cached_property
    def has_sensitive(self) -> bool:
        return bool(self.sensitive.any())

    @cached_property
    def taker_counts(self) -> Ints:
        return np.diff(self.takers.indptr)

    @cached_property
    def active_users(self) -> int:
        return int(self.summary("active_users", self._count_active)[0])

    def _count_active(self) -> Ints:
        took = np.zeros(len(self.users), bool)
        took[self.takers.indices] = True
        return np.array([np.count_nonzero(took)])

    @cached_property
    def summaries(self) -> dict[str, Floats]:
        """Figures that take a pass over every history. A model file keeps them, so that no request has to."""
        return {}

    @cached_property
    def recent(self) -> dict[tuple[int, int], Any]:
        """What `recent.with_events` has worked out."""
        return {}

    @cached_property
    def memo(self) -> dict[str, Any]:
        """What is worked out only once, and not kept in a file."""
        return {}

    def summary(self, name: str, work: Callable[[], Floats]) -> Floats:
        if name not in self.summaries:
            self.summaries[name] = work()
        return self.summaries[name]

    @cached_property
    def ratings(self) -> Sparse:
        """Items × users: standing ratings, dislikes included."""
        past = self.histories
        rated = ~np.isnan(past.rating)
        return sparse(past.rating[rated], past.item[rated], past.row[rated], (len(self.items), len(self.users)))

    @cached_property
    def mean_ratings(self) -> Floats:
        """By user; 0 for one who has rated nothing."""
        raters, count = self.ratings.indices, len(self.users)
        means: Floats = np.bincount(raters, self.ratings.data, count) / np.bincount(raters, minlength=count).clip(1)
        return means

    @cached_property
    def withheld_counts(self) -> Ints:
        """By sensitive item, how many people took it."""
        return np.bincount(self.withheld.indices[self.withheld.data > 0], minlength=len(self.items))

    @property
    def quoted(self) -> "Corpus":
        """What a reason counts when it says how many took an item. Scores leave out those who did not like it."""
        return self._with_lapsed if len(self.lapsed.data) and self.words.took != "liked" else self

    @cached_property
    def _with_lapsed(self) -> "Corpus":
        past = self.histories
        entries = past.find(*self.lapsed.tocoo().coords)
        strength, last = past.strength.copy(), past.last.copy()
        strength[entries], last[entries] = 1, past.first[entries]
        return self.with_histories(replace(past, strength=strength, last=last))

    def with_histories(self, past: Histories) -> "Corpus":
        """And their takers. Transposing is a counting sort, which carries the entries' places along."""
        took = past.held & (past.strength > 0)
        places = np.flatnonzero(took).astype(np.int32)
        starts = places.searchsorted(past.starts.astype(np.int32)).astype(np.int32)
        by_item = csr_array((places, past.item[took], starts), shape=(len(past), len(self.items))).T.tocsr()
        takers = with_values(by_item, np.ones(len(places), np.float32))
        return replace(self, histories=past, takers=takers, taker_entries=by_item.data)

    def lines_of(self, user: int, item: int) -> tuple[list[Event], list[Event]]:
        """A pair's events in the export and in folded feedback, if they are kept."""
        return self.lines.of(self.signals, user, item, self.items.ids[item]) if self.lines else ([], [])

    def takers_of(self, item: int) -> Ints:
        return row_of(self.takers, item)[0]

    @property
    def shares_ids(self) -> bool:
        """Whether a user and a partner with one id are one company."""
        return self.two_sided and bool((self.as_item >= 0).any())

    def is_on_both_sides(self, id_: str) -> bool:
        return (user := self.users.find(id_)) is not None and bool(self.as_item[user] >= 0)

    @cached_property
    def crowds(self) -> Crowds:
        return Crowds(self.takers, self.taker_entries, self.histories, self.items.attributes)

    def freshness(self, when: Floats, half_life_days: float) -> Floats:
        """1 for the latest events, halving with each half-life. A half-life of 0 turns ageing off."""
        if not half_life_days:
            return np.ones(len(when), np.float32)
        # The cap keeps products of ancient events clear of float32's underflow.
        powers = (when - self.now) / (half_life_days * DAY)
        fresh: Floats = np.exp2(powers.clip(-30, 0, out=powers), out=powers).astype(np.float32)
        return fresh

    def likes(self, half_life_days: float = 0, emphasis: float = 0) -> Sparse:
        """Users × items, without dislikes. `emphasis` is the power to which intensity counts."""
        past = self.histories
        values = past.strength.clip(0) * self.freshness(past.last, half_life_days) * past.intensity**emphasis
        matrix = past.matrix(values, len(self.items))
        return matrix.copy() if matrix.data.all() else only_entries(matrix, matrix.data != 0)


@dataclass(frozen=True)
class Occasions:
    """What was taken at one go: in one basket or, without baskets, at one time. In order of user and time."""

    items: Sparse  # occasions × items: the strength of the liking
    user: Ints
    time: Floats


@dataclass(frozen=True)
class Connections:
    """Requests to connect, one for each company and the partner that it asked."""

    user: Ints
    item: Ints
    answer: Ints  # 1 accepted, -1 declined, 0 not answered


class Mentioning(Protocol):
    """Reviews and opinions, which the reader mines only if a source asks. It is false if there are none."""

    @property
    def mentions(self) -> "pl.DataFrame": ...
    def feature_names(self, mentions: "pl.DataFrame") -> "pl.DataFrame": ...


@dataclass(frozen=True)
class Training:
    """A corpus, with the detail that only learning needs."""

    corpus: Corpus
    occasions: Occasions
    connections: Connections
    takings: Takings
    voices: Mentioning | None = None
    receipts: Occasions | None = None  # the baskets of no known user, who is -1
    item_texts: Sequence[str] = ()  # by item, its title and descriptions as written; only with a text model
    own_model: OwnModel | None = None
