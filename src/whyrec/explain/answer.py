"""How the answer to a question is printed and sent."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from html import escape
from types import UnionType
from typing import Any, ClassVar, Literal, cast, get_args, get_origin

from whyrec.drawing import printable
from whyrec.reason import Reason, reason_as_html
from whyrec.tabular import Cells, Tabular, paragraphs


class Answer(Tabular):
    """A dataclass whose JSON is its fields and its `derived` properties. It prints as its rows, then its notes."""

    derived: ClassVar[tuple[str, ...]] = ()

    def rows(self) -> Iterable[str | Reason]:
        """What it prints."""
        return ()

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        names = (*(field.name for field in fields(cast(Any, self))), *self.derived)
        return {name: _as_json(getattr(self, name)) for name in names}

    def _cells(self) -> Cells:
        """One row, of the fields that hold a single value."""
        columns = {field.name: _plain(field.type) for field in fields(cast(Any, self))}
        return Cells.of([self], **{name: kind for name, kind in columns.items() if kind})

    def _drawn(self) -> str:
        rows = [
            f'<div style="white-space:pre-wrap">{escape(row)}</div>' if isinstance(row, str) else reason_as_html(row)
            for row in self.rows()
        ]
        return "".join(rows) + paragraphs(getattr(self, "notes", ())) if rows else super()._drawn()

    def __repr__(self) -> str:
        rows = (*self.rows(), *getattr(self, "notes", ()))
        return "\n".join(printable(row) if isinstance(row, str) else repr(row) for row in rows)


def _plain(annotation: object) -> object:
    """The type of a column for such a field, if it can have one."""
    kind = get_args(annotation)[0] if isinstance(annotation, UnionType) else annotation
    return str if get_origin(kind) is Literal else kind if kind in (str, int, float, bool) else None


def _as_json(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_as_json(part) for part in value]
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):  # a number as a key is a rating
        return {key if isinstance(key, str) else f"{key:g}": _as_json(part) for key, part in value.items()}
    return value
