import pytest
from playwright.sync_api import expect

from tests.console.acts import enter, shows
from whyrec.service.console.trial import evaluating


def test_groups_figures_and_bundles(page, apps):
    page.visit("apps/together", user="acme")
    shows(page, result := apps.together(user="acme"))
    expect(page.locator(".members").first).to_contain_text(result.picks[0].group[0].title)

    page.get_by_role("tab", name="With contacts").press("ArrowRight")
    enter(page, "Category", "sales")
    expect(page.get_by_label("Remove sales")).to_be_visible()
    enter(page, "Category", "analytics")
    enter(page, "Budget", "$150")
    slots = [{"where": {"category": name}} for name in ("sales", "analytics")]
    shows(page, bundle := apps.bundle(user="acme", slots=slots, budget=150))
    expect(page.locator("#bundle .chip", has_text="Costs")).to_have_text(
        [f"Costs {one.cost:.2f}" for one in bundle.picks]
    )
    enter(page, "Budget", "0")
    expect(page.get_by_text("No such bundle")).to_be_visible()


def test_a_budget_is_offered_only_where_there_are_prices(page):
    page.visit("odd/together", tab="bundles", budget=1)
    expect(page.locator("#bundle .card").first).to_be_visible()
    expect(page.get_by_text("A budget needs a price column")).to_be_visible()
    expect(page.get_by_text("Costs")).to_have_count(0)


def test_histograms_chains_and_pros_and_cons_are_drawn(page, apps):
    styles = ("neighbours", "opinions", "chain")
    told = [[pick.why.retelling for pick in apps.recommend(user="acme", style=style, voice="they")] for style in styles]
    at, (ratings, opinions, chain) = next(
        (at, three) for at, three in enumerate(zip(*told, strict=True)) if all(one.parts for one in three)
    )
    page.visit("apps/account", user="acme")
    page.locator(".card > details > summary").nth(at).click()
    figures = page.locator("figure")
    expect(figures.nth(0).locator(".value")).to_have_text(
        [str(bar.facts["users"]) for bar in ratings.parts if bar.facts]
    )
    expect(figures.nth(1).locator("rect")).to_have_count(len(opinions.parts))
    expect(figures.nth(2).locator("li")).to_contain_text([part.text for part in chain.parts])


def test_the_model_page(page, apps, evaluation):
    page.visit("apps/model")
    expect(page.get_by_label("What was read")).to_contain_text(f"{apps.report.reading.tables[0].rows_read:,}")
    page.get_by_text("Details", exact=True).click()
    popular = page.get_by_label("Weights").get_by_role("row", name="Popular")
    expect(popular).to_contain_text(f"{apps.weights['history']['popular']:.2f}")
    expect(page.get_by_label("Evaluation", exact=True)).to_contain_text(evaluation.verdict[0])
    expect(page.locator(".charts svg").first).to_be_visible()
    page.visit("partners/model")
    expect(page.locator("pre")).to_contain_text("whyrec serve MODEL --evaluation")


@pytest.mark.parametrize("content", [None, "{}", "<html>"])
def test_serve_refuses_what_is_no_evaluation(run, tmp_path, content):
    path = tmp_path / "evaluation.json"
    if content:
        path.write_text(content)
    (model := tmp_path / "model.whyrec").touch()
    done = run(f"serve {model} --evaluation {path}")
    assert done.code
    assert "whyrec evaluate DATA --json" in " ".join(done.err.split())


def test_the_demo_evaluates_only_when_asked(tmp_path):
    with evaluating(tmp_path, output := tmp_path / "evaluation.json") as evaluated:
        assert not output.exists()
        assert "is running" in evaluated()
