"""Small cases of the form cosine, Lucene's TF-IDF and the equal blend, worked out from their formulas."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from pytest import approx

import whyrec
from tests.helpers import assert_sound, learn, raw_scores, scores, sentences, table
from tests.partners.partner_data import DEALS, FORMS, line
from whyrec.options import Options
from whyrec.sources.base import Said, Terms
from whyrec.sources.needs_base import NeedSource

HISTORIES = table(
    "item country sector won",
    *[("A", "US", "bank", True)] * 3,
    ("A", "DE", "retail", False),
    ("B", "US", "retail", True),
    ("C", "DE", "retail", True),
    ("C", "FR", "retail", False),
)
US_BANK = {"country": "US", "sector": "bank"}


def test_form_cosine_and_overlaps():
    forms = table(
        "item technology need industry assistance",
        ("A", "cloud;analytics", "sales", "banking;education", None),
        ("B", "security", "hiring", "retail", "training"),
        ("C", None, None, None, None),
    )
    model = whyrec.fit(deals=HISTORIES, items=forms, sources=["profile_match"])
    needs = {"technology": ["cloud", "security"], "need": "sales", "industry": "banking"}
    raw = raw_scores(model.engine.sources["profile_match"], needs=needs)
    assert raw == approx({"A": 0.6708, "B": 0.25, "C": 0}, abs=5e-5)
    result = model.recommend(needs=needs, explain="detailed")
    assert result.items == ["A", "B"]
    match = line(result[0].why, "profile_match")
    overlaps = {"overlap:technology": 0.5, "overlap:need": 1, "overlap:industry": 1}
    assert match.facts == {"match": 0.6708, **overlaps}
    assert "67%" in match.text


@pytest.mark.parametrize(("formula", "expected"), [("classic", (1.4938, 0.2899, 0)), ("current", (2.5815, 1.2877, 0))])
def test_lucene_scores(formula, expected):
    source = learn("expertise", {"formula": formula}, deals=HISTORIES)
    assert list(raw_scores(source, needs=US_BANK).values()) == approx(expected, abs=5e-5)


def test_without_the_norm_volume_counts():
    normed, plain = (
        raw_scores(learn("expertise", {"norm": norm}, deals=HISTORIES), needs={"country": "US"})
        for norm in (True, False)
    )
    assert normed["B"] > normed["A"]
    assert plain["A"] == approx(3**0.5 * plain["B"])


def test_wins_only_passes_over_lost_deals():
    source = learn("expertise", {"wins_only": True}, deals=HISTORIES)
    assert [item for item, raw in raw_scores(source, needs={"country": "DE"}).items() if raw] == ["C"]


def test_expertise_gives_counts_and_the_main_line_of_work():
    model = whyrec.fit(deals=HISTORIES, sources=["expertise"])
    said = line(model.why("A", needs={"sector": "retail"}).why, "expertise")
    assert said.text == "1 past deal in retail, and works mainly in bank"
    counts = sentences(model.engine.sources["expertise"], "A", needs=US_BANK)
    assert ["3 deals" in text for text in counts] == [True, True]


@dataclass(frozen=True)
class Stated(NeedSource[Options]):
    raw: tuple
    heading = "Stated"

    @classmethod
    def missing(cls, data):
        return None

    @classmethod
    def learn(cls, data, settings):
        raise NotImplementedError

    def score_need(self, need):
        return np.array(self.raw)

    def explain(self, asker, items):
        return [Terms("feature", np.array([self.raw[at]]), lambda _: Said(None, "So")) for at in items]


def test_equal_blend_is_the_mean_of_scores_over_their_best():
    raws = {"profile_match": (0.9, 0.6, 0.3), "expertise": (1.0, 3.0, 0.0)}
    model = whyrec.fit(deals=DEALS, items=FORMS[:3], sources=list(raws), blend="equal")
    sources = {
        name: type(name, (Stated,), {"name": name})(model.engine.corpus, Options(), raw) for name, raw in raws.items()
    }
    model = replace(model, engine=replace(model.engine, sources=sources))
    result = model.recommend(needs={"work": "paving"})
    assert_sound(result)
    assert scores(result) == approx({"ash": 0.6667, "birch": 0.8333, "cedar": 0.1667}, abs=5e-5)
    assert [part.ref for part in result[2].why.parts] == ["profile_match"]
    one = model.recommend(needs={"work": "paving"}, weights={"expertise": 0})
    assert scores(one) == approx({"ash": 1, "birch": 0.6667, "cedar": 0.3333}, abs=5e-5)


@pytest.mark.parametrize("source", ["profile_match", "expertise", "track_record"])
@pytest.mark.parametrize("work", ["paving", "bridges"])
def test_in_an_equal_blend_each_sources_best_partner_scores_one(source, work):
    model = whyrec.fit(deals=DEALS, items=FORMS, sources=[source], blend="equal")
    assert model.recommend(needs={"work": work})[0].score == approx(1)
