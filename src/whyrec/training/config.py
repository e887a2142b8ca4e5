"""Everything that `whyrec.toml` can say."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from whyrec.corpus.signals import SignalSettings
from whyrec.corpus.words import Words
from whyrec.data.config import DataConfig
from whyrec.errors import ConfigError
from whyrec.experiment import Experiment
from whyrec.neural.dae_settings import DaeSettings
from whyrec.options import Texts, parse
from whyrec.query import Weight
from whyrec.rules import Rule
from whyrec.sources.remote_settings import HttpSettings

FILE_NAME = "whyrec.toml"


class Config(DataConfig):
    """The keys of `whyrec.toml`, which is read from the data's folder or from `--config`. Unknown keys are errors.

    In Python each top-level key is a keyword of `fit`, and replaces that whole key of the file. A changed key takes
    effect at the next fit.
    """

    sources: Texts | None = Field(
        None,
        description='The sources to fit. `default` stands for the usual ones, so `["default", "walks"]` adds one. '
        "Naming one that the data cannot feed is an error.",
    )
    holdout: Literal["time", "tail"] | None = Field(
        None,
        description="What weights are learned on. `time` is the latest 12% of events, and `tail` the last fifth of "
        "each user's items. By default `time`, unless that leaves under 30 users.",
    )
    chance_days: int | None = Field(
        None,
        ge=1,
        description="The period of a chance of purchase; by default as long as the holdout. It may be up to half of "
        "the time that the events cover. Without reorders, a `tail` holdout gives chances only with it.",
    )
    blend: Literal["learned", "equal"] = Field(
        "learned", description="With `equal`, a score is the mean of each source's score over its best."
    )
    same_ids: bool | None = Field(
        None,
        description="Whether a user and an item with one id are one company, which is never offered itself. By "
        "default they are if the id is a name; or a code in data with deals or connections, unless some "
        "code deals with itself or most have other titles on the two sides.",
    )
    text_model: str | None = Field(
        None,
        min_length=1,
        description="An ONNX sentence model, by hub id or folder, that reads what texts mean. It needs the extra "
        "`text`. A folder holds `tokenizer.json`, and `model.onnx` or `onnx/model.onnx`.",
    )
    settings: dict[str, dict[str, Any]] = Field({}, description="By source, settings that `fit` must not choose.")
    weights: dict[str, Weight] = Field({}, description="By source, a standing factor on its learned weight.")
    remotes: dict[str, HttpSettings] = Field({}, description="By name, recommenders to ask over HTTP.")
    dae: str | None = Field(
        None, description="Train DAE models: against `blend` or a source, or `joint` with a network."
    )
    dae_settings: DaeSettings = Field(DaeSettings(), description="The settings of the DAE models.")
    rules: tuple[Rule, ...] = Field((), description="Rules for every request.")
    signals: SignalSettings = Field(SignalSettings(), description="What kinds of event and ratings mean.")
    experiment: Experiment | None = Field(None, description="Variants for `whyrec serve --config` to compare.")
    words: Words = Field(Words(), description="The nouns and the verb that reasons use.")


def locate(data: Path | None, config: Path | None) -> tuple[Path | None, Path | None]:
    """Where the tables are, and which config goes with them."""
    if data and data.suffix.lower() == ".toml":
        if config:
            raise ConfigError(f"Both {data} and {config} are configs. Give one of them.")
        return data.parent, data
    if data and not config and (beside := (data if data.is_dir() else data.parent) / FILE_NAME).is_file():
        return data, beside
    return data, config


def stated_in(path: Path | None) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {}
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise ConfigError(f"{path} is not TOML in UTF-8: {error}. Mend it and try again.") from None


def load_config(path: Path | None, overrides: Mapping[str, object]) -> Config:
    stated = stated_in(path)
    if path:
        parse(Config, stated, ConfigError, f"In {path}: ")
    return parse(Config, stated | dict(overrides), ConfigError)
