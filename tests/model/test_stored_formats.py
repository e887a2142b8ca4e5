"""A model file of any released format opens whole, and answers as it did."""

import json

import pytest

import whyrec
from tests.helpers import assert_sound
from tests.model.stored_formats import FOLDER, REQUESTS, answers
from whyrec.storage.archive import FORMAT


@pytest.mark.parametrize("name", REQUESTS)
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_model_answers_as_it_did(version, name):
    model = whyrec.load(FOLDER / f"{version}-{name}.whyrec")
    kept = json.loads((FOLDER / f"{version}-{name}.json").read_text())
    assert (len(model.users), len(model.items), model.weights) == (kept["users"], kept["items"], kept["weights"])
    for now, then in zip(answers(model, kept["requests"]), kept["answers"], strict=True):
        assert then
        assert now == pytest.approx(then, abs=1e-3)
    for source in model.engine.sources:
        assert_sound(model.recommend(**kept["requests"][-1], weights={source: 2}, explain="detailed"))
