"""A model file of any released format opens whole, and answers as it did."""

import json
from dataclasses import make_dataclass

import pytest
from safetensors.numpy import load_file

import whyrec
from tests.helpers import assert_sound
from tests.model.stored_formats import FOLDER, REQUESTS, answers
from whyrec.feedback import Erasure
from whyrec.storage import archive, v1
from whyrec.storage.layouts import LAYOUTS, TAGS, Layout

RELEASED = sorted({path.name.partition("-")[0] for path in FOLDER.glob("*.whyrec")})


@pytest.mark.parametrize("name", REQUESTS)
@pytest.mark.parametrize("version", RELEASED)
def test_a_stored_model_answers_as_it_did(version, name):
    model = whyrec.load(FOLDER / f"{version}-{name}.whyrec")
    kept = json.loads((FOLDER / f"{version}-{name}.json").read_text())
    assert (len(model.users), len(model.items), model.weights) == (kept["users"], kept["items"], kept["weights"])
    for now, then in zip(answers(model, kept["requests"]), kept["answers"], strict=True):
        assert then
        assert now == pytest.approx(then, abs=1e-3)
    for source in model.engine.sources:
        assert_sound(model.recommend(**kept["requests"][-1], weights={source: 2}, explain="detailed"))


def first_format(name):
    arrays = load_file(FOLDER / f"1-{name}.whyrec")
    return json.loads(arrays.pop("manifest").tobytes()), arrays


def load_as_first_format(manifest, arrays, path, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(archive, "FORMAT", 1)
        archive.write_archive(path, manifest, arrays)
    return whyrec.load(path)


@pytest.mark.parametrize("name", REQUESTS)
def test_an_old_model_saved_again_is_the_same_model(name, tmp_path):
    old = whyrec.load(FOLDER / f"1-{name}.whyrec")
    old.save(tmp_path / "new.whyrec")
    new = whyrec.load(tmp_path / "new.whyrec")
    assert (new.report, new.settings, new.weights) == (old.report, old.settings, old.weights)
    for request in json.loads((FOLDER / f"1-{name}.json").read_text())["requests"]:
        assert new.recommend(**request, explain="detailed") == old.recommend(**request, explain="detailed")


def test_converting_changes_neither_its_input_nor_the_arrays():
    manifest, _ = first_format("wholesale")
    assert v1.upgraded(manifest) != manifest == first_format("wholesale")[0]
    assert not whyrec.load(FOLDER / "1-wholesale.whyrec").engine.corpus.histories.item.flags.writeable  # so mapped


def test_an_early_file_without_chances_or_remotes_opens(tmp_path, monkeypatch):
    manifest, arrays = first_format("wholesale")
    for key in ("summaries", "remotes", "chances", "customers"):
        manifest.pop(key, None)
    del manifest["report"]["fields"]["carried"]
    early = load_as_first_format(manifest, arrays, tmp_path / "early.whyrec", monkeypatch).recommend(user="0001")
    assert early.items == whyrec.load(FOLDER / "1-wholesale.whyrec").recommend(user="0001").items
    assert early[0].chance is None


def test_someone_erased_in_an_old_file_stays_erased(tmp_path, monkeypatch):
    manifest, arrays = first_format("wholesale")
    carried = manifest["report"]["fields"]["carried"]["fields"]
    carried["digests"] = {"map": {"pepper": [Erasure.hashed("gone", "pepper").digest]}}
    load_as_first_format(manifest, arrays, tmp_path / "old.whyrec", monkeypatch).save(tmp_path / "new.whyrec")
    events = [{"type": "event", "user": user, "item": "W-108"} for user in ("gone", "come")]
    model = whyrec.load(tmp_path / "new.whyrec").with_feedback(events)
    assert model.recommend(user="come").items == model.recommend(history=["W-108"]).items
    with pytest.raises(whyrec.QueryError):
        model.recommend(user="gone")


def test_another_packages_fields_are_kept_even_if_they_look_like_ours():
    manifest, _ = first_format("wholesale")
    learned = {"takers": {"array": "sources/theirs/takers"}, "notes": {"map": {"record": "Corpus", "fields": 3}}}
    manifest["sources"]["theirs"] = {"settings": {"record": "Roster", "fields": {}}, "learned": learned}
    assert v1.upgraded(manifest)["sources"]["theirs"] == manifest["sources"]["theirs"]


def test_renaming_a_class_and_its_fields_changes_no_file(bestsellers, tmp_path, monkeypatch):
    bestsellers.save(tmp_path / "before.whyrec")
    reading = make_dataclass("Renamed", [f"my_{name}" for name in LAYOUTS["reading"].names])
    names = {name: f"my_{name}" for name in LAYOUTS["reading"].names}
    monkeypatch.setitem(LAYOUTS, "reading", Layout(reading, "", **names))
    monkeypatch.setitem(TAGS, reading, "reading")
    model = whyrec.load(tmp_path / "before.whyrec")
    assert model.report.reading.my_tables == bestsellers.report.reading.tables
    model.save(tmp_path / "after.whyrec")
    assert (tmp_path / "after.whyrec").read_bytes() == (tmp_path / "before.whyrec").read_bytes()


def test_a_field_cannot_be_left_out_of_its_layout_by_oversight():
    with pytest.raises(TypeError, match="added"):
        Layout(make_dataclass("Grown", ["first", "added"]), "first")
