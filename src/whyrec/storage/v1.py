"""From format 1, whose tags and fields were Python's names, to format 2. The arrays serve as they are."""

from typing import Any

_TAGS = {
    "Attributes": "attributes",
    "Blend": "blend",
    "Carried": "carried_feedback",
    "Chances": "chances",
    "Corpus": "corpus",
    "Customers": "customers",
    "Dae": "dae",
    "Deals": "deals",
    "Exposure": "exposure",
    "Histories": "histories",
    "Odds": "logistic_model",
    "OwnModel": "partner_win_model",
    "PooledModel": "pooled_win_model",
    "Reading": "reading",
    "Report": "report",
    "Roster": "entities",
    "Scale": "scale",
    "Signals": "signals",
    "TableReading": "table_reading",
    "Trees": "trees",
    "WinModel": "win_model",
    "Words": "words",
}
# By format 1's tag or a source's name, the fields that have a new name. None drops one that is now derived.
_CHANGED: dict[str, dict[str, str | None]] = {
    "Corpus": {"takers": "users_by_item", "taker_entries": "entries_by_item"},
}
_LACKING_IN_EARLY_FILES = {
    "summaries": {"map": {}},
    "remotes": {},
    "chances": {"record": "Chances", "fields": {}},
    "customers": {"record": "Customers", "fields": {}},
}
_PACKED = ("corpus", "summaries", "blend", "chances", "customers", "report")


def upgraded(manifest: dict[str, Any]) -> dict[str, Any]:
    whole = _LACKING_IN_EARLY_FILES | manifest
    sources = {name: own | {"learned": _fields(name, own["learned"])} for name, own in manifest["sources"].items()}
    if taste := sources.get("taste"):  # it was factors × items
        taste["learned"]["factors"] = {"transposed": taste["learned"]["factors"]["array"]}
    return whole | {key: _value(whole[key]) for key in _PACKED} | {"sources": sources}


def _fields(owner: str, stored: dict[str, Any]) -> dict[str, Any]:
    changed = _CHANGED.get(owner, {})
    return {name: _value(part) for old, part in stored.items() if (name := changed.get(old, old))}


def _value(packed: Any) -> Any:
    match packed:
        case {"record": kind, "fields": parts}:
            return {"record": _TAGS[kind], "fields": _fields(kind, parts)}
        case {"map": parts}:
            return {"map": {key: _value(part) for key, part in parts.items()}}
        case {"list": parts}:
            return {"list": [_value(part) for part in parts]}
    return packed
