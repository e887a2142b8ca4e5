import shutil

import pytest
from pytest import approx

import whyrec
from tests.helpers import baskets, table
from tests.text_model import write_text_model
from whyrec.feedback import OfferForm
from whyrec.runtime import encoder

EVENTS = baskets("ann:mug bob:lamp cy:spade")
TITLES = {"mug": "Mug", "cup": "Cup", "lamp": "Lamp", "torch": "Torch", "spade": "Spade", "rake": "Rake", "x": None}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_text_model(tmp_path_factory.mktemp("text"), ["mug cup beaker", "lamp torch", "spade rake"])


def fitted(folder, items=None):
    items = table("item title", *TITLES.items()) if items is None else items
    return whyrec.fit(events=EVENTS, items=items, sources=["meaning"], blend="equal", text_model=folder)


@pytest.fixture(scope="module")
def model(folder):
    return fitted(folder)


def test_an_unsold_item_is_offered_for_its_meaning_though_no_word_is_shared(model):
    (pick,) = model.recommend(user="ann")
    assert (pick.item, pick.reasons[0].refs) == ("cup", ("mug",))
    assert pick.reason == "You chose Mug, and this is similar to it"


def test_a_link_is_the_cubed_cosine_about_the_catalogue_s_centre(model):
    # About the centre (1, 1, 1) / 3, a mug is (2, -1, -1) / √6, and this lies along (own, own, -1/3).
    grown = model.with_feedback([OfferForm(item="both", title="Mug lamp")]).engine
    links, place = grown.sources["meaning"].links, grown.corpus.items.place
    cosine = (2 * (own := 0.5**0.5 - 1 / 3) - own + 1 / 3) / (6 * (2 * own**2 + 1 / 9)) ** 0.5
    assert links[place("mug"), place("both")] == links[place("both"), place("mug")] == approx(cosine**3, abs=1e-3)
    assert links[place("mug"), place("cup")] == approx(1, abs=2e-3)
    assert not links[place("mug"), place("rake")] and not links[[place("x")]].sum()


def test_a_text_model_with_nothing_to_read_is_said_to_be_unused(folder, model):
    unused = "The text model is not used: no item or deal has a text."
    assert unused in whyrec.fit(events=EVENTS, text_model=folder).report.notes
    assert unused not in model.report.notes


def test_descriptions_are_read_too(folder):
    rows = [
        (item, f"Model {at}", f"A fine {title} for all of the family")
        for at, (item, title) in enumerate(TITLES.items())
    ]
    assert fitted(folder, table("item title description", *rows)).recommend(user="bob").items[0] == "torch"


def test_an_offer_form_is_read_at_once(model):
    later = model.with_feedback([OfferForm(item="a new one", title="Beaker"), OfferForm(item="cup", title="Torch")])
    assert later.recommend(user="ann").items == ["a new one"]
    assert later.recommend(user="bob").items == ["cup", "torch"]


def test_known_items_need_no_text_model(folder, tmp_path, caplog):
    fitted(shutil.copytree(folder, tmp_path / "text").as_posix()).save(tmp_path / "shop.whyrec")
    shutil.rmtree(tmp_path / "text")
    encoder._encoder.cache_clear()
    model = whyrec.load(tmp_path / "shop.whyrec")
    assert model.recommend(user="ann").items == ["cup"]
    assert model.with_feedback([OfferForm(item="new", title="Beaker")]).recommend(user="ann").items == ["cup"]
    assert "offer forms were not read" in caplog.text


def test_without_a_text_model_it_is_not_fitted(shop, shop_tables):
    assert "--text-model" in shop.engine.unfitted["meaning"]
    with pytest.raises(whyrec.DataError, match="needs a model named with --text-model"):
        whyrec.fit(**shop_tables, sources=["meaning"])
