"""An engine to and from the tree that a model file holds."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from scipy.sparse import csr_array

from whyrec.corpus.corpus import Corpus
from whyrec.errors import ConfigError, ModelFileError
from whyrec.options import parse
from whyrec.ranking.chance_inputs import sales
from whyrec.ranking.engine import Engine
from whyrec.rules import Rule
from whyrec.runtime.arrays import Floats
from whyrec.sources.base import AnySource
from whyrec.sources.registry import source_kinds
from whyrec.sources.remote_settings import HttpSettings
from whyrec.storage.archive import read_archive, write_archive
from whyrec.storage.layouts import LAYOUTS, TAGS, given_fields
from whyrec.training.remotes import attach_services
from whyrec.training.report import Report

_SPARSE_PARTS = ("data", "indices", "indptr")


def save(path: Path, engine: Engine, report: Report) -> None:
    """Arrays with individuals' data are named under `people/`, apart from the aggregates."""
    remotes = {name: engine.sources[name] for name in engine.remotes}
    for name, remote in remotes.items():
        if not isinstance(remote.settings, HttpSettings):
            raise ModelFileError(
                f"The remote {name} is a Python function, which a model file cannot hold. "
                "Save the model from before `with_remote`, and add the function again after loading."
            )
    fitted = {name: source for name, source in engine.sources.items() if name not in remotes}
    arrays: dict[str, Floats] = {}
    manifest = {
        "corpus": _pack(engine.corpus, "corpus", arrays),
        "summaries": _pack(_summaries(engine), "summaries", arrays),
        "sources": {name: _pack_source(source, arrays) for name, source in fitted.items()},
        "remotes": {name: remote.settings.model_dump(mode="json") for name, remote in remotes.items()},
        "unfitted": dict(engine.unfitted),
        "blend": _pack(engine.blend, "blend", arrays),
        "chances": _pack(engine.chances, "chances", arrays),
        "customers": _pack(engine.customers, "people/customers", arrays),
        "rules": [rule.model_dump(mode="json") for rule in engine.rules],
        "factors": dict(engine.factors),
        "report": _pack(report, "report", arrays),
    }
    write_archive(path, manifest, arrays)


def load(path: Path, mapped: bool = True) -> tuple[Engine, Report]:
    manifest, arrays = read_archive(path, mapped)
    try:
        return _rebuild(path, manifest, arrays)
    except (KeyError, TypeError, ValueError):
        raise ModelFileError(
            f"{path} was written by another version of whyrec or of a source. Upgrade them, or fit again."
        ) from None


def _rebuild(path: Path, manifest: Any, arrays: Mapping[str, Floats]) -> tuple[Engine, Report]:
    corpus, kinds = _unpack(manifest["corpus"], arrays), source_kinds()
    corpus.summaries.update(_unpack(manifest["summaries"], arrays))
    sources = {}
    for name, stored in manifest["sources"].items():
        if name not in kinds:
            raise ModelFileError(f"{path} uses the source {name!r}. Install the package that provides it.")
        learned = {field: _unpack(value, arrays) for field, value in stored["learned"].items()}
        sources[name] = kinds[name](corpus, kinds[name].Settings(**stored["settings"]), **learned)
    rules = TypeAdapter(list[Rule]).validate_python(manifest["rules"])
    blend = _unpack(manifest["blend"], arrays)
    forecasts = {name: _unpack(manifest[name], arrays) for name in ("chances", "customers")}
    engine = Engine(corpus, sources, manifest["unfitted"], blend, rules, manifest["factors"], **forecasts)
    try:
        services = {name: parse(HttpSettings, own, ConfigError) for name, own in dict(manifest["remotes"]).items()}
        engine = attach_services(engine, services)
    except ConfigError as error:
        raise ModelFileError(f"{path} has a remote that is not allowed. {error}") from None
    return engine, _unpack(manifest["report"], arrays)


def _summaries(engine: Engine) -> dict[str, Floats]:
    """Asking for a summary makes it."""
    if engine.corpus.active_users and engine.chances.days:
        sales(engine.corpus, engine.chances.days)
    return dict(sorted(engine.corpus.summaries.items()))


def _pack_source(source: AnySource, arrays: dict[str, Floats]) -> dict[str, Any]:
    learned = {}
    for field in given_fields(type(source)):
        if field not in ("corpus", "settings"):
            folder = "people" if field in source.per_person else "sources"
            learned[field] = _pack(getattr(source, field), f"{folder}/{source.name}/{field}", arrays)
    return {"settings": source.settings.model_dump(mode="json"), "learned": learned}


def _pack(value: Any, name: str, arrays: dict[str, Floats]) -> Any:
    """Plain values stay as they are; anything else becomes an object whose first key says what it is."""
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"array": name}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, csr_array):
        arrays.update({f"{name}/{part}": getattr(value, part) for part in _SPARSE_PARTS})
        return {
            "sparse": name,
            "shape": [int(size) for size in value.shape],
            "canonical": bool(value.has_canonical_format),
        }
    if tag := TAGS.get(type(value)):
        packed = {}
        for stored, field in LAYOUTS[tag].names.items():
            folder = "people" if isinstance(value, Corpus) and field in Corpus.PER_PERSON else name
            packed[stored] = _pack(getattr(value, field), f"{folder}/{stored}", arrays)
        return {"record": tag, "fields": packed}
    if isinstance(value, Mapping):
        return {"map": {key: _pack(part, f"{name}/{at}", arrays) for at, (key, part) in enumerate(value.items())}}
    if isinstance(value, list) and value and not isinstance(value[0], str | int | float):
        return {"list": [_pack(part, f"{name}/{at}", arrays) for at, part in enumerate(value)]}
    return value


def _unpack(packed: Any, arrays: Mapping[str, Floats]) -> Any:
    match packed:
        case {"array": name}:
            return arrays[name]
        case {"transposed": name}:
            return np.ascontiguousarray(arrays[name].T)
        case {"sparse": name, "shape": [rows, columns]}:
            data, indices, starts = (arrays[f"{name}/{part}"] for part in _SPARSE_PARTS)
            matrix = csr_array((data, indices, starts), shape=(rows, columns))
            if packed.get("canonical"):  # or SciPy would read all of it to find that out
                matrix.has_canonical_format = True
            return matrix
        case {"record": tag, "fields": parts}:
            layout = LAYOUTS[tag]
            return layout.kind(**{layout.names[stored]: _unpack(part, arrays) for stored, part in parts.items()})
        case {"map": parts}:
            return {key: _unpack(part, arrays) for key, part in parts.items()}
        case {"list": parts}:
            return [_unpack(part, arrays) for part in parts]
    return packed
