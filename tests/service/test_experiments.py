import json
from collections import Counter
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

import whyrec
from tests.service.serving import bearer, client_of, refused, saved
from tests.service.stores import content
from whyrec.experiment import Experiment, Variant, group_of
from whyrec.feedback import Interaction, Retraction
from whyrec.service.app import create_app
from whyrec.service.console.setup import add_console
from whyrec.service.store_experiments import Exposure

CONFIG = """
[experiment]
name = "spring"
variants.control = { share = 0.3, best_sellers = true }
variants.short = { share = 0.3, query = { k = 1 } }
variants.other = { share = 0.4, model = "other.whyrec" }
"""
SHARES = {"control": 0.3, "short": 0.3, "other": 0.4}


def members(model):
    """A user of each group."""
    return {group_of(user, "spring", SHARES): user for user in reversed(model.users)}


def app_of(model, other, folder, config=CONFIG, store=None):
    other.save(folder / "other.whyrec")
    (folder / "whyrec.toml").write_text(config)
    return add_console(create_app(saved(model, folder), store=store, config=folder / "whyrec.toml"))


def test_groups_have_their_shares_and_another_name_draws_afresh():
    users = [str(number) for number in range(5000)]
    pairs = Counter((group_of(user, "spring", SHARES), group_of(user, "autumn", SHARES)) for user in users)
    assert {pair: count / 5000 for pair, count in pairs.items()} == {
        (a, b): pytest.approx(SHARES[a] * SHARES[b], abs=0.015) for a in SHARES for b in SHARES
    }
    # Running experiments depend on this draw: it must never change.
    assert "".join(group_of(user, "spring", SHARES)[0] for user in users[:12]) == "scscoscsscoo"


def test_each_group_gets_its_variant_and_each_list_logs_it(apps, bestsellers, tmp_path, url):
    app, users = app_of(apps, bestsellers, tmp_path, store=url), members(apps)
    with client_of(app) as api:
        asked = {group: {"user": user, "k": 3, "diversity": 0.5} for group, user in users.items()}
        answers = {group: api.post("/v1/recommend", json=body) for group, body in asked.items()}
        assert {group: own.headers["Whyrec-Group"] for group, own in answers.items()} == {own: own for own in SHARES}
        listed = {group: [pick["item"] for pick in own.json()["picks"]] for group, own in answers.items()}
        assert listed["control"] == apps.recommend(user=users["control"], k=3, rank_by="popular").items
        assert listed["other"] == bestsellers.recommend(k=3, diversity=0.5).items  # it does not know the user
        assert answers["other"].headers["Whyrec-Model"] != answers["control"].headers["Whyrec-Model"]
        why = api.post("/v1/why", json=asked["control"] | {"item": listed["control"][0]})
        assert why.json()["picks"][0]["rank"] == 1 and "Whyrec-List" not in why.headers
        record = api.get(f"/v1/lists/{answers['other'].headers['Whyrec-List']}").json()
        assert (record["experiment"], record["group"]) == ("spring", "other")

        assert "Whyrec-Group" not in api.post("/v1/recommend", json={"history": apps.items[:1]}).headers
        in_console = api.post("/v1/recommend", json={"user": apps.users[-1]}, headers={"Whyrec-CSRF": "x"})
        assert "Whyrec-Group" not in in_console.headers
        assert listed["short"] == apps.recommend(user=users["short"], k=1, diversity=0.5).items

        store = app.state.desk.store
        api.post("/v1/recommend", json=asked["control"])
        for group, kind in (("control", "click"), ("short", "purchase"), ("short", "view")):
            store.append(Interaction(user=users[group], item=listed[group][0], kind=kind))
        store.append(Interaction(user=users["other"], item=apps.items[0]))  # it was not listed
        store.append(undone := Interaction(user=users["control"], item=listed["control"][1]))
        store.append(Retraction.of(undone))
        credit = api.get("/v1/experiment").json()
        figures = {own["group"]: [own[n] for n in ("users", "shown", "accepted", "bought")] for own in credit["groups"]}
        assert figures == {"control": [1, 2, 1, 0], "short": [1, 1, 1, 1], "other": [1, 1, 0, 0]}
        assert "credit, not cause" in credit["note"] and "credit, not cause" in api.get("/console/model").text

        key = bearer(app, user=users["short"])
        assert len(api.post("/v1/recommend", json={"user": users["short"]}, headers=key).json()["picks"]) == 1
        refused(api.get("/v1/experiment", headers=key), 403)
        assert "spring" not in api.get("/console/model", headers=key).text


def test_a_request_that_a_variant_refuses_is_answered_and_counted(partners, tmp_path):
    config = CONFIG.replace("k = 1", "congestion = 0.5")
    app, user = app_of(partners, partners, tmp_path, config), members(partners)["short"]
    with client_of(app) as api:
        answer = api.post("/v1/recommend", json={"user": user}, headers=bearer(app, user=user))
    assert answer.headers["Whyrec-Group"] == "short" and "variant short cannot answer" in answer.json()["notes"][0]


def test_an_erased_person_leaves_the_assignments_and_every_variants_model(shop_tables, tmp_path, url):
    events = shop_tables["events"].with_columns(pl.col("user").replace("bob", "bob-erased"))
    model = whyrec.fit(events=events, sources=["popular"])
    app = app_of(model, model, tmp_path, CONFIG, url)
    with client_of(app) as api:
        for user in ("bob-erased", "ann"):
            api.post("/v1/recommend", json={"user": user})
        (store := app.state.desk.store).lists.flush()
        assert api.post("/v1/erasures", json={"user": "bob-erased"}).json()["assignments"] == 1
        api.post("/v1/recommend", json={"user": "bob-erased"})
        store.lists.flush()
        assert [row.owner for page in store.experiments.assigned("spring") for row in page] == ["ann"]
        assert b"bob-erased" not in content(store) + (tmp_path / "other.whyrec").read_bytes()


def test_assignments_outlast_their_lists_and_lose_an_erased_partner(store):
    for items in (["pat", "d"], ["e"]):
        store.lists.add("ann", "v", b"{}", exposure=Exposure("spring", "control", items))
    store.lists.flush()
    store.lists.days = 0
    store.lists.expire()
    store.erase(["pat"], partner="pat")
    assert [json.loads(row[3]) for page in store.experiments.assigned("spring") for row in page] == [["d"]]


def test_shares_cannot_change_once_someone_is_assigned(store):
    def begin(control):
        variants = {"control": Variant(share=control), "new": Variant(share=1 - control)}
        store.experiments.begin(Experiment(name="spring", variants=variants))

    begin(0.2)
    begin(0.5)
    store.lists.add("ann", "v", b"{}", exposure=Exposure("spring", "control"))
    store.lists.flush()
    begin(0.5)
    with pytest.raises(whyrec.ConfigError, match=r"began with the shares control 0\.5"):
        begin(0.2)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("variants.control", "variants.base", "name the baseline control"),
        ("0.4", "0.2", "add up to 0.8"),
        ("k = 1", 'user = "ann"', "cannot set 'user'"),
        ("k = 1", "k = 0", "query.k cannot be 0"),
        ("k = 1", "weights = { nonsense = 2 }", "In the variant short"),
        ("other.whyrec", "lost.whyrec", "lost.whyrec"),
        (CONFIG, "", "has no .experiment."),
    ],
)
def test_a_bad_experiment_stops_the_start(bestsellers, tmp_path, old, new, words):
    with pytest.raises(whyrec.WhyrecError, match=words):
        app_of(bestsellers, bestsellers, tmp_path, CONFIG.replace(old, new))


def test_the_whole_loop(marketplace, tmp_path, url):
    """Users get lists from the sample's wholesaler. Those outside control then buy their first pick."""
    events = marketplace["wholesale"]["events"]
    today = datetime.now(UTC).replace(tzinfo=None)
    model = whyrec.fit(events=events, sources=["popular", "bought_together"], blend="equal")
    config = '[experiment]\nname = "spring"\nvariants.control.share = 0.5\nvariants.new.share = 0.5'
    later = []
    with client_of(app_of(model, model, tmp_path, config, url)) as api:
        for number, user in enumerate(model.users[:60]):
            answer = api.post("/v1/recommend", json={"user": user, "k": 2, "explain": "score"})
            if answer.headers["Whyrec-Group"] == "new":
                later.append((user, answer.json()["picks"][0]["item"], today + timedelta(days=1 + number % 7), 1, 50.0))
    export = pl.concat([events, pl.DataFrame(later, events.schema, orient="row")])
    found = whyrec.effect(url, events=export, days=7)
    assert [(own.group, own.planned_share) for own in found.groups] == [("control", 0.5), ("new", 0.5)]
    assert (found.experiment, found.verdict, found.effect("revenue").accounts) == ("spring", "more", len(later))
    assert found.effect("pitched").mean == found.effect("revenue").mean > 40
    assert whyrec.effect(url, events=events).refusals[0].cause == "window"


def test_a_newcomers_id_is_one_account_with_or_without_its_decimals(bestsellers, tmp_path):
    with client_of(app_of(bestsellers, bestsellers, tmp_path)) as api:
        for number in range(900, 908):
            answers = [api.post("/v1/recommend", json={"user": user}) for user in (number, f"{number}.0")]
            assert len({own.headers["Whyrec-Group"] for own in answers}) == 1
    (store,) = (path for path in tmp_path.glob("*.whyrec") if path.stem != "other")
    found = whyrec.effect(store, events=pl.DataFrame({"user": ["900"], "item": "a", "time": datetime.now(UTC)}))
    assert sum(own.accounts for own in found.groups) == 8
