"""Record where a fit's data came from, so that a refresh can read it again. No password is recorded."""

import json
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whyrec.data.dataset import Dataset
from whyrec.data.schema import TABLES
from whyrec.ranking.carried import Carried
from whyrec.runtime.contents import fingerprint
from whyrec.training.config import Config
from whyrec.training.report import Origin

FROM_FRAMES = "it was fitted from frames or arrays"
HAD_PASSWORD = "its database's URL holds a password, which belongs in whyrec.toml or in `url_env`"
NO_FOLDER = "it was fitted without a data folder"


def origin_of(data: Path | None, file: Path | None, config: Config, given: Collection[str], has_frames: bool) -> Origin:
    """`given` names the settings that did not come from the config `file`."""
    overrides: dict[str, Any] = config.model_dump(mode="json", include=set(given), exclude_unset=True)
    if "rules" in overrides:  # a rule's kind is seldom among the fields that were set
        overrides["rules"] = [rule.model_dump(mode="json") for rule in config.rules]
    if "text_model" in overrides and config.text_model and Path(config.text_model).is_dir():
        overrides["text_model"] = str(Path(config.text_model).absolute())
    lack = NO_FOLDER if data is None and any(config.section(table).file for table in TABLES) else ""
    for table in overrides.keys() & TABLES.keys():
        if url := config.section(table).url:
            from whyrec.data.formats.sql import holds_secret  # SQLAlchemy is slow to import

            overrides[table]["url"] = url.get_secret_value()
            if holds_secret(url.get_secret_value()):
                del overrides[table]
                lack = HAD_PASSWORD
    # Links are not followed: `latest` may lead to another folder next week.
    folder, settings = (str(path.absolute()) if path else "" for path in (data, file))
    return Origin(folder, settings, json.dumps(overrides, sort_keys=True), FROM_FRAMES if has_frames else lack)


def with_export(origin: Origin, dataset: Dataset, config: Config) -> Origin:
    tables = [_digest(getattr(dataset, name)) for name in (*TABLES, "open_deals", "receipts")]
    stated = config.model_dump(mode="json", exclude_defaults=True, exclude={"experiment"})
    return replace(origin, export=fingerprint((origin, tables, stated, sorted(dataset.aliases.items()))) or "")


def with_folded(origin: Origin, dataset: Dataset, carried: Carried) -> Origin:
    tables = [_digest(table) for table in (dataset.feedback, dataset.users, dataset.items)]
    return replace(origin, feedback=fingerprint((tables, carried)) or "")


def _digest(table: pl.DataFrame) -> tuple[list[str], int]:
    """The same in any order of rows and columns."""
    columns = sorted(table.columns)
    return columns, int(table.select(columns).hash_rows().to_numpy().sum(dtype=np.uint64)) if table.height else 0
