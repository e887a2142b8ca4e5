"""A hidden or erased partner stays out of answers, and no company passes for another."""

import pytest

from tests.service.serving import bearer, client_of, refused, saved
from whyrec.service.app import create_app


@pytest.fixture
def post(partners, tmp_path):
    app = create_app(saved(partners, tmp_path))
    keys = {None: bearer(app, "read write admin")} | {user: bearer(app, user=user) for user in ("acme", "arden")}
    with client_of(app) as api:
        yield lambda route, body, by=None, **more: api.post(f"/v1/{route}", json=body, headers=keys[by] | more)


def test_a_bound_key_cannot_draw_out_a_hidden_title(post):
    post("hidden", {"item": "tessel"})
    for route, body in [
        ("recommend", {"similar_to": "tessel"}),
        ("recommend", {"history": ["tessel"]}),
        ("what-if", {"user": "acme", "changes": {"dislikes": ["tessel"], "diversity": 1}}),
    ]:
        assert "Tessel" not in refused(post(route, body | {"strict": True}, "acme"), 422)
        skipped = post(route, body, "acme")
        assert "Tessel" not in skipped.text and "no such item: 'tessel'" in skipped.json()["notes"][0]
        assert post(route, body).status_code == 200
    assert post("recommend", {"exclude": ["tessel"]}, "acme").status_code == 200
    said = {"text": "show the list", "state": {"query": {"history": ["tessel", "arden"]}}}
    assert "Tessel" not in post("chat", said, "acme").text


def test_an_erased_partner_cannot_be_brought_back(post):
    post("forms", {"item": "newco", "title": "Newco Ltd"})
    assert post("erasures", {"user": "newco"}).json()["partner"]
    assert "erased" in refused(post("forms", {"item": "newco"}), 422)
    assert "erased" in refused(post("hidden", {"item": "newco", "hidden": False}), 422)
    assert "erased" in refused(post("events", {"user": "acme", "item": "newco"}), 422)
    assert "Newco Ltd" not in refused(post("why-not", {"item": "newco"}), 422)


def test_an_erased_partner_leaves_the_reasons_of_those_who_worked_with_it(post):
    def answers():
        asked = {"recommend": {"user": "acme", "k": 60}, "audience": {"item": "tessel", "k": 200}}
        return [post(route, body).json() for route, body in asked.items()]

    assert all("Arden" in str(answer) for answer in answers())
    post("erasures", {"user": "arden"})
    for _ in ("by the log", "by the rewritten file"):
        own, audience = answers()
        assert own["picks"] and "Arden" not in str([own, audience])
        for pick in audience["picks"]:
            assert pick["score"] == pytest.approx(sum(line["value"] for line in pick["why"]["parts"]), abs=1e-4)
        post("model/reload", {})


def test_a_request_can_be_retried_after_its_partner_is_hidden(post):
    asked, once = {"user": "acme", "item": "tessel"}, {"Idempotency-Key": "1"}
    first = post("connections", asked, "acme", **once).json()
    post("hidden", {"item": "tessel"})
    assert post("connections", asked, "acme", **once).json() == first
    refused(post("connections", asked, "acme", **{"Idempotency-Key": "2"}), 422)


def test_a_partner_cannot_take_the_title_of_another(post):
    refused(post("forms", {"item": "arden", "title": "tessel digital"}, "arden"), 409)
    for title in ("Arden Consulting", "Arden"):
        assert post("forms", {"item": "arden", "title": title}, "arden").status_code == 200
