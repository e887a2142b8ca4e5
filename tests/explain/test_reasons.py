"""Reasons by evidence: their sums, their voice, how they are shown, and the rows and counts behind them."""

import json
import re

import pytest
from pytest import approx
from typer.testing import CliRunner

import whyrec
from tests.helpers import random_tables, table
from whyrec.cli.app import app
from whyrec.feedback import Interaction
from whyrec.testing import assert_reasons

SECOND_PERSON = re.compile(r"\b(you|your|yours)\b", re.IGNORECASE)
NEEDS = {"country": "DE", "technology": "cloud"}


@pytest.fixture(scope="module")
def cafe():
    """5 of 10 customers bought tea, 4 of whom bought the pot, as nobody else did. Ann bought tea on two days."""
    rows = [("ann", "tea", 0, 2), ("ann", "tea", 9, 5), ("ann", "pills", 3, 1)]
    rows += [(f"stranger{n}", item, 4, 1) for n in range(4) for item in ("tea", "pot", "pills")]
    rows += [(f"other{n}", "mug", 5, 1) for n in range(5)]
    items = [("tea", "Tea", False), ("pot", "Pot", False), ("mug", "Mug", False), ("pills", "Pills", True)]
    tables = {"events": table("user item day quantity", *rows), "items": table("item title sensitive", *items)}
    words = {"user": "customer", "took": "bought"}
    return whyrec.fit(**tables, sources=["bought_together", "similar_items", "popular"], blend="equal", words=words)


def printed(model, tmp_path, command, *options):
    model.save(path := tmp_path / "model.whyrec")
    return CliRunner().invoke(app, [command, str(path), *options], catch_exceptions=False).stdout


def test_demand_gives_an_items_standing_only_in_the_leading_tenth():
    """Of 100 items, item n had 15 - n takers in the last week, and one long before."""
    rows = [("early", f"i{n:02}", 0) for n in range(100)]
    rows += [(f"u{user}", f"i{n:02}", 400) for n in range(13) for user in range(15 - n)]
    config = {"sources": ["popular"], "settings": {"popular": {"half_life_days": 3.5}}, "words": {"item": "product"}}
    model = whyrec.fit(events=table("user item day", *rows), config=config)
    said = [pick.reasons[0].text.partition("last week")[2] for pick in model.recommend(k=11)]
    standing = ", which makes it one of the {} most popular products".format
    assert said == [standing(5)] * 5 + [standing(10)] * 5 + [""]


def test_a_word_of_a_deal_or_two_is_no_reason():
    titles = ["solar pump repair", "solar panel cleaning", "solar lamp fitting", "regional pump audit"]
    rows = [(f"d{n}", "ash", title, 1) for n, title in enumerate(titles)]
    rows += [(f"e{n}", f"other{n}", "fence painting in the regional north", 1) for n in range(8)]
    deals = table("deal item description won", *rows)
    model = whyrec.fit(deals=deals, sources=["expertise"], config={"deals": {"attributes": {"description": "text"}}})
    reason, _ = model.why("ash", needs={"description": "regional solar pump"}).reasons
    assert reason.text == "Won 3 deals mentioning “solar”"


def test_two_sources_that_see_one_item_give_one_reason(cafe):
    pick = cafe.recommend(user="ann")[0]
    lines = {line.ref: line.value for line in pick.why.parts}
    history, rest = pick.reasons
    assert (pick.item, history.refs, rest.kind) == ("pot", ("tea",), "remainder")
    assert history.value == approx(lines["bought_together"] + lines["similar_items"])
    assert rest.value == approx(lines.get("popular", 0), abs=1e-6)  # too slight to name
    assert history.text == "You bought Tea twice, and 4 of the 5 customers who bought it also bought this"
    assert cafe.recommend(user="ann", voice="they")[0].reason.startswith("They bought Tea twice, and 4 of the 5")


@pytest.mark.parametrize("seed", range(4))
def test_reasons_are_few_add_up_and_agree_with_the_ledger(seed):
    model = whyrec.fit(**random_tables(seed), blend="equal")
    queries = [{"user": user} for user in model.users[:8]]
    queries += [{"history": model.items[:2], "dislikes": model.items[2:3]}, {"similar_to": model.items[0]}, {}]
    queries += [{"user": model.users[0], "diversity": 0.5, "rules": [{"rule": "pin", "items": model.items[-1]}]}]
    picks = [pick for query in queries for pick in model.recommend(**query, explain="detailed")]
    assert any(entry.kind == "items" for pick in picks for entry in pick.reasons)
    for pick in picks:
        assert_reasons(pick, model)


def test_a_reason_that_overstates_its_refs_is_caught(cafe):
    pick = cafe.recommend(user="ann")[0]
    pick.reasons[0].value += 0.1
    pick.reasons[1].value -= 0.1
    with pytest.raises(AssertionError):
        assert_reasons(pick, cafe)


def test_every_kind_of_pick_has_reasons_that_add_up(apps, partners):
    social = next(user for user in apps.users if apps.together(user=user))
    answers = [
        apps.for_group(members=apps.users[:7], k=3),
        apps.for_group(members=apps.users[:3], method="least_misery", reveal=apps.users[:3], k=3),
        apps.together(user=social, diversity=0.3),
        apps.together(user=social, method="item_first"),
        apps.bundle(user=social, slots=[{"count": 2}]),
        apps.sequence(user=social, steps=2),
        apps.audience(apps.items[0], k=3),
        partners.team(needs=NEEDS),
    ]
    for answer in answers:
        assert answer.picks
        for pick, body in zip(answer.picks, answer.to_dict()["picks"], strict=True):
            assert_reasons(pick)
            assert pick.reasons and body["reasons"] == [entry.to_dict() for entry in pick.reasons]
    for pick in answers[0]:
        named = {member.user: member.title for member in pick.group}
        assert all(named[entry.refs[0]] in entry.text for entry in pick.reasons[:-1])
    for pick in answers[2]:  # a contact's opinion and their company are one reason
        terms = [term for line in pick.why.parts for term in line.parts]
        for entry in (entry for entry in pick.reasons if entry.refs and "remainder" not in [t.kind for t in terms]):
            assert entry.value == approx(sum(term.value for term in terms if term.ref in entry.refs), abs=1e-4)


@pytest.mark.parametrize("style", [None, "neighbours", "rules", "tags", "chain", "opinions", "lime", "global"])
def test_styles_speak_in_the_request_s_voice(apps, style):
    result = apps.recommend(user=apps.users[5], k=4, style=style, voice="they", explain="detailed")
    texts = [said.text for pick in result for said in (*pick.why.walk(), *pick.reasons)]
    assert not list(filter(SECOND_PERSON.search, texts))


def test_beside_partners_the_asker_is_the_customer(partners):
    pick = partners.recommend(needs=NEEDS, k=1, style="lime", voice="they")[0]
    assert all(part.text.startswith("The customer needs ") for part in pick.why.retelling.parts)
    assert pick.why.retelling.parts


def history_support(standing):
    return next(own for entry, own in zip(standing.reasons, standing.evidence, strict=True) if entry.kind == "items")


def test_the_evidence_is_the_asker_s_own_rows_and_the_counts_quoted(cafe):
    standing = cafe.why("pot", user="ann", evidence=True)
    support = history_support(standing)
    assert [(row["item"], row["did"], row["time"][:10], row["quantity"]) for row in support.rows] == [
        ("tea", "bought", "2024-01-10", 5),
        ("tea", "bought", "2024-01-01", 2),
    ]
    assert {count.text: count.value for count in support.counts} == {
        "Times that you bought Tea": 2,
        "Customers who bought both Tea and this": 4,
        "Customers who bought Tea": 5,
    }
    body = json.dumps(standing.to_dict())
    assert "2024-01-10" in body and not re.search("stranger|other\\d|pills", body, re.IGNORECASE)
    assert "evidence" not in cafe.why("pot", user="ann").to_dict()["picks"][0]["reasons"][0]


def test_the_evidence_follows_the_request_and_feedback(cafe):
    (stated,) = history_support(cafe.why("pot", history="tea", evidence=True)).rows
    assert stated["text"] == "Bought Tea, as the request states" and "time" not in stated
    assert not history_support(cafe.why("pot", similar_to="tea", evidence=True)).rows
    later = cafe.with_feedback([Interaction(user="ann", item="tea", time="2024-01-20T00:00:00Z")])
    (row,) = history_support(later.why("pot", user="ann", evidence=True)).rows
    assert (row["times"], row["first"][:10], row["time"][:10]) == (3, "2024-01-01", "2024-01-20")


def test_the_rows_behind_families_recount_them(apps):
    found = ((user, pick) for user in apps.users for pick in apps.recommend(user=user, k=3))
    user, pick = next(one for one in found if any(entry.kind == "families" for entry in one[1].reasons))
    standing = apps.why(pick.item, user=user, evidence=True)
    entry, support = next(
        one for one in zip(standing.reasons, standing.evidence, strict=True) if one[0].kind == "families"
    )
    assert len({row["item"] for row in support.rows}) == sum(entry.facts[ref] for ref in entry.refs)


def test_a_partner_s_evidence_is_its_deals_without_who_asked():
    rows = [(f"client{n}", "arden", n < 4, "DE", n) for n in range(6)] + [("client9", "arden", True, "FR", 7)]
    rows += [(f"client{n}", "birch", n < 2, "FR", n) for n in range(9)]
    model = whyrec.fit(deals=table("user item won country day", *rows), sources=["track_record"])

    def deals(model, **fields):
        standing = model.why("arden", needs={"country": "DE"}, evidence=True, **fields)
        assert "client" not in json.dumps(standing.to_dict())
        return [own for entry, own in zip(standing.reasons, standing.evidence, strict=True) if entry.refs]

    (support,) = deals(model)
    assert [(row["outcome"], row["country"]) for row in support.rows] == [("not won", "DE")] * 2 + [("won", "DE")] * 4
    assert [count.value for count in support.counts if count.fact in ("won", "deals")] == [4, 6]
    assert [len(own.rows) for own in deals(model, as_of="2024-01-05")] == [4]
    guarded = model.guarded().why("arden", needs={"country": "DE"}, evidence=True).evidence
    assert guarded and not any(own.rows for own in guarded)


def test_a_comparison_says_what_speaks_for_each(cafe):
    text = cafe.compare("pot", "mug", user="ann").text
    assert "For Pot: You bought Tea twice, and 4 of the 5" in text and "For Mug: 5 customers bought this" in text
    missed = cafe.why_not("mug", user="ann", k=1, explain="score").text
    assert missed.index("For Mug: 5 customers") < missed.index("For Pot: You bought Tea")


def test_the_terminal_shows_reasons_and_in_detail_the_sources(cafe, tmp_path):
    pick = cafe.recommend(user="ann", voice="they")[0]
    short = printed(cafe, tmp_path, "recommend", "--user", "ann", "-k", "1", "--voice", "they").strip().splitlines()
    assert [line.strip("█ ") for line in short[1:]] == [f"{entry.value:+z.2f} {entry.text}" for entry in pick.reasons]
    whole = printed(cafe, tmp_path, "why", "pot", "--user", "ann", "--evidence")
    assert (
        whole.index("2024-01-10  Bought Tea, quantity 5") < whole.index("By source:") < whole.rindex("You bought Tea")
    )


def test_the_usual_chance_does_not_dwarf_the_bars(apps, tmp_path):
    lines = printed(apps, tmp_path, "audience", apps.items[0], "-k", "1").strip().splitlines()
    assert float(lines[-1].split()[0]) < -1  # the remainder, with no bar before its value
    assert any("█" * 10 in line or "░" * 10 in line for line in lines)


def test_a_notebook_shows_the_reasons_before_the_sources(cafe):
    html = cafe.recommend(user="ann", k=1)._repr_html_()
    assert html.index("You bought Tea twice") < html.index("<details><summary>By source")
    html = cafe.why("pot", user="ann", exclude="pot", evidence=True)._repr_html_()
    assert "quantity 5" in html and "Pot is not listed" in html
