"""From files or frames to a Model."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from whyrec.data.dataset import Dataset
from whyrec.data.read import read
from whyrec.data.schema import TABLES
from whyrec.errors import ConfigError, DataError
from whyrec.feedback import Feedback, LogPlace, as_records
from whyrec.live.folding import fold_in
from whyrec.model.model import Model
from whyrec.options import parse
from whyrec.ranking.carried import Carried
from whyrec.ranking.overlay import Overlay
from whyrec.runtime.progress import Progress, silent
from whyrec.training.config import Config, load_config, locate
from whyrec.training.fitting import fit_material, material_of

Location = str | PathLike[str]


def fit(
    data: Location | None = None,
    *,
    config: Location | Mapping[str, Any] | None = None,
    feedback: Iterable[Feedback | Mapping[str, object]] = (),
    folded: LogPlace | None = None,
    progress: Progress = silent,
    **given: Any,
) -> Model:
    """Learn from a folder of tables, one events file or a `whyrec.toml`; or from frames.

    A keyword named like a table (`events=frame`) supplies that table. Any other keyword is a setting of
    `whyrec.toml` (`sources=["popular"]`), and overrides the file's.

    `feedback` is the whole log, oldest first. `folded` says where it ends, and becomes `Model.folded`.
    """
    progress("Reading", 0, 1)
    records, (dataset, settings) = as_records(feedback), prepare(data, config, given)
    dataset, carried = fold_in(dataset, records, settings) if records else (dataset, Carried())
    if folded is not None:
        carried = replace(carried, **parse(LogPlace, folded, ConfigError, "In folded: ").model_dump())
    material = material_of(dataset, settings, progress)
    del dataset
    engine, report = fit_material(material, settings, progress)
    return Model(engine, replace(report, carried=carried)).with_overlay(Overlay())


def prepare(
    data: Location | None, config: Location | Mapping[str, Any] | None, given: Mapping[str, Any]
) -> tuple[Dataset, Config]:
    folder, settings, frames = gather(data, config, given)
    return read(folder, settings, frames), settings


def gather(
    data: Location | None, config: Location | Mapping[str, Any] | None, given: Mapping[str, Any]
) -> tuple[Path | None, Config, dict[str, object]]:
    """Where the tables are, the settings, and the tables that were given as frames."""
    if data is not None and not isinstance(data, str | PathLike):
        raise DataError("The first argument is a path. Give a frame by its table's name, as in events=frame.")
    given = {name: value for name, value in given.items() if value is not None}
    frames = {name: value for name, value in given.items() if name in TABLES}
    overrides = {name: value for name, value in given.items() if name not in TABLES}
    if isinstance(config, Mapping):
        overrides = {**config, **overrides}
        config = None
    elif config is not None and not isinstance(config, str | PathLike):
        raise ConfigError("`config` is a path or a dict of settings.")
    folder, file = locate(None if data is None else Path(data), None if config is None else Path(config))
    return folder, load_config(file, overrides), frames
