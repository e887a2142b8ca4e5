"""Another system's lists, held to the same questions and rules as the blend's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from whyrec.data.columns import usual_column
from whyrec.data.config import TableConfig
from whyrec.data.formats.files import read_file
from whyrec.data.formats.frames import read_frame
from whyrec.data.reading import Reading
from whyrec.data.schema import name_key
from whyrec.data.values.cells import to_ids
from whyrec.errors import ConfigError, DataError, QueryError
from whyrec.evaluation.contenders import Contender, Served
from whyrec.evaluation.questions import Question, asker_column, sampled_askers
from whyrec.evaluation.settings import EvaluationSettings
from whyrec.evaluation.splitting import Split
from whyrec.ranking.engine import Engine
from whyrec.ranking.policy import policy_for
from whyrec.runtime.arrays import Ints

_HOW = "`whyrec evaluate --save-split FOLDER` or `whyrec.training_part`, with the same options,"
FAIRNESS = f"Another system must learn from the training part alone. {_HOW} gives it."


@dataclass(frozen=True)
class Compared:
    name: str
    lists: Mapping[str, Sequence[str]]  # by asker, best first


def named_tables(given: object) -> dict[str, object]:
    """A file is named by its stem, and a lone frame "other"."""
    if isinstance(given, Mapping):
        return {str(name): table for name, table in given.items()}
    tables = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
    named = {Path(table).stem if isinstance(table, str | PathLike) else "other": table for table in tables}
    if len(named) < len(tables):
        raise ConfigError("Two of the tables to compare have one name. Rename a file, or pass a dict of them by name.")
    return named


def read_compared(name: str, table: object, split: Split, settings: EvaluationSettings, reading: Reading) -> Compared:
    """In order of `rank`; or else of `score`, highest first; or else of the rows."""
    if isinstance(table, str | PathLike):
        frame = read_file(Path(table), TableConfig()).frame
    else:
        frame = read_frame(table, name, TableConfig()).frame
    key, by_key = asker_column(split), {name_key(column): column for column in frame.columns}
    usual = {role: usual_column("events", role, frame.columns, reading.names_of(role)) for role in ("user", "item")}
    asker, item = by_key.get(key) if key == "request" else usual["user"], usual["item"]
    if asker is None or item is None:
        raise DataError(
            f"The lists of {name} need the columns {key!r} and 'item', and have {', '.join(frame.columns[:10])}. "
            "Give a row for each listed item, with a 'rank' or a 'score' unless the rows are in order."
        )
    rows = pl.DataFrame({"asker": to_ids(frame[asker]), "item": to_ids(frame[item])})
    if column := by_key.get("rank") or by_key.get("score"):
        if (order := frame[column].cast(pl.Float64, strict=False)).has_nulls():
            raise DataError(f"The column {column!r} of {name} has cells that are no numbers. Fill it, or drop it.")
        rows = rows.with_columns(order=order if "rank" in by_key else -order).sort("order", "item")
    asked = sampled_askers(split, settings, pl.col("right"))[0]["name"]
    rows = rows.with_columns(pl.col("asker").replace(split.training.spellings("user"))).drop_nulls()
    lists = rows.filter(pl.col("asker").is_in(asked.implode())).group_by("asker").agg("item")
    if lists.is_empty():
        raise DataError(
            f"{name} has no list for any {key} of the test, such as {asked[0]!r}. {_HOW} says whom to make lists for."
        )
    return Compared(name, dict(lists.rows()))


def serve_compared(other: Compared, engine: Engine, questions: Sequence[Question]) -> tuple[Served, list[str]]:
    """What the blend may not list is passed over, so a list is not charged for items that can be no right answer."""
    items, lists, unknown, passed = engine.corpus.items, list[Ints](), set[str](), 0
    for question in questions:
        places = {id_: items.find(id_) for id_ in other.lists.get(question.asker, ())}
        unknown.update(id_ for id_, place in places.items() if place is None)
        try:
            policy = policy_for(engine.corpus, engine.resolve(question.query), engine.rules, engine.blend.demand)
        except QueryError:  # the blend scores 0 here too
            lists.append(np.zeros(0, int))
            continue
        removed, ranked = policy.removed(), list(dict.fromkeys(at for at in places.values() if at is not None))
        passed += int(removed[ranked[: question.query.k]].sum())
        lists.append(np.array(policy.within_caps((at for at in ranked if not removed[at]), question.query.k)[0], int))

    absent = sum(question.asker not in other.lists for question in questions)
    short = sum(len(own) < question.query.k for own, question in zip(lists, questions, strict=True)) - absent
    notes = {
        f"{other.name} has no list for {absent:,} of the {len(questions):,} questions, which score 0.": absent,
        f"{other.name} lists {len(unknown):,} items that the training data lacks, such as {min(unknown, default='')!r}."
        " They were passed over. Check its ids, and that it has not seen later data.": unknown,
        f"{passed:,} picks of {other.name} were passed over: the user has the item, or a rule removes it.": passed,
        f"{short:,} lists of {other.name} are short. Longer ones leave room for what is passed over.": short,
    }
    return Served(Contender(other.name, "compared", engine), lists), [note for note, holds in notes.items() if holds]
