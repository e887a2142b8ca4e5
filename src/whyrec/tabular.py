"""How every result becomes a frame, and draws itself in a notebook. Polars and pandas load only when asked for."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

from whyrec.errors import ConfigError

if TYPE_CHECKING:
    import polars as pl

ROWS_DRAWN = 20
_LONG_TEXT = 60  # characters; a wide table would squeeze more into a narrow column
T = TypeVar("T", bound="Tabular")


class Cells(NamedTuple):
    """A table. The columns `user` and `item` hold ids."""

    columns: Mapping[str, Any]  # name -> Python type; any cell may be None
    rows: Sequence[Sequence[object]]

    @staticmethod
    def of(records: Iterable[object], /, **columns: Any) -> "Cells":
        """Each column is the records' attribute of that name."""
        return Cells(columns, [[getattr(record, name) for name in columns] for record in records])

    def led_by(self, **constants: str) -> "Cells":
        rows = [[*constants.values(), *row] for row in self.rows]
        return Cells({**dict.fromkeys(constants, str), **self.columns}, rows)


class Tabular:
    """A result says what its table is in `_cells`, and may draw something better than that table in `_drawn`."""

    __slots__ = ()
    _id_types: ClassVar[Mapping[str, str]] = {}  # see `with_id_types`

    def _cells(self) -> Cells:
        raise NotImplementedError

    def _drawn(self) -> str:
        return table_as_html(self._cells()) + paragraphs(getattr(self, "notes", ()))

    def to_frame(self) -> "pl.DataFrame":
        """As a Polars frame. The ids in `user` and `item` have the type that they were fitted with."""
        return as_frame(self._cells(), self._id_types)

    def to_pandas(self) -> Any:
        """`to_frame`, as a pandas frame. It needs pandas, but not PyArrow."""
        return as_pandas(self.to_frame())

    def _repr_html_(self) -> str:
        return for_notebook(self._drawn())


def with_id_types(result: T, types: Mapping[str, str]) -> T:
    """Tell a new result, and those in its fields, what types the ids came in. They are no part of its value."""
    if types and hasattr(result, "__dict__"):
        for part in vars(result).values():
            if isinstance(part, Tabular):
                with_id_types(part, types)
        vars(result)["_id_types"] = types
    return result


def as_frame(cells: Cells, id_types: Mapping[str, str]) -> "pl.DataFrame":
    import polars as pl

    return with_typed_ids(pl.DataFrame(cells.rows, schema=cells.columns, orient="row"), id_types)


def with_typed_ids(frame: "pl.DataFrame", id_types: Mapping[str, str]) -> "pl.DataFrame":
    """A column stays text if its type cannot hold all its ids, as when feedback has added "NEW-1" to numbers."""
    import polars as pl

    for name in id_types.keys() & set(frame.columns):
        typed = frame[name].cast(getattr(pl, id_types[name]), strict=False)
        again = typed.cast(pl.String)
        if (again.str.strip_suffix(".0") if typed.dtype.is_float() else again).equals(frame[name]):
            frame = frame.with_columns(typed)
    return frame


def as_pandas(frame: "pl.DataFrame") -> Any:
    try:
        import pandas as pd  # type: ignore[import-untyped]
    except ImportError:
        raise ConfigError("`to_pandas` needs pandas. Install it, or use `to_frame` for a Polars frame.") from None

    def column(values: "pl.Series") -> Any:
        if values.dtype.is_integer() and values.has_nulls():  # NumPy would make them floats
            return pd.array(values.to_list(), dtype=str(values.dtype))
        return pd.Series(values.to_list(), dtype=object) if values.dtype.is_nested() else values.to_numpy()

    return pd.DataFrame({values.name: column(values) for values in frame})


def for_notebook(html: str) -> str:
    """The classes keep Jupyter from setting what lies between two dollar signs as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts)


def table_as_html(cells: Cells, most: int = ROWS_DRAWN) -> str:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"<td>{value:z,.{2 if abs(value) >= 10 else 3}f}</td>"
        text = "" if value is None else ", ".join(value) if isinstance(value, list | tuple) else str(value)
        style = "text-align:left;" * (not isinstance(value, int)) + "min-width:30em" * (len(text) > _LONG_TEXT)
        return f'<td style="{style}">{escape(text)}</td>'

    head = "".join(f"<th>{escape(name)}</th>" for name in cells.columns)
    body = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in cells.rows[:most])
    more = [f"The first {most} of {len(cells.rows):,} rows. to_frame() has all."] * (len(cells.rows) > most)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{paragraphs(more)}" * bool(cells.rows)
