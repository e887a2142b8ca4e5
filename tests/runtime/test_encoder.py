import huggingface_hub
import numpy as np
import pytest

import whyrec
from tests.text_model import write_text_model
from whyrec.runtime import encoder
from whyrec.runtime.encoder import meanings, obtain


@pytest.fixture
def folder(tmp_path):
    return write_text_model(tmp_path / "model", ["mug cup", "lamp lantern"])


@pytest.fixture
def hub(monkeypatch):
    """It has nothing, and lists what it was asked for."""
    asked = []

    def download(model, file):
        asked.append(model)
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return asked


def test_a_text_is_the_mean_of_its_tokens_at_length_one(folder):
    vectors = meanings(folder, ["Mug", "cup cup cup lamp lamp lamp lamp", " ", "lantern", "Mug", "other"])
    assert np.allclose(vectors, [[1, 0], [0.6, 0.8], [0, 0], [0, 1], [1, 0], [0, 0]])
    assert meanings(folder, []).shape == (0, 2)


def test_only_the_start_of_a_long_text_is_read(folder):
    assert np.allclose(meanings(folder, ["mug " * encoder.MOST_TOKENS + "lamp " * 5000]), [[1, 0]])


def test_a_fit_keeps_the_folders_whole_path(folder, shop_tables, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    whyrec.fit(**shop_tables, sources=["popular"], text_model="model").save("shop.whyrec")
    assert whyrec.load("shop.whyrec").engine.corpus.text_model == folder


def test_only_a_fit_downloads(hub):
    with pytest.raises(whyrec.ConfigError, match=r"not on this machine\. Run: hf download nobody/nothing"):
        meanings("nobody/nothing", ["mug"])
    assert not hub
    with pytest.raises(whyrec.ConfigError, match="the hub did not give its tokenizer"):
        obtain("nobody/nothing")
    assert hub == ["nobody/nothing"]


def test_a_missing_folder_is_not_looked_for_on_the_hub(hub, tmp_path):
    with pytest.raises(whyrec.ConfigError, match="There is no folder"):
        obtain(str(tmp_path / "absent"))
    assert not hub


def test_a_folder_that_is_no_model_is_named(folder, tmp_path):
    with pytest.raises(whyrec.ConfigError, match=r"is no text model\. Put tokenizer"):
        obtain(str(tmp_path))
    (tmp_path / "model/model.onnx").write_text("cut short")
    with pytest.raises(whyrec.ConfigError, match="cannot be run"):
        obtain(folder)


def test_the_missing_extra_is_named(folder, monkeypatch):
    monkeypatch.setattr(encoder, "find_spec", lambda name: None)
    with pytest.raises(whyrec.ConfigError, match=r"whyrec\[text\]"):
        obtain(folder)
