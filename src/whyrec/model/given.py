"""What `fit` takes in place of a path: a frame, a sparse matrix, and a model of the user's own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import polars as pl
from scipy.sparse import issparse

from whyrec.corpus.own_model import OwnModel
from whyrec.data.config import TableConfig
from whyrec.data.dataset import Dataset
from whyrec.data.formats.frames import as_polars, read_frame
from whyrec.data.formats.matrices import VALUE, ids_of, matrix_tables
from whyrec.data.infer.profile import profile
from whyrec.data.infer.tables import holds_deals
from whyrec.data.schema import TABLES
from whyrec.data.values.cells import to_ids
from whyrec.errors import ConfigError, DataError
from whyrec.sources.own_factors import OwnFactors
from whyrec.training.config import Config
from whyrec.training.fitting import DEFAULT

NOT_SETTINGS = ("user_ids", "item_ids", "factors")
_STOOD_IN = (
    "The factors may have seen the held-out data, so whyrec's own ALS stood in for them while the weights, hit rates "
    "and chances were learned. To have your model judged itself, give `factors` a function that trains it."
)
_OF_DEALS = set(TABLES["deals"].roles) - set(TABLES["events"].roles)


def with_data(data: object, config: Config, given: Mapping[str, Any]) -> tuple[Config, dict[str, object]]:
    """The config, and the frames by table. `data` is the first argument of `fit`, or None if that is a path."""
    frames = {name: value for name, value in given.items() if name in TABLES}
    if "factors" in given and config.sources and not {DEFAULT, OwnFactors.name} & set(config.sources):
        config = config.model_copy(update={"sources": (*config.sources, OwnFactors.name)})
    if data is None and issparse(frames.get("events")):
        data = frames.pop("events")
    if not issparse(data) and "user_ids" in given:
        raise ConfigError("`user_ids` names the rows of a sparse matrix, and the data is none. Leave it out.")
    if not issparse(data) and "item_ids" in given and not _is_trained(given):
        raise ConfigError("`item_ids` names the columns of a sparse matrix, or trained factors' rows. Leave it out.")
    if data is None:
        return config, frames
    if issparse(data):
        ids = (ids_of(given[name], name) if name in given else None for name in ("user_ids", "item_ids"))
        main, tables = "events", dict[str, object](matrix_tables(data, *ids))
        config = _for_matrix(config, VALUE in as_polars(tables["events"], main).columns)
    else:
        if not (isinstance(data, pl.LazyFrame) or hasattr(data, "columns") or hasattr(data, "schema")):
            raise DataError(
                f"The data is of type {type(data).__name__}. Give a path, a pandas, Polars or Arrow frame, or a SciPy "
                "sparse matrix. Several tables go by name, as in events=frame."
            )
        frame = as_polars(data, "given")
        main = "deals" if _is_of_deals(frame, config) else "events"
        tables = {main: frame}
    if main in frames:
        raise DataError(f"The first argument holds the {main}, and so does `{main}=`. Give each table by its name.")
    return config, tables | frames


def _is_of_deals(frame: object, config: Config) -> bool:
    """As for a lone file: what the config says, or else what the columns are."""
    if config.columns.keys() & _OF_DEALS or (config.deals.model_fields_set and not config.events.model_fields_set):
        return True
    return not config.events.model_fields_set and holds_deals(profile(read_frame(frame, "given", TableConfig())))


def _for_matrix(config: Config, has_values: bool) -> Config:
    """Every row is somebody, even one numbered 0. A value is a count or a confidence, unless `columns` says else."""
    columns = {"user": "user", "item": "item"}
    if has_values and (VALUE,) not in (*config.columns.values(), *config.events.columns.values()):
        columns["strength"] = VALUE
    return config.model_copy(update={"events": config.events.updated({"columns": columns, "no_user": ()})})


def _is_trained(given: Mapping[str, Any]) -> bool:
    return given.get("factors") is not None and not callable(given["factors"])


def numbered_in(data: Any, given: Mapping[str, Any]) -> dict[str, int]:
    """How many users and items a matrix has, of those that go by their position."""
    matrix = given.get("events") if data is None else data
    sizes = zip(("user", "item"), cast(Any, matrix).shape, strict=True) if issparse(matrix) else ()
    return {noun: size for noun, size in sizes if f"{noun}_ids" not in given}


def check_numbering(dataset: Dataset, numbered: Mapping[str, int]) -> None:
    """A table with ids of its own would join the positions that look like them, and describe the wrong rows."""
    for noun, size in numbered.items():
        positions = pl.int_range(size, eager=True).cast(pl.String).implode()
        for name in ("users", "items", "links", "tags", "opinions"):
            ids = getattr(dataset, name).get_column(noun, default=pl.Series(dtype=pl.String)).drop_nulls()
            if len(others := ids.filter(~ids.is_in(positions))):
                raise DataError(
                    f"The matrix's {noun}s are numbered from 0 to {size - 1}, but the {name} table has {noun} "
                    f"{others[0]!r}. Give `{noun}_ids`, in the order of the matrix."
                )


def own_model_in(data: Any, given: Mapping[str, Any]) -> OwnModel | None:
    if given.get("factors") is None:
        return None
    ids = range(size) if (size := numbered_in(data, given).get("item")) else given.get("item_ids")
    return OwnModel.of(given["factors"], None if ids is None else to_ids(ids_of(ids, "item_ids")).to_list())


def with_own_model(dataset: Dataset, own: OwnModel | None) -> Dataset:
    """Factors for other ids than the data's would be silent, so say how many of them fit."""
    if own is None or own.trained is None:
        return replace(dataset, own_model=own)
    spellings, taken = dataset.spellings("item"), set(dataset.events["item"].unique())
    lacking = taken - {spellings.get(id_, id_) for id_ in own.ids}
    if taken and lacking == taken:
        raise DataError(
            f"None of the `item_ids`, such as {own.ids[0]!r}, is an item of the events, such as {min(taken)!r}. "
            "Give the ids as the data has them, in the order of the factors' rows."
        )
    note = f"{len(lacking):,} of the {len(taken):,} items with events have no factors. Other sources speak for them."
    notes = [*dataset.reading.notes, *[note] * bool(lacking), _STOOD_IN]
    return replace(dataset, own_model=own, reading=replace(dataset.reading, notes=notes))
