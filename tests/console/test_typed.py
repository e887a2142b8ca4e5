"""What is typed into a field, and a list as a file, without a browser."""

import csv

import pytest

from tests.service.serving import refused


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("250k", 250e3),
        ("$1.5m", 1.5e6),
        ("12,000.50 EUR", 12000.5),
        ("half a million", 5e5),
        ("-3", -3),
        ("1.1k", 1100),
    ],
)
def test_an_amount_is_read_as_people_write_it(site, text, amount):
    assert site.api.get("/partners/v1/console/amount", params={"text": text}).json() == {"amount": amount}


@pytest.mark.parametrize("text", ["big", "nan", "100-200k", "under 5k", "-5k", "5%", "$"])
def test_what_is_not_one_amount_is_refused(site, text):
    assert "250k" in refused(site.api.get("/partners/v1/console/amount", params={"text": text}), 422)


@pytest.mark.parametrize(("text", "value"), [("Germany", "DE"), ("germny", "DE"), ("uk", "GB"), ("us", "US")])
def test_a_value_is_found_by_its_other_names(site, text, value):
    found = site.api.get("/partners/v1/console/values", params={"of": "deals", "field": "country", "q": text})
    assert found.json()["values"][0]["value"] == value


def rows_of(site, path, **query):
    return list(csv.DictReader(site.api.post(path, json=query).text.splitlines()))


def test_an_export_has_what_the_cards_show(site, apps, partners):
    row, pick = rows_of(site, "/apps/v1/console/export/recommend.csv", user="acme")[0], apps.recommend(user="acme")[0]
    assert list(row) == ["user", "item", "title", "rank", "score", "chance", "chance_days", "expected_value", "reason"]
    assert (float(row["chance"]), float(row["expected_value"])) == (
        round(pick.chance, 4),
        round(pick.expected_value, 2),
    )
    assert all(entry.text in row["reason"] for entry in pick.reasons if entry.kind != "remainder")

    needs = {"technology": "cloud"}
    row = rows_of(site, "/partners/v1/console/export/recommend.csv", needs=needs)[0]
    facts = partners.recommend(needs=needs)[0].why.facts
    assert (float(row["match"]), float(row["win_chance"])) == (round(facts["match"], 4), round(facts["win_chance"], 4))
    assert {"past_deals", "lift", "overlap:technology"} < set(row)

    parts = rows_of(site, "/apps/v1/console/export/bundle.csv", user="acme", slots=[{"count": 2}])
    assert [float(row["cost"]) for row in parts] == [
        one.cost for one in apps.bundle(user="acme", slots=[{"count": 2}]).picks
    ]
    assert rows_of(site, "/apps/v1/console/export/together.csv", user="acme")[0]["group"]
    assert rows_of(site, "/partners/v1/console/export/similar.csv", item="arden")[0]["like"] == "arden"
