import subprocess
import sys

import jax
import numpy as np
import pytest

import whyrec
from tests.helpers import assert_sound, baskets, table
from whyrec.cli.account import print_account
from whyrec.errors import ConfigError, DataError, QueryError
from whyrec.neural import dae
from whyrec.ranking.dial import draws
from whyrec.ranking.resolve import known_users

pytestmark = pytest.mark.slow

QUICK = {"samples": 640, "epochs": 6, "embedding": 8, "learning_rate": 0.03}


@pytest.fixture(scope="module")
def tables():
    """Americans take tax, large accounts take sso, those with conga take sign, and nearly all take mail."""
    dice, users, owned = np.random.default_rng(0), [], []
    for n in range(160):
        usa, large, conga = n % 2, n // 2 % 2, n // 4 % 2
        users.append((f"u{n}", "Malta" if n in (0, 8) else "USA" if usa else "France", 900 if large else 10))
        likely = ["tax"] * usa + ["sso"] * large + ["sign"] * conga + ["mail", "secret"]
        items = [item for item in likely if dice.random() < 0.85] + ["conga"] * conga + ["odd"] * (n in (0, 8))
        owned.append(f"u{n}:{','.join([*items, f'x{dice.integers(12)}', f'y{dice.integers(12)}'])}")
    return {
        "events": baskets(" ".join(owned)),
        "users": table("user region employees", *users),
        "sensitive": {"items": ["secret"]},
        "words": {"user": "account", "item": "app", "took": "installed"},
    }


@pytest.fixture(scope="module")
def model(tables):
    sources = ["popular", "similar_items", "demographic"]
    return whyrec.fit(**tables, sources=sources, blend="equal", dae="blend", dae_settings=QUICK)


def retold(model, item, **query):
    return model.why(item, style="dae", **query).why.retelling


def test_the_divergence_matches_a_worked_example():
    assert dae.divergence(np, 0.8, -0.2, 0.2, 0.1) == pytest.approx(0.4431, abs=5e-5)
    assert dae.divergence(np, 0.8, -0.3, 0.1, 0.1) == pytest.approx(0)


def test_jax_and_numpy_agree(model):
    corpus, trained = model.engine.corpus, model.engine.blend.dials["dae"]
    askers = known_users(corpus, np.arange(6))
    seen, columns = trained.seen(corpus, askers), trained.reading(corpus)[1]

    def means(xp, models, items):
        odds = [
            dae.levels(xp, own)[0][items] + dae.lifts(xp, part, own, seen, columns, items)
            for part, own in models.items()
        ]
        return 0.5 - sum(1 / (1 + xp.exp(-one)) for one in odds) / 4

    items = np.tile(np.arange(len(corpus.items)), (6, 1))
    by_jax = jax.jit(lambda models: means(jax.numpy, models, items))(trained.models)
    assert np.allclose(by_jax, trained.means(corpus, askers), atol=1e-5)


def test_a_large_catalogue_scores_its_candidates_alike(model):
    corpus, trained = model.engine.corpus, model.engine.blend.dials["dae"]
    seen, columns = trained.seen(corpus, known_users(corpus, np.arange(3))), trained.reading(corpus)[1]
    own = trained.models["history"]
    large = own | {"item": np.tile(own["item"], (10, 1))}
    few = dae.lifts(np, "history", large, seen, columns, np.array([[1], [2], [3]]))
    assert np.allclose(few[:, 0], dae.lifts(np, "history", own, seen, columns).diagonal(1), atol=1e-5)


def test_each_model_gives_its_own_kind_of_reason(model):
    asker = {"history": ["conga", "x1"], "attributes": {"region": "USA", "employees": 900}}
    for item, kind, ref, words in [
        ("tax", "features", "region=USA", "your region is USA"),
        ("sso", "continuous", "employees=900", "you have 900 employees"),
        ("sign", "history", "conga", "you installed conga"),
        ("mail", "hot", None, "this app is popular"),
    ]:
        told = retold(model, item, **asker)
        assert next(part.ref for part in told.parts if part.facts["model"] == kind) == ref
        assert told.text.startswith("Because ") and words in told.text
        assert all(reason.approximate and reason.value == 0 for reason in told.walk())
    assert "region" not in retold(model, "tax", attributes={"region": "France"}).text


def test_reasons_keep_to_what_the_request_read(model):
    asker = {"history": ["conga"], "attributes": {"region": "USA"}}
    assert "region" not in retold(model, "tax", **asker, weights={"demographic": 0}).text
    assert "conga" not in retold(model, "sign", **asker, weights={"similar_items": 0}).text


def test_a_pick_without_evidence_gets_no_reason(model):
    asker = {"history": ["odd"], "rank_by": "similar_items", "style": "dae"}
    bare = next(item for item in model.items if item[0] == "x" and item not in model.recommend(**asker, k=99).items)
    pinned = model.recommend(**asker, rules=[{"rule": "pin", "items": [bare]}])[0]
    assert pinned.item == bare and pinned.why.retelling.text.startswith("No evidence")


def test_the_account_of_a_fit_names_them(model, capsys):
    print_account(model)
    said = " ".join(capsys.readouterr().out.split())
    assert "DAE models continuous, features, history and hot, which learned the scores of the blend" in said


def test_reasons_are_discreet(model):
    assert "Malta" not in repr(retold(model, "odd", attributes={"region": "Malta"}))
    hiding = model.with_overlay(whyrec.Overlay(hidden=frozenset({"conga"})))
    assert "conga" not in repr(retold(hiding, "sign", history=["conga", "x1"]))
    assert retold(model, "sign", history=["conga", "secret"]) == retold(model, "sign", history=["conga"])
    assert not retold(model, "secret", user="u1", sensitive=True).parts

    nearly_all = model.with_overlay(whyrec.Overlay(erased=frozenset(model.users) - {"u1", "u3"}))
    assert "region" not in retold(nearly_all, "tax", attributes={"region": "USA"}).text
    assert "popular" not in retold(nearly_all, "mail", history=["x1"]).text


@pytest.mark.parametrize("asker", [{}, {"attributes": {"region": "Peru"}}, {"dislikes": ["conga"]}, {"user": "u5"}])
def test_any_asker_gets_a_sound_list(model, asker):
    result = model.recommend(**asker, style="dae", diversity=0.5, dial="dae")
    assert_sound(result)
    assert len(result) and all(pick.why.retelling for pick in result)


def test_the_dial_adds_a_share_of_one_draw(model):
    engine, trained = model.engine, model.engine.blend.dials["dae"]
    plain, turned = (engine.rank(whyrec.Query(user="u5", dial="dae", diversity=w, seed=3)) for w in (0, 0.4))
    q = trained.means(engine.corpus, plain.request.block)[0] + trained.spreads * draws(3, "u5", len(plain.scores))
    scored = (plain.scores != 0) & ~engine.corpus.sensitive
    assert np.allclose(turned.scores[scored], (plain.scores + 0.4 * trained.unit * (q - 0.5))[scored], atol=1e-4)


def test_the_dial_takes_lists_from_the_favourites(model):
    def share_of_mail(diversity):
        lists = [result.items for _, result in model.batch(k=1, dial="dae", diversity=diversity, offer="both")]
        return lists.count(["mail"]) / len(lists), len({own[0] for own in lists})

    (before, few), (after, many) = share_of_mail(0), share_of_mail(1)
    assert after < before and many > few


def test_a_saved_model_answers_without_jax(model, tmp_path):
    model.save(tmp_path / "m.whyrec")
    asked = {"user": "u5", "style": "dae", "dial": "dae", "diversity": 0.3}
    code = (
        "import sys, whyrec; sys.modules['jax'] = sys.modules['optax'] = None; "
        f"print(whyrec.load(sys.argv[1]).recommend(**{asked}).to_dict())"
    )
    said = subprocess.run([sys.executable, "-c", code, tmp_path / "m.whyrec"], capture_output=True, text=True)
    assert said.stdout.strip() == str(model.recommend(**asked).to_dict()), said.stderr


def test_they_learn_jointly_with_a_network(tables):
    settings = {"relevance": {"epochs": 12, "patience": 12, "hidden": [8], "learning_rate": 0.03}}
    own = {"models": ["hot", "features"]}
    joint = whyrec.fit(**tables, sources=["relevance"], blend="equal", settings=settings, dae="joint", dae_settings=own)
    assert sorted(joint.engine.blend.dials["dae"].models) == ["features", "hot"]
    assert "your region is USA" in retold(joint, "tax", history=["x1"], attributes={"region": "USA"}).text


def test_a_model_without_them_says_what_it_needs(bestsellers):
    for asked in ({"style": "dae"}, {"dial": "dae", "diversity": 0.2}, {"dial": "dae"}):
        with pytest.raises(QueryError, match=r"needs the DAE models.*--dae blend"):
            bestsellers.recommend(user="ann", **asked)


def test_the_style_needs_a_person(model):
    with pytest.raises(QueryError, match="similar_to"):
        model.recommend(similar_to="conga", style="dae")


@pytest.mark.parametrize(
    ("config", "error", "advice"),
    [
        ({"dae": "blnd"}, ConfigError, "Did you mean 'blend'"),
        ({"dae": "joint"}, ConfigError, "needs a network"),
        ({"dae_settings": {"gamma": 0.2}}, ConfigError, "no effect without dae"),
        ({"dae": "blend", "dae_settings": {"gamma": 0}}, ConfigError, "gamma"),
        ({"dae": "blend", "dae_settings": {"models": ["continuous"]}}, DataError, "users with numbers"),
        ({"dae": "blend"}, ConfigError, r"whyrec\[neural\]"),
    ],
)
def test_mistakes_stop_the_fit(shop_tables, monkeypatch, config, error, advice):
    monkeypatch.setitem(sys.modules, "jax", None)
    with pytest.raises(error, match=advice):
        whyrec.fit(**shop_tables, **config)
