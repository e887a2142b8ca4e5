"""An engine to and from the tree that a model file holds."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from scipy.sparse import csr_array

from whyrec.corpus.attributes import Attributes
from whyrec.corpus.corpus import Corpus
from whyrec.corpus.deals import Deals
from whyrec.corpus.histories import Histories
from whyrec.corpus.roster import Roster
from whyrec.corpus.signals import Signals
from whyrec.corpus.words import Words
from whyrec.data.reading import Reading, TableReading
from whyrec.errors import ConfigError, ModelFileError
from whyrec.options import Options, parse
from whyrec.ranking.blend import Blend, Scale
from whyrec.ranking.carried import Carried
from whyrec.ranking.chance_inputs import sales
from whyrec.ranking.chances import Chances, Customers, Odds
from whyrec.ranking.dae import Dae
from whyrec.ranking.engine import Engine
from whyrec.ranking.exposure import Exposure
from whyrec.rules import Rule
from whyrec.runtime.arrays import Floats
from whyrec.sources.base import AnySource
from whyrec.sources.registry import source_kinds
from whyrec.sources.remote_settings import HttpSettings
from whyrec.sources.win_choice import WinModel
from whyrec.sources.win_models import OwnModel, PooledModel, Trees
from whyrec.storage.archive import read_archive, write_archive
from whyrec.training.remotes import attach_services, remotes_of
from whyrec.training.report import Report

# The only classes that a file can ask for.
_RECORDS: dict[str, type] = {
    kind.__name__: kind
    for kind in (
        Attributes,
        Blend,
        Carried,
        Chances,
        Corpus,
        Customers,
        Dae,
        Deals,
        Exposure,
        Histories,
        Odds,
        Reading,
        Report,
        Roster,
        Scale,
        Signals,
        TableReading,
        Words,
        OwnModel,
        PooledModel,
        Trees,
        WinModel,
    )
}
_SPARSE_PARTS = ("data", "indices", "indptr")


def save(path: Path, engine: Engine, report: Report) -> None:
    """Arrays with individuals' data are named under `people/`, apart from the aggregates."""
    remotes = remotes_of(engine)
    for name, remote in remotes.items():
        if not isinstance(remote.settings, HttpSettings):
            raise ModelFileError(
                f"The remote {name} is a Python function, which a model file cannot hold. "
                "Save the model from before `with_remote`, and add the function again after loading."
            )
    fitted = {name: source for name, source in engine.sources.items() if name not in remotes}
    arrays: dict[str, Floats] = {}
    corpus = {
        name: _pack(value, f"{'people' if name in Corpus.PER_PERSON else 'corpus'}/{name}", arrays)
        for name, value in _fields(engine.corpus).items()
    }
    manifest = {
        "corpus": {"record": "Corpus", "fields": corpus},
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
    corpus.summaries.update(_unpack(manifest.get("summaries", {}), arrays))
    sources = {}
    for name, stored in manifest["sources"].items():
        if name not in kinds:
            raise ModelFileError(f"{path} uses the source {name!r}. Install the package that provides it.")
        learned = {field: _unpack(value, arrays) for field, value in stored["learned"].items()}
        sources[name] = kinds[name](corpus, kinds[name].Settings(**stored["settings"]), **learned)
    rules = TypeAdapter(list[Rule]).validate_python(manifest["rules"])
    blend = _unpack(manifest["blend"], arrays)
    forecasts = {name: _unpack(manifest[name], arrays) for name in ("chances", "customers") if name in manifest}
    engine = Engine(corpus, sources, manifest["unfitted"], blend, rules, manifest["factors"], **forecasts)
    try:
        stored = dict(manifest.get("remotes", {}))
        engine = attach_services(engine, {n: parse(HttpSettings, stored[n], ConfigError) for n in stored})
    except ConfigError as error:
        raise ModelFileError(f"{path} has a remote that is not allowed. {error}") from None
    return engine, _unpack(manifest["report"], arrays)


def _summaries(engine: Engine) -> dict[str, Floats]:
    """Asking for a summary makes it."""
    if engine.corpus.active_users and engine.chances.days:
        sales(engine.corpus, engine.chances.days)
    return dict(sorted(engine.corpus.summaries.items()))


def _fields(record: Any) -> dict[str, Any]:
    return dict(record) if isinstance(record, Options) else {f.name: getattr(record, f.name) for f in fields(record)}


def _pack_source(source: AnySource, arrays: dict[str, Floats]) -> dict[str, Any]:
    learned = {
        field: _pack(value, f"{'people' if field in source.per_person else 'sources'}/{source.name}/{field}", arrays)
        for field, value in _fields(source).items()
        if field not in ("corpus", "settings")
    }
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
    if is_dataclass(value) or isinstance(value, Options):
        packed = {field: _pack(part, f"{name}/{field}", arrays) for field, part in _fields(value).items()}
        return {"record": type(value).__name__, "fields": packed}
    if isinstance(value, Mapping):
        return {"map": {key: _pack(part, f"{name}/{at}", arrays) for at, (key, part) in enumerate(value.items())}}
    if isinstance(value, list) and value and not isinstance(value[0], str | int | float):
        return {"list": [_pack(part, f"{name}/{at}", arrays) for at, part in enumerate(value)]}
    return value


def _unpack(packed: Any, arrays: Mapping[str, Floats]) -> Any:
    match packed:
        case {"array": name}:
            return arrays[name]
        case {"sparse": name, "shape": [rows, columns]}:
            data, indices, starts = (arrays[f"{name}/{part}"] for part in _SPARSE_PARTS)
            matrix = csr_array((data, indices, starts), shape=(rows, columns))
            if packed.get("canonical"):  # or SciPy would read all of it to find that out
                matrix.has_canonical_format = True
            return matrix
        case {"record": kind, "fields": parts}:
            return _RECORDS[kind](**{field: _unpack(part, arrays) for field, part in parts.items()})
        case {"map": parts}:
            return {key: _unpack(part, arrays) for key, part in parts.items()}
        case {"list": parts}:
            return [_unpack(part, arrays) for part in parts]
    return packed
