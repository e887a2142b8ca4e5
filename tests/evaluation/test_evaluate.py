import json
import re
import socket
from dataclasses import replace
from xml.etree import ElementTree

import polars as pl
import pytest

import whyrec
from tests.helpers import table
from whyrec.evaluation import charts
from whyrec.evaluation.contenders import contenders_for, serve
from whyrec.evaluation.evaluate import read_split
from whyrec.evaluation.questions import sample_questions
from whyrec.evaluation.settings import EvaluationSettings
from whyrec.evaluation.verdict import verdict
from whyrec.explain.styled import recommend
from whyrec.runtime.progress import silent
from whyrec.training.fitting import fit_engine
from whyrec.validation.bootstrap import Difference

pytestmark = pytest.mark.slow

FEW = ["popular", "similar_items"]


def test_shortcuts_serve_the_lists_of_the_plain_engines(sales):
    settings = EvaluationSettings(max_users=30)
    split, config, _ = read_split(None, None, {"events": sales}, settings)
    model = whyrec.Model(*fit_engine(split.training, config, silent, ablate=True))
    questions, _ = sample_questions(split, model.engine.corpus, settings, pl.col("right"))
    for own in serve(contenders_for(model, "history"), questions, silent)[0]:
        engine = own.contender.engine
        assert (own.contender.source in engine.sources) == (own.contender.role == "alone")
        for question, listed in zip(questions, own.lists, strict=True):
            result = recommend(engine, question.query.model_copy(update={"explain": "short"}))
            assert [model.items[at] for at in listed] == list(result.items)


def test_ties_are_judged_as_served():
    """Every candidate is equally popular, and the right answer has the last id."""
    rows = [(f"early{n}", item, 0) for n in range(30) for item in "abcz"]
    rows += [(f"u{n}", item, day) for n in range(30) for item, day in (("own", 0), ("z", 1))]
    found = whyrec.evaluate(events=table("user item day", *rows), sources=["popular"], k=4)
    assert found.rows[0].ranking["mrr"].value == 0.25


def test_rules_apply_and_empty_lists_score_nothing(sales):
    found = whyrec.evaluate(events=sales, sources=FEW, rules=[{"rule": "only", "items": ["i0"]}])
    assert found.rows[0].empty_lists
    assert {row.variety["distinct_items"] for row in found.rows} == {1}
    assert any("empty" in note for note in found.notes)


def test_the_table_and_the_forecasts(evaluated_apps, evaluated_partners):
    for found, simple in ((evaluated_apps, "most popular"), (evaluated_partners, "most wins")):
        json.dumps(found.to_dict(), allow_nan=False)
        alone, without = ({r.source for r in found.rows if r.role == role} for role in ("alone", "without"))
        assert alone == without
        assert found.row(simple).blend_lead.value > 0
        assert found.best_baseline in found.verdict[0]
    assert evaluated_apps.ratings.count
    assert sum(one.count for one in evaluated_partners.wins.calibration) == evaluated_partners.wins.count


@pytest.mark.parametrize("split", ["tail", "last", "random"])
def test_a_planted_taste_is_found(sales, split):
    found = whyrec.evaluate(events=sales, sources=FEW, split=split)
    assert found.row("most popular").blend_lead.low > 0


def test_newcomers_are_asked_about_by_their_attributes(sales):
    found = whyrec.evaluate(events=sales, split="cold", sources=[*FEW, "demographic"])
    assert "similar_items alone" not in [row.name for row in found.rows]
    assert found.row("without demographic").blend_lead.low > 0


def test_deals_without_times_or_ids(marketplace):
    deals = marketplace["partners"]["deals"].drop("time", "deal", "user")
    assert "random" in whyrec.evaluate(deals=deals, sources=["track_record"], max_users=20).setup.held_out


def test_remotes_are_left_out_and_never_called(sales):
    with socket.create_server(("127.0.0.1", 0)) as server:
        remotes = {"old": {"url": f"http://127.0.0.1:{server.getsockname()[1]}/", "timeout": 0.05}}
        found = whyrec.evaluate(events=sales, sources=FEW, remotes=remotes, weights={"old": 2}, max_users=20)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "remote" in found.notes[0]


def test_the_sample_of_users_is_seeded(sales):
    first, again, other = (whyrec.evaluate(events=sales, sources=FEW, max_users=25, seed=n) for n in (0, 0, 1))
    assert first.setup.scored == 25 < first.setup.eligible
    assert first == again
    assert first.rows != other.rows


@pytest.mark.parametrize(
    ("low", "high", "words"), [(0.1, 0.2, "ahead of"), (-0.1, 0.2, "level with"), (-0.2, -0.1, "behind")]
)
def test_the_verdict_follows_the_interval(evaluated_apps, low, high, words):
    rival = replace(evaluated_apps.rows[1], blend_lead=Difference((low + high) / 2, low, high, 0.5))
    assert words in verdict([evaluated_apps.rows[0], rival], 10)[0]


def test_the_page_stands_alone_and_escapes_text(evaluated_partners):
    odd = "<b>R&D</b>"
    rows = [replace(evaluated_partners.rows[0], name=odd), *evaluated_partners.rows[1:]]
    page = replace(evaluated_partners, rows=rows, notes=[odd]).to_html()
    assert odd not in page
    assert page.count("&lt;b&gt;R&amp;D") == 4  # a chart, two tables and the note
    assert not re.search(r"<script|<link|src=|href=|url\(|https?:", page)
    assert len([ElementTree.fromstring(svg) for svg in re.findall("<svg.*?</svg>", page)]) == 8


def test_charts_of_next_to_nothing():
    for chart in (
        charts.bars("t", []),
        charts.bars("t", [charts.Bar("a", 0, 0, 0)]),
        charts.lines("t", {"a": [(1, 1)]}, "x", "y"),
    ):
        assert "nan" not in ElementTree.tostring(ElementTree.fromstring(chart), "unicode")


def test_the_command(run, sales, tmp_path):
    sales.write_csv("sales.csv")
    command = "evaluate sales.csv --sources popular,similar_items --split tail -k 5 --max-users 40"
    done = run(f"{command} --report out.html")
    assert not done.code
    for words in ("NDCG@5", "a random 40 (seed 0)", "without similar_items", "The blend is"):
        assert words in done.out
        assert words in (tmp_path / "out.html").read_text()
    assert json.loads(run(f"{command} --json").out)["setup"]["scored"] == 40


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("data", "too little data"),
        ("absent", "absent"),
        ("data -k 0", "k cannot be 0"),
        ("data --test-share 1", "test_share"),
        ("data --split later", "later"),
        ("data --report data/events.csv", "report.html"),
        ("data --report nowhere/out.html", "no folder"),
    ],
)
def test_mistakes(run, options, words):
    done = run(f"evaluate {options}")
    assert (done.code, done.out) == (2, "")
    assert words in done.err


def test_a_deal_that_opened_before_the_cutoff_does_not_silence_the_baseline():
    """Each deal's loser drops out long before its winner is known."""
    rows = [(f"d{n}", *bid) for n in range(150) for bid in (("alder", False, n), ("birch", True, n + 100))]
    found = whyrec.evaluate(deals=table("deal item won day", *rows), sources=["track_record"])
    assert found.row("most wins").ranking["ndcg"].value == 1


def test_a_link_does_not_cost_a_newcomer_their_attributes(sales):
    links = table("user contact", *((f"u{n}", f"u{(n + 1) % 150}") for n in range(150)))
    plain, linked = (
        whyrec.evaluate(events=sales, **more, split="cold", sources=["demographic"]) for more in ({}, {"links": links})
    )
    assert linked.rows[0].ranking == plain.rows[0].ranking


def test_the_share_held_out_is_stated_as_given(sales):
    found = whyrec.evaluate(events=sales, sources=["popular"], split="random", test_share=0.125)
    assert "12.5%" in found.setup.held_out
