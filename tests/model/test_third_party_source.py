"""Another package adds a source through an entry point."""

import sys

import pytest

import whyrec
from tests.helpers import assert_sound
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
