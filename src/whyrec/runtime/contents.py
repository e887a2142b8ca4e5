"""What a record holds, apart from what it has cached since it was made."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, fields, is_dataclass
from datetime import date
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np
from pydantic import BaseModel
from scipy.sparse import csr_array

_PLAIN = {str, int, float, bool, type(None)}


def is_record(value: object) -> bool:
    return is_dataclass(value) and not isinstance(value, type)


def contents(record: Any) -> dict[str, Any]:
    """A dataclass's fields. In whyrec's own, one that takes no part in comparisons is a cache, and comes back empty."""
    is_ours = type(record).__module__.startswith("whyrec.")
    return {
        field.name: field.default_factory()
        if is_ours and not field.compare and field.default_factory is not MISSING
        else getattr(record, field.name)
        for field in fields(record)
    }


def fingerprint(value: object) -> str | None:
    """The same in every process for the same contents. None if a part is opaque, as a connection is."""
    digest = hashlib.sha256()
    try:
        for part in _parts(value, {}):
            digest.update(part)
    except TypeError:
        return None
    return digest.hexdigest()


def _parts(value: Any, seen: dict[int, tuple[int, object]]) -> Iterator[Any]:
    """Bytes that spell out the value. `seen` numbers the records so far, since every source holds the one corpus."""
    if type(value) in _PLAIN or isinstance(value, date | np.generic):
        yield f"{value!r}\n".encode()
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield f"{value.dtype}{value.shape}".encode()
        yield np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
    elif isinstance(value, list | tuple):
        if _PLAIN.issuperset(map(type, value)):
            yield json.dumps(value).encode()
            return
        yield f"{len(value)} of\n".encode()
        for member in value:
            yield from _parts(member, seen)
    elif id(value) in seen:
        yield f"record {seen[id(value)][0]}\n".encode()
    else:
        if is_record(value):
            seen[id(value)] = len(seen), value  # held, so that its id is not used again
        yield from _parts(_members(value), seen)


def _members(value: Any) -> tuple[object, ...]:
    kind = type(value).__name__
    if is_record(value):
        return type(value).__module__, kind, contents(value)
    if isinstance(value, BaseModel):
        return kind, dict(value), value.model_fields_set
    if isinstance(value, Mapping):
        return "map", list(value), list(value.values())
    if isinstance(value, set | frozenset):
        return "set", sorted(value)
    if isinstance(value, csr_array):
        return kind, value.shape, value.data, value.indices, value.indptr
    if isinstance(value, partial):
        return kind, value.func, value.args, value.keywords
    if isinstance(value, FunctionType) and "<" not in value.__qualname__:
        return kind, value.__module__, value.__qualname__
    raise TypeError(kind)
