"""Markdown for the reference: descriptions, tables, and the fields of an `Options` class."""

import inspect
import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from os import PathLike
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, SecretStr
from pydantic.fields import FieldInfo

UNDESCRIBED = "**Undescribed.**"  # a test looks for it
PLAIN = {str: "text", SecretStr: "text", int: "whole number", float: "number", bool: "true or false", Any: "any"}
PLAIN |= {datetime: "time", date: "date", Path: "path", PathLike: "path"}
BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
TAGS = ("rule", "type")  # fields whose one value tells the classes of a union apart


def prose(text: str | None) -> str:
    """Outside code, a `<` is not the start of a tag."""
    pieces = re.split(r"(`[^`]*`)", inspect.cleandoc(text or UNDESCRIBED))
    return "".join(piece if piece.startswith("`") else piece.replace("<", "&lt;") for piece in pieces)


def own_doc(kind: type) -> str | None:
    """A dataclass with no docstring is given its signature for one."""
    doc = vars(kind).get("__doc__")
    return None if not doc or doc.startswith(f"{kind.__name__}(") else doc


def module_doc(kind: type) -> str | None:
    return sys.modules[kind.__module__].__doc__


def codes(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def cell(text: str) -> str:
        return re.sub(r"(`[^`]*`)|\|", lambda found: found[1] or r"\|", " ".join(text.split()))

    lines = [f"| {' | '.join(map(cell, row))} |" for row in (heads, ["---"] * len(heads), *rows)]
    return "\n".join(lines) if len(lines) > 2 else ""


def classes_in(annotation: Any) -> Iterator[type]:
    if isinstance(annotation, type):
        yield annotation
    for argument in get_args(annotation):
        yield from classes_in(argument)


def in_words(annotation: Any) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return in_words(arguments[0])
    if origin is Literal:
        return codes(arguments)
    if origin in (Union, UnionType):
        return " or ".join(dict.fromkeys(in_words(one) for one in arguments if one is not NoneType))
    if origin in (tuple, list, set, frozenset):
        return f"list of {in_words(arguments[0])}"
    if origin is dict:
        return f"by name, {in_words(arguments[1])}"
    return PLAIN.get(origin or annotation) or f"`{getattr(annotation, '__name__', annotation)}`"


def _takes(field: FieldInfo) -> str:
    bounds = [
        f"{sign} {getattr(one, key):g}" for one in field.metadata for key, sign in BOUNDS.items() if hasattr(one, key)
    ]
    return prose(", ".join([in_words(field.annotation), *bounds]))


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default_factory or isinstance(field.default, BaseModel) or field.default in (None, (), {}):
        return ""
    return f"`{json.dumps(field.default, default=str)}`"


def fields_table(kind: type[BaseModel], without: Iterable[str] = (), defaults: Mapping[str, str] | None = None) -> str:
    rows = []
    for name, field in kind.model_fields.items():
        if name not in without:
            is_tag = name in TAGS and get_origin(field.annotation) is Literal
            meaning = "Names this class in a dict, JSON or TOML." if is_tag else field.description
            rows.append([f"`{name}`", _takes(field), (defaults or {}).get(name) or _default(field), prose(meaning)])
    return table(["name", "takes", "default", "meaning"], rows)
