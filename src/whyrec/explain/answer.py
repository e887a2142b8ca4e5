"""How the answer to a question is printed and sent."""

from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from typing import Any, ClassVar

from whyrec.drawing import printable
from whyrec.reason import Reason


class Answer:
    """A dataclass whose JSON is its fields and its `derived` properties. It prints as its rows, then its notes."""

    derived: ClassVar[tuple[str, ...]] = ()

    def rows(self) -> Iterable[str | Reason]:
        """What it prints."""
        return ()

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {name: _as_json(getattr(self, name)) for name in (*vars(self), *self.derived)}

    def __repr__(self) -> str:
        rows = (*self.rows(), *getattr(self, "notes", ()))
        return "\n".join(printable(row) if isinstance(row, str) else repr(row) for row in rows)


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
