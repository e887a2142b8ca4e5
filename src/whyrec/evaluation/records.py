"""The tables as they stand before reading draws any conclusion from their rows.

Reading gives an item the commonest title among its events, moves steady columns to users and items, and
drops deal columns that give away the outcome. Held-out rows must have no say in any of that.
"""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from whyrec.data.aliases import Aliases
from whyrec.data.config import DataConfig
from whyrec.data.dataset import Dataset, Marks
from whyrec.data.deal_owners import move_from_deals
from whyrec.data.id_joining import respelled
from whyrec.data.infer.decide import decide
from whyrec.data.leaks import leave_out_leaks
from whyrec.data.owners import move_to_owners
from whyrec.data.read import _empty, interpret_all
from whyrec.data.reading import Reading
from whyrec.data.schema import TABLES
from whyrec.data.table import Table


@dataclass(frozen=True)
class Records:
    tables: Mapping[str, Table]
    config: DataConfig
    marks: Marks
    aliases: Aliases

    def rows(self, name: str) -> pl.DataFrame:
        return self.tables[name].frame if name in self.tables else _empty(name)

    def dataset(self, **kept: pl.DataFrame) -> Dataset:
        """What reading would have given, had these tables held only these rows."""
        tables = {
            name: replace(deepcopy(table), frame=kept.get(name, table.frame)) for name, table in self.tables.items()
        }
        if "events" in tables:
            move_to_owners(tables)
        if "deals" in tables:
            move_from_deals(tables, self.config.deals)
            leave_out_leaks(tables["deals"], self.config.deals)
        return Dataset(
            **{name: tables[name].frame.sort(pl.all()) if name in tables else _empty(name) for name in TABLES},
            attributes={name: tables[name].attributes if name in tables else {} for name in TABLES},
            reading=Reading(),
            marks=self.marks,
            aliases=self.aliases,
            respelled=respelled(tables),
            extremes={},
            own_model=None,
        )


def read_records(path: Path | None, config: DataConfig, frames: Mapping[str, object], marks: Marks) -> Records:
    decision = decide(path, config, frames)
    tables, aliases = interpret_all(decision), decision.aliases
    for name in tables.keys() & {"events", "deals"}:  # no list would offer these, so they are no test of one
        tables[name].leave_out(pl.col("item").is_in(marks.items), "sensitive")
    # A split must not depend on the order of the file's rows.
    return Records(
        {name: replace(t, frame=t.frame.sort(pl.all())) for name, t in tables.items()}, config, marks, aliases
    )
