"""The one path from queries to lists. `Engine.rank_block` shows its steps."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.errors import QueryError
from whyrec.query import DEFAULT_DIAL, Level, Query
from whyrec.ranking.blend import ON_TOP, Blend
from whyrec.ranking.by_chance import ListChances
from whyrec.ranking.chances import Chances, Customers
from whyrec.ranking.combine import Line, combine, lines_of
from whyrec.ranking.forecast import ChanceModel
from whyrec.ranking.ledger import write_ledgers
from whyrec.ranking.notes import actions
from whyrec.ranking.overlay import Overlay
from whyrec.ranking.policy import Policy, policy_for
from whyrec.ranking.prepare import Blender
from whyrec.ranking.ranking import Ranking
from whyrec.ranking.rerank import dial_of, reads_every_score, rerank
from whyrec.ranking.resolve import Request, resolve
from whyrec.ranking.retrieve import retrieve
from whyrec.reason import Reason
from whyrec.result import Pick, Result
from whyrec.rules import Rule
from whyrec.runtime.arrays import Ints
from whyrec.runtime.parallel import spans
from whyrec.sources.base import AnySource, Facts
from whyrec.sources.block import RequestBlock
from whyrec.sources.evidence import Pairs
from whyrec.sources.reorder import Reorder

if TYPE_CHECKING:
    from whyrec.language.request_text import Understood
    from whyrec.language.vocabulary import Vocabulary

Asked = TypeVar("Asked", bound=Query)
BLOCK_CELLS = 2**18  # requests × items, so that a block's tables stay in the processor's cache
LARGEST_BLOCK = 64
WORDED_AT_ONCE = 20  # picks, so that reading one of a long list is never a long step
_DEEPER_FOR_CAPS = 8

# The C allocator keeps freed memory only up to twice the largest piece that it has given back. Without a large one,
# every block would have the system clear its pages anew, which takes longer than the arithmetic.
np.empty(2**24, np.uint8)


@dataclass(frozen=True)
class Engine:
    corpus: Corpus
    sources: Mapping[str, AnySource]
    unfitted: Mapping[str, str]  # the other sources, and why each is absent
    blend: Blend
    rules: Sequence[Rule] = ()
    factors: Mapping[str, float] = field(default_factory=dict)  # standing factors on the learned weights
    overlay: Overlay = field(default_factory=Overlay)
    chances: Chances = field(default_factory=Chances)
    customers: Customers = field(default_factory=Customers)
    is_guarded: bool = False  # see `guard.py`
    memo: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)  # what is worked out only once

    def resolve(self, query: Query) -> Request:
        if query.text is not None:
            read = self.read(query)
            request = self.resolve(read.query)
            return replace(request, notes=(*read.notes, *request.notes), understood=read.fields)
        if query.dial != DEFAULT_DIAL:
            dial_of(self.blend, query.dial)  # a wrong name is a mistake even while `diversity` is 0
        if query.rank_by == ON_TOP and not query.context:
            raise QueryError("To rank by context, state one, as in --context weekday=Saturday.")
        if query.rank_by is not None:
            alone = {**dict.fromkeys(self.sources, 0.0), query.rank_by: 1.0}
            query = query.model_copy(update={"weights": alone | query.weights})
        return resolve(self.corpus, query, self.overlay)

    def read(self, query: Query) -> "Understood":
        """What the query's `text` says."""
        from whyrec.language.request_text import understand  # its word lists are slow to load

        return understand(query, self.corpus, self.vocabulary(), is_owner=not self.is_guarded)

    def spelled_out(self, query: Asked) -> Asked:
        """With fields in place of its text, for a question that reads or changes them."""
        return query if query.text is None else cast(Asked, self.read(query).query)

    def vocabulary(self) -> "Vocabulary":
        from whyrec.language.vocabulary import vocabulary_of

        corpus, absent = self.corpus, self.overlay.absent
        return vocabulary_of(corpus, absent(corpus.items), absent(corpus.users), self.sources)

    def rank_block(self, requests: Sequence[Request], also: Ints | None = None) -> list[Ranking]:
        """Requests that `blocks` put together. Beside what can be listed, the items in `also` get exact scores."""
        query, size = requests[0].query, len(self.corpus.items)
        policies = [policy_for(self.corpus, request, self.rules, self.blend.demand) for request in requests]
        chances, notes = self.chances_for(requests[0]), [policy.notes for policy in policies]

        if by_chance := chances.decide(notes[0]):
            prepared = chances.prepare()
        else:
            prepared = self.blender.prepare(RequestBlock.joined([own.block for own in requests]), query, notes)

        spliced = any(own.only is not None for own in prepared)
        if by_chance or spliced or also is self.every_item or reads_every_score(query, policies[0]):
            candidates, floors = [self.every_item] * len(requests), [-np.inf] * len(requests)
        else:  # one past the list, so that it is known what would come next
            candidates, floors = retrieve(
                prepared, policies, (query.k + 1) * _DEEPER_FOR_CAPS ** bool(policies[0].caps)
            )
            candidates = candidates if also is None else [np.union1d(own, also) for own in candidates]

        pairs = Pairs.of(candidates, size)
        table = combine(prepared, pairs)

        rankings = []
        for row, (request, policy, floor) in enumerate(zip(requests, policies, floors, strict=True)):
            lines = lines_of(prepared, row, table[:, pairs.starts[row] : pairs.starts[row + 1]])
            lines = chances.as_scores(policy, lines) if by_chance else lines
            ranking = rerank(self.blend, request, policy, lines, candidates[row])
            # Caps, or a lack of evidence, can take a list below the floor. Then any item may belong in it.
            full = len(ranking.listed) == query.k and ranking.scores_of(ranking.listed[-1]) >= floor
            rankings.append(ranking if full or floor == -np.inf else self.rank(request))
        return rankings

    def rank(self, asked: Query | Request) -> Ranking:
        """With a score for every item, as questions about a list need."""
        return self.rank_block([asked if isinstance(asked, Request) else self.resolve(asked)], self.every_item)[0]

    def rank_all(self, asked: Iterable[Query | Request], also: Ints | None = None) -> Iterator[Ranking]:
        """In order, a block at a time. They may differ only in who asks; a mistake is raised in its turn."""
        most = min(max(BLOCK_CELLS // len(self.corpus.items), 1), LARGEST_BLOCK)
        block: list[Request] = []
        for one in asked:
            try:
                request = one if isinstance(one, Request) else self.resolve(one)
            except QueryError:
                yield from self.rank_block(block, also) if block else ()
                raise
            if block and (len(block) == most or not (self._shares(request) and self._shares(block[0]))):
                yield from self.rank_block(block, also)
                block = []
            block.append(request)
        yield from self.rank_block(block, also) if block else ()

    def _shares(self, request: Request) -> bool:
        """Whether it can be in a block with others. A remote is asked about one request at a time."""
        block = request.block
        return block.offer == "new" and not (block.needs or request.query.worth or self.remotes)

    def rerank(self, request: Request, policy: Policy, lines: list[Line]) -> Ranking:
        """The last step again, for lines about every item."""
        return rerank(self.blend, request, policy, lines, self.every_item)

    def dialled(self, query: Query, settings: Iterable[tuple[str, float]]) -> Iterator[Ranking]:
        """The ranking at each method and setting of the dial. The sources score only once."""
        plain = self.rank(query)
        for dial, diversity in settings:
            turned = plain.request.query.model_copy(update={"dial": dial, "diversity": diversity})
            yield self.rerank(replace(plain.request, query=turned), plain.policy, plain.lines)

    def ledgers(self, ranking: Ranking, items: Ints, level: Level, brief: bool = False) -> list[Reason]:
        """They keep only these items' figures, and are worded when read."""
        if len(items) > WORDED_AT_ONCE:
            pieces = (items[start:end] for start, end in spans(len(items), WORDED_AT_ONCE))
            return [ledger for piece in pieces for ledger in self.ledgers(ranking, piece, level, brief)]
        request, places = ranking.request, ranking.candidates.searchsorted(items)
        lines = [line.at(places) for line in ranking.lines]
        chances = self.chances_for(request)
        facts = (
            partial(self._facts, request, items) if request.block.needs else chances.facts(ranking.policy, lines, items)
        )
        rules = [rule.at(items) for rule in ranking.adjustments]
        return write_ledgers(
            self.corpus, request.block, items, ranking.scores[places], lines, rules, level, brief, facts
        )

    def result(self, ranking: Ranking, ledgers: Sequence[Reason]) -> Result:
        ids, listed = self.corpus.items.ids, enumerate(zip(ranking.listed.tolist(), ledgers, strict=True), 1)
        picks = [Pick(ids[item], why.text, rank, why.value, why) for rank, (item, why) in listed]
        return Result(tuple(picks), ranking.notes, tuple(actions(ranking)), ranking.request.understood)

    def _facts(self, request: Request, items: Ints) -> list[Facts]:
        factors = {**self.factors, **request.query.weights}
        facts = [source.facts(request.block, items) for name, source in self.sources.items() if factors.get(name) != 0]
        return [dict(ChainMap(*(own[at] for own in facts))) for at in range(len(items))]

    def chances_for(self, request: Request) -> ListChances:
        return ListChances(self.chance_model, self.blender, request)

    @cached_property
    def blender(self) -> Blender:
        return Blender(self.sources, self.unfitted, self.blend, self.factors)

    @cached_property
    def chance_model(self) -> ChanceModel:
        return ChanceModel(
            self.corpus, self.chances, self.customers, Reorder.among(self.sources), self.memo, self.is_guarded
        )

    @cached_property
    def every_item(self) -> Ints:
        return np.arange(len(self.corpus.items))

    @cached_property
    def remotes(self) -> list[str]:
        """The sources that another system answers."""
        return [name for name, source in self.sources.items() if source.reads == "request"]
