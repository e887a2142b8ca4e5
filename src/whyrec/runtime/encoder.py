"""The meaning of texts as vectors, from an ONNX sentence model that the user names by hub id or folder."""

from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from whyrec.errors import ConfigError
from whyrec.runtime.arrays import Floats
from whyrec.runtime.parallel import run_all

EXAMPLE = "Xenova/all-MiniLM-L6-v2"
TOKENIZER, NETWORK = "tokenizer.json", "onnx/model.onnx"
MOST_TOKENS = 128  # what such models are trained on; the rest of a text is not read
TOKENS_AT_ONCE = 1024


def obtain(model: str) -> str:
    """The name that a fit keeps for a model, once it has worked. Only this step may download."""
    if Path(model).expanduser().is_dir():
        model = str(Path(model).expanduser().resolve())
    _files(model, download=True)
    meanings(model, ["a trial"])
    return model


def meanings(model: str, texts: Sequence[str]) -> Floats:
    """Texts × dimensions. A row has length 1, or is 0 for a blank text, and does not depend on the other texts."""
    return _meanings(model, tuple(texts))


@lru_cache(4)  # a fit asks for the same texts with the earlier data, and again with all of it
def _meanings(model: str, texts: tuple[str, ...]) -> Floats:
    places = {text: at for at, text in enumerate(dict.fromkeys(("", *texts)))}
    vectors = _encoder(model).vectors(list(places))[[places[text] for text in texts]]
    vectors.flags.writeable = False
    return vectors


class _Encoder:
    """The mean of a text's token vectors."""

    def __init__(self, tokenizer: Path, network: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # batches share out the cores, and a session without threads survives a fork
        options.log_severity_level = 4  # its errors are raised as well
        self._session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
        self._tokenizer, self._truncation = Tokenizer.from_file(str(tokenizer)).compile(), Truncation(MOST_TOKENS)
        self._dimensions = self._run([self._tokens("a")]).shape[1]

    def vectors(self, texts: list[str]) -> Floats:
        tokens, by_length = list(map(self._tokens, texts)), dict[int, list[int]]()
        for at, text in enumerate(texts):
            if text.strip() and tokens[at]:
                by_length.setdefault(len(tokens[at]), []).append(at)
        # Texts of one length need no padding, which would cost time and change the last digits.
        batches = [
            alike[start : start + TOKENS_AT_ONCE // length]
            for length, alike in by_length.items()
            for start in range(0, len(alike), TOKENS_AT_ONCE // length)
        ]
        vectors = np.zeros((len(texts), self._dimensions), np.float32)
        found = run_all(lambda batch: self._run([tokens[at] for at in batch]), batches)
        for batch, own in zip(batches, found, strict=True):
            vectors[batch] = own
        return vectors

    def _tokens(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids

    def _run(self, tokens: list[list[int]]) -> Floats:
        ids = np.array(tokens, np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        by_token = self._session.run(None, {one.name: given[one.name] for one in self._session.get_inputs()})[0]
        sums = np.einsum("btd->bd", by_token)
        unit: Floats = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-12)
        return unit


@lru_cache(2)
def _encoder(model: str) -> _Encoder:
    files = _files(model, download=False)
    try:
        return _Encoder(*files)
    except Exception as error:  # the two libraries raise classes of their own, with no common base
        raise ConfigError(
            f"The text model {model} cannot be run: {error!s:.200}. Name a sentence model, such as {EXAMPLE}."
        ) from None


def _files(model: str, download: bool) -> tuple[Path, Path]:
    """The tokenizer and the network."""
    if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        raise ConfigError(f"The text model {model} needs more packages. Install them with: pip install 'whyrec[text]'")
    if (folder := Path(model)).exists():
        networks = [path for path in (folder / NETWORK, folder / "model.onnx") if path.is_file()]
        if not (networks and (folder / TOKENIZER).is_file()):
            raise ConfigError(f"{model} is no text model. Put {TOKENIZER} and model.onnx or {NETWORK} in it.")
        return folder / TOKENIZER, networks[0]
    return _from_hub(model, TOKENIZER, download), _from_hub(model, NETWORK, download)


def _from_hub(model: str, file: str, download: bool) -> Path:
    """A copy that is here already is used as it is, so that texts are read as they were when fitting."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        if isinstance(cached := try_to_load_from_cache(model, file), str):
            return Path(cached)
        if download:
            return Path(hf_hub_download(model, file))
    except ValueError:
        raise ConfigError(f"There is no folder {model}. Give a text model's folder, or an id like {EXAMPLE}.") from None
    except Exception as error:  # the hub's errors, and those of its HTTP client
        raise ConfigError(
            f"The text model {model} is no folder, and the hub did not give its {file} ({type(error).__name__}). "
            f"Check the name and the connection; {EXAMPLE} is one that works."
        ) from None
    raise ConfigError(f"The text model {model} is not on this machine. Run: hf download {model} {TOKENIZER} {NETWORK}")
