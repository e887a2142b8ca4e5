"""The training part of a split, for another system to learn from, and the questions for it to answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from whyrec.data.indexing import index
from whyrec.data.schema import TABLES
from whyrec.errors import DataError
from whyrec.evaluation.evaluate import read_split
from whyrec.evaluation.questions import asker_column, sample_questions
from whyrec.evaluation.settings import SplitFields, take_settings
from whyrec.model.fit import Location
from whyrec.model.keywords import Data
from whyrec.runtime.atomic import OWNER_ONLY_FOLDER, replacing
from whyrec.tabular import Cells, Tabular, with_typed_ids

QUESTIONS = "questions"


@dataclass(frozen=True, repr=False)
class TrainingPart(Tabular):
    """What `evaluate` fits on, and what it then asks. It holds no right answers.

    `tables` are Polars frames under whyrec's names for tables and columns. `to_frame` gives the events or, of a split
    of deals, the deals. `questions` has a row for each list that will be scored: its `user` or, for a deal, its
    `request`, and what the question states.
    """

    tables: dict[str, pl.DataFrame]
    questions: pl.DataFrame
    held_out: str

    def to_frame(self) -> pl.DataFrame:
        """The events or the deals."""
        return self.tables["deals" if "request" in self.questions.columns else "events"]

    def _cells(self) -> Cells:
        return Cells({"table": str, "rows": int}, [(name, len(table)) for name, table in self._files.items()])

    @property
    def _files(self) -> dict[str, pl.DataFrame]:
        return self.tables | {QUESTIONS: self.questions}

    def write(self, folder: str | PathLike[str]) -> None:
        """A Parquet file for each table, and `questions.parquet`. The folder is new, empty, or of an earlier split."""
        root = Path(folder)
        try:
            root.mkdir(OWNER_ONLY_FOLDER, parents=True, exist_ok=True)
            if any(root.iterdir()) and not (root / f"{QUESTIONS}.parquet").is_file():
                raise DataError(f"{root} holds other files, which a split must not replace. Name a new folder.")
            for name in (QUESTIONS, *TABLES):
                if name in self._files:
                    with replacing(root / f"{name}.parquet") as draft:
                        self._files[name].write_parquet(draft)
                else:
                    (root / f"{name}.parquet").unlink(missing_ok=True)
        except (OSError, pl.exceptions.PolarsError) as error:
            raise DataError(f"Cannot write to {root}: {error}. Choose another place, or make room.") from None

    def __repr__(self) -> str:
        sizes = f"{len(self.to_frame()):,} rows and {len(self.questions):,} questions"
        return f"<whyrec.TrainingPart: {sizes}; held out: {self.held_out}>"


def training_part(
    data: Data | None = None, *, config: Location | Mapping[str, Any] | None = None, **given: Unpack[SplitFields]
) -> TrainingPart:
    """The part that `evaluate` would fit on, given the same arguments. Train another system on it to `compare` that."""
    settings, rest = take_settings(given)
    split, fitting, reading = read_split(data, config, rest, settings)
    corpus = index(split.training, fitting.signals, fitting.words, fitting.same_ids).blank
    rows = []
    for question in sample_questions(split, corpus, settings, pl.col("right"))[0]:
        query = question.query
        stated = {name: ";".join(values) for name, values in (query.needs | query.attributes).items()}
        of_deal = {"user": query.user, "time": query.as_of} if split.name == "deals" else {}
        rows.append({asker_column(split): question.asker} | of_deal | stated)
    questions = pl.DataFrame(rows, infer_schema_length=None).select(pl.exclude(pl.Null))
    tables = {name: table for name in TABLES if len(table := getattr(split.training, name))}
    typed = {name: with_typed_ids(table, reading.id_types) for name, table in tables.items()}
    return TrainingPart(typed, with_typed_ids(questions, reading.id_types), split.held_out)
