"""What `whyrec.toml` and the keywords of `fit` can say."""

import pytest

import whyrec
from tests.helpers import baskets, random_tables, table


@pytest.fixture
def folder(shop_tables, tmp_path):
    for name, rows in shop_tables.items():
        rows.write_csv(tmp_path / f"{name}.csv")
    return tmp_path


def test_the_config_in_the_folder_applies_and_keywords_override_it(folder):
    (folder / "whyrec.toml").write_text(
        'sources = ["popular"]\nnot_products = ["a"]\n[words]\nuser = "gardener"\ntook = "ordered"\n'
        '[[rules]]\nrule = "exclude"\nitems = ["c"]\n'
    )
    result = whyrec.fit(folder).recommend()
    assert result.items == list("bdef")
    assert result[0].reason == "5 gardeners ordered this"
    assert whyrec.fit(folder / "whyrec.toml").recommend() == result
    assert list(whyrec.fit(folder, sources=["content"]).settings) == ["content"]


def test_files_and_frames_give_the_same_model(folder, shop):
    assert whyrec.fit(folder).recommend(user="ann") == shop.recommend(user="ann")


def test_a_stated_setting_is_not_tuned():
    model = whyrec.fit(**random_tables(11), settings={"popular": {"half_life_days": 1.234}})
    assert "learned by predicting" in model.report.validation
    assert model.settings["popular"]["half_life_days"] == 1.234


def test_a_protected_trait_is_no_evidence_unless_allowed():
    tables = {
        "events": baskets("u0:a u1:a u2:a u3:b u4:b u5:b"),
        "users": table("user gender", *((f"u{n}", "fm"[n // 3]) for n in range(6))),
    }
    model = whyrec.fit(**tables)
    assert "demographic" not in model.settings
    assert any("gender" in note for note in model.report.reading.notes)
    assert whyrec.fit(**tables, allow_sensitive="gender").recommend(attributes={"gender": "m"}).items[0] == "b"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source = []", "Did you mean 'sources'"),
        ("sources = []", "list of sources is empty"),
        ('sources = ["tast"]', "Did you mean 'taste'"),
        ('sources = ["rising"]', "needs events with times"),
        ('holdout = "random"', "holdout cannot be 'random'"),
        ("[settings.taste]\nfactor = 3", "Did you mean 'factors'"),
        ("[settings.taste]\nfactors = 0", "factors cannot be 0"),
        ("[settings.tast]\nfactors = 3", "no source 'tast'"),
        ("[weights]\npopular = nan", "cannot be nan"),
        ("[weights]\nrising = 2", "not fitted"),
        ('sources = ["popular"]\n[weights]\npopular = 0', "every source off"),
        ('[[rules]]\nrule = "pin"\nitems = ["nothing"]', "config's rules: There is no item 'nothing'"),
        ('[[rules]]\nrule = "share"\nfield = "category"\nuser_field = "category"', "users have no field 'category'"),
        ('[[rules]]\nrule = "cap"\nfield = "category"', "most' is missing"),
        ("[signals]\nrating_scale = [5, 1]", "lowest, highest"),
        ("sources = [", "not TOML"),
    ],
)
def test_a_bad_config_is_refused(folder, text, message):
    (folder / "whyrec.toml").write_text(text)
    with pytest.raises(whyrec.WhyrecError, match=message):
        whyrec.fit(folder)
