"""From files or frames to a Model."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.own_model import OwnModel
from whyrec.data.dataset import Dataset
from whyrec.data.read import read
from whyrec.data.schema import TABLES
from whyrec.errors import ConfigError
from whyrec.feedback import Feedback, LogPlace, as_records
from whyrec.live.folding import fold_in
from whyrec.model.given import NOT_SETTINGS, check_numbering, numbered_in, own_model_in, with_data, with_own_model
from whyrec.model.keywords import Data, FitFields
from whyrec.model.model import Model
from whyrec.model.origin import origin_of, with_export, with_folded
from whyrec.options import parse
from whyrec.ranking.carried import Carried
from whyrec.ranking.overlay import Overlay
from whyrec.runtime.progress import Progress, shows_progress, silent
from whyrec.training.config import Config, load_config, locate
from whyrec.training.fitting import Material, fit_material, material_of
from whyrec.training.report import Origin
from whyrec.training.stored_plan import StoredPlan

Location = str | PathLike[str]


@shows_progress
def fit(
    data: Data | None = None,
    *,
    config: Location | Mapping[str, Any] | None = None,
    feedback: Iterable[Feedback | Mapping[str, object]] = (),
    folded: LogPlace | None = None,
    progress: Progress = silent,
    **given: Unpack[FitFields],
) -> Model:
    """Learn from a folder of tables, one events file or a `whyrec.toml`; or from a frame or a sparse matrix.

    A pandas, Polars or Arrow frame holds the events or the deals; `columns={"user": "customer"}` settles any doubt.
    A SciPy matrix is users × items, which `user_ids` and `item_ids` may name.

    A keyword named like a table (`events=frame`) supplies that table. Any other keyword is a setting of
    `whyrec.toml` (`sources=["popular"]`), and overrides the file's.

    `factors` adds a model of your own as the source `own_factors`. Best is a function from a matrix of users × items
    to a model of implicit or LightFM, or to an array of item factors: then its weight is learned on held-out data.
    A model or an array that is trained already needs `item_ids`, and gets the weight that whyrec's own ALS earns.

    `feedback` is the whole log, oldest first. `folded` says where it ends, and becomes `Model.folded`.
    """
    return intake(inputs_of(data, config, given), feedback, folded, progress).fitted(progress)


@dataclass(frozen=True)
class Inputs:
    """What a fit was given. Nothing is read yet but the config."""

    folder: Path | None  # or the one file of events
    file: Path | None  # of the config
    config: Config
    overrides: Collection[str]  # the settings that did not come from that file
    frames: Mapping[str, object] = field(default_factory=dict)  # by table
    own_model: OwnModel | None = None
    numbered: Mapping[str, int] = field(default_factory=dict)  # see `numbered_in`

    def dataset(self) -> Dataset:
        dataset = read(self.folder, self.config, self.frames)
        check_numbering(dataset, self.numbered)
        return with_own_model(dataset, self.own_model)


@dataclass(frozen=True)
class Intake:
    """The data and its feedback, read and indexed: the quick part of a fit."""

    material: Material
    config: Config
    carried: Carried
    origin: Origin

    def fitted(
        self, progress: Progress, stored: StoredPlan | None = None, check: Callable[[Corpus], None] | None = None
    ) -> Model:
        engine, report = fit_material(self.material, self.config, progress, stored=stored, check=check)
        return Model(engine, replace(report, carried=self.carried, origin=self.origin)).with_overlay(Overlay())


def intake(
    inputs: Inputs, feedback: Iterable[Feedback | Mapping[str, object]], folded: LogPlace | None, progress: Progress
) -> Intake:
    progress("Reading", 0, 1)
    records, dataset, settings = as_records(feedback), inputs.dataset(), inputs.config
    origin = origin_of(inputs.folder, inputs.file, settings, inputs.overrides, bool(inputs.frames or inputs.own_model))
    origin = with_export(origin, dataset, settings)
    dataset, carried = fold_in(dataset, records, settings) if records else (dataset, Carried())
    origin = with_folded(origin, dataset, carried)
    if folded is not None:
        carried = replace(carried, **parse(LogPlace, folded, ConfigError, "In folded: ").model_dump())
    return Intake(material_of(dataset, settings, progress), settings, carried, origin)


def prepare(
    data: Data | None, config: Location | Mapping[str, Any] | None, given: Mapping[str, Any]
) -> tuple[Dataset, Config]:
    inputs = inputs_of(data, config, given)
    return inputs.dataset(), inputs.config


def gather(
    data: Data | None, config: Location | Mapping[str, Any] | None, given: Mapping[str, Any]
) -> tuple[Path | None, Config, Mapping[str, object]]:
    """Where the tables are, the settings, and the tables that were given as frames."""
    inputs = inputs_of(data, config, given)
    return inputs.folder, inputs.config, inputs.frames


def inputs_of(data: Data | None, config: Location | Mapping[str, Any] | None, given: Mapping[str, Any]) -> Inputs:
    path = Path(data) if isinstance(data, str | PathLike) else None
    given = {name: value for name, value in given.items() if value is not None}
    overrides = {name: value for name, value in given.items() if name not in (*TABLES, *NOT_SETTINGS)}
    if isinstance(config, Mapping):
        overrides = {**config, **overrides}
        config = None
    elif config is not None and not isinstance(config, str | PathLike):
        raise ConfigError("`config` is a path or a dict of settings.")
    folder, file = locate(path, None if config is None else Path(config))
    settings, frames = with_data(None if path else data, load_config(file, overrides), given)
    return Inputs(folder, file, settings, overrides, frames, own_model_in(data, given), numbered_in(data, given))
