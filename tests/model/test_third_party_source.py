"""Another package adds a source through an entry point."""

import sys

import pytest

import whyrec
from tests.helpers import assert_sound
from whyrec.feedback import OfferForm
from whyrec.sources.needs_base import NeedSource
from whyrec.sources.registry import source_kinds

MODULE = """
from dataclasses import dataclass
import numpy as np
from whyrec.sources.base import Said, Source, Terms

@dataclass(frozen=True)
class LongTitles(Source):
    lengths: np.ndarray
    mean: float

    name, heading, reads = "long_titles", "A long title", "nothing"

    @classmethod
    def missing(cls, data):
        return None

    @classmethod
    def learn(cls, data, settings):
        lengths = np.array([len(title) for title in data.corpus.items.titles], np.float32)
        return cls(data.corpus, settings, lengths, float(lengths.mean()))

    def score(self, askers):
        return self.lengths[None]

    def explain(self, asker, items):
        return [Terms("feature", self.lengths[[at]], lambda _: Said("title", "Many letters")) for at in items]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(module):
        (tmp_path / "long_titles.py").write_text(module)
        record = tmp_path / "long_titles-1.dist-info"
        record.mkdir()
        (record / "METADATA").write_text("Name: long-titles\nVersion: 1\n")
        (record / "entry_points.txt").write_text("[whyrec.sources]\nlong_titles = long_titles:LongTitles\n")
        monkeypatch.syspath_prepend(tmp_path)
        source_kinds.cache_clear()

    yield install
    sys.modules.pop("long_titles", None)
    source_kinds.cache_clear()


def test_it_is_fitted_explained_saved_and_missed_when_uninstalled(install, shop_tables, tmp_path, monkeypatch):
    install(MODULE)
    whyrec.fit(**shop_tables, sources=["long_titles"]).save(tmp_path / "model.whyrec")
    result = whyrec.load(tmp_path / "model.whyrec").recommend(k=2)
    assert_sound(result)
    assert (result.items, result[0].reason) == (["c", "z"], "Many letters")

    monkeypatch.undo()
    source_kinds.cache_clear()
    with pytest.raises(whyrec.ModelFileError, match=r"'long_titles'\. Install the package"):
        whyrec.load(tmp_path / "model.whyrec")


def test_it_can_keep_a_numpy_scalar(install, shop_tables, tmp_path):
    install(MODULE.replace("float(lengths.mean())", "lengths.mean()"))
    whyrec.fit(**shop_tables, sources=["long_titles"]).save(tmp_path / "model.whyrec")
    assert whyrec.load(tmp_path / "model.whyrec").engine.sources["long_titles"].mean == 5


def test_one_that_cannot_be_imported_is_named(install, shop_tables):
    install("import a_library_that_is_not_installed")
    with pytest.raises(whyrec.WhyrecError, match="long_titles"):
        whyrec.fit(**shop_tables, sources=["long_titles"])


ON_A_FORM = """
from dataclasses import dataclass
import numpy as np
from whyrec.sources.item_links import HistorySettings, Neighbours

@dataclass(frozen=True)
class LongTitles(Neighbours[HistorySettings]):
    lengths: np.ndarray
    activity: np.ndarray

    name, heading, Settings, per_person = "long_titles", "A long title", HistorySettings, ("activity",)
    begun_for = []

    @classmethod
    def learn(cls, data, settings):
        likes = data.corpus.likes()
        lengths = np.array([len(title) for title in data.corpus.items.titles], np.float32)
        return cls(data.corpus, settings, (likes.T @ likes).tocsr(), lengths, likes.sum(axis=1))

    def begin(self, asker):
        self.begun_for.append(asker.user_id)

    def score(self, askers):
        assert askers.user_id is None or askers.histories.strength.any()
        return super().score(askers) * self.lengths

    def terms(self, asker, items):
        return super().terms(asker, items) * self.lengths[items]

    def spreads(self, askers):
        return np.full(len(askers), 50, np.float32)
"""


@pytest.fixture
def extended(install, shop_tables):
    install(ON_A_FORM)
    return whyrec.fit(**shop_tables, sources=["long_titles", "popular"])


def test_fields_added_to_a_stock_form_neither_grow_nor_pass_for_erased(extended):
    with pytest.raises(whyrec.QueryError, match="long_titles can learn only in a fit"):
        extended.check_feedback(OfferForm(item="y"))
    with pytest.raises(whyrec.ModelFileError, match="personal data"):
        extended.without_users(["ann"])


def test_fields_added_to_a_source_of_needs_are_not_taken_for_anonymous():
    class Plain(NeedSource):
        pass

    class Learned(NeedSource):
        wins: list

    assert (Plain.anonymity, Plain.axes) == ("always", {})
    assert (Learned.anonymity, Learned.axes) == ("by term", None)


def test_a_stock_form_with_its_own_scores_is_begun_and_gives_a_batch_the_same_lists(extended):
    users, steered = ["new", "bob", "cy"], {"weights": {"long_titles": 1}}
    alone = [extended.recommend(user=user, **steered) for user in users]
    assert extended.engine.sources["long_titles"].begun_for[-2:] == ["bob", "cy"]
    assert any(line.ref == "long_titles" for line in alone[1][0].why.parts)
    assert [result for _, result in extended.batch(users, **steered)] == alone


def test_a_guard_does_not_ask_it_about_a_newcomer_in_a_batch(extended):
    guarded, users, steered = extended.guarded(), ["new", "bob"], {"weights": {"long_titles": 1}}
    assert dict(guarded.batch(users, **steered)) == {user: guarded.recommend(user=user, **steered) for user in users}
