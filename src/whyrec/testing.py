"""The conformance suite: what every source must do. It needs pytest.

    class TestKeptBuying(SourceConformance):
        source_name = "kept_buying"

Override the fixture `model` if the generated sample cannot feed the source, and `queries` for other requests.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from math import fsum
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pytest

import whyrec
from whyrec.feedback import OfferForm
from whyrec.model.model import Model
from whyrec.query import Query
from whyrec.ranking.resolve import known_users
from whyrec.reason import MOST_ENTRIES, MOST_REFS, Reason
from whyrec.result import Explained, Result
from whyrec.runtime.arrays import row_of
from whyrec.sample.generate import marketplace
from whyrec.sources.base import SMALLEST_CROWD, AnySource
from whyrec.sources.block import RequestBlock
from whyrec.sources.evidence import Pairs
from whyrec.sources.registry import source_kinds

Fields = dict[str, Any]


def assert_adds_up(ledger: Reason) -> None:
    for reason in ledger.walk():
        if reason.parts:
            values = [part.value for part in reason.parts]
            assert abs(fsum(values) - reason.value) <= 1e-5 * fsum(map(abs, values)), reason
            assert "remainder" not in [part.kind for part in reason.parts[:-1]], reason


def assert_reasons(pick: Explained, model: Model | None = None) -> None:
    """Few reasons, which add up to the score, say nothing twice, and are worth what the ledger gives their refs."""
    named = [entry for entry in pick.reasons if entry.kind != "remainder"]
    assert len(named) <= MOST_ENTRIES and len(pick.reasons) - len(named) <= 1, pick.reasons
    assert list(pick.reasons[: len(named)]) == named, pick.reasons
    slack = 1e-5 * (1 + fsum(abs(reason.value) for reason in pick.why.walk()))
    if pick.why.lines:
        assert abs(fsum(entry.value for entry in pick.reasons) - pick.why.value) <= slack, pick.reasons
    refs = [ref for entry in named for ref in entry.refs]
    assert len(set(refs)) == len(refs) and len({entry.text for entry in named}) == len(named), pick.reasons
    assert all(entry.value and entry.text and len(entry.refs) <= MOST_REFS for entry in named), pick.reasons
    of_crowds = {name for name, kind in source_kinds().items() if kind.topic == "crowd"}  # they pool as a crowd
    for entry in (entry for entry in named if entry.kind == "items"):
        if model:
            items = model.engine.corpus.items
            assert all(items.title(items.place(ref)) in entry.text for ref in entry.refs), entry
        terms = [term for line in pick.why.lines if line.ref not in of_crowds for term in line.parts]
        if all(term.kind != "remainder" for term in terms):  # or the ledger has cut some of them short
            own = fsum(term.value for term in terms if term.kind == "item" and term.ref in entry.refs)
            assert abs(own - entry.value) <= slack, (entry, pick.why)


def assert_sound(result: Result) -> None:
    """A list in order, with no item twice, finite figures, and ledgers that add up to the scores."""
    json.dumps(result.to_dict(), allow_nan=False)
    assert len(set(result.items)) == len(result)
    assert [pick.rank for pick in result] == list(range(1, len(result) + 1))
    order = [(-pick.score, pick.item) for pick in result]
    assert order == sorted(order)
    for pick in result:
        assert pick.why.value == pick.score
        assert_adds_up(pick.why)
        assert_reasons(pick)


class SourceConformance:
    """The tests that every source must pass. Extend it in a pytest file, and set `source_name`.

    Override the class method `model`, a fixture, if the generated sample cannot feed the source.
    """

    source_name: ClassVar[str]

    @pytest.fixture(scope="class")
    @classmethod
    def model(cls) -> Model:
        kind = source_kinds()[cls.source_name]
        tables: Fields = marketplace(accounts=200)["partners" if kind.reads == "needs" else "apps"]
        return whyrec.fit(**tables, sources=[cls.source_name], blend="equal")

    @pytest.fixture(scope="class")
    @classmethod
    def source(cls, model: Model) -> AnySource:
        return model.engine.sources[cls.source_name]

    @pytest.fixture(scope="class")
    @classmethod
    def queries(cls, model: Model) -> list[Fields]:
        users, (first, second, third) = model.users[:: len(model.users) // 6], model.items[:3]
        known = model.engine.corpus.users.attributes
        categories = [name for name, kind in known.kinds.items() if kind == "category"]
        needs: Fields = {"country": "DE", "technology": ["cloud", "security"]}
        requests: list[Fields] = [
            {"needs": needs},
            {"needs": {"industry": "banking", "size": 250_000}, "user": users[0]},
            {"needs": needs, "as_of": "2024-09-01"},
            {"needs": needs, "as_of": "2000-01-01"},
            {"needs": {"country": "Atlantis"}},
        ]
        return [
            *(requests if len(model.engine.corpus.deals) else []),
            *({"user": user} for user in users),
            {"user": users[0], "offer": "both"},
            *({"user": user, "offer": "reorders"} for user in users if "reorder" in model.engine.sources),
            {"history": [first, second], "dislikes": [third]},
            *({"attributes": {name: known.values[known.span(name)[0]]}} for name in categories[:1]),
            {"similar_to": first},
            *([{"context": {"weekday": "Monday", "season": "winter"}}] if "context" in model.engine.sources else []),
            {},
        ]

    @pytest.fixture(scope="class")
    @classmethod
    def blocks(cls, model: Model, queries: list[Fields]) -> list[RequestBlock]:
        return [model.engine.resolve(Query(**query)).block for query in queries]

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, model: Model, queries: list[Fields]) -> list[Result]:
        return [cls.ask(model, query) for query in queries]

    @classmethod
    def ask(cls, model: Model, query: Fields) -> Result:
        alone = {name: float(name == cls.source_name) for name in model.engine.sources}
        return model.recommend(Query(**query, weights=alone, explain="detailed", k=25))

    def test_terms_add_up_to_the_raw_score(self, source: AnySource, blocks: list[RequestBlock]) -> None:
        assert any(source.score(block).any() for block in blocks)
        for block in blocks:
            scores = source.score(block)[0]
            if source.reads == "needs" and not scores.any():  # it is not asked to explain silence
                continue
            for score, terms in zip(scores, source.explain(block, np.arange(len(scores))), strict=True):
                values = terms.values.astype(float)
                if len(values) or not terms.headline:  # or it is a score that does not split
                    assert abs(values.sum() - score) <= 1e-5 * np.abs(values).sum() + 1e-6 * np.abs(scores).max()
                    assert terms.kind != "item" or len(values) == len(block.histories.item)
                assert not (source.stock and terms.headline)

    def test_evidence_agrees_with_the_scores_and_bounds_them(
        self, source: AnySource, blocks: list[RequestBlock]
    ) -> None:
        size = len(source.corpus.items)
        for block in blocks:
            scores, evidence = source.score(block), source.prepare(block)
            assert scores.shape == (1, size) and np.isfinite(scores).all()
            exact, (sizes, table) = evidence.scores(Pairs.of([np.arange(size)], size)), evidence.upper()
            np.testing.assert_allclose(exact, scores[0], atol=1e-5 * np.abs(scores).max())
            np.testing.assert_allclose(evidence.rms(), np.sqrt(np.mean(scores**2)), rtol=1e-3)
            assert (table[0] * (1 if sizes is None else sizes[0]) >= exact).all()

    def test_a_block_scores_like_each_request_alone(self, source: AnySource, blocks: list[RequestBlock]) -> None:
        block = known_users(source.corpus, users := np.arange(0, len(source.corpus.users), 9))
        if source.reads == "needs":
            needs = [need for one in blocks for need in one.needs]
            block = replace(block, needs=tuple(needs[row % len(needs)] for row in range(len(users))))
        for row, together in enumerate(np.broadcast_to(source.score(block), (len(users), len(source.corpus.items)))):
            single = source.score(block.take(np.array([row])))[0]
            np.testing.assert_allclose(together, single, atol=1e-5 * np.abs(single).max())

    def test_an_empty_request_is_no_evidence_for_a_personal_source(self, model: Model, source: AnySource) -> None:
        scores = source.score(model.engine.resolve(Query()).block)
        if source.reads != "asker" and not source.serves_newcomers:  # such may know what holds for everyone
            assert scores.any() == (source.reads == "nothing")

    def test_no_items_need_no_terms(self, source: AnySource, blocks: list[RequestBlock]) -> None:
        assert source.explain(blocks[0], np.zeros(0, int)) == []

    def test_ledgers_add_up_and_list_only_what_has_evidence(self, queries: list[Fields], results: list[Result]) -> None:
        assert any(results)
        for query, result in zip(queries, results, strict=True):
            assert_sound(result)
            assert len(result) == 25 or result.notes
            for pick in () if query.get("offer") == "both" else result:  # a chance adds lines of its own
                assert [line.ref for line in pick.why.parts] == [self.source_name] and pick.score >= 0
                assert all(part.value and part.text for part in pick.why.parts[0].parts)

    def test_reasons_name_their_refs(self, model: Model, results: list[Result]) -> None:
        for pick in (pick for result in results for pick in result):
            assert pick.reasons or not pick.score
            assert_reasons(pick, model)

    def test_a_filter_changes_no_other_score(self, model: Model, queries: list[Fields], results: list[Result]) -> None:
        for query, whole in zip(queries, results, strict=True):
            rest, kept = self.ask(model, query | {"exclude": whole.items[:2]}), whole[2:]
            assert [(pick.item, pick.score) for pick in rest[: len(kept)]] == [(pick.item, pick.score) for pick in kept]

    def test_a_reloaded_model_gives_the_same_ledgers(
        self, model: Model, queries: list[Fields], results: list[Result], tmp_path: Path
    ) -> None:
        model.save(tmp_path / "model.whyrec")
        reloaded = whyrec.load(tmp_path / "model.whyrec")
        assert [self.ask(reloaded, query) for query in queries] == results

    def test_declared_axes_make_room_for_a_new_item(
        self, model: Model, source: AnySource, queries: list[Fields]
    ) -> None:
        if source.axes is None or not source.grows:
            with pytest.raises(whyrec.QueryError, match="fit again"):
                model.check_feedback(OfferForm(item="0 new"))
        else:
            grown = model.with_feedback([OfferForm(item="0 new")])
            assert len(grown.items) == len(model.items) + 1
            for query in queries:
                assert_sound(self.ask(grown, query))

    def test_no_reason_identifies_a_stranger_or_a_small_crowd(
        self, model: Model, queries: list[Fields], results: list[Result]
    ) -> None:
        corpus = model.engine.corpus
        users, words = corpus.users, corpus.words

        def names_of(places: Iterable[int]) -> set[str]:
            return {name for at in places for name in (users.ids[at], users.title(at))}

        # A company that is also on offer is named as an item. Longest first, as one title may start another.
        names = sorted(names_of(at for at, id_ in enumerate(users.ids) if id_ not in model.items), key=len)[::-1]
        anyone = re.compile(rf"(?<![\w-])({'|'.join(map(re.escape, names))})(?![\w-])")
        small = re.compile(rf"(?<![\d,.])[12] (of the [\d,]+ )?({words.user}|{words.users})\b")
        for query, result in zip(queries, results, strict=True):
            named = self.source_name == "social" and "user" in query  # the asker's own contacts, unless private
            linked = row_of(corpus.links, users.place(query["user"]))[0] if named else np.zeros(0, int)
            allowed = names_of(linked[~corpus.private[linked]])
            for reason in (reason for pick in result[::4] for reason in pick.why.walk()):
                assert set(anyone.findall(f"{reason.text} {reason.ref} {dict(reason.facts)}")) <= allowed
                assert not small.search(reason.text)
                assert all(
                    float(reason.facts.get(crowd, SMALLEST_CROWD)) >= SMALLEST_CROWD for crowd in ("users", "both")
                )
