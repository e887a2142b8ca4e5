"""What every registered source must do, on the first sample data set that can feed it."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pytest

import whyrec
from tests.helpers import alone, asker_for, assert_sound
from whyrec.ranking.resolve import known_users
from whyrec.sources.registry import source_kinds


@dataclass
class Case:
    model: whyrec.Model
    source: object
    queries: list

    def lists(self, model=None):
        weights = alone(self.model, self.source.name)
        ask = (model or self.model).recommend
        return [ask(**query, weights=weights, explain="detailed", k=25) for query in self.queries]


def queries_for(model, data_set):
    needs = {"country": "DE", "technology": ["cloud", "security"]}
    requests = [
        {"needs": needs},
        {"needs": {"industry": "banking", "size": 250_000}, "user": model.users[0]},
        {"needs": needs, "as_of": "2024-09-01"},
        {"needs": needs, "as_of": "2000-01-01"},
        {"needs": {"country": "Atlantis"}},
    ]
    users = model.users[:: len(model.users) // 6]
    first, second, third = model.items[:3]
    return [
        *(requests if data_set == "partners" else []),
        *({"user": user} for user in users),
        {"user": users[0], "offer": "both"},
        *({"user": user, "offer": "reorders"} for user in users if "reorder" in model.engine.sources),
        {"history": [first, second], "dislikes": [third]},
        {"attributes": {"industry": "retail"}},
        {"similar_to": first},
        *([{"context": {"weekday": "Monday", "season": "winter"}}] if "context" in model.engine.sources else []),
        {},
    ]


@pytest.fixture(scope="module", params=list(source_kinds()))
def case(request):
    if source_kinds()[request.param].opt_in:
        tables, trains = request.getfixturevalue("marketplace")["apps"], source_kinds()[request.param].Settings
        brief = {request.param: {"epochs": 1} if "epochs" in trains.model_fields else {}}
        model = whyrec.fit(**tables, sources=[request.param], blend="equal", settings=brief)
        return Case(model, model.engine.sources[request.param], queries_for(model, "apps"))
    reads_needs = source_kinds()[request.param].reads == "needs"
    for data_set in ("partners",) if reads_needs else ("apps", "partners"):
        model = request.getfixturevalue(data_set)
        if request.param in model.engine.sources:
            return Case(model, model.engine.sources[request.param], queries_for(model, data_set))
    pytest.fail(f"No sample data set feeds {request.param}: {model.engine.unfitted[request.param]}.")


def test_terms_add_up_to_the_raw_score(case):
    source, items = case.source, np.arange(len(case.model.items))
    spoke = False
    for query in case.queries:
        asker = asker_for(source, **query)
        scores = source.score(asker)[0]
        spoke |= scores.any()
        if source.reads == "needs" and not scores.any():  # it is not asked to explain silence
            continue
        for score, terms in zip(scores, source.explain(asker, items), strict=True):
            values = terms.values.astype(float)
            if terms.headline and not len(values):  # a score that does not split
                continue
            assert abs(values.sum() - score) <= 1e-5 * np.abs(values).sum() + 1e-6 * np.abs(scores).max()
            if terms.kind == "item":
                assert len(values) == len(asker.histories.item)
    assert spoke


def test_a_batch_of_askers_scores_like_each_alone(case):
    users = np.arange(0, len(case.model.users), 9)
    askers = known_users(case.source.corpus, users)
    if case.source.reads == "needs":
        needs = [need for query in case.queries for need in asker_for(case.source, **query).needs]
        askers = replace(askers, needs=tuple(needs[row % len(needs)] for row in range(len(users))))
    together = np.broadcast_to(case.source.score(askers), (len(users), len(case.model.items)))
    for row in range(len(users)):
        single = case.source.score(askers.take(np.array([row])))[0]
        np.testing.assert_allclose(together[row], single, atol=1e-5 * np.abs(single).max())


def test_scores_are_finite_and_cover_the_catalogue(case):
    for query in case.queries:
        scores = case.source.score(asker_for(case.source, **query))
        assert scores.shape == (1, len(case.model.items))
        assert np.isfinite(scores).all()


def test_an_empty_request_is_no_evidence_for_a_personal_source(case):
    scores = case.source.score(asker_for(case.source))
    if case.source.reads != "asker" and not case.source.serves_newcomers:  # such may know what holds for everyone
        assert scores.any() == (case.source.reads == "nothing")


def test_no_items_need_no_terms(case):
    assert case.source.explain(asker_for(case.source, **case.queries[0]), np.zeros(0, int)) == []


def test_ledgers_add_up_and_list_only_what_has_evidence(case):
    results = case.lists()
    assert any(results)
    for query, result in zip(case.queries, results, strict=True):
        assert_sound(result)
        assert len(result) == 25 or result.notes
        if query.get("offer") == "both":  # ranked by chance of purchase, which adds lines of its own
            continue
        for pick in result:
            assert [line.ref for line in pick.why.parts] == [case.source.name]
            assert pick.score >= 0
            assert all(part.value and part.text for part in pick.why.parts[0].parts)


def test_a_filter_changes_no_other_score(case):
    weights = alone(case.model, case.source.name)
    for query, whole in zip(case.queries, case.lists(), strict=True):
        rest = case.model.recommend(**query, weights=weights, k=25, exclude=whole.items[:2])
        kept = [(pick.item, pick.score) for pick in whole[2:]]
        assert [(pick.item, pick.score) for pick in rest[: len(kept)]] == kept


def test_a_reloaded_model_gives_the_same_ledgers(case, tmp_path):
    case.model.save(tmp_path / "model.whyrec")
    reloaded = case.lists(whyrec.load(tmp_path / "model.whyrec"))
    assert [result.to_dict() for result in reloaded] == [result.to_dict() for result in case.lists()]


def names_of(users, places):
    return {name for at in places for name in (users.ids[at], users.title(at))}


def nameable_contacts(case, query):
    """Only `social` may name anyone: those whom the asker links to, unless they are private."""
    corpus = case.source.corpus
    if case.source.name != "social" or "user" not in query:
        return set()
    linked = corpus.links[[corpus.users.place(query["user"])]].indices
    return set(linked[~corpus.private[linked]].tolist())


def test_no_reason_identifies_a_stranger_or_a_small_crowd(case):
    users = case.source.corpus.users
    # A company that is also on offer is named as an item, which anyone may see.
    others = [at for at, id_ in enumerate(users.ids) if id_ not in case.model.items]
    # Longest first, as a stranger's title may be the start of a contact's.
    names = sorted(names_of(users, others), key=len, reverse=True)
    anyone = re.compile(rf"(?<![\w-])({'|'.join(map(re.escape, names))})(?![\w-])")
    words = case.source.corpus.words
    small = re.compile(rf"(?<![\d,.])[12] (of the [\d,]+ )?({words.user}|{words.users})\b")
    for query, result in zip(case.queries, case.lists(), strict=True):
        allowed = names_of(users, nameable_contacts(case, query))
        for reason in (reason for pick in result[::4] for reason in pick.why.walk()):
            assert set(anyone.findall(f"{reason.text} {reason.ref} {dict(reason.facts)}")) <= allowed
            assert not small.search(reason.text)
            assert all(reason.facts.get(crowd, 3) >= 3 for crowd in ("users", "both"))
