"""The base of every group of options: typed, frozen, and strict about unknown keys."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ValidationError
from pydantic_core import ErrorDetails

from whyrec.errors import WhyrecError, nearest


def as_text(value: object) -> object:
    """Ids and categories are text, so 42, 42.0 and "42" name the same thing."""
    if hasattr(value, "as_py"):  # an Arrow scalar
        value = value.as_py()
    elif hasattr(value, "item") and not getattr(value, "shape", ()):  # a NumPy scalar, as taken from a frame
        value = value.item()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value) if isinstance(value, int | float) else value


def _as_many(value: object) -> object:
    if hasattr(value, "columns"):  # pandas would give their names
        raise ValueError("It is a frame. Give one of its columns.")
    if getattr(value, "shape", ()) and isinstance(value, Iterable):  # a column of a frame
        return list(value)
    return [value] if isinstance(as_text(value), str) else value


Text = Annotated[str, BeforeValidator(as_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_as_many)]


class Options(BaseModel, extra="forbid", frozen=True, allow_inf_nan=False):
    """Declare each option once; files, the command line and the docs derive from it."""

    def stated(self) -> dict[str, Any]:
        """The options that were given, as opposed to left at their defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set}


T = TypeVar("T", bound=Options)


def parse(kind: type[T], values: object, error: type[WhyrecError], where: str = "") -> T:
    """Validate `values`, turning the first fault into one plain message."""
    try:
        return kind.model_validate(values)
    except ValidationError as faults:
        raise error(where + describe_fault(faults.errors()[0], kind)) from None


def describe_fault(fault: ErrorDetails, kind: type[Options]) -> str:
    path = ".".join(str(step) for step in fault["loc"])
    if fault["type"] == "extra_forbidden":
        key = str(fault["loc"][-1])  # it may be right in another section, and is still no advice
        close = nearest(key, sorted(set(_keys(kind)) - {key}), limit=1)
        advice = f"Did you mean {close[0]!r}?" if close else "Remove it, or check its spelling and place."
        return f"Unknown setting {path!r}. {advice}"
    if fault["type"] == "missing":
        return f"The setting {path!r} is missing. Add it."
    if fault["type"] == "value_error":
        return f"{path}: " * bool(path) + fault["msg"].removeprefix("Value error, ")
    need = fault["msg"].replace("Input should", "it should")
    return f"{path or 'The value'} cannot be {fault['input']!r:.80}: {need}."


def _keys(annotation: Any) -> Iterator[str]:
    if isinstance(annotation, type) and issubclass(annotation, Options):
        for name, field in annotation.model_fields.items():
            yield name
            yield from _keys(field.annotation)
    for argument in get_args(annotation):
        yield from _keys(argument)
