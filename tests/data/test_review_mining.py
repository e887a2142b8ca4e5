"""Features and verdicts from sentences written for these tests."""

import polars as pl
import pytest

from whyrec.data.reviews import review_mining
from whyrec.data.reviews.review_mining import mine, of_features


@pytest.mark.parametrize(
    ("text", "verdicts"),
    [
        ("The battery life is excellent.", {"battery life": 1}),
        ("The handle isn’t good.", {"handle": -1}),
        ("The zipper is not bad.", {"zipper": 1}),
        ("Great screen but terrible speakers", {"screen": 1, "speakers": -1}),
        ("The lid is too small. The finish is lovely!", {"lid": -1, "finish": 1}),
        ("The packaging could be better.", {"packaging": -1}),
        ("The packaging could not be better.", {"packaging": 1}),
        ("No problems with the hinge.", {"hinge": 1}),
        ("The box has a lid.<br>Wonderful thing", {"box": 0, "lid": 0}),
    ],
)
def test_verdicts(text, verdicts):
    assert dict(mine(pl.Series([text])).select("name", "polarity").rows()) == verdicts


def test_the_item_its_brand_and_the_owner_s_things_are_not_features():
    texts = [
        "This kettle has a great lid.",
        "A good kettle, and the lids are sturdy.",
        "It suits my kitchen. A lovely Boilo for the morning.",
    ]
    assert of_features(mine(pl.Series(texts)))["feature"].to_list() == ["lid", "lid"]


def test_a_text_is_read_alike_in_any_company(monkeypatch):
    texts = pl.Series(["I do not", "love the lid", "the", "finish is great", "", "too", "big handle", "lid " * 500])
    together = mine(texts)
    monkeypatch.setattr(review_mining, "TEXTS_AT_ONCE", 1)
    assert mine(texts).equals(together)
