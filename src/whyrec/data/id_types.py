"""The types that ids came in. They are text inside a model, and go back into frames as they came."""

from collections.abc import Mapping

import polars as pl

from whyrec.data.raw import RawTable
from whyrec.data.schema import EVIDENCE
from whyrec.data.table import Table


def id_types(tables: Mapping[str, Table], raws: Mapping[str, RawTable], frames: Mapping[str, object]) -> dict[str, str]:
    """For "user" and "item", the name of a Polars type other than text. The events, or else the deals, decide."""
    types = {}
    for role in ("user", "item"):
        name = next((name for name in EVIDENCE if name in tables and role in tables[name].columns), "")
        if not name or (dtype := raws[name].frame.schema.get(column := tables[name].columns[role])) is None:
            continue
        frame = frames.get(name)
        if isinstance(frame, pl.DataFrame) and frame.schema.get(column) == pl.Categorical:
            types[role] = "Categorical"
        elif dtype.is_integer() or dtype.is_float():  # JSON and SQL give their whole numbers as floats
            types[role] = "Int64" if dtype.is_float() and frame is None else str(dtype)
    return types
