"""How much each past deal resembles a request, aspect by aspect."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyrec.corpus.attributes import words_of
from whyrec.corpus.corpus import Corpus
from whyrec.corpus.histories import DAY
from whyrec.corpus.needs import Need
from whyrec.runtime.arrays import Floats, Ints, Sparse, gather, only_entries, row_numbers, sparse, with_values
from whyrec.runtime.encoder import meanings
from whyrec.runtime.linear import Mix, mixed

GRAMS = (3, 4, 5)  # letters, so that "stationary" meets "stationery"
MOST_PARTNERS = 200  # of a value, in comparing it with another
VOLUME, UBIQUITY = 0.75, 0.25  # powers: a partner says more about a value by its deals in it, and less by all its deals
_DEALS_AT_ONCE = 2000
_USUAL_GAP = 1.13  # between two draws, in standard deviations; it stands in for a number that a deal lacks
Aspect = tuple[str, str]  # how two deals are compared, and in which field
BUYER = ""  # as a field
AGE: Aspect = ("age", "")
STALE: Aspect = ("stale", "")
CROWD: Aspect = ("crowd", "")


@dataclass(frozen=True)
class Asked:
    need: Need
    user: int = -1
    name: str = ""  # of the buyer, who may be new


def asked_by(corpus: Corpus, need: Need, user: int, name: str = "") -> Asked:
    return Asked(need, int(user), corpus.users.title(user) if user >= 0 else name)


class _Space:
    """A deal is the sum of its values' vectors, and is compared by cosine."""

    def __init__(self, held: Sparse, vectors: Sparse) -> None:
        self._held, self._vectors = held, vectors  # deals × values, and values × dimensions
        if np.diff(held.indptr).max(initial=0) <= 1:
            self._lengths = held @ _lengths(vectors)
        else:
            starts = range(0, held.shape[0], _DEALS_AT_ONCE)
            self._lengths = np.concatenate([_lengths(held[at : at + _DEALS_AT_ONCE] @ vectors) for at in starts])
        self._lengths = self._lengths.clip(1e-9)

    def of_values(self, values: Sequence[int]) -> Floats:
        rows = np.array(values, int)
        return self.cosines(mixed(Mix.of(np.array([0, len(rows)]), rows, np.ones(len(rows))), self._vectors)[0])

    def cosines(self, vector: Floats, unmatched: float = 0) -> Floats:
        """`unmatched` is the squared length of what the vector has in no dimension of this space."""
        length = np.float32(max((float(np.square(vector).sum()) + unmatched) ** 0.5, 1e-9))
        cosines: Floats = self._held @ (self._vectors @ (vector / length)) / self._lengths
        return cosines


class _Spelling:
    """Values that are compared by the parts of their names, the rarer parts counting for more."""

    def __init__(self, held: Sparse, name_of: Callable[[int], str], parts: Callable[[str], Iterable[str]]) -> None:
        self._parts, self._places = parts, dict[str, int]()
        pairs = [
            (value, self._places.setdefault(part, len(self._places)))
            for value in np.unique(held.indices).tolist()
            for part in parts(name_of(value))
        ]
        values, places = np.array(pairs, int).reshape(-1, 2).T
        spelled = sparse(np.ones(len(pairs)), values, places, (held.shape[1], len(self._places)))
        self._rarity = _rarity(spelled.T @ _holders(held), held.shape[0])
        self._rarest = float(_rarity(np.zeros(1), held.shape[0])[0])
        self._space = _Space(held, with_values(spelled, spelled.data * self._rarity[spelled.indices]))

    def cosines(self, names: Iterable[str]) -> Floats:
        places = np.array([self._places.get(part, -1) for name in names for part in self._parts(name)], int)
        vector = np.bincount(places[places >= 0], minlength=len(self._places)).astype(np.float32) * self._rarity
        return self._space.cosines(vector, np.count_nonzero(places < 0) * self._rarest**2)


class PastDeals:
    """The latest deals before a moment, one entry for each however many partners pursued it."""

    def __init__(self, corpus: Corpus, visible: int, most: int) -> None:
        self._corpus, deals = corpus, corpus.deals
        firsts = np.flatnonzero(np.diff(deals.deal[:visible], prepend=-1))
        self.firsts = firsts[-most:]  # by deal, its first row
        self.rows = slice(int(self.firsts[0]) if visible else 0, visible)
        self.deal_of = row_numbers(np.append(self.firsts, visible))  # by row of those
        self.partner, self.won, self.user = deals.partner[self.rows], deals.won[self.rows], deals.user[self.firsts]
        self._same: dict[str, _Space | _Spelling] = {}
        self._kin: dict[str, _Space] = {}

    def __len__(self) -> int:
        return len(self.firsts)

    def aspects(self, asked: Asked) -> Iterator[tuple[Aspect, Floats]]:
        """By deal; more is more alike. A request that has nothing to compare has no aspects."""
        need, known = asked.need, self._corpus.deals.attributes
        for name, kind in known.kinds.items():
            wanted = [feature - known.span(name).start for feature in need.deal.get(name, ())]
            if kind == "number":
                if name in need.numbers:
                    yield ("near", name), self._nearness(name, need.numbers[name])
            elif wanted or name in need.texts:
                yield ("same", name), self._sameness(name, wanted, need.texts.get(name, ""))
                yield from self._kinship(name, wanted)
        if need.texts and len(self._meanings):
            text = ". ".join(need.texts[name] for name in known.fields if name in need.texts)
            yield ("meaning", ""), np.einsum("td,d->t", self._meanings, meanings(self._corpus.text_model, [text])[0])
        if asked.name and self._buyers_names:
            yield ("name", BUYER), self._buyers_names.cosines([asked.name])
            if asked.user >= 0:
                yield ("same", BUYER), (self.user == asked.user).astype(np.float32)
                yield from self._kinship(BUYER, [asked.user])

    @cached_property
    def standing(self) -> dict[Aspect, Floats]:
        """What makes a deal a better guide to any request: it is recent, and few partners share its vote."""
        deals = self._corpus.deals
        days = (deals.time[self.rows.stop - 1] - deals.time[self.firsts]) / DAY
        own = {AGE: days / max(deals.span_days, 1), STALE: np.log1p(days / 30) / 2, CROWD: np.log(self._crowds)}
        return {aspect: -values.astype(np.float32) for aspect, values in own.items()}

    def _nearness(self, name: str, number: float) -> Floats:
        logs, spread = self._logs[name]
        gaps: Floats = np.abs(logs - np.float32(np.arcsinh(number))) / np.float32(spread)
        return -np.where(np.isnan(gaps), np.float32(_USUAL_GAP), gaps.clip(max=6))

    def _sameness(self, name: str, wanted: list[int], text: str) -> Floats:
        known = self._corpus.deals.attributes
        if name not in self._same:
            held, span = self._held(name), known.span(name)
            if known.kinds[name] == "text":
                self._same[name] = _Spelling(held, lambda at: known.values[span[at]], _grams)
            else:
                values, rarity = np.arange(len(span)), _rarity(_holders(held), len(self))
                self._same[name] = _Space(held, sparse(rarity, values, values, (len(span), len(span))))
        same = self._same[name]
        return same.of_values(wanted) if isinstance(same, _Space) else same.cosines(sorted(words_of(text)))

    def _kinship(self, name: str, wanted: list[int]) -> Iterator[tuple[Aspect, Floats]]:
        if name not in self._kin:
            held = self._held(name)
            pursued, rarity = kindred(held, self._pursuers), _rarity(_holders(held), len(self))
            self._kin[name] = _Space(held, with_values(pursued, pursued.data * rarity[row_numbers(pursued.indptr)]))
        kin = self._kin[name].of_values(wanted)
        yield ("kin", name), kin
        yield ("close kin", name), kin * kin * kin

    def _held(self, name: str) -> Sparse:
        """Deals × the field's values."""
        if name == BUYER:
            (named,) = np.nonzero(self.user >= 0)
            return sparse(np.ones(len(named)), named, self.user[named], (len(self), len(self._corpus.users)))
        known = self._corpus.deals.attributes
        span, (entries, starts) = known.span(name), gather(known.matrix.indptr, self.firsts)
        values = known.matrix.indices[entries] - span.start
        own = (values >= 0) & (values < len(span))
        return sparse(np.ones(own.sum()), row_numbers(starts)[own], values[own], (len(self), len(span)))

    @cached_property
    def _buyers_names(self) -> _Spelling | None:
        held = self._held(BUYER)
        return _Spelling(held, self._corpus.users.title, lambda name: sorted(words_of(name))) if held.nnz else None

    @cached_property
    def _crowds(self) -> Ints:
        return np.bincount(self.deal_of, minlength=len(self))

    @cached_property
    def _pursuers(self) -> Sparse:
        shape = len(self), len(self._corpus.items)
        return sparse(self._crowds[self.deal_of] ** -0.5, self.deal_of, self.partner, shape)

    @cached_property
    def _logs(self) -> dict[str, tuple[Floats, float]]:
        numbers = self._corpus.deals.attributes.numbers
        logs = {name: np.arcsinh(values[self.firsts]).astype(np.float32) for name, values in numbers.items()}
        return {name: (own, float(np.ma.masked_invalid(own).std() or 1)) for name, own in logs.items()}

    @cached_property
    def _meanings(self) -> Floats:
        known = self._corpus.deals.meanings
        return known[self.firsts] if len(known) else known


def kindred(held: Sparse, pursuers: Sparse) -> Sparse:
    """Values × partners, of length 1. Values that the same partners pursue, as neighbouring counties, are close."""
    pursued = _strongest((held.T @ pursuers).tocsr(), MOST_PARTNERS)
    shares = with_values(pursued, pursued.data**VOLUME * (1.0 + _holders(pursuers)[pursued.indices]) ** -UBIQUITY)
    return with_values(shares, shares.data / _lengths(shares).clip(1e-9)[row_numbers(shares.indptr)])


def _grams(word: str) -> list[str]:
    padded = f" {word[:40]} "
    return [padded[at : at + size] for size in GRAMS for at in range(len(padded) - size + 1)]


def _holders(held: Sparse) -> Ints:
    return np.bincount(held.indices, minlength=held.shape[1])


def _rarity(holders: Floats, deals: int) -> Floats:
    rarity: Floats = np.log((deals + 1) / (holders.clip(max=deals) + 0.5)).astype(np.float32)
    return rarity


def _lengths(matrix: Sparse) -> Floats:
    return np.sqrt(np.bincount(row_numbers(matrix.indptr), matrix.data**2, matrix.shape[0]), dtype=np.float32)


def _strongest(matrix: Sparse, count: int) -> Sparse:
    if np.diff(matrix.indptr).max(initial=0) <= count:
        return matrix
    rows, kept = row_numbers(matrix.indptr), np.zeros(matrix.nnz, bool)
    kept[np.lexsort((matrix.indices, -matrix.data, rows))] = np.arange(matrix.nnz) - matrix.indptr[rows] < count
    return only_entries(matrix, kept)
